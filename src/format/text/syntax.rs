//! Delimited text: where its records and fields are.
//!
//! `Text::scan` is the definition. A quote opens only at the start of a field, a doubled quote
//! inside stands for one, and an escape byte protects the byte after it. Records end at the
//! leftmost delimiter, as the servers cut them, and CRs before a final LF are not data.

use std::fmt;
use std::ops::Range;

use crate::bits;
use crate::format::error::{FIELDS_MAX, FormatError, FormatErrorKind};
use crate::format::stated::{Dialect, Stated};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub separator: Vec<u8>,
    pub delimiter: Vec<u8>,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    /// Values that stand for NULL, beside `\N`.
    pub nulls: Vec<String>,
    pub trim_space: bool,
    /// Strip a pair of double quotes from fields that were not read as quoted.
    pub trim_quotes: bool,
    /// Every record ends in the separator.
    pub trailing_separator: bool,
    /// The names in the file's header row, in lower case, by which a repeat of it is known.
    pub header: Vec<String>,
    /// A Ctrl-Z at the end is no data, and empty rows below the last record may be no records.
    pub may_have_tail: bool,
    /// `None` reads like `Plain`.
    pub dialect: Option<Dialect>,
    /// Every field stands in quotes, so they say nothing about whether it is NULL.
    pub quotes_all: bool,
    pub doubts: Doubts,
}

/// What neither the user nor the first records have settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Doubts {
    /// Backslashes may be a database's escapes.
    pub escapes: bool,
    /// Double quotes may be syntax.
    pub quotes: bool,
    /// An empty field, or the word `NULL`, may be NULL in a column of text.
    pub nulls: bool,
    /// A record that equals the header row may be a record.
    pub header_repeats: bool,
}

