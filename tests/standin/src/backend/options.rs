//! Load headers, read as each server reads them.

use crate::format::Dialect;
use crate::format::compression::Codec;
use crate::format::json::{JsonOptions, Path};
use crate::http::Head;
use crate::release::Release;
use crate::sql::{Expression, Parser};
use crate::store::{KeyKind, Schema};
use crate::{Config, Flavour};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Csv,
    Json,
    /// Kept whole. A format with magic bytes is read as a file, so it needs `Content-Length`.
    Opaque {
        magic: &'static str,
    },
}

pub(super) fn encoding(head: &Head, release: Release) -> Result<(Format, Option<Codec>), String> {
    let format = head.get("format").unwrap_or("csv").to_ascii_lowercase();
    if release.is_doris() {
        doris_encoding(head, release, &format).map_err(|why| release.flavour.error("DATA_FILE_TYPE_ERROR", &why))
    } else {
        starrocks_encoding(head, release, &format)
    }
}

fn doris_encoding(head: &Head, release: Release, format: &str) -> Result<(Format, Option<Codec>), String> {
    let name = head.get("compress_type").map(str::to_ascii_lowercase);
    let codec = match name.as_deref() {
        Some("gz") => Some(Codec::Gzip),
        Some("deflate") => Some(Codec::Zlib),
        Some("bz2") => Some(Codec::Bzip2),
        Some("lz4") => Some(Codec::Lz4Frame),
        Some("zstd") if release.doris_since(4, 0) => Some(Codec::Zstd),
        Some("lz4_block" | "snappy_block" | "lzo" | "lzop") => Some(Codec::Unmodelled),
        _ => None,
    };
    match format {
        "csv" | "csv_with_names" | "csv_with_names_and_types" | "hive_text" if name.is_some() == codec.is_some() => {
            Ok((Format::Csv, codec))
        }
        "json" if name.is_some() && release.version < (3, 0, 5) => {
            Err("compress data of JSON format is not supported.".to_owned())
        }
        "json" => Ok((Format::Json, codec)),
        "parquet" => Ok((Format::Opaque { magic: "PAR1" }, None)),
        "orc" => Ok((Format::Opaque { magic: "ORC" }, None)),
        "arrow" => Ok((Format::Opaque { magic: "" }, None)),
        _ => Err(format!("unknown data format, format={format}")),
    }
}

fn starrocks_encoding(head: &Head, release: Release, format: &str) -> Result<(Format, Option<Codec>), String> {
    let name = match (head.get("compression"), head.get("content-encoding")) {
        // The trap: the compressed bytes are then parsed as JSON.
        _ if release.version < (3, 2, 7) => None,
        (Some(_), Some(_)) => {
            return Err("Invalid headers: only one of content-encoding and compression can be set".to_owned());
        }
        (compression, content_encoding) => compression.or(content_encoding).map(str::to_ascii_lowercase),
    };
    let json_codec = match name.as_deref() {
        None => None,
        Some("gzip") => Some(Codec::Gzip),
        Some("zlib" | "deflate") => Some(Codec::Zlib),
        Some("bzip2") => Some(Codec::Bzip2),
        Some("lz4_frame") => Some(Codec::Lz4Frame),
        Some("zstd") => Some(Codec::Zstd),
        Some("lz4" | "snappy") => Some(Codec::Unmodelled),
        Some(name) => return Err(format!("Unsupported compression type: {name}")),
    };
    Ok(match format {
        "json" => (Format::Json, json_codec),
        "csv" => (Format::Csv, None),
        "gzip" => (Format::Csv, Some(Codec::Gzip)),
        "deflate" => (Format::Csv, Some(Codec::Zlib)),
        "bzip2" => (Format::Csv, Some(Codec::Bzip2)),
        "lz4" => (Format::Csv, Some(Codec::Lz4Frame)),
        "zstd" => (Format::Csv, Some(Codec::Zstd)),
        _ => return Err(format!("unknown data format, format={format}")),
    })
}

