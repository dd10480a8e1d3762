//! The steps that loads and feeds share: connecting, opening a ledger, and loading one batch of files.

use std::cell::Cell;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::check::precheck::Precheck;
use super::check::rejects::{Kept, Rejects};
use super::check::{dry_run, whole_input};
use super::commit::order::CommitOrder;
use super::commit::settle::{Sequel, Settler};
use super::commit::staging::{abort_leftovers, finish_staging};
use super::conclusion::RunState;
use super::config::{Config, InDoubt, Order, Rerun};
use super::context::Context;
use super::files::{self, Refreshed};
use super::job::Job;
use super::labels;
use super::meter::Meter;
use super::options::{first_change, options_of};
use super::settings::Commit;
use super::stop::Stop;
use super::target::{Target, check_columns, needs_zone};
use super::workers::work_through;
use crate::input::{self, Interrupt, Source};
use crate::ledger::{History, Ledger, LedgerHeader, Located, Moment, NewBatch, Store, Terms, VERSION};
use crate::plan::{Catalog, Planner, Sizes, Surveyor};
use crate::problem::{Cause, Problem};
use crate::random::random;
use crate::server::{Lent, Server, connect};
use crate::sync::Locked;
use crate::warnings::warn;

/// A failed load of up to this size is still read to its end, so that its totals are whole.
const READ_ON_BYTES_MAX: u64 = 256 << 20;

/// Where a new load will keep its ledger.
#[derive(Default)]
pub struct Opening {
    empty: Option<Store>,
    /// Stays as it is until the new load is certain to go ahead.
    superseded: Option<Ledger>,
}

impl Opening {
    pub fn take_over(located: Located) -> Result<Opening, Problem> {
        match (located.store, located.earlier) {
            (Some(store), Some((header, history))) => {
                let old = Ledger::reopen(header, history, store);
                old.supersede().map(|()| Opening { empty: None, superseded: Some(old) })
            }
            (empty, _) => Ok(Opening { empty, superseded: None }),
        }
    }

    pub fn is_on_disk(&self) -> bool {
        self.empty.is_some() || self.superseded.is_some()
    }
}

pub struct Run<'a> {
    pub context: Context<'a>,
    pub stop: Arc<Stop>,
    /// The user's word covers only what was in doubt when they looked, so it is taken once.
    in_doubt: Cell<Option<InDoubt>>,
}

impl<'a> Run<'a> {
    pub fn new(context: Context<'a>) -> Run<'a> {
        Run {
            context,
            stop: Stop::new(context.cancel_when.cloned()),
            in_doubt: Cell::new(context.settings.config.in_doubt),
        }
    }

    fn session(&self) -> Lent<'a> {
        self.context.pool.lend(self.stop.abandon())
    }

