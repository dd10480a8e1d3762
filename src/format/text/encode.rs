//! Encoding delimited text: by the fast path where the records are ordinary, and else field by field.

use super::fast::FastPath;
use super::field::{value_of, without_padding};
use super::meaning::Nulls;
use super::repeated_header::{Repeat, repeat_in};
use super::split::STRETCH_BYTES;
use super::syntax::{Field, Record, Text};
use crate::format::block::{BLOCK_BYTES, Block, Checks, Position, Reject, as_utf8};
use crate::format::error::{FormatError, FormatErrorKind, RECORD_BYTES_MAX};
use crate::format::stated::{Dialect, EmptyRows};
use crate::format::writer::{RecordStart, RecordWriter};
use crate::value::Input;

/// Where the fast path cannot point to the odd record, or finds many, each slows this much.
const CAREFUL_BYTES: usize = 1 << 10;

pub struct TextEncoder<'a> {
    text: &'a Text,
    /// Fields that feed a column; 0 if unknown.
    width: usize,
    checks: Checks<'a>,
    pub writer: RecordWriter<'a>,
    nulls: Nulls<'a>,
    fast: FastPath<'a>,
    /// How many fields `fast` takes for blank.
    blank_fields: usize,
    /// What is split beyond an odd record is split in vain, so after the first the stretches are shorter.
    stretch_bytes: usize,
    fields: Vec<Field>,
    unescaped: Vec<u8>,
}

