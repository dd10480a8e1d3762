//! The file that receives filtered records, one JSON object a line, in the order of the input.
//!
//! Shards may share it. So whoever writes to it holds its lock, and leaves the others' ranges alone.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::blocks::BadRecord;
use crate::ledger::is_still_at;
use crate::load::config::Shard;
use crate::plan::Catalog;
use crate::problem::{Cause, Problem};
use crate::sort::sort_by;
use crate::sync::Locked;
use crate::warnings::warn;

const BATCH_BYTES: usize = 256 << 10;
const HELD_BYTES_MAX: usize = 2 << 20;

#[derive(Serialize)]
struct Line<'a> {
    range: u64,
    file: Option<&'a str>,
    line: Option<u64>,
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record_base64: Option<String>,
}

#[derive(Deserialize)]
struct RangeOfLine {
    range: u64,
}

/// Which of the lines that the file already holds stay in it.
#[derive(Clone, Copy)]
pub enum Kept<'a> {
    Nothing,
    All,
    Ranges(&'a dyn Fn(u64) -> bool),
}

pub struct Rejects {
    pub path: PathBuf,
    state: Mutex<State>,
}

struct State {
    /// Only a pipe or a device stays open. A file can be replaced by another shard.
    device: Option<File>,
    highest_range: u64,
    is_shuffled: bool,
}

impl Rejects {
    /// Whether the file can be written, without changing what it holds.
    pub fn check(path: &Path, catalog: &Catalog<'_>) -> Result<(), Problem> {
        match catalog.source_at(path).map(|source| &catalog.sources[source]) {
            Some(source) => {
                Err(source.problem(Cause::Settings, "it is both a source and the --rejects file; name another"))
            }
            None if is_device(path) => Ok(()),
            None => lock(path).map(drop).map_err(|error| unwritable(path, &error)),
        }
    }

    pub fn open(path: &Path, catalog: &Catalog<'_>, kept: Kept<'_>, shard: Option<Shard>) -> Result<Rejects, Problem> {
        Rejects::check(path, catalog)?;
        let is_another_shards = |range: u64| shard.is_some_and(|shard| range % shard.count != shard.index);
        let opened = match kept {
            _ if is_device(path) => File::options().append(true).open(path).map(Some),
            Kept::All => Ok(None),
            Kept::Nothing if shard.is_none() => File::create(path).map(|_| None),
            Kept::Nothing => rewrite(path, &is_another_shards).map(|()| None),
            Kept::Ranges(is_kept) => rewrite(path, &|range| is_kept(range) || is_another_shards(range)).map(|()| None),
        };
        let device = opened.map_err(|error| unwritable(path, &error))?;
        let is_shuffled = shard.is_some() || matches!(kept, Kept::Ranges(_));
        Ok(Rejects { path: path.to_owned(), state: Mutex::new(State { device, highest_range: 0, is_shuffled }) })
    }

    pub fn batch(&self, range: u64) -> Batch<'_> {
        Batch { rejects: self, range, lines: Vec::new(), written: None, is_held: false }
    }

    pub fn put_in_order(&self) {
        if self.state.locked().is_shuffled
            && self.path.is_file()
            && let Err(error) = rewrite(&self.path, &|_| true)
        {
            warn!("{} is complete, but could not be put in order: {error}", self.path.display());
        }
    }

    fn append(&self, range: u64, lines: &[u8]) -> io::Result<()> {
        let State { device, highest_range, is_shuffled } = &mut *self.state.locked();
        (*is_shuffled, *highest_range) = (*is_shuffled || range < *highest_range, range.max(*highest_range));
        if let Some(device) = device {
            return device.write_all(lines);
        }
        let (mut file, mut last) = (lock(&self.path)?, [b'\n']);
        // A run that was killed may have left half a line.
        if file.seek(SeekFrom::End(-1)).is_ok() && file.read_exact(&mut last).is_ok() && last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        file.write_all(lines)
    }
}

fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| !about.is_file())
}

