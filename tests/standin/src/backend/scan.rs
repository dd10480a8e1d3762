//! From a complete body to table rows: reading, mapping, casting and filtering.

use super::options::{Format, Options, Source};
use crate::exchange::Exchange;
use crate::format::compression::{Frames, decompress};
use crate::format::doris_csv::{self, Rules};
use crate::format::json::JsonReader;
use crate::format::{Record, starrocks_csv};
use crate::store::{Batch, Column, Type};
use crate::{Config, Flavour, Row};
use serde_json::{Value, json};

const ERRORS_LOGGED_MAX: usize = 50;

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub loaded: u64,
    pub filtered: u64,
    pub unselected: u64,
}

impl Counts {
    pub fn fields(self) -> [(&'static str, Value); 4] {
        [
            ("NumberTotalRows", json!(self.loaded + self.filtered + self.unselected)),
            ("NumberLoadedRows", json!(self.loaded)),
            ("NumberFilteredRows", json!(self.filtered)),
            ("NumberUnselectedRows", json!(self.unselected)),
        ]
    }
}

#[derive(Default)]
pub(super) struct Scanned {
    pub batch: Batch,
    pub counts: Counts,
    /// The reason and the source of the first filtered rows.
    errors: Vec<(String, String)>,
}

pub(super) fn scan(body: &[u8], options: &Options, config: &Config) -> Result<Scanned, String> {
    let flavour = config.flavour;
    let is_whole_document =
        flavour.is_doris() && options.format == Format::Json && options.json.line_delimiter.is_none();
    let frames = match options.format {
        _ if flavour.is_doris() => Frames::AllEvenIfCutOff,
        Format::Json => Frames::First,
        _ => Frames::AllButShortTail,
    };
    // In Doris only the line reader decompresses.
    let codec = options.codec.filter(|_| !is_whole_document);
    let plain = codec
        .map(|codec| decompress(body, codec, frames))
        .transpose()
        .map_err(|why| flavour.error("INTERNAL_ERROR", &why))?;
    let body = plain.as_deref().unwrap_or(body);

    let mut scanned = Scanned::default();
    scanned.batch.sequence_column = options.sequence_column;
    scanned.batch.updated_columns = options
        .is_partial_update
        .then(|| (0..options.sources.len()).filter(|&at| !matches!(options.sources[at], Source::Default)).collect());
    let emit = &mut |record: Record| scanned.add(record, options, flavour);
    match options.format {
        Format::Csv if flavour.is_doris() => doris_csv::read(
            body,
            &options.dialect,
            if config.version >= (3, 0, 6) { Rules::Current } else { Rules::Old },
            emit,
        ),
        Format::Csv => starrocks_csv::read(body, &options.dialect, emit),
        // These readers take `Content-Length` for the size, and so find nothing.
        Format::Json if is_whole_document && options.is_chunked && flavour == Flavour::Doris2023 => {}
        Format::Opaque { magic } if body.is_empty() || (options.is_chunked && !magic.is_empty()) => {}
        Format::Json => {
            let default = |name| {
                options
                    .schema
                    .position(name)
                    .filter(|_| flavour.is_doris())
                    .and_then(|at| options.schema.columns[at].default.clone())
            };
            let fields: Vec<_> = options.fields.iter().map(|name| (name.clone(), default(name))).collect();
            let reader = JsonReader { options: &options.json, fields: &fields };
            if flavour.is_doris() { reader.read_as_doris(body, emit) } else { reader.read_as_starrocks(body, emit)? }
        }
        Format::Opaque { magic } => {
            if !body.starts_with(magic.as_bytes()) || (magic == "PAR1" && !body[4..].ends_with(b"PAR1")) {
                return Err(flavour.error("CORRUPTION", &format!("Invalid magic number in file, expected {magic}")));
            }
            scanned.batch.file = Some(body.to_vec());
            scanned.counts.loaded = config.rows_per_opaque_body;
        }
    }
    Ok(scanned)
}

impl Scanned {
    fn add(&mut self, record: Record, options: &Options, flavour: Flavour) {
        match record.fields.and_then(|fields| map(&fields, options, flavour)) {
            Ok(Some((row, deletes))) => {
                self.batch.deletes.extend(deletes.then_some(self.batch.rows.len()));
                self.batch.rows.push(row);
                self.counts.loaded += 1;
            }
            Ok(None) => self.counts.unselected += 1,
            Err(reason) => {
                self.counts.filtered += 1;
                if self.errors.len() < ERRORS_LOGGED_MAX {
                    self.errors.push((reason, String::from_utf8_lossy(record.source).into_owned()));
                }
            }
        }
    }

