//! Choosing what goes into a feed's next batch, and in which order.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::unfinished::{self, LastLine};
use crate::format::Syntax;
use crate::input::{Head, Source, Stamp};
use crate::ledger::{Ledger, RecordedFile};
use crate::load::batch::Run;
use crate::load::files::{self, Contents, Refreshed, is_recent};
use crate::load::target::Target;
use crate::plan::{Catalog, Reading, Surveyor};
use crate::problem::{Cause, Problem, printable};
use crate::schema::quote_name;
use crate::warnings::warn;

const LAST_LINE: &str = "its last record is unfinished, so that is held back";
const NO_RECORD: &str = "it holds no whole record yet, so it is held back";
const CUT_OFF: &str = "it may be cut off, so it is held back";
const COPY: &str = "it begins like the file that it is named after, which may be being rotated, so it is held back";

/// The files that need no second look until they change or have settled.
#[derive(Default)]
pub struct HeldBack(HashMap<PathBuf, (Stamp, Option<&'static str>)>);

impl HeldBack {
    /// A followed file is often caught in the middle of a line, so there the warning waits for a round.
    fn add(&mut self, source: &Source<'_>, why: &'static str, run: &Run<'_>) {
        let (Some(path), Some((stamp, _))) = (source.path(), source.stamp()) else { return };
        let unsaid = Some(why).filter(|_| run.context.settings.config.follow);
        if unsaid.is_none() {
            warn(source, why);
        }
        self.0.insert(path.to_owned(), (stamp, unsaid));
    }

    /// Moves the source here from `before` if it is held back there and as it was.
    fn carry_over(&mut self, before: &mut HeldBack, source: &Source<'_>) -> bool {
        let Some((path, (stamp, unsaid))) = source.path().and_then(|path| before.0.remove_entry(path)) else {
            return false;
        };
        let is_held = is_recent(source) && source.stamp().is_some_and(|(now, _)| now == stamp);
        if is_held {
            unsaid.into_iter().for_each(|why| warn(source, why));
            self.0.insert(path, (stamp, None));
        }
        is_held
    }
}

fn warn(source: &Source<'_>, why: &str) {
    warn!("{}: {why} until the file is complete, or has been unchanged for five minutes", printable(&source.name));
}

/// The files that may hold records to load, the oldest first, each with its record if it has one.
pub struct Backlog(Vec<(Source<'static>, Option<RecordedFile>)>);

impl Backlog {
    pub fn of(Refreshed { new, longer, copies }: Refreshed, held_back: &mut HeldBack, run: &Run<'_>) -> Backlog {
        let mut before = std::mem::take(held_back);
        for copy in &copies {
            if !held_back.carry_over(&mut before, copy) {
                held_back.add(copy, COPY, run);
            }
        }
        let new = new.into_iter().filter(|source| source.size() != Some(0)).map(|mut source| {
            source.let_grow(Head::of(&[]));
            (source, None)
        });
        let longer = longer.into_iter().map(|file| (files::source_of(&file, true), Some(file)));
        let mut files: Vec<_> =
            new.chain(longer).filter(|(source, _)| !held_back.carry_over(&mut before, source)).collect();
        // A rotated file was written before its successor, even within one tick of the clock.
        let arrival = |(source, known): &(Source<'_>, Option<RecordedFile>)| {
            (source.stamp().map(|(stamp, _)| stamp.modified_ns), known.is_none(), source.name.clone())
        };
        files.sort_by_cached_key(arrival);
        Backlog(files)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The files that do hold whole records, and their records in the ledger.
    pub fn survey<'r>(
        self,
        run: &Run<'r>,
        table: &Target,
        ledger: Option<&Ledger>,
        held_back: &mut HeldBack,
    ) -> Result<(Catalog<'static>, Vec<Option<RecordedFile>>, Surveyor), Problem> {
        let (sources, mut known): (Vec<_>, Vec<_>) = self.0.into_iter().unzip();
        let mut catalog = Catalog::new(sources);
        let mut survey = Survey { run, table, surveyor: run.surveyor(table, &catalog), ledger };
        if let Some(ledger) = ledger {
            ledger.history().shapes.iter().for_each(|shape| survey.surveyor.siblings.add(&shape.to_shape()));
        }
        let new = (0..known.len()).filter(|&place| known[place].is_none());
        let new: Vec<_> = new.map(|place| (place, is_recent(&catalog.sources[place]))).collect();
        // A file that fails may only be cut off. Taking stock tells that, or fails on it again.
        let _ = survey.surveyor.survey_together(&catalog, &new);
        let mut chosen = Vec::new();
        for (place, known) in known.iter().enumerate() {
            let (has_records, why_held) = survey.take_stock(&mut catalog, place, known.as_ref())?;
            why_held.into_iter().for_each(|why| held_back.add(&catalog.sources[place], why, run));
            chosen.extend(has_records.then_some(place));
        }
        let mut catalog = catalog.select(&chosen);
        if let Some(order) = catalog.order_by_shape().filter(|_| !run.keeps_order(table)) {
            chosen = order.iter().map(|&place| chosen[place]).collect();
            catalog = catalog.select(&order);
        }
        Ok((catalog, chosen.iter().map(|&place| known[place].take()).collect(), survey.surveyor))
    }
}

struct Survey<'a, 'r> {
    run: &'a Run<'r>,
    table: &'a Target,
    surveyor: Surveyor,
    ledger: Option<&'a Ledger>,
}

impl Survey<'_, '_> {
    /// Gives the source its reading. Says whether it goes into the batch, and why some of it does not.
    fn take_stock(
        &mut self,
        catalog: &mut Catalog<'static>,
        place: usize,
        known: Option<&RecordedFile>,
    ) -> Result<(bool, Option<&'static str>), Problem> {
        let (source, interrupt) = (catalog.sources[place].clone(), self.run.when_cancelled());
        let decoding = self.run.context.settings.decoding;
        let is_recent = is_recent(&source);
        if is_recent && unfinished::is_cut_off(&source, decoding, &interrupt)? {
            return Ok((false, Some(CUT_OFF)));
        }
        match known.zip(self.ledger) {
            Some((file, ledger)) => catalog.readings[place] = OnceLock::from(self.reading_of(file, &source, ledger)),
            None if self.surveyor.survey_file(catalog, place, is_recent)? => {}
            None => return Ok((false, Some(NO_RECORD))),
        }
        let reading = catalog.readings[place].get_mut().expect("set above");
        if let Some((head, _)) = reading.beginning.filter(|_| !reading.streamed) {
            catalog.sources[place].let_grow(head);
        }
        let shape = &reading.wired.shape;
        if shape.parquet().is_some() {
            return Ok((true, None));
        }
        if shape.is_whole() {
            let is_held = is_recent && !unfinished::shows_its_end(shape);
            return Ok((!is_held, is_held.then_some(CUT_OFF)));
        }
        let open = || {
            Contents::open(&source, decoding, &interrupt)?
                .ok_or_else(|| source.problem(Cause::Input, "it cannot be decoded"))
        };
        if let Some((file, ledger)) =
            known.zip(self.ledger).filter(|(file, _)| file.has_records && file.start == file.loaded_end())
        {
            match unfinished::last_line(&mut open()?, file, shape).map_err(|error| source.unreadable(&error))? {
                LastLine::WasWhole => {}
                LastLine::GoesOn => return Ok((false, Some(LAST_LINE))),
                LastLine::WentOn(rest) => return Err(unfinished::pass_over(&rest, file, ledger)),
            }
        }
        // What a compressed file holds is known to be whole by now.
        if is_recent && !unfinished::is_compressed(&source, decoding, &interrupt)? {
            let from = known.map_or(reading.start, RecordedFile::loaded_end);
            let end = unfinished::whole_records_end(&mut open()?, from, from == reading.start, shape);
            reading.end = end.map_err(|error| source.unreadable(&error))?;
            let has_holes = known.is_some_and(|file| file.loaded.len() > 1);
            return Ok((reading.end != Some(from) || has_holes, reading.end.map(|_| LAST_LINE)));
        }
        Ok((true, None))
    }

    /// How to read what was added to a file. If the table has other columns by now, the file is looked at afresh.
    fn reading_of(&mut self, file: &RecordedFile, source: &Source<'static>, ledger: &Ledger) -> Reading {
        let mut shape = ledger.history().shapes[file.shape].to_shape();
        let columns = &self.table.table().columns;
        if !columns.is_empty() && file.columns != Some(files::columns_hash(columns)) {
            if file.columns.is_some() {
                log::info!("the table's columns have changed since {} was last read", printable(&file.name));
            }
            // Without a header row, fields keep the columns that they fed, wherever those are now.
            let is_by_place = matches!(&shape.syntax, Syntax::Text(text) if text.header.is_empty());
            let alone = Catalog::new(vec![source.clone()]);
            if !is_by_place && self.surveyor.survey_file(&alone, 0, true) == Ok(true) {
                shape = alone.shape(0).clone();
            } else if is_by_place && !shape.fields.is_empty() {
                shape.columns.get_or_insert_with(|| {
                    shape.fields.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(",")
                });
            }
        }
        Reading { end: None, ..files::reading_of(file, self.surveyor.wired_shape(shape)) }
    }
}
