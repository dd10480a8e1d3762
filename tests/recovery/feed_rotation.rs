//! A feed loses no record to rotation, whatever the log held when it was last seen.

use std::fs;
use std::thread;
use std::time::Duration;

use standin::Flavour;

use crate::kit::*;
use crate::support::Scene;

type Rotate = fn(&Scene, &str);

fn log_of(scene: &Scene) -> Vec<u8> {
    fs::read(scene.path("logs/app.log")).unwrap()
}

/// Each leaves an empty log, and takes a number for the rotated name.
const WAYS: [Rotate; 4] = [
    |scene, number| {
        rename(scene, "logs/app.log", &format!("logs/app.log.{number}"));
        scene.write("logs/app.log", "");
    },
    |scene, number| {
        scene.write(format!("logs/app.log.{number}"), log_of(scene));
        scene.write("logs/app.log", "");
    },
    |scene, number| {
        scene.write(format!("logs/app.log.{number}.gz"), gzip(log_of(scene)));
        scene.write("logs/app.log", "");
    },
    |scene, number| {
        scene.write(format!("logs/app-2027010{number}.log.gz"), gzip(log_of(scene)));
        scene.write("next", "");
        rename(scene, "next", "logs/app.log");
    },
];

/// Lets the file system's clock move on.
fn tick() {
    thread::sleep(Duration::from_millis(15));
}

#[test]
fn a_log_of_which_nothing_was_loaded_is_followed_through_its_rotation() {
    for (way, rotate) in WAYS.into_iter().enumerate() {
        for (seen, rest) in [("", "1,a\n2,b\n"), ("id,v\n", "1,a\n2,b\n"), ("1,", "a\n2,b\n")] {
            for age in [0, SETTLED].into_iter().filter(|&age| age == 0 || seen != "1,") {
                let scene = Scene::new(Flavour::Doris, DUPLICATE);
                make_old(&scene.write("logs/app.log.9", "9,from before the feed\n"), SETTLED + 10);
                let log = scene.write("logs/app.log", seen);
                make_old(&log, age + 1);
                feeds(&scene, "logs/app.log", 0);
                append(&log, rest);
                scene.write("logs/app-2.log", "9,of another log\n");
                rotate(&scene, "1");
                append(&log, "3,c\n");
                let mut sources = vec!["logs/app.log"];
                // Truncated and written again, it looks as if it had only grown.
                if [1, 2].contains(&way) && seen.len() <= 4 {
                    feed(&scene, &sources).exits(1).says("add it to the sources");
                    sources.push("logs/app.log.1*");
                }
                for count in [3, 0] {
                    let finished = feed(&scene, &sources).exits(0);
                    assert!(
                        finished.result()["LoadedRows"] == count && !finished.stderr.contains("has gone"),
                        "{finished}"
                    );
                }
                assert_eq!(scene.rows(), ["1,a", "2,b", "3,c"]);
            }
        }
    }
}

#[test]
fn a_log_that_is_rotated_twice_between_two_runs_is_loaded_in_order() {
    for rotate in WAYS {
        for source in ["logs", "logs/app.log"] {
            let scene = Scene::new(Flavour::StarRocks, "(id INT, v STRING) PRIMARY KEY(id)");
            let log = scene.write("logs/app.log", "1,a\n");
            feeds(&scene, source, 1);
            for (row, number) in [("1,b\n", "2"), ("1,c\n", "1")] {
                tick();
                append(&log, row);
                rotate(&scene, number);
            }
            append(&log, "1,d\n");
            feeds(&scene, source, 3);
            feeds(&scene, source, 0);
            let committed: Vec<_> = scene.server.commits().into_iter().flat_map(|commit| commit.rows).collect();
            assert_eq!(committed, ["1,a", "1,b", "1,c", "1,d"]);
        }
    }
}

