//! Encoding JSON of any layout as one checked object a line.

use std::ops::{ControlFlow, Range};

use encoding_rs::Encoding;
use serde::de::IgnoredAny;

use super::path::JsonPath;
use super::record::Records;
use super::syntax::{Json, Layout, bracketed_length, follow_brackets};
use crate::bits;
use crate::format::block::{BLOCK_BYTES, Block, Checks, Position, Reject, as_utf8};
use crate::format::error::{FormatError, FormatErrorKind, RECORD_BYTES_MAX};
use crate::format::lines::line_boundary;
use crate::format::readings::Readings;
use crate::format::sample::BYTE_ORDER_MARK;
use crate::format::writer::RecordWriter;
use crate::problem::excerpt;
use crate::value::json::{self, DEPTH_MAX, skip_blanks, skip_value};

/// What may come next between the records of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    Array,
    FirstElement,
    Element,
    CommaOrEnd,
}

pub struct JsonEncoder<'a> {
    json: &'a Json,
    checks: Checks<'a>,
    /// Where the rows lie in each record.
    root: Option<JsonPath>,
    pub records: Records<'a>,
    /// The current block's UTF-8 was checked up to here at one go, which is faster than record by record.
    valid_until: usize,
}

impl<'a> JsonEncoder<'a> {
    pub fn new(
        json: &'a Json,
        fields: &'a [String],
        readings: &'a Readings,
        writer: RecordWriter<'a>,
        checks: Checks<'a>,
    ) -> JsonEncoder<'a> {
        let records = Records::new(if json.by_path { &[] } else { fields }, readings, writer);
        JsonEncoder { json, checks, root: json.root_in_records(&checks.columns.stated), records, valid_until: 0 }
    }

    pub fn encode(
        &mut self,
        data: &[u8],
        position: &mut Position,
        reject: &mut Reject<'_>,
    ) -> Result<Block, FormatError> {
        self.records.writer.output.clear();
        let window = &data[position.offset..data.len().min(position.offset + BLOCK_BYTES)];
        self.valid_until =
            if self.checks.utf8 { position.offset + Encoding::utf8_valid_up_to(window) } else { usize::MAX };
        match self.json.layout {
            Layout::Lines => self.lines(data, &mut position.offset, reject),
            Layout::Documents | Layout::Array => self.documents(data, position, reject),
        }
    }

    /// Copies nothing until a line turns up that has to change.
    fn lines(&mut self, data: &[u8], offset: &mut usize, reject: &mut Reject<'_>) -> Result<Block, FormatError> {
        let (start, delimiter) = (*offset, &self.json.delimiter[..]);
        let end = line_boundary(&data[start..], BLOCK_BYTES, delimiter).map_or(data.len(), |length| start + length);
        // A CR would have to go, and without one a line needs no closer look for it.
        let may_stay =
            delimiter == b"\n" && self.root.is_none() && !bits::any_byte(&data[start..end], |byte| byte == b'\r');
        let mut block = Block { records: 0, verbatim: true };
        if may_stay {
            (*offset, block.records) = self.clean_lines(&data[..end.min(self.valid_until)], start, reject);
        }
        while *offset < end {
            let line_start = *offset;
            let line_end = bits::find(&data[line_start..end], delimiter).map_or(end, |length| line_start + length);
            *offset = end.min(line_end + delimiter.len());
            // Files that were joined keep their byte-order marks.
            let mark =
                bits::strip_prefix(&data[line_start..line_end], BYTE_ORDER_MARK).map_or(0, |_| BYTE_ORDER_MARK.len());
            let record = trimmed(data, line_start + mark..line_end);
            let is_ordinary = may_stay && mark == 0 && line_end < end.min(self.valid_until);
            let read = is_ordinary.then(|| self.records.read(&data[record.start..])).flatten();
            let found = read.filter(|&(_, length)| length == record.len()).map(|(found, _)| found);
            self.tell_of_keys(record.start, reject);
            if block.verbatim && found.is_some_and(|found| self.records.is_clean(found)) {
                block.records += 1;
                continue;
            }
            if std::mem::take(&mut block.verbatim) {
                self.records.writer.output.extend_from_slice(&data[start..line_start]);
            }
            block.records += match found.map(|found| self.records.write(&data[record.clone()], found)) {
                Some(written) => self.count(written.map_err(|kind| kind.of(record)), reject)?,
                None if record.is_empty() => 0,
                None => self.write_record(data, record, reject)?,
            };
        }
        Ok(block)
    }

    /// The end and the number of the lines from `start` that can go as they lie. Reading an object finds its end,
    /// so the line ends are only counted.
    fn clean_lines(&mut self, data: &[u8], start: usize, reject: &mut Reject<'_>) -> (usize, u64) {
        let (mut end, mut count) = (start, 0);
        while let Some((found, length)) = self.records.read(&data[end..]) {
            self.tell_of_keys(end, reject);
            if data.get(end + length) != Some(&b'\n') || !self.records.is_clean(found) {
                break;
            }
            (end, count) = (end + length + 1, count + 1);
        }
        // An object that goes over several lines is no record.
        if bits::count_byte(&data[start..end], b'\n') == count { (end, count) } else { (start, 0) }
    }

    fn documents(
        &mut self,
        data: &[u8],
        position: &mut Position,
        reject: &mut Reject<'_>,
    ) -> Result<Block, FormatError> {
        let broken = |what: &str, at: usize| FormatErrorKind::JsonStructure(what.to_owned()).at(at);
        let is_array = self.json.layout == Layout::Array;
        let goal = position.offset + BLOCK_BYTES;
        let mut expect =
            if position.offset == 0 && position.starts_source { Expect::Array } else { Expect::CommaOrEnd };
        let mut records = 0;
        let mut at = position.offset;
        while let Some(&byte) = data.get(at) {
            at += 1;
            expect = match (expect, byte) {
                (_, b' ' | b'\t' | b'\r' | b'\n') => continue,
                (Expect::Array, b'[') if is_array => Expect::FirstElement,
                (Expect::FirstElement | Expect::CommaOrEnd, b']') if is_array => {
                    let what =
                        "the document repeats its array or does not end after it, or the next has none at json_root";
                    at = data.len() - self.json.next_array(&data[at..]).ok_or_else(|| broken(what, at - 1))?.len();
                    Expect::Array
                }
                (Expect::CommaOrEnd, b',') if is_array => Expect::Element,
                (Expect::Array, _) if is_array => return Err(broken("text after the end of the array", at - 1)),
                (Expect::CommaOrEnd, _) if is_array => {
                    return Err(broken("expected ',' or ']' after an element", at - 1));
                }
                (_, b',') if !is_array => {
                    return Err(broken("a comma between objects that are not in an array", at - 1));
                }
                _ => {
                    let (length, rows) = self.write_next(data, at - 1, reject)?;
                    (at, records) = (at - 1 + length, records + rows);
                    if at >= goal && at < data.len() {
                        break;
                    }
                    Expect::CommaOrEnd
                }
            };
        }
        if is_array && at == data.len() && position.ends_source && expect != Expect::Array {
            return Err(broken("the array never closes; the file may be cut short", at.saturating_sub(1)));
        }
        position.offset = at;
        Ok(Block { records, verbatim: false })
    }

    /// Writes the record at `start`, whose end only its syntax tells. Gives its length and its rows.
    fn write_next(&mut self, data: &[u8], start: usize, reject: &mut Reject<'_>) -> Result<(usize, u64), FormatError> {
        let valid = data
            .get(start..data.len().min(self.valid_until).min(start + RECORD_BYTES_MAX))
            .filter(|_| self.root.is_none());
        if let Some((found, length)) = valid.and_then(|valid| self.records.read(valid)) {
            self.tell_of_keys(start, reject);
            let written = self.records.write(&data[start..start + length], found);
            return Ok((length, self.count(written.map_err(|kind| kind.of(start..start + length)), reject)?));
        }
        let length = value_length(data, start)?;
        Ok((length, self.write_record(data, start..start + length, reject)?))
    }

    /// The careful way, which finds out what is wrong with a record. Gives the number of rows written.
    fn write_record(&mut self, data: &[u8], record: Range<usize>, reject: &mut Reject<'_>) -> Result<u64, FormatError> {
        let rows = match self.rows_in(data, record) {
            Ok(rows) => rows,
            Err(error) => return self.count(Err(error), reject),
        };
        rows.into_iter().try_fold(0, |count, row| {
            let object = &data[row.clone()];
            let found = self.records.read(object).ok_or(FormatErrorKind::NotAnObject);
            self.tell_of_keys(row.start, reject);
            let written = found.and_then(|(found, _)| self.records.write(object, found));
            Ok(count + self.count(written.map_err(|kind| kind.of(row)), reject)?)
        })
    }

    fn rows_in(&self, data: &[u8], record: Range<usize>) -> Result<Vec<Range<usize>>, FormatError> {
        let bytes = &data[record.clone()];
        if bytes.len() > RECORD_BYTES_MAX {
            return Err(FormatErrorKind::TooLong.at(record.start));
        }
        if record.end > self.valid_until && as_utf8(bytes).is_none() {
            return Err(FormatErrorKind::Encoding.of(record));
        }
        let is_object = json::members(bytes, |_, _| ()) == Some(&[]);
        if !is_object && skip_value(bytes) != Some(&[]) {
            let kind = if self.json.layout == Layout::Lines {
                FormatErrorKind::JsonSyntax
            } else {
                FormatErrorKind::JsonStructure
            };
            return Err(match serde_json::from_slice::<IgnoredAny>(bytes) {
                Err(error) if !is_too_deep(bytes) => syntax_error(&error, bytes, record, kind),
                _ => FormatErrorKind::TooDeep.of(record),
            });
        }
        let Some(root) = &self.root else { return Ok(vec![record]) };
        let rows = rows_at(root, bytes).ok_or_else(|| FormatErrorKind::NoRoot.of(record))?;
        let start_of = |row: &[u8]| row.as_ptr().addr() - data.as_ptr().addr();
        Ok(rows.into_iter().map(|row| start_of(row)..start_of(row) + row.len()).collect())
    }

    /// 1 for a row that was written, and 0 for one that is set aside.
    fn count(&self, written: Result<(), FormatError>, reject: &mut Reject<'_>) -> Result<u64, FormatError> {
        written.map(|()| 1).or_else(|error| self.checks.set_aside(error, reject).map(|()| 0))
    }

    #[inline]
    fn tell_of_keys(&mut self, at: usize, reject: &mut Reject<'_>) {
        if let Some(name) = self.records.shadowed.take() {
            reject(&FormatErrorKind::ShadowedKey(name.clone()).at(at));
        }
        if !self.records.keys.left_out.is_empty() {
            let knows_columns = self.records.knows_fields();
            for key in self.records.keys.left_out.drain(..).filter(|_| knows_columns) {
                reject(&FormatErrorKind::LeftOutKey(excerpt(key.as_bytes(), 60)).at(at));
            }
        }
    }
}

