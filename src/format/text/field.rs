//! The value that a field stands for, without its quotes, escapes and padding.

use super::syntax::{Field, Text};
use crate::bits;
use crate::format::error::FormatErrorKind;
use crate::format::wire::Wire;

pub const NULL: &[u8] = br"\N";

/// The fields that feed columns. In a file with trailing separators a record may lack its own.
pub fn without_padding<'f>(
    text: &Text,
    data: &[u8],
    width: usize,
    fields: &'f [Field],
) -> Result<&'f [Field], FormatErrorKind> {
    match fields.split_last() {
        _ if width == 0 => Ok(fields),
        Some((last, rest)) if text.trailing_separator && rest.len() == width => {
            if content(text, data, last).is_empty() {
                Ok(rest)
            } else {
                Err(FormatErrorKind::TrailingValue { expected: width })
            }
        }
        // With its trailing separator taken for one, this record is a field short.
        Some((last, rest))
            if text.trailing_separator && !last.quoted && without_spaces(text, &data[last.span.clone()]).is_empty() =>
        {
            Err(FormatErrorKind::FieldCount { expected: width, found: rest.len() })
        }
        _ if fields.len() == width => Ok(fields),
        _ => Err(FormatErrorKind::FieldCount { expected: width, found: fields.len() }),
    }
}

/// A field as written, less what the dialect trims.
#[inline(always)]
fn content<'d>(text: &Text, data: &'d [u8], field: &Field) -> &'d [u8] {
    let raw = &data[field.span.clone()];
    if field.quoted {
        return raw;
    }
    match without_spaces(text, raw) {
        [b'"', inner @ .., b'"'] if text.trim_quotes && !escapes_next(text, inner) => inner,
        bare => bare,
    }
}

#[inline(always)]
fn without_spaces<'d>(text: &Text, mut raw: &'d [u8]) -> &'d [u8] {
    if !text.trim_space {
        return raw;
    }
    while let [b' ', rest @ ..] = raw {
        raw = rest;
    }
    let end = raw.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
    &raw[..end + usize::from(end < raw.len() && escapes_next(text, &raw[..end]))]
}

/// Whether the byte that follows `written` is protected.
fn escapes_next(text: &Text, written: &[u8]) -> bool {
    written.iter().rev().take_while(|&&byte| Some(byte) == text.escape).count() % 2 == 1
}

/// Appends a field's value, and says whether that differs from how the field is written.
#[inline(always)]
pub fn write_value(text: &Text, data: &[u8], field: &Field, output: &mut Vec<u8>) -> Result<bool, FormatErrorKind> {
    let raw = content(text, data, field);
    let start = output.len();
    if field.escaped && raw != NULL {
        let doubled = text.quote.filter(|_| field.quoted);
        let mut bytes = raw.iter();
        while let Some(&byte) = bytes.next() {
            let protects = Some(byte) == text.escape || Some(byte) == doubled;
            output.push(if protects { *bytes.next().unwrap_or(&byte) } else { byte });
        }
        if &output[start..] == NULL {
            return Err(FormatErrorKind::NullLookalike);
        }
    } else {
        bits::append(output, raw);
    }
    if text.nulls.iter().any(|null| bits::strip_prefix(&output[start..], null.as_bytes()) == Some(&[])) {
        output.truncate(start);
        output.extend_from_slice(NULL);
        return Ok(true);
    }
    Ok(field.quoted || field.escaped || raw.len() != field.span.len())
}

impl Wire {
    /// A record that travelled on this wire, spelled as a file in that dialect would hold it.
    pub fn as_written(&self, sent: &str, text: &Text) -> String {
        let [sent_separator, separator, delimiter] =
            [&self.separator, &text.separator, &text.delimiter].map(|mark| String::from_utf8_lossy(mark));
        let spell = |value: &str| match text.quote.map(char::from) {
            Some(quote) if value.contains(quote) || value.contains(&*separator) || value.contains(&*delimiter) => {
                format!("{quote}{}{quote}", value.replace(quote, &format!("{quote}{quote}")))
            }
            _ => value.to_owned(),
        };
        let sent = sent.strip_suffix(&*sent_separator).filter(|_| self.pads).unwrap_or(sent);
        sent.split(&*sent_separator).map(spell).collect::<Vec<_>>().join(&separator)
    }
}
