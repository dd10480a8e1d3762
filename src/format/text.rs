//! Delimited text: where its records and fields are.
//!
//! `Text::scan` is the definition. A quote opens only at the start of a field, a doubled quote
//! inside stands for one, and an escape byte protects the byte after it. Records end at the
//! leftmost delimiter, as the servers cut them, and CRs before a final LF are not data.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::bits::{self, LANE_BYTES};
use super::fault::{FIELDS_MAX, Fault, Flaw};

/// Quote state is first sought within this many bytes of a cut.
pub const RESYNC_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub header: Vec<String>,
    /// A Ctrl-Z at the end is no data, and empty rows below the last record may be no records.
    #[serde(default)]
    pub may_have_tail: bool,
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
    pub fault: Option<Fault>,
}

impl Text {
    /// Reads the record at `start`, and its fields into `fields`.
    pub fn scan(&self, data: &[u8], start: usize, fields: &mut Vec<Field>) -> Record {
        fields.clear();
        let mut line = Line::from(data, start, &self.delimiter);
        let first_line_end = line.end;
        let mut flaw = None;
        let mut at = start;
        loop {
            let lead = self.skip_blanks(data, at..line.content_end);
            let end = if lead < line.content_end && Some(data[lead]) == self.quote {
                let Some((closing, escaped)) = self.closing_quote(data, lead) else {
                    let fault = Fault { flaw: Flaw::UnclosedQuote, at: lead, record: start..data.len() };
                    return Record { span: start..data.len(), next: data.len(), terminated: false, fault: Some(fault) };
                };
                line.reach(data, closing + 1, &self.delimiter);
                fields.push(Field { span: lead + 1..closing, quoted: true, escaped });
                let after = self.skip_blanks(data, closing + 1..line.content_end);
                let (end, _) = self.plain_end(data, after, &mut line);
                // A runaway quote may have swallowed records, so it outranks a flaw that can be set aside.
                if end > after && !matches!(flaw, Some((Flaw::RunawayQuote, _))) {
                    flaw = match closing > first_line_end {
                        true => Some((Flaw::RunawayQuote, lead)),
                        false => flaw.or(Some((Flaw::TextAfterQuote, lead))),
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
                flaw = flaw.or(Some((Flaw::TooManyFields, start)));
            }
            if end >= line.content_end {
                let terminated = line.end < data.len();
                let next = if terminated { line.end + self.delimiter.len() } else { data.len() };
                let fault = flaw.map(|(flaw, at)| Fault { flaw, at, record: start..end });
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
    fn plain_end(&self, data: &[u8], mut at: usize, line: &mut Line) -> (usize, bool) {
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
                line.reach(data, at + 1, &self.delimiter);
            }
            at += 1;
        }
        (line.content_end, escaped)
    }

    fn closing_quote(&self, data: &[u8], opening: usize) -> Option<(usize, bool)> {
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

    /// The separator and delimiter, if both are single bytes that only a quote can take the meaning from.
    pub fn single_bytes(&self) -> Option<(u8, u8)> {
        match (&self.separator[..], &self.delimiter[..]) {
            (&[separator], &[delimiter]) if !self.trim_space => Some((separator, delimiter)),
            _ => None,
        }
    }

    pub fn is_seekable(&self) -> bool {
        self.quote.is_none() && self.escape.is_none() && !overlaps_itself(&self.delimiter)
    }

    pub fn boundary(&self, data: &[u8], goal: usize) -> Option<usize> {
        let goal = goal.min(data.len());
        if self.quote.is_none() && self.escape.is_none() {
            return line_boundary(data, goal, &self.delimiter);
        }
        let mut fields = Vec::new();
        let mut end = self.quick_boundary(&data[..goal]).unwrap_or(0);
        loop {
            // Only the first record may pass the goal, so no later one is followed beyond it.
            let record = self.scan(if end == 0 { data } else { &data[..goal.max(end)] }, end, &mut fields);
            if !record.terminated {
                return (end > 0).then_some(end);
            }
            end = record.next;
        }
    }

    /// A boundary near the end of `data`, found by looking at quotes alone.
    fn quick_boundary(&self, data: &[u8]) -> Option<usize> {
        let (_, delimiter) = self.single_bytes()?;
        let mut end = match self.escape {
            Some(escape) => bits::find_any(data, [escape]).unwrap_or(data.len()),
            None => data.len(),
        };
        // A few tries, since each may read the data again.
        for _ in 0..4 {
            let candidate = bits::rfind_byte(&data[..end], delimiter)?;
            match self.open_quote(&data[..candidate]) {
                Some(opening) => end = opening,
                None => return Some(candidate + 1),
            }
        }
        None
    }

    /// Where the quoted field began that is still open at the end of `data`.
    fn open_quote(&self, data: &[u8]) -> Option<usize> {
        let quote = self.quote?;
        let data = &data[..=bits::rfind_byte(data, quote)?];
        // Almost any quoted value leads both possible states to the same one. Then what came
        // before does not matter.
        let near = data.len().saturating_sub(RESYNC_BYTES);
        let near = (1..=near).rev().find(|&at| data[at - 1] != quote).unwrap_or(0);
        let if_closed = self.follow_quotes(data, near, None);
        if near == 0 || if_closed == self.follow_quotes(data, near, Some(0)) {
            return if_closed;
        }
        self.follow_quotes(data, 0, None)
    }

    fn follow_quotes(&self, data: &[u8], from: usize, mut opening: Option<usize>) -> Option<usize> {
        let (quote, (separator, delimiter)) = (self.quote?, self.single_bytes()?);
        // The quote that last closed a field, and the one that had opened it.
        let mut closed = None;
        for base in (from..data.len()).step_by(LANE_BYTES) {
            for at in bits::positions(bits::mask(&bits::lane_at(data, base, !quote), |byte| byte == quote)) {
                let at = base + at;
                opening = match (opening, closed) {
                    (Some(open), _) => {
                        closed = Some((at, open));
                        None
                    }
                    (None, Some((before, open))) if before + 1 == at => Some(open),
                    (None, _) => (at == 0 || data[at - 1] == separator || data[at - 1] == delimiter).then_some(at),
                };
            }
        }
        opening
    }
}

/// The physical line being read. A quoted or escaped delimiter moves it on.
struct Line {
    /// At the delimiter, or at the end of the data.
    end: usize,
    /// Before any CRs.
    content_end: usize,
}

impl Line {
    fn from(data: &[u8], start: usize, delimiter: &[u8]) -> Line {
        let end = bits::find(&data[start..], delimiter).map_or(data.len(), |found| start + found);
        let mut content_end = end;
        while delimiter == b"\n" && content_end > start && data[content_end - 1] == b'\r' {
            content_end -= 1;
        }
        Line { end, content_end }
    }

    fn reach(&mut self, data: &[u8], at: usize, delimiter: &[u8]) {
        if at > self.content_end {
            *self = Line::from(data, at, delimiter);
        }
    }
}

/// A delimiter such as `||` can be located only from a known record start.
pub fn overlaps_itself(delimiter: &[u8]) -> bool {
    (1..delimiter.len()).any(|shift| delimiter.starts_with(&delimiter[shift..]))
}

/// `Shape::boundary` where nothing can hide a delimiter.
pub fn line_boundary(data: &[u8], goal: usize, delimiter: &[u8]) -> Option<usize> {
    let after_next = |from: usize| Some(from + bits::find(&data[from..], delimiter)? + delimiter.len());
    if overlaps_itself(delimiter) {
        let mut end = after_next(0)?;
        while let Some(next) = after_next(end).filter(|&next| next <= goal) {
            end = next;
        }
        return Some(end);
    }
    let mut end = goal.min(data.len());
    while let Some(last) = bits::rfind_byte(&data[..end], delimiter[delimiter.len() - 1]) {
        if data[..=last].ends_with(delimiter) {
            return Some(last + 1);
        }
        end = last;
    }
    after_next(0)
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
        if self.trailing_separator {
            f.write_str(", trailing separator")?;
        }
        Ok(())
    }
}
