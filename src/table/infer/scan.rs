//! Reading sources through as a load would, with their ranges side by side.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use jiff::tz::TimeZone;

use crate::format::{BadValue, Columns, Depth, FormatErrorKind, Inspector, Profiler, Profiles, Stated};
use crate::input::{Interrupt, Source};
use crate::load::{BadRecord, Blocks, OnBad, ReadError, Settings};
use crate::plan::{Catalog, Planner, Range, Sizes, Surveyor};
use crate::problem::Problem;
use crate::schema::Table;
use crate::sync::Locked;
use crate::table::definition::Definition;
use crate::value::{ValueError, load_zone};

#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub settings: &'a Settings,
    pub interrupt: &'a Interrupt,
}

/// A value that its column does not take.
pub struct Misfit {
    pub value: BadValue,
    /// With its file, line and remedy.
    pub message: String,
}

/// Why the reading of a range ended early.
enum Halt {
    Misfit(Box<Misfit>),
    Problem(Problem),
}

impl Scan<'_> {
    /// `table` has columns of text, or none for JSON, whose keys are not known yet.
    pub fn profile(
        self,
        table: Table,
        stated: Stated,
        sources: &[Source<'_>],
        looks_closely: bool,
    ) -> Result<Profiles, Problem> {
        let inspector = self.inspector(table, stated, self.settings.sets_aside())?;
        let read = |catalog: &Catalog<'_>, range: &Range| {
            Blocks::read_through(range, catalog, inspector.checks(Depth::Records), |blocks, wire| {
                let mut profiler = Profiler::new(&range.wired.shape, wire, &self.settings.stated, looks_closely);
                let mut on_bad = if self.settings.sets_aside() { OnBad::Skip } else { OnBad::Stop };
                let mut before = 0;
                while self.advance(blocks, &mut on_bad)? {
                    profiler.add(blocks.current(), blocks.records - before);
                    before = blocks.records;
                }
                Ok(profiler.finish())
            })
        };
        let mut all = Profiles::default();
        for profiles in self.side_by_side(&inspector, sources, true, read)? {
            all.merge(&profiles?);
        }
        Ok(all)
    }

    /// Looks at the start of each source as a load into this table would, and with `reads_all` at the rest too.
    pub fn first_misfit(
        self,
        definition: &Definition,
        sources: &[Source<'_>],
        reads_all: bool,
    ) -> Result<Option<Misfit>, Problem> {
        let (table, text_bytes_max) = (definition.table(), definition.server.ddl().long_text_bytes as usize);
        let stated = Stated { trusts_server_casts: false, round: false, ..self.settings.stated.clone() };
        let inspector = self.inspector(table, stated, true)?;
        // No column could hold such a value, and the user has allowed for some.
        let is_set_aside = |value: &BadValue| {
            self.settings.sets_values_aside()
                && matches!(value.error, ValueError::TooLong { bytes } if bytes > text_bytes_max)
        };
        let read = |catalog: &Catalog<'_>, range: &Range| {
            let misfit = Blocks::read_through(range, catalog, inspector.checks(Depth::Records), |blocks, _| {
                loop {
                    let mut found = None;
                    let mut note = |bad: BadRecord<'_>| match bad.kind {
                        FormatErrorKind::BadValue(value) if found.is_none() && !is_set_aside(value) => {
                            let message = catalog.describe_flaw(bad.source, bad.line, bad.kind);
                            found = Some(Box::new(Misfit { value: BadValue::clone(value), message }));
                        }
                        _ => {}
                    };
                    let has_more = self.advance(blocks, &mut OnBad::Report(&mut note));
                    if found.is_some() || !has_more? {
                        return Ok(found);
                    }
                }
            });
            misfit.map_err(Halt::Problem)?.map_or(Ok(()), |misfit| Err(Halt::Misfit(misfit)))
        };
        match self.side_by_side(&inspector, sources, reads_all, read)?.into_iter().find_map(Result::err) {
            Some(Halt::Misfit(misfit)) => Ok(Some(*misfit)),
            Some(Halt::Problem(problem)) => Err(problem),
            None => Ok(None),
        }
    }

    fn advance(self, blocks: &mut Blocks<'_>, on_bad: &mut OnBad<'_>) -> Result<bool, ReadError> {
        if (self.interrupt)() { Err(ReadError::Problem(Problem::cancelled())) } else { blocks.advance(on_bad) }
    }

    fn inspector(self, table: Table, stated: Stated, tolerates_bad_records: bool) -> Result<Inspector, Problem> {
        let zone = self.settings.options.get("timezone").and_then(load_zone).unwrap_or(TimeZone::UTC);
        let columns = Arc::new(Columns::new(table, stated, Some(zone))?);
        Ok(Inspector {
            columns,
            checks_utf8: self.settings.config.check_utf8,
            tolerates_bad_records,
            sets_values_aside: true,
            server_reads_parquet: false,
            held_bytes_max: self.settings.config.memory_max,
        })
    }

    /// What `read` gives for each range, in the order of the input, up to some that fail.
    fn side_by_side<T: Send, E: Send>(
        self,
        inspector: &Inspector,
        sources: &[Source<'_>],
        reads_all: bool,
        read: impl Fn(&Catalog<'_>, &Range) -> Result<T, E> + Sync,
    ) -> Result<Vec<Result<T, E>>, Problem> {
        let (config, catalog) = (&self.settings.config, Catalog::new(sources.to_vec()));
        let mut surveyor = Surveyor::new(inspector.clone(), self.settings.decoding, self.interrupt.clone());
        surveyor.is_quiet = true;
        surveyor.survey_files(&catalog)?;
        if !reads_all {
            return Ok(Vec::new());
        }
        let sizes = Sizes::new(&catalog, config.range_bytes_max, u64::MAX, config.memory_max);
        let planner = Planner::new(
            &catalog,
            surveyor,
            None,
            (Sizes { mixes_files: false, ..sizes }, config.memory_max),
            Default::default(),
        );
        let results = Mutex::new(BTreeMap::new());
        planner.read_side_by_side(None, config.workers, &|range| {
            let result = read(&catalog, &range);
            let is_good = result.is_ok();
            results.locked().insert(range.number, result);
            is_good
        })?;
        Ok(std::mem::take(&mut *results.locked()).into_values().collect())
    }
}