/// Checks the framing, and the limits that apply to a declared length.
pub(super) fn check_size(head: &Head, config: &Config, format: Format) -> Result<(), String> {
    let flavour = config.flavour;
    let length = match (head.content_length(), head.is_chunked()) {
        (None, false) if flavour == Flavour::Doris => {
            return Err(flavour.error("INVALID_ARGUMENT", "content_length is empty and transfer-encoding!=chunked, please set content_length or transfer-encoding=chunked"));
        }
        (Some(_), true) if flavour == Flavour::Doris => {
            return Err(
                flavour.error("INVALID_ARGUMENT", "please do not set both content_length and transfer-encoding")
            );
        }
        (length, _) => length.unwrap_or(0),
    };
    let lifts_json_limit = head.is_true(if flavour.is_doris() { "read_json_by_line" } else { "ignore_json_size" });
    let text = if format == Format::Json && !lifts_json_limit && length > config.json_bytes_max {
        let limit = config.json_bytes_max;
        let old = format!("The size of this batch exceed the max size [{limit}] of json type data [{length}]");
        flavour.pick(
            format!("json body size {length} exceed BE's conf `streaming_load_json_max_mb` {limit}"),
            old.clone(),
            old,
        )
    } else if length > config.body_bytes_max {
        let limit = config.body_bytes_max;
        flavour.pick(
            format!("body size {length} exceed BE's conf `streaming_load_max_mb` {limit}"),
            format!("body exceed max size: {limit}, data: {length}"),
            format!("body size {length} exceed limit: {limit}"),
        )
    } else {
        return Ok(());
    };
    Err(flavour.error("EXCEEDED_LIMIT", &text))
}

pub(super) fn timeout(head: &Head, flavour: Flavour) -> Result<Duration, String> {
    let seconds = head.get("timeout").map_or(Some(flavour.pick(259_200, 600, 600)), |text| text.parse().ok());
    let seconds = seconds.filter(|seconds| (1..=259_200).contains(seconds));
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| flavour.error("INVALID_ARGUMENT", "Invalid timeout, it should be between 1 and 259200 seconds"))
}

pub(super) fn is_partial_update(head: &Head, flavour: Flavour) -> bool {
    if flavour.is_doris() {
        head.is_true("partial_columns")
            || head.get("unique_key_update_mode").is_some_and(|mode| mode.eq_ignore_ascii_case("UPDATE_FIXED_COLUMNS"))
    } else {
        head.is_true("partial_update")
    }
}

/// Where a table column gets its value.
pub(super) enum Source {
    Field(usize),
    Derived(Expression),
    Default,
}

/// A load's plan.
pub(super) struct Options {
    pub schema: Arc<Schema>,
    pub format: Format,
    pub codec: Option<Codec>,
    pub is_chunked: bool,
    pub dialect: Dialect,
    pub json: JsonOptions,
    /// The names of a record's fields, table columns or not.
    pub fields: Vec<String>,
    /// One for each table column.
    pub sources: Vec<Source>,
    pub condition: Option<Expression>,
    pub deletes_when: Option<Expression>,
    pub sequence_column: Option<usize>,
    pub is_partial_update: bool,
    pub partitions: Vec<String>,
    pub is_strict: bool,
    pub max_filter_ratio: f64,
}

impl Options {
    pub fn plan(
        head: &Head,
        release: Release,
        (format, codec): (Format, Option<Codec>),
        schema: Arc<Schema>,
    ) -> Result<Options, String> {
        let flavour = release.flavour;
        let is_partial_update = is_partial_update(head, flavour);
        if is_partial_update
            && !matches!((flavour.is_doris(), schema.keys), (true, KeyKind::Unique) | (false, KeyKind::Primary))
        {
            return Err(if flavour.is_doris() {
                "Only unique key merge on write support partial update"
            } else {
                "Only primary key table support partial update"
            }
            .to_owned());
        }
        let Columns { fields, derived } = Columns::parse(head.get("columns"), &schema)?;
        let sources = sources(&schema, &fields, &derived, is_partial_update)?;
        let is_known =
            |name: &str| schema.position(name).is_some() || fields.iter().any(|field| field.eq_ignore_ascii_case(name));
        let expression = |name| head.get(name).map(|text| Parser::new(text)?.whole_expression()).transpose();
        let condition = expression("where")?;
        let deletes_when = match head.get("merge_type").map(str::to_ascii_uppercase).as_deref() {
            _ if !flavour.is_doris() => {
                starrocks_operation(&fields, &derived).filter(|_| schema.keys == KeyKind::Primary)
            }
            None | Some("APPEND") => None,
            _ if schema.keys != KeyKind::Unique => {
                return Err("load by MERGE or DELETE is only supported in unique tables.".to_owned());
            }
            Some("DELETE") => Some(Expression::Literal(Some("1".to_owned()))),
            Some("MERGE") => Some(expression("delete")?.ok_or("Excepted DELETE ON clause when merge type is MERGE.")?),
            Some(other) => return Err(format!("Invalid merge type {other}")),
        };
        for expression in derived.iter().map(|(_, expression)| expression).chain(&condition).chain(&deletes_when) {
            expression.check_names(&is_known)?;
        }
        let sequence = match flavour.is_doris() {
            true => head.get("function_column.sequence_col").or(schema.property("function_column.sequence_col")),
            false => head.get("merge_condition"),
        };
        if sequence.is_none() && schema.property("function_column.sequence_type").is_some() {
            return Err("Table has sequence column, need to specify the sequence column".to_owned());
        }
        let partitions: Vec<String> =
            head.get("partitions").iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect();
        if let Some(name) = partitions.iter().find(|name| schema.partitions.iter().all(|(known, _)| known != *name)) {
            return Err(format!("Unknown partition '{name}' in table"));
        }
        if head.get("strict_mode").is_some_and(|value| !value.eq_ignore_ascii_case("false"))
            && !head.is_true("strict_mode")
        {
            return Err("Invalid strict mode format. Must be bool type".to_owned());
        }
        let dialect =
            if flavour.is_doris() { doris_dialect(head, release)? } else { starrocks_dialect(head, release)? };
        Ok(Options {
            format,
            codec,
            is_chunked: head.is_chunked(),
            json: json_options(head, release, &dialect)?,
            dialect,
            sources,
            condition,
            deletes_when,
            sequence_column: sequence
                .map(|name| schema.position(name).ok_or(format!("Unknown column '{name}'")))
                .transpose()?,
            is_partial_update,
            partitions,
            is_strict: head.is_true("strict_mode"),
            max_filter_ratio: head.get("max_filter_ratio").and_then(|ratio| ratio.parse().ok()).unwrap_or(0.0),
            fields,
            schema,
        })
    }
}

