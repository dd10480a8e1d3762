//! Warnings for a file that has one reading by the rules, but looks written for another, and for what
//! only the server can check.

use super::clues::Clues;
use super::header::HeaderRow;
use super::header_doubt::reads_like_names;
use super::names::Mapping;
use super::rows::{Row, listed};
use crate::bits;
use crate::format::columns::{Columns, DISCARDED};
use crate::format::sample::BYTE_ORDER_MARK;
use crate::format::shape::Shape;
use crate::format::text::Text;
use crate::schema::{Column, ColumnDefault, ColumnType};

pub fn about_left_out(mapping: &Mapping) -> Option<String> {
    (!mapping.left_out.is_empty())
        .then(|| format!("leaving out {}, which the table has no column for", listed(&mapping.left_out)))
}

pub fn about_text(clues: &Clues<'_>, text: &Text, header: &HeaderRow, fields: &[String], rows: &[Row]) -> Vec<String> {
    let Clues { stated, sample, columns, .. } = *clues;
    let left_out = header.mapping.as_ref().and_then(about_left_out);
    if !stated.infer {
        return left_out.into_iter().collect();
    }
    let records = &sample.bytes[header.end..];
    let may_be_header = stated.header_row.is_none() && stated.skip_lines.is_none() && header.names.is_empty();
    let is_misplaced = |(name, field): (&String, &String)| {
        !name.trim().eq_ignore_ascii_case(field) && fields.iter().any(|other| name.trim().eq_ignore_ascii_case(other))
    };
    let ends_in_empty_row = || {
        sample.is_complete
            && text.single_bytes().is_some()
            && text.count_empty_rows(&records[text.records_end(records)..]) > 0
    };
    let is_unsaid = stated.dialect.is_none();
    let has_quoted_field = |row: &Row| row.values.iter().any(|value| matches!(value.as_bytes(), [b'"', .., b'"']));
    let found = [
        (text.doubts.quotes && rows.iter().any(has_quoted_field))
            .then_some("the double quotes around values are loaded as data; --quote '\"' removes them"),
        (text.header.is_empty() && bits::find(records, BYTE_ORDER_MARK).is_some())
            .then_some("a byte-order mark inside it is loaded as data; if files were joined, load them one by one"),
        (is_unsaid && !text.may_have_tail && ends_in_empty_row())
            .then_some("its last row is nothing but separators, and is loaded as a record of empty values"),
        (columns.table.columns.is_empty() && may_be_header && rows.first().is_some_and(reads_like_names))
            .then_some("its first row is loaded as a record; if it names the columns, pass --header-row"),
        (fields.is_empty() && rows.first().is_some_and(|row| row.names().len() < row.values.len()))
            .then_some("if every row ends in the separator, list the columns and one spare name with -H columns:"),
        (columns.are_stated() && header.names.iter().zip(fields).any(is_misplaced))
            .then_some("its header row is in another order than -H columns:, which is followed"),
    ];
    found.into_iter().flatten().map(str::to_owned).chain(left_out).collect()
}

/// What only the server checks in a source of this shape.
pub fn about_unchecked(columns: &Columns, shape: &Shape) -> Option<String> {
    let has_unknown_part =
        |kind: &ColumnType| matches!(kind, ColumnType::Unknown | ColumnType::Text { bytes_max: None, .. });
    let is_partly_known =
        |column: &Column| column.kind.holds(&has_unknown_part) || column.default == ColumnDefault::Unknown;
    let is_unchecked =
        |field: &&String| !field.starts_with(DISCARDED) && columns.stores(field).is_none_or(is_partly_known);
    let unchecked: Vec<&String> = shape.fields.iter().filter(is_unchecked).collect();
    let what = match () {
        () if columns.stated.trusts_server_casts => return None,
        () if columns.table.columns.is_empty() => {
            "its values, as the table's columns cannot be learned from this address and login".to_owned()
        }
        () if shape.fields.is_empty() || shape.leaves_paths_to_server() => "its values".to_owned(),
        () if !unchecked.is_empty() && !columns.has_expressions() && !columns.are_stated() => {
            format!("lengths, NULLs or elements in {}", listed(unchecked))
        }
        () if !unchecked.is_empty() && columns.has_expressions() => {
            format!("{} and what -H columns: computes", listed(unchecked))
        }
        () if columns.has_expressions() => "what -H columns: computes".to_owned(),
        () => return None,
    };
    Some(format!("only the server checks {what}; it can round or cut a value without a word"))
}
