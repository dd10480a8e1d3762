//! A ledger's file: finding, locking, reading and appending to it, and pruning old ones.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use twox_hash::XxHash3_64;

use super::entry::{Entry, Header, VERSION};
use super::history::History;
use crate::input::inode;
use crate::load::retry::random;
use crate::problem::{Cause, Problem};
use crate::sync::Locked;

const EXTENSION: &str = "ledger";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// A larger directory is looked through only now and then.
const PRUNED_EACH_RUN: u64 = 256;

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    header: &'a Header,
}

pub struct Store {
    file: File,
    path: PathBuf,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Writer {
    /// Once a write has failed none may follow, or a torn line would end up in the middle.
    broken_by: Option<String>,
    /// Where a torn last line starts.
    torn_at: Option<u64>,
    is_listed_durably: bool,
}

impl Store {
    /// Opens and locks the ledger of the load that `identity` describes. `None` if there is none
    /// and none can be made.
    pub fn open(directory: &Path, identity: &[u8]) -> Result<Option<Store>, Problem> {
        let path = directory.join(format!("{:016x}.{EXTENSION}", XxHash3_64::oneshot(identity)));
        loop {
            let (file, broken_by) = match create(directory, &path).map_err(|error| (File::open(&path), error)) {
                Ok(file) => (file, None),
                // One that can only be read still knows that a rerun would double rows.
                Err((Ok(file), error)) if file.metadata().is_ok_and(|about| about.is_file()) => {
                    (file, Some(error.to_string()))
                }
                Err((_, error)) => {
                    warn_of_memory(directory, &error.to_string());
                    return Ok(None);
                }
            };
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    let path = path.display();
                    return Err(
                        Cause::Ledger.says(format!("another run of this load holds {path}; wait for it to end"))
                    );
                }
                Err(TryLockError::Error(error)) => log::warn!("{} cannot be locked: {error}", path.display()),
            }
            // The run that held the lock may have removed the file since we opened it.
            if file.metadata().ok().map(|opened| inode(&opened)) == fs::metadata(&path).ok().map(|named| inode(&named))
            {
                prune(directory);
                return Ok(Some(Store { file, path, writer: Mutex::new(Writer { broken_by, ..Writer::default() }) }));
            }
        }
    }

    pub fn read(&self) -> Result<Option<(Header, History)>, Problem> {
        let mut bytes = Vec::new();
        let read = (&self.file).read_to_end(&mut bytes).map_err(|error| error.to_string()).and_then(|_| parse(&bytes));
        let (contents, length) = read.map_err(|why| {
            Cause::Ledger.says(format!(
                "the ledger {} cannot be read ({why}), so what an earlier run loaded is unknown; \
                 check the table, and pass --restart to load everything",
                self.path.display()
            ))
        })?;
        self.writer.locked().torn_at = (length < bytes.len()).then_some(length as u64);
        Ok(contents)
    }

    /// Returns false, with a warning, if the ledger has to be kept in memory.
    pub(super) fn begin(&self, header: &Header) -> bool {
        self.writer.locked().torn_at = Some(0);
        if self.append(&Versioned { version: VERSION, header }).is_ok() {
            return true;
        }
        warn_of_memory(&self.path, self.writer.locked().broken_by.as_deref().unwrap_or_default());
        let _ = self.file.set_len(0);
        false
    }

    pub(super) fn append(&self, entry: &impl Serialize) -> Result<(), Problem> {
        let json = serde_json::to_string(entry).expect("entries are plain data");
        let line = format!("{:016x} {json}\n", XxHash3_64::oneshot(json.as_bytes()));
        let mut writer = self.writer.locked();
        if writer.broken_by.is_none() {
            let cut = writer.torn_at.take().map_or(Ok(()), |length| self.file.set_len(length));
            writer.broken_by =
                cut.and_then(|()| (&self.file).write_all(line.as_bytes())).err().map(|error| error.to_string());
        }
        self.check(&writer)
    }

    /// Holds no lock while it waits, so that other workers can append.
    pub(super) fn sync(&self) -> Result<(), Problem> {
        let synced = self.file.sync_data();
        let mut writer = self.writer.locked();
        if !std::mem::replace(&mut writer.is_listed_durably, true) {
            // Not every system can sync a directory.
            let _ = self.path.parent().map(|directory| File::open(directory)?.sync_all());
        }
        writer.broken_by = writer.broken_by.take().or(synced.err().map(|error| error.to_string()));
        self.check(&writer)
    }

    pub fn check_writable(&self) -> Result<(), Problem> {
        self.check(&self.writer.locked())
    }

    fn check(&self, writer: &Writer) -> Result<(), Problem> {
        let Some(why) = &writer.broken_by else { return Ok(()) };
        let path = self.path.display();
        Err(Cause::Ledger
            .says(format!("the ledger {path} cannot be written ({why}); make room there, or make it writable")))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.file.metadata().is_ok_and(|about| about.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn create(directory: &Path, path: &Path) -> io::Result<File> {
    fs::create_dir_all(directory)?;
    File::options().read(true).append(true).create(true).open(path)
}

fn warn_of_memory(place: &Path, why: &str) {
    let place = place.display();
    log::warn!("cannot write a ledger at {place} ({why}), so this load cannot be resumed; see --state-dir");
}

/// What a ledger says, and the length of the lines that say it. Only its end can be torn.
fn parse(bytes: &[u8]) -> Result<(Option<(Header, History)>, usize), String> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').enumerate();
    let mut contents: Option<(Header, History)> = None;
    let mut length = 0;
    while let Some((index, line)) = lines.next() {
        let Some(json) = verified(line) else {
            // A crash tears one write. A whole first line that is wrong was never ours to drop.
            let is_torn = lines.all(|(_, later)| verified(later).is_none()) && (index > 0 || !bytes.contains(&b'\n'));
            return if is_torn { Ok((contents, length)) } else { Err(format!("line {} is damaged", index + 1)) };
        };
        let unknown = |error: serde_json::Error| format!("line {} is not understood: {error}", index + 1);
        match &mut contents {
            Some((header, history)) => history.apply(checked(serde_json::from_slice(json).map_err(unknown)?, header)?),
            None => {
                let first: Value = serde_json::from_slice(json).map_err(unknown)?;
                if first["version"] != VERSION {
                    return Err(format!(
                        "its format version is {}, and this release knows {VERSION}",
                        first["version"]
                    ));
                }
                contents = Some((serde_json::from_value(first).map_err(unknown)?, History::default()));
            }
        }
        length += line.len();
    }
    Ok((contents, length))
}

fn verified(line: &[u8]) -> Option<&[u8]> {
    let (checksum, json) = line.strip_suffix(b"\n")?.split_at_checked(17)?;
    (checksum == format!("{:016x} ", XxHash3_64::oneshot(json)).as_bytes()).then_some(json)
}

fn checked(entry: Entry, header: &Header) -> Result<Entry, String> {
    match &entry {
        Entry::Range { span, .. } if span.first.source.max(span.last.source) >= header.files.len() => {
            Err("a range lies in no file".to_owned())
        }
        _ => Ok(entry),
    }
}

/// Removes old ledgers that no longer guard against anything. Failing to costs only space.
fn prune(directory: &Path) {
    let looked_at_max = if random().is_multiple_of(PRUNED_EACH_RUN) { usize::MAX } else { PRUNED_EACH_RUN as usize };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten().take(looked_at_max) {
        let path = entry.path();
        let age = entry.metadata().and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
        if path.extension().is_some_and(|extension| extension == EXTENSION) && age.is_some_and(|age| age > KEPT_FOR) {
            let _ = remove_if_spent(&path);
        }
    }
}

fn remove_if_spent(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    file.try_lock()?;
    let (contents, _) = parse(&fs::read(path)?).map_err(io::Error::other)?;
    match contents.is_none_or(|(_, history)| history.is_finished || history.is_handed_over || !history.has_effect()) {
        true => fs::remove_file(path),
        false => Ok(()),
    }
}
