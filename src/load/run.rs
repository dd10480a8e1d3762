//! One load, from its sources to its report.

use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::check::dry_run;
use super::check::rejects::Rejects;
use super::commit::order::CommitOrder;
use super::commit::settle::{Sequel, Settler};
use super::commit::staging::{abort_leftovers, commit_all_or_none};
use super::conclusion::{RunState, conclude};
use super::config::{Order, Rerun};
use super::context::{Context, Input};
use super::findings::Findings;
use super::job::Job;
use super::meter::Meter;
use super::recorded;
use super::report::{Error, Report};
use super::settings::Commit;
use super::stop::Stop;
use super::workers::work_through;
use crate::input::{self, Interrupt, Origin, Source};
use crate::ledger::{History, Ledger, LedgerHeader, Start, Store, decide};
use crate::plan::{Catalog, Planner};
use crate::problem::{Cause, Problem};
use crate::server::connect;
use crate::server::{KnownTable, Server};
use crate::sync::Locked;

/// A failed load of up to this size is still read to its end, so that its totals are whole.
const READ_ON_BYTES_MAX: u64 = 256 << 20;

pub fn run(context: Context<'_>, input: Input<'_>) -> Result<Report, Error> {
    let started = Instant::now();
    let mut state = RunState::default();
    let result = Run { context, stop: Stop::new(context.cancel_when.cloned()) }.go(input, &mut state);
    if result.is_err() {
        context.pool.forget_table();
    }
    conclude(context.settings, state, result, started.elapsed())
}

struct Run<'a> {
    context: Context<'a>,
    stop: Arc<Stop>,
}

