//! The files that a feed leaves for later, and what it tells the user about them.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::input::{Source, Stamp};
use crate::load::batch::Run;
use crate::load::files::is_recent;
use crate::problem::printable;
use crate::warnings::warn;

#[derive(Clone)]
pub enum Hold {
    LastLine,
    /// It is at most a header row.
    NoRecord,
    CutOff,
    /// It goes to the server whole, and its format does not show whether it is complete.
    Unsettled,
    CopyOf(String),
    StartOf(String),
    /// Where the last row wins, it must not overtake the file of this name.
    Behind(String),
}

impl Hold {
    /// Whether records that are already there will load once the file has settled.
    pub fn delays_records(&self) -> bool {
        matches!(self, Hold::LastLine | Hold::Unsettled | Hold::StartOf(_))
    }

    fn warn(&self, source: &Source<'_>) {
        let settling = |why: &str| format!("{why} until the file is complete, or has been unchanged for five minutes");
        let why = match self {
            Hold::LastLine => settling("its last record is unfinished, so that is held back"),
            Hold::NoRecord => settling("it holds no whole record yet, so it is held back"),
            Hold::CutOff | Hold::Unsettled => settling("it may be cut off, so it is held back"),
            Hold::StartOf(name) => settling(&format!("it may be half a copy of the loaded {name}, so it is held back")),
            Hold::CopyOf(name) => format!(
                "it repeats {name}, which may be being rotated, so it is held back; \
                 --exclude it if it is a backup, or give it an unrelated name to load it too"
            ),
            Hold::Behind(name) => format!("the order of rows matters here, so it is held back until {name} is loaded"),
        };
        warn!("{}: {}", printable(&source.name), printable(&why));
    }
}

/// The files that need no second look until they change or have settled, and whether the user has been told.
#[derive(Default)]
pub struct HeldBack(HashMap<PathBuf, (Stamp, Hold, bool)>);

impl HeldBack {
    /// A followed file is often caught in the middle of a line, so there the warning waits for a round.
    pub fn add(&mut self, source: &Source<'_>, hold: Hold, run: &Run<'_>) {
        let (Some(path), Some((stamp, _))) = (source.path(), source.stamp()) else { return };
        let is_told = !run.context.settings.config.follow;
        if is_told {
            hold.warn(source);
        }
        self.0.insert(path.to_owned(), (stamp, hold, is_told));
    }

    /// Moves the source here from `before` if it is as it was, and `lasts` says that its hold does.
    pub fn carry_over(
        &mut self,
        before: &mut HeldBack,
        source: &Source<'_>,
        lasts: &dyn Fn(&Hold) -> bool,
    ) -> Option<Hold> {
        let (path, (stamp, hold, is_told)) = before.0.remove_entry(source.path()?)?;
        let has_settled = !matches!(hold, Hold::CopyOf(_) | Hold::Behind(_)) && !is_recent(source);
        if has_settled || source.stamp()?.0 != stamp || !lasts(&hold) {
            return None;
        }
        if !is_told {
            hold.warn(source);
        }
        self.0.insert(path, (stamp, hold.clone(), true));
        Some(hold)
    }
}
