//! The headers that tell a reader how to split a body, as each server decodes them.

use crate::format::Dialect;
use crate::format::json::{JsonOptions, Path};
use crate::http::Head;
use crate::release::Release;
use crate::value::binary;

pub(super) fn json_options(head: &Head, release: Release, dialect: &Dialect) -> Result<JsonOptions, String> {
    let is_by_line_default =
        release.doris_since(4, 0) && head.get("read_json_by_line").or(head.get("strip_outer_array")).is_none();
    let path = |text: &str| Path::parse(text).ok_or(format!("Invalid json path: {text}"));
    let paths = |text| {
        serde_json::from_str::<Vec<String>>(text)
            .map_err(|_| format!("Invalid json path: {text}"))?
            .iter()
            .map(|text| path(text))
            .collect()
    };
    Ok(JsonOptions {
        line_delimiter: (head.is_true("read_json_by_line") || is_by_line_default).then(|| dialect.delimiter.clone()),
        strip_outer_array: head.is_true("strip_outer_array"),
        root: head.get("json_root").map(path).transpose()?,
        paths: head.get("jsonpaths").map(paths).transpose()?,
    })
}

pub(super) fn doris_dialect(head: &Head, release: Release) -> Result<Dialect, String> {
    let one_byte = |name| match head.get(name).map(str::as_bytes) {
        Some([_, _, ..]) => Err(format!("{name} must be single-char")),
        value => Ok(value.map(|bytes| bytes[0])),
    };
    let format = head.get("format").unwrap_or_default().to_ascii_lowercase();
    Ok(Dialect {
        separator: doris_separator(head.get("column_separator").unwrap_or("\t"))?,
        delimiter: doris_separator(head.get("line_delimiter").unwrap_or("\n"))?,
        enclose: one_byte("enclose")?.filter(|_| format != "hive_text"),
        escape: one_byte("escape")?,
        skip: match format.as_str() {
            "csv_with_names" => 1,
            "csv_with_names_and_types" => 2,
            _ => count(head, "skip_lines")?,
        },
        trim_double_quotes: head.is_true("trim_double_quotes"),
        empty_field_as_null: head.is_true("empty_field_as_null") && release.doris_since(4, 0),
        trim_space: false,
    })
}

pub(super) fn starrocks_dialect(head: &Head, release: Release) -> Result<Dialect, String> {
    let separator = |name, default| starrocks_separator(head.get(name).unwrap_or(default), release);
    let plain = Dialect {
        separator: separator("column_separator", "\t")?,
        delimiter: separator("row_delimiter", "\n")?,
        ..Dialect::default()
    };
    if release.starrocks_before(3, 0) {
        return Ok(plain);
    }
    Ok(Dialect {
        enclose: head.get("enclose").map(|value| value.as_bytes()[0]),
        escape: head.get("escape").map(|value| value.as_bytes()[0]),
        skip: count(head, "skip_header")?,
        trim_space: head.is_true("trim_space"),
        ..plain
    })
}

fn count(head: &Head, name: &str) -> Result<usize, String> {
    head.get(name).map_or(Ok(0), |text| text.parse().map_err(|_| format!("Invalid '{name}': {text}")))
}

fn doris_separator(text: &str) -> Result<Vec<u8>, String> {
    if text.starts_with("\\x") || text.starts_with("\\X") {
        return from_hex(&text.to_ascii_lowercase().replace("\\x", ""));
    }
    let (mut decoded, mut rest) = (Vec::new(), text.as_bytes());
    while let Some(&first) = rest.first() {
        let (byte, length) = match rest {
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', byte @ (b'\\' | b'\'' | b'"'), ..] => (*byte, 2),
            _ => (first, 1),
        };
        decoded.push(byte);
        rest = &rest[length..];
    }
    Ok(decoded)
}

fn starrocks_separator(text: &str, release: Release) -> Result<Vec<u8>, String> {
    let lower = text.to_ascii_lowercase();
    let decoded = match lower.strip_prefix("\\x").or(lower.strip_prefix("0x")) {
        Some(digits) => from_hex(digits)?,
        None if release.starrocks_before(3, 0) => text.into(),
        None => text.replace("\\t", "\t").replace("\\n", "\n").into_bytes(),
    };
    if decoded.len() > 50 { Err("Invalid delimiter: longer than 50 bytes".to_owned()) } else { Ok(decoded) }
}

/// Java widens each signed byte to a character, which mangles those from 0x80 up.
fn from_hex(digits: &str) -> Result<Vec<u8>, String> {
    let bytes = binary::from_hex(digits).filter(|bytes| !bytes.is_empty());
    let bytes = bytes.ok_or(format!("Invalid delimiter '{digits}': invalid hex format"))?;
    Ok(bytes.iter().filter_map(|byte| char::from_u32((*byte as i8 as u16).into())).collect::<String>().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Config, Flavour};

    #[test]
    fn the_servers_decode_separators_differently() {
        for (text, doris, starrocks) in [
            (r"\x0d0a", Some("\r\n"), Some("\r\n")),
            (r"\x0d\x0a", Some("\r\n"), None),
            (r"\r\n", Some("\r\n"), Some("\\r\n")),
            ("0x01", Some("0x01"), Some("\x01")),
            (r"a\x01", Some(r"a\x01"), Some(r"a\x01")),
            (r"\x1", None, None),
            (r"\xa7", Some("\u{ffa7}"), Some("\u{ffa7}")),
        ] {
            assert_eq!(doris_separator(text).ok(), doris.map(Vec::from), "{text}");
            assert_eq!(
                starrocks_separator(text, Config::new(Flavour::StarRocks).release()).ok(),
                starrocks.map(Vec::from),
                "{text}"
            );
        }
    }
}
