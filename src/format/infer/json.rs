//! Recognising JSON, and the layout of its records.

use serde_json::Value;

use super::caution::about_json;
use super::inspection::Inspection;
use crate::bits;
use crate::format::columns::Columns;
use crate::format::error::{FormatError, unclear};
use crate::format::json::{Json, Layout, bracketed_length};
use crate::format::sample::Sample;
use crate::format::shape::{Shape, Syntax};
use crate::format::stated::Stated;

/// A text file can start with a JSON value in its first field.
pub fn looks_like_json(columns: &Columns, bytes: &[u8]) -> Result<bool, FormatError> {
    let bytes = bytes.trim_ascii_start();
    let inner = bytes.strip_prefix(b"[").map_or(bytes, <[u8]>::trim_ascii_start);
    let opens_object =
        inner.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start().first(), Some(b'"' | b'}')));
    let length = bracketed_length(bytes).unwrap_or(bytes.len());
    let rest_of_line = bytes[length..].split(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_empty_array = bytes.starts_with(b"[") && inner.trim_ascii_end() == b"]";
    if !(opens_object || is_empty_array) || !matches!(rest_of_line.trim_ascii().first(), None | Some(b'{' | b'[')) {
        return Ok(false);
    }
    if let [only] = &columns.positional[..] {
        let key = Value::from(only.to_lowercase()).to_string();
        if !is_empty_array && bits::find(&bytes[..length].to_ascii_lowercase(), key.as_bytes()).is_none() {
            return Err(unclear(format!(
                "each line could be a JSON record or the value of the one column '{only}'; state -H format:json or -H format:csv"
            )));
        }
    }
    Ok(true)
}

pub fn inspect_json(
    stated: &Stated,
    columns: &Columns,
    sample: &Sample<'_>,
    start: usize,
) -> Result<Option<Inspection>, FormatError> {
    let delimiter = stated.line_delimiter.clone().filter(|stated| stated != b"\r\n").unwrap_or(b"\n".to_vec());
    let content = sample.bytes[start..].trim_ascii_start();
    let first = content.strip_prefix(b"[").map_or(content, <[u8]>::trim_ascii_start);
    let first_length = bracketed_length(first);
    let is_cut_short = || serde_json::from_slice::<serde::de::IgnoredAny>(first).is_err_and(|error| error.is_eof());
    if first_length.is_none() && !sample.is_complete && is_cut_short() {
        return Ok(None);
    }
    let layout = match content.first() {
        Some(b'[') => Layout::Array,
        _ if delimiter == b"\n" && spreads_over_lines(content) => Layout::Documents,
        _ => Layout::Lines,
    };
    let first_record = &first[..first_length.unwrap_or(0)];
    let array_at_root = match &stated.json_root {
        Some(root) => root_is_array(stated, columns, root, first_record)?,
        None => false,
    };
    let by_path = stated.jsonpaths.is_some() || stated.json_root.is_some();
    let cautions = about_json(stated, columns, if by_path { &[] } else { first_record });
    let fields = columns.positional.clone();
    let shape = Shape {
        syntax: Syntax::Json(Json { layout, delimiter, by_path, array_at_root }),
        fields,
        columns: stated.columns.clone(),
    };
    Ok(Some(Inspection { shape, start, wire_level: 0, header: "", cautions }))
}

/// Also stops at keys under the root that would miss their columns by case alone.
fn root_is_array(stated: &Stated, columns: &Columns, root: &str, first_record: &[u8]) -> Result<bool, FormatError> {
    let record: Value = serde_json::from_slice(first_record).unwrap_or_default();
    let pointer = root.trim_start_matches('$').trim_end_matches('.').replace(['.', '['], "/").replace([']', '"'], "");
    let Some(found) = record.pointer(&pointer).filter(|found| !found.is_null()) else {
        return Ok(stated.strip_outer_array == Some(true));
    };
    let row = found.as_array().map_or(Some(found), |rows| rows.first()).and_then(Value::as_object);
    let misses = |key: &&String| columns.knows(key) && !columns.positional.contains(key);
    match row.and_then(|row| row.keys().find(misses)).filter(|_| stated.jsonpaths.is_none() && !columns.are_stated()) {
        Some(key) => Err(unclear(format!(
            "the key '{key}' under json_root differs from its column in letter case, so the server would store NULL; \
                 list the keys in the header jsonpaths"
        ))),
        None => Ok(found.is_array()),
    }
}

/// Whether a well-formed object among the first spans lines or shares one.
fn spreads_over_lines(content: &[u8]) -> bool {
    let mut objects = serde_json::Deserializer::from_slice(content).into_iter::<serde::de::IgnoredAny>();
    let mut start = 0;
    for _ in 0..100 {
        match objects.next() {
            Some(Ok(_)) => {}
            // A lone brace on the first line is a pretty-printed object, broken or not.
            _ => {
                return start == 0
                    && content.split(|&byte| byte == b'\n').next().is_some_and(|line| line.trim_ascii() == b"{");
            }
        }
        let with_gap = &content[start..objects.byte_offset()];
        let object = with_gap.trim_ascii_start();
        let starts_line = start == 0 || with_gap[..with_gap.len() - object.len()].contains(&b'\n');
        if object.starts_with(b"{") && (object.contains(&b'\n') || !starts_line) {
            return true;
        }
        start = objects.byte_offset();
    }
    false
}
