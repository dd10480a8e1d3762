//! Warnings for text that has one reading by the rules, but looks written for another.

use super::bits;
use super::inspect::Sample;
use super::separator::{doubtful_quotes, read_rows};
use super::stated::Stated;
use super::text::Text;

pub fn cautions(stated: &Stated, text: &Text, sample: &Sample<'_>, start: usize) -> Vec<String> {
    if !stated.infer {
        return Vec::new();
    }
    let (records, has_tabs) = (&sample.bytes[start..], text.separator == b"\t");
    let first = read_rows(text, &Sample { rows_max: 1, ..*sample }, start);
    let is_spaced = |values: &[String]| values.len() > 1 && values[1..].iter().all(|value| value.starts_with(' '));
    let ends_in_empty_row = || {
        sample.is_complete
            && text.single_bytes().is_some()
            && text.count_empty_rows(&records[text.records_end(records)..]) > 0
    };
    let found = [
        (has_tabs && doubtful_quotes(stated, text, sample, start).is_some())
            .then_some("the double quotes around values are loaded as data; -H 'enclose:\"' removes them"),
        has_tabs.then(|| about_backslashes(text, records)).flatten(),
        (!text.trim_space && first.iter().any(|row| is_spaced(&row.values)))
            .then_some("the spaces after the separators are loaded as data; -H trim_space:true removes them"),
        (!text.may_have_tail && ends_in_empty_row())
            .then_some("its last row is nothing but separators, and is loaded as a record of empty values"),
    ];
    found.into_iter().flatten().map(str::to_owned).collect()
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
