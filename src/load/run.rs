//! One run, from its sources to its report: a new load, the rest of an earlier one, or a feed.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::batch::{Opening, Run};
use super::check::rejects::Kept;
use super::conclusion::{RunState, conclude};
use super::config::Rerun;
use super::context::{Context, Input};
use super::feed::feed;
use super::files::{self, Refreshed};
use super::report::{Error, Report};
use super::settings::Commit;
use crate::input::{self, Origin, Pace, Source};
use crate::ledger::{self, History, Ledger, Located, Start};
use crate::plan::Catalog;
use crate::problem::{Cause, Problem, printable};
use crate::sync::Locked;
use crate::warnings;
use crate::warnings::warn;

const NAMES_SHOWN: usize = 20;

pub fn run(context: Context<'_>, input: Input<'_>) -> Result<Report, Error> {
    let started = Instant::now();
    let mut state = RunState::default();
    let (result, warnings) = warnings::collect(|| {
        start(&Run::new(context), input, &mut state).inspect_err(|problem| {
            let replaced = context.replacer.zip(state.ledger.as_ref());
            state.aftermath = replaced.and_then(|(replacer, ledger)| replacer.after_failure(ledger, problem));
        })
    });
    state.findings.locked().warnings = warnings;
    if result.is_err() {
        context.pool.forget_table();
    }
    conclude(context.settings, state, result, started.elapsed())
}

fn start<'s>(run: &Run<'_>, input: Input<'s>, state: &mut RunState<'s>) -> Result<(), Problem> {
    let config = &run.context.settings.config;
    if config.database.is_empty() || config.table.is_empty() {
        return Err(Cause::Settings.says("a load needs a database and a table; give --db and --table"));
    }
    if config.feed && config.label.is_none() {
        return Err(Cause::Settings
            .says("--feed and --follow need a --label, by which the next run finds what this one loaded"));
    }
    let arguments = match &input {
        Input::Paths(arguments) if !arguments.iter().any(|path| is_pipe(path)) => Some(arguments.clone()),
        _ => None,
    };
    if config.feed && arguments.is_none() {
        let what = "--feed and --follow need files; a pipe is loaded as it comes, within --flush-every";
        return Err(Cause::Settings.says(what));
    }
    // The ledger is locked before anything that takes time.
    let located = match (&arguments, &config.state_dir) {
        (Some(arguments), Some(directory)) if !config.dry_run => {
            ledger::locate(directory, &files::identity(run.context, arguments))
        }
        _ => Ok(Located::default()),
    };
    let located = located.inspect_err(|_| state.findings.locked().is_ledger_lost = true)?;
    let arguments = arguments.unwrap_or_default();
    let fits = |history: &History| {
        let is_just = |found: Vec<Source<'_>>| files::is_just(&found, history);
        // A feed follows its files as they change, and starting anew would lose those that were rotated.
        let is_fed = config.feed && history.batch.as_ref().is_some_and(|batch| batch.is_feed);
        run.check_options(history).is_ok() && (is_fed || run.find_again(&arguments, true).is_ok_and(is_just))
    };
    let earlier = located.earlier.as_ref().map(|(_, history)| history);
    let rerun = run.context.replacer.map_or(run.context.settings.rerun(), |replacer| replacer.rerun(earlier, &fits));
    match ledger::decide(rerun, &located, config.label.is_some(), fits) {
        Start::New if config.feed && !config.dry_run => feed(run, &arguments, Opening::take_over(located)?, state),
        Start::New => begin(run, input, Opening::take_over(located)?, state),
        Start::Continue => {
            state.ledger = reopen(located);
            if config.feed { feed(run, &arguments, Opening::default(), state) } else { resume(run, &arguments, state) }
        }
        Start::Refuse(why) => {
            let is_superseded = located.earlier.as_ref().is_some_and(|(_, history)| history.is_superseded);
            let is_lost = is_superseded || located.damage.is_some() || located.elsewhere.is_some();
            state.findings.locked().is_ledger_lost = is_lost;
            // A finished load is no part of this run's outcome.
            state.ledger = reopen(located).filter(|ledger| !is_lost && !ledger.history().is_finished);
            run.presume_catalog(state);
            Err(Cause::Ledger.says(why))
        }
    }
}

/// Whether an earlier run has put rows of this load into the table, and a later one would count on them.
pub fn may_be_continued(context: Context<'_>, arguments: &[PathBuf]) -> bool {
    let directory = context.settings.config.state_dir.as_ref();
    directory.is_some_and(|directory| ledger::may_be_continued(directory, &files::identity(context, arguments)))
}

pub fn is_pipe(argument: &Path) -> bool {
    argument.as_os_str() == "-" || argument.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir())
}

fn reopen(located: Located) -> Option<Ledger> {
    located.store.zip(located.earlier).map(|(store, (header, history))| Ledger::reopen(header, history, store))
}

