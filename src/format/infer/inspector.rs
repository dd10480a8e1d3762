//! Deciding from the start of a file how to read it, and stopping if that already shows a fault.

use std::sync::Arc;

use super::caution::about_unchecked;
use super::clues::Clues;
use super::first_records::check_first_records;
use super::inspection::Inspection;
use super::json::{inspect_json, looks_like_json};
use super::not_text::check_is_text;
use super::parquet::{inspect_parquet, without_rows};
use super::siblings::Siblings;
use super::text::inspect_text;
use super::whole::inspect_whole;
use crate::format::block::{Checks, Depth};
use crate::format::columns::Columns;
use crate::format::error::{FormatError, unclear};
use crate::format::parquet::{Footer, SharedBytes};
use crate::format::sample::{BYTE_ORDER_MARK, Sample};
use crate::format::stated::Dialect;

#[derive(Clone, Default)]
pub struct Inspector {
    pub columns: Arc<Columns>,
    pub checks_utf8: bool,
    /// Whether the load goes on without a record that can be set aside.
    pub tolerates_bad_records: bool,
    pub sets_values_aside: bool,
    pub server_reads_parquet: bool,
    /// The most to hold of a stream that can only be read whole.
    pub held_bytes_max: u64,
}

impl Inspector {
    pub fn checks(&self, depth: Depth) -> Checks<'_> {
        Checks { depth, utf8: self.checks_utf8, columns: &self.columns, sets_values_aside: self.sets_values_aside }
    }

    /// A Parquet file is known by its start, but inspected by its footer.
    pub fn is_parquet(&self, sample: &Sample<'_>) -> bool {
        let stated = &self.columns.stated;
        let looks_so = || stated.infer && [b"PAR1", b"PARE"].iter().any(|magic| has_magic(sample, *magic, "parquet"));
        sample.codec.is_none() && stated.format.as_ref().map_or_else(looks_so, |format| format == "parquet")
    }

    /// Without a footer, the file is empty.
    pub fn inspect_parquet(
        &self,
        sample: &Sample<'_>,
        footer: Option<&Arc<Footer>>,
        file: &SharedBytes<'_>,
        siblings: &Siblings,
    ) -> Result<Inspection, FormatError> {
        let clues = &Clues::new(&self.columns, sample, siblings);
        let mut inspection = match footer.filter(|footer| footer.rows() > 0) {
            None => return Ok(without_rows()),
            Some(_) if self.server_reads_parquet && clues.stated.trusts_server_casts => {
                inspect_whole("parquet", clues)?
            }
            Some(footer) => inspect_parquet(footer, file, clues).map_err(unclear)?,
        };
        inspection.cautions.extend(about_unchecked(clues.columns, &inspection.shape));
        Ok(inspection)
    }

    /// `None` asks for a longer sample.
    pub fn inspect(&self, sample: &Sample<'_>) -> Result<Option<Inspection>, FormatError> {
        self.inspect_among(sample, &Siblings::default())
    }

    /// The same, for one of several sources.
    pub fn inspect_among(&self, sample: &Sample<'_>, siblings: &Siblings) -> Result<Option<Inspection>, FormatError> {
        let clues = &Clues::new(&self.columns, sample, siblings);
        let start = if sample.bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let inspection = match self.format(clues, start)? {
            "csv" if sample.codec.is_none() => inspect_text(clues, start)?,
            "json" if sample.codec.is_none() => inspect_json(clues, start)?,
            format => Some(inspect_whole(format, clues)?),
        };
        let Some(mut inspection) = inspection else { return Ok(None) };
        if !inspection.shape.is_whole() {
            check_first_records(&mut inspection, clues, self.checks(Depth::Records), self.tolerates_bad_records)?;
        }
        inspection.cautions.extend(about_unchecked(clues.columns, &inspection.shape));
        Ok(Some(inspection))
    }

    fn format(&self, clues: &Clues<'_>, start: usize) -> Result<&str, FormatError> {
        let (stated, sample, bytes) = (&self.columns.stated, clues.sample, clues.sample.bytes);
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
        Ok(match () {
            () if !stated.infer => "csv",
            () if has_magic(sample, b"ORC", "orc") => "orc",
            () if says_text && !says_json => "csv",
            () if says_json
                || sample.has_extension(&["json", "jsonl", "ndjson"])
                || looks_like_json(clues, &bytes[start..])? =>
            {
                "json"
            }
            () => "csv",
        })
    }
}

/// Text can start with these letters too, but is not binary after them.
fn has_magic(sample: &Sample<'_>, magic: &[u8], extension: &str) -> bool {
    let is_binary = || sample.bytes.iter().take(256).any(|&byte| byte < 9 && byte != 1);
    sample.bytes.starts_with(magic) && (is_binary() || sample.name.ends_with(extension))
}
