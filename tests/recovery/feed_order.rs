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
        make_old(&scene.write("logs/app.log", "1,new\n"), 10);
        scene.write("logs/app.log.1.gz", gzip(format!("{first}1,old\n")));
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
