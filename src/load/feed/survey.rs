//! Looking into one file of a feed's backlog: how to read it, and how much of it is safe to load.

use std::sync::{Mutex, OnceLock};

use super::held_back::Hold;
use super::shapes::Shapes;
use super::unfinished::{self, LastLine};
use crate::input::Head;
use crate::ledger::{Ledger, RecordedFile};
use crate::load::batch::Run;
use crate::load::files::{self, Contents, is_recent};
use crate::load::findings::Findings;
use crate::load::target::Target;
use crate::plan::{Catalog, Reading, Surveyor};
use crate::problem::{Cause, Problem, printable};
use crate::sync::Locked;

pub struct Survey<'a, 'r> {
    pub run: &'a Run<'r>,
    pub table: &'a Target,
    pub shapes: &'a Shapes<'a>,
    pub surveyor: Surveyor,
    pub ledger: Option<&'a Ledger>,
    pub findings: &'a Mutex<Findings>,
}

pub struct Stock {
    /// Whether it goes into the batch.
    pub has_records: bool,
    /// Why some of it does not.
    pub hold: Option<Hold>,
    /// Its bytes up to the end of its first record, if it is new.
    pub first_record: Option<Head>,
}

fn held(hold: Hold) -> Stock {
    Stock { has_records: false, hold: Some(hold), first_record: None }
}

fn is_empty_array(bytes: &[u8]) -> bool {
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).eq(b"[]")
}

impl Survey<'_, '_> {
    /// Lets the new files, each with whether it may grow, be read by what the others and the earlier ones prove.
    pub fn gather_proofs(&mut self, catalog: &Catalog<'static>, new: &[(usize, bool)]) {
        if let Some(ledger) = self.ledger {
            ledger.history().shapes.iter().for_each(|shape| self.surveyor.siblings.add(&shape.to_shape()));
        }
        // A file that fails may only be cut off. Taking stock tells that, or fails on it again.
        let _ = self.surveyor.survey_together(catalog, new);
    }

    /// Gives the source its reading.
    pub fn take_stock(
        &mut self,
        catalog: &mut Catalog<'static>,
        place: usize,
        known: Option<&RecordedFile>,
    ) -> Result<Stock, Problem> {
        let (source, interrupt) = (catalog.sources[place].clone(), self.run.when_cancelled());
        let decoding = self.run.context.settings.decoding;
        let is_recent = is_recent(&source);
        if is_recent && unfinished::is_cut_off(&source, decoding, &interrupt)? {
            return Ok(held(Hold::CutOff));
        }
        let open = || {
            Contents::open(&source, decoding, &interrupt)?
                .ok_or_else(|| source.problem(Cause::Input, "it cannot be decoded"))
        };
        if let Some((file, ledger)) = known.zip(self.ledger) {
            let shape = self.shapes.of_known(file, &source, ledger)?;
            let reading = Reading { end: None, ..files::reading_of(file, self.surveyor.wired_shape(shape)) };
            catalog.readings[place] = OnceLock::from(reading);
        } else if !self.survey_new(catalog, place, is_recent, &open)? {
            let head = open()?.head;
            return Ok(held(if head.ends_with(b"\n") || is_empty_array(&head) {
                Hold::NoRecord
            } else {
                Hold::LastLine
            }));
        }
        let reading = catalog.readings[place].get_mut().expect("set above");
        if let Some((head, _)) = reading.beginning.filter(|_| !reading.streamed) {
            catalog.sources[place].let_grow(head);
        }
        let (shape, whole) = (&reading.wired.shape, Stock { has_records: true, hold: None, first_record: None });
        if shape.is_whole() && is_recent && !unfinished::shows_its_end(shape) {
            return Ok(held(Hold::Unsettled));
        }
        if shape.is_whole() || shape.parquet().is_some() {
            return Ok(whole);
        }
        if let Some((file, ledger)) =
            known.zip(self.ledger).filter(|(file, _)| file.has_records && file.start == file.loaded_end())
        {
            match unfinished::last_line(&mut open()?, file, shape).map_err(|error| source.unreadable(&error))? {
                LastLine::WasWhole => {}
                LastLine::GoesOn => return Ok(held(Hold::LastLine)),
                LastLine::WentOn(rest) => {
                    self.findings.locked().has_own_remedy = true;
                    return Err(unfinished::pass_over(&rest, file, ledger));
                }
            }
        }
        if known.is_some() && !is_recent {
            return Ok(whole);
        }
        let (mut contents, start) = (open()?, reading.start as usize);
        let records = contents.head.get(start..).filter(|_| known.is_none());
        let first_end = records.and_then(|records| shape.boundary(records, 1, true));
        let whole = Stock { first_record: first_end.map(|end| Head::of(&contents.head[..start + end])), ..whole };
        // What a compressed file holds is known to be whole by now.
        if !is_recent || contents.is_compressed {
            return Ok(whole);
        }
        let from = known.map_or(reading.start, RecordedFile::loaded_end);
        let end = unfinished::whole_records_end(&mut contents, from, from == reading.start, shape);
        let end = end.map_err(|error| source.unreadable(&error))?;
        reading.end = end.map(|(end, _)| end);
        let has_holes = known.is_some_and(|file| file.loaded.len() > 1);
        // A JSON array may lack only its bracket, and then no record is kept waiting.
        let hold = end.map(|(_, is_begun)| if is_begun { Hold::LastLine } else { Hold::CutOff });
        Ok(Stock { has_records: reading.end != Some(from) || has_holes, hold, ..whole })
    }

