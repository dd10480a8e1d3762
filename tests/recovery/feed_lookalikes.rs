//! A feed tells copies, backups and second deliveries from new files that only begin alike.

use std::fs;

use standin::Flavour;

use crate::kit::*;
use crate::support::Scene;

const THREE: &str = "id,v\n1,a\n2,b\n3,c\n";

fn remove(scene: &Scene, name: &str) {
    fs::remove_file(scene.path(name)).unwrap();
}

#[test]
fn a_second_delivery_that_is_caught_half_copied_is_not_loaded_again() {
    for name in ["drop/a.csv", "drop/again.csv"] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        scene.write("drop/a.csv", THREE);
        feeds(&scene, "drop", 3);
        remove(&scene, "drop/a.csv");
        feeds(&scene, "drop", 0);
        let again = scene.write(name, &THREE[..13]);
        feeds(&scene, "drop", 0).says("may be half a copy of the loaded drop/a.csv");
        append(&again, &THREE[13..]);
        feeds(&scene, "drop", 0).says("holds the records that were loaded from drop/a.csv");

        // Neither a short file nor a name that was used before is a reason to wait.
        fs::remove_file(again).unwrap();
        feeds(&scene, "drop", 0);
        scene.write(name, "id,v\n4,d\n");
        feeds(&scene, "drop", 1);
    }
}

#[test]
fn a_namesake_in_another_directory_is_a_new_file_while_the_first_is_there() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    for (day, content, count) in [("1", "id,v\n1,a\n", 1), ("2", "id,v\n1,a\n2,b\n", 2), ("3", "id,v\n1,a\n", 1)] {
        scene.write(format!("exports/{day}/s.csv"), content);
        feeds(&scene, &format!("exports/{day}"), count);
    }
}

#[test]
fn files_whose_paths_feed_different_values_are_different_files() {
    let scene = Scene::new(Flavour::Doris, "(id INT, v STRING, day DATE) DUPLICATE KEY(id)");
    for (day, content, count) in [(1, "id,v\n1,a\n", 1), (2, "id,v\n1,a\n2,b\n", 2), (3, "id,v\n1,a\n2,b\n", 2)] {
        let path = scene.write(format!("drop/day=2027-01-0{day}/s.csv"), content);
        feeds(&scene, "drop", count);
        fs::remove_file(path).unwrap();
    }

    let scene = Scene::new(Flavour::Doris, "(id INT, v STRING, file STRING) DUPLICATE KEY(id)");
    let flags = ["--filename-column=file", "drop"];
    for name in ["drop/mon.csv", "drop/tue.csv"] {
        let path = scene.write(name, "id,v\n1,a\n");
        feed(&scene, &flags).exits(0);
        scene.write(format!("{name}.1.gz"), gzip("id,v\n1,a\n"));
        fs::remove_file(path).unwrap();
        feed(&scene, &flags).exits(0);
        remove(&scene, &format!("{name}.1.gz"));
    }
    assert_eq!(scene.rows(), ["1,a,drop/mon.csv", "1,a,drop/tue.csv"]);
}

#[test]
fn a_longer_file_is_not_taken_for_an_unrelated_one_that_has_gone() {
    let scene = Scene::new(Flavour::Doris, "(id INT, v STRING) UNIQUE KEY(id)");
    for (day, rows) in [("mon", "1,open\n"), ("tue", "1,closed\n"), ("wed", "1,open\n2,new\n")] {
        let path = scene.write(format!("drop/{day}.csv"), format!("id,v\n{rows}"));
        feeds(&scene, "drop", rows.lines().count());
        fs::remove_file(path).unwrap();
    }
    assert_eq!(scene.sorted_rows(), ["1,open", "2,new"]);
}

#[test]
fn a_longer_file_that_comes_just_as_its_beginning_goes_stops_the_feed() {
    for is_new in [false, true] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        scene.write("drop/mon.csv", &THREE[..9]);
        feeds(&scene, "drop", 1);
        remove(&scene, "drop/mon.csv");
        scene.write("drop/tue.csv", THREE);
        feed(&scene, &["drop"]).exits(3).says("tue.csv: it begins with all that was loaded from drop/mon.csv");
        if is_new {
            rename(&scene, "drop/tue.csv", "tue.csv");
            feeds(&scene, "drop", 0);
            rename(&scene, "tue.csv", "drop/tue.csv");
        } else {
            rename(&scene, "drop/tue.csv", "drop/mon.csv");
        }
        feeds(&scene, "drop", if is_new { 3 } else { 2 });
    }
}

