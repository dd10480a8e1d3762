//! One thing to load.

use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use super::head::Head;
use super::pipe::{self, Interrupt};
use super::view::View;
use crate::problem::{Cause, Problem, printable};
use crate::sort::sort_by;
use crate::sync::Locked;

const CHANGED: &str = "the file changed during the load";

/// What tells one version of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified_ns: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Stamp {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Stamp { size: metadata.len(), modified_ns: modified.unwrap_or_default().as_nanos() as u64 }
    }
}

#[derive(Clone, Debug)]
pub enum Origin<'a> {
    /// `inode` catches a replacement of equal size and age.
    File {
        path: PathBuf,
        stamp: Stamp,
        inode: u64,
        /// Set if it may grow while it is read, as long as it still starts so. The new part is not read.
        grows_from: Option<Head>,
    },
    Pipe(PathBuf),
    Stdin,
    /// A pipe whose start was read ahead, and has been put back.
    Opened(OpenedPipe),
    Memory(&'a [u8]),
    /// The caller's reader, which only the planner holds.
    Reader,
}

#[derive(Clone)]
pub struct OpenedPipe(Arc<Mutex<Option<Box<dyn Read + Send>>>>);

impl fmt::Debug for OpenedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OpenedPipe")
    }
}

impl Origin<'_> {
    pub fn opened(pipe: impl Read + Send + 'static) -> Origin<'static> {
        Origin::Opened(OpenedPipe(Arc::new(Mutex::new(Some(Box::new(pipe))))))
    }
}

#[derive(Clone, Debug)]
pub struct Source<'a> {
    /// As the user would write it.
    pub name: String,
    pub origin: Origin<'a>,
}

impl<'a> Source<'a> {
    pub fn sort_by_name(sources: &mut [Source<'a>]) {
        sort_by(sources, |a, b| a.name.cmp(&b.name));
    }

    pub fn file(name: String, path: PathBuf, metadata: &Metadata) -> Source<'a> {
        Source {
            name,
            origin: Origin::File { path, stamp: Stamp::of(metadata), inode: inode(metadata), grows_from: None },
        }
    }

    /// Lets a file grow from now on, without that counting as a change.
    pub fn let_grow(&mut self, head: Head) {
        if let Origin::File { grows_from, .. } = &mut self.origin {
            *grows_from = Some(head);
        }
    }

    /// With the inode; `None` for anything but a regular file.
    pub fn stamp(&self) -> Option<(Stamp, u64)> {
        match &self.origin {
            Origin::File { stamp, inode, .. } => Some((*stamp, *inode)),
            _ => None,
        }
    }

    pub fn is_removed(&self) -> bool {
        self.path().is_some_and(|path| !path.exists())
    }

    /// Canonical; `None` for anything but a regular file.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File { path, .. } => Some(path),
            _ => None,
        }
    }

    /// `None` for what can be read only once.
    pub fn size(&self) -> Option<u64> {
        match &self.origin {
            Origin::File { stamp, .. } => Some(stamp.size),
            Origin::Memory(bytes) => Some(bytes.len() as u64),
            _ => None,
        }
    }

    pub fn problem(&self, cause: Cause, what: impl std::fmt::Display) -> Problem {
        cause.says(format!("{}: {what}", printable(&self.name)))
    }

    pub fn open(&self, interrupt: &Interrupt) -> Result<Box<dyn Read + 'a>, Problem> {
        let opened: io::Result<Box<dyn Read + 'a>> = match &self.origin {
            Origin::File { path, stamp, grows_from, .. } => {
                let length = if grows_from.is_some() { stamp.size } else { u64::MAX };
                File::open(path).map(|file| Box::new(file.take(length)) as _)
            }
            Origin::Memory(bytes) => Ok(Box::new(*bytes)),
            _ => return Ok(self.open_pipe(interrupt)?),
        };
        opened.map_err(|error| self.problem(Cause::Input, format!("cannot open it: {error}")))
    }

    pub fn open_pipe(&self, interrupt: &Interrupt) -> Result<Box<dyn Read + Send>, Problem> {
        let opened = match &self.origin {
            Origin::Pipe(path) => pipe::open(path, interrupt),
            Origin::Stdin => pipe::stdin(interrupt),
            Origin::Opened(OpenedPipe(pipe)) => pipe.locked().take().ok_or(io::ErrorKind::Unsupported.into()),
            _ => Err(io::ErrorKind::Unsupported.into()),
        };
        opened.map_err(|error| self.problem(Cause::Input, format!("cannot open it: {error}")))
    }

    /// Part of a source whose size is known. No descriptor stays open.
    pub fn view(&self, range: Range<u64>) -> Result<View<'a>, Problem> {
        self.view_of_front(range, usize::MAX)
    }

    /// All of `range` if that can be mapped, and otherwise only its first `bytes`.
    pub fn view_of_front(&self, range: Range<u64>, bytes: usize) -> Result<View<'a>, Problem> {
        match &self.origin {
            Origin::File { path, grows_from, .. } => {
                let file = File::open(path).map_err(|error| self.unreadable(&error))?;
                self.compare(file.metadata())?;
                // A log may be truncated at any moment, which a read survives and a map does not.
                let view = match grows_from.is_some() && bytes < usize::MAX {
                    true => View::read(file, range.start, (range.end - range.start).min(bytes as u64) as usize),
                    false => View::of_file(file, range, bytes),
                };
                view.map_err(|error| self.unreadable(&error))
            }
            Origin::Memory(bytes) => Ok(View::Borrowed(&bytes[range.start as usize..range.end as usize])),
            _ => Err(self.problem(Cause::Input, "it cannot be read twice")),
        }
    }

    /// A read error, or the change to the file that explains it.
    pub fn unreadable(&self, error: &io::Error) -> Problem {
        self.check_unchanged().err().unwrap_or_else(|| self.problem(Cause::Input, format!("cannot read it: {error}")))
    }

    pub fn check_unchanged(&self) -> Result<(), Problem> {
        match &self.origin {
            Origin::File { path, .. } => self.compare(fs::metadata(path)),
            _ => Ok(()),
        }
    }

    /// Whether this problem came from a change to a file, however the file looks by now.
    pub fn was_changed(problem: &Problem) -> bool {
        matches!(problem.cause, Cause::Input | Cause::Truncated) && problem.message.contains(CHANGED)
    }

    fn compare(&self, now: io::Result<Metadata>) -> Result<(), Problem> {
        let Origin::File { path, stamp, inode: known_inode, grows_from } = &self.origin else { return Ok(()) };
        let (cause, change) = match now {
            Err(_) => (Cause::Input, "was removed"),
            Ok(now) if inode(&now) != *known_inode => (Cause::Input, "was replaced"),
            Ok(now) if now.len() < stamp.size => (Cause::Truncated, "was truncated"),
            Ok(now) if now.len() > stamp.size && grows_from.is_some_and(|head| starts_with(path, head)) => {
                return Ok(());
            }
            Ok(now) if now.len() > stamp.size => (Cause::Input, "grew"),
            Ok(now) if Stamp::of(&now) != *stamp => (Cause::Input, "was modified"),
            Ok(_) => return Ok(()),
        };
        Err(self.problem(cause, format!("{CHANGED} (it {change}); load it once nothing writes to it")))
    }
}

/// A log that was truncated in place may already have grown past its old size.
fn starts_with(path: &Path, head: Head) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(head.bytes).read_to_end(&mut start)).is_ok() && head.begins(&start)
}

#[cfg(unix)]
pub fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
pub fn inode(_: &Metadata) -> u64 {
    0
}