    /// A backup and a delivery with the same records look alike. Only a copy without records needs no answer.
    pub fn refuse_copy(&self, catalog: &Catalog<'static>, place: usize, original: &str) -> Result<(), Problem> {
        let (source, interrupt) = (&catalog.sources[place], self.run.when_cancelled());
        let start = catalog.readings[place].get().map_or(0, |reading| reading.start);
        let contents = Contents::open(source, self.run.context.settings.decoding, &interrupt)?;
        if contents.is_some_and(|mut contents| is_empty_array(&contents.head) || !contents.reaches_beyond(start)) {
            return Ok(());
        }
        let remedy = "remove or --exclude it if it is a backup, or give it an unrelated name to load it too";
        Err(source
            .problem(Cause::Ledger, format!("it repeats {}, and is named after it; {remedy}", printable(original))))
    }

    /// Returns false if it holds no whole record yet.
    fn survey_new<'c>(
        &mut self,
        catalog: &mut Catalog<'static>,
        place: usize,
        is_recent: bool,
        open: &dyn Fn() -> Result<Contents<'c>, Problem>,
    ) -> Result<bool, Problem> {
        let surveyed = self.surveyor.survey_file(catalog, place, is_recent);
        let inferred = catalog.readings[place].get();
        // A header row settles how a file is read.
        let may_be_misled = match &surveyed {
            Ok(_) => inferred.is_some_and(|reading| reading.start == 0 && reading.wired.shape.parquet().is_none()),
            Err(problem) => problem.cause == Cause::Data,
        };
        let Some(ledger) = self.ledger.filter(|_| may_be_misled && self.run.context.settings.sets_aside()) else {
            return surveyed;
        };
        let (contents, inferred) = (open()?, inferred.map(|reading| &reading.wired.shape));
        let Some(shape) = self.shapes.despite_first_line(&catalog.sources[place], &contents.head, inferred, ledger)
        else {
            return surveyed;
        };
        let (wired, beginning) = (self.surveyor.wired_shape(shape), Some((Head::of(&contents.head), 0)));
        let reading = Reading { wired, start: 0, streamed: contents.is_decoded(), end: None, beginning, footer: None };
        catalog.readings[place] = OnceLock::from(reading);
        Ok(true)
    }
}
