//! Walking through a range, one encoded block at a time.

use std::ops;

use crate::format::{
    BLOCK_BYTES, Checks, Encoder, FormatError, FormatErrorKind, Position, Shape, Syntax, Text, Wire, without_ctrl_z,
};
use crate::input::View;
use crate::load::config::EmptyRows;
use crate::log_prefix::LogPrefix;
use crate::plan::{Catalog, Piece, Range};
use crate::problem::Problem;

pub enum Snag {
    /// The dialect's wire has been raised, and the range has to start over on it.
    Collision,
    Problem(Problem),
}

pub struct BadRecord<'a> {
    pub source: usize,
    pub line: u64,
    pub flaw: &'a FormatErrorKind,
    pub bytes: &'a [u8],
}

/// What becomes of a record that can be set aside.
pub enum OnBad<'a> {
    Stop,
    Skip,
    Report(&'a mut dyn FnMut(BadRecord<'_>)),
}

/// Where the records end in the bytes of a piece: before a file's end mark, and before the empty
/// rows below its last record unless those are to be loaded.
pub fn records_end(shape: &Shape, piece: &Piece, bytes: &[u8], empty_rows: Option<EmptyRows>) -> usize {
    match &shape.syntax {
        Syntax::Text(text) if text.may_have_tail && piece.ends_source => match empty_rows {
            Some(EmptyRows::Load) => without_ctrl_z(bytes).len(),
            _ => text.records_end(bytes),
        },
        _ => bytes.len(),
    }
}

struct Open<'a> {
    piece: &'a Piece,
    view: View<'a>,
    /// Where its records end.
    end: usize,
    position: Position,
    /// The last offset whose line is known, and that line.
    counted: Option<(usize, u64)>,
}

pub struct Blocks<'a> {
    range: &'a Range,
    catalog: &'a Catalog<'a>,
    empty_rows: Option<EmptyRows>,
    wire_level: u32,
    encoder: Encoder<'a>,
    unopened: &'a [Piece],
    open: Option<Open<'a>>,
    /// The current block, unless it is the encoder's output.
    verbatim: Option<ops::Range<usize>>,
    pub records: u64,
    pub bytes_read: u64,
}

impl<'a> Blocks<'a> {
    pub fn new(
        range: &'a Range,
        catalog: &'a Catalog<'a>,
        wire: &'a Wire,
        checks: Checks<'a>,
        empty_rows: Option<EmptyRows>,
    ) -> Blocks<'a> {
        Blocks {
            range,
            catalog,
            empty_rows,
            wire_level: wire.level,
            encoder: Encoder::new(&range.dialect.shape, wire, checks),
            unopened: &range.pieces,
            open: None,
            verbatim: None,
            records: 0,
            bytes_read: 0,
        }
    }

    pub fn current(&self) -> &[u8] {
        match (&self.open, &self.verbatim) {
            (Some(open), Some(block)) => &open.view[block.clone()],
            (Some(_), None) => self.encoder.output(),
            (None, _) => &[],
        }
    }

    fn open(&self, piece: &'a Piece) -> Result<Open<'a>, Problem> {
        let mut view = self.range.view(piece, self.catalog)?;
        let end = match &self.range.dialect.shape.syntax {
            Syntax::Text(text) if text.may_have_tail && piece.ends_source => {
                self.end_before_tail(text, piece, &mut view)?
            }
            _ => view.len(),
        };
        let position = Position { offset: 0, starts_source: piece.starts_source, ends_source: piece.ends_source };
        Ok(Open { piece, view, end, position, counted: piece.span.first.line.map(|line| (0, line)) })
    }

    fn end_before_tail(&self, text: &Text, piece: &Piece, view: &mut View<'_>) -> Result<usize, Problem> {
        let (catalog, source, length) = (self.catalog, piece.source(), view.len());
        view.focus(length - 1..length).map_err(|error| catalog.sources[source].unreadable(&error))?;
        let end = records_end(&self.range.dialect.shape, piece, view, self.empty_rows);
        if self.empty_rows.is_none() && text.count_empty_rows(&view[end..]) > 0 {
            let line = match piece.span.first.line {
                Some(first) => first + self.range.dialect.shape.count_lines(&view[..end]),
                None => catalog.line_at(source, piece.span.first.offset + end as u64).unwrap_or(0),
            };
            return Err(catalog.problem(source, line, &FormatErrorKind::EmptyRows));
        }
        view.release_all();
        Ok(end)
    }

    /// Moves to the next block, which may be empty. Returns false after the last.
    pub fn advance(&mut self, on_bad: &mut OnBad<'_>) -> Result<bool, Snag> {
        while self.open.as_ref().is_none_or(|open| open.position.offset == open.end) {
            self.open = None;
            let Some(piece) = self.unopened.split_off_first() else { return Ok(false) };
            self.open = Some(self.open(piece).map_err(Snag::Problem)?);
        }
        let Open { piece, view, end, position, counted } = self.open.as_mut().expect("opened above");
        let (catalog, shape, source) = (self.catalog, &self.range.dialect.shape, piece.source());
        let start = position.offset;
        view.focus(start..start + BLOCK_BYTES)
            .map_err(|error| Snag::Problem(catalog.sources[source].unreadable(&error)))?;

        let mut line_at = |at: usize| {
            // Counting from far back would bring released pages of a map in again.
            let line =
                match counted.filter(|&(from, _)| from <= at && (piece.held.is_some() || at - from < BLOCK_BYTES)) {
                    Some((from, line)) => line + shape.count_lines(&view[from..at]),
                    None => catalog.line_at(source, piece.span.first.offset + at as u64).unwrap_or(0),
                };
            *counted = Some((at, line));
            line
        };
        let encoded = self.encoder.encode(&view[..*end], position, &mut |fault: &FormatError| {
            if fault.kind == FormatErrorKind::RepeatedHeader {
                if catalog.note_repeated_header(source) {
                    log::warn!("{LogPrefix}{}", catalog.describe_flaw(source, line_at(fault.at), &fault.kind));
                }
            } else if let OnBad::Report(report) = on_bad {
                let bytes = &view[fault.record.clone()];
                report(BadRecord { source, line: line_at(fault.at), flaw: &fault.kind, bytes });
            }
            !matches!(on_bad, OnBad::Stop)
        });
        let block = encoded.map_err(|fault| match fault.kind {
            FormatErrorKind::Collision => {
                self.range.dialect.raise_wire(self.wire_level + 1);
                Snag::Collision
            }
            _ => Snag::Problem(catalog.problem(source, line_at(fault.at), &fault.kind)),
        })?;
        self.verbatim = block.verbatim.then_some(start..position.offset);
        self.records += block.records;
        self.bytes_read += (position.offset - start) as u64;
        Ok(true)
    }
}
