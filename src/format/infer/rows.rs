//! The first records of delimited text, as values that inference can look at.

use std::ops::Range;

use super::clues::Clues;
use crate::format::error::{FormatError, FormatErrorKind};
use crate::format::sample::Sample;
use crate::format::text::{Text, value_of};
use crate::problem::excerpt;

/// Enough to see past a title.
pub const ROWS_MAX: usize = 24;

/// A record of the sample, with its values.
pub struct Row {
    pub span: Range<usize>,
    pub next: usize,
    pub values: Vec<String>,
    /// For each value.
    pub quoted: Vec<bool>,
    pub error: Option<FormatError>,
}

impl Row {
    /// The values without the empty one that a trailing separator leaves.
    pub fn names(&self) -> &[String] {
        match self.values.split_last() {
            Some((last, rest)) if last.trim().is_empty() && !rest.is_empty() => rest,
            _ => &self.values,
        }
    }

    pub fn has_quotes(&self) -> bool {
        self.quoted.contains(&true)
    }

    /// All its names are known, or it names every column and so has too many fields to be a record.
    pub fn is_header(&self, clues: &Clues<'_>) -> bool {
        let (columns, names) = (clues.columns, clues.columns.told_apart(self.names()));
        let needed =
            if columns.are_stated() { names.len() } else { clues.needed().count().clamp(1, names.len().max(1)) };
        // One name beside other words may be a record that holds the separator.
        let is_telling = || names.iter().filter(|name| !name.trim().is_empty()).count() == 1;
        count_known(&names, needed, &|name| columns.knows(name))
            .is_some_and(|known| known == names.len() || known > 1 || is_telling())
    }

    pub fn is_padded(&self, width: usize) -> bool {
        self.values.len() == width + 1 && self.values[width].is_empty()
    }

    pub fn unclear(&self, what: String) -> FormatError {
        FormatErrorKind::Unclear(what).at(self.span.start)
    }
}

/// `None` as soon as it cannot come to `needed`. Looking up a name is slow, and most rows are records.
pub fn count_known(names: &[String], needed: usize, is_known: &dyn Fn(&str) -> bool) -> Option<usize> {
    let at_most =
        |count: usize, name: &String| Some(count - usize::from(!is_known(name))).filter(|&count| count >= needed);
    names.iter().try_fold(names.len(), at_most)
}

/// The first rows from `start` that are not blank.
pub fn read_rows(text: &Text, sample: &Sample<'_>, start: usize) -> Vec<Row> {
    read_up_to(sample.rows_max.min(ROWS_MAX), text, sample, start)
}

/// Slow, and so only for a doubt that the first rows have not settled.
pub fn read_all_rows(text: &Text, sample: &Sample<'_>, start: usize) -> Vec<Row> {
    read_up_to(usize::MAX, text, sample, start)
}

fn read_up_to(count: usize, text: &Text, sample: &Sample<'_>, mut start: usize) -> Vec<Row> {
    let (mut rows, mut fields, mut buffer) = (Vec::new(), Vec::new(), Vec::new());
    let bytes = if sample.is_complete { text.without_last_line_end(sample.bytes) } else { sample.bytes };
    while start < bytes.len() && rows.len() < count {
        let record = text.scan(bytes, start, &mut fields);
        if !record.terminated && !sample.is_complete {
            break;
        }
        start = record.next;
        if fields.len() <= 1 && bytes[record.span.clone()].trim_ascii().is_empty() {
            continue;
        }
        let values =
            fields.iter().map(|field| String::from_utf8_lossy(value_of(text, bytes, field, &mut buffer).0).into());
        let (values, quoted) = (values.collect(), fields.iter().map(|field| field.quoted).collect());
        rows.push(Row { span: record.span, next: record.next, values, quoted, error: record.fault });
    }
    rows
}

pub fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let quoted = |name: &String| match name.trim() {
        "" => "the unnamed field".to_owned(),
        name => format!("'{name}'"),
    };
    excerpt(names.into_iter().map(quoted).collect::<Vec<_>>().join(", ").as_bytes(), 120)
}

/// Whether a value reads as a number or a date rather than as a name.
pub fn is_number_or_date(value: &str) -> bool {
    let value = value.trim();
    let is_date = value.len() >= 8
        && value.starts_with(|first: char| first.is_ascii_digit())
        && value.bytes().all(|byte| byte.is_ascii_digit() || b"-/.: TZ+".contains(&byte));
    is_date || (value.ends_with(|last: char| last.is_ascii_digit() || last == '.') && value.parse::<f64>().is_ok())
}

/// How well a way of splitting explains the sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    None,
    Splits,
    /// Most rows have as many fields as each other.
    Even,
    /// The same, and the first names a column.
    Named,
    /// Most rows have as many fields as the table.
    Width,
    /// All of them do.
    FullWidth,
    Header,
}

pub fn fit(rows: &[Row], clues: &Clues<'_>) -> Fit {
    let count = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| row.error.is_none() && test(row)).count();
    let is_most = |count: usize| 2 * count >= rows.len().max(1);
    let widths = || clues.field_lists.iter().map(Vec::len).filter(|&width| width > 1);
    let as_wide =
        widths().map(|width| count(&|row| row.values.len() == width || row.is_padded(width))).max().unwrap_or(0);
    let usual = rows.last().map_or(0, |row| row.values.len());
    let is_even = usual > 1 && is_most(count(&|row| row.values.len() == usual));
    match () {
        () if rows.iter().any(|row| row.names().len() > 1 && row.is_header(clues)) => Fit::Header,
        () if as_wide == rows.len() && as_wide > 0 => Fit::FullWidth,
        () if is_most(as_wide) => Fit::Width,
        () if is_even && rows[0].values.len() > 1 && rows[0].values.iter().any(|name| clues.columns.knows(name)) => {
            Fit::Named
        }
        () if is_even => Fit::Even,
        () if rows.iter().any(|row| row.values.len() > 1 || row.error.is_some()) => Fit::Splits,
        () => Fit::None,
    }
}
