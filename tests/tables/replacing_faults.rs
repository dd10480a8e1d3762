//! `--replace` when replies are lost, steps fail or the staging table is tampered with.

use std::time::Duration;

use standin::{Action, Config, Fault, Flavour, Point};

use crate::kit::*;
use crate::replacing::{assert_holds, assert_untouched, ranges};
use crate::support::{Finished, Scene, start};

const NEW: [&str; 2] = ["2,new", "22,new"];
const OVERWRITE: &str = "INSERT OVERWRITE";
const FLAGS: [&str; 4] = ["--replace", "a.csv", "--auto-retry-interval", "0"];

fn on_each(test: impl Fn(&Scene)) {
    for flavour in Flavour::ALL {
        let scene = ranges(flavour);
        scene.write("a.csv", "2,new\n22,new\n");
        test(&scene);
    }
}

fn replace(scene: &Scene, flags: &[&str]) -> Finished {
    scene.load(&[&FLAGS, flags].concat())
}

/// Leaves a filled staging table, and gives its name.
fn fail_at_overwrite(scene: &Scene) -> String {
    scene.server.inject(Fault::new(Point::BeforeReplace, Action::Fail("disk full".into())));
    replace(scene, &[]).exits(1).says("disk full").says("the table is unchanged").says("--resume");
    assert_eq!(scene.sorted_rows(), ["1,old", "11,old", "21,old"]);
    format!("d.{}", tables(&scene.server).into_iter().find(|table| table != "t").unwrap())
}

#[test]
fn an_overwrite_is_sent_again_only_if_it_had_no_effect() {
    for (fault, sent) in [(Fault::lose_reply_to_statement as fn(&str) -> Fault, 1), (Fault::lose_statement, 2)] {
        on_each(|scene| {
            ["CREATE TABLE", OVERWRITE, "DROP TABLE"]
                .into_iter()
                .for_each(|statement| scene.server.inject(fault(statement)));
            replace(scene, &[]).exits(0);
            assert_holds(scene, &NEW);
            assert_eq!(statements_starting(&scene.server, OVERWRITE).len(), sent);
        });
    }
    on_each(|scene| {
        scene.server.inject(
            Fault::new(Point::SqlReply, Action::Fail("Label has already been used".into())).for_statement(OVERWRITE),
        );
        replace(scene, &[]).exits(0);
        assert_holds(scene, &NEW);
    });
}

#[test]
fn an_overwrite_that_never_answers_is_unknown_and_can_be_resumed() {
    on_each(|scene| {
        scene.server.inject(Fault::lose_statement(OVERWRITE).always());
        let result = replace(scene, &[]).exits(3).says("all its old rows or all the new").result();
        assert!(result["ResumeCommand"].as_str().unwrap().contains("--replace"));
        scene.server.clear_faults();
        replace(scene, &["--resume"]).exits(0);
        assert_holds(scene, &NEW);
        assert_eq!(scene.server.uploads().len(), 1);
    });
}

#[test]
fn an_ok_without_new_partition_ids_is_no_success() {
    let scene = ranges(Flavour::StarRocks);
    scene.write("a.csv", "2,new\n");
    let ok_packet = String::from_utf8(vec![0, 0, 0, 2, 0, 0, 0]).unwrap();
    let ok = format!("\u{7}\0\0\u{1}{ok_packet}");
    scene.server.inject(Fault::new(Point::Sql, Action::Reply(200, ok)).for_statement(OVERWRITE));
    replace(&scene, &[]).exits(3).says("still lists old partitions");
}

#[test]
fn it_waits_until_every_range_is_visible() {
    on_each(|scene| {
        scene.server.inject(Fault::publish_timeout());
        replace(scene, &["--stall-timeout", "3"]).exits(1).says("not published");
        assert!(statements_starting(&scene.server, OVERWRITE).is_empty());
        scene.server.publish();
        replace(scene, &["--resume"]).exits(0);
        assert_holds(scene, &NEW);
    });
    let scene = ranges(Config { publish_delay: Duration::from_millis(600), ..Config::new(Flavour::Doris) });
    scene.write("a.csv", "2,new\n22,new\n");
    scene.server.inject(Fault::publish_timeout());
    replace(&scene, &[]).exits(0);
    assert_holds(&scene, &NEW);
}

