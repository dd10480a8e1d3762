//! Putting together how a file of delimited text is read.

use super::caution::about_text;
use super::clues::{Clues, cannot_hold};
use super::header::{HeaderRow, find_header};
use super::inspection::Inspection;
use super::names::{check_coverage, check_deletes_are_sent, check_required, shape_of};
use super::quotes::{blank_fields, check_spaces_are_data, is_all_quoted, settle_quotes};
use super::rows::{Row, read_all_rows, read_rows};
use super::separator::{check_returns_end_lines, infer_marks, separator_line};
use crate::format::error::{FormatError, FormatErrorKind};
use crate::format::shape::Syntax;
use crate::format::stated::Dialect;
use crate::format::text::{Text, watched_names};
use crate::value::Marks;

/// `None` asks for a longer sample.
pub fn inspect_text(clues: &Clues<'_>, start: usize) -> Result<Option<Inspection>, FormatError> {
    let Clues { stated, sample, columns, .. } = *clues;
    let (declared, start) = separator_line(stated, sample.bytes, start);
    let mut text = settle_quotes(infer_marks(clues, declared, start)?, clues, start)?;
    let Some(header) = find_header(clues, &text, start)? else { return Ok(None) };
    check_spaces_are_data(&text, clues, start)?;
    let rows = read_rows(&text, sample, header.end);
    let fields = match &header.mapping {
        Some(mapping) => mapping.fields.clone(),
        None => by_position(&rows, clues)?,
    };
    check_deletes_are_sent(columns, &header.names, &fields).map_err(|kind| kind.at(start))?;
    if header.names.is_empty() {
        check_returns_end_lines(&text, &rows, &fields, clues)?;
    }
    text.quotes_all = text.dialect.is_none()
        && !text.nulls.is_empty()
        && is_all_quoted(&rows)
        && is_all_quoted(&read_all_rows(&text, sample, header.end));
    if stated.infer {
        let is_padded = |row: &&Row| !fields.is_empty() && row.is_padded(fields.len());
        text.trailing_separator = 2 * rows.iter().filter(is_padded).count() > rows.len();
        watch_for_header(&mut text, &header, &fields, clues);
        text.may_have_tail = stated.skip_lines.is_none()
            && text.dialect.is_none_or(|dialect| dialect == Dialect::Plain)
            && text.could_be_spreadsheet();
        text.doubts.nulls = text.dialect.is_none();
        text.doubts.escapes = text.may_have_escapes(&sample.bytes[header.end..]);
    }
    let cautions = about_text(clues, &text, &header, &fields, &rows);
    let is_doubtful = stated.infer && text.separator == b";";
    let unclear = |why: String| FormatErrorKind::Unclear(why).at(start);
    let blank = blank_fields(&text, &fields, header.end, clues);
    let mut shape = shape_of(Syntax::Text(text), fields, clues).map_err(unclear)?;
    shape.readings.blank = blank;
    shape.readings.marks = if is_doubtful { Marks::Doubtful } else { Marks::Plain };
    let fed: Vec<&String> = shape.fields.iter().chain(&shape.readings.from_name).collect();
    check_coverage(columns, &fed, !rows.is_empty()).and_then(|()| check_required(columns, &shape)).map_err(unclear)?;
    let mut how = match &header.mapping {
        Some(mapping) if !mapping.renamed.is_empty() => {
            format!(", header row mapped by name ({})", mapping.renamed.join(", "))
        }
        Some(_) => ", header row mapped by name".to_owned(),
        None if header.end > start => ", header row skipped".to_owned(),
        None => ", no header row".to_owned(),
    };
    if header.title_rows > 0 {
        how += &format!(", title lines skipped: {}", header.title_rows);
    }
    Ok(Some(Inspection { shape, start: header.end, wire_level: 0, how, cautions }))
}

/// The list of fields that most rows are as wide as.
fn by_position(rows: &[Row], clues: &Clues<'_>) -> Result<Vec<String>, FormatError> {
    let matches = |fields: &&Vec<String>| {
        let count = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count();
        let exact = count(&|row| row.values.len() == fields.len());
        (exact + count(&|row| row.is_padded(fields.len())), exact)
    };
    // Of equals `max_by_key` takes the last, which is to be the fullest.
    let Some(fields) = clues.field_lists.iter().rev().max_by_key(matches) else { return Ok(Vec::new()) };
    Ok(without_folder_column(fields, rows, clues)?.unwrap_or(fields).clone())
}

/// Rows that all end in the separator have room for a column that a folder feeds, without holding it.
/// Gives the list that lacks that column, if this is such a file.
fn without_folder_column<'c>(
    fields: &[String],
    rows: &[Row],
    clues: &'c Clues<'_>,
) -> Result<Option<&'c Vec<String>>, FormatError> {
    let is_padded = |shorter: &&Vec<String>| rows.iter().all(|row| row.is_padded(shorter.len()));
    let shorter = clues.fields_of_width(fields.len().saturating_sub(1)).filter(is_padded);
    let Some(shorter) = shorter.filter(|_| clues.stated.infer && !rows.is_empty()) else { return Ok(None) };
    for (column, value) in clues.columns.fed_by_path(clues.sample.name) {
        let place = fields.iter().position(|field| *field == column).filter(|_| !shorter.contains(&column));
        let Some(place) = place else { continue };
        let is_held = |row: &Row| row.values[place].as_bytes() == value.as_deref().unwrap_or_default();
        if place < shorter.len() && rows.iter().all(is_held) {
            continue;
        }
        let fits_only_without = |row: &&Row| !clues.can_hold(&row.values) && clues.can_hold(row.names());
        if place == shorter.len() || 2 * rows.iter().filter(fits_only_without).count() > rows.len() {
            return Ok(Some(shorter));
        }
        return Err(rows[0].unclear(format!(
            "the rows end in a separator, so they may hold {column} or leave it to the folder; \
             name their fields with -H columns:"
        )));
    }
    Ok(None)
}

fn watch_for_header(text: &mut Text, header: &HeaderRow, fields: &[String], clues: &Clues<'_>) {
    let is_no_value =
        |(name, field): (&String, &String)| clues.columns.stores(field).is_some_and(|column| cannot_hold(column, name));
    let is_certain = header.names.len() > 2
        || clues.stated.header_row == Some(true)
        || header.names.iter().zip(fields).any(is_no_value);
    // With `skip_lines` the user has said which lines are no records.
    if is_certain || clues.stated.skip_lines.is_none() {
        text.header = watched_names(text, &header.names);
        text.doubts.header_repeats = !is_certain;
    }
}
