//! The bytes of a Parquet file, which the caller fetches.

use std::io;
use std::ops::Range;

/// It is asked for the footer, and then for one page at a time, so memory does not grow with the file.
pub trait FileBytes: Send + Sync {
    fn length(&self) -> u64;

    /// All of `range`, which lies within the length.
    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>>;
}

impl FileBytes for Vec<u8> {
    fn length(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        Ok(self.get(range.start as usize..range.end as usize).ok_or(io::ErrorKind::UnexpectedEof)?.to_vec())
    }
}