#[test]
fn a_failed_overwrite_is_resumed_without_another_upload() {
    on_each(|scene| {
        fail_at_overwrite(scene);
        scene.load(&["a.csv", "--resume"]).exits(1).says("--replace has changed");
        replace(scene, &["--resume"]).exits(0);
        assert_holds(scene, &NEW);
        assert_eq!(scene.server.uploads().len(), 1);
    });
}

#[test]
fn changed_input_or_another_load_takes_the_staging_table_away() {
    on_each(|scene| {
        fail_at_overwrite(scene);
        scene.write("a.csv", "3,mended\n");
        replace(scene, &["--resume"]).exits(0);
        assert_holds(scene, &["3,mended"]);
    });
    on_each(|scene| {
        fail_at_overwrite(scene);
        scene.load(&["a.csv"]).exits(0);
        assert_holds(scene, &["1,old", "11,old", "2,new", "21,old", "22,new"]);
    });
}

#[test]
fn a_staging_table_that_was_dropped_or_added_to_overwrites_nothing() {
    for tampering in ["DROP TABLE STAGING", "INSERT INTO STAGING VALUES (5, 'foreign')"] {
        on_each(|scene| {
            scene.server.sql(&tampering.replace("STAGING", &fail_at_overwrite(scene)));
            replace(scene, &["--resume"]).exits(1).says("run the load again");
            assert_untouched(scene);
            replace(scene, &["--resume"]).exits(0);
            assert_holds(scene, &NEW);
        });
    }
}

#[test]
fn another_table_under_the_staging_name_is_neither_read_nor_dropped() {
    for (flag, code) in [("--resume", 1), ("--restart", 0)] {
        on_each(|scene| {
            let staging = fail_at_overwrite(scene);
            scene.server.sql(&format!("DROP TABLE {staging}"));
            scene.server.create_table(&staging, RANGES);
            scene.server.sql(&format!("INSERT INTO {staging} VALUES (5, 'foreign'), (6, 'foreign')"));
            replace(scene, &[flag]).exits(code);
            assert_eq!(scene.server.rows(&staging), ["5,foreign", "6,foreign"]);
            assert!(!scene.rows().concat().contains("foreign"));
        });
    }
}

#[test]
fn a_staging_table_that_cannot_be_dropped_is_named_and_goes_with_the_next_load() {
    on_each(|scene| {
        scene.server.inject(
            Fault::new(Point::Sql, Action::Fail("table is locked".into())).for_statement("DROP TABLE").after(1),
        );
        let result = replace(scene, &[]).exits(0).result();
        assert!(result["Warnings"][0].as_str().unwrap().contains("DROP TABLE IF EXISTS `d`.`streamloader_staging_"));
        replace(scene, &[]).exits(0);
        assert_holds(scene, &NEW);
    });
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_a_staging_table_only_if_there_is_something_to_resume() {
    on_each(|scene| {
        scene.server.inject(Fault::stall_before_continue());
        let running = start(&mut scene.command(&FLAGS));
        scene.server.wait_for_stalls(1);
        running.signal(libc::SIGTERM);
        assert_ne!(running.wait().says("the table is unchanged").code, Some(0));
        scene.server.release_stalls();
        assert_untouched(scene);
    });
}

#[test]
fn a_restart_waits_for_the_overwrite_of_a_killed_run() {
    on_each(|scene| {
        scene.server.inject(Fault::new(Point::BeforeReplace, Action::Delay(Duration::from_millis(1500))));
        let running = start(&mut scene.command(&FLAGS));
        scene.server.wait_for_stalls(1);
        drop(running);
        scene.write("a.csv", "3,newer\n");
        replace(scene, &[]).exits(0);
        scene.server.release_stalls();
        assert_holds(scene, &["3,newer"]);
        let is_overwrite = |label: &&String| label.starts_with("sl_overwrite");
        assert_eq!(scene.server.committed_labels().iter().filter(is_overwrite).count(), 2);
    });
}
