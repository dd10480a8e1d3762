//! Sorting sources by how their fields get names.

use super::parquet::{Declared, declared_by};
use super::scan::Scan;
use crate::bits::count_byte;
use crate::format::{FirstRow, FormatErrorKind, Outline, RECORD_BYTES_MAX, Sample, Syntax, outline};
use crate::input::{Encoding, Fill, Flow, Source};
use crate::problem::{Cause, Problem, excerpt, printable};

/// Shared among the sources, as there may be thousands.
const SAMPLES_BYTES: usize = 4 << 20;
const SAMPLE_BYTES_MIN: usize = 4 << 10;
const SAMPLE_BYTES_MAX: usize = 256 << 10;

#[derive(Default)]
pub struct Sorted<'a> {
    pub text: Vec<Source<'a>>,
    pub json: Vec<Source<'a>>,
    pub parquet: Vec<Source<'a>>,
    /// The different schemas of the Parquet files.
    pub declared: Vec<Declared>,
    /// The different header rows of the text.
    pub headers: Vec<Vec<String>>,
    /// The number of fields of the first text whose fields go by position.
    pub unnamed_width: Option<usize>,
    /// The different separators of one byte.
    pub separators: Vec<u8>,
}

pub fn sort<'a>(scan: Scan<'_>, sources: &[Source<'a>]) -> Result<Sorted<'a>, Problem> {
    let (mut sorted, mut doubts) = (Sorted::default(), Vec::new());
    let sample_bytes = (SAMPLES_BYTES / sources.len().max(1)).clamp(SAMPLE_BYTES_MIN, SAMPLE_BYTES_MAX);
    for source in sources {
        if let Some(declared) = declared_by(scan, source)? {
            sorted.parquet.extend(declared.has_rows.then(|| source.clone()));
            if !sorted.declared.contains(&declared) {
                sorted.declared.push(declared);
            }
            continue;
        }
        let Outline { shape, first_row, .. } = outline_of(scan, source, sample_bytes, false)?;
        match (&shape.syntax, first_row) {
            (Syntax::Text(_), None) => {}
            (Syntax::Text(text), Some(first_row)) => {
                if let [separator] = text.separator[..]
                    && !sorted.separators.contains(&separator)
                {
                    sorted.separators.push(separator);
                }
                sorted.text.push(source.clone());
                match first_row {
                    FirstRow::Header(names) => sorted.add_header(names),
                    FirstRow::Skipped(names) => {
                        sorted.unnamed_width.get_or_insert(names.len());
                        sorted.add_header(names);
                    }
                    FirstRow::Record(width) => _ = sorted.unnamed_width.get_or_insert(width),
                    FirstRow::Doubtful(values) => doubts.push((source, values)),
                }
            }
            (Syntax::Json(json), _) if json.by_path => {
                let why = "a table cannot be inferred through these jsonpaths; name their columns with -H columns:, and use no wildcard";
                return Err(source.problem(Cause::Data, why));
            }
            (Syntax::Json(_), _) => sorted.json.push(source.clone()),
            (Syntax::Whole(_) | Syntax::Parquet(_), _) => {
                return Err(source.problem(
                    Cause::Data,
                    format!("it is {shape}, so no table can be inferred from it; create one with `streamloader sql`"),
                ));
            }
        }
    }
    // Writers give a file without rows whatever types come to hand.
    let has_rows = !(sorted.parquet.is_empty() && sorted.text.is_empty() && sorted.json.is_empty());
    sorted.declared.retain(|declared| declared.has_rows || !has_rows);
    for (source, values) in doubts {
        if scan.settings.stated.columns.is_some() || sorted.headers.contains(&values) {
            continue;
        }
        // Once the names are known, a load's own checks tell a header from a record.
        if sorted.headers.iter().any(|names| names.len() == values.len()) {
            sorted.unnamed_width.get_or_insert(values.len());
            continue;
        }
        let row = excerpt(values.join(", ").as_bytes(), 120);
        return Err(source.problem(Cause::Data, format!(
            "the first row ({row}) may name the columns or be a record; pass --header-row, or --header-row=false to load it"
        )));
    }
    Ok(sorted)
}

impl Sorted<'_> {
    fn add_header(&mut self, names: Vec<String>) {
        if !self.headers.contains(&names) {
            self.headers.push(names);
        }
    }
}

/// `is_cut_off` says that the source is only the start of one.
pub fn outline_of(
    scan: Scan<'_>,
    source: &Source<'_>,
    mut wanted: usize,
    mut is_cut_off: bool,
) -> Result<Outline, Problem> {
    let settings = scan.settings;
    if (scan.interrupt)() {
        return Err(Problem::cancelled());
    }
    let (mut flow, mut bytes) = (Flow::open(source, None, settings.decoding, scan.interrupt, None)?, Vec::new());
    loop {
        let missing = wanted - bytes.len();
        let has_ended = flow.append_to(&mut bytes, missing).map_err(|error| source.unreadable(&error))? == Fill::Ended;
        let is_complete = has_ended && !is_cut_off;
        let codec = flow.codec.filter(|codec| !codec.is_decoded_here());
        let was_utf16 = flow.encoding.is_some_and(Encoding::is_utf16);
        let sample = Sample { name: &source.name, bytes: &bytes, is_complete, codec, was_utf16, rows_max: wanted >> 9 };
        let error = match outline(&settings.stated, settings.config.check_utf8, &sample) {
            Ok(Some(outline)) => return Ok(outline),
            Ok(None) if has_ended && std::mem::take(&mut is_cut_off) => continue,
            Ok(None) if !is_complete && wanted < RECORD_BYTES_MAX => {
                wanted = RECORD_BYTES_MAX.min(8 * wanted);
                continue;
            }
            Ok(None) => FormatErrorKind::TooLong.at(0),
            Err(error) => error,
        };
        let line = 1 + count_byte(&bytes[..error.at.min(bytes.len())], b'\n');
        let parts = [error.kind.to_string(), error.kind.remedy().to_string()];
        return Err(Cause::Data.says(format!(
            "{} line {line}: {}",
            printable(&source.name),
            parts.join("; ").trim_end_matches("; ")
        )));
    }
}