    /// Whether the rows may be committed.
    pub fn verdict(&self, options: &Options, config: &Config) -> Result<(), String> {
        let Counts { loaded, filtered, .. } = self.counts;
        if filtered > 0 && filtered as f64 / (loaded + filtered) as f64 > options.max_filter_ratio {
            Err(config.flavour.error("DATA_QUALITY_ERROR", "too many filtered rows"))
        } else if loaded == 0 && config.empty_load_as_error && !config.flavour.is_doris() {
            Err(match config.version {
                (..=2, ..) => "all partitions have no load data",
                (3, ..) => "No partitions have data available for loading",
                _ => "No rows were imported from upstream",
            }
            .to_owned())
        } else {
            Ok(())
        }
    }

    pub fn first_error(&self) -> Option<String> {
        self.errors.first().map(|(reason, source)| format!("{reason}. Src line: {source}"))
    }

    /// Writes the error log, if there is anything to put in it, and returns its URL.
    pub fn publish_errors(&self, exchange: &Exchange) -> Option<String> {
        self.errors.first()?;
        let is_doris = exchange.flavour.is_doris();
        let entries = self.errors.iter().map(|(reason, source)| match is_doris {
            true => format!("Reason: {reason}. src line [{source}]; \n"),
            false => format!("Error: {reason}. Row: {source}\n"),
        });
        let authority = exchange.cluster.advertised_authority(exchange.node);
        let mut state = exchange.cluster.state();
        let file = format!("{}error_log_{}", if is_doris { "__shard_0/" } else { "" }, state.next_id());
        state.error_logs.insert(file.clone(), entries.collect());
        Some(format!("http://{authority}/api/_load_error_log?file={file}"))
    }
}

/// The row and whether it is a delete; `None` if `where` drops it; an error if it is filtered.
fn map(fields: &Row, options: &Options, flavour: Flavour) -> Result<Option<(Row, bool)>, String> {
    let (expected, found, schema) = (options.fields.len(), fields.len(), &options.schema);
    if expected != found {
        let relation = if found < expected { "less" } else { "more" };
        return Err(flavour.pick(
            format!("Column count mismatch: expected {expected}, but found {found}"),
            format!("actual column number in csv file is {relation} than schema column number.actual number: {found}, schema column number: {expected}"),
            format!("Target column count: {expected} doesn't match source value column count: {found}"),
        ));
    }
    let field = |name: &str| {
        options.fields.iter().position(|field| field.eq_ignore_ascii_case(name)).and_then(|at| fields[at].clone())
    };
    let mut row = Row::with_capacity(schema.columns.len());
    for (column, source) in schema.columns.iter().zip(&options.sources) {
        let cast = |text: &Option<String>| column.kind.cast(text.as_ref()?);
        row.push(match source {
            Source::Field(at) => match (&fields[*at], cast(&fields[*at])) {
                (Some(text), None) if options.is_strict => {
                    return Err(match flavour.is_doris() {
                        true => format!(
                            "column({}) value is incorrect while strict mode is true, src value is {text}",
                            column.name
                        ),
                        false => format!(
                            "The field (name = {}, pos = {at}) is out of range. Type: {}, Value: {text}",
                            column.name, column.type_name
                        ),
                    });
                }
                (_, value) => value,
            },
            Source::Derived(expression) => cast(&expression.evaluate(&field)),
            Source::Default => cast(&column.default),
        });
    }
    let named = |name: &str| schema.position(name).map_or_else(|| field(name), |at| row[at].clone());
    if options.condition.as_ref().is_some_and(|condition| !condition.holds(&named)) {
        return Ok(None);
    }
    let deletes = options.deletes_when.as_ref().is_some_and(|condition| condition.holds(&named));
    for ((column, source), value) in schema.columns.iter().zip(&options.sources).zip(&mut row) {
        if !matches!(source, Source::Default) {
            fit(value, column, flavour, options.is_strict)?;
        }
    }
    if !schema.has_partition_for(&row, &options.partitions) {
        return Err(if flavour.is_doris() {
            "no partition for this tuple"
        } else {
            "The row is out of partition ranges. Please add a new partition"
        }
        .to_owned());
    }
    Ok(Some((row, deletes)))
}

fn fit(value: &mut Option<String>, column: &Column, flavour: Flavour, is_strict: bool) -> Result<(), String> {
    let name = &column.name;
    match (value, column.kind) {
        (None, _) if !column.nullable && flavour.is_doris() => {
            Err(format!("column({name}) values is null while columns is not nullable"))
        }
        (None, _) if !column.nullable => Err(format!("NULL value in non-nullable column '{name}'")),
        (Some(text), Type::Text { bytes_max }) if text.len() > bytes_max => match flavour {
            Flavour::Doris if !is_strict => {
                while text.len() > bytes_max {
                    text.pop();
                }
                Ok(())
            }
            Flavour::StarRocks => {
                Err(format!("String '{text}' is too long. The max length of '{name}' is {bytes_max}"))
            }
            _ => Err(format!(
                "column_name[{name}], the length of input is too long than schema. schema length: {bytes_max}; actual length: {}",
                text.len()
            )),
        },
        _ => Ok(()),
    }
}
