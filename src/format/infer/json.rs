//! Recognising JSON, the layout of its records, and the columns that its keys feed.

use serde::de::IgnoredAny;

use super::clues::Clues;
use super::inspection::Inspection;
use super::json_fields::{first_objects, shape_of_json};
use crate::bits;
use crate::format::error::{FormatError, unclear};
use crate::format::json::{Json, JsonPath, Layout, bracketed_length};
use crate::value::json;

/// A text file can start with a JSON value in its first field.
pub fn looks_like_json(clues: &Clues<'_>, bytes: &[u8]) -> Result<bool, FormatError> {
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
    if let [only] = &clues.columns.positional[..] {
        let key = serde_json::Value::from(only.to_lowercase()).to_string();
        let is_mapped = !clues.stated.column_map.is_empty();
        if !is_empty_array && !is_mapped && bits::find(&bytes[..length].to_ascii_lowercase(), key.as_bytes()).is_none()
        {
            return Err(unclear(format!(
                "each line could be a JSON record or the value of the one column '{only}'; state -H format:json or -H format:csv"
            )));
        }
    }
    Ok(true)
}

/// `None` asks for a longer sample.
pub fn inspect_json(clues: &Clues<'_>, start: usize) -> Result<Option<Inspection>, FormatError> {
    let Clues { stated, sample, .. } = *clues;
    let delimiter = stated.line_delimiter.clone().filter(|stated| stated != b"\r\n").unwrap_or(b"\n".to_vec());
    let content = sample.bytes[start..].trim_ascii_start();
    let root = stated.json_root.as_deref().map(JsonPath::parse);
    // The server has to follow paths that pick several values, or whose columns are not known here.
    let can_follow = |header: &String| JsonPath::parse_list(header).is_some() && !clues.field_lists.is_empty();
    let by_path = root == Some(None) || !stated.jsonpaths.iter().all(can_follow);
    let root = root.flatten();

    // The array of a document that stands alone, or that outgrows the sample, is cut like any other.
    let is_alone = || bracketed_length(content).is_none_or(|length| content[length..].trim_ascii().is_empty());
    let array = root.as_ref().and_then(|root| root.enter(content)).filter(|array| array.starts_with(b"["));
    let enclosed = array.filter(|_| !by_path && content.starts_with(b"{") && is_alone());
    let (content, start) = enclosed.map_or((content, start), |array| (array, sample.bytes.len() - array.len()));

    let first = content.strip_prefix(b"[").map_or(content, <[u8]>::trim_ascii_start);
    let is_cut_short = || serde_json::from_slice::<IgnoredAny>(first).is_err_and(|error| error.is_eof());
    if bracketed_length(first).is_none() && !sample.is_complete && is_cut_short() {
        return Ok(None);
    }
    let layout = match content.first() {
        Some(b'[') => Layout::Array,
        _ if delimiter == b"\n" && spreads_over_lines(content) => Layout::Documents,
        _ => Layout::Lines,
    };
    let at_root = root.as_ref().and_then(|root| root.enter(first)).filter(|value| !value.starts_with(b"null"));
    let is_array = at_root.map_or(stated.strip_outer_array == Some(true), |value| value.starts_with(b"["));
    let array_at_root = by_path && stated.json_root.is_some() && is_array;
    let json = Json { layout, delimiter, by_path, array_at_root, enclosed_at: root.filter(|_| enclosed.is_some()) };
    let objects = first_objects(&json, stated, content);
    let (shape, how, cautions) = shape_of_json(json, &objects, clues).map_err(unclear)?;
    Ok(Some(Inspection { shape, start, wire_level: 0, how, cautions }))
}

/// Whether a well-formed object among the first spans lines or shares one.
fn spreads_over_lines(content: &[u8]) -> bool {
    let mut rest = content;
    for index in 0..100 {
        let object = rest.trim_ascii_start();
        let Some(after) = json::skip_value(object) else {
            // A lone brace on the first line is a pretty-printed object, broken or not.
            return index == 0
                && content.split(|&byte| byte == b'\n').next().is_some_and(|line| line.trim_ascii() == b"{");
        };
        let starts_line = index == 0 || json::before(rest, object).contains(&b'\n');
        if object.starts_with(b"{") && (json::before(object, after).contains(&b'\n') || !starts_line) {
            return true;
        }
        rest = after;
    }
    false
}
