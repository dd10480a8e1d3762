//! A feed goes on reading its files rightly when the table, the options or a first line change.

use standin::{Action, Fault, Flavour, Point};

use crate::kit::*;
use crate::support::{Scene, lines};

const SET_ASIDE: [&str; 4] = ["--rejects=bad.jsonl", "-H", "max_filter_ratio:0.05", "drop"];

#[test]
fn a_renamed_column_stops_the_feed_until_it_is_named() {
    for (header, remedy) in [("id,v\n", "--column=vv=v"), ("", "--header=columns:id,vv")] {
        on_both_servers(|scene| {
            let log = scene.write("drop/c.csv", format!("{header}1,a\n"));
            feeds(scene, "drop", 1);
            scene.server.sql("DROP TABLE d.t");
            scene.server.create_table("d.t", "(id INT, vv STRING) DUPLICATE KEY(id)");
            append(&log, "2,b\n");
            feed(scene, &["drop"]).exits(3).says("drop/c.csv").says("'v'");
            assert!(scene.rows().is_empty());
            feed(scene, &[remedy, "drop"]).exits(0);
            assert_eq!(scene.rows(), ["2,b"]);
        });
    }
}

#[test]
fn a_feed_takes_the_options_that_its_errors_ask_for() {
    for header in ["", "id,v\n"] {
        let scene = Scene::new(Flavour::Doris, "(id INT, v INT) DUPLICATE KEY(id)");
        let log = scene.write("drop/a.csv", format!("{header}1,1\n"));
        feeds(&scene, "drop", 1);
        append(&log, "2,NA\n");
        feed(&scene, &["drop"]).exits(3).says("--null NA");
        feed(&scene, &["--null=NA", "drop"]).exits(0);
        append(&log, "3,nil\n");
        feed(&scene, &["--null=NA", "drop"]).exits(3);
        feed(&scene, &["--null=NA", "--null=nil", "drop"]).exits(0);
        assert_eq!(scene.rows(), ["1,1", "2,\\N", "3,\\N"]);

        let refused = feed(&scene, &["drop"]).exits(3).says("the option --null has changed");
        assert!(refused.result().get("ResumeCommand").is_none() && !refused.stderr.contains("--restart"), "{refused}");
    }
}

#[test]
fn a_dialect_or_the_lack_of_a_header_row_can_be_stated_late() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let log = scene.write("drop/a.tsv", "1\ta\n");
    feeds(&scene, "drop", 1);
    append(&log, "2\tb\\\\c\n");
    feed(&scene, &["drop"]).exits(3).says("--dialect");
    feed(&scene, &["--dialect=mysql", "drop"]).exits(0);
    assert_eq!(scene.rows(), ["1,a", "2,b\\c"]);

    let scene = Scene::new(Flavour::Doris, "(id STRING, v STRING) DUPLICATE KEY(id)");
    let log = scene.write("drop/a.csv", "v,id\nb,a\n");
    feeds(&scene, "drop", 1);
    make_old(&scene.write("drop/b.csv", "x,v\n"), SETTLED);
    feed(&scene, &["drop"]).exits(3).says("--header-row=false");
    append(&log, "d,c\n");
    feed(&scene, &["--header-row=false", "drop"]).exits(0);
    feeds(&scene, "drop", 0);
    assert_eq!(scene.sorted_rows(), ["a,b", "c,d", "x,v"]);
}

#[test]
fn a_bad_first_line_is_set_aside_like_any_other() {
    let (text, json) = (lines(&rows()), lines(&objects(&rows())));
    for (earlier, bad, good) in [
        (&text, "x,bad\n", "200,b\n"),
        (&text, "Starting up\n", "200,b\n"),
        (&json, "Starting up\n", "{\"id\":200,\"v\":\"b\"}\n"),
    ] {
        for is_seen_alone in [false, true] {
            let scene = Scene::new(Flavour::Doris, DUPLICATE);
            scene.write("drop/app.log", earlier);
            feed(&scene, &SET_ASIDE).exits(0);
            rename(&scene, "drop/app.log", "drop/app.log.1");
            let log = scene.write("drop/app.log", bad);
            if is_seen_alone {
                feed(&scene, &SET_ASIDE).exits(0);
            }
            append(&log, good);
            feed(&scene, &SET_ASIDE).exits(0);
            assert_eq!(scene.rows()[100..], ["200,b"]);
            assert_eq!(std::fs::read_to_string(scene.path("bad.jsonl")).unwrap().lines().count(), 1);
        }
    }
}

#[test]
fn a_first_line_that_names_a_column_is_not_taken_for_a_bad_record() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    scene.write("drop/a.csv", lines(&rows()));
    feed(&scene, &SET_ASIDE).exits(0);
    scene.write("drop/b.csv", "count,id\n7,200\n");
    feed(&scene, &SET_ASIDE).exits(3).says("header row");
    scene.holds_all();
}

#[test]
fn a_range_that_was_refused_is_not_sent_again_to_a_column_that_has_gone() {
    on_both_servers(|scene| {
        let log = scene.write("drop/c.csv", "id,v\n1,a\n");
        feeds(scene, "drop", 1);
        append(&log, "2,b\n");
        scene.server.inject(Fault::new(Point::BeforeCommit, Action::Fail("data size exceeds quota".into())));
        feed(scene, &["drop"]).exits(3);
        scene.server.sql("DROP TABLE d.t");
        scene.server.create_table("d.t", "(id INT, vv STRING) DUPLICATE KEY(id)");
        feed(scene, &["drop"]).exits(3).says("'v'");
        feed(scene, &["--column=vv=v", "drop"]).exits(0);
        assert_eq!(scene.rows(), ["2,b"]);
    });
}

#[test]
fn ranges_in_flight_do_not_each_spend_what_is_left_of_the_ratio() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let flags = [&["--max-byte-per-task=900", "--workers=4"], &SET_ASIDE[..]].concat();
    let good = |count: usize| (0..count).map(|id| format!("{id},a\n")).collect::<String>();
    scene.write("drop/a.csv", good(1000));
    feed(&scene, &flags).exits(0);

    // Each file alone stays within 5% of the feed, and all four do not.
    for name in ["b", "c", "d", "e"] {
        scene.write(format!("drop/{name}.csv"), good(100) + &format!("no {name},a\n").repeat(40));
    }
    feed(&scene, &flags).exits(3).says("max_filter_ratio covers all that has been loaded");
}
