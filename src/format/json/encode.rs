//! Encoding JSON of any layout as one checked object a line.

use std::ops::{ControlFlow, Range};
use std::str::Utf8Chunk;

use encoding_rs::Encoding;
use serde::de::IgnoredAny;

use super::keys::Keys;
use super::syntax::{Json, Layout, bracketed_length, follow_brackets};
use crate::bits;
use crate::format::block::{BLOCK_BYTES, Block, Checks, Position, Reject, as_utf8, set_aside};
use crate::format::error::{FormatError, FormatErrorKind, JSON_DEPTH_MAX, RECORD_BYTES_MAX};
use crate::format::lines::line_boundary;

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
    checks_utf8: bool,
    keys: Keys<'a>,
    output: Vec<u8>,
}

impl<'a> JsonEncoder<'a> {
    pub fn new(json: &'a Json, names: &'a [String], checks: Checks<'a>) -> JsonEncoder<'a> {
        let keys = Keys::new(if json.by_path { &[] } else { names }, checks.casts);
        JsonEncoder { json, checks_utf8: checks.utf8, keys, output: Vec::new() }
    }

    pub fn output(&self) -> &[u8] {
        &self.output
    }

    pub fn encode(
        &mut self,
        data: &[u8],
        position: &mut Position,
        reject: &mut Reject<'_>,
    ) -> Result<Block, FormatError> {
        self.output.clear();
        match self.json.layout {
            Layout::Lines => self.lines(data, &mut position.offset, reject),
            Layout::Documents | Layout::Array => self.documents(data, position, reject),
        }
    }

    /// Copies nothing until a line turns up that has to change.
    fn lines(&mut self, data: &[u8], offset: &mut usize, reject: &mut Reject<'_>) -> Result<Block, FormatError> {
        let (start, delimiter) = (*offset, &self.json.delimiter[..]);
        let end = line_boundary(&data[start..], BLOCK_BYTES, delimiter).map_or(data.len(), |length| start + length);
        let checked = Checked::new(data, start..end);
        let mut block = Block { records: 0, verbatim: true };
        while *offset < end {
            let line_start = *offset;
            let line_end = bits::find(&data[line_start..end], delimiter).map_or(end, |length| line_start + length);
            *offset = end.min(line_end + delimiter.len());
            let record = trimmed(data, line_start..line_end);
            let is_good = !record.is_empty() && self.admit(&checked, record.clone(), reject)?;
            let is_unchanged = is_good && delimiter == b"\n" && line_end < end && self.keys.respellings.is_empty();
            if block.verbatim && !is_unchanged {
                self.output.extend_from_slice(&data[start..line_start]);
                block.verbatim = false;
            }
            if is_good && !block.verbatim {
                self.write_line(&data[record]);
            }
            block.records += u64::from(is_good);
        }
        Ok(block)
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
        let checked = Checked::new(data, position.offset..goal.min(data.len()));
        let mut expect =
            if position.offset == 0 && position.starts_source { Expect::Array } else { Expect::CommaOrEnd };
        let mut records = 0;
        let mut at = position.offset;
        while let Some(&byte) = data.get(at) {
            at += 1;
            expect = match (expect, byte) {
                (_, b' ' | b'\t' | b'\r' | b'\n') => continue,
                (Expect::Array, b'[') if is_array => Expect::FirstElement,
                (Expect::FirstElement | Expect::CommaOrEnd, b']') if is_array => Expect::Array,
                (Expect::CommaOrEnd, b',') if is_array => Expect::Element,
                (Expect::Array, _) if is_array => return Err(broken("text after the end of the array", at - 1)),
                (Expect::CommaOrEnd, _) if is_array => {
                    return Err(broken("expected ',' or ']' after an element", at - 1));
                }
                (_, b',') if !is_array => {
                    return Err(broken("a comma between objects that are not in an array", at - 1));
                }
                _ => {
                    let record = at - 1..at - 1 + value_length(data, at - 1)?;
                    at = record.end;
                    if self.admit(&checked, record.clone(), reject)? {
                        self.write_line(&data[record]);
                        records += 1;
                    }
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

    /// Whether the record is to be sent; false if it was set aside.
    fn admit(
        &mut self,
        checked: &Checked<'_>,
        record: Range<usize>,
        reject: &mut Reject<'_>,
    ) -> Result<bool, FormatError> {
        match self.check(checked, record) {
            Ok(()) => Ok(true),
            Err(fault) => set_aside(fault, reject).map(|()| false),
        }
    }

    fn check(&mut self, checked: &Checked<'_>, record: Range<usize>) -> Result<(), FormatError> {
        let bytes = &checked.data[record.clone()];
        if bytes.len() > RECORD_BYTES_MAX {
            return Err(FormatErrorKind::TooLong.at(record.start));
        }
        let masked: String;
        let text = match checked.text(record.clone()) {
            Some(text) => text,
            None if self.checks_utf8 => return Err(FormatErrorKind::Encoding.of(record)),
            None => {
                // The bytes are passed on as they are, so the parser sees stand-ins of equal length.
                let mask = |chunk: Utf8Chunk<'_>| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len());
                masked = bytes.utf8_chunks().map(mask).collect();
                &masked
            }
        };
        if is_too_deep(bytes) {
            return Err(FormatErrorKind::TooDeep.of(record));
        }
        match self.keys.read(text) {
            Ok(verdict) => verdict.map_err(|flaw| flaw.of(record)),
            Err(error) if self.json.layout == Layout::Lines => {
                Err(syntax_fault(&error, bytes, record, FormatErrorKind::JsonSyntax))
            }
            Err(error) => Err(syntax_fault(&error, bytes, record, FormatErrorKind::JsonStructure)),
        }
    }

    fn write_line(&mut self, record: &[u8]) {
        let start = self.output.len();
        let mut copied = 0;
        for (key, column) in &self.keys.respellings {
            self.output.extend_from_slice(&record[copied..key.start]);
            serde_json::to_writer(&mut self.output, self.keys.name(*column)).expect("a vector takes any string");
            copied = key.end;
        }
        self.output.extend_from_slice(&record[copied..]);
        // In valid JSON a line break stands only between tokens.
        let is_break = |byte: u8| (byte == b'\n') | (byte == b'\r');
        if bits::any_byte(record, is_break) {
            self.output[start..].iter_mut().for_each(|byte| *byte = if is_break(*byte) { b' ' } else { *byte });
        }
        self.output.push(b'\n');
    }
}

/// Data with a stretch whose UTF-8 was checked at one go, which is faster than record by record.
struct Checked<'d> {
    data: &'d [u8],
    start: usize,
    valid: &'d str,
}

impl<'d> Checked<'d> {
    fn new(data: &'d [u8], stretch: Range<usize>) -> Checked<'d> {
        let bytes = &data[stretch.clone()];
        let valid = as_utf8(bytes).or_else(|| as_utf8(&bytes[..Encoding::utf8_valid_up_to(bytes)]));
        Checked { data, start: stretch.start, valid: valid.unwrap_or_default() }
    }

    fn text(&self, record: Range<usize>) -> Option<&'d str> {
        let known = self.valid.get(record.start - self.start..record.end - self.start);
        known.or_else(|| str::from_utf8(&self.data[record]).ok())
    }
}

fn trimmed(data: &[u8], mut span: Range<usize>) -> Range<usize> {
    let is_blank = |at: usize| matches!(data[at], b' ' | b'\t' | b'\r' | b'\n');
    while !span.is_empty() && is_blank(span.start) {
        span.start += 1;
    }
    while !span.is_empty() && is_blank(span.end - 1) {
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
        Some(Err(error)) => Err(syntax_fault(&error, rest, start..start + rest.len(), FormatErrorKind::JsonStructure)),
        _ => Ok(values.byte_offset()),
    }
}

fn is_too_deep(record: &[u8]) -> bool {
    let mut too_deep = false;
    if record.len() > JSON_DEPTH_MAX {
        follow_brackets(record, 0, |_, depth, _| {
            too_deep = depth > JSON_DEPTH_MAX as isize;
            if too_deep { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
    too_deep
}

fn syntax_fault(
    error: &serde_json::Error,
    text: &[u8],
    record: Range<usize>,
    flaw: fn(String) -> FormatErrorKind,
) -> FormatError {
    let message = error.to_string();
    let what = message.rsplit_once(" at line ").map_or(message.as_str(), |(what, _)| what);
    if error.is_eof() {
        return flaw("the record that starts here is cut short".to_owned()).of(record);
    }
    let lines_before = text.split_inclusive(|&byte| byte == b'\n').take(error.line().saturating_sub(1));
    let at = lines_before.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    let near = crate::problem::excerpt(&text[at.saturating_sub(12).min(text.len())..], 24);
    FormatError { kind: flaw(format!("{what} near '{near}'")), at: record.start + at.min(text.len()), record }
}
