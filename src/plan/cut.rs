//! Taking whole records off the front of one source.
//!
//! Both cutters end a piece at the last boundary that fits its room. A record longer than that is
//! taken only by a piece that opens a range.

use std::io::{self, Read};

use super::catalog::{Catalog, Reading};
use super::range::{Piece, Place, Span};
use crate::format::{FormatErrorKind, RECORD_BYTES_MAX};
use crate::input::{Stream, View};
use crate::problem::{Cause, Problem};

/// Where boundaries depend on all that came before, the map is read in steps of this size.
const SCAN_STEP_BYTES: usize = 4 << 20;
/// Otherwise only this much before the cut is likely to be touched.
const SEEK_BYTES: usize = 64 << 10;
/// Small enough that lines are counted while the bytes are in cache.
const READ_STEP_BYTES: usize = 256 << 10;
/// Room for the longest record and its delimiter.
const WINDOW_BYTES: usize = RECORD_BYTES_MAX + 1024;

#[derive(Clone, Copy)]
pub struct Room {
    pub bytes: u64,
    pub opens_range: bool,
}

/// What is left of a source.
pub struct Rest<'a> {
    catalog: &'a Catalog<'a>,
    source: usize,
    reading: &'a Reading,
    offset: u64,
}

impl<'a> Rest<'a> {
    pub fn new(catalog: &'a Catalog<'a>, source: usize, reading: &'a Reading) -> Rest<'a> {
        Rest { catalog, source, reading, offset: reading.start }
    }

    fn is_at_start(&self) -> bool {
        self.offset == self.reading.start
    }

    fn unreadable(&self, error: &io::Error) -> Problem {
        self.catalog.sources[self.source].unreadable(error)
    }

    fn take(&mut self, length: u64, ends_source: bool) -> Option<Piece> {
        let place = |offset: u64| Place { source: self.source, offset, line: None };
        let span = Span { first: place(self.offset), last: place(self.offset + length.checked_sub(1)?) };
        let weight = if self.is_at_start() { self.offset + length } else { length };
        let piece = Piece { span, starts_source: self.is_at_start(), ends_source, held: None, weight };
        self.offset += length;
        Some(piece)
    }
}

pub struct MapCutter<'a> {
    rest: Rest<'a>,
    size: u64,
    /// Opened only for a source that has to be split.
    view: Option<View<'a>>,
}

impl<'a> MapCutter<'a> {
    pub fn new(rest: Rest<'a>, size: u64) -> MapCutter<'a> {
        MapCutter { rest, size, view: None }
    }

    pub fn is_exhausted(&self) -> bool {
        self.rest.offset >= self.size
    }

    pub fn cut(&mut self, room: Room) -> Result<Option<Piece>, Problem> {
        let left = self.size - self.rest.offset;
        let fits = left <= room.bytes || self.rest.reading.dialect.shape.is_whole();
        let length = if fits { left } else { self.length_within(room)? };
        Ok(self.rest.take(length, length == left))
    }

    fn length_within(&mut self, room: Room) -> Result<u64, Problem> {
        let rest = &self.rest;
        let shape = &rest.reading.dialect.shape;
        let view = match &mut self.view {
            Some(view) => view,
            unopened => unopened.insert(rest.catalog.sources[rest.source].view(0..self.size)?),
        };
        let start = rest.offset as usize;
        let limit = start + room.bytes as usize;
        let mut at = start;
        while at < limit {
            let (goal, touched) = match shape.is_seekable() {
                true => (limit, limit.saturating_sub(SEEK_BYTES).max(at)),
                false => (limit.min(at + SCAN_STEP_BYTES), at),
            };
            view.focus(touched..goal).map_err(|error| rest.unreadable(&error))?;
            let window = &view[at..view.len().min(goal + WINDOW_BYTES)];
            let boundary = shape.boundary(window, goal - at, at as u64 == rest.reading.start);
            // With no boundary ahead all the rest is one piece, and the encoder says what is wrong with it.
            let end = boundary.map_or(view.len(), |length| at + length);
            if end <= limit || (at == start && room.opens_range) {
                at = end;
            }
            if end > limit || goal == limit {
                break;
            }
        }
        view.release_all();
        Ok((at - start) as u64)
    }
}

pub struct StreamCutter<'a> {
    rest: Rest<'a>,
    stream: Stream<'a>,
    has_ended: bool,
    /// Read, but beyond the last cut.
    carried: Vec<u8>,
    /// The line at the last cut, and at the end of what has been read.
    line: u64,
    line_read: u64,
    raw_bytes_taken: u64,
    memory_max: u64,
}

