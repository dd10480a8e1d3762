//! A ledger's file: locking, reading, appending to and replacing it.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::entry::LedgerHeader;
use super::history::History;
use super::lines::parse;
use crate::input::inode;
use crate::problem::{Cause, Problem};
use crate::sync::Locked;
use crate::warnings::warn;

/// Runs of other loads take the lock for a moment, to look at the ledger.
const LOCK_TRIES: u32 = 10;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

pub struct Store {
    pub path: PathBuf,
    writer: Mutex<Writer>,
}

struct Writer {
    /// Not opened for appending, since Windows could then not shorten it.
    file: Arc<File>,
    /// Once a write has failed none may follow, or a torn line would end up in the middle.
    broken_by: Option<String>,
    /// Where a torn last line starts.
    torn_at: Option<u64>,
    /// What replaces a ledger of an older version before anything is added to it.
    migrated: Option<String>,
    is_listed_durably: bool,
}

impl Store {
    /// Opens and locks the file. `WouldBlock` means that another run holds it.
    pub(super) fn open(path: &Path, may_create: bool) -> io::Result<Store> {
        let mut tries = 0;
        loop {
            let (file, broken_by) = match File::options().read(true).write(true).create(may_create).open(path) {
                Ok(file) => (file, None),
                Err(error) if may_create || error.kind() == io::ErrorKind::NotFound => return Err(error),
                // One that can only be read still knows that a rerun would double rows.
                Err(error) => (File::open(path)?, Some(error.to_string())),
            };
            // NFS gives an exclusive lock only to a writer. A shared one keeps writers out as well.
            match if broken_by.is_some() { file.try_lock_shared() } else { file.try_lock() } {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) if tries == LOCK_TRIES => return Err(io::ErrorKind::WouldBlock.into()),
                Err(TryLockError::WouldBlock) => {
                    tries += 1;
                    thread::sleep(LOCK_PAUSE);
                    continue;
                }
                Err(TryLockError::Error(error)) => warn!("{} cannot be locked: {error}", path.display()),
            }
            if is_still_at(&file, path) {
                let file = Arc::new(file);
                let writer = Writer { file, broken_by, torn_at: None, migrated: None, is_listed_durably: false };
                return Ok(Store { path: path.to_owned(), writer: Mutex::new(writer) });
            }
        }
    }

    pub(super) fn read(&self) -> Result<Option<(LedgerHeader, History)>, String> {
        let mut writer = self.writer.locked();
        let mut bytes = Vec::new();
        (&*writer.file).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        let parsed = parse(&bytes)?;
        writer.torn_at = (parsed.length < bytes.len()).then_some(parsed.length as u64);
        writer.migrated = parsed.migrated;
        Ok(parsed.contents)
    }

    /// Replaces all that the file held. It is left empty if that fails.
    pub(super) fn begin(&self, lines: &str) -> Result<(), Problem> {
        let mut writer = self.writer.locked();
        (writer.torn_at, writer.migrated) = (Some(0), None);
        drop(writer);
        self.append(lines).inspect_err(|_| drop(self.empty()))
    }

    pub(super) fn empty(&self) -> io::Result<()> {
        self.writer.locked().file.set_len(0)
    }

    pub(super) fn append(&self, lines: &str) -> Result<(), Problem> {
        let mut writer = self.writer.locked();
        if writer.broken_by.is_none() {
            writer.broken_by = writer.append(&self.path, lines).err().map(|error| error.to_string());
        }
        self.check(&writer)
    }

    /// A crash leaves the old lines or the new. After a failure nothing more can be written.
    pub(super) fn replace(&self, lines: impl Iterator<Item = String>) -> Result<(), Problem> {
        let mut writer = self.writer.locked();
        if writer.broken_by.is_none() {
            writer.broken_by = writer.replace(&self.path, lines).err().map(|error| error.to_string());
        }
        self.check(&writer)
    }

    /// Holds no lock while it waits, so that other workers can append.
    pub(super) fn sync(&self) -> Result<(), Problem> {
        let file = self.writer.locked().file.clone();
        let synced = file.sync_data();
        let mut writer = self.writer.locked();
        if !std::mem::replace(&mut writer.is_listed_durably, true) {
            sync_parent(&self.path);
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

impl Writer {
    fn append(&mut self, path: &Path, lines: &str) -> io::Result<()> {
        if let Some(migrated) = self.migrated.take() {
            self.replace(path, [migrated].into_iter())?;
        }
        if let Some(length) = self.torn_at.take() {
            self.file.set_len(length)?;
            (&*self.file).seek(SeekFrom::Start(length))?;
        }
        (&*self.file).write_all(lines.as_bytes())
    }

    fn replace(&mut self, path: &Path, mut lines: impl Iterator<Item = String>) -> io::Result<()> {
        let temporary = path.with_extension("tmp");
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&temporary)?;
        let mut fill = || {
            // Locked before it has the name, so that no other run slips in. Not every file system has locks.
            let _ = file.try_lock();
            file.set_permissions(self.file.metadata()?.permissions())?;
            let mut output = BufWriter::new(&file);
            lines.try_for_each(|line| output.write_all(line.as_bytes()))?;
            output.flush()?;
            file.sync_data()?;
            fs::rename(&temporary, path)
        };
        fill().inspect_err(|_| drop(fs::remove_file(&temporary)))?;
        (self.file, self.torn_at, self.migrated, self.is_listed_durably) = (Arc::new(file), None, None, false);
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.writer.locked().file.metadata().is_ok_and(|about| about.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Makes a new name survive a power cut. Not every system can sync a directory.
pub(super) fn sync_parent(path: &Path) {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let _ = File::open(parent).and_then(|directory| directory.sync_all());
}

/// The run that held the lock may have removed or replaced the file since it was opened.
pub fn is_still_at(file: &File, path: &Path) -> bool {
    file.metadata().ok().map(|opened| inode(&opened)) == fs::metadata(path).ok().map(|named| inode(&named))
}
