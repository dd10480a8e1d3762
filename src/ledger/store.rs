//! A ledger's file: finding, locking, reading and appending to it, and pruning old ones.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use twox_hash::XxHash3_64;

use super::entry::LedgerHeader;
use super::history::History;
use super::lines::{header_line, parse};
use crate::input::inode;
use crate::problem::{Cause, Problem};
use crate::random::random;
use crate::sync::Locked;

const EXTENSION: &str = "ledger";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// A larger directory is looked through only now and then.
const PRUNED_EACH_RUN: u64 = 256;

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
            if is_still_at(&file, &path) {
                prune(directory);
                return Ok(Some(Store { file, path, writer: Mutex::new(Writer { broken_by, ..Writer::default() }) }));
            }
        }
    }

    pub fn read(&self) -> Result<Option<(LedgerHeader, History)>, Problem> {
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
    pub(super) fn begin(&self, header: &LedgerHeader) -> bool {
        self.writer.locked().torn_at = Some(0);
        if self.append(&header_line(header)).is_ok() {
            return true;
        }
        warn_of_memory(&self.path, self.writer.locked().broken_by.as_deref().unwrap_or_default());
        let _ = self.file.set_len(0);
        false
    }

    pub(super) fn append(&self, line: &str) -> Result<(), Problem> {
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

/// The run that held the lock may have removed the file since it was opened.
fn is_still_at(file: &File, path: &Path) -> bool {
    file.metadata().ok().map(|opened| inode(&opened)) == fs::metadata(path).ok().map(|named| inode(&named))
}

fn warn_of_memory(place: &Path, why: &str) {
    let place = place.display();
    log::warn!("cannot write a ledger at {place} ({why}), so this load cannot be resumed; see --state-dir");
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
    let mut bytes = Vec::new();
    (&file).read_to_end(&mut bytes)?;
    let (contents, _) = parse(&bytes).map_err(io::Error::other)?;
    let guards =
        contents.is_some_and(|(_, history)| history.has_effect() && !history.is_finished && !history.is_handed_over);
    if guards || !is_still_at(&file, path) { Ok(()) } else { fs::remove_file(path) }
}
