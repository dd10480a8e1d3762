//! Which names a search for files passes over.

use std::ffi::OsStr;
use std::path::Path;

use super::pattern::{Wildcard, expand_braces};
use crate::problem::{Cause, Problem};

/// Files that are still being written, backups, and what dumps leave beside their data.
const PASSED_OVER_ENDINGS: [&str; 8] = [".part", ".tmp", ".crdownload", "~", ".crc", ".md5", ".sha256", ".sql"];

/// How to look for files.
#[derive(Clone, Debug, Default)]
pub struct Search {
    excluded: Vec<Wildcard>,
    /// Files come and go, so it is no fault if an argument names none, or one vanishes.
    pub is_feed: bool,
    /// An earlier search has said what is passed over.
    pub is_repeat: bool,
    /// The caller judges a file that lies beside its compressed twin.
    pub allows_twins: bool,
}

impl Search {
    /// A pattern matches the last components of a path, so `old` and `2025/*.csv` work at any depth.
    pub fn excluding(patterns: &[String]) -> Result<Search, Problem> {
        let mut excluded = Vec::new();
        for pattern in patterns {
            let invalid = |why| Cause::Settings.says(format!("--exclude '{pattern}' is no valid pattern: {why}"));
            for choice in expand_braces(pattern).map_err(invalid)? {
                let tail = choice.trim_start_matches("./").trim_matches('/');
                excluded.extend(
                    (!tail.is_empty()).then(|| Wildcard::new(&format!("**/{tail}"))).transpose().map_err(invalid)?,
                );
            }
        }
        Ok(Search { excluded, ..Search::default() })
    }

    /// For a file that no walk has led to, and that may lie one directory down.
    pub fn excludes_neighbour(&self, name: &str) -> bool {
        Path::new(name).ancestors().take(2).any(|path| self.excludes(path))
    }

    pub fn excludes(&self, path: &Path) -> bool {
        if self.excluded.is_empty() {
            return false;
        }
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        self.excluded.iter().any(|pattern| pattern.matches(path.trim_end_matches('/').as_ref()))
    }
}

/// Whether `name` is seldom data, and `pattern`, which matched it, does not ask for its kind.
pub fn is_passed_over(name: &OsStr, pattern: &str) -> bool {
    let name = name.as_encoded_bytes();
    let is_hidden = matches!(name.first(), Some(b'.' | b'_')) && !pattern.starts_with(['.', '_']);
    is_hidden
        || PASSED_OVER_ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes()) && !pattern.ends_with(ending))
}
