//! Files that go to the server whole, since the loader cannot look into them.

use super::clues::Clues;
use super::inspection::Inspection;
use crate::format::error::{FormatError, unclear};
use crate::format::readings::Readings;
use crate::format::shape::{Shape, Syntax, Whole};
use crate::format::stated::Dialect;

pub fn inspect_whole(format: &str, clues: &Clues<'_>) -> Result<Inspection, FormatError> {
    let Clues { stated, sample, .. } = *clues;
    let needs_reading = [
        (
            stated.skip_lines.is_some_and(|count| count > 0) || stated.header_row == Some(true),
            "remove header lines from",
        ),
        (
            stated.enclose.iter().flatten().next().is_some()
                || stated.escape.is_some()
                || stated.dialect.is_some_and(|dialect| dialect != Dialect::Plain),
            "read quotes and escapes in",
        ),
        ([stated.trim_space, stated.trim_double_quotes].contains(&Some(true)), "trim the values of"),
        (!stated.null.is_empty(), "find NULL values in"),
        (stated.encoding.is_some(), "convert the encoding of"),
        (format == "json" && stated.strip_outer_array == Some(true), "split an array in"),
    ];
    let is_text = matches!(format, "csv" | "json" | "hive_text");
    if let Some((_, work)) = needs_reading.iter().find(|(needed, _)| *needed && is_text) {
        let (kind, remedy) =
            sample.codec.map_or((format, "load it as csv"), |codec| (codec.name(), "decompress it, or pipe it in"));
        return Err(unclear(format!(
            "a {kind} file goes to the server whole, so the loader cannot {work} it; {remedy}"
        )));
    }
    if sample.codec.is_some()
        && format == "csv"
        && stated.infer
        && stated.header_row.is_none()
        && stated.format.is_none()
    {
        return Err(unclear(
            "this compressed file goes to the server whole, so its separator, quotes and header row cannot be seen; \
                 pipe it in decompressed, or state -H format:csv if it is unquoted and has no header row",
        ));
    }
    let reads_values = stated.decimal.is_some() || !stated.date_formats.is_empty() || !stated.column_map.is_empty();
    if reads_values || stated.filename_column.is_some() {
        return Err(unclear(
            "this file goes to the server whole, so --column, --filename-column, --decimal and --date-format cannot apply",
        ));
    }
    if let Some(column) = clues.from_name.first().filter(|_| stated.columns.is_none() && !stated.trusts_server_casts) {
        return Err(unclear(format!(
            "this file goes to the server whole, so its folder cannot feed {column}; \
                 name its fields with -H columns:, and set {column} there if it lacks that one"
        )));
    }
    let whole = Whole {
        format: format.to_owned(),
        codec: sample.codec,
        separator: stated.column_separator.clone().unwrap_or(b"\t".to_vec()),
        delimiter: stated.line_delimiter.clone().unwrap_or(b"\n".to_vec()),
    };
    let shape = Shape {
        syntax: Syntax::Whole(whole),
        fields: Vec::new(),
        columns: stated.columns.clone(),
        readings: Readings::default(),
    };
    Ok(Inspection { shape, start: 0, wire_level: 0, how: String::new(), cautions: Vec::new() })
}
