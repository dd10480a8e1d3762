//! Finding a file's header row, and what it says about the fields. It is never loaded as data.

use std::collections::HashSet;

use super::header_doubt::check_is_data;
use super::rows::{Row, listed, read_rows, unclear_row};
use crate::format::cast::is_number_or_date;
use crate::format::columns::{Columns, DISCARDED};
use crate::format::error::FormatError;
use crate::format::sample::Sample;
use crate::format::stated::Stated;
use crate::format::text::Text;
use crate::schema::Column;

pub struct Header {
    /// Where the records start.
    pub end: usize,
    pub fields: Vec<String>,
    pub by_name: bool,
    /// The header row, if no record could be taken for it.
    pub names: Vec<String>,
    /// The names of fields that feed no column.
    pub left_out: Vec<String>,
}

impl Header {
    fn positional(end: usize, columns: &Columns) -> Header {
        Header { end, fields: columns.positional.clone(), by_name: false, names: Vec::new(), left_out: Vec::new() }
    }

    fn naming(self, row: &Row, columns: &Columns) -> Header {
        // In a single column of text, a value may well be the column's name.
        let is_telling = |name: &String| columns.find(name).is_some_and(|column| !column.kind.is_text());
        let names = Some(row.names()).filter(|names| names.len() > 1 || names.iter().any(is_telling));
        Header { names: names.unwrap_or_default().to_vec(), ..self }
    }
}

/// `None` if the sample ends too early to say.
pub fn find_header(
    stated: &Stated,
    columns: &Columns,
    text: &Text,
    sample: &Sample<'_>,
    start: usize,
) -> Result<Option<Header>, FormatError> {
    if let Some(count) = stated.skip_lines.filter(|&count| count > 0 || stated.header_row != Some(true)) {
        return skip(count, columns, text, sample, start);
    }
    let rows = read_rows(text, sample, start);
    if rows.len() < 2 && !sample.is_complete {
        return Ok(None);
    }
    let none = Header::positional(start, columns);
    if rows.is_empty() || !stated.header_row.unwrap_or(stated.infer) {
        return Ok(Some(none));
    }
    let row = match (below_title(&rows, columns)?, stated.header_row) {
        (Some(row), _) => row,
        (None, Some(true)) => &rows[likeliest(&rows, columns)],
        (None, _) => {
            return check_is_data(&rows[likeliest(&rows, columns)..], stated, columns, text).map(|()| Some(none));
        }
    };
    // A quote left open there would take the records after it along.
    let mut skipped_faults = rows.iter().filter(|above| above.next <= row.next).filter_map(|row| row.fault.as_ref());
    if let Some(fault) = skipped_faults.find(|fault| !fault.kind.is_rejectable()) {
        return Err(fault.clone());
    }
    let header = Header::positional(row.next, columns).naming(row, columns);
    if columns.are_stated() { Ok(Some(header)) } else { map_by_name(header, row, columns).map(Some) }
}

/// Skips records as the servers do, blank ones included.
fn skip(
    count: usize,
    columns: &Columns,
    text: &Text,
    sample: &Sample<'_>,
    start: usize,
) -> Result<Option<Header>, FormatError> {
    let mut end = start;
    let mut fields = Vec::new();
    for _ in 0..count {
        let record = text.scan(sample.bytes, end, &mut fields);
        match record.fault {
            _ if !record.terminated && !sample.is_complete => return Ok(None),
            Some(fault) if !fault.kind.is_rejectable() => return Err(fault),
            _ if record.next == end => break,
            _ => end = record.next,
        }
    }
    let in_table_order =
        |row: &Row| row.names().iter().zip(&columns.table).all(|(name, column)| columns.find(name) == Some(column));
    let skipped = read_rows(text, &Sample { bytes: &sample.bytes[..end], is_complete: true, ..*sample }, start);
    let is_reordered = |row: &&Row| row.names().len() > 1 && row.is_header(columns) && !in_table_order(row);
    match skipped.iter().find(is_reordered).filter(|_| !columns.are_stated()) {
        Some(row) => Err(unclear_row(
            row,
            format!(
                "the skipped line names the table's columns in another order ({}); \
             state the header columns, or replace skip_lines or csv_with_names by --header-row to map them by name",
                listed(row.names())
            ),
        )),
        None => Ok(Some(match skipped.iter().find(|row| row.is_header(columns)) {
            Some(row) => Header::positional(end, columns).naming(row, columns),
            None => Header::positional(end, columns),
        })),
    }
}