#[test]
fn logrotate_with_delayed_compression_never_stops_a_feed() {
    for (rotate, source) in WAYS[..2].iter().flat_map(|way| ["logs", "logs/app.log"].map(|source| (way, source))) {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        let log = scene.write("logs/app.log", "");
        let mut written = Vec::new();
        // On each day: whether the log gets a line, and whether the feed runs before the rotation.
        for (day, (is_written, is_fed)) in [(0, 1), (1, 0), (1, 1), (0, 0), (1, 0), (1, 0)].into_iter().enumerate() {
            tick();
            if is_written == 1 {
                written.push(format!("{day},line"));
                append(&log, format!("{day},line\n"));
            }
            if is_fed == 1 {
                feed(&scene, &[source]).exits(0);
            }
            for number in (2..=day).rev() {
                rename(&scene, &format!("logs/app.log.{number}.gz"), &format!("logs/app.log.{}.gz", number + 1));
            }
            if let Ok(bytes) = fs::read(scene.path("logs/app.log.1")) {
                scene.write("logs/app.log.2.gz", gzip(bytes));
                fs::remove_file(scene.path("logs/app.log.1")).unwrap();
            }
            rotate(&scene, "1");
            feed(&scene, &[source]).exits(0);
            assert_eq!(scene.rows(), written, "{source}");
        }
    }
}

#[test]
fn a_log_whose_first_batch_was_refused_is_followed_through_its_rotation() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let log = scene.write("logs/app.log", "1,a\n");
    scene.server.inject(refuse(0));
    feed(&scene, &["logs/app.log"]).exits(1);
    append(&log, "2,b\n");
    WAYS[0](&scene, "1");
    append(&log, "3,c\n");
    feeds(&scene, "logs/app.log", 3);
    assert_eq!(scene.rows(), ["1,a", "2,b", "3,c"]);
}

#[test]
fn a_file_that_was_held_back_whole_is_missed_when_it_goes() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    scene.write("drop/a.json", r#"{"id":1,"v":"a"#);
    feeds(&scene, "drop", 0).says("held back");
    rename(&scene, "drop/a.json", "drop/b.json");
    assert!(!feeds(&scene, "drop", 0).stderr.contains("has gone"));
    fs::remove_file(scene.path("drop/b.json")).unwrap();
    feeds(&scene, "drop", 0).says("drop/b.json has gone before all of it was loaded");
    assert!(!feeds(&scene, "drop", 0).stderr.contains("has gone"));
}

#[test]
fn a_log_is_followed_into_a_directory_below_its_own() {
    for first in ["", "1,a\n"] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        let log = scene.write("logs/app.log", first);
        feeds(&scene, "logs/app.log", first.lines().count());
        append(&log, "2,b\n");
        scene.write("logs/other/app.log.1", "9,of another program\n");
        fs::create_dir(scene.path("logs/old")).unwrap();
        rename(&scene, "logs/app.log", "logs/old/app.log.1");
        feeds(&scene, "logs/app.log", 1);
        assert_eq!(scene.rows().last().unwrap(), "2,b");
    }
}

#[test]
fn records_that_are_rotated_to_an_excluded_name_are_neither_loaded_nor_lost() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let (log, flags) = (scene.write("logs/app.log", "1,a\n"), ["--exclude=*.gz", "logs"]);
    feed(&scene, &flags).exits(0);
    WAYS[2](&scene, "1");
    append(&log, "2,b\n");
    feed(&scene, &flags).exits(0);
    append(&log, "3,c\n");
    WAYS[2](&scene, "2");
    (0..2).for_each(|_| drop(feed(&scene, &flags).exits(3).says("app.log.2.gz: it was rotated out of the sources")));
    assert_eq!(scene.rows(), ["1,a", "2,b"]);
    feeds(&scene, "logs", 1);
}