impl<'a> StreamCutter<'a> {
    pub fn new(rest: Rest<'a>, mut stream: Stream<'a>, memory_max: u64) -> Result<StreamCutter<'a>, Problem> {
        let mut preamble = Vec::new();
        stream.by_ref().take(rest.offset).read_to_end(&mut preamble).map_err(|error| rest.unreadable(&error))?;
        let line = 1 + rest.reading.dialect.shape.count_lines(&preamble);
        let carried = Vec::new();
        Ok(StreamCutter {
            rest,
            stream,
            has_ended: false,
            carried,
            line,
            line_read: line,
            raw_bytes_taken: 0,
            memory_max,
        })
    }

    pub fn is_exhausted(&self) -> bool {
        self.has_ended && self.carried.is_empty()
    }

    /// Appends the piece to `buffer`.
    pub fn cut(&mut self, room: Room, buffer: &mut Vec<u8>) -> Result<Option<Piece>, Problem> {
        let shape = &self.rest.reading.dialect.shape;
        let base = buffer.len();
        buffer.append(&mut self.carried);
        let end = base + self.read_to_boundary(room, buffer, base)?;
        self.carried.extend_from_slice(&buffer[end..]);
        buffer.truncate(end);

        let Some(mut piece) = self.rest.take((end - base) as u64, self.is_exhausted()) else { return Ok(None) };
        piece.held = Some(base..end);
        piece.span.first.line = Some(self.line);
        self.line = self.line_read - shape.count_lines(&self.carried);
        piece.span.last.line = Some(self.line - shape.count_lines(&buffer[end - 1..]));
        piece.weight = self.stream.raw_bytes() - self.raw_bytes_taken;
        self.raw_bytes_taken += piece.weight;
        Ok(Some(piece))
    }

    fn read_to_boundary(&mut self, room: Room, buffer: &mut Vec<u8>, base: usize) -> Result<usize, Problem> {
        let shape = &self.rest.reading.dialect.shape;
        let goal = room.bytes as usize;
        let held_max = if shape.is_whole() { self.memory_max as usize } else { WINDOW_BYTES };
        let mut wanted = goal + 1;
        loop {
            while !self.has_ended && buffer.len() < base + wanted {
                let before = buffer.len();
                let read = self.stream.append_to(buffer, READ_STEP_BYTES.min(base + wanted - before));
                self.has_ended = read.map_err(|error| self.rest.unreadable(&error))?;
                self.line_read += shape.count_lines(&buffer[before..]);
            }
            let data = &buffer[base..];
            if self.has_ended && data.len() <= goal {
                return Ok(data.len());
            }
            match shape.boundary(data, goal, self.rest.is_at_start()) {
                Some(length) if length <= goal => return Ok(length),
                _ if !room.opens_range => return Ok(0),
                // A piece has to know whether it is the last.
                Some(length) if length < data.len() => return Ok(length),
                _ if self.has_ended => return Ok(data.len()),
                _ if data.len() > held_max => return Err(self.too_long()),
                _ => wanted = (held_max + 1).min(2 * data.len()),
            }
        }
    }

    fn too_long(&self) -> Problem {
        let Rest { catalog, source, reading, .. } = self.rest;
        if !reading.dialect.shape.is_whole() {
            return catalog.problem(source, self.line, &FormatErrorKind::TooLong);
        }
        let what = "it goes to the server whole, and is larger than --max-memory; load it from a plain file";
        catalog.sources[source].problem(Cause::Input, what)
    }
}
