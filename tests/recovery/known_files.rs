//! Files that are touched, copied, moved or removed between the runs of a load, or during one.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use standin::Fault;

use crate::kit::*;
use crate::support::{Scene, lines, run, start};

/// Ranges 0 to 2 are `a.csv`, 3 to 6 `b.gz` and the rest `c.csv`.
fn write_three(scene: &Scene) {
    scene.write("in/a.csv", lines(&rows()[..30]));
    scene.write("in/b.gz", gzip(lines(&rows()[30..70])));
    scene.write("in/c.csv", lines(&rows()[70..]));
}

#[test]
fn touched_and_copied_files_are_the_same_files() {
    for stop in [1, 5, 8] {
        on_both_servers(|scene| {
            write_three(scene);
            scene.server.inject(refuse(stop));
            run(&mut scene.in_tens(&["in"])).exits(3);
            for name in ["in/a.csv", "in/b.gz", "in/c.csv"] {
                fs::copy(scene.path(name), scene.path("copy")).unwrap();
                fs::rename(scene.path("copy"), scene.path(name)).unwrap();
                make_old(&scene.path(name), 60);
            }
            run(&mut scene.in_tens(&["--resume", "in"])).exits(0);
            write_three(scene);
            run(&mut scene.in_tens(&["--resume", "in"])).exits(0).says("already complete");
            scene.holds_all();
        });
    }
}

#[test]
fn a_labelled_load_follows_its_files_to_another_directory() {
    for keeps_originals in [false, true] {
        on_both_servers(|scene| {
            write_three(scene);
            scene.server.inject(refuse(5));
            run(&mut scene.in_tens(&["--label=l", "in"])).exits(3);
            run(scene.command_of("cp").args(["-r", "in", "elsewhere"])).exits(0);
            if !keeps_originals {
                fs::remove_dir_all(scene.path("in")).unwrap();
            }
            run(&mut scene.in_tens(&["--label=l", "--resume", "elsewhere"])).exits(0);
            scene.holds_all();
        });
    }
}

#[test]
fn one_changed_byte_in_what_was_loaded_is_noticed() {
    on_both_servers(|scene| {
        let all: Vec<String> = (100_000..160_000).map(|id| format!("{id},vv")).collect();
        let path = scene.write("data.csv", lines(&all));
        scene.stop_at(1, &["--max_byte_per_task=300000"]);
        let put = |byte: &[u8]| File::options().write(true).open(&path).unwrap().write_all_at(byte, 150_007).unwrap();
        put(b"X");
        scene.run(&["--resume", "--max_byte_per_task=300000"]).exits(3).says("data.csv has changed");
        put(b"v");
        scene.run(&["--resume", "--max_byte_per_task=300000"]).exits(0);
        assert!(scene.rows() == all);
        put(b"X");
        scene.run(&["--resume", "--max_byte_per_task=300000"]).exits(3).says("data.csv has changed");
    });
}

#[test]
fn files_that_have_committed_may_be_removed_and_are_not_opened_again() {
    on_both_servers(|scene| {
        write_three(scene);
        scene.server.inject(Fault::stall_before_continue().for_label("_7"));
        scene.server.inject(refuse(8));
        let running = start(&mut scene.in_tens(&["in"]));
        scene.server.wait_for_stalls(1);
        fs::remove_file(scene.path("in/a.csv")).unwrap();
        scene.server.release_stalls();
        assert!(running.wait().exits(3).says("quota").result().get("ResumeCommand").is_some());

        spoil_unnoticeably(&scene.path("in/b.gz"));
        scene.server.inject(Fault::stall_before_continue().for_label("_9"));
        let running = start(&mut scene.in_tens(&["--resume", "in"]));
        scene.server.wait_for_stalls(1);
        fs::remove_file(scene.path("in/b.gz")).unwrap();
        scene.server.release_stalls();
        running.wait().exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_resume_names_what_was_added_to_a_loaded_file_and_a_feed_loads_it() {
    on_both_servers(|scene| {
        scene.write("in/a.csv", lines(&rows()[..40]));
        run(&mut scene.in_tens(&["--label=l", "in"])).exits(0);
        scene.write("in/a.csv", lines(&rows()[..70]));
        scene.write("in/b.csv", lines(&rows()[70..]));
        let resumed = run(&mut scene.in_tens(&["--label=l", "--resume", "in"])).exits(3);
        resumed.says("in/a.csv (longer)").says("in/b.csv (new)").says("pass --feed");
        scene.holds_first(40);
        run(&mut scene.in_tens(&["--label=l", "--feed", "in"])).exits(0);
        run(&mut scene.in_tens(&["--label=l", "--resume", "in"])).exits(0);
        scene.holds_all();
    });
}
