//! A feed's loop: look at the sources, load what is new, and wait or end.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use super::absent;
use super::backlog::Backlog;
use super::held_back::HeldBack;
use super::shapes::Shapes;
use super::survey::Survey;
use crate::input::Source;
use crate::ledger::{History, Ledger, SeenFile};
use crate::load::batch::{Opening, Run};
use crate::load::check::rejects::Kept;
use crate::load::conclusion::RunState;
use crate::load::files::{self, Refreshed};
use crate::load::target::Target;
use crate::plan::Surveyor;
use crate::problem::{Cause, Problem};
use crate::server::Server;
use crate::sync::Locked;
use crate::warnings::warn;

/// A cancellation hook has to be polled.
const WAIT_STEP: Duration = Duration::from_millis(50);
/// A round can catch a rotation halfway, which the next one sees whole.
const LOOKS_MAX: u32 = 8;
const OUTAGE_PAUSE_MIN: Duration = Duration::from_secs(1);
const OUTAGE_PAUSE_MAX: Duration = Duration::from_secs(60);
/// Rounds in a row that a cluster which answers may leave a range in doubt.
const DOUBTS_MAX: u32 = 3;
/// Entries that a followed ledger may gather before it is compacted.
const LEDGER_SLACK: usize = 256;

/// How far a round has come, which says what its failure means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Looking,
    Connecting,
    Settling,
    Loading,
}

struct Feed<'a> {
    run: &'a Run<'a>,
    arguments: &'a [PathBuf],
    opening: Opening,
    held_back: HeldBack,
    /// Until there is a ledger to hold them.
    waiting: Vec<SeenFile>,
    step: Step,
    has_looked: bool,
    has_connected: bool,
}

/// Continues the ledger in `state`, or begins one at `opening` once there is a file to remember.
pub fn feed(run: &Run<'_>, arguments: &[PathBuf], opening: Opening, state: &mut RunState<'_>) -> Result<(), Problem> {
    let config = &run.context.settings.config;
    match &state.ledger {
        Some(ledger) => {
            state.before = ledger.history().totals();
            run.check_options(&ledger.history()).inspect_err(|_| state.findings.locked().has_own_remedy = true)?;
        }
        None if opening.is_on_disk() => {}
        None => return Err(Cause::Settings.says(no_disk().message)),
    }
    run.stop.drain_first(config.follow);
    let (held_back, waiting) = Default::default();
    let mut feed = Feed {
        run,
        arguments,
        opening,
        held_back,
        waiting,
        step: Step::Looking,
        has_looked: false,
        has_connected: false,
    };
    if config.follow {
        // It may have been started before the program that writes its log.
        check_arguments(arguments, state).unwrap_or_else(|problem| warn!("{problem}"));
    }
    let (mut looks, mut outages, mut doubts) = (0, 0, 0);
    loop {
        let (began, is_last) = (Instant::now(), !config.follow || run.stop.is_ending());
        let problem = match feed.round(state) {
            Ok(()) => {
                compact(state, if is_last { 0 } else { LEDGER_SLACK });
                if is_last {
                    return if config.follow { Ok(()) } else { check_arguments(arguments, state) };
                }
                (looks, outages, doubts) = (0, 0, 0);
                feed.wait(config.flush_every.saturating_sub(began.elapsed()));
                continue;
            }
            Err(problem) => problem,
        };
        let is_in_doubt = feed.step == Step::Settling && problem.cause == Cause::Server;
        doubts = if is_in_doubt { doubts + 1 } else { 0 };
        // An append sets a file's time before its size, so even that can look like a change for a moment.
        let was_changed = Source::was_changed(&problem);
        if (was_changed || feed.may_be_rotation(&problem, state)) && looks < LOOKS_MAX {
            log::debug!("{problem}; looking again");
            looks += match problem.cause {
                Cause::Ledger => LOOKS_MAX / 2,
                _ if was_changed && !is_last => 0,
                _ => 1,
            };
            thread::sleep(WAIT_STEP);
        } else if !is_last && doubts < DOUBTS_MAX && feed.is_outage(&problem, state) {
            let pause = OUTAGE_PAUSE_MIN
                .saturating_mul(1 << outages.min(8))
                .min(OUTAGE_PAUSE_MAX)
                .min(config.flush_every.max(OUTAGE_PAUSE_MIN));
            warn!("{problem}; trying again in {pause:.0?}");
            outages += 1;
            compact(state, LEDGER_SLACK);
            feed.wait(pause);
        } else {
            return Err(problem);
        }
        feed.held_back = HeldBack::default();
        state.findings.locked().problems.clear();
        run.stop.go_on();
    }
}

