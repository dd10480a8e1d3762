//! Delimited text read one byte at a time, sharing no code with the real reader.

use std::ops::Range;

use crate::format::error::FormatErrorKind;
use crate::format::text::Text;

pub const NULL: &[u8] = br"\N";
/// Stands for the text `\N` among values.
pub const TEXT_LIKE_NULL: &[u8] = b"the text backslash-N";

#[derive(Default)]
pub struct PlainField {
    pub span: Range<usize>,
    pub quoted: bool,
    /// Each byte, and whether an escape or a doubled quote protects it.
    pub bytes: Vec<(u8, bool)>,
}

pub struct PlainRecord {
    pub span: Range<usize>,
    pub next: usize,
    pub terminated: bool,
    pub fields: Vec<PlainField>,
    pub flaw: Option<FormatErrorKind>,
}

/// Every record, blank lines included.
pub fn read(text: &Text, data: &[u8]) -> Vec<PlainRecord> {
    let mut reader = Reader { text, data, at: 0 };
    std::iter::from_fn(|| (reader.at < data.len()).then(|| reader.record())).collect()
}

struct Reader<'a> {
    text: &'a Text,
    data: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    /// Where the delimiter or the end of the data is, if a line's content ends at `at`.
    fn line_end(&self, mut at: usize) -> Option<usize> {
        while self.text.delimiter == b"\n" && self.data.get(at) == Some(&b'\r') {
            at += 1;
        }
        (at == self.data.len() || self.data[at..].starts_with(&self.text.delimiter)).then_some(at)
    }

    fn is_at_field_end(&self) -> bool {
        let separator = &self.text.separator;
        self.line_end(self.at).is_some()
            || (self.data[self.at..].starts_with(separator)
                && (self.at..self.at + separator.len()).all(|at| self.line_end(at).is_none()))
    }

    fn skip_blanks(&mut self) {
        while self.text.trim_space && !self.is_at_field_end() && self.data[self.at] == b' ' {
            self.at += 1;
        }
    }

    fn take(&mut self, protects: bool) -> (u8, bool) {
        let protects = protects && self.at + 1 < self.data.len();
        self.at += 1 + usize::from(protects);
        (self.data[self.at - 1], protects)
    }

    fn unquoted(&mut self) -> PlainField {
        let (start, mut bytes) = (self.at, Vec::new());
        while !self.is_at_field_end() {
            bytes.push(self.take(Some(self.data[self.at]) == self.text.escape));
        }
        PlainField { span: start..self.at, quoted: false, bytes }
    }

    fn quoted(&mut self) -> Option<PlainField> {
        let (quote, _) = self.take(false);
        let (start, mut bytes) = (self.at, Vec::new());
        loop {
            let byte = *self.data.get(self.at)?;
            if byte == quote && self.data.get(self.at + 1) != Some(&quote) {
                self.at += 1;
                return Some(PlainField { span: start..self.at - 1, quoted: true, bytes });
            }
            bytes.push(self.take(byte == quote || Some(byte) == self.text.escape));
        }
    }

    fn record(&mut self) -> PlainRecord {
        let (start, mut fields, mut flaw) = (self.at, Vec::new(), None);
        loop {
            let field_start = self.at;
            self.skip_blanks();
            if !self.is_at_field_end() && Some(self.data[self.at]) == self.text.quote {
                let Some(field) = self.quoted() else {
                    let flaw = Some(FormatErrorKind::UnclosedQuote);
                    return PlainRecord { span: start..self.at, next: self.at, terminated: false, fields, flaw };
                };
                let spans_lines = (start..self.at).any(|at| self.data[at..].starts_with(&self.text.delimiter));
                fields.push(field);
                self.skip_blanks();
                if !self.unquoted().bytes.is_empty() {
                    flaw =
                        Some(if spans_lines { FormatErrorKind::RunawayQuote } else { FormatErrorKind::TextAfterQuote });
                }
            } else {
                self.at = field_start;
                fields.push(self.unquoted());
            }
            if let Some(end) = self.line_end(self.at) {
                let span = start..self.at;
                self.at = self.data.len().min(end + self.text.delimiter.len());
                return PlainRecord { span, next: self.at, terminated: end < self.data.len(), fields, flaw };
            }
            self.at += self.text.separator.len();
        }
    }
}

impl PlainField {
    fn without_spaces(&self, text: &Text) -> &[(u8, bool)] {
        let mut bytes = &self.bytes[..];
        while let (true, [(b' ', false), rest @ ..] | [rest @ .., (b' ', false)]) =
            (text.trim_space && !self.quoted, bytes)
        {
            bytes = rest;
        }
        bytes
    }

    fn content(&self, text: &Text) -> &[(u8, bool)] {
        match self.without_spaces(text) {
            [(b'"', false), inner @ .., (b'"', false)] if text.trim_quotes && !self.quoted => inner,
            bytes => bytes,
        }
    }

    fn value(&self, text: &Text) -> Vec<u8> {
        let content = self.content(text);
        let value: Vec<u8> = content.iter().map(|&(byte, _)| byte).collect();
        let written_null: &[_] =
            if text.escape == Some(b'\\') { &[(b'N', true)] } else { &[(b'\\', false), (b'N', false)] };
        match value == NULL {
            _ if content == written_null => NULL.to_vec(),
            true => TEXT_LIKE_NULL.to_vec(),
            false if !self.quoted && text.nulls.iter().any(|null| null.as_bytes() == value) => NULL.to_vec(),
            false => value,
        }
    }
}

pub enum Verdict {
    Load(Vec<Vec<u8>>),
    Filter,
    Stop,
}

impl PlainRecord {
    /// What should become of the record in a table of `width` columns; 0 if unknown.
    pub fn verdict(&self, text: &Text, width: usize, checks_utf8: bool) -> Verdict {
        if let Some(flaw) = &self.flaw {
            return if *flaw == FormatErrorKind::TextAfterQuote { Verdict::Filter } else { Verdict::Stop };
        }
        let (last, rest) = self.fields.split_last().expect("a record has a field");
        let is_padding = if rest.len() == width {
            last.content(text).is_empty()
        } else {
            !last.quoted && last.without_spaces(text).is_empty()
        };
        let fields = if text.trailing_separator && is_padding { rest } else { &self.fields };
        if width > 0 && fields.len() != width {
            return Verdict::Filter;
        }
        let values: Vec<_> = fields.iter().map(|field| field.value(text)).collect();
        match () {
            () if checks_utf8 && values.iter().any(|value| str::from_utf8(value).is_err()) => Verdict::Filter,
            () if width == 0 && (values == [b""] || values.iter().any(|value| value == TEXT_LIKE_NULL)) => {
                Verdict::Stop
            }
            () => Verdict::Load(values),
        }
    }
}
