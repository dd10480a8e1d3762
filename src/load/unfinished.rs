//! The loads in a state directory that have begun and not ended.

use std::path::{Path, PathBuf};

use crate::ledger::{self, Listed};

/// A load that is running, or that stopped with part of it in the table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnfinishedLoad {
    /// Its id. Its requests are labelled `<id>_<n>`.
    pub label: String,
    /// The database that it loads into.
    pub database: String,
    /// The table that it loads into.
    pub table: String,
    /// Those of all its runs, without credentials.
    pub endpoints: Vec<String>,
    /// What continues it, if [`Config::command`](crate::Config::command) was set.
    pub command: Option<String>,
    /// The working directory of that command.
    pub directory: Option<String>,
    /// The rows that are known to be in the table.
    pub loaded_rows: u64,
    /// Whether a process is at work on it.
    pub is_running: bool,
    /// The file that records it.
    pub ledger: PathBuf,
    /// Why that file cannot be read. Nothing else is known then.
    pub problem: Option<String>,
}

pub fn unfinished_loads(state_dir: &Path) -> Vec<UnfinishedLoad> {
    let describe = |Listed { path, is_held, contents }| {
        let load = UnfinishedLoad { ledger: path, is_running: is_held, ..UnfinishedLoad::default() };
        let (header, history) = match contents {
            Ok(contents) => contents?,
            Err(why) => return Some(UnfinishedLoad { problem: Some(why), ..load }),
        };
        let is_unfinished = history.has_effect() && !history.is_finished && !history.is_handed_over;
        (is_held || is_unfinished).then(|| UnfinishedLoad {
            label: header.id,
            database: header.database,
            table: header.table,
            loaded_rows: history.totals().tally.counts.loaded,
            endpoints: history.terms.endpoints,
            command: history.terms.command,
            directory: history.terms.directory,
            ..load
        })
    };
    ledger::list(state_dir).filter_map(describe).collect()
}
