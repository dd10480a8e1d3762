//! `--atomic`: all of the input or none of it.

use standin::{Action, Config, Fault, Flavour, LabelState, Point, Privilege};

use crate::kit::*;
use crate::support::{Scene, lines, run, start};

const ATOMIC: &[&str] = &["--atomic", "--workers=3"];
const RESUME: &[&str] = &["--atomic", "--resume"];

fn assert_nothing_is_staged(scene: &Scene) {
    assert!(scene.server.labels().iter().all(|(_, state)| *state != LabelState::Precommitted));
}

fn kill_after_committing(range: u64, scene: &Scene, flags: &[&str]) {
    let killed =
        scene.signal_at(libc::SIGKILL, (range, Point::TransactionReply, Action::HangUp), &mut scene.data(flags));
    assert_eq!(killed.code, None, "{killed}");
}

#[test]
fn faults_while_staging_and_committing_change_nothing() {
    on_both_servers(|scene| {
        let commit = |point, action| Fault::new(point, action).for_operation("commit");
        for fault in [
            Fault::cut_body_at(40).for_label("_1"),
            Fault::lose_reply_after_commit().for_label("_2"),
            Fault::overload_late().for_label("_3"),
            commit(Point::TransactionReply, Action::HangUp).for_label("_4"),
            commit(Point::TransactionCall, Action::CommitCallFails { commits: true }).for_label("_5"),
            commit(Point::TransactionCall, Action::CommitCallFails { commits: false }).for_label("_6"),
        ] {
            scene.server.inject(fault);
        }
        scene.run(ATOMIC).exits(0);
        assert_eq!((scene.rows(), scene.server.faults_pending()), (rows(), 0));
    });
}

#[test]
fn a_failed_or_miscounted_last_range_leaves_the_table_empty() {
    on_both_servers(|scene| {
        let miscount = match scene.server.flavour() {
            Flavour::StarRocks => Fault::new(Point::TransactionCall, Action::MiscountRows(1)).for_operation("prepare"),
            _ => Fault::miscount_rows(1),
        };
        for fault in [refuse(9), miscount.for_label("_9")] {
            scene.server.inject(fault);
            scene.run(ATOMIC).exits(1);
            scene.holds_first(0);
            assert_nothing_is_staged(scene);
        }
    });
}

#[test]
fn the_filter_ratio_is_judged_over_the_whole_input() {
    // Five records of the last range are bad: in a way that the loader sees, or only the server.
    for bad in ["1,2,3,45", "abc,v195"] {
        on_both_servers(|scene| {
            scene.write("data.csv", lines(&rows()[..95]) + &format!("{bad}\n").repeat(5));
            let load = |ratio: &str, flags: &[&str]| {
                let ratio = format!("max_filter_ratio:{ratio}");
                scene.run(&[&["-H", "strict_mode:true", "-H", &ratio], flags].concat())
            };
            load("0.04", ATOMIC).exits(1).says("5 of 100");
            scene.holds_first(0);
            assert_nothing_is_staged(scene);
            assert_eq!(load("0.05", ATOMIC).exits(0).result()["FilteredRows"], 5);
            scene.holds_first(95);
            load("0.05", &[]).exits(1).says("--atomic");
        });
    }
}

#[test]
fn a_crash_while_staging_is_rolled_back_by_any_rerun() {
    for_both_servers(|flavour| {
        for rerun in [ATOMIC, RESUME] {
            let scene = scene_of(flavour, DUPLICATE);
            scene.signal_at(libc::SIGKILL, (6, Point::LoadHeaders, Action::HangUp), &mut scene.data(ATOMIC));
            scene.holds_first(0);
            scene.run(rerun).exits(0);
            assert_eq!(scene.rows(), rows());
        }
    });
}

#[test]
fn a_crash_among_the_commits_is_rolled_forward_with_no_upload() {
    on_both_servers(|scene| {
        kill_after_committing(4, scene, ATOMIC);
        scene.holds_first(50);
        let uploads = scene.server.uploads().len();
        scene.run(ATOMIC).exits(3).says("--resume");
        scene.run(RESUME).exits(0);
        assert_eq!((scene.rows(), scene.server.uploads().len()), (rows(), uploads));
    });
}

#[test]
fn ranges_that_expired_after_a_crash_are_staged_again() {
    on_both_servers(|scene| {
        kill_after_committing(4, scene, ATOMIC);
        scene.ledger().age();
        scene.server.expire_precommits();
        scene.run(RESUME).exits(0);
        assert_eq!(scene.rows(), rows());
    });
}

#[test]
fn a_range_dropped_before_the_first_commit_rolls_back_all() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Stall).for_label("_9"));
        let running = start(&mut scene.data(&["--atomic", "--label=l"]));
        scene.server.wait_for_stalls(1);
        run(&mut scene.bare(&["cancel", "--url", &scene.server.url(), "--db=d", "l_5"])).exits(0);
        scene.server.release_stalls();
        running.wait().exits(1).says("lines 51-60: the server dropped");
        scene.holds_first(0);
        assert_nothing_is_staged(scene);
    });
}

