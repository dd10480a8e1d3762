//! `--label`: a load that happens once.

use std::fs;

use standin::Fault;

use crate::kit::*;
use crate::support::{lines, run, start};

#[test]
fn a_label_loads_once_whether_the_ledger_or_the_server_remembers() {
    on_both_servers(|scene| {
        scene.run(&["--label=day1"]).exits(0);
        assert_eq!(scene.server.committed_labels(), (0..10).map(|n| format!("day1_{n}")).collect::<Vec<_>>());
        run(&mut scene.data(&["--label=day1", "--workers=4", "--state-dir=elsewhere"]))
            .exits(1)
            .says("not by this load");
        scene.forget();
        scene.run(&["--label=day1"]).exits(1).says("already been loaded");
        scene.run(&["-H", "label:day1"]).exits(1).says("already been loaded");
        scene.run(&["--label=day1", "--resume"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_scheduler_repeats_one_command_to_start_and_to_continue() {
    on_both_servers(|scene| {
        let flags = ["--label=day1", "--resume"];
        scene.stop_at(2, &flags);
        scene.kill_at(4, true, &flags);
        scene.kill_at(7, false, &flags);
        scene.run(&flags).exits(0);
        scene.run(&flags).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_label_that_another_load_used_lets_no_range_in() {
    on_both_servers(|scene| {
        scene.write("other.csv", "1,other\n");
        run(&mut scene.in_tens(&["--label=day1", "--state-dir=elsewhere", "other.csv"])).exits(0);
        // A resume cannot tell that load from its own.
        for (flags, code) in [(&["--workers=8"][..], 1), (&["--resume"], 3), (&["--workers=8", "--atomic"], 1)] {
            scene.run(&[&["--label=day1"], flags].concat()).exits(code).says("day1_0 has already been loaded");
            assert_eq!(scene.rows(), ["1,other"]);
        }
    });
}

#[test]
fn a_running_load_under_the_label_is_waited_out_and_not_cancelled() {
    on_both_servers(|scene| {
        scene.write("other.csv", "1,other\n");
        scene.server.inject(Fault::stall_before_commit());
        let other = start(&mut scene.in_tens(&["--label=day1", "--state-dir=elsewhere", "other.csv"]));
        scene.server.wait_for_stalls(1);
        let ours = start(&mut scene.data(&["--label=day1"]));
        // By then it has waited longer than it would for a load of its own.
        wait_until(|| scene.server.uploads().len() > 20);
        scene.server.release_stalls();
        other.wait().exits(0);
        ours.wait().exits(1).says("not by this load");
        assert_eq!(scene.rows(), ["1,other"]);
    });
}

#[test]
fn without_its_ledger_a_half_loaded_label_is_not_loaded_again() {
    on_both_servers(|scene| {
        scene.stop_at(3, &["--label=day1"]);
        fs::remove_file(scene.ledger().0).unwrap();
        for _ in 0..2 {
            let refused = scene.run(&["--label=day1", "--resume", "--workers=8"]).exits(3);
            let refused = refused.says("has finished: day1_0 to day1_2\n").says("would double them");
            assert!(refused.result().get("ResumeCommand").is_none());
        }
        scene.run(&["--label=day1", "--resume", "--url", &scene.server.backend_url(), "--state-dir=new"]).exits(3);
        scene.holds_first(30);
    });
}

#[test]
fn a_restart_that_the_label_forbids_keeps_the_ledger() {
    on_both_servers(|scene| {
        scene.stop_at(3, &["--label=day1"]);
        scene.run(&["--label=day1", "--restart"]).exits(3).says("ledger is kept");
        scene.run(&["--label=day1", "--resume"]).exits(0);
        scene.run(&["--label=day1", "--restart"]).exits(1).says("does not free it");
        scene.run(&["--label=day1", "--resume"]).exits(0);
        scene.holds_all();

        scene.forget();
        scene.server.sql("TRUNCATE TABLE d.t");
        scene.run(&["--label=day1", "--restart"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_labelled_load_is_found_however_its_sources_are_spelled() {
    on_both_servers(|scene| {
        for (name, part) in ["a", "b", "c", "d"].iter().zip(rows().chunks(25)) {
            scene.write(format!("drop/{name}.csv"), lines(part));
        }
        let load = |sources: &[&str]| run(scene.in_tens(&["--label=day1", "--resume"]).args(sources));
        scene.server.inject(refuse(4));
        load(&["drop/a.csv", "drop/b.csv", "drop/c.csv", "drop/d.csv"]).exits(3);
        scene.forget();
        fs::remove_file(scene.path("drop/a.csv")).unwrap();
        load(&["drop/b.csv", "drop/c.csv", "drop/d.csv"]).exits(0);
        scene.forget();
        for sources in [&["drop"][..], &["./drop/*.csv"], &["drop/d.csv"], &["drop/a.csv"]] {
            load(sources).exits(0).says("already complete");
        }
        scene.holds_all();
    });
}