impl<'a> TextEncoder<'a> {
    pub fn new(text: &'a Text, width: usize, writer: RecordWriter<'a>, checks: Checks<'a>) -> TextEncoder<'a> {
        let nulls = Nulls::new(text, text.doubts.under(&checks.columns.stated), &checks.columns.signs);
        let fast = FastPath::new(text, width, checks, &writer, &nulls);
        let blank_fields = writer.count_blank_fields();
        TextEncoder {
            text,
            width,
            checks,
            writer,
            nulls,
            fast,
            blank_fields,
            stretch_bytes: STRETCH_BYTES,
            fields: Vec::new(),
            unescaped: Vec::new(),
        }
    }

    pub fn begin_source(&mut self, name: &str) {
        self.writer.begin_source(name);
        self.nulls.begin_source(name);
    }

    pub fn encode(
        &mut self,
        data: &[u8],
        position: &mut Position,
        reject: &mut Reject<'_>,
    ) -> Result<Block, FormatError> {
        if self.blank_fields > 0 && self.blank_fields != self.writer.count_blank_fields() {
            self.blank_fields = self.writer.count_blank_fields();
            self.fast = FastPath::new(self.text, self.width, self.checks, &self.writer, &self.nulls);
        }
        let (start, wire) = (position.offset, self.writer.wire);
        // Fields are found fast only between single bytes.
        if self.fast.sifts && wire.level == 0 && wire.single_bytes().is_none() {
            return Err(wire.collision().at(start));
        }
        let goal = data.len().min(start + BLOCK_BYTES);
        self.writer.output.clear();
        let mut records = 0;
        // The bytes from here on have not been written, as they can go as they lie.
        let mut unwritten = start;
        let mut careful_until = start;
        while position.offset < goal {
            let at = position.offset;
            let is_careful = at < careful_until || !self.fast.is_usable;
            let size = match () {
                () if is_careful => CAREFUL_BYTES,
                () if self.fast.sifts => self.stretch_bytes,
                () => BLOCK_BYTES,
            };
            let length = self.fast.is_usable.then(|| self.text.boundary(&data[at..goal], size)).flatten();
            if length.is_none() && self.fast.is_usable && at > start && goal < data.len() {
                break;
            }
            let (writer, nulls) = (&mut self.writer, &mut self.nulls);
            let taken =
                length.and_then(|length| self.fast.take(&data[at..], length, &data[unwritten..at], writer, nulls));
            let length = length.unwrap_or(CAREFUL_BYTES);
            if !is_careful && taken.as_ref().is_none_or(|taken| taken.length < length.min(CAREFUL_BYTES)) {
                careful_until = at + length;
            }
            let slow_until = match taken {
                Some(taken) => {
                    (position.offset, records) = (at + taken.length, records + taken.records);
                    unwritten = if taken.is_verbatim { unwritten } else { position.offset };
                    // The record that it stopped at, if any.
                    (at + length).min(position.offset + 1)
                }
                None if !is_careful && length > CAREFUL_BYTES => at,
                None => goal.min(at + length),
            };
            if position.offset < slow_until {
                self.stretch_bytes = STRETCH_BYTES / 2;
                self.writer.output.extend_from_slice(&data[unwritten..position.offset]);
                records += self.field_by_field(data, position, slow_until, reject)?;
                unwritten = position.offset;
            }
        }
        if unwritten > start {
            self.writer.output.extend_from_slice(&data[unwritten..position.offset]);
        }
        Ok(Block { records, verbatim: unwritten == start })
    }

    /// Appends the records that start before `goal`, and counts them.
    fn field_by_field(
        &mut self,
        data: &[u8],
        position: &mut Position,
        goal: usize,
        reject: &mut Reject<'_>,
    ) -> Result<u64, FormatError> {
        let mut records = 0;
        while position.offset < goal {
            let at = position.offset;
            let within_limit = &data[..data.len().min(at + RECORD_BYTES_MAX + self.text.delimiter.len())];
            let record = self.text.scan(within_limit, at, &mut self.fields);
            if !record.terminated && record.next - at > RECORD_BYTES_MAX {
                return Err(FormatErrorKind::TooLong.at(at));
            }
            position.offset = record.next;
            if self.text.dialect == Some(Dialect::Postgres) && data[record.span.clone()] == *br"\." {
                // `pg_dump` leaves blank lines below the end mark.
                position.offset += data[record.next..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
                continue;
            }
            if !self.is_record(data, &record, position.ends_source, reject)? {
                continue;
            }
            self.text.warn_of_escapes(&mut self.fast.doubts, &self.checks.columns.stated, data, &self.fields, reject);
            let start = self.writer.begin();
            match self.write_record(data, &record, start) {
                Ok(()) => records += 1,
                Err(kind) => {
                    self.writer.undo(start);
                    self.checks.set_aside(record.fault.unwrap_or_else(|| kind.of(record.span)), reject)?;
                }
            }
        }
        Ok(records)
    }

    /// False for a line that is passed over.
    fn is_record(
        &self,
        data: &[u8],
        record: &Record,
        ends_source: bool,
        reject: &mut Reject<'_>,
    ) -> Result<bool, FormatError> {
        let (text, line) = (self.text, &data[record.span.clone()]);
        let flawed = |kind: FormatErrorKind| kind.of(record.span.clone());
        match repeat_in(text, line) {
            Some(Repeat::Reordered) => return Err(flawed(FormatErrorKind::ReorderedHeader)),
            Some(Repeat::Same) if text.doubts.header_repeats => return Err(flawed(FormatErrorKind::HeaderLookalike)),
            Some(Repeat::Same) => {
                reject(&flawed(FormatErrorKind::RepeatedHeader));
                return Ok(false);
            }
            None => {}
        }
        // A database writes no blank lines of its own, so there each is a value.
        let by_dialect = text.dialect.filter(|&dialect| dialect != Dialect::Plain).map(|_| EmptyRows::Load);
        let stated = &self.writer.columns.stated;
        let is_blank = || line.is_empty() || (!self.writer.destinations[0].is_text && line.trim_ascii().is_empty());
        Ok(match line {
            _ if self.width == 1 && !text.trailing_separator && is_blank() => match stated.empty_rows.or(by_dialect) {
                Some(meaning) => meaning == EmptyRows::Load,
                None if !stated.infer
                    || (ends_source && data[record.next..].iter().all(|byte| b"\r\n".contains(byte))) =>
                {
                    false
                }
                None => return Err(flawed(FormatErrorKind::BlankLine)),
            },
            [] => false,
            _ => self.width < 2 || self.fields.len() > 1 || !line.trim_ascii().is_empty(),
        })
    }

    fn write_record(&mut self, data: &[u8], record: &Record, start: RecordStart) -> Result<(), FormatErrorKind> {
        let (text, line) = (self.text, &data[record.span.clone()]);
        record.fault.as_ref().map_or(Ok(()), |fault| Err(fault.kind.clone()))?;
        let doubts = self.fast.doubts;
        if doubts.escapes || doubts.quotes {
            self.fields.iter().find_map(|field| text.doubt_about(doubts, data, field)).map_or(Ok(()), Err)?;
        }
        let written = self.write_fields(data).and_then(|()| self.writer.end(start));
        // In GBK or Shift JIS half of a character can pass for a separator, so the encoding explains any other
        // fault. A binary column may hold any bytes, so what counts otherwise is what is sent.
        let judged = match written {
            Ok(()) => &self.writer.output[start.length..],
            Err(FormatErrorKind::Collision { .. }) => &[],
            Err(_) => line,
        };
        if self.checks.utf8 && !judged.is_ascii() && as_utf8(judged).is_none() {
            return Err(FormatErrorKind::Encoding);
        }
        written?;
        // Longer separators of the file's own can combine with whatever newly stands next to them.
        let wire = self.writer.wire;
        let may_merge = wire.level == 0 && wire.single_bytes().is_none();
        let sent = &self.writer.output[start.length..];
        let ends_there = || text.scan(sent, 0, &mut Vec::new()).span.end == line.len();
        if may_merge && (sent.strip_suffix(&wire.delimiter[..]) != Some(line) || !(record.terminated || ends_there())) {
            return Err(wire.collision());
        }
        Ok(())
    }

    fn write_fields(&mut self, data: &[u8]) -> Result<(), FormatErrorKind> {
        for (index, field) in without_padding(self.text, data, self.width, &self.fields)?.iter().enumerate() {
            let (value, is_escaped) = value_of(self.text, data, field, &mut self.unescaped);
            let destination = self.writer.destinations.get(index);
            let is_null = self.nulls.is_null(value, is_escaped, || field.quoted, destination)?;
            self.writer.push(index, if is_null { Input::Null } else { Input::Text(value) })?;
        }
        Ok(())
    }
}
