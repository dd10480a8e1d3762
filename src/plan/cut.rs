//! Taking whole records off the front of one source.
//!
//! A piece ends at the last boundary that fits its room. A record longer than that is taken only by
//! a piece that opens a range.

use super::catalog::{Catalog, Reading};
use super::parquet::ParquetFile;
use super::range::{Piece, Range};
use super::span::{Place, Span};
use super::tasks::Cut;
use super::window::{WINDOW_BYTES, Window};
use crate::format::{FormatErrorKind, Json, Layout, RECORD_BYTES_MAX, Syntax};
use crate::input::{Fill, Flow, Interrupt, View};
use crate::problem::{Cause, Problem};

/// Where boundaries depend on all that came before, the map is read in steps of this size.
const SCAN_STEP_BYTES: usize = 4 << 20;
/// Otherwise only this much before the cut is likely to be touched.
const SEEK_BYTES: usize = 64 << 10;
/// Small enough that lines are counted while the bytes are in cache.
const READ_STEP_BYTES: usize = 256 << 10;
/// Room for the longest record and its delimiter.
const RECORD_ROOM_BYTES: usize = RECORD_BYTES_MAX + 1024;

#[derive(Clone, Copy)]
pub struct Room {
    pub bytes: u64,
    pub opens_range: bool,
    /// A boundary that the piece must not pass.
    pub end: u64,
}

pub enum Cutter<'a> {
    Mapped(Rest<'a>),
    Streamed(Box<StreamCutter<'a>>),
    Parquet(Rest<'a>, ParquetFile),
}

impl<'a> Cutter<'a> {
    /// Without a flow the source is mapped. It must have been surveyed.
    pub fn new(
        catalog: &'a Catalog<'a>,
        source: usize,
        flow: Option<Flow<'a>>,
        memory_max: u64,
    ) -> Result<Cutter<'a>, Problem> {
        let reading = catalog.readings[source].get().expect("an open source has been surveyed");
        let rest = Rest { catalog, source, reading, offset: 0 };
        if reading.wired.shape.parquet().is_some() {
            let file = ParquetFile::open(&catalog.sources[source], &reading.wired.shape, flow, memory_max)?;
            return Ok(Cutter::Parquet(rest, file));
        }
        let Some(flow) = flow else { return Ok(Cutter::Mapped(rest)) };
        let (carried, has_ended) = (Vec::new(), false);
        let cutter =
            StreamCutter { rest, flow, has_ended, carried, line: 1, line_read: 1, raw_bytes_taken: 0, memory_max };
        Ok(Cutter::Streamed(Box::new(cutter)))
    }

    fn rest(&self) -> &Rest<'a> {
        match self {
            Cutter::Mapped(rest) | Cutter::Parquet(rest, _) => rest,
            Cutter::Streamed(cutter) => &cutter.rest,
        }
    }

    pub fn source(&self) -> usize {
        self.rest().source
    }

    pub fn reading(&self) -> &'a Reading {
        self.rest().reading
    }

    pub fn offset(&self) -> u64 {
        self.rest().offset
    }

    pub fn is_exhausted(&self) -> bool {
        match self {
            Cutter::Mapped(rest) => rest.mapped_bytes() == 0,
            Cutter::Streamed(cutter) => cutter.is_exhausted(),
            Cutter::Parquet(rest, file) => rest.offset >= file.length,
        }
    }

    /// Goes on to `offset`, or to the first record. Returns how much of a stream's size that passed over.
    pub fn skip_to(&mut self, offset: u64, interrupt: &Interrupt) -> Result<u64, Problem> {
        let offset = offset.max(self.reading().start);
        match self {
            Cutter::Mapped(rest) | Cutter::Parquet(rest, _) => rest.offset = offset,
            Cutter::Streamed(cutter) => return cutter.skip_to(offset, interrupt),
        }
        Ok(0)
    }

    /// Adds a piece to the range, if one fits.
    pub fn cut(&mut self, room: Room, range: &mut Range) -> Result<(), Problem> {
        // The end is applied afterwards, so that it cannot move the cuts before it.
        let length_max = room.end.saturating_sub(self.offset());
        let piece = match self {
            Cutter::Mapped(rest) => {
                let fits = rest.mapped_bytes() <= room.bytes || rest.reading.wired.shape.is_whole();
                let length = if fits { rest.mapped_bytes() } else { rest.mapped_length_within(room)? };
                rest.take_mapped(length.min(length_max))
            }
            Cutter::Streamed(cutter) => {
                let buffer = range.buffer_mut();
                let base = cutter.hand_carried_to(buffer);
                let (length, is_due) = cutter.read_to_boundary(room, buffer, base)?;
                let piece = cutter.take(buffer, base, (length as u64).min(length_max) as usize);
                cutter.check_array_is_closed(piece.is_none())?;
                range.is_flush |= is_due;
                piece
            }
            Cutter::Parquet(rest, file) => {
                let end = file.cut(rest.offset, room.bytes, room.opens_range);
                rest.take_rows(file, (end - rest.offset).min(length_max))
            }
        };
        range.add(piece);
        Ok(())
    }

    /// Adds the piece that an earlier run cut here.
    pub fn cut_again(&mut self, cut: &Cut, range: &mut Range) -> Result<(), Problem> {
        let length = cut.to - cut.from;
        let piece = match self {
            Cutter::Mapped(rest) => rest.take_mapped(length.min(rest.mapped_bytes())),
            Cutter::Streamed(cutter) => {
                let (buffer, length) = (range.buffer_mut(), usize::try_from(length).unwrap_or(usize::MAX / 2));
                let base = cutter.hand_carried_to(buffer);
                cutter.fill(buffer, base + length + 1)?;
                cutter.take(buffer, base, length.min(buffer.len() - base))
            }
            Cutter::Parquet(rest, file) => rest.take_rows(file, length.min(file.length.saturating_sub(rest.offset))),
        };
        range.add(piece.map(|piece| Piece { ends_source: piece.ends_source || cut.ends_source, ..piece }));
        Ok(())
    }
}