impl Doubts {
    /// A resume may add a dialect, after the doubts were recorded.
    pub fn under(self, stated: &Stated) -> Doubts {
        let is_open = stated.dialect.is_none();
        Doubts { escapes: self.escapes && is_open, nulls: self.nulls && is_open, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Without the quotes around it.
    pub span: Range<usize>,
    pub quoted: bool,
    /// Holds escapes or doubled quotes.
    pub escaped: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Without the delimiter. Empty for a blank line.
    pub span: Range<usize>,
    /// Where the next record starts.
    pub next: usize,
    /// False if the data ran out before a delimiter.
    pub terminated: bool,
    pub fault: Option<FormatError>,
}

impl Text {
    /// Text with no quotes or escapes, as the servers split it.
    pub fn plain(separator: &[u8], delimiter: &[u8]) -> Text {
        Text { separator: separator.to_vec(), delimiter: delimiter.to_vec(), ..Text::default() }
    }

    /// Reads the record at `start`, and its fields into `fields`.
    pub fn scan(&self, data: &[u8], start: usize, fields: &mut Vec<Field>) -> Record {
        fields.clear();
        let mut line = PhysicalLine::from(data, start, self);
        let first_line_end = line.end;
        let mut flaw = None;
        let mut at = start;
        loop {
            let lead = self.skip_blanks(data, at..line.content_end);
            let end = if lead < line.content_end && Some(data[lead]) == self.quote {
                let Some((closing, escaped)) = self.closing_quote(data, lead) else {
                    let fault =
                        FormatError { kind: FormatErrorKind::UnclosedQuote, at: lead, record: start..data.len() };
                    return Record { span: start..data.len(), next: data.len(), terminated: false, fault: Some(fault) };
                };
                line.reach(data, closing + 1, self);
                fields.push(Field { span: lead + 1..closing, quoted: true, escaped });
                let after = self.skip_blanks(data, closing + 1..line.content_end);
                let (end, _) = self.plain_end(data, after, &mut line);
                // A runaway quote may have swallowed records, so it outranks a flaw that can be set aside.
                if end > after && !matches!(flaw, Some((FormatErrorKind::RunawayQuote, _))) {
                    flaw = match closing > first_line_end {
                        true => Some((FormatErrorKind::RunawayQuote, lead)),
                        false => flaw.or(Some((FormatErrorKind::TextAfterQuote, lead))),
                    };
                }
                end
            } else {
                let (end, escaped) = self.plain_end(data, at, &mut line);
                fields.push(Field { span: at..end, quoted: false, escaped });
                end
            };
            if fields.len() > FIELDS_MAX {
                fields.pop();
                flaw = flaw.or(Some((FormatErrorKind::TooManyFields, start)));
            }
            if end >= line.content_end {
                let terminated = line.end < data.len();
                let next = if terminated { line.end + self.delimiter.len() } else { data.len() };
                let fault = flaw.map(|(flaw, at)| FormatError { kind: flaw, at, record: start..end });
                return Record { span: start..end, next, terminated, fault };
            }
            at = end + self.separator.len();
        }
    }

    fn skip_blanks(&self, data: &[u8], within: Range<usize>) -> usize {
        if !self.trim_space || self.separator[0] == b' ' {
            return within.start;
        }
        within.clone().find(|&at| data[at] != b' ').unwrap_or(within.end)
    }

    /// Where an unquoted field ends, and whether it holds escapes.
    #[inline(always)]
    fn plain_end(&self, data: &[u8], mut at: usize, line: &mut PhysicalLine) -> (usize, bool) {
        let Some(escape) = self.escape else {
            return (
                bits::find(&data[at..line.content_end], &self.separator).map_or(line.content_end, |found| at + found),
                false,
            );
        };
        let mut escaped = false;
        while let Some(found) = bits::find_any(&data[at..line.content_end], [self.separator[0], escape]) {
            at += found;
            if data[at..line.content_end].starts_with(&self.separator) {
                return (at, escaped);
            }
            if data[at] == escape && at + 1 < data.len() {
                escaped = true;
                at += 1;
                line.reach(data, at + 1, self);
            }
            at += 1;
        }
        (line.content_end, escaped)
    }

    /// Where the quote at `opening` closes, and whether escapes or doubled quotes lie between.
    pub fn closing_quote(&self, data: &[u8], opening: usize) -> Option<(usize, bool)> {
        let quote = data[opening];
        let mut at = opening + 1;
        let mut escaped = false;
        loop {
            at += bits::find_any(data.get(at..)?, [quote, self.escape.unwrap_or(quote)])?;
            if data[at] == quote && data.get(at + 1) != Some(&quote) {
                return Some((at, escaped));
            }
            escaped = true;
            at += 2;
        }
    }

    /// Whether CRs before an LF belong to the line end. MySQL writes a value's CR as it is.
    pub fn drops_returns(&self) -> bool {
        self.delimiter == b"\n" && !self.dialect.is_some_and(Dialect::is_mysql)
    }

    /// The word that is NULL where it is not quoted, in a dialect to which `\N` is text.
    pub fn bare_null(&self) -> Option<&'static [u8]> {
        match self.dialect? {
            Dialect::PostgresCsv => Some(b""),
            Dialect::MysqlBatch => Some(b"NULL"),
            _ => None,
        }
    }

    /// The separator and delimiter, if both are single bytes that only a quote can take the meaning from.
    pub fn single_bytes(&self) -> Option<(u8, u8)> {
        match (&self.separator[..], &self.delimiter[..]) {
            (&[separator], &[delimiter]) if !self.trim_space => Some((separator, delimiter)),
            _ => None,
        }
    }
}

/// The physical line being read. A quoted or escaped delimiter moves it on.
struct PhysicalLine {
    /// At the delimiter, or at the end of the data.
    end: usize,
    /// Before any CRs.
    content_end: usize,
}

impl PhysicalLine {
    fn from(data: &[u8], start: usize, text: &Text) -> PhysicalLine {
        let end = bits::find(&data[start..], &text.delimiter).map_or(data.len(), |found| start + found);
        let mut content_end = end;
        while text.drops_returns() && content_end > start && data[content_end - 1] == b'\r' {
            content_end -= 1;
        }
        PhysicalLine { end, content_end }
    }

    fn reach(&mut self, data: &[u8], at: usize, text: &Text) {
        if at > self.content_end {
            *self = PhysicalLine::from(data, at, text);
        }
    }
}

pub fn show(bytes: &[u8]) -> String {
    format!(
        "'{}'",
        str::from_utf8(bytes).map_or(bytes.escape_ascii().to_string(), |text| crate::printable(text).into())
    )
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "text separated by {}", show(&self.separator))?;
        if self.delimiter != b"\n" {
            write!(f, ", records end in {}", show(&self.delimiter))?;
        }
        match self.quote {
            Some(quote) => write!(f, ", quoted by {}", show(&[quote]))?,
            None => f.write_str(", unquoted")?,
        }
        if let Some(dialect) = self.dialect {
            write!(f, ", dialect {}", dialect.name())?;
        }
        if self.trailing_separator {
            f.write_str(", trailing separator")?;
        }
        Ok(())
    }
}
