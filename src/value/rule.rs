//! What one column takes: the definition that every format's values go through.

use std::borrow::Cow;

use super::error::ValueError;
use super::number::Marks;
use super::quick::Quick;
use super::scalar::{self, Reading, is_null_word};
use super::{binary, document, json, nested};
use crate::bits::append;
use crate::schema::{Column, ColumnType};

/// A value as its format gives it.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Null,
    Text(&'a [u8]),
    /// One well-formed JSON value, as it is written.
    Json(&'a [u8]),
    /// Binary data, in no encoding.
    Bytes(&'a [u8]),
}

/// The kind of record that a value is to travel in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Nothing was written.
    Null,
    /// A field of delimited text, or the content of a JSON string.
    Text,
    /// A JSON value, which only a JSON record can carry.
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelled {
    pub form: Form,
    pub is_rounded: bool,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub column: Column,
    pub refuses_null: bool,
    pub reading: Reading,
    pub quick: Quick,
    /// For the elements, if the column is an array.
    element_quick: Quick,
}

impl Rule {
    pub fn new(column: Column, refuses_null: bool, reading: Reading) -> Rule {
        let element_quick = match &column.kind {
            ColumnType::Array(element) => Quick::new(element, &reading),
            _ => Quick::Never,
        };
        Rule { quick: Quick::new(&column.kind, &reading), element_quick, column, refuses_null, reading }
    }

    /// Appends the spelling that every version of the server stores exactly. After an error, `output` may hold part of it.
    pub fn spell(&self, input: Input<'_>, carrier: Carrier, output: &mut Vec<u8>) -> Result<Spelled, ValueError> {
        let (kind, reading) = (&self.column.kind, &self.reading);
        let (text, marks) = match input {
            Input::Null | Input::Json(b"null") => return self.null(),
            Input::Text(text) | Input::Bytes(text) => (Cow::Borrowed(text), reading.marks),
            Input::Json(string @ [b'"', ..]) => {
                (json::unescape(string).ok_or(ValueError::Malformed("valid Unicode text"))?, reading.marks)
            }
            // A JSON number has a decimal point, whatever the strings beside it have.
            Input::Json(other) => (Cow::Borrowed(other), Marks::Plain),
        };
        let is_raw = match input {
            Input::Json(_) => !text.starts_with(br"\x"),
            _ => matches!(input, Input::Bytes(_)) || reading.binary == binary::BinarySource::Raw,
        };
        let start = output.len();
        let (mut form, mut is_rounded) = (Form::Text, false);
        match (kind, input) {
            (ColumnType::Binary { bytes_max }, _) if is_raw || !is_null_word(&text) => {
                let bytes = if is_raw {
                    Cow::Borrowed(&*text)
                } else {
                    binary::decode(&text, reading.binary, reading.facts.binary_form)?
                };
                scalar::check_length(bytes.len(), *bytes_max)?;
                match carrier {
                    Carrier::Text => binary::encode(&bytes, reading.facts.binary_form, output)?,
                    // In JSON the server takes a string's own bytes.
                    Carrier::Json if str::from_utf8(&bytes).is_ok() => append(output, &bytes),
                    Carrier::Json => return Err(ValueError::Unsendable("binary data beside a value that needs JSON")),
                }
            }
            (_, Input::Bytes(bytes)) if str::from_utf8(bytes).is_err() => return Err(ValueError::Malformed("text")),
            (ColumnType::Text { .. }, _) => is_rounded = scalar::spell(kind, &text, reading, marks, output)?,
            (ColumnType::Json | ColumnType::Variant, Input::Json(document)) if !text.is_empty() => {
                (form, is_rounded) = self.document(document, carrier, output)?;
            }
            _ if is_null_word(&text) => return self.null(),
            (ColumnType::Variant, _) if json::skip_value(text.trim_ascii()) != Some(&[]) => append(output, &text),
            (ColumnType::Json | ColumnType::Variant, _) => {
                (form, is_rounded) = self.document(text.trim_ascii(), carrier, output)?
            }
            (ColumnType::Unknown, Input::Json(value)) => {
                append(output, value);
                form = Form::Json;
            }
            (ColumnType::Unknown, _) => append(output, &text),
            _ if kind.is_nested() => {
                is_rounded = nested::spell(kind, &text, reading, output)?;
                form = if reading.facts.casts_from_text { Form::Text } else { Form::Json };
            }
            _ => {
                is_rounded = scalar::spell(kind, &text, reading, marks, output)?;
                if carrier == Carrier::Json && nested::is_safe_bare(kind, &output[start..]) {
                    form = Form::Json;
                }
            }
        }
        Ok(Spelled { form, is_rounded })
    }

    fn null(&self) -> Result<Spelled, ValueError> {
        if self.refuses_null { Err(ValueError::Null) } else { Ok(Spelled { form: Form::Null, is_rounded: false }) }
    }

    fn document(&self, document: &[u8], carrier: Carrier, output: &mut Vec<u8>) -> Result<(Form, bool), ValueError> {
        let is_rounded = document::check(document, self.reading.may_round)?;
        append(output, document);
        let is_text = match (self.reading.facts.casts_from_text, carrier, document[0]) {
            // An object or array reaches the cast as its own text, so it needs no quotes around it.
            (true, Carrier::Json, first) => !matches!(first, b'{' | b'['),
            (true, Carrier::Text, _) => true,
            // From delimited text StarRocks stores any other value as a string.
            (false, Carrier::Text, first) => matches!(first, b'{' | b'[' | b'"'),
            (false, Carrier::Json, _) => false,
        };
        Ok((if is_text { Form::Text } else { Form::Json }, is_rounded))
    }

    /// Whether a member of a JSON record is in its safe spelling. Its value is the first `length` bytes.
    #[inline(always)]
    pub fn keeps_json(&self, onwards: &[u8], length: usize, flags: json::Flags) -> bool {
        let has_risky_escape = || flags.has_escape && json::has_risky_escape(&onwards[..length]);
        match onwards[0] {
            // No escape is shorter than what it stands for, so a text that fits as written fits.
            b'"' => self.quick.passes(&onwards[1..], length - 2) && !has_risky_escape(),
            b'n' => !self.refuses_null,
            b'{' | b'[' if self.column.kind.is_json() => !flags.has_odd_number && !has_risky_escape(),
            b'[' => !flags.has_escape && self.keeps_elements(onwards),
            b'{' => false,
            _ => keeps_bare(self.quick, onwards, length),
        }
    }

    /// Doris reads an array as text, and takes any blank but a space after a comma for part of an element.
    fn keeps_elements(&self, onwards: &[u8]) -> bool {
        let (quick, mut element) = (self.element_quick, &onwards[1..]);
        let takes_strings = matches!(quick, Quick::Text { .. } | Quick::Date | Quick::DateTime { .. });
        while let Some(rest) = json::skip_value(element).filter(|_| quick != Quick::Never) {
            let length = element.len() - rest.len();
            let is_safe = match element {
                [b'"', b'\'', ..] => false,
                [b'"', text @ ..] => takes_strings && quick.passes(text, length - 2),
                [b'n', ..] => true,
                _ => keeps_bare(quick, element, length),
            };
            match rest {
                [b',', b' ', next @ ..] | [b',', next @ ..] if is_safe => element = next,
                _ => return is_safe && rest.starts_with(b"]"),
            }
        }
        onwards.starts_with(b"[]")
    }
}

/// Whether a JSON number or truth value is safe, and may stay without quotes.
#[inline(always)]
fn keeps_bare(quick: Quick, onwards: &[u8], length: usize) -> bool {
    let may_be_bare = match quick {
        Quick::Boolean | Quick::Integer { bits: ..=64, .. } => true,
        Quick::Integer { .. } | Quick::Number { .. } => length <= nested::EXACT_DIGITS,
        _ => false,
    };
    may_be_bare && quick.passes(onwards, length)
}
