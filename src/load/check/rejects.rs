//! The file that receives filtered records, one JSON object a line, in the order of the input.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::problem::{Cause, Problem};
use crate::sync::Locked;

const BATCH_BYTES: usize = 256 << 10;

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

pub struct Rejects {
    pub path: PathBuf,
    /// With the highest range written so far, and whether a lower one came after it.
    file: Mutex<(File, u64, bool)>,
}

impl Rejects {
    /// Keeps what an earlier run wrote for the ranges that `is_kept` names.
    pub fn open(path: &Path, is_kept: Option<&dyn Fn(u64) -> bool>) -> Result<Rejects, Problem> {
        let opened = || {
            match is_kept {
                Some(is_kept) if path.is_file() => rewrite(path, is_kept)?,
                _ => drop(File::create(path)?),
            }
            File::options().append(true).open(path)
        };
        let file = opened().map_err(|error| unwritable(path, &error))?;
        Ok(Rejects { path: path.to_owned(), file: Mutex::new((file, 0, is_kept.is_some())) })
    }

    pub fn batch(&self, range: u64) -> Batch<'_> {
        Batch { rejects: self, range, lines: Vec::new(), written: None }
    }

    pub fn put_in_order(&self) {
        if self.file.locked().2
            && self.path.is_file()
            && let Err(error) = rewrite(&self.path, &|_| true)
        {
            log::warn!("{} is complete, but could not be put in order: {error}", self.path.display());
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
}

impl Batch<'_> {
    pub fn add(&mut self, file: Option<&str>, line: Option<u64>, reason: &str, record: &[u8]) {
        let text = str::from_utf8(record).ok();
        let record_base64 = text.is_none().then(|| BASE64_STANDARD.encode(record));
        let line = Line { range: self.range, file, line, reason, record: text, record_base64 };
        serde_json::to_writer(&mut self.lines, &line).expect("a vector takes any line");
        self.lines.push(b'\n');
        if self.lines.len() >= BATCH_BYTES {
            self.write();
        }
    }

    fn write(&mut self) {
        let (file, highest, is_shuffled) = &mut *self.rejects.file.locked();
        (*is_shuffled, *highest) = (*is_shuffled || self.range < *highest, self.range.max(*highest));
        self.written = Some(self.written.take().unwrap_or(Ok(())).and_then(|()| file.write_all(&self.lines)));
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
    let mut old = BufReader::new(File::open(&path)?);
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
    runs.sort_unstable();

    let mut temporary = path.clone().into_os_string();
    temporary.push(format!(".{}.tmp", std::process::id()));
    let mut new = File::create_new(&temporary)?;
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