/// If this fails, so does the next write.
fn compact(state: &RunState<'_>, slack: usize) {
    state.ledger.iter().filter_map(|ledger| ledger.compact(slack).err()).for_each(|why| warn!("{why}"));
}

fn check_arguments(arguments: &[PathBuf], state: &RunState<'_>) -> Result<(), Problem> {
    let history = state.ledger.as_ref().map(Ledger::history);
    absent::check_arguments(arguments, history.as_deref().unwrap_or(&History::default()))
}

fn no_disk() -> Problem {
    Cause::Ledger.says("--feed needs a ledger on disk, or each run would load everything again; see --state-dir")
}

impl Feed<'_> {
    fn round(&mut self, state: &mut RunState<'_>) -> Result<(), Problem> {
        let run = self.run;
        if run.context.settings.config.follow {
            *state.findings.locked() = Default::default();
            // Each flush should see the table as it is.
            run.context.pool.forget_table();
        }
        if state.ledger.as_ref().is_some_and(|ledger| !ledger.history().is_finished) {
            run.open_catalog(state);
            let ledger = state.ledger.as_ref().expect("checked above");
            let (server, table) = self.connect()?;
            self.step = Step::Settling;
            run.take_up(ledger, server)?;
            Shapes::new(run, &table).drop_outdated_ranges(ledger)?;
            self.look(Some(ledger))?;
            self.step = Step::Loading;
            run.finish_batch(&table, state)?;
            self.list_files(state);
        }
        let refreshed = self.look(state.ledger.as_ref())?;
        let were_waiting =
            state.ledger.as_ref().map_or(self.waiting.clone(), |ledger| ledger.history().waiting.clone());
        let mut backlog = Backlog::of(refreshed, &were_waiting, &mut self.held_back, run);
        // Even an empty log needs a ledger, or it could be filled and rotated unnoticed.
        let is_due = backlog.is_due() || (state.ledger.is_none() && !backlog.is_empty());
        let begun = if is_due { self.begin_batch(&mut backlog, state) } else { Ok(None) };
        let noted = self.note_waiting(backlog.waiting(), &were_waiting, state);
        let Some((surveyor, table, kept)) = begun.and_then(|begun| noted.map(|()| begun))? else { return Ok(()) };
        run.load(state, surveyor, None, &table, Some(kept))?;
        self.list_files(state);
        Ok(())
    }

    fn note_waiting(&mut self, files: Vec<SeenFile>, before: &[SeenFile], state: &RunState<'_>) -> Result<(), Problem> {
        match &state.ledger {
            Some(_) if files == before && self.waiting.is_empty() => {}
            Some(ledger) => {
                self.waiting.clear();
                ledger.update_waiting(files)?;
                absent::warn_of_gone(before, &ledger.history());
            }
            None => self.waiting = files,
        }
        Ok(())
    }

    fn look(&mut self, ledger: Option<&Ledger>) -> Result<Refreshed, Problem> {
        self.step = Step::Looking;
        let found = self.run.find_again(self.arguments, std::mem::replace(&mut self.has_looked, true))?;
        if let Some(pipe) = found.iter().find(|source| source.path().is_none()) {
            return Err(pipe.problem(Cause::Settings, "--feed needs files, and this is none"));
        }
        match ledger {
            Some(ledger) => self.run.refresh(ledger, found),
            None => files::first_look(&self.waiting, found, self.run.context.settings, &self.run.when_cancelled()),
        }
    }

    fn connect(&mut self) -> Result<(Server, Target), Problem> {
        self.step = Step::Connecting;
        self.run.connect().inspect(|_| self.has_connected = true)
    }

    /// Puts the whole records of the backlog into the ledger as a batch. `None` if there are none.
    fn begin_batch(
        &mut self,
        backlog: &mut Backlog,
        state: &mut RunState<'_>,
    ) -> Result<Option<(Surveyor, Target, Kept<'static>)>, Problem> {
        let run = self.run;
        let (server, table) = self.connect()?;
        state.ledger.iter().try_for_each(|ledger| run.take_up(ledger, server))?;
        self.step = Step::Looking;
        let (shapes, surveyor) = (Shapes::new(run, &table), run.surveyor(&table, &backlog.catalog()));
        let (ledger, findings) = (state.ledger.as_ref(), &state.findings);
        let mut survey = Survey { run, table: &table, shapes: &shapes, surveyor, ledger, findings };
        let (catalog, surveyor) = (backlog.survey(&mut survey, &mut self.held_back)?, survey.surveyor);
        let is_empty = catalog.sources.is_empty();
        if is_empty && state.ledger.is_some() {
            return Ok(None);
        }
        self.step = Step::Loading;
        let sizes = run
            .sizes(server, &table, &catalog, &surveyor)?
            .with_fewer_ranges(run.context.settings.config.range_bytes_max);
        let batch_after = |history: &History| {
            backlog.complete(files::new_batch(
                &catalog,
                history,
                |place| backlog.known(place),
                sizes,
                Some(shapes.hash),
            ))
        };
        match &state.ledger {
            Some(ledger) => {
                let batch = batch_after(&ledger.history());
                state.catalog = Some(catalog);
                ledger.add_batch(batch)?;
            }
            None => {
                let batch = batch_after(&History::default());
                state.catalog = Some(catalog);
                run.begin_ledger(&mut self.opening, server, batch, state)?;
            }
        }
        let ledger = state.ledger.as_ref().filter(|ledger| ledger.is_on_disk()).ok_or_else(no_disk)?;
        backlog.note_batch();
        if is_empty {
            return ledger.finish().map(|()| None);
        }
        let kept = if ledger.history().earlier.next_range == 0 { Kept::Nothing } else { Kept::All };
        Ok(Some((surveyor, table, kept)))
    }

    /// Following has no end, so its report names only the files of the last batch.
    fn list_files(&self, state: &mut RunState<'_>) {
        if !self.run.context.settings.config.follow {
            state.list_files();
        }
    }

    fn may_be_rotation(&self, problem: &Problem, state: &RunState<'_>) -> bool {
        let has_moved = || {
            state.catalog.iter().flat_map(|catalog| &catalog.sources).any(|source| source.check_unchanged().is_err())
        };
        match (self.step, problem.cause) {
            (Step::Looking, Cause::Input | Cause::Truncated | Cause::Ledger) => true,
            (Step::Loading, Cause::Input | Cause::Truncated) => has_moved(),
            _ => false,
        }
    }

    /// Whether waiting may help. A cluster that refuses the very first call has been given the wrong login or table.
    fn is_outage(&self, problem: &Problem, state: &RunState<'_>) -> bool {
        let has_discrepancy =
            |ledger: &Ledger| ledger.history().complete().any(|(_, _, tally)| tally.discrepancy.is_some());
        problem.cause == Cause::Server
            && (self.has_connected || !self.run.context.pool.cluster.has_answered())
            && !state.findings.locked().is_label_taken
            && !state.ledger.as_ref().is_some_and(has_discrepancy)
    }

    fn wait(&self, time: Duration) {
        let began = Instant::now();
        while !self.run.stop.is_ending()
            && let Some(left) = time.checked_sub(began.elapsed()).filter(|left| !left.is_zero())
        {
            thread::sleep(left.min(WAIT_STEP));
        }
    }
}
