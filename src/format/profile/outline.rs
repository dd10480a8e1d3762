//! What a source's first records say about its fields, when there is no table to hold them against.

use std::sync::Arc;

use super::column::Kind;
use super::records::profile_of;
use crate::format::columns::Columns;
use crate::format::error::FormatError;
use crate::format::infer::Inspector;
use crate::format::sample::Sample;
use crate::format::shape::{Shape, Syntax};
use crate::format::stated::{Dialect, Stated};
use crate::format::text::{Text, value_of};
use crate::format::writer::NULL;
use crate::schema::Table;
use crate::value::{PLACEHOLDERS, is_null_word};

const ROWS_MAX: usize = 200;
/// A title has no more lines than this.
const TITLE_ROWS_MAX: usize = 20;

pub struct Outline {
    pub shape: Shape,
    /// Where the shape's records start.
    pub start: usize,
    /// Only for delimited text that has a record.
    pub first_row: Option<FirstRow>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FirstRow {
    Header(Vec<String>),
    /// It names the fields, but the user has it skipped, so they go by position.
    Skipped(Vec<String>),
    /// A record of this many fields.
    Record(usize),
    /// It may be either.
    Doubtful(Vec<String>),
}

/// `None` asks for a longer sample.
pub fn outline(stated: &Stated, checks_utf8: bool, sample: &Sample<'_>) -> Result<Option<Outline>, FormatError> {
    let as_records = Stated { header_row: Some(false), ..stated.for_profile() };
    let columns = Arc::new(Columns::new(Table::default(), as_records, None).unwrap_or_default());
    let inspector = Inspector {
        columns,
        checks_utf8,
        tolerates_bad_records: true,
        sets_values_aside: true,
        ..Inspector::default()
    };
    let Some(inspection) = inspector.inspect(sample)? else { return Ok(None) };
    let (shape, start) = (inspection.shape, inspection.start);
    let Syntax::Text(text) = &shape.syntax else { return Ok(Some(Outline { shape, start, first_row: None })) };
    let rows = read_rows(text, sample.bytes, start, sample.is_complete);
    if rows.len() < 2 && !sample.is_complete {
        return Ok(None);
    }
    let skipped =
        stated.skip_lines.filter(|&count| count > 0).map(|_| read_rows(text, &sample.bytes[..start], 0, true));
    let first_row = usual_width(&rows).map(|width| first_row(&rows, width, skipped, stated));
    Ok(Some(Outline { shape, start, first_row }))
}

impl Stated {
    /// The same syntax, with no value read against a column and no column named.
    pub fn for_profile(&self) -> Stated {
        let (date_formats, column_map) = (Vec::new(), Vec::new());
        Stated {
            date_formats,
            column_map,
            decimal: None,
            filename_column: None,
            trusts_server_casts: true,
            ..self.clone()
        }
    }
}

fn read_rows(text: &Text, bytes: &[u8], mut start: usize, is_complete: bool) -> Vec<Vec<String>> {
    let (mut rows, mut fields, mut buffer) = (Vec::new(), Vec::new(), Vec::new());
    let bytes = if is_complete { text.without_last_line_end(bytes) } else { bytes };
    while start < bytes.len() && rows.len() < ROWS_MAX {
        let record = text.scan(bytes, start, &mut fields);
        start = record.next;
        let is_blank = fields.len() < 2 && bytes[record.span].trim_ascii().is_empty();
        if (record.terminated || is_complete) && !is_blank {
            let value = |field| {
                String::from_utf8_lossy(value_of(text, bytes, field, &mut buffer).0)
                    .trim_start_matches('\u{feff}')
                    .to_owned()
            };
            rows.push(fields.iter().map(value).collect());
        }
    }
    rows
}

/// That of the most rows, and among equals that of the first.
fn usual_width(rows: &[Vec<String>]) -> Option<usize> {
    let widths = || rows.iter().map(Vec::len);
    widths().rev().max_by_key(|&width| widths().filter(|&other| other == width).count())
}

fn first_row(rows: &[Vec<String>], width: usize, skipped: Option<Vec<Vec<String>>>, stated: &Stated) -> FirstRow {
    if let Some(skipped) = skipped {
        let names = skipped.into_iter().find(|row| row.len() == width && row.iter().all(|name| is_word(name, stated)));
        return names.map_or(FirstRow::Record(width), FirstRow::Skipped);
    }
    // A title is one phrase, with or without the empty fields that a spreadsheet puts after it.
    let is_title = |row: &&Vec<String>| (row.len() != width || width > 2) && row.iter().skip(1).all(String::is_empty);
    let titles = rows.iter().take(TITLE_ROWS_MAX.min(rows.len() - 1)).take_while(is_title).count();
    let (first, below) = (&rows[titles], &rows[titles + 1..]);
    let has_trailing_separator = first.len() > 1 && first.last().is_some_and(|last| last.trim().is_empty());
    let names = first[..first.len() - usize::from(has_trailing_separator)].to_vec();
    let is_mapped = !stated.column_map.is_empty() || stated.dialect == Some(Dialect::MysqlBatch);
    match stated.header_row.or(is_mapped.then_some(true)).or((!stated.infer).then_some(false)) {
        Some(true) => FirstRow::Header(names),
        Some(false) => FirstRow::Record(width),
        None => match is_header(first, below, stated) {
            Some(true) => FirstRow::Header(names),
            Some(false) if titles == 0 => FirstRow::Record(width),
            // What was taken for a title may be a record with one value.
            Some(false) if rows[0].len() == width && !is_word(&rows[0][0], stated) => FirstRow::Record(width),
            _ => FirstRow::Doubtful(names),
        },
    }
}

fn is_null(value: &str, stated: &Stated) -> bool {
    let is_stated = || stated.null.iter().any(|null| null == value);
    is_null_word(value.as_bytes()) || value.as_bytes() == NULL || PLACEHOLDERS.contains(&value) || is_stated()
}

/// Whether it is a number, a date, a truth value or a code of digits, however it is written.
fn is_datum(value: &str, stated: &Stated) -> bool {
    let value = value.trim();
    let is_code = value.contains(|character: char| character.is_ascii_digit()) && !value.contains(char::is_alphabetic);
    is_code || !matches!(profile_of("", stated, [Some(value.as_bytes())]).kind, Kind::Text | Kind::Unseen)
}

fn is_word(value: &str, stated: &Stated) -> bool {
    !is_null(value, stated) && !is_datum(value, stated)
}

/// Taking a record for a header would lose it, so that takes a word above a column of data. `None` is doubt.
fn is_header(first: &[String], below: &[Vec<String>], stated: &Stated) -> Option<bool> {
    let heads_data = |(place, name): (usize, &String)| {
        let values = below.iter().filter_map(|row| row.get(place)).filter(|value| !is_null(value, stated));
        is_word(name, stated) && values.map(|value| is_datum(value, stated)).reduce(|all, is| all && is) == Some(true)
    };
    // As in `region,2023,2024`.
    let year = |value: &String| value.parse::<u32>().ok().filter(|year| (1900..2100).contains(year));
    let has_years =
        first.windows(2).any(|pair| year(&pair[0]).is_some_and(|year_before| year(&pair[1]) == Some(year_before + 1)));
    match (first.iter().enumerate().any(heads_data), first.iter().any(|value| is_datum(value, stated))) {
        (true, false) => Some(true),
        (false, true) if !has_years => Some(false),
        _ => None,
    }
}
