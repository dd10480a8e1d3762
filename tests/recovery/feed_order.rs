//! Where the last row wins, a feed lets no older row overtake a newer one.

use standin::Flavour;

use crate::kit::*;
use crate::support::Scene;

const UNIQUE: &str = "(id INT, v STRING) UNIQUE KEY(id)";

#[test]
fn a_rotated_log_comes_first_even_if_it_was_compressed_later() {
    for first in ["", "0,x\n"] {
        let scene = Scene::new(Flavour::Doris, UNIQUE);
        make_old(&scene.write("logs/app.log", first), 20);
        feed(&scene, &["logs"]).exits(0);
        make_old(&scene.write("next", "1,new\n"), 10);
        rename(&scene, "next", "logs/app.log");
        scene.write("logs/app.log.1.gz", gzip(format!("{first}1,old\n")));
        // The run that sees the rotation need not be the one that loads it.
        scene.server.inject(standin::Fault::new(
            standin::Point::BeforeCommit,
            standin::Action::Fail("data size exceeds quota".into()),
        ));
        assert!(feed(&scene, &["logs"]).result()["LoadedRows"] == 0);
        feeds(&scene, "logs", 2);
        assert_eq!(scene.sorted_rows().last().unwrap(), "1,new");
    }
}

#[test]
fn later_files_wait_for_one_that_is_held_back() {
    for (table, overtakes) in [(UNIQUE, 0), (DUPLICATE, 1)] {
        for first in ["", "0,x\n"] {
            let scene = Scene::new(Flavour::Doris, table);
            let monday = scene.write("drop/mon.csv", format!("{first}1,old"));
            make_old(&monday, 20);
            scene.write("drop/tue.csv", "1,new\n");
            let finished = feeds(&scene, "drop", first.lines().count() + overtakes);
            assert_eq!(finished.stderr.contains("held back until drop/mon.csv is loaded"), overtakes == 0);
            make_old(&monday, SETTLED);
            feeds(&scene, "drop", 2 - overtakes);
            assert!(scene.rows().contains(&"1,new".to_owned()));
        }
    }
}

#[test]
fn logs_that_always_end_in_half_a_line_do_not_starve_each_other() {
    let scene = Scene::new(Flavour::Doris, UNIQUE);
    let logs = [1, 2, 3].map(|id| scene.write(format!("logs/{id}.log"), format!("{id},first\n{id}0,")));
    (0..).zip(&logs).for_each(|(index, log)| make_old(log, 40 - index));
    feeds(&scene, "logs", 1);
    for (index, log) in (0..).zip(&logs) {
        append(log, "second\n99,");
        make_old(log, 20 - index);
    }
    feeds(&scene, "logs", 5);
}

#[test]
fn names_that_look_rotated_load_by_their_times() {
    for (older, newer) in [
        ("orders.csv", "orders_2027-01-04.csv"),
        ("orders.csv", "orders-2.csv.gz"),
        ("part-00001", "part-00000"),
        ("worker.2.log", "worker.1.log"),
        ("a/orders.csv", "b/orders-20270104.csv"),
    ] {
        for is_known in [false, true] {
            let scene = Scene::new(Flavour::Doris, UNIQUE);
            let write = |name: &str, row: &str, age| {
                let path = scene.path("drop").join(name);
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                append(&path, if name.ends_with(".gz") { gzip(row) } else { row.into() });
                make_old(&path, age);
            };
            if is_known {
                write(newer, "0,x\n", 30);
                feeds(&scene, "drop", 1);
            }
            write(older, "1,old\n", 20);
            write(newer, "1,new\n", 10);
            feeds(&scene, "drop", 2);
            assert_eq!(scene.sorted_rows().last().unwrap(), "1,new", "{newer}");
        }
    }
}

#[test]
fn an_empty_array_holds_no_file_back() {
    let scene = Scene::new(Flavour::Doris, UNIQUE);
    make_old(&scene.write("drop/a.json", "[]"), 10);
    scene.write("drop/b.json", r#"[{"id":1,"v":"a"}]"#);
    feeds(&scene, "drop", 1);
}

#[test]
fn thousands_of_queued_files_that_grow_take_little_longer_than_when_they_came() {
    let scene = Scene::new(Flavour::Doris, UNIQUE);
    make_old(&scene.write("drop/a.csv", "0,a\n1,"), 10);
    let [came, grew] = [1, 0].map(|count| {
        (2..3000).for_each(|id| append(&scene.path(format!("drop/orders-{id:06}.csv")), format!("{id},a\n")));
        let began = std::time::Instant::now();
        feeds(&scene, "drop", count);
        began.elapsed()
    });
    assert!(grew < came * 10 + std::time::Duration::from_secs(3), "{came:?}, then {grew:?}");
}
