//! Signals as terminals, `timeout`, `nohup` and shells send them.

use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread;
use std::time::Duration;

use standin::{Fault, Flavour};

use crate::setting::*;
use crate::support::{BINARY, Finished, Running, Scene, start};

const LOAD: [&str; 3] = ["--workers=1", SMALL_RANGES, "a.csv"];

/// Starts `command`, and waits until the server sits on the fourth range.
fn start_stalled(scene: &Scene, command: &mut Command) -> Running {
    scene.server.inject(Fault::stall_before_commit().for_label("_3"));
    let running = start(command);
    scene.server.wait_for_stalls(1);
    running
}

/// The tests may themselves run under `nohup`, or in the background.
fn with_disposition(command: &mut Command, signal: i32, disposition: libc::sighandler_t) -> &mut Command {
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, disposition);
            Ok(())
        })
    }
}

#[track_caller]
fn assert_stopped_in_order(scene: &Scene, finished: Finished) {
    let finished = finished.exits(3);
    assert!(finished.result()["ResumeCommand"].is_string(), "{finished}");
    scene.server.release_stalls();
    assert_loaded_once(scene, scene.load(&[&["--resume"], &LOAD[..]].concat()));
}

#[test]
fn a_hangup_stops_the_load_in_order() {
    let scene = stocked(Flavour::Doris);
    let running = start_stalled(&scene, with_disposition(&mut scene.command(&LOAD), libc::SIGHUP, libc::SIG_DFL));

    running.signal(libc::SIGHUP);

    assert_stopped_in_order(&scene, running.wait().says("records read before the interrupt"));
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let scene = stocked(Flavour::Doris);
    let running = start_stalled(&scene, with_disposition(&mut scene.command(&LOAD), libc::SIGHUP, libc::SIG_IGN));

    running.signal(libc::SIGHUP);
    scene.server.release_stalls();

    assert_loaded_once(&scene, running.wait());
}

#[test]
fn the_two_signals_that_timeout_sends_are_one_request_to_stop() {
    let scene = stocked(Flavour::Doris);
    let running = start_stalled(&scene, &mut scene.command(&LOAD));

    running.signal(libc::SIGTERM);
    // Without a gap the kernel may merge them.
    thread::sleep(Duration::from_millis(2));
    running.signal(libc::SIGTERM);

    assert_stopped_in_order(&scene, running.wait());
}

#[test]
fn a_signal_ends_a_load_whose_standard_error_nobody_reads() {
    let scene = stocked(Flavour::Doris);
    let (_unread, mut pipe) = io::pipe().unwrap();
    let running = start_stalled(&scene, scene.command(&LOAD).stderr(pipe.try_clone().unwrap()));
    let mut room = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLOUT, revents: 0 };
    // SAFETY: it is given one valid `pollfd`.
    while unsafe { libc::poll(&mut room, 1, 0) } == 1 {
        pipe.write_all(&[b'.'; libc::PIPE_BUF]).unwrap();
    }

    running.signal(libc::SIGTERM);

    assert_stopped_in_order(&scene, running.wait());
}

#[test]
fn ctrl_c_ends_a_shell_loop_that_is_written_as_the_reference_says() {
    let scene = stocked(Flavour::Doris);
    let script = format!(
        "for round in 1 2; do \"$0\" --url {} --table d.t --label r$round {} || break; done; echo \"round $round\" >&2",
        scene.server.url(),
        LOAD.join(" ")
    );
    let mut shell = scene.command_of("bash");
    shell.args(["-c", &script, BINARY]).process_group(0);
    let running = start_stalled(&scene, with_disposition(&mut shell, libc::SIGINT, libc::SIG_DFL));

    // SAFETY: the group is that of a child which has not been waited for.
    assert_eq!(unsafe { libc::killpg(running.child.id() as i32, libc::SIGINT) }, 0);

    running.wait().says("interrupted").says("round 1");
}
