//! Second readings that a file's first records did not rule out. Every later record is watched for them,
//! and one that would be read differently stops the load.

use super::syntax::{Doubts, Field, Text};
use crate::bits;
use crate::format::block::Reject;
use crate::format::error::FormatErrorKind;
use crate::format::stated::Stated;
use crate::format::writer::{BLANK_BYTES_MAX, Destination};
use crate::value::{is_null_word, json};

/// Letters that follow a backslash in a database's export, and stand for a control character.
const ESCAPE_LETTERS: &[u8] = b"tnr0bfvZ";

/// What a backslash before `next` says about a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Backslash {
    /// `\n`: a letter to some, a control character to others.
    Letter,
    /// `\\`, or one before a tab or a line end.
    Protects,
    Neutral,
    /// No database writes this, so backslashes are data, as in `C:\Users`.
    Data,
}

fn backslashes(mut data: &[u8]) -> impl Iterator<Item = Backslash> {
    std::iter::from_fn(move || {
        let at = bits::find_any(data, [b'\\'])?;
        let next = data.get(at + 1).copied();
        data = data.get(at + 2..).unwrap_or_default();
        Some(match next {
            Some(letter) if ESCAPE_LETTERS.contains(&letter) => Backslash::Letter,
            Some(b'\\' | b'\t' | b'\n') => Backslash::Protects,
            None | Some(b'N' | b'\r' | b'\'' | b'"' | b'.') => Backslash::Neutral,
            Some(_) => Backslash::Data,
        })
    })
}

/// An export doubles every backslash of JSON text, so a single one shows that they are the JSON's own.
fn is_json_text(field: &[u8]) -> bool {
    backslashes(field).any(|found| found != Backslash::Protects)
        && matches!(field.first(), Some(b'{' | b'[' | b'"'))
        && json::skip_value(field) == Some(&[])
}

/// The mark after a field is part of an escaped tab or line break.
fn with_mark<'d>(data: &'d [u8], field: &Field) -> &'d [u8] {
    &data[field.span.start..data.len().min(field.span.end + 1)]
}

impl Text {
    /// Whether a database may have written the file with backslash escapes, which `records` do not rule out.
    pub fn may_have_escapes(&self, records: &[u8]) -> bool {
        let is_like_an_export = || {
            self.separator == b"\t"
                && self.quote.is_none()
                && backslashes(records).all(|found| found != Backslash::Data)
        };
        self.dialect.is_none() && self.escape.map_or_else(is_like_an_export, |escape| escape == b'\\')
    }

    /// Whether `data` holds a backslash that a database would have meant as an escape.
    pub fn has_doubtful_escape(&self, data: &[u8]) -> bool {
        backslashes(data)
            .any(|found| found == Backslash::Letter || (found == Backslash::Protects && self.escape.is_none()))
    }

    /// A load that is set up for the servers' own parsers takes backslashes as data, as they do. There the first
    /// record that would raise the doubt ends it, with a warning.
    #[inline]
    pub fn warn_of_escapes(
        &self,
        doubts: &mut Doubts,
        stated: &Stated,
        data: &[u8],
        fields: &[Field],
        reject: &mut Reject<'_>,
    ) {
        if !doubts.escapes || self.escape.is_some() || !stated.expects_plain_text() {
            return;
        }
        for field in fields.iter().filter(|field| self.has_doubtful_escape(with_mark(data, field))) {
            doubts.escapes = false;
            if !is_json_text(&data[field.span.clone()]) {
                reject(&FormatErrorKind::BackslashesAsData.at(field.span.start));
            }
        }
    }

    /// Where the first records left a field blank, its first value has to show that quotes around it are data.
    #[cold]
    pub fn check_first_value(
        &self,
        blank: &Destination,
        value: &[u8],
        mut is_quoted: impl FnMut() -> bool,
    ) -> Result<(), FormatErrorKind> {
        match *value {
            _ if value.len() <= BLANK_BYTES_MAX || is_null_word(value) => {}
            [quote @ (b'"' | b'\''), .., last] if last == quote && self.quote != Some(quote) && !is_quoted() => {
                return Err(doubtful_quotes(quote));
            }
            _ => blank.is_blank.set(false),
        }
        Ok(())
    }

    /// The doubt that a field raises by how it is written.
    pub fn doubt_about(&self, doubts: Doubts, data: &[u8], field: &Field) -> Option<FormatErrorKind> {
        let written = &data[field.span.clone()];
        if doubts.escapes && self.has_doubtful_escape(with_mark(data, field)) && !is_json_text(written) {
            return Some(FormatErrorKind::Unclear(
                "a backslash here may be an escape, as databases write them, or data; \
                 pass --dialect postgres, mysql or mysql-batch to decode it, or --dialect plain to load it as it is"
                    .to_owned(),
            ));
        }
        (doubts.quotes && written.starts_with(b"\"") && self.needs_its_quotes(data, field.span.start))
            .then(|| doubtful_quotes(b'"'))
    }

    /// Whether a well-formed quoted field starts at `start`, with something inside that only quotes can carry,
    /// or with nothing, which they tell from NULL. A program that quotes only where it must would write no other.
    pub fn needs_its_quotes(&self, data: &[u8], start: usize) -> bool {
        /// A stray quote is not followed through the whole file.
        const FIELD_BYTES_MAX: usize = 1 << 20;
        let data = &data[..data.len().min(start + FIELD_BYTES_MAX)];
        let Some((closing, has_doubled)) = self.closing_quote(data, start) else { return false };
        let (inner, rest) = (&data[start + 1..closing], &data[closing + 1..]);
        let marks = [&self.separator[..], &self.delimiter, b"\r"];
        let ends_at = |marks: &[&[u8]]| rest.is_empty() || marks.iter().any(|mark| rest.starts_with(mark));
        // A file of one column does not show which separator its writer had in mind.
        let is_alone = (start == 0 || data[..start].ends_with(&self.delimiter)) && ends_at(&marks[1..]);
        ends_at(&marks)
            && (has_doubled
                || inner.is_empty()
                || marks.iter().any(|mark| bits::find(inner, mark).is_some())
                || (is_alone && bits::find_any(inner, [b',', b';']).is_some()))
    }
}

pub fn doubtful_quotes(quote: u8) -> FormatErrorKind {
    let (kind, flag) = if quote == b'"' { ("double", "--quote '\"'") } else { ("single", "--quote \"'\"") };
    FormatErrorKind::Unclear(format!(
        "a field stands in {kind} quotes, which may be syntax or data; pass {flag} to remove them, or --quote '' to load them"
    ))
}
