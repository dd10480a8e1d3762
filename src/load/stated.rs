//! Gathering what the headers and the settings say about reading the input, which the loader applies itself.

use super::config::Config;
use crate::format::{Stated, Update};
use crate::input::Codec;
use crate::problem::{Cause, Problem};
use crate::schema::read_separator;
use crate::server::Options;
use crate::value::DateFormat;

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
        trim_double_quotes: options.take_boolean("trim_double_quotes")?,
        trim_space: options.take_boolean("trim_space")?,
        columns: options.take("columns"),
        strip_outer_array: options.take_boolean("strip_outer_array")?,
        jsonpaths: options.get("jsonpaths").map(str::to_owned),
        json_root: options.get("json_root").map(str::to_owned),
        hidden_columns: options.get("hidden_columns").is_some(),
        update: update_of(options)?,
        has_delete_condition: options.get("merge_type").is_some_and(|kind| !kind.eq_ignore_ascii_case("append")),
        trusts_server_casts: options.boolean("strict_mode")? == Some(false),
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
            let unknown = || Cause::Settings.says(format!("the load header 'format' must be {FORMATS}, not '{other}'"));
            stated.compress_type = Some(Codec::named(other).ok_or_else(unknown)?);
            Some("csv".to_owned())
        }
    };
    stated.check_marks_differ()?;
    Ok(stated)
}

fn update_of(options: &Options) -> Result<Update, Problem> {
    let mode = options.get("unique_key_update_mode").map(str::to_ascii_uppercase);
    let only_deletes = options.get("merge_type").is_some_and(|kind| kind.eq_ignore_ascii_case("delete"));
    Ok(match (mode.as_deref(), options.boolean("partial_columns")?) {
        (Some("UPDATE_FLEXIBLE_COLUMNS"), _) => Update::Flexible,
        (Some("UPDATE_FIXED_COLUMNS"), _) | (None, Some(true)) => Update::Partial,
        (None, None) if !only_deletes => Update::Unstated,
        _ => Update::WholeRow,
    })
}

/// Adds the settings that no header states.
pub fn with_config(stated: Stated, config: &Config) -> Result<Stated, Problem> {
    let date_format = |(column, name): &(Option<String>, String)| {
        let unknown = || {
            Cause::Settings
                .says(format!("--date-format {name} gives no whole date; try %d/%m/%Y, unix, unix-ms or excel"))
        };
        DateFormat::named(name).map(|format| (column.clone(), format)).ok_or_else(unknown)
    };
    if !config.column_map.is_empty() && (stated.columns.is_some() || stated.jsonpaths.is_some()) {
        return Err(Cause::Settings
            .says("--column cannot be used with -H columns: or -H jsonpaths:, which say what feeds each column"));
    }
    Ok(Stated {
        header_row: config.header_row,
        null: [&stated.null[..], &config.nulls].concat(),
        infer: config.infer,
        empty_rows: config.empty_rows,
        dialect: config.dialect,
        prefers_plain: config.prefers_plain_text,
        decimal: config.decimal,
        date_formats: config.date_formats.iter().map(date_format).collect::<Result<_, _>>()?,
        round: config.round,
        column_map: config.column_map.clone(),
        filename_column: config.filename_column.clone(),
        ..stated
    })
}
