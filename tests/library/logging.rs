//! The library logs through `log`, and otherwise leaves the process alone.

use std::sync::{Mutex, Once};
use std::thread::{self, ThreadId};

use log::{Level, LevelFilter, Log, Metadata, Record};
use standin::{Action, Fault, Flavour, Point};
use streamloader::GroupCommit;

use crate::setup::{BOTH, assert_says, client_with, in_small_steps, scene};
use crate::support::{lines, numbered_rows, run};

/// One log serves every test in the process, so each picks its lines by thread or by words.
struct Recorder(Mutex<Vec<(ThreadId, String)>>);

static WARNINGS: Recorder = Recorder(Mutex::new(Vec::new()));

impl Log for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        self.0.lock().unwrap().push((thread::current().id(), record.args().to_string()));
    }

    fn flush(&self) {}
}

fn warnings_during(work: impl FnOnce(), is_wanted: impl Fn(ThreadId, &str) -> bool) -> Vec<String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| log::set_logger(&WARNINGS).map(|()| log::set_max_level(LevelFilter::Warn)).unwrap());
    let before = WARNINGS.0.lock().unwrap().len();
    work();
    let all = WARNINGS.0.lock().unwrap();
    all[before..].iter().filter(|(thread, line)| is_wanted(*thread, line)).map(|(_, line)| line.clone()).collect()
}

#[test]
fn group_commit_drops_the_label_with_a_warning() {
    let cases = [
        (Flavour::Doris, GroupCommit::Sync, "group_commit", "sync_mode"),
        (Flavour::Doris, GroupCommit::Async, "group_commit", "async_mode"),
        (Flavour::StarRocks, GroupCommit::Sync, "merge_commit_async", "false"),
        (Flavour::StarRocks, GroupCommit::Async, "merge_commit_async", "true"),
    ];
    for (flavour, mode, header, value) in cases {
        let scene = scene(flavour);
        let load = || {
            let client =
                client_with(&scene, |config| (config.group_commit, config.label) = (mode, Some("once".into())));
            assert_eq!(client.load_bytes(b"1,a\n").unwrap().label, None);
        };

        let warnings = warnings_during(load, |thread, _| thread == thread::current().id());

        assert_says(warnings.join("\n"), "dropping the label");
        let upload = &scene.server.uploads()[0];
        assert_eq!((upload.header("label"), upload.header(header)), (None, Some(value)));
        assert_eq!(scene.rows(), ["1,a"]);
    }
}

#[test]
fn a_line_about_an_upload_names_its_worker_and_range() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let words = "too many versions, said for the log";
        scene.server.inject(Fault::new(Point::BeforeCommit, Action::Fail(words.into())).for_label("_2"));
        let client = client_with(&scene, in_small_steps);
        let load = || drop(client.load_bytes(lines(&numbered_rows(3000)).as_bytes()).unwrap());

        let warnings = warnings_during(load, |_, line| line.contains(words));

        assert!(
            !warnings.is_empty() && warnings.iter().all(|line| line.starts_with("worker 0 range 2: ")),
            "{warnings:?}"
        );
    }
}

/// Runs itself again in a process of its own, where nothing captures the output.
#[test]
fn the_library_prints_nothing_and_installs_no_signal_handler() {
    let scene = scene(Flavour::Doris);
    if std::env::var_os("IS_ALONE").is_none() {
        let arguments =
            ["--nocapture", "--exact", "logging::the_library_prints_nothing_and_installs_no_signal_handler"];
        let alone =
            run(scene.command_of(std::env::current_exe().unwrap()).args(arguments).env("IS_ALONE", "1")).exits(0);
        assert_says(alone.text(), "<>");
        return assert_eq!(alone.stderr, "");
    }
    scene.server.inject(Fault::lose_reply_after_commit());
    let client = client_with(&scene, in_small_steps);
    let before = signal_handlers();

    print!("<");
    client.load_paths([scene.write("a.csv", lines(&numbered_rows(3000)))]).unwrap();
    client.load_bytes(b"1,too,many\n").unwrap_err();
    client.sql().execute("SELECT COUNT(*) FROM t").unwrap();
    println!(">");

    assert_eq!(signal_handlers(), before);
}

#[cfg(unix)]
fn signal_handlers() -> Vec<usize> {
    // SAFETY: zero is valid for a `sigaction`, and with no new action the call only reads.
    let handler = |signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        assert_eq!(libc::sigaction(signal, std::ptr::null(), &mut action), 0);
        action.sa_sigaction
    };
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGBUS, libc::SIGPIPE].map(handler).into()
}

#[cfg(not(unix))]
fn signal_handlers() -> Vec<usize> {
    Vec::new()
}
