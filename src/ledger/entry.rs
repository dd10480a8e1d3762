//! What a ledger holds. These types are its format, which `docs/ledger.md` describes: a change to
//! them, or to a type in them, needs a new version and a migration.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::format::{Shape, Stated};
use crate::input::Stamp;
use crate::plan::{Sizes, Span};
use crate::server::{Counts, Server};

pub const VERSION: u64 = 1;

/// The first line: all that the plan depends on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LedgerHeader {
    pub id: String,
    pub database: String,
    pub table: String,
    pub endpoints: Vec<String>,
    pub server: Server,
    pub stated: Stated,
    pub range_bytes_max: u64,
    pub sizes: Sizes,
    pub shapes: Vec<Shape>,
    pub files: Vec<RecordedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedFile {
    pub name: String,
    pub path: RecordedPath,
    pub stamp: Stamp,
    /// An index into the header's shapes.
    pub shape: usize,
    pub start: u64,
    pub streamed: bool,
}

/// JSON strings cannot hold a path that is not Unicode.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RecordedPath {
    Text(String),
    Raw(OsString),
}

impl From<&Path> for RecordedPath {
    fn from(path: &Path) -> RecordedPath {
        path.to_str().map_or_else(|| RecordedPath::Raw(path.into()), |text| RecordedPath::Text(text.to_owned()))
    }
}

impl RecordedFile {
    pub fn path(&self) -> PathBuf {
        match &self.path {
            RecordedPath::Text(text) => text.into(),
            RecordedPath::Raw(raw) => raw.into(),
        }
    }
}

/// Milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment(pub u64);

impl Moment {
    pub fn of(time: SystemTime) -> Moment {
        Moment(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64)
    }

    /// False too if the clock has been set back since.
    pub fn is_within(self, time: Duration) -> bool {
        Moment::of(SystemTime::now()).0.checked_sub(self.0).is_some_and(|age| u128::from(age) <= time.as_millis())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Range {
        number: u64,
        span: Span,
        at: Moment,
        standing: RangeState,
    },
    /// Every range of an atomic load is staged, and all are to be committed.
    Decided,
    /// `unloaded` has written out the rest.
    HandedOver,
    Finished,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RangeState {
    /// A transaction of ours may be open under its label.
    Staging,
    Staged {
        tally: Tally,
        transaction: Option<u64>,
    },
    /// Rolled back. A request that was still on its way can have opened a transaction since.
    Unstaged,
    /// It may have committed.
    Intended(Intent),
    /// `may_arrive` if the server had not seen the attempt, which a proxy may yet deliver.
    NotCommitted {
        may_arrive: bool,
    },
    Committed(Tally),
    /// Complete with no commit known under its label: it had nothing to store, or was skipped.
    Passed(Tally),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    pub tally: Tally,
    pub via: Via,
    pub witness: Option<Witness>,
}

/// What commits a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    FinalChunk,
    CommitCall {
        transaction: Option<u64>,
    },
    /// There is no label to ask about.
    GroupCommit,
}

/// A range that committed before an intent. Servers forget the oldest labels first, so while they
/// know this one they would know the intent's too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    pub range: u64,
    pub at: Moment,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Records set aside by the loader count as filtered.
    pub counts: Counts,
    /// On the wire.
    pub bytes: u64,
    /// The counts are ours, since no reply gave the server's.
    pub estimated: bool,
    /// How the server's account differs from ours.
    pub discrepancy: Option<String>,
}

impl Tally {
    pub fn estimate(sent: u64, set_aside: u64, bytes: u64) -> Tally {
        let counts = Counts { total: sent + set_aside, loaded: sent, filtered: set_aside, unselected: 0 };
        Tally { counts, bytes, estimated: true, discrepancy: None }
    }
}
