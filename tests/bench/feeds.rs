//! Scenarios that run the loader again and again on one ledger, or watch it while it runs. They need Linux.

use std::collections::HashSet;
use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::FromRawFd;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::client::{Client, Tool};
use crate::data::{Data, Input};
use crate::process::{self, Usage};
use crate::receiver::{Counts, Mode, Receiver};
use crate::runner::{EXIT_PARTIAL, expect_exit};
use crate::table::{Finding, MIB, Row, Sample, Target};

/// Takes the loader and the number of runs.
type Run = fn(&Data, &Path, usize) -> io::Result<Vec<Row>>;

pub const ALL: &[(&str, Run)] = &[
    ("feed-idle", feed_idle),
    ("follow-idle", follow_idle),
    ("follow-flushes", flushes),
    ("gzip-resume", gzip_resume),
];

/// Only a hang takes this long.
const WAIT_MAX: Duration = Duration::from_secs(60);

fn feed_command(input: &Input, flags: &[&str], loader: &Path, receiver: &Receiver, scratch: &Path) -> Vec<OsString> {
    let client = flags.iter().fold(Client::new(Tool::Loader, input), |client, flag| client.flag(flag));
    client.command(loader, receiver, scratch, "--label=feed")
}

fn timed(command: &[OsString], receiver: &Receiver) -> io::Result<Sample> {
    let before = receiver.counts();
    let finished = process::measure(command)?;
    expect_exit(&finished, 0)?;
    Ok(Sample::between(finished.usage, before, receiver.counts()))
}

fn expect_loaded(receiver: &Receiver, input: &Input) -> io::Result<()> {
    crate::client::Body::Verbatim.check(receiver.counts().committed_bytes, input)
}

fn feed_idle(data: &Data, loader: &Path, runs: usize) -> io::Result<Vec<Row>> {
    let (input, scratch) = (data.lineitem_pieces(data.scaled(100_000), 1)?, data.scratch()?);
    let receiver = Receiver::start(Mode::default())?;
    let feed = feed_command(&input, &["--feed"], loader, &receiver, scratch.path());
    let find = ["find".into(), input.path.clone().into(), "-size".into(), "+1G".into()];
    timed(&feed, &receiver)?;

    let opened = files_opened_in(&input.path, || timed(&feed, &receiver).map(drop))?;
    let (mut ours, mut finds) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        ours.push(timed(&feed, &receiver)?);
        finds.push(timed(&find, &receiver)?);
    }
    expect_loaded(&receiver, &input)?;
    let finding = Finding { found: format!("{opened} files opened"), wanted: "none".to_owned(), is_met: opened == 0 };
    Ok(vec![
        Row { finding: Some(finding), ..Row::of("streamloader `--feed`, nothing new", ours) },
        Row { is_subject: false, target: Some(Target::Time(3.0)), ..Row::of("find -size", finds) },
    ])
}

fn gzip_resume(data: &Data, loader: &Path, _: usize) -> io::Result<Vec<Row>> {
    let (input, scratch) = (data.lineitem_gzips()?, data.scratch()?);
    let receiver = Receiver::start(Mode::default())?;
    // With ranges no larger than a file, in order, at least 18 of the 24 files finish before the refusal.
    let range_size = format!("--max-byte-per-task={}", input.text_bytes / 48);
    let command = feed_command(&input, &["--resume", "--order=file", &range_size], loader, &receiver, scratch.path());
    receiver.refuse_beyond(Some(input.text_bytes / 10 * 9));
    expect_exit(&process::measure(&command)?, EXIT_PARTIAL)?;
    receiver.refuse_beyond(None);
    let unfinished = 24 - 24 * receiver.counts().committed_bytes / input.text_bytes + 1;

    let mut samples = Vec::new();
    let opened = files_opened_in(&input.path, || timed(&command, &receiver).map(|sample| samples.push(sample)))?;
    expect_loaded(&receiver, &input)?;
    let (found, wanted) =
        (format!("{opened} of 24 files opened"), format!("only the {unfinished} or fewer unfinished"));
    let finding = Finding { found, wanted, is_met: opened as u64 <= unfinished };
    Ok(vec![Row { finding: Some(finding), ..Row::of("streamloader `--resume`", samples) }])
}

fn follow_idle(data: &Data, loader: &Path, _: usize) -> io::Result<Vec<Row>> {
    // Twice the default of `--flush-every`.
    let watched = Duration::from_secs(data.scaled(20));
    let (input, scratch) = (data.lineitem_pieces(1000, 1)?, data.scratch()?);
    let receiver = Receiver::start(Mode::default())?;
    let mut follower = Follower::start(&feed_command(&input, &["--follow"], loader, &receiver, scratch.path()))?;
    follower.wait_until(|| expect_loaded(&receiver, &input).is_ok())?;
    sleep(Duration::from_secs(1));

    let (before, cpu_before) = (receiver.counts(), follower.cpu()?);
    sleep(watched);
    let usage = Usage { wall: watched, cpu: follower.cpu()? - cpu_before, peak_rss_bytes: follower.peak_rss_bytes()? };
    follower.stop()?;
    let percent = 100.0 * usage.cpu.div_duration_f64(watched);
    let finding =
        Finding { found: format!("{percent:.2}% of a core"), wanted: "under 1%".to_owned(), is_met: percent < 1.0 };
    let samples = vec![Sample::between(usage, before, receiver.counts())];
    Ok(vec![Row { finding: Some(finding), ..Row::of("streamloader `--follow`, 1,000 files", samples) }])
}

