//! Warnings for a file that has one reading by the rules, but looks written for another.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::header::Header;
use super::header_doubt::reads_like_names;
use super::rows::{listed, read_rows};
use super::separator::doubtful_quotes;
use crate::bits;
use crate::format::columns::Columns;
use crate::format::sample::{BYTE_ORDER_MARK, Sample};
use crate::format::stated::Stated;
use crate::format::text::Text;

pub fn about_text(
    stated: &Stated,
    columns: &Columns,
    text: &Text,
    header: &Header,
    sample: &Sample<'_>,
) -> Vec<String> {
    let left_out = (!header.left_out.is_empty())
        .then(|| format!("leaving out {}, which the table has no column for", listed(&header.left_out)));
    if !stated.infer {
        return left_out.into_iter().collect();
    }
    let (records, has_tabs) = (&sample.bytes[header.end..], text.separator == b"\t");
    let first = read_rows(text, &Sample { rows_max: 1, ..*sample }, header.end).pop();
    let values = first.as_ref().map_or(&[][..], |row| &row.values);
    let is_spaced = values.len() > 1 && values[1..].iter().all(|value| value.starts_with(' '));
    let may_be_header = stated.header_row.is_none() && stated.skip_lines.is_none() && header.names.is_empty();
    let is_misplaced = |(name, field): (&String, &String)| {
        !name.trim().eq_ignore_ascii_case(field)
            && header.fields.iter().any(|other| name.trim().eq_ignore_ascii_case(other))
    };
    let ends_in_empty_row = || {
        sample.is_complete
            && text.single_bytes().is_some()
            && text.count_empty_rows(&records[text.records_end(records)..]) > 0
    };
    let found = [
        (has_tabs && doubtful_quotes(stated, text, sample, header.end).is_some())
            .then_some("the double quotes around values are loaded as data; -H 'enclose:\"' removes them"),
        has_tabs.then(|| about_backslashes(text, records)).flatten(),
        (text.header.is_empty() && bits::find(records, BYTE_ORDER_MARK).is_some())
            .then_some("a byte-order mark inside it is loaded as data; if files were joined, load them one by one"),
        (is_spaced && !text.trim_space)
            .then_some("the spaces after the separators are loaded as data; -H trim_space:true removes them"),
        (!text.may_have_tail && ends_in_empty_row())
            .then_some("its last row is nothing but separators, and is loaded as a record of empty values"),
        (columns.table.is_empty() && may_be_header && first.as_ref().is_some_and(reads_like_names))
            .then_some("its first row is loaded as a record; if it names the columns, pass --header-row"),
        (header.fields.is_empty() && values.len() > 1 && values[values.len() - 1].is_empty())
            .then_some("if every row ends in the separator, list the columns and one spare name in the header columns"),
        (columns.are_stated() && header.names.iter().zip(&header.fields).any(is_misplaced))
            .then_some("its header row is in another order than the header columns, which is followed"),
    ];
    found.into_iter().flatten().map(str::to_owned).chain(left_out).collect()
}

/// `first_record` is empty where keys are not matched to columns.
pub fn about_json(stated: &Stated, columns: &Columns, first_record: &[u8]) -> Vec<String> {
    let object: Map<String, Value> = serde_json::from_slice(first_record).unwrap_or_default();
    let keys: HashSet<String> = object.keys().map(|key| key.to_lowercase()).collect();
    let unknown: Vec<&String> = object.keys().filter(|key| !columns.knows(key)).collect();
    let unfed: Vec<&String> = columns.positional.iter().filter(|name| !keys.contains(&name.to_lowercase())).collect();
    let found = [
        (!unknown.is_empty() && !unfed.is_empty()).then(|| {
            let (unknown, unfed) = (listed(unknown), listed(unfed));
            format!("no column is named {unknown}, and the first record has no key {unfed}; the header jsonpaths can pair them")
        }),
        (columns.positional.is_empty() && object.keys().any(|key| !keys.contains(key)))
            .then(|| "a key that differs from its column in letter case is not loaded".to_owned()),
        (!stated.null.is_empty()).then(|| "--null does not apply to JSON, which has a null of its own".to_owned()),
    ];
    found.into_iter().flatten().collect()
}

/// MySQL and PostgreSQL write tab-separated text with backslash escapes.
fn about_backslashes(text: &Text, mut records: &[u8]) -> Option<&'static str> {
    let (mut has_letters, mut has_literals) = (false, false);
    while let Some([_, escaped, rest @ ..]) = bits::find_any(records, [b'\\']).map(|at| &records[at..]) {
        match escaped {
            b't' | b'n' | b'r' | b'0' => has_letters = true,
            b'\\' | b'\t' | b'\n' => has_literals = true,
            b'N' | b'\r' | b'\'' | b'"' => {}
            // No database writes this, so backslashes are data, as in a Windows path.
            _ => return None,
        }
        records = rest;
    }
    if has_letters {
        return Some(r"\t, \n, \r and \0 are not turned into control characters; if they are escapes, export as CSV");
    }
    (has_literals && text.escape.is_none())
        .then_some(r"backslashes are loaded as data; if they are escapes, as MySQL writes them, pass -H 'escape:\'")
}