#[test]
fn a_copy_that_is_named_after_its_original_is_never_loaded_beside_it() {
    for name in ["logs/app.log.1", "logs/app-20270104.log"] {
        for (is_loaded_first, age, length) in [(true, 0, 8), (false, 0, 8), (true, SETTLED, 8), (true, 0, 4)] {
            let scene = Scene::new(Flavour::Doris, DUPLICATE);
            let (content, log) = ("1,a\n2,b\n", scene.write("logs/app.log", "1,a\n2,b\n"));
            if is_loaded_first {
                feeds(&scene, "logs", 2);
            }
            make_old(&scene.write(name, &content[..length]), age);
            feed(&scene, &["logs"]).exits(if age == SETTLED { 3 } else { 0 }).says("it repeats logs/app.log");
            append(&scene.path(name), &content[length..]);
            fs::write(log, "3,c\n").unwrap();
            feeds(&scene, "logs", 1);
            assert_eq!(scene.rows(), ["1,a", "2,b", "3,c"]);
        }
    }
}

#[test]
fn a_file_that_is_edited_and_leaves_a_backup_is_rewritten() {
    for (backup, source) in [("drop/a.csv~", "drop"), ("drop/a.csv.bak", "drop"), ("drop/a.csv.orig", "drop/*.csv")] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        scene.write("drop/a.csv", THREE);
        feeds(&scene, source, 3);
        rename(&scene, "drop/a.csv", backup);
        scene.write("drop/a.csv", THREE.replace('b', "B"));
        feed(&scene, &[source]).exits(3).says("drop/a.csv: it was rewritten");
        assert_eq!(scene.rows().len(), 3);
    }
}

#[test]
fn a_compressed_twin_waits_only_while_it_may_be_being_made() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let (plain, twin) = (scene.write("drop/a.csv", THREE), scene.write("drop/a.csv.gz", gzip("9,other\n")));
    feed(&scene, &["drop"]).exits(1).says("a.csv.gz looks like a compressed copy");
    fs::write(&twin, &gzip(THREE)[..20]).unwrap();
    feeds(&scene, "drop", 3).says("a.csv.gz: it repeats drop/a.csv");
    fs::write(&twin, gzip(THREE)).unwrap();
    [&plain, &twin].into_iter().for_each(|path| make_old(path, SETTLED));
    feed(&scene, &["drop"]).exits(3).says("a.csv.gz looks like a compressed copy");
    fs::remove_file(&plain).unwrap();
    feeds(&scene, "drop", 0);
    fs::write(&plain, THREE).unwrap();
    feeds(&scene, "drop", 0).says("a.csv: it repeats drop/a.csv.gz");
}

#[test]
fn a_copy_stays_one_when_its_original_is_rotated_or_removed() {
    for is_outgrown in [false, true] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        let log = scene.write("logs/app.log", "1,a\n");
        let copy = scene.write("logs/app-before.log", "1,a\n");
        make_old(&copy, 10);
        feeds(&scene, "logs", 1);
        append(&log, "2,b\n");
        if is_outgrown {
            feeds(&scene, "logs", 1);
        }
        rename(&scene, "logs/app.log", "logs/app.log.1");
        append(&log, "3,c\n");
        feed(&scene, &["logs"]).exits(0).says("app-before.log: it repeats logs/app.log");
        remove(&scene, "logs/app.log.1");
        feeds(&scene, "logs", 0);
        assert_eq!(scene.rows(), ["1,a", "2,b", "3,c"]);
    }
}

#[test]
fn a_name_can_be_used_again_beside_its_archive_outside_the_sources() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    scene.write("drop/a.csv", THREE);
    feeds(&scene, "drop/*.csv", 3);
    scene.write("drop/a.csv.gz", gzip(THREE));
    scene.write("drop/a.csv", "id,v\n4,d\n");
    feeds(&scene, "drop/*.csv", 1);
}

#[test]
fn a_log_that_begins_as_its_removed_ancestors_did_is_neither_held_back_nor_skipped() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let log = scene.path("logs/app.log");
    fs::create_dir(scene.path("logs")).unwrap();
    for content in ["0,up\n1,a\n2,b\n", "0,up\n", "0,up\n3,c\n", "0,up\n4,d\n"] {
        append(&log, content);
        let _ = fs::remove_file(scene.path("logs/app.log.1"));
        feeds(&scene, "logs", content.lines().count());
        rename(&scene, "logs/app.log", "logs/app.log.1");
        feeds(&scene, "logs", 0);
    }
}
