//! From a complete body to a batch, its counts and its error log.

use super::convert::{Change, Converter, Filtered};
use super::encoding::Format;
use super::mapping::Update;
use super::options::{NewKeys, Options};
use crate::exchange::Exchange;
use crate::format::compression::{Frames, decompress};
use crate::format::doris_csv::{self, Rules};
use crate::format::json::JsonReader;
use crate::format::{Record, starrocks_csv};
use crate::store::{Batch, Sink};
use crate::{Config, Flavour, Row};
use serde_json::{Value, json};
use std::collections::HashSet;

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
    /// For the first filtered rows, the reason and what the log shows of the row.
    errors: Vec<(String, String)>,
    /// The table's keys, in a partial update.
    stored_keys: Option<HashSet<Row>>,
    /// What fails the load whatever the ratio.
    failure: Option<String>,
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
    let Options { table, caster, partitions, is_strict, .. } = options;
    scanned.stored_keys = (options.mapping.update != Update::WholeRows)
        .then(|| table.rows().iter().map(|row| table.key_of(row)).collect());
    let sink = Sink { table, config, caster, partitions, makes_partitions: true, is_strict: *is_strict };
    let converter = Converter { options, sink };
    let emit = &mut |record: Record| scanned.add(record, &converter);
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
            let reader = JsonReader::new(&options.json, &options.mapping.fields);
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
    if !flavour.is_doris() && options.sequence_column.is_some() && !scanned.batch.deletes.is_empty() {
        return Err("delete with condition column is not supported".to_owned());
    }
    scanned.failure.take().map_or(Ok(scanned), |why| Err(flavour.error("INTERNAL_ERROR", &why)))
}

impl Scanned {
    fn add(&mut self, record: Record, converter: &Converter) {
        let fields = record.fields.map_err(|reason| Filtered { reason, shown: None });
        match fields.and_then(|fields| converter.convert(&fields)) {
            Ok(Some(mut change)) => {
                if self.admits_key(&mut change, converter.options) {
                    self.store(change);
                }
            }
            Ok(None) => self.counts.unselected += 1,
            Err(Filtered { reason, shown }) => {
                self.counts.filtered += 1;
                if self.errors.len() < ERRORS_LOGGED_MAX {
                    self.errors.push((reason, shown.unwrap_or_else(|| String::from_utf8_lossy(record.source).into())));
                }
            }
        }
    }

    fn store(&mut self, Change { row, deletes, kept }: Change) {
        let position = self.batch.rows.len();
        self.batch.deletes.extend(deletes.then_some(position));
        self.batch.kept_columns.extend((!kept.is_empty()).then_some((position, kept)));
        self.batch.rows.push(row);
        self.counts.loaded += 1;
    }

    /// Decides the fate of a row of a partial update whose key is not in the table.
    fn admits_key(&mut self, change: &mut Change, Options { table, caster, new_keys, .. }: &Options) -> bool {
        if change.deletes || self.stored_keys.as_ref().is_none_or(|keys| keys.contains(&table.key_of(&change.row))) {
            return true;
        }
        match new_keys {
            // The trap: the error log says nothing of this row.
            NewKeys::Filter => self.counts.filtered += 1,
            NewKeys::Fail => self.failure = Some("Can't append new rows in partial update".to_owned()),
            NewKeys::Insert => {
                let kept = change.kept.iter().map(|at| (*at, &table.schema.columns[*at]));
                for (at, column) in kept.filter(|(_, column)| !column.is_optional()) {
                    if caster.release.is_doris() {
                        let name = &column.name;
                        self.failure =
                            Some(format!("the unmentioned column `{name}` should have default value or be nullable"));
                    }
                    // StarRocks stores the type's zero.
                    change.row[at] = caster.cast(&column.kind, if column.kind.is_text() { "" } else { "0" });
                }
            }
        }
        *new_keys == NewKeys::Insert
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
