//! Which ledger a run goes by: after a newer run that died early, on another cluster, or under other options.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use standin::{Action, Point};
use streamloader::Client;

use crate::kit::*;
use crate::support::{Scene, lines, run, start};

/// Kills the loader at its first request.
fn kill_while_connecting(scene: &Scene, command: &mut Command) {
    let target = Target::default();
    let signalled = target.clone();
    scene.server.set_hook(move |event| {
        assert_ne!(event.point, Point::Body);
        signalled.signal(libc::SIGKILL);
        Action::HangUp
    });
    assert_eq!(target.run(command).code, None);
    scene.server.set_hook(|_| Action::Proceed);
}

#[test]
fn a_resume_finishes_the_run_that_died_and_not_the_one_before_it() {
    for flags in [&[][..], &["--restart"]] {
        on_both_servers(|scene| {
            scene.run(&[]).exits(0);
            scene.server.sql("TRUNCATE TABLE d.t");
            kill_while_connecting(scene, &mut scene.data(flags));
            scene.run(&["--resume"]).exits(0);
            scene.holds_all();
        });
    }
}

#[test]
fn after_a_restart_that_died_an_unfinished_load_is_neither_continued_nor_forgotten() {
    for label in [&[][..], &["--label=l"]] {
        on_both_servers(|scene| {
            scene.stop_at(3, label);
            scene.forget();
            scene.server.sql("TRUNCATE TABLE d.t");
            kill_while_connecting(scene, &mut scene.data(&[label, &["--restart"]].concat()));
            for flags in [&[][..], &["--resume"]] {
                scene.run(&[label, flags].concat()).exits(3).says("may have been emptied");
            }
            let rest = run(scene.bare(&["unloaded"]).args(scene.data(label).get_args())).exits(0);
            assert_eq!(rest.text(), lines(&rows()[30..]));
            scene.run(&[label, &["--restart"]].concat()).exits(0);
            scene.holds_all();
        });
    }
}

#[test]
fn a_repointed_link_is_never_taken_for_loaded() {
    on_both_servers(|scene| {
        scene.write("monday.csv", "1,monday\n");
        symlink("monday.csv", scene.path("today")).unwrap();
        run(&mut scene.in_tens(&["today"])).exits(0);
        scene.server.sql("TRUNCATE TABLE d.t");
        fs::remove_file(scene.path("today")).unwrap();
        symlink("data.csv", scene.path("today")).unwrap();
        run(&mut scene.in_tens(&["--resume", "today"])).exits(3).says("today (new)");
        kill_while_connecting(scene, &mut scene.in_tens(&["today"]));
        run(&mut scene.in_tens(&["--resume", "today"])).exits(0);
        scene.holds_all();
    });
}

#[test]
fn each_cluster_keeps_its_own_ledger() {
    for label in [&[][..], &["--label=l"]] {
        on_both_servers(|scene| {
            let other = Scene::new(scene.server.flavour(), DUPLICATE);
            let there = format!("--url={}", other.server.url());
            scene.stop_at(3, label);
            for flags in [&[][..], &["--resume"]] {
                scene.run(&[label, flags, &[&there]].concat()).exits(3).says("If that is the same cluster");
            }
            other.server.inject(refuse(6));
            scene.run(&[label, &[&there, "--restart"]].concat()).exits(3);
            scene.run(label).exits(3).says("unfinished");
            scene.run(&[label, &["--resume"]].concat()).exits(0);
            scene.run(&[label, &[&there, "--resume"]].concat()).exits(0);
            scene.holds_all();
            other.holds_all();
        });
    }
}

#[test]
fn a_finished_load_lets_the_same_command_load_another_cluster_unless_it_has_a_label() {
    on_both_servers(|scene| {
        let other = Scene::new(scene.server.flavour(), DUPLICATE);
        let there = format!("--url={}", other.server.url());
        scene.run(&[]).exits(0);
        scene.run(&[&there]).exits(0);
        scene.run(&["--resume"]).exits(0).says("already complete");
        scene.holds_all();

        scene.run(&["--label=l"]).exits(0);
        scene.run(&["--label=l", "--resume", &there]).exits(3).says("--url has changed");
        other.holds_all();
    });
}

#[test]
fn an_endpoint_that_a_resume_added_is_enough_for_the_next() {
    on_both_servers(|scene| {
        let (frontend, backend) = (scene.server.url(), scene.server.backend_url());
        scene.stop_at(2, &[]);
        scene.stop_at(5, &["--resume", &format!("--url={frontend},{backend}")]);
        scene.run(&["--resume", &format!("--url={backend}")]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_resume_is_refused_without_the_options_that_say_what_a_record_does() {
    for_both_servers(|flavour| {
        let own = if flavour.is_doris() { "merge_type:APPEND" } else { "merge_condition:id" };
        for header in ["where:id > 0", "timezone:Asia/Tokyo", "partial_columns:true", own] {
            let scene = scene_of(
                flavour,
                if flavour.is_doris() {
                    "(id INT, v STRING) UNIQUE KEY(id)"
                } else {
                    "(id INT, v STRING) PRIMARY KEY(id)"
                },
            );
            let name = header.split(':').next().unwrap();
            scene.stop_at(3, &["-H", header, "-H", "columns:id,v"]);
            scene.run(&["--resume", "-H", "columns:id,v"]).exits(3).says(&format!("{name} has changed (it was '"));
            scene.holds_first(30);
            scene
                .run(&["--resume", "-H", header, "-H", "columns:id,v", "--empty-rows=skip", "-H", "x-trace:s3cret"])
                .exits(0);
            scene.holds_all();
            assert!(!scene.ledger().text().contains("s3cret"));
        }
    });
}

#[test]
fn unfinished_loads_are_listed_with_the_commands_that_finish_them() {
    on_both_servers(|scene| {
        let listed = || Client::unfinished_loads(&scene.path("state"));
        scene.stop_at(0, &["--label=nothing"]);
        scene.server.inject(standin::Fault::stall_before_commit().for_label("_3"));
        let running = start(&mut scene.data(&["--label=halfway"]));
        scene.server.wait_for_stalls(1);
        assert!(matches!(&listed()[..], [load] if load.is_running && load.label == "halfway"));
        running.signal(libc::SIGKILL);
        running.wait();
        scene.server.release_stalls();

        let [load] = &listed()[..] else { panic!("{:?}", listed()) };
        assert_eq!((load.is_running, load.loaded_rows, load.table.as_str()), (false, 30, "t"));
        let mut shell = scene.command_of("sh");
        run(shell.current_dir(load.directory.as_ref().unwrap()).args(["-c", load.command.as_ref().unwrap()])).exits(0);
        scene.holds_all();
        assert_eq!(listed(), []);

        scene.write("state/damaged.ledger", "nonsense\n");
        assert!(listed()[0].problem.as_ref().unwrap().contains("damaged"));
    });
}