    /// What the arguments match now, for a load that has begun: files may have gone, and it may have written some.
    pub fn find_again(&self, arguments: &[PathBuf], is_repeat: bool) -> Result<Vec<Source<'static>>, Problem> {
        let settings = self.context.settings;
        let mut search = settings.search.clone();
        (search.is_feed, search.is_repeat) = (true, is_repeat);
        search.allows_twins = settings.config.feed && !settings.config.dry_run;
        let mut found = input::find(arguments, &search)?;
        let Config { rejects, state_dir, log_file, .. } = &settings.config;
        let [rejects, ledgers, log] = [rejects, state_dir, log_file].map(|path| path.as_ref()?.canonicalize().ok());
        // Comparing bytes keeps this cheap for a feed of very many files.
        let is_below = |path: &Path, directory: Option<&Path>| {
            let start = directory.map(|directory| directory.as_os_str().as_encoded_bytes());
            start.is_some_and(|start| path.as_os_str().as_encoded_bytes().starts_with(start))
        };
        let log_start = log.as_ref().map(|log| log.with_extension(""));
        // Our rotated logs have a time in their names, as in `load-2027-01-04T10-00-00.000.log`.
        let is_log = |path: &Path| {
            let rotated_from = files::rotated_from(&files::name_of(path)).map(|name| path.with_file_name(name));
            Some(path) == log.as_deref() || (rotated_from == log && files::name_of(path).contains('T'))
        };
        let is_ledger = |path: &Path| {
            path.extension().is_some_and(|end| end == "ledger" || end == "tmp") && path.parent() == ledgers.as_deref()
        };
        let is_ours = |path: &Path| {
            Some(path.as_os_str()) == rejects.as_deref().map(Path::as_os_str)
                || (is_below(path, log_start.as_deref()) && is_log(path))
                || (is_below(path, ledgers.as_deref()) && is_ledger(path))
        };
        found.retain(|source| !source.path().is_some_and(is_ours));
        Ok(found)
    }

    pub fn connect(&self) -> Result<(Server, Target), Problem> {
        let Context { settings, pool, .. } = self.context;
        let config = &settings.config;
        let (server, table) =
            connect(&mut self.session(), config.retry, |session| Ok((session.server()?, pool.table(session)?)))?;
        settings.options.for_server(server)?;
        config.label.iter().chain(&config.label_prefix).try_for_each(|label| server.check_label(label))?;
        let mut zone = None;
        if needs_zone(settings, &table.table) {
            zone = connect(&mut self.session(), config.retry, |session| table.zone(session))?;
        }
        Ok((server, Target::new(settings, server, table.table.clone(), zone)?))
    }

    pub fn keeps_order(&self, table: &Target) -> bool {
        match self.context.settings.config.order {
            Order::Auto => table.table().last_row_wins.unwrap_or(true),
            stated => stated == Order::File,
        }
    }

    fn reads_on(&self, catalog: &Catalog<'_>) -> bool {
        let config = &self.context.settings.config;
        let is_small = || catalog.total_bytes().is_some_and(|total| total <= READ_ON_BYTES_MAX);
        config.dry_run || (!config.follow && (config.rejects.is_some() || is_small()))
    }

    pub fn when_cancelled(&self) -> Interrupt {
        let stop = self.stop.clone();
        Arc::new(move || stop.is_cancelled())
    }

    pub fn surveyor(&self, table: &Target, catalog: &Catalog<'_>) -> Surveyor {
        let stop = self.stop.clone();
        let interrupt = if self.reads_on(catalog) { self.when_cancelled() } else { Arc::new(move || stop.is_halted()) };
        Surveyor::new(table.inspector.clone(), self.context.settings.decoding, interrupt)
    }

    /// Also checks that the server can be told how the surveyed files are sent.
    pub fn sizes(
        &self,
        server: Server,
        table: &Target,
        catalog: &Catalog<'_>,
        surveyor: &Surveyor,
    ) -> Result<Sizes, Problem> {
        let settings = self.context.settings;
        for wired in &surveyor.shapes {
            table.request(settings, &wired.shape, &wired.wire()).headers(server)?;
        }
        let (config, is_shard) = (&settings.config, settings.config.shard.is_some());
        // Shards must cut alike, whatever memory their hosts have.
        let memory_max = if is_shard { u64::MAX } else { config.memory_max };
        let grouped_bytes_max = if settings.commit == Commit::Grouped { server.grouped_bytes_max() } else { u64::MAX };
        let sizes =
            Sizes::new(catalog, config.range_bytes_max.min(grouped_bytes_max), server.json_bytes_max(), memory_max);
        Ok(Sizes { mixes_files: !is_shard, ..sizes })
    }

    /// Replaces what `opening` held by a ledger with this batch, unless the load could not go ahead.
    pub fn begin_ledger(
        &self,
        opening: &mut Opening,
        server: Server,
        batch: NewBatch,
        state: &mut RunState<'_>,
    ) -> Result<(), Problem> {
        let settings = self.context.settings;
        let config = &settings.config;
        if let Some(old) = &opening.superseded {
            let were_staged = old.history().terms.options.contains_key("--replace");
            if config.label.is_some()
                && config.replace.is_none()
                && !were_staged
                && let Some(obstacle) = labels::obstacle_to_restart(old, settings, &mut self.session())?
            {
                old.reinstate()?;
                if !old.history().is_finished {
                    state.catalog = Some(files::catalog_of(&old.history(), false));
                    state.ledger = opening.superseded.take();
                }
                return Err(obstacle);
            }
            abort_leftovers(&old.header, &old.history(), config, &mut self.session())?;
            self.context.replacer.map_or(Ok(()), |replacer| replacer.clear_away(old))?;
        }
        // Only a file that can be written may cost the old ledger its place.
        let rejects = config.rejects.as_ref().zip(state.catalog.as_ref());
        rejects.map_or(Ok(()), |(path, catalog)| Rejects::check(path, catalog))?;

        // Each staging table needs labels of its own, since the servers keep those of a dropped one.
        let id = config.label.clone().filter(|_| config.replace.is_none()).unwrap_or_else(|| {
            let prefix = config.label.as_deref().or(config.label_prefix.as_deref()).unwrap_or("sl");
            format!("{prefix}_{:016x}", random() ^ Moment::now().0)
        });
        let (database, table) = (config.database.clone(), config.table.clone());
        let header =
            LedgerHeader { version: VERSION, id, is_labelled: config.label.is_some(), database, table, server };
        let store = opening.empty.take().or(opening.superseded.take().and_then(Ledger::into_store));
        state.ledger = Some(Ledger::begin(header, self.terms(&Terms::default()), batch, store));
        Ok(())
    }

    fn terms(&self, earlier: &Terms) -> Terms {
        let Context { settings, pool, .. } = self.context;
        let mut endpoints = earlier.endpoints.clone();
        endpoints.extend(pool.cluster.urls().into_iter().filter(|url| !earlier.endpoints.contains(url)));
        let directory = std::env::current_dir().ok().map(|path| path.to_string_lossy().into_owned());
        let command = settings.config.command.clone();
        Terms { endpoints, options: options_of(settings), known_options: None, command, directory }
    }

    pub fn check_options(&self, history: &History) -> Result<(), Problem> {
        let settings = self.context.settings;
        let is_feed = settings.config.feed;
        let is_unbound = || history.is_finished && !history.has_effect() && history.files.is_empty();
        match first_change(&history.terms, &options_of(settings), is_feed) {
            None => Ok(()),
            Some(_) if is_feed && is_unbound() => Ok(()),
            Some(what) if is_feed => Err(Cause::Ledger.says(format!(
                "this feed cannot be continued, because {what} since its last run; \
                 undo that, or feed the files that need it from another directory under another --label"
            ))),
            Some(what) => Err(files::cannot_continue(what)),
        }
    }

    /// Readies a ledger for more loading, and brings what its last run left open to an end.
    pub fn take_up(&self, ledger: &Ledger, server: Server) -> Result<(), Problem> {
        ledger.check_writable()?;
        if server != ledger.header.server {
            let began_on = ledger.header.server;
            return Err(Cause::Ledger.says(format!("this load began on {began_on}, but the server is now {server}")));
        }
        let terms = self.terms(&ledger.history().terms);
        ledger.update_terms(terms)?;
        if !ledger.history().is_finished {
            self.settle(
                ledger,
                if self.context.settings.commit == Commit::Direct { Sequel::PlainLoad } else { Sequel::Load },
            )?;
        }
        self.in_doubt.set(None);
        Ok(())
    }

    pub fn settle(&self, ledger: &Ledger, sequel: Sequel) -> Result<(), Problem> {
        let config = &self.context.settings.config;
        Settler { ledger, retry: config.retry, stop: &self.stop, session: &mut self.session() }
            .close_all(sequel, self.in_doubt.get())
    }

    /// Whether the files may grow and move, and what is not loaded is left to a later batch.
    pub fn is_feed(&self, history: &History) -> bool {
        self.context.settings.config.feed || history.batch.as_ref().is_some_and(|batch| batch.is_feed)
    }

    pub fn refresh(&self, ledger: &Ledger, found: Vec<Source<'static>>) -> Result<Refreshed, Problem> {
        let is_feed = self.is_feed(&ledger.history());
        files::refresh(ledger, found, is_feed, self.context.settings, &self.when_cancelled())
    }

    /// Makes the ledger's files the catalog.
    pub fn open_catalog(&self, state: &mut RunState<'_>) {
        state.catalog = state.ledger.as_ref().map(|ledger| {
            let history = ledger.history();
            files::catalog_of(&history, self.is_feed(&history))
        });
    }

    /// For messages before the files have been judged: one that has kept its size may only have been touched.
    pub fn presume_catalog(&self, state: &mut RunState<'_>) {
        self.open_catalog(state);
        let is_open = state.ledger.as_ref().is_some_and(|ledger| !ledger.history().is_finished);
        for source in state.catalog.iter_mut().filter(|_| is_open).flat_map(|catalog| &mut catalog.sources) {
            let Some(path) = source.path().map(Path::to_owned) else { continue };
            if let Some(now) = path.metadata().ok().filter(|now| Some(now.len()) == source.size()) {
                *source = Source::file(source.name.clone(), path, &now);
            }
        }
    }

    /// Loads what the open batch still lacks, after `take_up` and `refresh`.
    pub fn finish_batch(&self, table: &Target, state: &mut RunState<'_>) -> Result<(), Problem> {
        self.open_catalog(state);
        let (Some(catalog), Some(ledger)) = (&state.catalog, &state.ledger) else { unreachable!("a batch has both") };
        // A feed has left what no longer fits to its next batch.
        for (source, reading) in
            catalog.sources.iter().zip(&catalog.readings).filter(|_| !self.is_feed(&ledger.history()))
        {
            let Some(reading) = reading.get() else { continue };
            let remedy = "write out the rest with `streamloader unloaded`, and load that";
            check_columns(&table.inspector.columns, &reading.wired.shape, source, remedy)?;
        }
        log::info!("resuming {}; ranges already in: {}", ledger.header.id, ledger.history().complete().count());
        let is_kept = |range: u64| {
            let history = ledger.history();
            history.is_complete(range) && !history.cuts.get(&range).is_some_and(Vec::is_empty)
        };
        self.load(state, self.surveyor(table, catalog), None, table, Some(Kept::Ranges(&is_kept)))
    }

    /// Loads the catalog as the ledger's open batch. `kept` is what stays in the rejects file; `None` leaves it alone.
    pub fn load(
        &self,
        state: &RunState<'_>,
        surveyor: Surveyor,
        reader: Option<Box<dyn Read + '_>>,
        table: &Target,
        kept: Option<Kept<'_>>,
    ) -> Result<(), Problem> {
        let Context { settings, pool, on_progress, .. } = self.context;
        let (Some(catalog), Some(ledger)) = (&state.catalog, &state.ledger) else { unreachable!("a batch has both") };
        let config = &settings.config;
        let staging = self
            .context
            .replacer
            .map_or(Ok(None), |replacer| replacer.before_ranges(ledger, catalog, table.table()))?;
        let pool = staging.as_ref().unwrap_or(pool);
        let rejects =
            config.rejects.as_ref().zip(kept).map(|(path, kept)| Rejects::open(path, catalog, kept, config.shard));
        let history = ledger.history();
        let (sizes, earlier) = (history.batch.as_ref().expect("a batch is open").sizes, files::earlier_cuts(&history));
        let (is_feed, has_committed) = (self.is_feed(&history), history.witness.is_some());
        let loaded_before = history.totals().tally.counts.loaded;
        drop(history);
        let awaits_first_commit = config.label.is_some() && settings.commit != Commit::Staged && !has_committed;
        let job = Job {
            settings,
            pool,
            target: table,
            catalog,
            ledger,
            stop: &self.stop,
            order: CommitOrder::new(&self.stop, config.workers, awaits_first_commit),
            meter: Meter::new(on_progress.cloned(), catalog.total_bytes(), config.rate_max),
            rejects: rejects.transpose()?,
            compresses: AtomicBool::new(config.compress),
            admitted: Mutex::default(),
            findings: &state.findings,
        };
        // The ranges that follow a failure are only read, for their totals and rejects.
        self.check_ahead(&job, sizes).unwrap_or_else(|problem| job.fail(u64::MAX, problem));
        let planner =
            Planner::new(catalog, surveyor, reader.map(|reader| reader as _), (sizes, config.memory_max), earlier);
        work_through(&job, planner, self.reads_on(catalog), self.keeps_order(table));
        job.rejects.iter().for_each(Rejects::put_in_order);

        // A file that has changed is the likely cause of any other problem. One that has gone was
        // either loaded or missed by a range.
        let mut watched = catalog.sources.iter().filter(|_| !is_feed);
        let unchanged = watched.try_for_each(|source| {
            source.check_unchanged().or_else(|problem| if source.is_removed() { Ok(()) } else { Err(problem) })
        });
        let mut result = unchanged.and(state.findings.locked().problem().map_or(Ok(()), Err));
        if config.dry_run {
            result = result.and_then(|()| dry_run::verdict(settings, &state.findings.locked().checked));
        } else if settings.commit == Commit::Staged {
            let settler = Settler { ledger, retry: config.retry, stop: &self.stop, session: &mut self.session() };
            result = finish_staging(settler, catalog, settings.max_filter_ratio, result);
        }
        let loaded = ledger.history().totals().tally.counts.loaded;
        state.findings.locked().sent_rows += loaded.saturating_sub(loaded_before);
        job.meter.finish(result.is_ok());
        result.map_err(|problem| self.explain_taken_label(problem, state))?;
        self.close_batch(ledger, state)
    }

    fn check_ahead(&self, job: &Job<'_>, sizes: Sizes) -> Result<(), Problem> {
        // It is there to leave the table untouched, and a resume must not open the files that are in.
        if job.ledger.history().has_effect() {
            return Ok(());
        }
        let places = whole_input::sources_to_check(job.settings, job.catalog);
        let is_all = places.len() == job.catalog.sources.len();
        if places.is_empty() {
            return Ok(());
        }
        let selected = (!is_all).then(|| job.catalog.select(&places));
        let catalog = selected.as_ref().unwrap_or(job.catalog);
        let earlier = if is_all { files::earlier_cuts(&job.ledger.history()) } else { Default::default() };
        let planner = Planner::new(
            catalog,
            self.surveyor(job.target, catalog),
            None,
            (sizes, job.settings.config.memory_max),
            earlier,
        );
        let clean = whole_input::check(job.settings, Precheck { catalog, ..job.precheck() }, planner, is_all)?;
        job.findings.locked().checked_ahead = clean;
        Ok(())
    }

    fn explain_taken_label(&self, problem: Problem, state: &RunState<'_>) -> Problem {
        let settings = self.context.settings;
        let Some(label) = settings.config.label.as_ref().filter(|_| state.findings.locked().is_label_taken) else {
            return problem;
        };
        // Whoever asks to continue a load takes the label's rows for their own.
        let is_continued = settings.config.rerun == Rerun::Resume || settings.config.feed;
        state.findings.locked().is_ledger_lost |= is_continued;
        let stop = Stop::new(self.context.cancel_when.cloned());
        problem.and(labels::describe_taken(label, settings, &mut self.context.pool.lend(stop.abandon())))
    }

    fn close_batch(&self, ledger: &Ledger, state: &RunState<'_>) -> Result<(), Problem> {
        let config = &self.context.settings.config;
        state.findings.locked().is_through = !config.feed && config.replace.is_none();
        let has_discrepancy = ledger.history().complete().any(|(_, _, tally)| tally.discrepancy.is_some());
        let differs =
            || Cause::Server.says("every range has been sent, but the server's account of some differs from ours");
        if config.feed {
            // The run that met a discrepancy has reported it, and a feed has to go on.
            if has_discrepancy {
                warn!("{}; compare the table with the input", differs());
            }
            return ledger.finish();
        }
        if has_discrepancy {
            return Err(differs());
        }
        self.context.replacer.map_or(Ok(()), |replacer| replacer.after_ranges(ledger))?;
        // Every outcome is on disk, so the load is complete even if this is not.
        let _ = ledger.finish().and_then(|()| ledger.compact(0)).inspect_err(|problem| warn!("{problem}"));
        Ok(())
    }
}