/// Appends a line, waits for its commit, and so on. The second half must need no more than the first.
fn flushes(data: &Data, loader: &Path, _: usize) -> io::Result<Vec<Row>> {
    let (first_row, scratch) = (data.lineitem_head(1)?, data.scratch()?);
    let (line, input) = (fs::read(&first_row.path)?, Input { path: scratch.path().join("log"), ..first_row });
    let mut log = File::create(&input.path)?;
    let receiver = Receiver::start(Mode::default())?;
    let command = feed_command(&input, &["--follow", "--flush-every=0.001"], loader, &receiver, scratch.path());
    let (started, mut follower) = (Instant::now(), Follower::start(&command)?);

    let mut halves = [(0, 0); 2];
    for (memory, ledger) in &mut halves {
        for _ in 0..data.scaled(50_000) {
            let commits = receiver.counts().commits;
            log.write_all(&line)?;
            follower.wait_until(|| receiver.counts().commits > commits)?;
            let ledgers = fs::read_dir(scratch.path().join("state"))?.flatten();
            *ledger = ledgers.flat_map(|entry| entry.metadata()).map(|about| about.len()).sum::<u64>().max(*ledger);
        }
        *memory = follower.peak_rss_bytes()?;
    }
    let usage = Usage { wall: started.elapsed(), cpu: follower.cpu()?, peak_rss_bytes: halves[1].0 };
    follower.stop()?;
    let [(memory, ledger), (later_memory, later_ledger)] =
        halves.map(|(memory, ledger)| (memory as f64, ledger as f64));
    let finding = Finding {
        found: format!(
            "{:.1} then {:.1} MiB; ledger {:.0} then {:.0} kB",
            memory / MIB,
            later_memory / MIB,
            ledger / 1e3,
            later_ledger / 1e3
        ),
        wanted: "second half within 10% of the first".to_owned(),
        is_met: later_memory <= 1.1 * memory && later_ledger <= 1.1 * ledger,
    };
    let samples = vec![Sample::between(usage, Counts::default(), receiver.counts())];
    Ok(vec![Row { finding: Some(finding), ..Row::of("streamloader `--follow`, a flush a line", samples) }])
}

/// A loader that runs until it is told to stop. It is killed when dropped.
struct Follower(Child);

impl Follower {
    fn start(command: &[OsString]) -> io::Result<Follower> {
        let mut follow = Command::new(&command[0]);
        follow.args(&command[1..]).env_clear().stdin(Stdio::null()).stdout(Stdio::null()).spawn().map(Follower)
    }

    fn wait_until(&mut self, is_done: impl Fn() -> bool) -> io::Result<()> {
        let started = Instant::now();
        while !is_done() {
            if self.0.try_wait()?.is_some() || started.elapsed() > WAIT_MAX {
                return Err(io::Error::other("the rows did not arrive"));
            }
            sleep(Duration::from_micros(100));
        }
        Ok(())
    }

    fn cpu(&self) -> io::Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        // User and system time are the 12th and 13th fields after the name, in hundredths of a second.
        let times = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        Ok(Duration::from_millis(10 * times.flat_map(str::parse::<u64>).sum::<u64>()))
    }

    fn peak_rss_bytes(&self) -> io::Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        kib.map(|kib: u64| kib << 10).ok_or_else(|| io::Error::other("the loader has ended"))
    }

    fn stop(mut self) -> io::Result<()> {
        if self.0.try_wait()?.is_none() {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe { libc::kill(self.0.id() as i32, libc::SIGTERM) };
        }
        let status = self.0.wait()?;
        status.success().then_some(()).ok_or_else(|| io::Error::other(format!("{status} after SIGTERM")))
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// How many files of `directory` are opened during `work`. The kernel stops counting at some thousands.
fn files_opened_in(directory: &Path, work: impl FnOnce() -> io::Result<()>) -> io::Result<usize> {
    const HEADER_BYTES: usize = size_of::<libc::inotify_event>();
    let path = CString::new(directory.as_os_str().as_encoded_bytes())?;
    // SAFETY: the path ends in NUL, and nothing else owns the new descriptor.
    let mut watch = unsafe {
        let descriptor = libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC);
        if descriptor < 0 || libc::inotify_add_watch(descriptor, path.as_ptr(), libc::IN_OPEN) < 0 {
            return Err(io::Error::last_os_error());
        }
        File::from_raw_fd(descriptor)
    };
    work()?;
    let mut buffer = vec![0; 4 << 20];
    let length = watch
        .read(&mut buffer)
        .or_else(|error| (error.kind() == io::ErrorKind::WouldBlock).then_some(0).ok_or(error))?;
    let (mut events, mut names) = (&buffer[..length], HashSet::new());
    // An event's header ends with the length of the name that follows. The directory itself has none.
    while let Some((&[.., a, b, c, d], rest)) = events.split_first_chunk::<HEADER_BYTES>() {
        let name;
        (name, events) = rest.split_at(u32::from_ne_bytes([a, b, c, d]) as usize);
        names.extend((!name.is_empty()).then_some(name));
    }
    Ok(names.len())
}
