//! What the stories of this suite share.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use flate2::{Compression, write::GzEncoder};

use standin::{Action, Fault, Flavour, Point};

use crate::ledger_file::LedgerFile;
use crate::support::{Finished, Scene, lines, start};

pub const DUPLICATE: &str = "(id INT, v STRING) DUPLICATE KEY(id)";
/// Cuts `data.csv` into ten ranges of ten rows.
const IN_TENS: [&str; 3] = ["--max_byte_per_task=90", "--header=column_separator:,", "--auto_retry_interval=0"];

/// Only a hang takes this long.
const RUN_TIME_MAX: Duration = Duration::from_secs(120);

/// The rows of `data.csv`, each nine bytes long with its line end.
pub fn rows() -> Vec<String> {
    (100..200).map(|id| format!("{id},v{id}")).collect()
}

pub fn scene_of(flavour: Flavour, table: &str) -> Scene {
    let scene = Scene::new(flavour, table);
    scene.write("data.csv", lines(&rows()));
    scene
}

pub fn for_both_servers(story: impl Fn(Flavour) + Sync) {
    thread::scope(|scope| {
        for flavour in [Flavour::Doris, Flavour::StarRocks] {
            let (story, name) = (&story, format!("{} on {flavour:?}", thread::current().name().unwrap_or_default()));
            thread::Builder::new().name(name).spawn_scoped(scope, move || story(flavour)).unwrap();
        }
    });
}

/// With a table that keeps duplicates, so that a doubled row shows.
pub fn on_both_servers(story: impl Fn(&Scene) + Sync) {
    for_both_servers(|flavour| story(&scene_of(flavour, DUPLICATE)));
}

/// A refusal that is not retried, before the range has a transaction.
pub fn refuse(range: u64) -> Fault {
    Fault::new(Point::LoadHeaders, Action::Fail("data size exceeds quota".into())).for_label(&format!("_{range}"))
}

/// Loading in ranges of ten rows.
pub trait Story {
    fn in_tens(&self, arguments: &[&str]) -> Command;
    /// Loads `data.csv` with one worker, unless the flags say otherwise.
    fn data(&self, flags: &[&str]) -> Command;
    fn run(&self, flags: &[&str]) -> Finished;
    /// Leaves the ranges before `range` loaded.
    fn stop_at(&self, range: u64, flags: &[&str]) -> Finished;
    /// Sends the signal when `range` reaches `point`, where the server then acts.
    fn signal_at(&self, signal: i32, at: (u64, Point, Action), command: &mut Command) -> Finished;
    /// Kills the loader after the final chunk of `range`.
    fn kill_at(&self, range: u64, commits: bool, flags: &[&str]);
    fn ledger(&self) -> LedgerFile;
    /// A day passes, and the server forgets every label.
    fn forget(&self);
    #[track_caller]
    fn holds_first(&self, count: usize);
    #[track_caller]
    fn holds_all(&self) {
        self.holds_first(100);
    }
}

impl Story for Scene {
    fn in_tens(&self, arguments: &[&str]) -> Command {
        self.command(&[&IN_TENS, &["--workers=1"][..], arguments].concat())
    }

    fn data(&self, flags: &[&str]) -> Command {
        self.in_tens(&[flags, &["data.csv"]].concat())
    }

    fn run(&self, flags: &[&str]) -> Finished {
        start(&mut self.data(flags)).wait()
    }

    fn stop_at(&self, range: u64, flags: &[&str]) -> Finished {
        self.server.inject(refuse(range));
        self.run(flags).exits(if range == 0 { 1 } else { 3 })
    }

    fn signal_at(&self, signal: i32, (range, point, action): (u64, Point, Action), command: &mut Command) -> Finished {
        let (target, has_fired) = (Target::default(), Mutex::new(false));
        let signalled = target.clone();
        self.server.set_hook(move |event| {
            let is_there = event.point == point && event.label.ends_with(&format!("_{range}"));
            let is_due = is_there && matches!(event.operation, "" | "load" | "commit");
            if !is_due || std::mem::replace(&mut has_fired.lock().unwrap(), true) {
                return Action::Proceed;
            }
            signalled.signal(signal);
            action.clone()
        });
        target.run(command)
    }