#[test]
fn a_loaded_log_that_is_compressed_beyond_recognition_stops_the_feed() {
    for name in ["logs/app.log.1.bz2", "logs/app.log.2.bz2"] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        let flags = ["-H", "format:csv", "--separator=,", "logs"];
        let log = scene.write("logs/app.log", "1,a\n");
        feed(&scene, &flags).exits(0);
        WAYS[0](&scene, "1");
        append(&log, "2,b\n");
        feed(&scene, &flags).exits(0);
        fs::remove_file(scene.path("logs/app.log.1")).unwrap();
        // Only its magic number is ever read.
        make_old(&scene.write(name, b"BZh91AY&SY\x01\x02\x03\x04"), SETTLED);
        (0..2).for_each(|_| drop(feed(&scene, &flags).exits(3).says("may hold what was loaded from logs/app.log.1")));
        feed(&scene, &[&["--exclude=*.bz2"], &flags[..]].concat()).exits(0);
        assert_eq!(scene.rows(), ["1,a", "2,b"]);
    }
}

#[test]
fn a_bad_file_that_is_renamed_out_of_the_sources_is_left_alone() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    scene.write("drop/a.csv", "1,a\n");
    feeds(&scene, "drop/*.csv", 1);
    scene.write("drop/b.csv", "2,b\n3,c,extra\n");
    feed(&scene, &["drop/*.csv"]).exits(3);
    rename(&scene, "drop/b.csv", "drop/b.csv.bad");
    feeds(&scene, "drop/*.csv", 0).says("b.csv has gone before");
}

#[test]
fn every_generation_is_found_in_the_directory_that_a_log_was_seen_to_rotate_into() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let log = scene.write("logs/app.log", "0,a\n");
    feeds(&scene, "logs/app.log", 1);
    for days in [1..3, 3..4, 4..6] {
        for day in days.clone() {
            tick();
            append(&log, format!("{day},a\n"));
            scene.write(format!("logs/old/app.log-2027010{day}.gz"), gzip(log_of(&scene)));
            scene.write("logs/app.log", "");
        }
        feeds(&scene, "logs/app.log", days.len());
    }
    assert_eq!(scene.rows(), ["0,a", "1,a", "2,a", "3,a", "4,a", "5,a"]);
}

#[test]
fn a_log_that_comes_and_is_rotated_between_two_runs_is_found() {
    for (form, last) in [("logs/app.log-DAY", "3,c\n"), ("logs/app.log-DAY", ""), ("logs/app-DAY.log", "")] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        scene.write("logs/app.log", "1,a\n");
        feeds(&scene, "logs/app.log", 1);
        rename(&scene, "logs/app.log", &form.replace("DAY", "20270101"));
        feeds(&scene, "logs/app.log", 0);
        tick();
        scene.write(form.replace("DAY", "20270102"), "2,b\n");
        last.lines().for_each(|_| drop(scene.write("logs/app.log", last)));
        feeds(&scene, "logs/app.log", 1 + last.lines().count());
        assert_eq!(scene.rows()[..2], ["1,a", "2,b"]);
    }
}

#[test]
fn logs_whose_names_begin_alike_are_all_followed_into_a_directory() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let names = ["app.log", "app-error.log", "app2.log", "app.access.log"];
    names.iter().for_each(|name| drop(scene.write(format!("logs/{name}"), format!("1,{name}\n"))));
    feeds(&scene, "logs/*.log", 4);
    fs::create_dir(scene.path("logs/old")).unwrap();
    for name in names {
        append(&scene.path("logs").join(name), "2,tail\n");
        rename(&scene, &format!("logs/{name}"), &format!("logs/old/{name}.1"));
    }
    feeds(&scene, "logs/*.log", 4);
}

#[test]
fn a_file_that_its_writer_renames_on_closing_is_continued() {
    for (open, closed) in
        [("events.open", "events-20270104.csv"), ("current.log", "2027-01-04.log"), ("current", "@40.s")]
    {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        let log = scene.write(format!("logs/{open}"), "1,a\n");
        feeds(&scene, "logs", 1);
        append(&log, "2,b\n");
        fs::rename(&log, log.with_file_name(closed)).unwrap();
        feeds(&scene, "logs", 1);
        assert_eq!(scene.rows(), ["1,a", "2,b"]);
    }
}
