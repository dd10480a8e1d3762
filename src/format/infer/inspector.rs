//! Deciding from the start of a file how to read it, and stopping if that already shows a fault.

use super::caution::about_text;
use super::header::find_header;
use super::inspection::Inspection;
use super::json::{inspect_json, looks_like_json};
use super::not_text::check_is_text;
use super::rows::read_rows;
use super::separator::{infer_dialect, separator_line};
use crate::format::block::{Checks, Depth, Position};
use crate::format::cast::Casts;
use crate::format::columns::Columns;
use crate::format::encoder::Encoder;
use crate::format::error::{FormatError, FormatErrorKind, unclear};
use crate::format::sample::{BYTE_ORDER_MARK, Sample};
use crate::format::shape::{Shape, Syntax, Whole};
use crate::format::stated::Stated;
use crate::format::text::watched_names;
use crate::schema::Column;

pub struct Inspector<'a> {
    stated: &'a Stated,
    columns: Columns,
    /// `strict_mode` as stated.
    strict: Option<bool>,
    checks_utf8: bool,
    tolerates_bad_records: bool,
}

impl<'a> Inspector<'a> {
    pub fn new(
        stated: &'a Stated,
        table: &[Column],
        strict: Option<bool>,
        checks_utf8: bool,
        tolerates_bad_records: bool,
    ) -> Inspector<'a> {
        Inspector { stated, columns: Columns::new(table, stated), strict, checks_utf8, tolerates_bad_records }
    }

    /// What to test a shape's values against, unless the user has accepted NULL for bad ones.
    pub fn casts(&self, shape: &Shape) -> Option<Casts> {
        (self.strict != Some(false)).then(|| self.columns.casts(&shape.fields, self.strict == Some(true)))
    }

    /// `None` asks for a longer sample.
    pub fn inspect(&self, sample: &Sample<'_>) -> Result<Option<Inspection>, FormatError> {
        let start = if sample.bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let format = self.format(sample, start)?;
        let inspection = match format {
            _ if sample.codec.is_some() => return self.whole(format, sample).map(Some),
            "csv" => self.text(sample, start)?,
            "json" => inspect_json(self.stated, &self.columns, sample, start)?,
            _ => return self.whole(format, sample).map(Some),
        };
        inspection.map(|inspection| self.check_first_records(inspection, sample)).transpose()
    }

    fn format(&self, sample: &Sample<'_>, start: usize) -> Result<&'a str, FormatError> {
        let (stated, bytes) = (self.stated, sample.bytes);
        let binary = [("parquet", &b"PAR1\x15"[..]), ("parquet", b"PAR1\x19"), ("orc", b"ORC")].into_iter().find(
            |(name, magic)| {
                // Text can start with these letters too, but is not binary after them.
                let rest_is_binary = || bytes.iter().take(256).any(|&byte| byte < 9 && byte != 1);
                bytes.starts_with(magic) && (rest_is_binary() || sample.name.ends_with(name))
            },
        );
        let looks_like_text = stated.format.as_deref().is_none_or(|format| matches!(format, "csv" | "json"));
        if looks_like_text && sample.codec.is_none() && self.checks_utf8 {
            check_is_text(bytes, stated)?;
        }
        if let Some(format) = &stated.format {
            return Ok(format);
        }
        let says_json =
            stated.jsonpaths.is_some() || stated.json_root.is_some() || stated.strip_outer_array == Some(true);
        let says_text = stated.column_separator.is_some() || stated.enclose.is_some() || stated.skip_lines.is_some();
        Ok(match binary {
            _ if !stated.infer => "csv",
            Some((name, _)) => name,
            None if bytes.starts_with(b"PAR1") && sample.has_extension(&["parquet"]) => "parquet",
            None if says_text && !says_json => "csv",
            None if says_json
                || sample.has_extension(&["json", "jsonl", "ndjson"])
                || looks_like_json(&self.columns, &bytes[start..])? =>
            {
                "json"
            }
            None => "csv",
        })
    }

    fn whole(&self, format: &str, sample: &Sample<'_>) -> Result<Inspection, FormatError> {
        let stated = self.stated;
        let needs_reading = [
            (
                stated.skip_lines.is_some_and(|count| count > 0) || stated.header_row == Some(true),
                "remove header lines from",
            ),
            (stated.enclose.iter().flatten().next().is_some() || stated.escape.is_some(), "read quotes and escapes in"),
            (stated.trim_space || stated.trim_double_quotes, "trim the values of"),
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
        let whole = Whole {
            format: format.to_owned(),
            codec: sample.codec,
            separator: stated.column_separator.clone().unwrap_or(b"\t".to_vec()),
            delimiter: stated.line_delimiter.clone().unwrap_or(b"\n".to_vec()),
        };
        let shape = Shape { syntax: Syntax::Whole(whole), fields: Vec::new(), columns: stated.columns.clone() };
        Ok(Inspection { shape, start: 0, wire_level: 0, header: "", cautions: Vec::new() })
    }

    fn text(&self, sample: &Sample<'_>, start: usize) -> Result<Option<Inspection>, FormatError> {
        let (declared, start) = separator_line(self.stated, sample.bytes, start);
        let mut text = infer_dialect(self.stated, declared, &self.columns, sample, start)?;
        let Some(header) = find_header(self.stated, &self.columns, &text, sample, start)? else { return Ok(None) };
        let width = header.fields.len();
        if self.stated.infer && width > 0 {
            let rows = read_rows(&text, sample, header.end);
            text.trailing_separator = 2 * rows.iter().filter(|row| row.is_padded(width)).count() > rows.len();
        }
        if self.stated.infer {
            text.header = watched_names(&text, &header.names);
            text.may_have_tail = self.stated.skip_lines.is_none() && text.could_be_spreadsheet();
        }
        let cautions = about_text(self.stated, &self.columns, &text, &header, sample);
        let note = match (header.by_name, header.end > start) {
            (true, _) => ", header row mapped by name",
            (false, true) => ", header skipped",
            (false, false) => ", no header row",
        };
        let shape =
            Shape { syntax: Syntax::Text(text), columns: self.columns.header(&header.fields), fields: header.fields };
        Ok(Some(Inspection { shape, start: header.end, wire_level: 0, header: note, cautions }))
    }

    /// Encodes the first records as a load would, which also shows what wire they need.
    fn check_first_records(&self, mut inspection: Inspection, sample: &Sample<'_>) -> Result<Inspection, FormatError> {
        let (shape, start) = (&inspection.shape, inspection.start);
        let records = &sample.bytes[start..];
        let length = if sample.is_complete {
            shape.records_end(records)
        } else {
            shape.boundary(records, records.len(), true).unwrap_or(0)
        };
        let data = &records[..length];
        let casts = self.casts(shape).filter(|casts| !casts.strict);
        let checks = Checks { depth: Depth::Records, utf8: self.checks_utf8, casts: casts.as_ref() };
        let mut level = 0;
        'levels: loop {
            let wire = shape.wire(level);
            let mut encoder = Encoder::new(shape, &wire, checks);
            let mut position = Position { offset: 0, starts_source: true, ends_source: sample.is_complete };
            while position.offset < data.len() {
                match encoder.encode(data, &mut position, &mut |_| self.tolerates_bad_records) {
                    Ok(_) => {}
                    Err(FormatError { kind: FormatErrorKind::Collision, .. }) => {
                        level = wire.level + 1;
                        continue 'levels;
                    }
                    Err(fault) => return Err(FormatError { at: start + fault.at, record: 0..0, ..fault }),
                }
            }
            break;
        }
        inspection.wire_level = level;
        Ok(inspection)
    }
}
