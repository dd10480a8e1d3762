//! Deciding from the start of a file how to read it, and stopping if that already shows a fault.

use std::sync::Arc;

use super::caution::about_unchecked;
use super::clues::Clues;
use super::first_records::check_first_records;
use super::inspection::Inspection;
use super::json::{inspect_json, looks_like_json};
use super::not_text::check_is_text;
use super::text::inspect_text;
use super::whole::inspect_whole;
use crate::format::block::{Checks, Depth};
use crate::format::columns::Columns;
use crate::format::error::FormatError;
use crate::format::sample::{BYTE_ORDER_MARK, Sample};
use crate::format::stated::Dialect;

#[derive(Clone, Default)]
pub struct Inspector {
    pub columns: Arc<Columns>,
    pub checks_utf8: bool,
    /// Whether the load goes on without a record that can be set aside.
    pub tolerates_bad_records: bool,
    pub sets_values_aside: bool,
}

impl Inspector {
    pub fn checks(&self, depth: Depth) -> Checks<'_> {
        Checks { depth, utf8: self.checks_utf8, columns: &self.columns, sets_values_aside: self.sets_values_aside }
    }

    /// `None` asks for a longer sample.
    pub fn inspect(&self, sample: &Sample<'_>) -> Result<Option<Inspection>, FormatError> {
        let clues = &Clues::new(&self.columns, sample);
        let start = if sample.bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let inspection = match self.format(clues, start)? {
            "csv" if sample.codec.is_none() => inspect_text(clues, start)?,
            "json" if sample.codec.is_none() => inspect_json(clues, start)?,
            format => Some(inspect_whole(format, clues)?),
        };
        let Some(mut inspection) = inspection else { return Ok(None) };
        if !inspection.shape.is_whole() {
            check_first_records(&mut inspection, sample, self.checks(Depth::Records), self.tolerates_bad_records)?;
        }
        inspection.cautions.extend(about_unchecked(clues.columns, &inspection.shape));
        Ok(Some(inspection))
    }

    fn format(&self, clues: &Clues<'_>, start: usize) -> Result<&str, FormatError> {
        let (stated, sample, bytes) = (&self.columns.stated, clues.sample, clues.sample.bytes);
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
        let says_text = stated.column_separator.is_some()
            || stated.enclose.is_some()
            || stated.skip_lines.is_some()
            || stated.dialect.is_some_and(|dialect| dialect != Dialect::Plain);
        Ok(match binary {
            _ if !stated.infer => "csv",
            Some((name, _)) => name,
            None if bytes.starts_with(b"PAR1") && sample.has_extension(&["parquet"]) => "parquet",
            None if says_text && !says_json => "csv",
            None if says_json
                || sample.has_extension(&["json", "jsonl", "ndjson"])
                || looks_like_json(clues, &bytes[start..])? =>
            {
                "json"
            }
            None => "csv",
        })
    }
}
