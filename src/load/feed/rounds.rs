//! A feed's loop: look at the sources, load what is new, and wait or end.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use super::backlog::{Backlog, HeldBack};
use crate::input::Source;
use crate::ledger::{History, Ledger};
use crate::load::batch::{Opening, Run};
use crate::load::check::rejects::Kept;
use crate::load::conclusion::RunState;
use crate::load::files::{self, Refreshed};
use crate::load::target::Target;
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
    step: Step,
    has_looked: bool,
    has_connected: bool,
}

/// Continues the ledger in `state`, or begins one at `opening` once there is something to load.
pub fn feed(run: &Run<'_>, arguments: &[PathBuf], opening: Opening, state: &mut RunState<'_>) -> Result<(), Problem> {
    let config = &run.context.settings.config;
    match &state.ledger {
        Some(ledger) => {
            state.before = ledger.history().totals();
            run.check_options(&ledger.history())?;
        }
        None if opening.is_on_disk() => {}
        None => return Err(Cause::Settings.says(no_disk().message)),
    }
    run.stop.drain_first(config.follow);
    let held_back = HeldBack::default();
    let mut feed =
        Feed { run, arguments, opening, held_back, step: Step::Looking, has_looked: false, has_connected: false };
    let (mut looks, mut outages, mut doubts) = (0, 0, 0);
    loop {
        let (began, is_last) = (Instant::now(), !config.follow || run.stop.is_ending());
        let problem = match feed.round(state) {
            Ok(()) => {
                // If this fails, so does the next write.
                let slack = if is_last { 0 } else { LEDGER_SLACK };
                state.ledger.iter().filter_map(|ledger| ledger.compact(slack).err()).for_each(|why| warn!("{why}"));
                if is_last {
                    return Ok(());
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
            feed.wait(pause);
        } else {
            return Err(problem);
        }
        feed.held_back = HeldBack::default();
        state.findings.locked().problems.clear();
        run.stop.go_on();
    }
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
            self.look(Some(ledger))?;
            self.step = Step::Loading;
            run.finish_batch(&table, state)?;
            self.list_files(state);
        }
        let backlog = Backlog::of(self.look(state.ledger.as_ref())?, &mut self.held_back, run);
        if backlog.is_empty() { Ok(()) } else { self.load(backlog, state) }
    }

    fn look(&mut self, ledger: Option<&Ledger>) -> Result<Refreshed, Problem> {
        self.step = Step::Looking;
        let found = self.run.find_again(self.arguments, std::mem::replace(&mut self.has_looked, true))?;
        if let Some(pipe) = found.iter().find(|source| source.path().is_none()) {
            return Err(pipe.problem(Cause::Settings, "--feed needs files, and this is none"));
        }
        match ledger {
            Some(ledger) => self.run.refresh(ledger, found),
            None => Ok(Refreshed { new: found, ..Refreshed::default() }),
        }
    }

    fn connect(&mut self) -> Result<(Server, Target), Problem> {
        self.step = Step::Connecting;
        self.run.connect().inspect(|_| self.has_connected = true)
    }

    fn load(&mut self, backlog: Backlog, state: &mut RunState<'_>) -> Result<(), Problem> {
        let run = self.run;
        let (server, table) = self.connect()?;
        state.ledger.iter().try_for_each(|ledger| run.take_up(ledger, server))?;
        self.step = Step::Looking;
        let (catalog, known, surveyor) = backlog.survey(run, &table, state.ledger.as_ref(), &mut self.held_back)?;
        if catalog.sources.is_empty() {
            return Ok(());
        }
        self.step = Step::Loading;
        let sizes = run
            .sizes(server, &table, &catalog, &surveyor)?
            .with_fewer_ranges(run.context.settings.config.range_bytes_max);
        let columns = Some(files::columns_hash(&table.table().columns));
        let batch_after =
            |history: &History| files::new_batch(&catalog, history, |place| known[place].clone(), sizes, columns);
        let kept = match &state.ledger {
            Some(ledger) => {
                let batch = batch_after(&ledger.history());
                state.catalog = Some(catalog);
                ledger.add_batch(batch).map(|()| Kept::All)?
            }
            None => {
                let batch = batch_after(&History::default());
                state.catalog = Some(catalog);
                run.begin_ledger(&mut self.opening, server, batch, state)?;
                state.ledger.as_ref().filter(|ledger| ledger.is_on_disk()).ok_or_else(no_disk).map(|_| Kept::Nothing)?
            }
        };
        run.load(state, surveyor, None, &table, Some(kept))?;
        self.list_files(state);
        Ok(())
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
