//! Putting together how a file of delimited text is read.

use super::caution::about_text;
use super::clues::{Clues, cannot_hold};
use super::header::{HeaderRow, find_header};
use super::inspection::Inspection;
use super::names::{check_coverage, check_required, shape_of};
use super::quotes::{check_spaces_are_data, is_all_quoted, settle_quotes};
use super::rows::{Row, read_all_rows, read_rows};
use super::separator::{infer_marks, separator_line};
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
    let fields = header.mapping.as_ref().map_or_else(|| by_position(&rows, clues), |mapping| mapping.fields.clone());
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
        text.doubts.escapes = text.may_have_escapes(&sample.bytes[header.end..])
            && (text.escape.is_some() || !stated.expects_plain_text());
    }
    let cautions = about_text(clues, &text, &header, &fields, &rows);
    let is_doubtful = stated.infer && text.separator == b";";
    let unclear = |why: String| FormatErrorKind::Unclear(why).at(start);
    let mut shape = shape_of(Syntax::Text(text), fields, clues).map_err(unclear)?;
    shape.readings.marks = if is_doubtful { Marks::Doubtful } else { Marks::Plain };
    let fed: Vec<&String> = shape.fields.iter().chain(&shape.readings.from_name).collect();
    check_coverage(columns, &fed, !rows.is_empty()).and_then(|()| check_required(columns, &shape)).map_err(unclear)?;
    let mut how = match &header.mapping {
        Some(mapping) if !mapping.renamed.is_empty() => {
            format!(", header row mapped by name ({})", mapping.renamed.join(", "))
        }
        Some(_) => ", header row mapped by name".to_owned(),
        None if header.end > start => ", header skipped".to_owned(),
        None => ", no header row".to_owned(),
    };
    if header.title_rows > 0 {
        how += &format!(", title lines skipped: {}", header.title_rows);
    }
    Ok(Some(Inspection { shape, start: header.end, wire_level: 0, how, cautions }))
}

/// The list of fields that most rows are as wide as.
fn by_position(rows: &[Row], clues: &Clues<'_>) -> Vec<String> {
    let matches = |fields: &&Vec<String>| {
        let count = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count();
        let exact = count(&|row| row.values.len() == fields.len());
        (exact + count(&|row| row.is_padded(fields.len())), exact)
    };
    // Of equals `max_by_key` takes the last, which is to be the fullest.
    clues.field_lists.iter().rev().max_by_key(matches).cloned().unwrap_or_default()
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