impl Run<'_> {
    fn go<'s>(&self, input: Input<'s>, state: &mut RunState<'s>) -> Result<(), Problem> {
        let config = &self.context.settings.config;
        if config.database.is_empty() || config.table.is_empty() {
            return Err(Cause::Settings.says("a load needs a database and a table; give --db and --table"));
        }
        let unnamed = |origin: Origin<'s>| Ok(vec![Source { name: "input".to_owned(), origin }]);
        let (found, arguments, reader) = match input {
            Input::Paths(arguments) => (input::find(&arguments), Some(arguments), None),
            Input::Bytes(bytes) => (unnamed(Origin::Memory(bytes)), None, None),
            Input::Reader(reader) => (unnamed(Origin::Reader), None, Some(reader)),
        };
        let has_pipe = found.iter().flatten().any(|source| source.size().is_none());
        if has_pipe && config.shard.is_some() {
            return Err(
                Cause::Settings.says("--shard needs files, which every shard can read; a pipe cannot be shared")
            );
        }
        let arguments: Option<Vec<PathBuf>> = arguments.filter(|_| !has_pipe && !config.dry_run);
        let store = arguments.map(|arguments| recorded::open_store(self.context.settings, &arguments)).transpose();
        let store = store.inspect_err(|_| state.is_ledger_lost = true)?.flatten();
        let earlier = match store.as_ref().map(Store::read).transpose() {
            Err(_) if config.rerun == Rerun::Restart => None,
            read => read.inspect_err(|_| state.is_ledger_lost = true)?.flatten(),
        };
        let (settings, cluster) = (self.context.settings, &self.context.pool.cluster);
        let reopen = |header| recorded::recorded_catalog(header, settings, cluster);
        let rerun = if config.dry_run { Rerun::Restart } else { config.rerun };
        let fits = || earlier.as_ref().is_some_and(|(header, _)| reopen(header).is_ok());
        let start = decide(rerun, earlier.as_ref().map(|(_, history)| history), config.label.is_some(), fits);
        if start == Start::New {
            return self.begin(found?, reader, store, earlier, state);
        }
        let mut reopened = Ok(());
        if let Some((store, (header, history))) = store.zip(earlier) {
            reopened =
                recorded::recorded_catalog(&header, settings, cluster).map(|catalog| state.catalog = Some(catalog));
            // A finished load that this run does not continue is no part of its outcome.
            let is_past = history.is_finished && (start != Start::Continue || reopened.is_err());
            reopened = reopened.and(if history.is_finished { Ok(()) } else { store.check_writable() });
            state.ledger = (!is_past).then(|| Ledger::reopen(header, history, store));
        }
        match start {
            Start::Refuse(why) => Err(Cause::Ledger.says(why)),
            _ => reopened.and_then(|()| self.resume(&found.unwrap_or_default(), state)),
        }
    }

    fn begin<'s>(
        &self,
        mut sources: Vec<Source<'s>>,
        reader: Option<Box<dyn Read + 's>>,
        store: Option<Store>,
        earlier: Option<(LedgerHeader, History)>,
        state: &mut RunState<'s>,
    ) -> Result<(), Problem> {
        let Context { settings, pool, .. } = self.context;
        state.catalog = Some(Catalog::new(sources.clone()));
        let (server, table) = self.connect()?;
        // Where the last row wins, `full.csv changes.csv` must load in the order it was typed.
        if !sources.is_sorted_by_key(|source| &source.name) && !self.keeps_order(&table) {
            sources.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        }
        if settings.config.shard.is_some() && self.keeps_order(&table) {
            return Err(Cause::Server.says(
                "--shard cannot keep the order of rows, which matters in this table or may; \
                 if no key occurs twice, pass --order any",
            ));
        }
        let catalog = &*state.catalog.insert(Catalog::new(sources));
        let mut surveyor = settings.surveyor(table.columns(), self.interrupt(catalog));
        surveyor.survey_files(catalog)?;
        for dialect in &surveyor.dialects {
            settings.request(&dialect.shape, &dialect.wire()).headers(server)?;
        }
        let rejects = self.open_rejects(catalog, None)?;
        if let Some((header, history)) = earlier.filter(|(header, _)| recorded::is_same_cluster(header, &pool.cluster))
        {
            abort_leftovers(&header, &history, &settings.config, &mut pool.lend(self.stop.abandon()))?;
        }
        let header = recorded::new_header(settings, &pool.cluster, server, catalog, &surveyor.dialects);
        let ledger = &*state.ledger.insert(Ledger::begin(header, store));
        let planner = Planner::new(
            catalog,
            surveyor,
            reader.map(|reader| reader as _),
            ledger.header.sizes,
            settings.config.memory_max,
        );
        let job = self.job(catalog, ledger, &table, rejects, &state.findings);
        self.load(&job, planner, &table, &mut state.is_through)
    }

    fn resume(&self, found: &[Source<'_>], state: &mut RunState<'_>) -> Result<(), Problem> {
        let Context { settings, pool, .. } = self.context;
        let (Some(catalog), Some(ledger)) = (&state.catalog, &state.ledger) else { unreachable!("set by the caller") };
        recorded::name_new_matches(found, catalog);
        if ledger.history().is_finished {
            log::info!("this load is already complete");
            return Ok(());
        }
        let (server, table) = self.connect()?;
        if server != ledger.header.server {
            return Err(Cause::Ledger
                .says(format!("this load began on {}, but the server is now {server}", ledger.header.server)));
        }
        let (retry, session) = (settings.config.retry, &mut pool.lend(self.stop.abandon()));
        let sequel = if settings.commit == Commit::Staged || settings.commit == Commit::Grouped {
            Sequel::Load
        } else {
            Sequel::PlainLoad
        };
        Settler { ledger, retry, stop: &self.stop, session }.close_all(sequel, settings.config.in_doubt)?;
        log::info!("resuming {}; ranges already in: {}", ledger.header.id, ledger.history().complete().count());

        let rejects = self.open_rejects(catalog, Some(&|range| ledger.history().is_complete(range)))?;
        let surveyor = settings.surveyor(table.columns(), self.interrupt(catalog));
        let planner = Planner::new(catalog, surveyor, None, ledger.header.sizes, settings.config.memory_max);
        let job = self.job(catalog, ledger, &table, rejects, &state.findings);
        self.load(&job, planner, &table, &mut state.is_through)
    }

    fn connect(&self) -> Result<(Server, Arc<KnownTable>), Problem> {
        let Context { settings, pool, .. } = self.context;
        let session = &mut pool.lend(self.stop.abandon());
        let (server, table) =
            connect(session, settings.config.retry, |session| Ok((session.server()?, pool.table(session)?)))?;
        settings.options.for_server(server)?;
        if table.columns().is_empty() {
            log::info!(
                "the table's columns cannot be learned (that takes a frontend and SELECT), so less is checked here"
            );
        }
        Ok((server, table))
    }

    fn keeps_order(&self, table: &KnownTable) -> bool {
        match self.context.settings.config.order {
            Order::Auto => table.last_row_wins(&mut self.context.pool.lend(self.stop.abandon())).unwrap_or(true),
            stated => stated == Order::File,
        }
    }

    fn reads_on(&self, catalog: &Catalog<'_>) -> bool {
        let config = &self.context.settings.config;
        config.dry_run
            || config.rejects.is_some()
            || catalog.total_bytes().is_some_and(|total| total <= READ_ON_BYTES_MAX)
    }

    fn interrupt(&self, catalog: &Catalog<'_>) -> Interrupt {
        let (stop, reads_on) = (self.stop.clone(), self.reads_on(catalog));
        Arc::new(move || if reads_on { stop.is_cancelled() } else { stop.is_halted() })
    }

    fn open_rejects(
        &self,
        catalog: &Catalog<'_>,
        is_kept: Option<&dyn Fn(u64) -> bool>,
    ) -> Result<Option<Rejects>, Problem> {
        let Some(path) = &self.context.settings.config.rejects else { return Ok(None) };
        if let Some(source) = catalog.source_at(path) {
            // Opening the rejects file would empty it.
            let what = "it is both a source and the --rejects file; name another";
            return Err(catalog.sources[source].problem(Cause::Settings, what));
        }
        Rejects::open(path, is_kept).map(Some)
    }

    fn job<'j>(
        &'j self,
        catalog: &'j Catalog<'j>,
        ledger: &'j Ledger,
        table: &KnownTable,
        rejects: Option<Rejects>,
        findings: &'j Mutex<Findings>,
    ) -> Job<'j> {
        let Context { settings, pool, on_progress, .. } = self.context;
        let config = &settings.config;
        let awaits_first_commit =
            config.label.is_some() && settings.commit != Commit::Staged && ledger.history().witness.is_none();
        Job {
            settings,
            pool,
            inspector: settings.inspector(table.columns()),
            catalog,
            ledger,
            stop: &self.stop,
            order: CommitOrder::new(&self.stop, config.workers, awaits_first_commit),
            meter: Meter::new(on_progress.cloned(), catalog.total_bytes(), config.rate_max),
            rejects,
            compresses: AtomicBool::new(config.compress),
            findings,
        }
    }

    fn load(
        &self,
        job: &Job<'_>,
        planner: Planner<'_>,
        table: &KnownTable,
        is_through: &mut bool,
    ) -> Result<(), Problem> {
        let config = &job.settings.config;
        work_through(job, planner, self.reads_on(job.catalog), || {
            if job.settings.commit != Commit::Staged && !config.dry_run && self.keeps_order(table) {
                log::debug!("committing in the order of the input");
                job.order.keep_order();
            }
        });
        job.rejects.iter().for_each(Rejects::put_in_order);
        let problem = job.findings.locked().problem();
        // A file that has changed is the likely cause of any other problem.
        let mut result = job.catalog.check_unchanged().and(problem.map_or(Ok(()), Err));
        if config.dry_run {
            result = result.and_then(|()| dry_run::verdict(job));
        } else if job.settings.commit == Commit::Staged {
            result = commit_all_or_none(job, result);
        }
        job.meter.finish(result.is_ok());
        result?;
        *is_through = true;
        if job.ledger.history().complete().any(|(_, _, tally)| tally.discrepancy.is_some()) {
            return Err(
                Cause::Server.says("every range has been sent, but the server's account of some differs from ours")
            );
        }
        // Every outcome is on disk, so the load is complete even if this is not.
        let _ = job.ledger.finish().inspect_err(|problem| log::warn!("{problem}"));
        Ok(())
    }
}
