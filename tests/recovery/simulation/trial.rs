//! One seed: run after run, as a user would, with every claim of the loader held against the table.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use standin::LabelState;

use super::detours::Detours;
use super::dice::Dice;
use super::scenario::{Commit, Load, Route, Scenario, Table};
use super::schedule::{STALL_TIMEOUT, Schedule};
use crate::kit::{AtLimit, limit_file_size};
use crate::ledger_file::LedgerFile;
use crate::support::{Finished, run, sorted};

/// Far more than a schedule has faults.
const RUNS_MAX: usize = 100;
const RESTART: &[&str] = &["--restart"];
const RESUME: &[&str] = &["--resume"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exact,
    /// The loader could not know, and was told by `--in-doubt` after a look in the table.
    ExactOnceTold,
    /// It could not know, and neither answer fits all the ranges in doubt.
    Unknown,
}

pub struct Trial<'a> {
    dice: Dice,
    scenario: Scenario,
    load: Load,
    pub schedule: Arc<Schedule>,
    story: &'a mut Vec<String>,
    pub runs: usize,
    pub crashes: usize,
    pub evictions: usize,
    pub cancellations: usize,
    ledger_limits_left: u64,
    has_aged: bool,
    /// Those from before the table was emptied.
    earlier_commits: usize,
}

impl<'a> Trial<'a> {
    pub fn new(seed: u64, story: &'a mut Vec<String>) -> Trial<'a> {
        let mut dice = Dice(seed);
        let scenario = Scenario::pick(&mut dice);
        let load = scenario.set_up(&mut dice);
        let schedule = Schedule::pick(&scenario, load.range_bytes, &mut dice);
        let hook = schedule.clone();
        load.scene.server.set_hook(move |event| hook.decide(event));
        story.push(format!("{scenario:?}"));
        let ledger_limits_left = dice.pick(&[0, 0, 1, 2]);
        let (runs, crashes, evictions, cancellations) = (0, 0, 0, 0);
        Trial {
            dice,
            scenario,
            load,
            schedule,
            story,
            runs,
            crashes,
            evictions,
            cancellations,
            ledger_limits_left,
            has_aged: false,
            earlier_commits: 0,
        }
    }

    /// Panics at the first broken promise.
    pub fn play(&mut self) -> Ending {
        let ending = self.load_from(&[]);
        self.schedule.let_strays_arrive(&self.load.scene.server);
        if ending == Ending::Unknown || self.schedule.has_had_straggler() || !self.dice.one_in(3) {
            return ending;
        }
        // The table is emptied, and the same command run again.
        self.detours().put_files_back();
        let server = &self.load.scene.server;
        server.sql("TRUNCATE TABLE d.t");
        server.evict_all_labels();
        self.story.push("the table is emptied".to_owned());
        // A run that dies within its very first write cannot be known to have begun.
        (self.earlier_commits, self.ledger_limits_left) = (server.commits().len(), 0);
        self.schedule.refill(&self.scenario, self.load.range_bytes, &mut self.dice);
        let restarts = self.scenario.is_labelled || self.dice.one_in(2);
        if self.scenario.is_labelled && self.scenario.route == Route::Backend {
            return ending;
        }
        self.load_from(if restarts { RESTART } else { &[] })
    }

    fn detours(&mut self) -> Detours<'_> {
        let Trial { scenario, load, schedule, dice, story, has_aged, .. } = self;
        Detours { scenario, load, schedule, dice, story, has_aged: *has_aged }
    }

