//! Finding a file's header row, and what it says about the fields. It is never loaded as data.

use super::clues::Clues;
use super::header_doubt::check_is_data;
use super::names::{Mapping, map_by_name};
use super::rows::{Row, count_known, is_number_or_date, listed, read_rows};
use crate::format::error::FormatError;
use crate::format::sample::Sample;
use crate::format::text::Text;

pub struct HeaderRow {
    /// Where the records start.
    pub end: usize,
    /// The rows above it, which are passed over.
    pub title_rows: usize,
    /// Empty if there is no header row.
    pub names: Vec<String>,
    /// `None` if the fields go by position.
    pub mapping: Option<Mapping>,
}

impl HeaderRow {
    fn none(end: usize) -> HeaderRow {
        HeaderRow { end, title_rows: 0, names: Vec::new(), mapping: None }
    }
}

/// `None` if the sample ends too early to say.
pub fn find_header(clues: &Clues<'_>, text: &Text, start: usize) -> Result<Option<HeaderRow>, FormatError> {
    let Clues { stated, sample, columns, .. } = *clues;
    if let Some(count) = stated.skip_lines.filter(|&count| count > 0 || stated.header_row != Some(true)) {
        return skip(count, clues, text, start);
    }
    let rows = read_rows(text, sample, start);
    if rows.len() < 2 && !sample.is_complete {
        return Ok(None);
    }
    if rows.is_empty() || !clues.header_row().unwrap_or(stated.infer) {
        return Ok(Some(HeaderRow::none(start)));
    }
    let likeliest = || likeliest(&rows, clues);
    // Naming a field with `--column` says that fields have names.
    let row = match (below_title(&rows, clues)?, clues.header_row() == Some(true) || !stated.column_map.is_empty()) {
        (Some(row), _) => row,
        (None, true) => &rows[likeliest()],
        (None, false) => {
            return check_is_data(&rows[likeliest()..], clues, text).map(|()| Some(HeaderRow::none(start)));
        }
    };
    // A quote left open there would take the records after it along.
    let mut skipped_errors = rows.iter().filter(|above| above.next <= row.next).filter_map(|row| row.error.as_ref());
    if let Some(error) = skipped_errors.find(|error| !error.kind.is_rejectable()) {
        return Err(error.clone());
    }
    // The last name may be empty, rather than a trailing separator's leftover.
    let has_unnamed_last = clues.fields_of_width(row.values.len()).is_some() && !row.is_header(clues);
    let names = if has_unnamed_last { &row.values } else { row.names() };
    let mapping =
        (!columns.are_stated()).then(|| map_by_name(names, clues)).transpose().map_err(|why| row.unclear(why))?;
    let title_rows = rows.iter().take_while(|above| above.next < row.next).count();
    Ok(Some(HeaderRow { end: row.next, title_rows, names: row.names().to_vec(), mapping }))
}

/// Skips records as the servers do, blank ones included.
fn skip(count: usize, clues: &Clues<'_>, text: &Text, start: usize) -> Result<Option<HeaderRow>, FormatError> {
    let Clues { sample, columns, .. } = *clues;
    let mut end = start;
    let mut fields = Vec::new();
    for _ in 0..count {
        let record = text.scan(sample.bytes, end, &mut fields);
        match record.fault {
            _ if !record.terminated && !sample.is_complete => return Ok(None),
            Some(error) if !error.kind.is_rejectable() => return Err(error),
            _ if record.next == end => break,
            _ => end = record.next,
        }
    }
    let in_table_order = |row: &Row| {
        let fields = clues.fields_of_width(row.names().len()).unwrap_or(&columns.positional);
        row.names()
            .iter()
            .zip(fields)
            .all(|(name, field)| columns.find(field).is_none_or(|column| columns.fed_by(name) == Some(column)))
    };
    let skipped = read_rows(text, &Sample { bytes: &sample.bytes[..end], is_complete: true, ..*sample }, start);
    let is_reordered = |row: &&Row| row.names().len() > 1 && row.is_header(clues) && !in_table_order(row);
    if let Some(row) = skipped.iter().find(is_reordered).filter(|_| !columns.are_stated()) {
        return Err(row.unclear(format!(
            "the skipped line names the table's columns in another order ({}); \
             name the fields with -H columns:, or map them by name with --header-row instead of skipping that line",
            listed(row.names())
        )));
    }
    let names = skipped.iter().find(|row| row.is_header(clues)).map(|row| row.names().to_vec());
    Ok(Some(HeaderRow { end, title_rows: 0, names: names.unwrap_or_default(), mapping: None }))
}

/// The first row that names the columns, if only a title stands above it.
fn below_title<'r>(rows: &'r [Row], clues: &Clues<'_>) -> Result<Option<&'r Row>, FormatError> {
    // A single word may be a title or a value that happens to name a column.
    let stands_alone =
        |index: usize| index == 0 && rows.get(1).is_none_or(|next| next.values.len() == rows[0].values.len());
    let is_header =
        |&(index, row): &(usize, &Row)| row.is_header(clues) && (row.names().len() > 1 || stands_alone(index));
    let Some((index, header)) = rows.iter().enumerate().find(is_header) else { return Ok(None) };
    if !rows[..index].iter().all(|row| is_title(row, header, clues)) {
        return Err(header.unclear(
            "this line names the columns, but the lines above it look like records; \
             remove it, skip the lines down to it with --skip-lines N, or load it with --header-row=false"
                .to_owned(),
        ));
    }
    Ok(Some(header))
}

fn is_title(row: &Row, header: &Row, clues: &Clues<'_>) -> bool {
    let filled: Vec<&String> = row.values.iter().filter(|value| !value.trim().is_empty()).collect();
    let is_one_phrase = filled.len() < 2 && !filled.iter().any(|value| is_number_or_date(value));
    let could_load = clues.can_hold(&row.values) || clues.can_hold(row.names());
    is_one_phrase || (row.values.len() != header.values.len() && !could_load)
}

/// The row that is the header if any is, though not all its names are columns: the first, unless that is a title.
fn likeliest(rows: &[Row], clues: &Clues<'_>) -> usize {
    let is_known = |name: &str| clues.columns.fed_by(name).is_some();
    let is_mostly_known = |row: &Row| {
        row.names().len() > 1 && count_known(row.names(), row.names().len().div_ceil(2), &is_known).is_some()
    };
    let found = rows.iter().position(is_mostly_known);
    // Above a single column, only the blank line below it marks a title.
    let is_below_gap = |second: &Row| second.span.start > rows[0].next && second.is_header(clues);
    let lone = rows.get(1).is_some_and(is_below_gap).then_some(1);
    found.or(lone).filter(|&index| rows[..index].iter().all(|row| is_title(row, &rows[index], clues))).unwrap_or(0)
}
