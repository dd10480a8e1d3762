//! Walking through a range, one encoded block at a time.

use std::ops;

use crate::format::{
    BLOCK_BYTES, Checks, EmptyRows, Encoder, Footer, FormatError, FormatErrorKind, Position, Shape, SharedBytes,
    Syntax, Text, Wire, without_ctrl_z,
};
use crate::input::View;
use crate::plan::{Catalog, Checksum, Piece, Range, Window, checksum_of, open_bytes, undecodable};
use crate::problem::Problem;
use crate::warnings::warn;

/// Counting lines from further back would bring released pages of a map in again.
const RECOUNT_BYTES_MAX: usize = 1 << 20;

pub enum ReadError {
    /// The shape's wire has been raised, and the range has to start over on it.
    Collision,
    Problem(Problem),
}

impl ReadError {
    fn of(fault: &FormatError, range: &Range, problem: impl FnOnce() -> Problem) -> ReadError {
        let FormatErrorKind::Collision { level } = fault.kind else { return ReadError::Problem(problem()) };
        range.wired.raise_wire(level);
        ReadError::Collision
    }
}

pub struct BadRecord<'a> {
    pub source: usize,
    pub line: u64,
    pub kind: &'a FormatErrorKind,
    pub bytes: &'a [u8],
    /// As the source has it, if that is not UTF-8.
    pub original: Option<Vec<u8>>,
}

/// What becomes of a record that can be set aside.
pub enum OnBad<'a> {
    Stop,
    Skip,
    Report(&'a mut dyn FnMut(BadRecord<'_>)),
}

/// Where the records end in bytes that end a source: before its end mark, and before the empty rows
/// below its last record unless those are to be loaded.
pub fn records_end(shape: &Shape, bytes: &[u8], empty_rows: Option<EmptyRows>) -> usize {
    match &shape.syntax {
        Syntax::Text(text) if text.may_have_tail && empty_rows == Some(EmptyRows::Load) => without_ctrl_z(bytes).len(),
        _ => shape.records_end(bytes),
    }
}

/// A window on a piece. Mostly it is the whole piece.
struct Open<'a> {
    piece: &'a Piece,
    /// Where it lies in the piece.
    from: u64,
    length: usize,
    view: View<'a>,
    /// Where its records end.
    end: usize,
    position: Position,
    /// The last offset whose line is known, and that line.
    counted: Option<(usize, u64)>,
}

impl Open<'_> {
    fn ends_piece(&self) -> bool {
        self.from + self.length as u64 == self.piece.bytes()
    }
}

pub struct Blocks<'a> {
    range: &'a Range,
    catalog: &'a Catalog<'a>,
    empty_rows: Option<EmptyRows>,
    wire: &'a Wire,
    checks: Checks<'a>,
    /// Made for this shape. A range can hold files with and without a header row.
    shape: &'a Shape,
    encoder: Encoder<'a>,
    /// Of the pieces so far, unless they are known or not needed.
    checksums: Option<Vec<Checksum>>,
    unopened: &'a [Piece],
    open: Option<Open<'a>>,
    /// Instead of `open`, in a range of Parquet: the piece, its file, and the bytes read before it.
    open_rows: Option<(&'a Piece, SharedBytes<'a>, u64)>,
    /// The current block, unless it is the encoder's output.
    verbatim: Option<ops::Range<usize>>,
    /// By the encoders before the current one.
    rounded_earlier: u64,
    /// Set for a range that is known to go as it lies.
    skips_encoding: bool,
    pub is_all_verbatim: bool,
    pub records: u64,
    pub bytes_read: u64,
}

