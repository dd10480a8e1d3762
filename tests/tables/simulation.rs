//! `--replace`, killed at every step that a server can see. A seed picks the table, further kills and
//! faults, and how the load is run again; `SEED` picks other ones.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use standin::{Action, Config, Fault, Flavour, Point};

use crate::dice::Dice;
use crate::kit::*;
use crate::support::{Scene, lines, sorted, start};

const BYSTANDER: &str = "streamloader_staging_0000000000000000";

struct Trial {
    scene: Scene,
    flags: Vec<&'static str>,
    old: Vec<String>,
    new: Vec<String>,
}

impl Trial {
    fn new(flavour: Flavour, dice: &mut Dice) -> Trial {
        let automatic = "(id INT NOT NULL, v VARCHAR(20)) UNIQUE KEY(id) AUTO PARTITION BY LIST (id) ()";
        let (definition, flag, kept) = match dice.within(0..if flavour == Flavour::Doris { 5 } else { 4 }) {
            0 => ("id INT, v VARCHAR(20)", "--replace", None),
            1 => ("(id INT NOT NULL, v VARCHAR(20)) UNIQUE KEY(id)", "--replace", None),
            2 => (RANGES, "--replace", None),
            3 => (RANGES, "--replace=mid,high", Some("1,old".to_owned())),
            _ => (automatic, "--replace", None),
        };
        let config = Config { publish_delay: Duration::from_millis(100), ..Config::new(flavour) };
        let scene = holding(config, definition, "VALUES (1, 'old'), (11, 'old')");
        scene.server.create_table(&format!("d.{BYSTANDER}"), "id INT");
        let rows: Vec<String> = (10..40).map(|id| format!("{id},new{id}")).collect();
        scene.write("a.csv", lines(&rows));
        let mut flags = vec![flag, "a.csv", "--max-byte-per-task", "100", "--workers", dice.pick(&["1", "3"])];
        flags.extend(QUICK_RETRIES.into_iter().chain(dice.pick(&[&[][..], &["--label", "may"]]).iter().copied()));
        Trial { old: scene.sorted_rows(), new: sorted(rows.into_iter().chain(kept).collect()), scene, flags }
    }

    /// Runs the load, and kills it at the server's `step`th event, after which the server goes on or
    /// hangs up. Gives the exit code if the load ended first.
    fn run(&self, flag: Option<&str>, step: u64, goes_on: bool) -> Option<i32> {
        let (ask, asked) = mpsc::channel::<mpsc::Sender<()>>();
        let (steps, is_in_statement, torn) =
            (AtomicU64::new(0), Arc::new(AtomicBool::new(false)), Arc::new(Mutex::new(None)));
        let (whole, in_statement, seen) = ([self.old.clone(), self.new.clone()], is_in_statement.clone(), torn.clone());
        self.scene.server.set_hook(move |event| {
            let rows = event.cluster.sorted_rows("d.t");
            if !whole.contains(&rows) {
                *seen.lock().unwrap() = Some(rows);
            }
            if event.point == Point::SqlReply {
                in_statement.store(false, SeqCst);
            }
            if steps.fetch_add(1, SeqCst) != step {
                return Action::Proceed;
            }
            in_statement.store(goes_on && event.point == Point::Sql && event.operation.starts_with("CREATE"), SeqCst);
            let (tell, told) = mpsc::channel();
            let _ = ask.send(tell).map(|()| told.recv());
            if goes_on { Action::Proceed } else { Action::HangUp }
        });
        let mut running = start(self.scene.command(&self.flags).args(flag));
        while running.child.try_wait().unwrap().is_none() {
            if let Ok(_tell) = asked.recv_timeout(Duration::from_millis(2)) {
                running.child.kill().and_then(|()| running.child.wait()).unwrap();
            }
        }
        drop(asked);
        let finished = running.wait();
        println!("{flag:?}, step {step}: {finished}");
        // Nobody starts a load again within the moment that a statement takes.
        for _ in (0..500).take_while(|_| is_in_statement.load(SeqCst)) {
            thread::sleep(Duration::from_millis(2));
        }
        assert_eq!(*torn.lock().unwrap(), None, "a reader saw neither the old rows nor the new");
        finished.code
    }
}

fn fault(dice: &mut Dice) -> Fault {
    let statement = dice.pick(&["CREATE TABLE", "INSERT OVERWRITE", "DROP TABLE", "SHOW PARTITIONS"]);
    let faults = [
        Fault::lose_reply_to_statement(statement),
        Fault::lose_statement(statement),
        Fault::publish_timeout(),
        Fault::lose_reply_after_commit(),
    ];
    faults.into_iter().nth(dice.within(0..4) as usize).unwrap()
}

/// False if the load ended before that step.
fn survives_a_kill(flavour: Flavour, seed: u64, step: u64) -> bool {
    println!("SEED={seed} {flavour:?} step {step}");
    let dice = &mut Dice(seed << 16 | step);
    let trial = Trial::new(flavour, dice);
    let server = &trial.scene.server;
    let mut code = trial.run(None, step, dice.one_in(2));
    let was_killed = code.is_none();
    while code.is_none() {
        if dice.one_in(3) {
            server.inject(fault(dice));
        }
        // A label whose load has finished takes no plain rerun.
        let plain = trial.flags.contains(&"--label").then_some("--restart");
        let flag = dice.pick(&[Some("--resume"), Some("--resume"), Some("--restart"), plain]);
        let step = if dice.one_in(3) { dice.within(0..80) } else { u64::MAX };
        code = trial.run(flag, step, dice.one_in(2));
    }
    assert_eq!(code, Some(0));
    assert_eq!(trial.scene.sorted_rows(), trial.new);
    assert_eq!(tables(server), [BYSTANDER, "t"]);
    let is_foreign =
        |statement: &String| statement.contains(BYSTANDER) || !statement.contains("`streamloader_staging_");
    assert!(!statements_starting(server, "DROP").iter().any(is_foreign));
    was_killed
}

fn kill_at_every_step(flavour: Flavour) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let steps = (0..).take_while(|&step| survives_a_kill(flavour, seed, step)).count() as u64;
    assert!(steps > 40, "{steps}");
    // Some tables take more steps than others.
    (steps..steps + 8).for_each(|step| _ = survives_a_kill(flavour, seed, step));
}

#[test]
fn on_doris() {
    kill_at_every_step(Flavour::Doris);
}

#[test]
fn on_older_doris() {
    kill_at_every_step(Flavour::Doris2023);
}

#[test]
fn on_starrocks() {
    kill_at_every_step(Flavour::StarRocks);
}