/// What is left of a source.
pub struct Rest<'a> {
    catalog: &'a Catalog<'a>,
    source: usize,
    reading: &'a Reading,
    offset: u64,
}

impl Rest<'_> {
    fn is_at_start(&self) -> bool {
        self.offset == self.reading.start
    }

    fn take(&mut self, length: u64, is_last: bool) -> Option<Piece> {
        let place = |offset: u64| Place { source: self.source, offset, line: None };
        let piece = Piece {
            span: Span { first: place(self.offset), last: place(self.offset + length.checked_sub(1)?) },
            starts_source: self.is_at_start(),
            // A source that is held back from some point on has more to come.
            ends_source: is_last && self.reading.end.is_none(),
            held: None,
            weight: self.offset + length - self.reading.weighed_from(self.offset),
            transcoded: None,
            rows: None,
        };
        self.offset += length;
        Some(piece)
    }

    fn mapped_bytes(&self) -> u64 {
        self.catalog.sources[self.source].size().unwrap_or(0).saturating_sub(self.offset)
    }

    fn take_mapped(&mut self, length: u64) -> Option<Piece> {
        self.take(length, length == self.mapped_bytes())
    }

    fn take_rows(&mut self, file: &ParquetFile, length: u64) -> Option<Piece> {
        let mut piece = self.take(length, self.offset + length == file.length)?;
        let rows = file.rows_of(piece.stretch())?;
        (piece.span.first.line, piece.span.last.line) = (Some(rows.rows.start + 1), Some(rows.rows.end));
        if let Some(size) = self.catalog.sources[self.source].size().filter(|_| file.is_held()) {
            let share = |offset: u64| (u128::from(offset) * u128::from(size) / u128::from(file.length)) as u64;
            piece.weight = share(self.offset) - share(self.offset - length);
        }
        Some(Piece { rows: Some(rows), ..piece })
    }

    /// There must be more left than fits the room.
    fn mapped_length_within(&self, room: Room) -> Result<u64, Problem> {
        let (shape, end) = (&self.reading.wired.shape, self.offset + self.mapped_bytes());
        let mut length = 0;
        while length < room.bytes {
            let (left, at_start) = (room.bytes - length, self.is_at_start() && length == 0);
            let goal = left.min(WINDOW_BYTES as u64) as usize;
            let mut window = Window::open(self.catalog, self.source, shape, self.offset + length..end, goal, at_start)?;
            if window.length as u64 > left {
                let opens_range = room.opens_range && length == 0;
                return Ok(length + self.length_in_view(&mut window.view, left as usize, opens_range, at_start)? as u64);
            }
            length += window.length as u64;
        }
        Ok(length)
    }

    fn length_in_view(
        &self,
        view: &mut View<'_>,
        limit: usize,
        opens_range: bool,
        at_start: bool,
    ) -> Result<usize, Problem> {
        let shape = &self.reading.wired.shape;
        let mut at = 0;
        while at < limit {
            let (goal, touched) = match shape.is_seekable() {
                true => (limit, limit.saturating_sub(SEEK_BYTES).max(at)),
                false => (limit.min(at + SCAN_STEP_BYTES), at),
            };
            view.focus(touched..goal).map_err(|error| self.catalog.sources[self.source].unreadable(&error))?;
            let ahead = &view[at..view.len().min(goal + RECORD_ROOM_BYTES)];
            // With no boundary ahead all the rest is one piece, and the encoder says what is wrong with it.
            let end = shape.boundary(ahead, goal - at, at_start && at == 0).map_or(view.len(), |length| at + length);
            if end <= limit || (at == 0 && opens_range) {
                at = end;
            }
            if end > limit || goal == limit {
                break;
            }
        }
        Ok(at)
    }
}

