//! Readers that turn a request body into records, each with its server's defects.

pub(crate) mod compression;
pub(crate) mod doris_csv;
pub(crate) mod json;
pub(crate) mod starrocks_csv;

use serde_json::value::RawValue;

/// The CSV headers of a load, decoded.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Dialect {
    pub separator: Vec<u8>,
    pub delimiter: Vec<u8>,
    pub enclose: Option<u8>,
    pub escape: Option<u8>,
    pub skip: usize,
    pub trim_double_quotes: bool,
    pub empty_field_as_null: bool,
    pub trim_space: bool,
}

#[derive(Clone)]
pub(crate) enum Field<'a> {
    Null,
    /// A JSON record lacks the key.
    Missing,
    Text(String),
    Json(&'a RawValue),
}

impl Field<'_> {
    pub fn text(&self) -> Option<String> {
        match self {
            Field::Null | Field::Missing => None,
            Field::Text(text) => Some(text.clone()),
            Field::Json(node) => crate::value::json::text(node),
        }
    }
}

pub(crate) struct Record<'a> {
    /// The bytes that the error log quotes.
    pub source: &'a [u8],
    /// The fields, or why the reader filtered the record.
    pub fields: Result<Vec<Field<'a>>, String>,
}

fn find(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] == needle[0] && bytes[at..].starts_with(needle) {
            return Some(at);
        }
        at += 1;
    }
    None
}

/// Takes the bytes up to the leftmost `delimiter` off `rest`, and says whether there was one.
fn take_until<'a>(rest: &mut &'a [u8], delimiter: &[u8]) -> (&'a [u8], bool) {
    let Some(at) = find(rest, delimiter) else {
        return (std::mem::take(rest), false);
    };
    let taken = &rest[..at];
    *rest = &rest[at + delimiter.len()..];
    (taken, true)
}

fn split<'a>(mut line: &'a [u8], separator: &[u8]) -> Vec<&'a [u8]> {
    let mut fields = Vec::new();
    loop {
        let (field, has_more) = take_until(&mut line, separator);
        fields.push(field);
        if !has_more {
            return fields;
        }
    }
}

fn text(bytes: &[u8]) -> Field<'static> {
    Field::Text(String::from_utf8_lossy(bytes).into_owned())
}

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[cfg(test)]
fn shown(record: Record, between: &str) -> String {
    let fields: Vec<_> =
        record.fields.unwrap().into_iter().map(|field| field.text().unwrap_or("NULL".into())).collect();
    format!("[{}]", fields.join(between))
}
