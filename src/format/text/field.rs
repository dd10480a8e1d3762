//! The value that a field stands for, without its quotes, escapes and padding.

use super::syntax::{Field, Text};
use crate::format::error::FormatErrorKind;
use crate::format::stated::Dialect;
use crate::format::wire::Wire;
use crate::format::writer::NULL;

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
pub fn escapes_next(text: &Text, written: &[u8]) -> bool {
    written.iter().rev().take_while(|&&byte| Some(byte) == text.escape).count() % 2 == 1
}

impl Text {
    /// The byte that an escape stands for, and how many of the bytes after the escape byte say so.
    #[inline]
    pub fn decode_escape(&self, after: &[u8]) -> (u8, usize) {
        let number = |digits: &[u8], radix: u32, count_max: usize| {
            let digits = digits.iter().take(count_max).map_while(|&digit| char::from(digit).to_digit(radix));
            digits.fold((0_u8, 0), |(sum, count), digit| (sum.wrapping_mul(radix as u8) + digit as u8, count + 1))
        };
        let byte = match (self.dialect.filter(|dialect| dialect.has_escapes()), after) {
            (None, _) => after[0],
            (Some(Dialect::Postgres), [b'0'..=b'7', ..]) => return number(after, 8, 3),
            (Some(Dialect::Postgres), [b'x', first, ..]) if first.is_ascii_hexdigit() => {
                let (byte, count) = number(&after[1..], 16, 2);
                return (byte, 1 + count);
            }
            (Some(Dialect::Postgres), [b'f', ..]) => 0x0c,
            (Some(Dialect::Postgres), [b'v', ..]) => 0x0b,
            (Some(Dialect::Mysql), [b'Z', ..]) => 0x1a,
            (_, [b'0', ..]) => 0,
            (_, [b'b', ..]) => 0x08,
            (_, [b'n', ..]) => b'\n',
            (_, [b'r', ..]) => b'\r',
            (_, [b't', ..]) => b'\t',
            _ => after[0],
        };
        (byte, 1)
    }
}

/// A field's value, and whether escapes or doubled quotes had to be undone for it, in `buffer`.
#[inline(always)]
pub fn value_of<'a>(text: &Text, data: &'a [u8], field: &Field, buffer: &'a mut Vec<u8>) -> (&'a [u8], bool) {
    let mut rest = content(text, data, field);
    if !field.escaped || rest == NULL {
        return (rest, false);
    }
    buffer.clear();
    let doubled = text.quote.filter(|_| field.quoted);
    while let Some((&byte, after)) = rest.split_first() {
        let (byte, length) = match after {
            [_, ..] if Some(byte) == text.escape => text.decode_escape(after),
            [_, ..] if Some(byte) == doubled => (byte, 1),
            _ => (byte, 0),
        };
        buffer.push(byte);
        rest = &after[length..];
    }
    (buffer, true)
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