pub struct StreamCutter<'a> {
    rest: Rest<'a>,
    flow: Flow<'a>,
    has_ended: bool,
    /// Read, but beyond the last cut.
    carried: Vec<u8>,
    /// The line at the last cut, and at the end of what has been read.
    line: u64,
    line_read: u64,
    raw_bytes_taken: u64,
    memory_max: u64,
}

impl StreamCutter<'_> {
    fn is_exhausted(&self) -> bool {
        self.has_ended && self.carried.is_empty()
    }

    fn skip_to(&mut self, offset: u64, interrupt: &Interrupt) -> Result<u64, Problem> {
        let (mut skipped, mut passed) = (0, Vec::new());
        while self.rest.offset < offset && !self.is_exhausted() {
            if interrupt() {
                return Err(Problem::cancelled());
            }
            let length = (offset - self.rest.offset).min(READ_STEP_BYTES as u64) as usize;
            let raw_bytes_taken = self.raw_bytes_taken;
            self.hand_carried_to(&mut passed);
            self.fill(&mut passed, length)?;
            let length = length.min(passed.len());
            let weight = self.take(&mut passed, 0, length).map_or(0, |piece| piece.weight);
            passed.clear();
            // A header weighs with the first records.
            match offset > self.rest.reading.start {
                true => skipped += weight,
                false => self.raw_bytes_taken = raw_bytes_taken,
            }
        }
        Ok(skipped)
    }

    /// Returns where they start in the buffer.
    fn hand_carried_to(&mut self, buffer: &mut Vec<u8>) -> usize {
        let base = buffer.len();
        buffer.append(&mut self.carried);
        base
    }

    /// Reads until the buffer has this length, the source ends, or what has arrived is due. Says if it is.
    fn fill(&mut self, buffer: &mut Vec<u8>, length: usize) -> Result<bool, Problem> {
        let Rest { catalog, source, reading, .. } = self.rest;
        while !self.has_ended && buffer.len() < length {
            let before = buffer.len();
            let fill = self.flow.append_to(buffer, READ_STEP_BYTES.min(length - before));
            let fill = fill.map_err(|error| catalog.sources[source].unreadable(&error))?;
            self.has_ended = fill == Fill::Ended;
            self.line_read += reading.wired.shape.count_lines(&buffer[before..]);
            if fill == Fill::Due {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes a piece of `length` bytes from `base`, and carries what follows them.
    fn take(&mut self, buffer: &mut Vec<u8>, base: usize, length: usize) -> Option<Piece> {
        let (shape, end) = (&self.rest.reading.wired.shape, base + length);
        self.carried.extend_from_slice(&buffer[end..]);
        buffer.truncate(end);

        let mut piece = self.rest.take(length as u64, self.is_exhausted())?;
        piece.held = Some(base..end);
        piece.span.first.line = Some(self.line);
        self.line = self.line_read - shape.count_lines(&self.carried);
        piece.span.last.line = Some(self.line - shape.count_lines(&buffer[end - 1..]));
        piece.weight = self.flow.raw_bytes() - self.raw_bytes_taken;
        self.raw_bytes_taken += piece.weight;
        piece.transcoded = self.flow.encoding.map(|encoding| (encoding, self.flow.take_malformed(self.rest.offset)));
        Some(piece)
    }

    /// Returns the length of the piece, and whether it was cut by the clock.
    fn read_to_boundary(&mut self, room: Room, buffer: &mut Vec<u8>, base: usize) -> Result<(usize, bool), Problem> {
        let shape = &self.rest.reading.wired.shape;
        let goal = room.bytes as usize;
        let held_max = if shape.is_whole() { self.memory_max as usize } else { RECORD_ROOM_BYTES };
        let mut wanted = goal + 1;
        loop {
            let is_due = self.fill(buffer, base + wanted)?;
            // Whether or not there is something to send, the wait is over.
            let goes_on = self.flow.wait_anew();
            let data = &buffer[base..];
            if self.has_ended && data.len() <= goal {
                return Ok((data.len(), false));
            }
            match shape.boundary(data, goal.min(data.len()), self.rest.is_at_start()) {
                Some(length) if length <= goal => return Ok((length, is_due)),
                _ if !room.opens_range => return Ok((0, is_due)),
                // A piece has to know whether it is the last.
                Some(length) if length < data.len() || is_due => return Ok((length, is_due)),
                _ if self.has_ended => return Ok((data.len(), false)),
                _ if data.len() > held_max => return Err(self.too_long()),
                _ if is_due => goes_on?,
                _ => wanted = (held_max + 1).min(2 * data.len()),
            }
        }
    }

    /// After a flush a pipe can end with nothing more, so that no piece is there to miss the `]`.
    fn check_array_is_closed(&self, is_without_piece: bool) -> Result<(), Problem> {
        let Rest { catalog, source, reading, .. } = self.rest;
        let is_array = matches!(reading.wired.shape.syntax, Syntax::Json(Json { layout: Layout::Array, .. }));
        let is_pipe = catalog.sources[source].size().is_none();
        if is_array && is_pipe && is_without_piece && self.is_exhausted() && !self.rest.is_at_start() {
            return Err(catalog.sources[source].problem(Cause::Data, "the array never closes; it may be cut short"));
        }
        Ok(())
    }

    fn too_long(&self) -> Problem {
        let Rest { catalog, source, reading, .. } = self.rest;
        if !reading.wired.shape.is_whole() {
            return catalog.problem(source, self.line, &FormatErrorKind::TooLong);
        }
        let what = "it goes to the server whole, and is larger than --max-memory; load it from a plain file";
        catalog.sources[source].problem(Cause::Input, what)
    }
}
