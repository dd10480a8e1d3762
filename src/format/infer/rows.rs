//! The first records of delimited text, as values that inference can look at.

use std::ops::Range;

use crate::format::columns::Columns;
use crate::format::error::{FormatError, FormatErrorKind};
use crate::format::sample::Sample;
use crate::format::text::{Text, write_value};
use crate::problem::excerpt;

/// Enough to see past a title.
pub const ROWS_MAX: usize = 24;

/// A record of the sample, with its values.
pub struct Row {
    pub span: Range<usize>,
    pub next: usize,
    pub values: Vec<String>,
    pub has_quotes: bool,
    pub fault: Option<FormatError>,
}

impl Row {
    /// The values without the empty one that a trailing separator leaves.
    pub fn names(&self) -> &[String] {
        match self.values.split_last() {
            Some((last, rest)) if last.trim().is_empty() && !rest.is_empty() => rest,
            _ => &self.values,
        }
    }

    pub fn is_header(&self, columns: &Columns) -> bool {
        self.names().iter().all(|name| columns.knows(name))
    }

    pub fn is_padded(&self, width: usize) -> bool {
        self.values.len() == width + 1 && self.values[width].is_empty()
    }
}

/// The first rows from `start` that are not blank.
pub fn read_rows(text: &Text, sample: &Sample<'_>, mut start: usize) -> Vec<Row> {
    let (mut rows, mut fields) = (Vec::new(), Vec::new());
    let literal = Text { nulls: Vec::new(), ..text.clone() };
    while start < sample.bytes.len() && rows.len() < sample.rows_max.min(ROWS_MAX) {
        let record = text.scan(sample.bytes, start, &mut fields);
        if !record.terminated && !sample.is_complete {
            break;
        }
        start = record.next;
        if record.span.is_empty() {
            continue;
        }
        let values = fields.iter().map(|field| {
            let mut value = Vec::new();
            let _ = write_value(&literal, sample.bytes, field, &mut value);
            String::from_utf8(value).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
        });
        let has_quotes = fields.iter().any(|field| field.quoted);
        rows.push(Row {
            span: record.span,
            next: record.next,
            values: values.collect(),
            has_quotes,
            fault: record.fault,
        });
    }
    rows
}

pub fn unclear_row(row: &Row, what: String) -> FormatError {
    FormatErrorKind::Unclear(what).at(row.span.start)
}

pub fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let quoted = |name: &String| match name.trim() {
        "" => "the unnamed field".to_owned(),
        name => format!("'{name}'"),
    };
    excerpt(names.into_iter().map(quoted).collect::<Vec<_>>().join(", ").as_bytes(), 120)
}