#[test]
fn a_range_that_expires_among_the_commits_is_reported_and_resumed() {
    on_both_servers(|scene| {
        scene.server.set_hook(|event| {
            if event.point == Point::TransactionReply && event.operation == "commit" && event.label.ends_with("_2") {
                event.cluster.expire_precommits();
            }
            Action::Proceed
        });
        scene.run(ATOMIC).exits(3).says("dropped a staged range");
        scene.holds_first(30);
        scene.run(RESUME).exits(0);
        assert_eq!(scene.rows(), rows());
    });
}

#[test]
fn a_commit_that_a_backend_has_forgotten_is_in_doubt_and_can_be_answered() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    let backend = format!("--url={}", scene.server.backend_url());
    kill_after_committing(4, &scene, &["--atomic", &backend]);
    scene.forget();
    scene.run(&["--atomic", &backend, "--resume"]).exits(3).says("lines 41-50");
    scene.run(&["--atomic", &backend, "--resume", "--in-doubt=skip"]).exits(0);
    assert_eq!(scene.rows(), rows());
}

#[test]
fn a_begin_that_arrives_after_its_rollback_does_not_block_a_chosen_label() {
    for rerun in [&["--atomic", "--label=l"][..], &["--atomic", "--label=l", "--resume"]] {
        let scene = scene_of(Flavour::StarRocks, DUPLICATE);
        scene.server.inject(Fault::new(Point::TransactionCall, Action::Stall).for_operation("begin").for_label("_2"));
        let running = start(&mut scene.data(&["--atomic", "--label=l"]));
        scene.server.wait_for_stalls(1);
        running.signal(libc::SIGTERM);
        running.wait().exits(1);
        scene.server.release_stalls();
        wait_until(|| scene.server.label_state("d", "l_2") == LabelState::Prepare);
        scene.run(rerun).exits(0);
        assert_eq!(scene.rows(), rows());
    }
}

#[test]
fn a_forgotten_staged_range_is_in_doubt_on_its_own_and_can_be_answered_at_once() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    let backend = format!("--url={}", scene.server.backend_url());
    kill_after_committing(4, &scene, &["--atomic", &backend]);
    scene.server.expire_precommits();
    scene.forget();
    let resume = |answer| scene.run(&["--atomic", &backend, "--resume", "--auto_retry_times=1", answer]);
    resume("--in-doubt=skip").exits(3).says("lines 51-60");
    resume("--in-doubt=resend").exits(0);
    assert_eq!(scene.rows(), rows());
}

#[test]
fn a_database_whose_name_is_not_ascii_is_committed_to_and_rolled_back_in() {
    for flavour in Flavour::ALL {
        let scene = scene_of(flavour, DUPLICATE);
        scene.server.create_table("销售.t", DUPLICATE);
        scene.server.inject(refuse(9));
        scene.run(&["--atomic", "--db=销售"]).exits(1);
        assert_nothing_is_staged(&scene);
        scene.run(&["--atomic", "--db=销售"]).exits(0);
        assert_eq!(scene.server.rows("销售.t"), rows());
    }
}

#[test]
fn every_release_rolls_back_what_was_staged_or_never_begun() {
    let starrocks = [(2, 5, 22), (3, 1, 17), (3, 2, 16)].map(Config::starrocks);
    for config in starrocks.into_iter().chain([Flavour::Doris2023.into(), Config::cloud_doris()]) {
        let scene = Scene::new(config, DUPLICATE);
        scene.write("data.csv", lines(&rows()));
        scene.server.set_user("loader", "");
        scene.server.grant("loader", Privilege::Load, "d.t");
        let flags = ["--atomic", "--label=l", "-u", "loader"];
        // Killed before it learns the id of the transaction that it has staged.
        scene.signal_at(libc::SIGKILL, (6, Point::BeforeReply, Action::HangUp), &mut scene.data(&flags));
        scene.server.inject(Fault::new(Point::TransactionCall, Action::HangUp).for_operation("begin").for_label("_8"));
        scene.run(&flags).exits(0);
        assert_eq!(scene.rows(), rows());
    }
}

#[test]
fn a_label_that_a_backend_holds_after_an_abort_at_the_frontend_is_freed() {
    let scene = scene_of(Flavour::StarRocks, DUPLICATE);
    // The backend cannot roll back while it is busy with the body, so the frontend alone aborts.
    scene.server.inject(Fault::stall_before_commit().for_label("_2"));
    let running = start(&mut scene.data(&["--atomic", "--label=l", "--stall-timeout=2"]));
    scene.server.wait_for_stalls(1);
    wait_until(|| scene.server.label_state("d", "l_2") == LabelState::Aborted);
    scene.server.release_stalls();
    running.wait().exits(0);
    assert_eq!(scene.rows(), rows());
}
