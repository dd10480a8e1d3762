//! The unit of loading: consecutive records that go in one request.

use std::ops;
use std::sync::Arc;

use super::buffers::Buffer;
use super::catalog::{Catalog, WiredShape};
use super::checksum::Checksums;
use super::parquet::{PieceRows, undecodable};
use super::span::Span;
use super::window::{WINDOW_BYTES, Window};
use crate::format::{ParquetEncoder, SharedBytes};
use crate::input::{Encoding, Malformed, View, encode_back};
use crate::problem::Problem;

/// Whole records of one source. Never empty.
pub struct Piece {
    pub span: Span,
    pub starts_source: bool,
    pub ends_source: bool,
    /// Where it lies in the range's buffer, if its source is a stream.
    pub held: Option<ops::Range<usize>>,
    /// How much of the source's size it stands for, compressed if that is.
    pub weight: u64,
    /// Set if its source is not UTF-8.
    pub transcoded: Option<(Encoding, Malformed)>,
    /// Set if its source is Parquet.
    pub rows: Option<PieceRows>,
}

impl Piece {
    pub fn source(&self) -> usize {
        self.span.first.source
    }

    pub fn bytes(&self) -> u64 {
        self.span.last.offset + 1 - self.span.first.offset
    }

    pub fn stretch(&self) -> ops::Range<u64> {
        self.span.first.offset..self.span.last.offset + 1
    }

    /// Readies the encoder for the rows of a piece of Parquet, and gives its file.
    pub fn open_rows<'a>(
        &self,
        catalog: &Catalog<'a>,
        encoder: &mut ParquetEncoder<'a>,
    ) -> Result<SharedBytes<'a>, Problem> {
        let (source, rows) = (&catalog.sources[self.source()], self.rows.as_ref().expect("Parquet is cut into rows"));
        let (footer, file) = rows.open(source)?;
        encoder.open(footer, file.clone(), rows.rows.clone()).map_err(|error| undecodable(source, error))?;
        Ok(file)
    }

    /// What the source holds for the `text` that lies `at` bytes into the piece, if that differs.
    pub fn original(&self, at: u64, text: &[u8]) -> Option<Vec<u8>> {
        let (encoding, malformed) = self.transcoded.as_ref()?;
        let (mut original, mut offset) = (Vec::new(), self.span.first.offset + at);
        for chunk in text.utf8_chunks() {
            original.extend(encode_back(chunk.valid(), *encoding));
            offset += chunk.valid().len() as u64;
            for &stand_in in chunk.invalid() {
                match malformed.binary_search_by_key(&offset, |(offset, _)| *offset) {
                    Ok(index) => original.extend(&malformed[index].1),
                    Err(_) => original.push(stand_in),
                }
                offset += 1;
            }
        }
        Some(original)
    }
}

pub struct Range {
    pub number: u64,
    /// That of its first piece. The others can go in the same request.
    pub wired: Arc<WiredShape>,
    /// At least one.
    pub pieces: Vec<Piece>,
    /// Parquet counts as the text that it makes.
    pub bytes: u64,
    pub weight: u64,
    /// Whether it was cut by the clock, before it was full.
    pub is_flush: bool,
    /// `None` if nobody needs them.
    pub checksums: Option<Checksums>,
    pub(super) buffer: Option<Buffer>,
}

impl Range {
    pub(super) fn empty(wired: Arc<WiredShape>) -> Range {
        Range {
            number: 0,
            wired,
            pieces: Vec::new(),
            bytes: 0,
            weight: 0,
            is_flush: false,
            checksums: None,
            buffer: None,
        }
    }

    pub(super) fn add(&mut self, piece: Option<Piece>) {
        let Some(piece) = piece else { return };
        self.bytes = self.bytes.saturating_add(piece.rows.as_ref().map_or(piece.bytes(), |rows| rows.text_bytes));
        self.weight += piece.weight;
        self.pieces.push(piece);
    }

    pub(super) fn buffer_mut(&mut self) -> &mut Vec<u8> {
        &mut self.buffer.as_mut().expect("a range gets a buffer before a stream is cut for it").bytes
    }

    pub fn ask_for_checksums(&mut self) -> Checksums {
        self.checksums.get_or_insert_default().clone()
    }

    pub fn span(&self) -> Span {
        Span { first: self.pieces[0].span.first, last: self.pieces[self.pieces.len() - 1].span.last }
    }

    /// Whole records of a piece, from `from` bytes into it. Mostly that is all of them.
    pub fn window<'a>(&'a self, piece: &Piece, from: u64, catalog: &Catalog<'a>) -> Result<Window<'a>, Problem> {
        if let (Some(buffer), Some(held)) = (&self.buffer, &piece.held) {
            let bytes = &buffer.bytes[held.clone()][from as usize..];
            return Ok(Window { view: View::Borrowed(bytes), length: bytes.len() });
        }
        let (source, rest) = (piece.source(), piece.span.first.offset + from..piece.span.last.offset + 1);
        Window::open(catalog, source, catalog.shape(source), rest, WINDOW_BYTES, piece.starts_source && from == 0)
    }

    pub fn check_unchanged(&self, catalog: &Catalog<'_>) -> Result<(), Problem> {
        self.pieces.iter().try_for_each(|piece| catalog.sources[piece.source()].check_unchanged())
    }
}