/// The elements of the array at `root` in a well-formed record, or else the one value there.
pub fn rows_at<'d>(root: &JsonPath, record: &'d [u8]) -> Option<Vec<&'d [u8]>> {
    let (selected, mut rows) =
        (root.select(record).filter(|found| !root.is_repeated_after(found, record))?, Vec::new());
    if json::elements(selected, |row| rows.push(row)).is_none() {
        rows.push(selected);
    }
    Some(rows)
}

fn trimmed(data: &[u8], mut span: Range<usize>) -> Range<usize> {
    span.start = span.end - skip_blanks(&data[span.clone()]).len();
    while !span.is_empty() && matches!(data[span.end - 1], b' ' | b'\t' | b'\r' | b'\n') {
        span.end -= 1;
    }
    span
}

/// The length of the value at `start`. Only the parser can say it for a scalar, or say why there is none.
fn value_length(data: &[u8], start: usize) -> Result<usize, FormatError> {
    let rest = &data[start..data.len().min(start + RECORD_BYTES_MAX)];
    if let Some(length) = matches!(rest[0], b'{' | b'[').then(|| bracketed_length(rest)).flatten() {
        return Ok(length);
    }
    let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) if error.is_eof() && rest.len() == RECORD_BYTES_MAX => Err(FormatErrorKind::TooLong.at(start)),
        Some(Err(error)) => Err(syntax_error(&error, rest, start..start + rest.len(), FormatErrorKind::JsonStructure)),
        _ => Ok(values.byte_offset()),
    }
}

fn is_too_deep(record: &[u8]) -> bool {
    let mut too_deep = false;
    follow_brackets(record, 0, |_, depth, _| {
        too_deep = depth > DEPTH_MAX as isize;
        if too_deep { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    too_deep
}

fn syntax_error(
    error: &serde_json::Error,
    text: &[u8],
    record: Range<usize>,
    kind: fn(String) -> FormatErrorKind,
) -> FormatError {
    let message = error.to_string();
    let what = message.rsplit_once(" at line ").map_or(message.as_str(), |(what, _)| what);
    if error.is_eof() {
        return kind("the record that starts here is cut short".to_owned()).of(record);
    }
    let lines_before = text.split_inclusive(|&byte| byte == b'\n').take(error.line().saturating_sub(1));
    let at = lines_before.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    let near = excerpt(&text[at.saturating_sub(12).min(text.len())..], 24);
    FormatError { kind: kind(format!("{what} near '{near}'")), at: record.start + at.min(text.len()), record }
}
