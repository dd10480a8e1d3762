//! Stalls, overload and `--limit-rate`.

use std::time::{Duration, Instant};

use standin::{Action, Fault, Point};

use crate::kit::*;
use crate::support::start;

#[test]
fn silence_at_any_point_is_retried_after_the_stall_timeout() {
    on_both_servers(|scene| {
        for fault in [
            Fault::new(Point::FrontendLoad, Action::Stall),
            Fault::stall_before_continue().for_label("_1"),
            Fault::stall_body_at(20).for_label("_2"),
            Fault::stall_before_commit().for_label("_3"),
            Fault::stall_before_reply().for_label("_4"),
        ] {
            scene.server.inject(fault);
        }
        scene.run(&["--stall-timeout=0.4", "--workers=5"]).exits(0).says("stalled");
        assert_eq!(scene.server.faults_pending(), 0);
        scene.server.release_stalls();
        scene.holds_all();
    });
}

#[test]
fn waiting_for_a_turn_to_commit_is_no_stall() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::stall_before_continue().for_label("_0"));
        let flags = ["--stall-timeout=2", "--order=file", "--workers=2"];
        scene.run(&flags).exits(0).says("stalled");
        let is_second = |label: &str| label.ends_with("_1");
        let attempts =
            scene.server.uploads().iter().filter(|upload| upload.header("label").is_some_and(is_second)).count();
        assert_eq!((scene.rows(), attempts), (rows(), 1));
    });
}

#[test]
fn an_overloaded_server_gets_fewer_uploads_at_once() {
    on_both_servers(|scene| {
        // Eight uploads are refused together, and whatever comes next is held.
        scene.server.inject(Fault::new(Point::BeforeContinue, Action::Stall).times(8));
        scene.server.inject(Fault::overload_late().times(8));
        let running = start(&mut scene.data(&["--workers=8", "--auto_retry_interval=2"]));
        scene.server.wait_for_stalls(8);
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Stall).always());
        scene.server.release_stalls();
        wait_until(|| scene.server.uploads().len() > 8);
        // Only a pause can show that no more are coming.
        std::thread::sleep(Duration::from_millis(700));
        let retried = scene.server.uploads().len() - 8;
        assert!(retried <= 4, "{retried} uploads at once");
        scene.server.clear_faults();
        wait_until(|| {
            scene.server.release_stalls();
            scene.rows().len() == 100
        });
        running.wait().exits(0);
        scene.holds_all();
    });
}

#[test]
fn retries_end_after_the_stated_attempts() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::overload_late().for_label("_2").always());
        scene.run(&["--auto_retry_times=3"]).exits(3).says("lines 21-30, after 3 attempts");
        assert_eq!(scene.server.uploads().len(), 2 + 3);
        scene.holds_first(20);
    });
}

#[test]
fn the_rate_limit_covers_all_workers_together() {
    on_both_servers(|scene| {
        let started = Instant::now();
        scene.run(&["--limit-rate=900", "--workers=8"]).exits(0);
        assert!(started.elapsed() >= Duration::from_millis(900));
        scene.holds_all();
    });
}