/// The `columns` header.
#[derive(Default)]
struct Columns {
    fields: Vec<String>,
    derived: Vec<(String, Expression)>,
}

impl Columns {
    fn parse(header: Option<&str>, schema: &Schema) -> Result<Columns, String> {
        let mut columns = Columns::default();
        if let Some(header) = header {
            let mut parser = Parser::new(header)?;
            parser.list(|parser| {
                let name = parser.name()?;
                if parser.eat("=") {
                    columns.derived.push((name, parser.expression()?));
                } else if columns.fields.iter().any(|field| field.eq_ignore_ascii_case(&name)) {
                    return Err(format!("Duplicate column: {name}"));
                } else {
                    columns.fields.push(name);
                }
                Ok(())
            })?;
            parser.end()?;
        }
        if columns.fields.is_empty() {
            columns.fields = schema.columns.iter().map(|column| column.name.clone()).collect();
        }
        Ok(columns)
    }
}

fn sources(
    schema: &Schema,
    fields: &[String],
    derived: &[(String, Expression)],
    is_partial_update: bool,
) -> Result<Vec<Source>, String> {
    let sources = schema.columns.iter().map(|column| {
        let name = &column.name;
        if let Some((_, expression)) = derived.iter().find(|(target, _)| target.eq_ignore_ascii_case(name)) {
            Ok(Source::Derived(expression.clone()))
        } else if let Some(position) = fields.iter().position(|field| field.eq_ignore_ascii_case(name)) {
            Ok(Source::Field(position))
        } else if is_partial_update && column.is_key {
            Err(format!("Partial update should include all key columns, missing: {name}"))
        } else if !is_partial_update && !column.nullable && column.default.is_none() {
            Err(format!("Column has no default value. column: {name}"))
        } else {
            Ok(Source::Default)
        }
    });
    sources.collect()
}

/// The condition that the pseudo column `__op` stands for.
fn starrocks_operation(fields: &[String], derived: &[(String, Expression)]) -> Option<Expression> {
    match derived.iter().find(|(name, _)| name == "__op") {
        Some((_, Expression::Literal(Some(word)))) if word.eq_ignore_ascii_case("delete") => {
            Some(Expression::Literal(Some("1".to_owned())))
        }
        Some((_, expression)) => Some(expression.clone()),
        None => fields.iter().find(|name| *name == "__op").cloned().map(Expression::Name),
    }
}

fn json_options(head: &Head, release: Release, dialect: &Dialect) -> Result<JsonOptions, String> {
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

fn doris_dialect(head: &Head, release: Release) -> Result<Dialect, String> {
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

fn starrocks_dialect(head: &Head, release: Release) -> Result<Dialect, String> {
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
    if digits.is_empty() || !digits.len().is_multiple_of(2) || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Err(format!("Invalid delimiter '{digits}': invalid hex format"));
    }
    let bytes = (0..digits.len()).step_by(2).filter_map(|at| u8::from_str_radix(&digits[at..at + 2], 16).ok());
    Ok(bytes.filter_map(|byte| char::from_u32((byte as i8 as u16).into())).collect::<String>().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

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