/// Creates the file if need be, and waits for its lock where the file system has locks.
fn lock(path: &Path) -> io::Result<File> {
    loop {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        if file.lock().is_err() || is_still_at(&file, path) {
            return Ok(file);
        }
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Problem {
    Cause::Input.says(format!("cannot write the rejects to {}: {error}", path.display()))
}

/// The rejects of one range.
pub struct Batch<'a> {
    rejects: &'a Rejects,
    range: u64,
    lines: Vec<u8>,
    written: Option<io::Result<()>>,
    is_held: bool,
}

impl Batch<'_> {
    /// Makes it write nothing before `finish`.
    pub fn held(self) -> Self {
        Batch { is_held: true, ..self }
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() >= HELD_BYTES_MAX
    }

    pub fn add(&mut self, file: Option<&str>, line: Option<u64>, reason: &str, record: &[u8]) {
        self.add_line(file, line, reason, record, None);
    }

    pub fn add_bad(&mut self, file: &str, bad: &BadRecord<'_>) {
        self.add_line(Some(file), Some(bad.line), &bad.kind.to_string(), bad.bytes, bad.original.as_deref());
    }

    fn add_line(
        &mut self,
        file: Option<&str>,
        line: Option<u64>,
        reason: &str,
        record: &[u8],
        original: Option<&[u8]>,
    ) {
        let text = str::from_utf8(record).ok();
        // The server's log may not hold the row that it refused.
        let is_known = line.is_some() || !record.is_empty();
        let record_base64 = original.or(text.is_none().then_some(record)).map(|bytes| BASE64_STANDARD.encode(bytes));
        let line = Line { range: self.range, file, line, reason, record: text.filter(|_| is_known), record_base64 };
        serde_json::to_writer(&mut self.lines, &line).expect("a vector takes any line");
        self.lines.push(b'\n');
        if self.lines.len() >= BATCH_BYTES && !self.is_held {
            self.write();
        }
    }

    fn write(&mut self) {
        let written = self.written.take().unwrap_or(Ok(()));
        self.written = Some(written.and_then(|()| self.rejects.append(self.range, &self.lines)));
        self.lines.clear();
    }

    /// The range may commit only once its rejects are safe.
    pub fn finish(mut self) -> Result<(), Problem> {
        if !self.lines.is_empty() {
            self.write();
        }
        let Some(written) = self.written else { return Ok(()) };
        let path = &self.rejects.path;
        let sync = || if path.is_file() { File::options().append(true).open(path)?.sync_data() } else { Ok(()) };
        written.and_then(|()| sync()).map_err(|error| unwritable(path, &error))
    }
}

/// Replaces the file by the lines of the ranges to keep, in order, without holding them in memory.
fn rewrite(path: &Path, is_kept: &dyn Fn(u64) -> bool) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut old = BufReader::new(lock(&path)?);
    // Runs of lines: their range, start and length.
    let mut runs: Vec<(u64, u64, u64)> = Vec::new();
    let (mut line, mut offset) = (Vec::new(), 0);
    while old.read_until(b'\n', &mut line)? > 0 {
        let length = line.len() as u64;
        let range = serde_json::from_slice(&line).ok().map(|RangeOfLine { range }| range);
        match (range.filter(|&range| is_kept(range) && line.ends_with(b"\n")), runs.last_mut()) {
            (Some(range), Some(run)) if run.0 == range && run.1 + run.2 == offset => run.2 += length,
            (Some(range), _) => runs.push((range, offset, length)),
            (None, _) => {}
        }
        offset += length;
        line.clear();
    }
    sort_by(&mut runs, Ord::cmp);

    let mut temporary = path.clone().into_os_string();
    temporary.push(format!(".{}.tmp", std::process::id()));
    let mut new = File::create(&temporary)?;
    let mut replace = || {
        new.set_permissions(old.get_ref().metadata()?.permissions())?;
        for &(_, start, length) in &runs {
            old.seek(SeekFrom::Start(start))?;
            io::copy(&mut old.by_ref().take(length), &mut new)?;
        }
        new.sync_data()?;
        fs::rename(&temporary, &path)
    };
    replace().inspect_err(|_| drop(fs::remove_file(&temporary)))
}
