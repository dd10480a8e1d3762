//! What a ledger holds. These types are its format, which `docs/ledger.md` describes: a change to
//! them, or to a type in them, needs a new version and a migration.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::shape::RecordedShape;
use super::state::{Moment, RangeState};
use crate::input::Stamp;
use crate::plan::{Sizes, Span};
use crate::server::Server;

pub const VERSION: u64 = 1;

/// The first line: all that the plan depends on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LedgerHeader {
    pub id: String,
    pub database: String,
    pub table: String,
    pub endpoints: Vec<String>,
    pub server: Server,
    #[serde(default)]
    pub options: std::collections::BTreeMap<String, String>,
    pub sizes: Sizes,
    pub shapes: Vec<RecordedShape>,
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
