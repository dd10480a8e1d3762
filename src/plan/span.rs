//! Places in the input.

/// One byte of the input. Offsets count decoded bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub source: usize,
    pub offset: u64,
    /// Known only for streams, and for Parquet, where it is the row; else it is counted when a message needs it.
    pub line: Option<u64>,
}

/// A stretch of the input, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: Place,
    pub last: Place,
}

impl Span {
    pub fn precedes(&self, other: &Span) -> bool {
        (self.last.source, self.last.offset) < (other.first.source, other.first.offset)
    }
}
