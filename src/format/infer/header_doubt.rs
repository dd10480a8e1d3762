//! Stopping at a first row that may be a header, though its names are not all the table's.

use std::collections::HashSet;

use super::clues::{Clues, cannot_hold};
use super::rows::{Row, is_number_or_date, listed};
use crate::format::columns::Columns;
use crate::format::error::FormatError;
use crate::format::text::Text;
use crate::schema::{Column, ColumnType};
use crate::value::is_null_word;

pub fn check_is_data(rows: &[Row], clues: &Clues<'_>, text: &Text) -> Result<(), FormatError> {
    let (first, columns) = (&rows[0], clues.columns);
    let has_number = first.values.iter().any(|value| is_number_or_date(value));
    let names = || listed(first.names().iter().filter(|name| !name.trim().is_empty()));
    let doubt = if first.is_header(clues) {
        format!("this may be a header row ({})", names())
    } else if names_columns(first, columns, has_number) {
        let unknown = listed(first.names().iter().filter(|name| !columns.knows(name)));
        format!(
            "this looks like a header row, but the table has no column for {unknown} (--column COLUMN=FIELD gives it one)"
        )
    } else if has_number {
        return Ok(());
    } else if heads_numbers(rows, clues, text) {
        format!("this looks like a header row ({}): it is text where numbers or dates belong", names())
    } else if cannot_be_told(first, clues, text) {
        format!("this may be a header row ({}), and the table's columns are not known here", names())
    } else if clues.siblings.of_text(text).has_header_row && reads_like_names(first) && !has_typed_word(first, clues) {
        // Either flag would hold for the other file too.
        return Err(first.unclear(format!(
            "this may be a header row ({}), as another file of the load has one; \
             load this file apart, with --header-row if it is one, or --header-row=false if it is a record",
            names()
        )));
    } else {
        return Ok(());
    };
    Err(first.unclear(format!("{doubt}; pass --header-row if it is one, or --header-row=false to load it as a record")))
}

/// Beside a number it takes two names, or one that leads years or dates, as in `region,2023,2024`.
fn names_columns(row: &Row, columns: &Columns, has_number: bool) -> bool {
    if !has_number {
        return row.names().iter().any(|name| columns.knows(name));
    }
    let is_period = |value: &String| is_number_or_date(value) && matches!(value.len(), 4 | 10);
    let leads = columns.positional.first().is_some_and(|first| first.eq_ignore_ascii_case(row.values[0].trim()));
    row.names().iter().filter(|name| columns.knows(name)).count() > 1 || (leads && row.values.iter().any(is_period))
}

fn heads_numbers(rows: &[Row], clues: &Clues<'_>, text: &Text) -> bool {
    let (first, below) = (&rows[0], &rows[1..]);
    let fields = clues.fields_of_width(first.values.len()).unwrap_or(&clues.columns.positional);
    let is_null = |value: &String| is_null_word(value.as_bytes()) || value == r"\N" || text.nulls.contains(value);
    first.values.iter().enumerate().filter(|(_, name)| !is_null(name)).any(|(index, name)| {
        let mut values =
            below.iter().filter_map(|row| row.values.get(index)).filter(|value| !is_null(value)).peekable();
        let heads_values = values.peek().is_some() && values.all(|value| is_number_or_date(value));
        // A word that its column takes, such as `yes` or `NaN`, is a value.
        match fields.get(index).and_then(|field| clues.columns.find(field)).filter(|column| !column.kind.is_text()) {
            Some(column) => {
                (heads_values || below.is_empty())
                    && name.starts_with(char::is_alphabetic)
                    && name != "NaN"
                    && cannot_hold(column, name)
            }
            None => heads_values,
        }
    })
}

/// Such as `true` or `NaN`, in a column that takes it and is not one of text.
fn has_typed_word(row: &Row, clues: &Clues<'_>) -> bool {
    let fields = clues.fields_of_width(row.values.len()).into_iter().flatten();
    fields.zip(&row.values).any(|(field, word)| {
        let is_typed = |column: &&Column| column.kind == ColumnType::Boolean || column.kind.is_number();
        clues
            .columns
            .stores(field)
            .filter(is_typed)
            .is_some_and(|column| !word.is_empty() && !cannot_hold(column, word))
    })
}

/// Distinct words, with no columns to hold them against. A file that the servers read by themselves
/// (tabs, or a stated separator) is taken as they would take it.
fn cannot_be_told(row: &Row, clues: &Clues<'_>, text: &Text) -> bool {
    clues.columns.table.columns.is_empty()
        && clues.stated.column_separator.is_none()
        && text.separator != b"\t"
        && reads_like_names(row)
}

pub fn reads_like_names(row: &Row) -> bool {
    let mut seen = HashSet::new();
    let is_name = |name: &String| {
        let name = name.trim();
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|character| character.is_alphanumeric() || "_ -".contains(character))
            && seen.insert(name.to_lowercase())
    };
    row.names().iter().all(is_name)
}
