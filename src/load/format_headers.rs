//! Reading the load headers that describe a file, which the loader applies itself.

use crate::format::Stated;
use crate::input::Codec;
use crate::problem::{Cause, Problem};
use crate::schema::read_separator;
use crate::server::Options;

const FORMATS: &str = "csv, csv_with_names, csv_with_names_and_types, json, parquet, orc, arrow or hive_text";

/// Takes the headers that describe the file out of `options`.
pub fn take_stated(options: &mut Options) -> Result<Stated, Problem> {
    let separator = r"text, or hex such as \x01";
    let one_byte = |value: &str| match *read_separator(value)? {
        [byte] if byte.is_ascii() => Some(byte),
        _ => None,
    };
    let mut stated = Stated {
        compress_type: options.take_parsed(
            "compress_type",
            "gz, lz4, zstd, deflate, bz2, lzo, lzop, lz4_block or snappy_block",
            Codec::named,
        )?,
        column_separator: options.take_parsed("column_separator", separator, read_separator)?,
        line_delimiter: options.take_parsed("line_delimiter", separator, read_separator)?,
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
