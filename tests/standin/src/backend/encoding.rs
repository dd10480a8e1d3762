//! A body's format, compression and size, which a backend checks before it begins a transaction.

use crate::format::compression::Codec;
use crate::http::Head;
use crate::release::Release;
use crate::{Config, Flavour};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Csv,
    Json,
    /// Kept whole. A format with magic bytes is read as a file, so it needs `Content-Length`.
    Opaque {
        magic: &'static str,
    },
}

pub(super) fn of(head: &Head, release: Release) -> Result<(Format, Option<Codec>), String> {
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