impl<'a> Blocks<'a> {
    pub fn new(range: &'a Range, catalog: &'a Catalog<'a>, wire: &'a Wire, checks: Checks<'a>) -> Blocks<'a> {
        Blocks {
            range,
            catalog,
            empty_rows: checks.columns.stated.empty_rows,
            wire,
            checks,
            shape: &range.wired.shape,
            checksums: range.checksums.as_ref().filter(|known| known.get().is_none()).map(|_| Vec::new()),
            encoder: Encoder::new(&range.wired.shape, wire, checks),
            unopened: &range.pieces,
            open: None,
            open_rows: None,
            verbatim: None,
            rounded_earlier: 0,
            skips_encoding: false,
            is_all_verbatim: matches!(range.wired.shape.syntax, Syntax::Text(_) | Syntax::Json(_)),
            records: 0,
            bytes_read: 0,
        }
    }

    /// For a range that has been read before, and found to need no change. Its records are not counted again.
    pub fn skip_encoding(&mut self) {
        (self.skips_encoding, self.encoder) = (true, Encoder::Whole);
    }

    /// How many values have been rounded so far.
    pub fn rounded(&self) -> u64 {
        self.rounded_earlier + self.encoder.rounded()
    }

    pub fn current(&self) -> &[u8] {
        match (&self.open, &self.verbatim) {
            (Some(open), Some(block)) => &open.view[block.clone()],
            (None, _) if self.open_rows.is_none() => &[],
            _ => self.encoder.output(),
        }
    }

    fn begin_source_of(&mut self, piece: &Piece) {
        let shape = self.catalog.shape(piece.source());
        if !std::ptr::eq(shape, self.shape) {
            self.rounded_earlier = self.rounded();
            self.encoder =
                if self.skips_encoding { Encoder::Whole } else { Encoder::new(shape, self.wire, self.checks) };
            self.shape = shape;
        }
        self.encoder.begin_source(&self.catalog.sources[piece.source()].name);
    }

    fn open(&mut self, piece: &'a Piece, from: u64) -> Result<Open<'a>, Problem> {
        let Window { mut view, length } = self.range.window(piece, from, self.catalog)?;
        self.begin_source_of(piece);
        let shape = self.shape;
        if shape.is_whole_parquet() && from == 0 {
            self.records += self.rows_in_footer(piece, &view)?;
        }
        let ends_source = piece.ends_source && from + length as u64 == piece.bytes();
        let end = match &shape.syntax {
            Syntax::Text(text) if ends_source && (text.may_have_tail || text.delimiter != b"\n") => {
                self.end_before_tail(text, piece, from, &mut view)?
            }
            _ => length,
        };
        if let Some(checksums) = self.checksums.as_mut().filter(|_| from == 0) {
            checksums.push(Checksum::default());
        }
        let position = Position { offset: 0, starts_source: piece.starts_source && from == 0, ends_source };
        Ok(Open { piece, from, length, view, end, position, counted: piece.span.first.line.map(|line| (0, line)) })
    }

    fn rows_in_footer(&self, piece: &Piece, bytes: &[u8]) -> Result<u64, Problem> {
        let source = &self.catalog.sources[piece.source()];
        let opened = piece.held.is_none().then(|| open_bytes(source)).transpose()?;
        let footer = Footer::open(opened.as_deref().unwrap_or(&bytes));
        footer.map(|footer| footer.rows()).map_err(|error| undecodable(source, error))
    }

    fn end_before_tail(&self, text: &Text, piece: &Piece, from: u64, view: &mut View<'_>) -> Result<usize, Problem> {
        let (catalog, source, length) = (self.catalog, piece.source(), view.len());
        view.focus(length - 1..length).map_err(|error| catalog.sources[source].unreadable(&error))?;
        let end = records_end(self.shape, view, self.empty_rows);
        if text.may_have_tail && self.empty_rows.is_none() && text.count_empty_rows(&view[end..]) > 0 {
            let line = match piece.span.first.line {
                Some(first) => first + self.shape.count_lines(&view[..end]),
                None => catalog.line_at(source, piece.span.first.offset + from + end as u64).unwrap_or(0),
            };
            return Err(catalog.problem(source, line, &FormatErrorKind::EmptyRows));
        }
        view.release_all();
        Ok(end)
    }

    /// Adds what was read since `start`, while it is in cache.
    fn add_to_checksum(&mut self, start: usize) {
        let (Some(open), Some(checksums)) = (&self.open, &mut self.checksums) else { return };
        let checksum = checksums.last_mut().expect("an open piece has one");
        let is_through = open.position.offset == open.end;
        checksum.add(&open.view[start..if is_through { open.length } else { open.position.offset }]);
        if is_through && open.ends_piece() {
            *checksum = checksum.finish(&open.view[..open.length]);
            if let Some(known) = self.range.checksums.as_ref().filter(|_| self.unopened.is_empty()) {
                known.get_or_init(|| std::mem::take(checksums));
            }
        }
    }

    /// Moves to the next block, which may be empty. Returns false after the last.
    pub fn advance(&mut self, on_bad: &mut OnBad<'_>) -> Result<bool, ReadError> {
        if self.shape.parquet().is_some() {
            return self.advance_rows(on_bad);
        }
        while self.open.as_ref().is_none_or(|open| open.position.offset == open.end) {
            let rest = self
                .open
                .take()
                .filter(|open| !open.ends_piece())
                .map(|open| (open.piece, open.from + open.length as u64));
            let Some((piece, from)) = rest.or_else(|| Some((self.unopened.split_off_first()?, 0))) else {
                return Ok(false);
            };
            self.open = Some(self.open(piece, from).map_err(ReadError::Problem)?);
            if self.open.as_ref().is_some_and(|open| open.end == 0) {
                self.add_to_checksum(0);
            }
        }
        let Open { piece, from, view, end, position, counted, .. } = self.open.as_mut().expect("opened above");
        let (catalog, shape, source, base) = (self.catalog, self.shape, piece.source(), *from);
        let start = position.offset;
        view.focus(start..start + BLOCK_BYTES)
            .map_err(|error| ReadError::Problem(catalog.sources[source].unreadable(&error)))?;

        let mut line_at = |at: usize| {
            let line = match counted
                .filter(|&(from, _)| from <= at && (piece.held.is_some() || at - from < RECOUNT_BYTES_MAX))
            {
                Some((from, line)) => line + shape.count_lines(&view[from..at]),
                None => catalog.line_at(source, piece.span.first.offset + base + at as u64).unwrap_or(0),
            };
            *counted = Some((at, line));
            line
        };
        let encoded = self.encoder.encode(&view[..*end], position, &mut |fault: &FormatError| {
            if fault.kind.is_notice() {
                if catalog.is_news(source, &fault.kind) {
                    warn!("{}", catalog.describe_flaw(source, line_at(fault.at), &fault.kind));
                }
            } else if let OnBad::Report(report) = on_bad {
                let bytes = &view[fault.record.clone()];
                let original = piece.original(base + fault.record.start as u64, bytes);
                report(BadRecord { source, line: line_at(fault.at), kind: &fault.kind, bytes, original });
            }
            !matches!(on_bad, OnBad::Stop)
        });
        let block = encoded.map_err(|fault| {
            ReadError::of(&fault, self.range, || catalog.problem(source, line_at(fault.at), &fault.kind))
        })?;
        self.verbatim = block.verbatim.then_some(start..position.offset);
        self.is_all_verbatim &= block.verbatim;
        self.records += block.records;
        self.bytes_read += (position.offset - start) as u64;
        self.add_to_checksum(start);
        Ok(true)
    }

    fn advance_rows(&mut self, on_bad: &mut OnBad<'_>) -> Result<bool, ReadError> {
        if self.open_rows.is_none() || self.encoder.parquet().is_done() {
            self.open_rows = None;
            let Some(piece) = self.unopened.split_off_first() else { return Ok(false) };
            self.begin_source_of(piece);
            let file = piece.open_rows(self.catalog, self.encoder.parquet()).map_err(ReadError::Problem)?;
            self.open_rows = Some((piece, file, self.bytes_read));
        }
        let (piece, file, read_before) = self.open_rows.as_ref().expect("opened above");
        let (catalog, source, encoder) = (self.catalog, piece.source(), self.encoder.parquet());
        let row_of = |fault: &FormatError| fault.at as u64 + 1;
        let encoded = encoder.encode(&mut |fault, bytes| {
            if let OnBad::Report(report) = on_bad {
                report(BadRecord { source, line: row_of(fault), kind: &fault.kind, bytes, original: None });
            }
            !matches!(on_bad, OnBad::Stop)
        });
        let fail = |fault| ReadError::of(&fault, self.range, || catalog.problem(source, row_of(&fault), &fault.kind));
        self.records += encoded.map_err(fail)?.records;
        let read = piece.rows.as_ref().map_or(0, |rows| rows.text_bytes_before(encoder.row()));
        self.bytes_read = read_before.saturating_add(read);
        if let Some(checksums) = self.checksums.as_mut().filter(|_| encoder.is_done()) {
            let checksum = checksum_of(&**file, piece.stretch());
            checksums.push(checksum.map_err(|error| ReadError::Problem(catalog.sources[source].unreadable(&error)))?);
            if let Some(known) = self.range.checksums.as_ref().filter(|_| self.unopened.is_empty()) {
                known.get_or_init(|| std::mem::take(checksums));
            }
        }
        Ok(true)
    }
}
