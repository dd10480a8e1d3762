//! The bytes of a Parquet file, which the caller fetches.

use std::io;
use std::ops::Range;
use std::sync::Arc;

pub type SharedBytes<'a> = Arc<dyn FileBytes + 'a>;

/// It is asked for the footer, and then for one page at a time, so memory does not grow with the file.
pub trait FileBytes: Send + Sync {
    fn length(&self) -> u64;

    /// All of `range`, which lies within the length.
    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>>;
}

impl<T: AsRef<[u8]> + Send + Sync> FileBytes for T {
    fn length(&self) -> u64 {
        self.as_ref().len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        Ok(self.as_ref().get(range.start as usize..range.end as usize).ok_or(io::ErrorKind::UnexpectedEof)?.to_vec())
    }
}
