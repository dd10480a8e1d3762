//! The unit of loading: consecutive records that go in one request.

use std::ops;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::buffers::Buffer;
use super::catalog::{Catalog, Dialect};
use crate::input::View;
use crate::problem::Problem;

/// One byte of the input. Offsets count decoded bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub source: usize,
    pub offset: u64,
    /// Known only for streams; in a mapped file it is counted when a message needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
}

/// A stretch of the input, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub first: Place,
    pub last: Place,
}

impl Span {
    pub fn precedes(&self, other: &Span) -> bool {
        (self.last.source, self.last.offset) < (other.first.source, other.first.offset)
    }
}

/// Whole records of one source. Never empty.
#[derive(Debug)]
pub struct Piece {
    pub span: Span,
    pub starts_source: bool,
    pub ends_source: bool,
    /// Where it lies in the range's buffer, if its source is a stream.
    pub held: Option<ops::Range<usize>>,
    /// How much of the source's size it stands for, compressed if that is.
    pub weight: u64,
}

impl Piece {
    pub fn source(&self) -> usize {
        self.span.first.source
    }

    pub fn bytes(&self) -> u64 {
        self.span.last.offset + 1 - self.span.first.offset
    }
}

pub struct Range {
    pub number: u64,
    pub dialect: Arc<Dialect>,
    /// At least one.
    pub pieces: Vec<Piece>,
    pub bytes: u64,
    pub weight: u64,
    pub(super) buffer: Option<Buffer>,
}

impl Range {
    pub fn span(&self) -> Span {
        Span { first: self.pieces[0].span.first, last: self.pieces[self.pieces.len() - 1].span.last }
    }

    pub fn view<'a>(&'a self, piece: &Piece, catalog: &Catalog<'a>) -> Result<View<'a>, Problem> {
        match (&self.buffer, &piece.held) {
            (Some(buffer), Some(held)) => Ok(View::Borrowed(&buffer.bytes[held.clone()])),
            _ => catalog.sources[piece.source()].view(piece.span.first.offset..piece.span.last.offset + 1),
        }
    }

    pub fn check_unchanged(&self, catalog: &Catalog<'_>) -> Result<(), Problem> {
        self.pieces.iter().try_for_each(|piece| catalog.sources[piece.source()].check_unchanged())
    }
}