    fn load_from(&mut self, mut flags: &'static [&'static str]) -> Ending {
        let mut ending = Ending::Exact;
        while self.runs < RUNS_MAX {
            let (finished, was_calm) = self.run(flags);
            self.check(&finished);
            self.cancel_if_told_to(&finished);
            flags = match finished.code {
                Some(0) => return ending,
                Some(1) if finished.stderr.contains("there is no ledger") => &[],
                Some(3) if finished.stderr.contains("may have been emptied") && self.committed().is_empty() => RESTART,
                Some(1) => self.dice.pick(&[&[], RESUME]),
                Some(3) if was_calm && flags.contains(&"--resume") && finished.stderr.contains("--in-doubt") => {
                    let Some(flags) = self.look_in_the_table(&finished) else { return Ending::Unknown };
                    ending = Ending::ExactOnceTold;
                    flags
                }
                // A careless rerun must do no harm.
                Some(3) if self.dice.one_in(6) => &[],
                _ => RESUME,
            };
            if self.dice.one_in(3) {
                self.schedule.let_strays_arrive(&self.load.scene.server);
            }
            if finished.code == Some(3) && flags.len() < 2 && finished.result()["LoadedRows"] != 0 {
                let committed = self.committed();
                self.detours().take_one(&committed, &finished);
            }
            // No request is on its way for a day, and an answer is given on the day of the look.
            if flags.len() < 2 && self.dice.one_in(3) && !self.schedule.has_straggler() {
                self.let_a_day_pass();
            }
        }
        panic!("the load does not end");
    }

    /// Also says whether nothing disturbed the run.
    fn run(&mut self, flags: &[&str]) -> (Finished, bool) {
        let Load { scene, arguments, .. } = &self.load;
        self.schedule.abort_loads_of_the_dead(&scene.server);
        let mut command = scene.command(flags);
        command.args(arguments);
        let is_impatient = self.schedule.has_stall_ahead() && self.runs < 4;
        command.arg(format!("--stall-timeout={}", if is_impatient { STALL_TIMEOUT.as_secs_f64() } else { 10.0 }));
        let is_limited = self.ledger_limits_left > 0;
        if is_limited {
            self.ledger_limits_left -= 1;
            let written = LedgerFile::of(scene).map(|ledger| ledger.text()).unwrap_or_default();
            // A disk that is full from the start means a load without a ledger, which cannot be resumed.
            let may_fail = !flags.is_empty() && written.contains("\"range\"") && self.dice.one_in(2);
            let limit = written.len() as u64 + self.dice.within(0..if written.is_empty() { 4000 } else { 1500 });
            limit_file_size(&mut command, limit, if may_fail { AtLimit::Fails } else { AtLimit::Dies });
            self.story.push(format!("the ledger may grow to {limit} bytes"));
        }
        let (fired_before, was_stalling) = (self.schedule.fired_count(), self.schedule.is_stalling());
        let finished = self.schedule.target.run(&mut command);
        let fired = self.schedule.fired.lock().unwrap()[fired_before..].to_vec();
        let was_calm = fired.is_empty() && !was_stalling && !is_limited && !is_impatient;
        self.story.extend(fired);
        self.story.push(finished.to_string());
        self.runs += 1;
        self.crashes += usize::from(finished.code.is_none());
        while was_stalling && self.schedule.is_stalling() {
            thread::sleep(Duration::from_millis(20));
        }
        (finished, was_calm)
    }

    /// A StarRocks `begin` that arrives late or twice leaves a transaction that looks like another
    /// load's, and under a chosen label the loader does not cancel those.
    fn cancel_if_told_to(&mut self, finished: &Finished) {
        let Some((_, advice)) = finished.stderr.split_once("`streamloader cancel ") else { return };
        let (label, scene) = (advice.split('`').next().unwrap(), &self.load.scene);
        let may_be_orphan = self.scenario.commit == Commit::Atomic && !scene.server.flavour().is_doris();
        assert!(may_be_orphan && label.starts_with("seed_"), "it left its own load running");
        self.story.push(run(&mut scene.bare(&["cancel", "--url", &scene.server.url(), "--db=d", label])).to_string());
        self.cancellations += 1;
    }

    /// Servers forget only old labels, and the oldest first.
    fn let_a_day_pass(&mut self) {
        let Some(ledger) = LedgerFile::of(&self.load.scene) else { return };
        let server = &self.load.scene.server;
        ledger.age();
        self.has_aged = true;
        let forgotten = self.dice.pick(&[0, 1, 2, 3, usize::MAX, usize::MAX]);
        server.evict_oldest_labels(forgotten);
        self.evictions += usize::from(forgotten > 0);
        if self.dice.one_in(2) {
            server.expire_precommits();
        }
        self.story.push(format!("a day passes, and the server forgets up to {forgotten} labels"));
    }

    /// Every row that has ever committed, in that order, whether or not a later one replaced it.
    fn committed(&self) -> Vec<String> {
        self.load.scene.server.commits().into_iter().skip(self.earlier_commits).flat_map(|commit| commit.rows).collect()
    }

    fn check(&self, finished: &Finished) {
        let (committed, input) = (self.committed(), &self.load.rows);
        let mut unseen: HashSet<&String> = input.iter().collect();
        committed.iter().for_each(|row| assert!(unseen.remove(row), "the row {row:?} is doubled or altered"));
        if self.scenario.table != Table::Duplicate {
            assert!(input.starts_with(&committed), "rows committed out of order: {committed:?}");
        }
        let Some(code) = finished.code else { return };
        let result = finished.result();
        let claimed = result["LoadedRows"].as_u64().unwrap() as usize;
        match (code, result["Outcome"].as_str()) {
            (0, None) => {
                assert!(unseen.is_empty(), "exit 0, but these rows are lost: {unseen:?}");
                assert_eq!(self.load.scene.sorted_rows(), self.final_rows(), "exit 0 with the wrong table");
                assert_eq!(claimed, input.len(), "exit 0 with the wrong count");
            }
            (1, Some("NothingLoaded")) => assert!(committed.is_empty(), "exit 1, but rows are in the table"),
            (3, Some("PartlyLoaded")) => assert_eq!(claimed, committed.len(), "a wrong count of loaded rows"),
            (3, Some("Unknown")) => assert!(claimed <= committed.len(), "it claims rows that are not there"),
            other => panic!("no load ends as {other:?}"),
        }
    }

    fn final_rows(&self) -> Vec<String> {
        let rows = self.load.rows.clone();
        if self.scenario.table == Table::Duplicate {
            return sorted(rows);
        }
        let last_by_key: BTreeMap<_, _> = rows.iter().map(|row| (row.split(',').next(), row.clone())).collect();
        sorted(last_by_key.into_values().collect())
    }

    /// Checks that the loader really could not know, and gives the flags that tell it.
    fn look_in_the_table(&self, finished: &Finished) -> Option<&'static [&'static str]> {
        let ledger = LedgerFile::of(&self.load.scene).unwrap();
        let intents = ledger.open_intents();
        let is_forgotten =
            |range| self.load.scene.server.label_state("d", &ledger.label_of(range)) == LabelState::Unknown;
        let is_unknowable = intents.iter().any(|(&range, intent)| {
            let is_untraceable = is_forgotten(range) && intent["witness"]["range"].as_u64().is_none_or(is_forgotten);
            self.has_aged && (self.scenario.route == Route::Backend || is_untraceable)
        });
        assert!(is_unknowable || self.scenario.commit == Commit::Grouped, "it is in doubt, though it could know");

        let in_doubt: u64 = intents.values().map(|intent| intent["tally"]["counts"]["loaded"].as_u64().unwrap()).sum();
        let unclaimed = self.committed().len() as u64 - finished.result()["LoadedRows"].as_u64().unwrap();
        assert!(unclaimed <= in_doubt, "rows have committed that are neither claimed nor in doubt");
        match unclaimed {
            0 => Some(&["--resume", "--in-doubt=resend"]),
            _ if unclaimed == in_doubt => Some(&["--resume", "--in-doubt=skip"]),
            _ => None,
        }
    }
}
