//! One seed of a feed: a writer goes on between and during runs that are killed and disturbed.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use standin::Point;

use super::dice::Dice;
use super::scenario::{Route, Scenario, Table};
use super::schedule::{STALL_TIMEOUT, Schedule};
use super::writer::Writer;
use crate::kit::{AtLimit, limit_file_size};
use crate::ledger_file::LedgerFile;
use crate::support::Scene;

const RUNS_WITH_WRITER: usize = 10;
/// Far more than a schedule has faults.
const RUNS_MAX: usize = 80;

/// Returns the number of runs, and panics at the first broken promise.
pub fn play(seed: u64, story: &mut Vec<String>) -> usize {
    let mut dice = Dice(seed);
    let scenario = Arc::new(Scenario::pick_for_feed(&mut dice));
    let scene = scenario.start_server(&mut dice);
    let range_bytes = dice.pick(&[40, 150, 100_000]);
    let flags = scenario.flags(&scene, &mut dice);
    let schedule = Schedule::pick(&scenario, range_bytes.min(150), &mut dice);
    schedule.refill(&scenario, range_bytes.min(150), &mut dice);
    let writer = Arc::new(Mutex::new(Writer::new(scenario.clone(), Dice(!seed), scene.path("in"))));
    // The writer's steps during a run, each after so many requests.
    let interruptions = Arc::new(Mutex::new(Vec::<u64>::new()));
    let (faults, meddler, due) = (schedule.clone(), writer.clone(), interruptions.clone());
    scene.server.set_hook(move |event| {
        let mut due = due.lock().unwrap();
        if matches!(event.point, Point::FrontendRequest | Point::LoadHeaders | Point::BeforeCommit) {
            due.extract_if(.., |passes| std::mem::replace(passes, passes.saturating_sub(1)) == 0)
                .for_each(|_| meddler.lock().unwrap().step());
        }
        drop(due);
        faults.decide(event)
    });
    story.push(format!("{scenario:?}"));

    for run in 1..RUNS_MAX {
        let is_written = run <= RUNS_WITH_WRITER;
        match is_written {
            true => (0..dice.within(0..5)).for_each(|_| writer.lock().unwrap().step()),
            false => writer.lock().unwrap().finish(|_| true),
        }
        let is_half_written = writer.lock().unwrap().is_half_written();
        let owed = writer.lock().unwrap().whole_rows.clone();
        story.append(&mut writer.lock().unwrap().story);
        let steps = if is_written { dice.pick(&[0, 0, 1, 3]) } else { 0 };
        *interruptions.lock().unwrap() = (0..steps).map(|_| dice.within(0..8)).collect();

        schedule.abort_loads_of_the_dead(&scene.server);
        let mut command = scene.command(&["--feed", &format!("--max_byte_per_task={range_bytes}"), "in"]);
        let patience = if schedule.has_stall_ahead() && run < 6 { STALL_TIMEOUT.as_secs_f64() } else { 10.0 };
        command.args(&flags).arg(format!("--stall-timeout={patience}"));
        if is_written && dice.one_in(5) {
            let limit = LedgerFile::of(&scene).map_or(0, |ledger| ledger.text().len() as u64) + dice.within(0..3000);
            limit_file_size(&mut command, limit, AtLimit::Dies);
        }
        let fired_before = schedule.fired_count();
        let finished = schedule.target.run(&mut command);
        interruptions.lock().unwrap().clear();
        story.extend(writer.lock().unwrap().story.drain(..).map(|step| format!("meanwhile {step}")));
        story.extend_from_slice(&schedule.fired.lock().unwrap()[fired_before..]);
        story.push(finished.to_string());

        let committed = check(&scene, &scenario, &writer.lock().unwrap());
        match finished.code {
            Some(0) if steps == 0 => {
                let lost: Vec<_> = owed.iter().filter(|row| !committed.contains(*row)).collect();
                // Where order matters, whole rows wait behind a file that is half written.
                let is_queued =
                    is_half_written && (scenario.table != Table::Duplicate || scenario.route == Route::Backend);
                assert!(
                    lost.is_empty() || (is_queued && finished.stderr.contains("held back until in/")),
                    "exit 0, but these rows are not in: {lost:?}"
                );
                if !is_written {
                    return run;
                }
                if lost.is_empty() && dice.one_in(2) {
                    writer.lock().unwrap().remove_closed_files();
                }
                // With nothing open, the feed needs no label that it has used.
                if let Some(ledger) = LedgerFile::of(&scene)
                    .filter(|_| scenario.route != Route::Backend && !schedule.has_straggler() && dice.one_in(3))
                {
                    ledger.age();
                    scene.server.evict_oldest_labels(scene.server.committed_labels().len().saturating_sub(1));
                }
            }
            Some(1) => assert!(committed.is_empty(), "exit 1, but rows are in the table"),
            None | Some(0 | 3) => {}
            other => panic!("no feed ends as {other:?}"),
        }
        if dice.one_in(3) {
            schedule.let_strays_arrive(&scene.server);
        }
    }
    panic!("the feed never catches up:\n{}", LedgerFile::of(&scene).map(|ledger| ledger.text()).unwrap_or_default());
}

/// Returns the rows that have committed.
fn check(scene: &Scene, scenario: &Scenario, writer: &Writer) -> HashSet<String> {
    let committed: Vec<String> = scene.server.commits().into_iter().flat_map(|commit| commit.rows).collect();
    let mut unseen: HashSet<&String> = writer.begun_rows.iter().collect();
    committed.iter().for_each(|row| assert!(unseen.remove(row), "the row {row:?} is doubled or altered"));
    if scenario.table != Table::Duplicate {
        let logged: Vec<String> = committed.iter().filter(|row| writer.logged_rows.contains(row)).cloned().collect();
        assert!(writer.logged_rows.starts_with(&logged), "the log's rows committed out of order: {logged:?}");
    }
    committed.into_iter().collect()
}