    fn kill_at(&self, range: u64, commits: bool, flags: &[&str]) {
        let point = if commits { Point::BeforeReply } else { Point::BeforeCommit };
        let killed = self.signal_at(libc::SIGKILL, (range, point, Action::HangUp), &mut self.data(flags));
        assert_eq!(killed.code, None, "{killed}");
        let label = self.ledger().label_of(range);
        wait_until(|| self.server.label_state("d", &label) != standin::LabelState::Prepare);
    }

    fn ledger(&self) -> LedgerFile {
        LedgerFile::of(self).expect("a ledger")
    }

    fn forget(&self) {
        self.ledger().age();
        self.server.evict_all_labels();
    }

    fn holds_first(&self, count: usize) {
        assert_eq!(self.sorted_rows(), rows()[..count]);
    }
}

#[track_caller]
pub fn wait_until(is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < RUN_TIME_MAX, "it never came to that");
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Rows of `data.csv` as JSON.
pub fn objects(rows: &[String]) -> Vec<String> {
    rows.iter().map(|row| format!(r#"{{"id":{},"v":"{}"}}"#, &row[..3], &row[4..])).collect()
}

pub fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    File::options().append(true).create(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

pub fn make_old(path: &Path, seconds: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

/// Keeps the file's size, time and inode, so that only a loader which reads it can stumble.
pub fn spoil_unnoticeably(path: &Path) {
    let about = fs::metadata(path).unwrap();
    fs::write(path, vec![0xff; about.len() as usize]).unwrap();
    File::open(path).unwrap().set_modified(about.modified().unwrap()).unwrap();
}

/// What a write beyond the file size limit does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtLimit {
    /// SIGXFSZ kills the process, with the write torn at that byte.
    Dies,
    /// The write fails, as on a full disk.
    Fails,
}

/// The ledger is the only file that a load writes, so this limits the ledger.
pub fn limit_file_size(command: &mut Command, bytes: u64, at_limit: AtLimit) -> &mut Command {
    let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    let disposition = if at_limit == AtLimit::Dies { libc::SIG_DFL } else { libc::SIG_IGN };
    // SAFETY: these are plain system calls, which a forked child may make.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, disposition);
            match libc::setrlimit(libc::RLIMIT_CORE, &limit(0)) | libc::setrlimit(libc::RLIMIT_FSIZE, &limit(bytes)) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        })
    }
}

/// The loader that is running, for a hook of the server to signal.
#[derive(Clone, Default)]
pub struct Target(Arc<Mutex<Option<i32>>>);

impl Target {
    pub fn run(&self, command: &mut Command) -> Finished {
        let mut process = self.0.lock().unwrap();
        let running = start(command);
        let id = running.child.id();
        *process = Some(id as i32);
        drop(process);
        let (ended, has_ended) = mpsc::channel();
        thread::spawn(move || {
            // SAFETY: all zeros is a valid `siginfo_t`. WNOWAIT leaves the id taken until `wait` below.
            unsafe { libc::waitid(libc::P_PID, id, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT) };
            ended.send(())
        });
        let has_hung = has_ended.recv_timeout(RUN_TIME_MAX).is_err();
        self.0.lock().unwrap().take();
        running.signal(libc::SIGKILL);
        let finished = running.wait();
        assert!(!has_hung, "it hung: {finished}");
        finished
    }

    /// Each run gets at most one.
    pub fn signal(&self, signal: i32) {
        let mut process = self.0.lock().unwrap();
        // SAFETY: while the id is in here, the child has not been waited for.
        process.take().map(|id| unsafe { libc::kill(id, signal) });
    }
}

/// Just past the five minutes after which a file counts as complete.
pub const SETTLED: u64 = 310;

pub fn feed(scene: &Scene, arguments: &[&str]) -> Finished {
    scene.load(&[&["--label=feed", "--feed", "--auto_retry_interval=0"], arguments].concat())
}

#[track_caller]
pub fn feeds(scene: &Scene, source: &str, count: usize) -> Finished {
    let finished = feed(scene, &[source]).exits(0);
    assert_eq!(finished.result()["LoadedRows"], count, "{finished}");
    finished
}

pub fn rename(scene: &Scene, from: &str, to: &str) {
    fs::rename(scene.path(from), scene.path(to)).unwrap();
}