fn begin<'s>(run: &Run<'_>, input: Input<'s>, mut opening: Opening, state: &mut RunState<'s>) -> Result<(), Problem> {
    let settings = run.context.settings;
    let config = &settings.config;
    let kept = rejects_kept(run, &input);
    let unnamed = |origin: Origin<'s>| vec![Source { name: "input".to_owned(), origin }];
    let (mut sources, reader): (_, Option<Box<dyn Read + 's>>) = match input {
        Input::Paths(arguments) if config.feed => (run.find_again(&arguments, false)?, None),
        Input::Paths(arguments) => (input::find(&arguments, &settings.search)?, None),
        Input::Sources(sources) => (sources, None),
        Input::Bytes(bytes) => (unnamed(Origin::Memory(bytes)), None),
        Input::Reader(reader) => (unnamed(Origin::Reader), Some(reader)),
    };
    if sources.iter().any(|source| source.size().is_none()) {
        if config.shard.is_some() {
            return Err(
                Cause::Settings.says("--shard needs files, which every shard can read; a pipe cannot be shared")
            );
        }
        opening = Opening::default();
    }
    state.catalog = Some(Catalog::new(sources.clone()));
    let (server, table) = run.connect()?;
    // Where the last row wins, `full.csv changes.csv` must load in the order it was typed.
    if !sources.is_sorted_by_key(|source| &source.name) && !run.keeps_order(&table) {
        Source::sort_by_name(&mut sources);
    }
    if config.shard.is_some() && run.keeps_order(&table) {
        return Err(Cause::Server.says(
            "--shard cannot keep the order of rows, which matters in this table or may; \
             if no key occurs twice, pass --order any",
        ));
    }
    let mut catalog = Catalog::new(sources);
    let mut surveyor = run.surveyor(&table, &catalog);
    surveyor.survey_files(&catalog)?;
    let sizes = run.sizes(server, &table, &catalog, &surveyor)?;
    if let Some(order) = catalog.order_by_shape().filter(|_| sizes.mixes_files && !run.keeps_order(&table)) {
        catalog = catalog.select(&order);
    }
    let batch = files::new_batch(&catalog, &History::default(), |_| None, sizes, None);
    let is_piped = catalog
        .sources
        .iter()
        .all(|source| matches!(source.origin, Origin::Stdin | Origin::Pipe(_) | Origin::Opened(_)));
    state.catalog = Some(catalog);
    run.begin_ledger(&mut opening, server, batch, state)?;
    if settings.commit != Commit::Staged && !config.dry_run {
        let stop = run.stop.clone();
        surveyor.pace = Some(Pace { flush_every: config.flush_every, is_ending: Arc::new(move || stop.is_ending()) });
        run.stop.drain_first(is_piped);
    }
    run.load(state, surveyor, reader, &table, kept)
}

/// A dry run leaves alone the rejects of a load that may be continued, since their ranges are never read again.
fn rejects_kept(run: &Run<'_>, input: &Input<'_>) -> Option<Kept<'static>> {
    let config = &run.context.settings.config;
    let is_continued = || match input {
        _ if config.rerun == Rerun::Resume || config.feed => true,
        Input::Paths(arguments) => may_be_continued(run.context, arguments),
        _ => false,
    };
    let written = config.rejects.as_ref().filter(|path| path.metadata().is_ok_and(|about| about.len() > 0));
    let Some(path) = written.filter(|_| config.dry_run && is_continued()) else { return Some(Kept::Nothing) };
    warn!("{} holds the rejects of the load so far, so this dry run does not write to it", path.display());
    None
}

fn resume(run: &Run<'_>, arguments: &[PathBuf], state: &mut RunState<'_>) -> Result<(), Problem> {
    run.presume_catalog(state);
    let ledger = state.ledger.as_ref().expect("only a ledger is continued");
    run.check_options(&ledger.history())?;
    let is_finished = ledger.history().is_finished;
    let take_up = |(server, table)| run.take_up(ledger, server).map(|()| table);
    let table = (!is_finished).then(|| run.connect().and_then(take_up)).transpose()?;
    let refreshed = run.refresh(ledger, run.find_again(arguments, false)?);
    run.open_catalog(state);
    let Refreshed { new, longer } = refreshed?;
    match table {
        Some(table) => run.finish_batch(&table, state)?,
        None => log::info!("this load is already complete"),
    }
    let new = new.iter().map(|file| format!("{} (new)", printable(&file.source.name)));
    let mut names: Vec<String> =
        new.chain(longer.iter().map(|file| format!("{} (longer)", printable(&file.name)))).collect();
    if names.is_empty() {
        return Ok(());
    }
    state.findings.locked().is_short_of_files = true;
    if names.len() > NAMES_SHOWN {
        names[NAMES_SHOWN] = format!("and {} more", names.len() - NAMES_SHOWN);
        names.truncate(NAMES_SHOWN + 1);
    }
    let remedy = match run.context.settings.config.label {
        Some(_) if run.context.settings.config.shard.is_none() => "pass --feed to load that too",
        _ => "load new files by name; with --label and --feed, every run loads what is new",
    };
    Err(Cause::Input.says(format!(
        "the files that this load began with are loaded, but the sources now hold more, which is not in the table:\n  {}\n{remedy}",
        names.join("\n  ")
    )))
}
