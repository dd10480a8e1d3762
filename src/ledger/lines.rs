//! A ledger's bytes: one checksummed line of JSON for the header, and one for each entry.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::entry::{Entry, LedgerHeader, VERSION};
use super::file::{RecordedFile, Stretch};
use super::history::History;
use super::version1;

/// Far beyond any real offset or range number, and far from overflowing.
const NUMBER_MAX: u64 = 1 << 60;
/// This much is allocated for each range of a stream.
const STREAMED_BYTES_MAX: u64 = 1 << 30;

#[derive(Default)]
pub struct Parsed {
    /// `None` if the ledger breaks off before its first batch, when nothing can have been sent.
    pub contents: Option<(LedgerHeader, History)>,
    /// Of the lines that are whole. Only the end can be torn.
    pub length: usize,
    /// The same lines in the present version, if they are in an older one.
    pub migrated: Option<String>,
}

pub fn line(entry: &impl Serialize) -> String {
    let json = serde_json::to_string(entry).expect("entries are plain data");
    format!("{:016x} {json}\n", XxHash3_64::oneshot(json.as_bytes()))
}

pub fn parse(bytes: &[u8]) -> Result<Parsed, String> {
    let mut lines = split_lines(bytes).enumerate();
    let mut parsed = Parsed::default();
    while let Some((index, line)) = lines.next() {
        let Some(json) = verified(line) else {
            // A crash tears one write. A whole first line that is wrong was never ours to drop.
            if lines.all(|(_, later)| verified(later).is_none()) && (index > 0 || !bytes.contains(&b'\n')) {
                break;
            }
            return Err(format!("line {} is damaged", index + 1));
        };
        parsed.take_line(json).map_err(|why| format!("line {} {why}", index + 1))?;
        parsed.length += line.len();
    }
    parsed.contents.take_if(|(_, history)| history.batch.is_none() && !history.is_finished);
    Ok(parsed)
}

/// A feed's ledger is read on every run, and text is searched far faster than bytes are.
fn split_lines(bytes: &[u8]) -> Box<dyn Iterator<Item = &[u8]> + '_> {
    match str::from_utf8(bytes) {
        Ok(text) => Box::new(text.split_inclusive('\n').map(str::as_bytes)),
        Err(_) => Box::new(bytes.split_inclusive(|&byte| byte == b'\n')),
    }
}

fn verified(line: &[u8]) -> Option<&str> {
    let (checksum, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_at_checked(17)?;
    let is_as_written = checksum.bytes().take(16).all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
    let checksum = u64::from_str_radix(checksum.strip_suffix(' ')?, 16).ok()?;
    (is_as_written && checksum == XxHash3_64::oneshot(json.as_bytes())).then_some(json)
}

fn read<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| format!("is not understood: {error}"))
}

impl Parsed {
    fn take_line(&mut self, json: &str) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        if let Some((_, history)) = &self.contents {
            let entry = read(json)?;
            let cut = self.migrated.as_ref().and_then(|_| version1::cut_before(&entry, history));
            return cut.into_iter().chain([entry]).try_for_each(|entry| self.take_entry(entry));
        }
        let (header, entries) = match read::<Versioned>(json)?.version {
            VERSION => (read(json)?, Vec::new()),
            1 => read::<version1::Header>(json)?.migrate(),
            other => return Err(format!("says that its format version is {other}, and this release knows {VERSION}")),
        };
        self.migrated = (!entries.is_empty()).then(|| line(&header));
        self.contents = Some((header, History::default()));
        entries.into_iter().try_for_each(|entry| self.take_entry(entry))
    }

    fn take_entry(&mut self, entry: Entry) -> Result<(), String> {
        let (_, history) = self.contents.as_mut().expect("the header comes first");
        if !is_possible(&entry, history) {
            return Err("describes no possible load".to_owned());
        }
        self.migrated.iter_mut().for_each(|text| *text += &line(&entry));
        history.apply(entry);
        Ok(())
    }
}

/// A checksum shows only that a line is as it was written, not that we wrote it.
fn is_possible(entry: &Entry, history: &History) -> bool {
    let is_stretch = |Stretch(from, to, _): &Stretch| from <= to && *to < NUMBER_MAX;
    let is_file = |file: &RecordedFile| {
        file.shape < history.shapes.len()
            && [file.id, file.start, file.size].iter().all(|&number| number < NUMBER_MAX)
            && file.loaded.iter().chain(&file.last_block).all(is_stretch)
    };
    let sources = history.batch.as_ref().map_or(0, |batch| batch.files.len());
    match entry {
        Entry::Shape(shape) => shape.is_possible(),
        Entry::File(file) => is_file(file),
        Entry::Batch { sizes, files, .. } => {
            history.batch.is_none()
                && sizes.mapped.min(sizes.json) > 0
                && (1..=STREAMED_BYTES_MAX).contains(&sizes.streamed)
                && files.iter().all(is_file)
        }
        Entry::Cut { pieces, .. } => pieces.iter().all(|piece| {
            piece.source < sources
                && piece.stretch.0 < piece.stretch.1
                && piece.last_block.iter().chain([&piece.stretch]).all(is_stretch)
        }),
        Entry::Range { number, span, .. } => {
            *number < NUMBER_MAX
                && history.cuts.contains_key(number)
                && [span.first, span.last].iter().all(|place| place.source < sources && place.offset < NUMBER_MAX)
        }
        Entry::Summary { totals, .. } => history.batch.is_none() && totals.next_range < NUMBER_MAX,
        _ => true,
    }
}
