//! What the user said about the format. The loader applies these headers itself.

use serde::{Deserialize, Serialize};

use crate::input::Codec;
use crate::problem::{Cause, Problem};
use crate::server::Options;

const FORMATS: &str = "csv, csv_with_names, csv_with_names_and_types, json, parquet, orc, arrow or hive_text";

/// `None` is left to inference. A resume is refused if any of this has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stated {
    pub format: Option<String>,
    pub compress_type: Option<Codec>,
    pub column_separator: Option<Vec<u8>>,
    pub line_delimiter: Option<Vec<u8>>,
    /// One byte, or none to say that quotes are data.
    pub enclose: Option<Vec<u8>>,
    pub escape: Option<u8>,
    pub skip_lines: Option<usize>,
    pub trim_double_quotes: bool,
    pub trim_space: bool,
    pub columns: Option<String>,
    pub strip_outer_array: Option<bool>,
    pub jsonpaths: Option<String>,
    pub json_root: Option<String>,
    /// Fields beyond the table's columns are expected, so their number is unknown.
    pub hidden_columns: bool,
    pub header_row: Option<bool>,
    pub null: Vec<String>,
    pub encoding: Option<String>,
    pub infer: bool,
}

impl Stated {
    /// Takes the headers that describe the file out of `options`.
    pub fn take_from(options: &mut Options) -> Result<Stated, Problem> {
        let separator = r"text, or hex such as \x01";
        let one_byte = |value: &str| match *unescape(value)? {
            [byte] if byte.is_ascii() => Some(byte),
            _ => None,
        };
        let mut stated = Stated {
            compress_type: options.take_parsed(
                "compress_type",
                "gz, lz4, zstd, deflate, bz2, lzo, lzop, lz4_block or snappy_block",
                Codec::named,
            )?,
            column_separator: options.take_parsed("column_separator", separator, unescape)?,
            line_delimiter: options.take_parsed("line_delimiter", separator, unescape)?,
            enclose: options.take_parsed("enclose", "one character, or empty for no quoting", |value| {
                if value.is_empty() { Some(Vec::new()) } else { one_byte(value).map(|byte| vec![byte]) }
            })?,
            escape: options.take_parsed("escape", "one character", one_byte)?,
            skip_lines: options.take_parsed("skip_lines", "a number of lines", |value| value.parse().ok())?,
            trim_double_quotes: options.take_boolean("trim_double_quotes")?.unwrap_or(false),
            trim_space: options.take_boolean("trim_space")?.unwrap_or(false),
            columns: options.take("columns"),
            strip_outer_array: options.take_boolean("strip_outer_array")?,
            jsonpaths: options.get("jsonpaths").map(str::to_owned),
            json_root: options.get("json_root").map(str::to_owned),
            hidden_columns: options.get("hidden_columns").is_some(),
            ..Stated::default()
        };
        let by_line = options.take_boolean("read_json_by_line")? == Some(true);
        if options.take_boolean("empty_field_as_null")? == Some(true) {
            stated.null.push(String::new());
        }
        let format = options.take("format").map(|format| format.to_ascii_lowercase());
        stated.format = match format.as_deref() {
            None if by_line => Some("json".to_owned()),
            None | Some("csv" | "json" | "parquet" | "orc" | "arrow" | "hive_text") => format,
            Some(with_names @ ("csv_with_names" | "csv_with_names_and_types")) => {
                stated.skip_lines = Some(if with_names.ends_with("types") { 2 } else { 1 });
                Some("csv".to_owned())
            }
            // StarRocks names compressed CSV by its codec.
            Some(other) => {
                let unknown = || Cause::Settings.says(format!("the header 'format' must be {FORMATS}, not '{other}'"));
                stated.compress_type = Some(Codec::named(other).ok_or_else(unknown)?);
                Some("csv".to_owned())
            }
        };
        stated.check_marks_differ()?;
        Ok(stated)
    }

    fn check_marks_differ(&self) -> Result<(), Problem> {
        let separator = self.column_separator.as_deref().unwrap_or(b"\t");
        let delimiter = self.line_delimiter.as_deref().unwrap_or(b"\n");
        if self.column_separator.is_some() && super::bits::find(separator, delimiter).is_some() {
            return Err(
                Cause::Settings.says("column_separator holds the line delimiter, so no record could have two fields")
            );
        }
        let mut special = self.enclose.iter().flatten().copied().chain(self.escape);
        if special.any(|byte| byte == b'\r' || separator.contains(&byte) || delimiter.contains(&byte)) {
            return Err(
                Cause::Settings.says("enclose and escape must differ from the separator and the line delimiter")
            );
        }
        Ok(())
    }

    /// The first setting that differs, by the name that users know.
    pub fn first_difference(&self, other: &Stated) -> Option<String> {
        let (ours, theirs) = (serde_json::to_value(self).ok()?, serde_json::to_value(other).ok()?);
        ours.as_object()?.iter().find(|(name, value)| theirs[name] != **value).map(|(name, _)| name.clone())
    }
}

/// Reads a separator as either server would: all hex after `\x` or `0x`, else with C-like escapes.
fn unescape(value: &str) -> Option<Vec<u8>> {
    let lower = value.to_ascii_lowercase();
    if let Some(hex) = lower.strip_prefix(r"\x").or(lower.strip_prefix("0x")) {
        let hex = hex.replace(r"\x", "");
        let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        return (0..hex.len().max(1)).step_by(2).map(byte).collect();
    }
    let mut bytes = Vec::new();
    let mut rest = value.as_bytes();
    while !rest.is_empty() {
        let (byte, length) = match rest {
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', literal @ (b'\\' | b'\'' | b'"'), ..] => (*literal, 2),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}
