//! What the way a feed has read its files so far says about how to read them now.

use std::mem::discriminant;
use std::path::Path;
use std::sync::Arc;

use crate::format::{Columns, Depth, Encoder, Inspector, Json, Layout, Position, Shape, Syntax};
use crate::input::{Decoding, Interrupt, Source, without_codec_ending};
use crate::ledger::{Ledger, RecordedFile};
use crate::load::batch::Run;
use crate::load::files::{may_arrive, name_of, rotated_from, source_of};
use crate::load::options::reading_options;
use crate::load::target::{Target, check_columns};
use crate::plan::{Catalog, Surveyor};
use crate::problem::{Cause, Problem, printable};
use crate::schema::quote_name;

pub struct Shapes<'a> {
    inspector: &'a Inspector,
    decoding: Decoding,
    interrupt: Interrupt,
    /// Of the table's column names and the options. A shape holds for as long as this does.
    pub hash: u32,
}

impl<'a> Shapes<'a> {
    pub fn new(run: &Run<'_>, table: &'a Target) -> Shapes<'a> {
        let settings = run.context.settings;
        let names = table.table().columns.iter().flat_map(|column| [&column.name, "\0"]).collect::<String>();
        let hash = crc32fast::hash((names + &reading_options(settings)).as_bytes());
        Shapes { inspector: &table.inspector, decoding: settings.decoding, interrupt: run.when_cancelled(), hash }
    }

    /// How to read what was added to a file. If the table or the options have changed, it is looked at afresh.
    pub fn of_known(&self, file: &RecordedFile, source: &Source<'static>, ledger: &Ledger) -> Result<Shape, Problem> {
        let (mut old, columns) = (ledger.history().shapes[file.shape].to_shape(), &self.inspector.columns);
        if file.columns == Some(self.hash) {
            return Ok(old);
        }
        if file.columns.is_some() {
            log::info!("the options or the table's columns have changed since {} was last read", printable(&file.name));
        }
        // Without a header row, fields keep the columns that they fed, wherever those are now.
        let is_by_place = !columns.are_stated() && matches!(&old.syntax, Syntax::Text(text) if text.header.is_empty());
        let is_table_known = !columns.table.columns.is_empty();
        let keeps_fields = is_by_place || !is_table_known;
        match self.afresh(source, &old) {
            Ok(Some(fresh)) if is_split_alike(&fresh, &old) && (!keeps_fields || fresh.fields == old.fields) => {
                return Ok(fresh);
            }
            Err(problem) if !keeps_fields || problem.cause != Cause::Data => return Err(problem),
            _ => {}
        }
        self.check_columns(&old, source)?;
        if is_by_place && is_table_known && !old.fields.is_empty() {
            let named = || old.fields.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(",");
            old.columns = old.columns.take().or_else(|| Some(named()));
        }
        Ok(old)
    }

    /// The open batch's ranges would be sent again as they were cut. If the table or the options have changed
    /// since, their records are left to the next batch, unless an earlier request may still arrive.
    pub fn drop_outdated_ranges(&self, ledger: &Ledger) -> Result<(), Problem> {
        let (history, mut outdated) = (ledger.history(), Vec::new());
        let Some(batch) = history.batch.as_ref().filter(|batch| batch.is_feed) else { return Ok(()) };
        let is_unsent = |number: u64| history.is_fixed(number) && !history.is_complete(number);
        for (&number, known) in history.ranges.iter().filter(|(number, _)| is_unsent(**number)) {
            let files = history.cuts[&number].iter().map(|piece| &history.files[&batch.files[piece.source]]);
            for file in files.filter(|file| file.columns != Some(self.hash)) {
                if !may_arrive(known) {
                    outdated.push((number, known.span));
                    break;
                }
                self.check_columns(&history.shapes[file.shape].to_shape(), &source_of(file, true))?;
            }
        }
        drop(history);
        outdated.into_iter().try_for_each(|(number, span)| ledger.give_up(number, span))
    }

    fn check_columns(&self, shape: &Shape, source: &Source<'_>) -> Result<(), Problem> {
        check_columns(&self.inspector.columns, shape, source, "name the column of each field with -H columns:")
    }

    /// The file keeps its format and its header row, and the records that it begins with are past judging.
    fn afresh(&self, source: &Source<'static>, old: &Shape) -> Result<Option<Shape>, Problem> {
        let columns = &self.inspector.columns;
        let mut stated = columns.stated.clone();
        match &old.syntax {
            Syntax::Json(_) => stated.format = Some("json".to_owned()),
            Syntax::Text(text) if text.header.is_empty() => stated.header_row = stated.header_row.or(Some(false)),
            _ => stated.header_row = stated.header_row.map(|_| true),
        }
        let columns = Arc::new(Columns::new(columns.table.clone(), stated, columns.zone.clone())?);
        let inspector =
            Inspector { columns, tolerates_bad_records: true, sets_values_aside: true, ..self.inspector.clone() };
        let (mut surveyor, alone) =
            (Surveyor::new(inspector, self.decoding, self.interrupt.clone()), Catalog::new(vec![source.clone()]));
        let is_read = surveyor.survey_file(&alone, 0, true)? || surveyor.survey_file(&alone, 0, false)?;
        Ok(is_read.then(|| alone.shape(0).clone()))
    }

    /// The shape of the feed's last file of this kind, if a bad first line has misled inference about a new one.
    /// That line must be one that is set aside, so that a header row is never loaded.
    pub fn despite_first_line(
        &self,
        source: &Source<'_>,
        head: &[u8],
        inferred: Option<&Shape>,
        ledger: &Ledger,
    ) -> Option<Shape> {
        let inferred_faults = match inferred {
            Some(shape) => self.faults_if_first_is_one(shape, source, head)?,
            None => usize::MAX,
        };
        let (history, columns) = (ledger.history(), &self.inspector.columns);
        let kind = kind_of(source.path()?);
        let is_model = |file: &&RecordedFile| file.has_records && kind_of(file.path.as_path()) == kind;
        let model = history.files.values().rev().find(is_model).filter(|file| file.columns == Some(self.hash))?;
        let shape = history.shapes[model.shape].to_shape();
        let fed_by_path = |name: &str| columns.fed_by_path(name).into_iter().map(|(column, _)| column);
        let may_be_header = |separator: &[u8]| {
            let line = String::from_utf8_lossy(head.split(|&byte| byte == shape.line_end()).next().unwrap_or_default());
            line.split(&*String::from_utf8_lossy(separator)).any(|name| columns.knows(name.trim().trim_matches('"')))
        };
        let has_no_header = match &shape.syntax {
            Syntax::Text(text) => {
                let has_header_in_doubt = may_be_header(&text.separator) || columns.stated.header_row == Some(true);
                text.header.is_empty()
                    && !has_header_in_doubt
                    && columns.stated.skip_lines.is_none_or(|count| count == 0)
            }
            syntax => matches!(syntax, Syntax::Json(Json { layout: Layout::Lines, .. })),
        };
        let fits = has_no_header && fed_by_path(&source.name).eq(fed_by_path(&model.name));
        (fits && self.faults_if_first_is_one(&shape, source, head)? <= inferred_faults).then_some(shape)
    }

    /// How many records of `head` would be set aside. `None` if the first would not, or the load would stop.
    fn faults_if_first_is_one(&self, shape: &Shape, source: &Source<'_>, head: &[u8]) -> Option<usize> {
        let records = &head[..shape.boundary(head, head.len(), true)?];
        let (wire, checks) = (shape.wire(1), self.inspector.checks(Depth::Records));
        let mut encoder = Encoder::new(shape, &wire, checks);
        encoder.begin_source(&source.name);
        let (mut position, mut faults) = (Position { offset: 0, starts_source: true, ends_source: false }, Vec::new());
        while position.offset < records.len() {
            let encoded = encoder.encode(records, &mut position, &mut |fault| {
                faults.extend(fault.kind.is_rejectable().then_some(fault.record.start));
                true
            });
            encoded.ok()?;
        }
        faults.contains(&0).then_some(faults.len())
    }
}

fn is_split_alike(one: &Shape, other: &Shape) -> bool {
    match (&one.syntax, &other.syntax) {
        (Syntax::Text(one), Syntax::Text(other)) => {
            one.separator == other.separator && one.delimiter == other.delimiter
        }
        (Syntax::Json(one), Syntax::Json(other)) => one.enclosed_at == other.enclosed_at,
        (one, other) => discriminant(one) == discriminant(other),
    }
}

/// Its extension, without what rotation and compression add.
fn kind_of(path: &Path) -> String {
    let name = name_of(path);
    let log = rotated_from(&name).unwrap_or_else(|| without_codec_ending(&name).to_owned());
    log.rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}