/// The first row that is all column names, if only a title stands above it.
fn below_title<'r>(rows: &'r [Row], columns: &Columns) -> Result<Option<&'r Row>, FormatError> {
    // A single word may be a title or a value that happens to name a column.
    let stands_alone =
        |index: usize| index == 0 && rows.get(1).is_none_or(|next| next.values.len() == rows[0].values.len());
    let is_header =
        |&(index, row): &(usize, &Row)| row.is_header(columns) && (row.names().len() > 1 || stands_alone(index));
    let Some((index, header)) = rows.iter().enumerate().find(is_header) else { return Ok(None) };
    if !rows[..index].iter().all(|row| is_title(row, header)) {
        return Err(unclear_row(
            header,
            "this line names the columns, but the lines above it look like records; \
             remove it, skip the lines down to it with -H skip_lines:N, or load it with --header-row=false"
                .to_owned(),
        ));
    }
    Ok(Some(header))
}

fn is_title(row: &Row, header: &Row) -> bool {
    let filled: Vec<&String> = row.values.iter().filter(|value| !value.trim().is_empty()).collect();
    row.values.len() != header.values.len()
        || (filled.len() < 2 && !filled.iter().any(|value| is_number_or_date(value.as_bytes())))
}

/// The row that is the header if any is, though not all its names are columns: the first, unless that is a title.
fn likeliest(rows: &[Row], columns: &Columns) -> usize {
    let known = |row: &Row| row.names().iter().filter(|name| columns.find_alike(name).is_some()).count();
    let is_mostly_known = |row: &Row| row.names().len() > 1 && 2 * known(row) >= row.names().len();
    let found = rows.iter().position(is_mostly_known);
    // Above a single column, only the blank line below it marks a title.
    let is_below_gap = |second: &Row| second.span.start > rows[0].next && second.is_header(columns);
    let lone = rows.get(1).is_some_and(is_below_gap).then_some(1);
    found.or(lone).filter(|&index| rows[..index].iter().all(|row| is_title(row, &rows[index]))).unwrap_or(0)
}

/// Finds the column of each field, unless the fields simply stand in the table's order.
fn map_by_name(header: Header, row: &Row, columns: &Columns) -> Result<Header, FormatError> {
    let names =
        if row.values.len() == columns.table.len() && !row.is_header(columns) { &row.values } else { row.names() };
    let found: Vec<Option<&Column>> = names.iter().map(|name| columns.find_alike(name)).collect();
    let mut seen = HashSet::new();
    let is_repeat = |(name, column): &(&String, &Option<&Column>)| {
        !name.trim().is_empty() && !seen.insert(column.map_or(name.trim(), |column| &column.name).to_lowercase())
    };
    if let Some((twice, _)) = names.iter().zip(&found).find(is_repeat) {
        return Err(unclear_row(
            row,
            format!("the header row names {} twice; rename one, or state the header columns", listed([twice])),
        ));
    }
    let field = |(index, name): (usize, &String)| match found[index] {
        Some(column) => column.name.clone(),
        None if columns.table.is_empty() && !name.trim().is_empty() => name.trim().to_owned(),
        None => format!("{DISCARDED}_{index}"),
    };
    let fields: Vec<String> = names.iter().enumerate().map(field).collect();
    let left_out = names.iter().zip(&fields).filter(|(_, field)| field.starts_with(DISCARDED));
    let left_out: Vec<String> = left_out.map(|(name, _)| name.clone()).collect();
    if left_out.is_empty() || names.len() - left_out.len() >= columns.table.len() {
        return Ok(Header { fields, by_name: true, left_out, ..header });
    }
    let in_place = found.iter().zip(&columns.table).all(|(found, column)| found.is_none_or(|found| found == column));
    if names.len() == columns.table.len() && in_place {
        return Ok(header);
    }
    Err(unclear_row(
        row,
        format!("the table has no column for {}; say what each field is in the header columns", listed(&left_out)),
    ))
}
