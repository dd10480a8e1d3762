//! Finding out what became of a range whose reply never came.

use standin::{Action, Fault, Point};

use crate::kit::*;
use crate::support::{Scene, run, start};

fn to_backend(scene: &Scene) -> String {
    format!("--url={}", scene.server.backend_url())
}

#[test]
fn an_unclear_reply_is_settled_within_the_run() {
    let faults = [
        Fault::lose_reply_after_commit(),
        Fault::hang_up_before_commit(),
        Fault::cut_body_at(31),
        Fault::html_after_commit(504),
        Fault::html_without_commit(200),
        Fault::commit_call_fails_but_commits(),
        Fault::commit_call_fails_and_aborts(),
        Fault::publish_timeout(),
    ];
    for_both_servers(|flavour| {
        for is_direct in [false, true] {
            let scene = scene_of(flavour, DUPLICATE);
            for (range, fault) in faults.iter().enumerate() {
                scene.server.inject(fault.clone().for_label(&format!("_{range}")));
            }
            let url = if is_direct { to_backend(&scene) } else { "--quiet".to_owned() };
            let result = scene.run(&[&url, "--workers=3"]).exits(0).result();
            scene.holds_all();
            assert_eq!(scene.server.faults_pending(), 0);
            assert!(result["LoadedRows"] == 100 && result["Estimated"] == true, "{result}");
        }
    });
}

#[test]
fn a_forgotten_label_is_in_doubt_until_the_user_says() {
    for_both_servers(|flavour| {
        for (commits, answer) in [(true, "--in-doubt=skip"), (false, "--in-doubt=resend")] {
            let scene = scene_of(flavour, DUPLICATE);
            scene.kill_at(3, commits, &[]);
            scene.forget();
            let doubt = scene.run(&["--resume"]).exits(3).says("data.csv lines 31-40").says("--in-doubt resend");
            assert_eq!(doubt.result()["Outcome"], "Unknown");
            scene.holds_first(if commits { 40 } else { 30 });
            scene.run(&["--resume", answer]).exits(0);
            scene.holds_all();
        }
    });
}

#[test]
fn the_server_outranks_the_users_answer() {
    for_both_servers(|flavour| {
        for (commits, wrong_answer) in [(true, "--in-doubt=resend"), (false, "--in-doubt=skip")] {
            let scene = scene_of(flavour, DUPLICATE);
            scene.kill_at(3, commits, &[]);
            scene.ledger().age();
            scene.run(&["--resume", wrong_answer]).exits(0);
            scene.holds_all();
        }
    });
}

#[test]
fn an_unknown_label_has_not_committed_within_the_minute_or_while_an_older_one_is_known() {
    for_both_servers(|flavour| {
        for (range, is_old, code) in [(0, false, 0), (3, true, 0), (0, true, 3)] {
            let scene = scene_of(flavour, DUPLICATE);
            scene.server.configure(|config| config.rollback_delay = std::time::Duration::MAX);
            scene.signal_at(libc::SIGKILL, (range, Point::BeforeCommit, Action::HangUp), &mut scene.data(&[]));
            scene.server.fail_over();
            if is_old {
                scene.ledger().age();
            }
            scene.run(&["--resume"]).exits(code);
            scene.holds_first(if code == 0 { 100 } else { 0 });
        }
    });
}

#[test]
fn our_own_stale_load_is_cancelled() {
    on_both_servers(|scene| {
        scene.signal_at(libc::SIGKILL, (3, Point::BeforeCommit, Action::Stall), &mut scene.data(&[]));
        scene.run(&["--resume"]).exits(0);
        scene.server.release_stalls();
        scene.holds_all();
    });
}

