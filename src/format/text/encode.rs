//! Encoding delimited text: as it lies if possible, transcribed if ordinary, else field by field.

use super::census::{Marks, census, has_width};
use super::field::{NULL, without_padding, write_value};
use super::repeated_header::{Repeat, may_repeat, repeat_in};
use super::syntax::{Field, Record, Text};
use super::transcribe::Transcriber;
use crate::bits;
use crate::format::block::{BLOCK_BYTES, Block, Checks, Depth, Reject, as_utf8, set_aside};
use crate::format::error::{FormatError, FormatErrorKind, RECORD_BYTES_MAX};
use crate::format::wire::Wire;

/// One odd record slows only this much of its block.
const STRETCH_BYTES: usize = 2 << 10;

pub struct TextEncoder<'a> {
    text: &'a Text,
    /// Fields that feed a column; 0 if unknown.
    width: usize,
    wire: &'a Wire,
    checks: Checks<'a>,
    transcriber: Transcriber,
    transcribed: bool,
    fields: Vec<Field>,
    output: Vec<u8>,
}

impl<'a> TextEncoder<'a> {
    pub fn new(text: &'a Text, width: usize, wire: &'a Wire, checks: Checks<'a>) -> TextEncoder<'a> {
        let transcriber = Transcriber::default();
        TextEncoder {
            text,
            width,
            wire,
            checks,
            transcriber,
            transcribed: false,
            fields: Vec::new(),
            output: Vec::new(),
        }
    }

    pub fn output(&self) -> &[u8] {
        if self.transcribed { self.transcriber.output() } else { &self.output }
    }

    pub fn encode(&mut self, data: &[u8], offset: &mut usize, reject: &mut Reject<'_>) -> Result<Block, FormatError> {
        let goal = data.len().min(*offset + BLOCK_BYTES);
        let whole = self.by_fast_path(&data[*offset..goal]);
        self.transcribed = whole.as_ref().is_some_and(|(_, block)| !block.verbatim);
        if let Some((length, block)) = whole {
            *offset += length;
            return Ok(block);
        }
        self.output.clear();
        let mut records = 0;
        while *offset < goal {
            let stretch = &data[*offset..goal.min(*offset + STRETCH_BYTES)];
            let Some((length, block)) = self.by_fast_path(stretch) else {
                records += self.field_by_field(data, offset, *offset + stretch.len(), reject)?;
                continue;
            };
            self.output.extend_from_slice(if block.verbatim { &stretch[..length] } else { self.transcriber.output() });
            (*offset, records) = (*offset + length, records + block.records);
        }
        Ok(Block { records, verbatim: false })
    }

    /// The whole records at the start of `window`, and their length, if all of them are ordinary.
    fn by_fast_path(&mut self, window: &[u8]) -> Option<(usize, Block)> {
        if !self.is_plain() || may_repeat(self.text, window) {
            return None;
        }
        self.verbatim(window).or_else(|| self.transcribe(window))
    }

    /// Whether values can be passed on without looking at each.
    fn is_plain(&self) -> bool {
        let text = self.text;
        text.nulls.is_empty() && !text.trim_space && !text.trim_quotes && self.checks.casts.is_none() && !self.wire.pads
    }

    fn verbatim(&self, window: &[u8]) -> Option<(usize, Block)> {
        let text = self.text;
        let (&[delimiter], 0) = (&text.delimiter[..], self.wire.level) else { return None };
        if text.separator.len() > 1 && (text.trailing_separator || self.checks.depth != Depth::Quick) {
            return None;
        }
        let block = &window[..=bits::rfind_byte(window, delimiter)?];
        let marks = Marks { separator: text.separator[0], delimiter };
        let records = self.approve(block, marks, [text.quote, text.escape], self.checks.depth)?;
        Some((block.len(), Block { records, verbatim: true }))
    }

    fn transcribe(&mut self, window: &[u8]) -> Option<(usize, Block)> {
        let text = self.text;
        let marks = |(separator, delimiter): (u8, u8)| Marks { separator, delimiter };
        let (from, to) = (marks(text.single_bytes()?), marks(self.wire.single_bytes()?));
        if text.escape.is_some_and(|escape| bits::any_byte(window, |byte| byte == escape)) {
            return None;
        }
        let block = &window[..text.boundary(window, window.len())?];
        if !self.transcriber.run(block, from, text.quote, to) {
            return None;
        }
        // Without its quotes, an empty last value looks like a trailing separator.
        let depth = if text.trailing_separator { Depth::Records } else { self.checks.depth };
        let records = self.approve(self.transcriber.output(), to, [None, None], depth)?;
        Some((block.len(), Block { records, verbatim: false }))
    }

    /// The number of records in a block that is fit for the wire and holds no `forbidden` byte.
    fn approve(&self, block: &[u8], marks: Marks, forbidden: [Option<u8>; 2], depth: Depth) -> Option<u64> {
        let census = census(block, marks, forbidden);
        let trailing = self.text.trailing_separator;
        let counts_fields = depth != Depth::Quick && self.width > 0;
        let fit = !census.irregular
            && (!trailing || census.ending_in_separator == census.records)
            && (census.ascii || !self.checks.utf8 || as_utf8(block).is_some())
            && (!counts_fields || has_width(block, marks, self.width + usize::from(trailing)));
        fit.then_some(census.records)
    }

    /// Appends the records that start before `goal`, and counts them.
    fn field_by_field(
        &mut self,
        data: &[u8],
        offset: &mut usize,
        goal: usize,
        reject: &mut Reject<'_>,
    ) -> Result<u64, FormatError> {
        let mut records = 0;
        while *offset < goal {
            let within_limit = &data[..data.len().min(*offset + RECORD_BYTES_MAX + self.text.delimiter.len())];
            let record = self.text.scan(within_limit, *offset, &mut self.fields);
            if !record.terminated && record.next - *offset > RECORD_BYTES_MAX {
                return Err(FormatErrorKind::TooLong.at(*offset));
            }
            *offset = record.next;
            match repeat_in(self.text, &data[record.span.clone()]) {
                None if !record.span.is_empty() => {}
                None => continue,
                Some(Repeat::Same) => {
                    reject(&FormatErrorKind::RepeatedHeader.of(record.span));
                    continue;
                }
                Some(Repeat::Reordered) => return Err(FormatErrorKind::ReorderedHeader.of(record.span)),
            }
            let written = self.output.len();
            match self.write_record(data, record) {
                Ok(()) => records += 1,
                Err(fault) => {
                    self.output.truncate(written);
                    set_aside(fault, reject)?;
                }
            }
        }
        Ok(records)
    }

    fn write_record(&mut self, data: &[u8], record: Record) -> Result<(), FormatError> {
        let flawed = |flaw: FormatErrorKind| flaw.of(record.span.clone());
        let (text, wire, output) = (self.text, self.wire, &mut self.output);
        let fields = match record.fault.clone() {
            Some(fault) => return Err(fault),
            None => without_padding(text, data, self.width, &self.fields).map_err(|flaw| {
                // In GBK or Shift JIS, half of a character can pass for a separator.
                let is_misread = self.checks.utf8 && str::from_utf8(&data[record.span.clone()]).is_err();
                flawed(if is_misread { FormatErrorKind::Encoding } else { flaw })
            })?,
        };
        let record_start = output.len();
        let mut collides = false;
        let mut uncastable = None;
        for (index, field) in fields.iter().enumerate() {
            let start = output.len();
            let rewritten = write_value(text, data, field, output).map_err(flawed)?;
            let value = &output[start..];
            collides |= !wire.carries(value, rewritten);
            if let Some(casts) = self.checks.casts.filter(|_| value != NULL && uncastable.is_none()) {
                uncastable = casts.check(index, value);
            }
            if index + 1 < fields.len() || text.trailing_separator || wire.pads {
                append_mark(output, &wire.separator);
            }
        }
        let written = &output[record_start..];
        if self.checks.utf8 && !written.is_ascii() && as_utf8(written).is_none() {
            return Err(flawed(FormatErrorKind::Encoding));
        }
        if let Some(flaw) = uncastable {
            return Err(flawed(flaw));
        }
        if written.is_empty() && self.width == 0 {
            return Err(flawed(FormatErrorKind::EmptyValueAlone));
        }
        // Doris drops a CR before an LF delimiter, and both servers skip a blank line.
        let loses_its_end = written.is_empty() || (wire.delimiter == b"\n" && written.ends_with(b"\r"));
        // Longer separators of the file's own can combine with whatever newly stands next to them.
        let may_merge = wire.level == 0
            && wire.single_bytes().is_none()
            && !(record.terminated && written == &data[record.span.clone()]);
        let width = fields.len() + usize::from(text.trailing_separator);
        if collides || loses_its_end || (may_merge && !ends_cleanly(written, wire, width)) {
            return Err(flawed(FormatErrorKind::Collision));
        }
        append_mark(output, &wire.delimiter);
        Ok(())
    }
}

/// Whether a server finds `width` fields in `record` once the delimiter is appended.
fn ends_cleanly(record: &[u8], wire: &Wire, width: usize) -> bool {
    let plain = Text::plain(&wire.separator, &wire.delimiter);
    let mut fields = Vec::new();
    let read = plain.scan(&[record, &wire.delimiter].concat(), 0, &mut fields);
    let padding_is_empty = !record.ends_with(&wire.separator) || fields.last().is_some_and(|last| last.span.is_empty());
    read.span.end == record.len() && fields.len() == width && padding_is_empty
}

#[inline(always)]
fn append_mark(output: &mut Vec<u8>, mark: &[u8]) {
    match mark {
        [byte] => output.push(*byte),
        _ => output.extend_from_slice(mark),
    }
}
