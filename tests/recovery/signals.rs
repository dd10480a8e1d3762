//! SIGINT and SIGTERM.

use std::io::Write;
use std::process::Stdio;

use standin::{Action, Fault, LabelState, Point};

use crate::kit::*;
use crate::support::{lines, start};

#[test]
fn a_signal_abandons_open_uploads_and_settles_what_was_sent() {
    let cases = [
        (libc::SIGINT, 0, Point::BeforeContinue, 1, 0),
        (libc::SIGTERM, 3, Point::BeforeContinue, 3, 30),
        (libc::SIGTERM, 3, Point::BeforeCommit, 3, 30),
        (libc::SIGINT, 3, Point::BeforeReply, 3, 40),
    ];
    for_both_servers(|flavour| {
        for (signal, range, point, code, loaded) in cases {
            let scene = scene_of(flavour, DUPLICATE);
            let stopped = scene.signal_at(signal, (range, point, Action::Stall), &mut scene.data(&[]));
            let result = stopped.exits(code).says("interrupted").result();
            assert!(result["LoadedRows"] == loaded && result["Outcome"] != "Unknown", "{result}");
            scene.server.release_stalls();
            wait_until(|| scene.server.labels().iter().all(|(_, state)| *state != LabelState::Prepare));
            scene.holds_first(loaded);
            scene.run(&["--resume"]).exits(0);
            scene.holds_all();
        }
    });
}

#[test]
fn a_signal_while_staging_rolls_an_atomic_load_back() {
    on_both_servers(|scene| {
        scene.signal_at(libc::SIGTERM, (6, Point::LoadHeaders, Action::Stall), &mut scene.data(&["--atomic"])).exits(1);
        scene.holds_first(0);
        assert!(scene.server.labels().iter().all(|(_, state)| *state == LabelState::Aborted));
    });
}

#[test]
fn a_signal_ends_the_pause_before_a_retry() {
    on_both_servers(|scene| {
        let mut patient = scene.data(&["--auto_retry_interval=3600"]);
        let overload = Action::Overload(standin::Overload::Versions);
        scene.signal_at(libc::SIGTERM, (2, Point::BeforeCommit, overload), &mut patient).exits(3);
        scene.holds_first(20);
    });
}

#[test]
fn a_second_signal_ends_the_run_at_once_and_it_can_still_be_resumed() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::stall_before_reply().for_label("_3"));
        let running = start(&mut scene.data(&[]));
        scene.server.wait_for_stalls(1);
        running.signal(libc::SIGINT);
        running.signal(libc::SIGTERM);
        running.wait().exits(3);
        scene.run(&["--resume"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_signal_ends_the_wait_for_a_silent_pipe_and_its_last_bytes_never_load() {
    on_both_servers(|scene| {
        let many: Vec<String> = (100_000..130_000).map(|id| format!("{id},v")).collect();
        let mut running = start(scene.in_tens(&["--max_byte_per_task=180000", "-"]).stdin(Stdio::piped()));
        let mut stdin = running.child.stdin.take().unwrap();
        stdin.write_all((lines(&many) + "13").as_bytes()).unwrap();
        wait_until(|| !scene.rows().is_empty());
        running.signal(libc::SIGTERM);
        running.wait().exits(3).says("lines 1-20000");
        assert_eq!(scene.rows(), many[..20_000]);
    });
}
