//! The first bytes of a file, by which it is known again.

use twox_hash::XxHash3_64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Head {
    pub bytes: u64,
    pub hash: u64,
}

impl Head {
    pub const BYTES_MAX: usize = 4096;

    pub fn of(start: &[u8]) -> Head {
        let start = &start[..start.len().min(Head::BYTES_MAX)];
        Head { bytes: start.len() as u64, hash: XxHash3_64::oneshot(start) }
    }

    pub fn begins(&self, start: &[u8]) -> bool {
        start.get(..self.bytes as usize).is_some_and(|start| Head::of(start) == *self)
    }
}
