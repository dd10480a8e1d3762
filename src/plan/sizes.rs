//! How large ranges are.

use super::catalog::{Catalog, Reading};

/// Each request makes a version of every tablet it touches, so few large ones beat many small.
const RANGES_WANTED: u64 = 16;
const RANGE_BYTES_MIN: u64 = 8 << 20;
/// Pieces end short of their room, which without this would leave a sliver for one more range.
const SLACK_BYTES: u64 = 64 << 10;
const STREAM_RANGE_BYTES: u64 = 64 << 20;

/// The most bytes of input in one range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub mapped: u64,
    pub streamed: u64,
    pub json: u64,
    /// Whether a range may join files that are read differently. Shards do without, so that all
    /// releases cut their input alike.
    pub mixes_files: bool,
}

impl Sizes {
    pub fn new(catalog: &Catalog<'_>, range_bytes_max: u64, json_bytes_max: u64, memory_max: u64) -> Sizes {
        let total =
            (0..catalog.sources.len()).filter_map(|source| catalog.text_bytes(source)).fold(0, u64::saturating_add);
        Sizes {
            mapped: (total / RANGES_WANTED + SLACK_BYTES).max(RANGE_BYTES_MIN).min(range_bytes_max),
            // One range is read while another is sent.
            streamed: STREAM_RANGE_BYTES.min(range_bytes_max).min(memory_max / 2).max(1),
            json: json_bytes_max,
            mixes_files: true,
        }
    }

    /// For a feed, where each flush should be as few requests as possible.
    pub fn with_fewer_ranges(self, range_bytes_max: u64) -> Sizes {
        Sizes { mapped: self.mapped.max(STREAM_RANGE_BYTES.min(range_bytes_max)), ..self }
    }

    pub(super) fn of(&self, reading: &Reading, is_buffered: bool) -> u64 {
        let size = if is_buffered { self.streamed } else { self.mapped };
        if reading.wired.wire().is_json() { size.min(self.json) } else { size }
    }
}
