//! Finding a file's header row, and what it says about the fields. It is never loaded as data.

use std::collections::HashSet;

use super::cast::{certainly_fails, is_number_or_date};
use super::columns::Columns;
use super::fault::{Fault, Flaw};
use super::inspect::Sample;
use super::separator::{Row, read_rows};
use super::shape::DISCARDED;
use super::stated::Stated;
use super::text::Text;
use crate::problem::excerpt;

pub struct Header {
    /// Where the records start.
    pub end: usize,
    pub fields: Vec<String>,
    pub by_name: bool,
}

fn unclear(row: &Row, what: String) -> Fault {
    Flaw::Unclear(what).at(row.span.start)
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    excerpt(names.into_iter().map(|name| format!("'{}'", name.trim())).collect::<Vec<_>>().join(", ").as_bytes(), 120)
}

/// `None` if the sample ends too early to say.
pub fn find_header(
    stated: &Stated,
    columns: &Columns,
    text: &Text,
    sample: &Sample<'_>,
    start: usize,
) -> Result<Option<Header>, Fault> {
    let positional = |end: usize| Header { end, fields: columns.positional.clone(), by_name: false };
    if let Some(count) = stated.skip_lines.filter(|&count| count > 0 || stated.header_row != Some(true)) {
        return Ok(skip(count, columns, text, sample, start)?.map(positional));
    }
    let rows = read_rows(text, sample, start);
    if rows.len() < 2 && !sample.is_complete {
        return Ok(None);
    }
    if rows.is_empty() || !stated.header_row.unwrap_or(stated.infer) {
        return Ok(Some(positional(start)));
    }
    let row = match (below_title(&rows, columns)?, stated.header_row) {
        (Some(row), _) => row,
        (None, Some(true)) => &rows[0],
        (None, _) => return check_is_data(&rows, columns, text).map(|()| Some(positional(start))),
    };
    // A quote left open there would take the records after it along.
    let mut skipped_faults = rows.iter().filter(|above| above.next <= row.next).filter_map(|row| row.fault.as_ref());
    if let Some(fault) = skipped_faults.find(|fault| !fault.flaw.is_rejectable()) {
        return Err(fault.clone());
    }
    if columns.are_stated() {
        return Ok(Some(positional(row.next)));
    }
    Ok(Some(map_by_name(row, columns)?.map_or(positional(row.next), |fields| Header {
        end: row.next,
        fields,
        by_name: true,
    })))
}

/// Skips records as the servers do, blank ones included.
fn skip(
    count: usize,
    columns: &Columns,
    text: &Text,
    sample: &Sample<'_>,
    start: usize,
) -> Result<Option<usize>, Fault> {
    let mut end = start;
    let mut fields = Vec::new();
    for _ in 0..count {
        let record = text.scan(sample.bytes, end, &mut fields);
        match record.fault {
            _ if !record.terminated && !sample.is_complete => return Ok(None),
            Some(fault) if !fault.flaw.is_rejectable() => return Err(fault),
            _ if record.next == end => break,
            _ => end = record.next,
        }
    }
    let in_table_order =
        |row: &Row| row.names().iter().zip(&columns.table).all(|(name, column)| columns.find(name) == Some(column));
    let skipped = read_rows(text, &Sample { bytes: &sample.bytes[..end], is_complete: true, ..*sample }, start);
    let is_reordered = |row: &&Row| row.names().len() > 1 && row.is_header(columns) && !in_table_order(row);
    match skipped.iter().find(is_reordered).filter(|_| !columns.are_stated()) {
        Some(row) => Err(unclear(
            row,
            format!(
                "the skipped line names the table's columns in another order ({}); \
             state the header columns, or replace skip_lines or csv_with_names by --header-row to map them by name",
                listed(row.names())
            ),
        )),
        None => Ok(Some(end)),
    }
}