#[test]
fn a_backend_settles_only_within_the_minute_and_a_frontend_later() {
    on_both_servers(|scene| {
        let backend = to_backend(scene);
        scene.kill_at(2, true, &[&backend]);
        scene.kill_at(5, true, &[&backend, "--resume"]);
        scene.ledger().age();
        scene.run(&[&backend, "--resume"]).exits(3).says("lines 51-60").says("with a frontend in --url");
        scene.run(&[&format!("{backend},{}", scene.server.url()), "--resume"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_resend_without_the_label_or_the_intent_settles_nothing() {
    on_both_servers(|scene| {
        let backend = to_backend(scene);
        scene.kill_at(0, true, &[&backend]);
        for flag in ["--group-commit=sync", "--atomic"] {
            scene.run(&[&backend, "--resume", flag]).exits(3).says("in doubt");
            scene.holds_first(10);
        }
    });
}

#[test]
fn a_backends_failure_in_unknown_words_is_never_taken_for_a_rollback() {
    on_both_servers(|scene| {
        let failure = Action::Reply(200, r#"{"TxnId":7,"Status":"Fail","Message":"something new"}"#.into());
        scene.server.inject(Fault::new(Point::BeforeCommit, failure.clone()));
        scene.server.inject(Fault::new(Point::BeforeReply, failure));
        scene.run(&[&to_backend(scene)]).exits(3).says("something new").says("in doubt");
        scene.holds_first(10);
        scene.run(&[&to_backend(scene), "--resume"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_range_that_the_server_counts_otherwise_is_reported_and_never_resent() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::miscount_rows(-1).for_label("_2"));
        scene.run(&[]).exits(3).says("data.csv lines 21-30: 10 records were sent, but the server counted 9");
        scene.holds_first(30);
        for _ in 0..2 {
            scene.run(&["--resume"]).exits(3).says("lines 21-30");
            scene.holds_all();
        }
    });
}

#[test]
fn absurd_counts_from_the_server_are_a_discrepancy() {
    on_both_servers(|scene| {
        let reply = format!(r#"{{"Status":"Success","NumberTotalRows":{0},"NumberLoadedRows":{0}}}"#, u64::MAX);
        scene.server.inject(Fault::new(Point::BeforeReply, Action::Reply(200, reply)).for_label("_1"));
        scene.run(&[]).exits(3).says("10 records were sent");
        scene.run(&["--resume"]).exits(3);
        scene.holds_all();
    });
}

/// The gateway delivers what it holds, after which only a resume may go on.
fn assert_only_a_resume_follows_the_stray(scene: &Scene, url: &str) {
    scene.server.clear_faults();
    scene.server.release_stalls();
    wait_until(|| scene.rows().len() == 10);
    scene.run(&[url]).exits(3).says("--resume");
    scene.run(&[url, "--resume"]).exits(0);
    scene.holds_all();
}

#[test]
fn a_request_that_a_gateway_may_still_forward_is_in_doubt_whatever_the_other_attempts_did() {
    let stray = Fault::gateway_forwards_later;
    for faults in [
        vec![stray()],
        vec![Fault::overload_late(), stray().after(1)],
        vec![stray(), Fault::overload_late()],
        vec![stray(), Fault::hang_up_before_commit()],
    ] {
        on_both_servers(|scene| {
            faults.iter().for_each(|fault| scene.server.inject(fault.clone()));
            let finished = scene.run(&[&format!("--auto_retry_times={}", faults.len())]).exits(3).says("lines 1-10");
            assert_eq!(finished.result()["Outcome"], "Unknown");
            assert_only_a_resume_follows_the_stray(scene, "--quiet");
        });
    }
}

#[test]
fn so_it_is_with_only_a_backend_to_ask() {
    on_both_servers(|scene| {
        for fault in [Fault::gateway_forwards_later(), Fault::overload_late()] {
            scene.server.inject(fault.for_label("_0"));
        }
        scene.run(&[&to_backend(scene), "--auto_retry_times=2"]).exits(3).says("in doubt");
        assert_only_a_resume_follows_the_stray(scene, &to_backend(scene));
    });
}

#[test]
fn so_it_is_after_a_crash_although_an_earlier_attempt_left_the_label_aborted() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::overload_late());
        scene.server.inject(Fault::gateway_forwards_later().after(1));
        scene.server.inject(Fault::new(Point::StateQuery, Action::Stall));
        let mut load = scene.data(&[]);
        let running = start(&mut load);
        scene.server.wait_for_stalls(2);
        running.signal(libc::SIGKILL);
        running.wait();

        run(scene.bare(&["unloaded"]).args(load.get_args())).exits(3).says("a gateway may yet deliver");

        assert_only_a_resume_follows_the_stray(scene, "--quiet");
    });
}

#[test]
fn so_it_is_after_a_signal_in_the_pause() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::gateway_forwards_later());
        let running = start(&mut scene.data(&["--auto_retry_interval=60", "--log_filename=log"]));
        wait_until(|| std::fs::read_to_string(scene.path("log")).is_ok_and(|log| log.contains("trying again")));
        running.signal(libc::SIGTERM);
        running.wait().exits(3).says("in doubt");
        assert_only_a_resume_follows_the_stray(scene, "--quiet");
    });
}
