//! The checksums of a piece, by which a later run knows its file again.

use std::sync::{Arc, OnceLock};

const LAST_BYTES: usize = 4096;

/// One for each piece of a range, set by the first pass that reads them all.
pub type Checksums = Arc<OnceLock<Vec<Checksum>>>;

/// CRC-32s, since those of neighbours can be joined in whatever order they were computed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checksum {
    pub whole: u32,
    /// Of the piece's last `last_bytes`.
    pub last: u32,
    pub last_bytes: u64,
}

impl Checksum {
    pub fn add(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.whole);
        hasher.update(bytes);
        self.whole = hasher.finalize();
    }

    /// `end` is any part of the piece that reaches its end.
    pub fn finish(self, end: &[u8]) -> Checksum {
        let last = &end[end.len().saturating_sub(LAST_BYTES)..];
        Checksum { last: crc32fast::hash(last), last_bytes: last.len() as u64, ..self }
    }
}