/// The first row that is all column names, if only a title stands above it.
fn below_title<'r>(rows: &'r [Row], columns: &Columns) -> Result<Option<&'r Row>, Fault> {
    // A single word may be a title or a value that happens to name a column.
    let stands_alone =
        |index: usize| index == 0 && rows.get(1).is_none_or(|next| next.values.len() == rows[0].values.len());
    let is_header =
        |&(index, row): &(usize, &Row)| row.is_header(columns) && (row.names().len() > 1 || stands_alone(index));
    let Some((index, header)) = rows.iter().enumerate().find(is_header) else { return Ok(None) };
    let filled = |row: &Row| row.values.iter().filter(|value| !value.trim().is_empty()).count();
    if rows[..index].iter().any(|row| row.values.len() == header.values.len() && filled(row) > 1) {
        return Err(unclear(
            header,
            "this line names the columns, but the lines above it look like records; \
             remove it, skip the lines down to it with -H skip_lines:N, or load it with --header-row=false"
                .to_owned(),
        ));
    }
    Ok(Some(header))
}

/// Stops at a first row that may be a header whose names are not the table's.
fn check_is_data(rows: &[Row], columns: &Columns, text: &Text) -> Result<(), Fault> {
    let (first, below) = (&rows[0], &rows[1..]);
    let is_null = |value: &String| {
        value.trim().is_empty() || value == r"\N" || value.eq_ignore_ascii_case("null") || text.nulls.contains(value)
    };
    if first.values.iter().any(|value| is_number_or_date(value.as_bytes())) {
        return Ok(());
    }
    let choice = "pass --header-row if it is one, or --header-row=false to load it as a record";
    if first.names().iter().any(|name| columns.knows(name)) {
        let unknown = listed(first.names().iter().filter(|name| !columns.knows(name)));
        return Err(unclear(
            first,
            format!("this looks like a header row, but the table has no column {unknown}; {choice}"),
        ));
    }
    let heads_numbers = |(index, name): (usize, &String)| {
        let mut values =
            below.iter().filter_map(|row| row.values.get(index)).filter(|value| !is_null(value)).peekable();
        let kind = columns.positional.get(index).and_then(|field| columns.find(field)).map(|column| column.kind);
        let is_alone = below.is_empty() && kind.is_some_and(|kind| certainly_fails(kind, name.as_bytes()));
        !is_null(name)
            && (is_alone || (values.peek().is_some() && values.all(|value| is_number_or_date(value.as_bytes()))))
    };
    if first.values.iter().enumerate().any(heads_numbers) {
        let names = listed(first.names());
        return Err(unclear(
            first,
            format!("this looks like a header row ({names}): it is text where numbers or dates belong; {choice}"),
        ));
    }
    Ok(())
}

/// The column of each field; `None` if the fields simply stand in the table's order.
fn map_by_name(row: &Row, columns: &Columns) -> Result<Option<Vec<String>>, Fault> {
    let names =
        if row.values.len() == columns.table.len() && !row.is_header(columns) { &row.values } else { row.names() };
    let mut seen = HashSet::new();
    if let Some(twice) = names.iter().find(|name| !name.trim().is_empty() && !seen.insert(name.trim().to_lowercase())) {
        return Err(unclear(
            row,
            format!("the header row names {} twice; rename one, or state the header columns", listed([twice])),
        ));
    }
    if columns.table.is_empty() {
        return Ok(Some(names.iter().map(|name| name.trim().to_owned()).collect()));
    }
    let found: Vec<_> = names.iter().map(|name| columns.find(name)).collect();
    let unknown = || listed(names.iter().filter(|name| columns.find(name).is_none()));
    let known = found.iter().flatten().count();
    let in_place = found.iter().zip(&columns.table).all(|(found, column)| found.is_none_or(|found| found == column));
    if known < names.len() && known < columns.table.len() {
        if names.len() == columns.table.len() && in_place {
            return Ok(None);
        }
        return Err(unclear(
            row,
            format!("the table has no column {}; say what each field is in the header columns", unknown()),
        ));
    }
    if known < names.len() {
        log::warn!("leaving out {}, which the table has no column for", unknown());
    }
    let field = |(index, column): (usize, Option<&crate::server::Column>)| {
        column.map_or(format!("{DISCARDED}_{index}"), |column| column.name.clone())
    };
    Ok(Some(found.into_iter().enumerate().map(field).collect()))
}
