//! Telling the user about files and sources that are not there.

use std::collections::HashSet;
use std::path::{self, Path, PathBuf};

use crate::input::is_pattern;
use crate::ledger::{History, SeenFile};
use crate::load::files::{is_named_after, name_of, stem_of};
use crate::problem::{Cause, Problem, printable};
use crate::warnings::warn;

/// Every file in the ledger: its name, its path, and whether rotation took it there.
fn all_files(history: &History) -> impl Iterator<Item = (&str, &Path, bool)> {
    let known =
        history.files.values().map(|file| (&*file.name, file.path.as_path(), file.is_outside || file.is_rotated));
    known.chain(history.waiting.iter().map(|file| (&*file.name, file.path.as_path(), file.is_rotated)))
}

/// Files come and go, but a path that is missing and has never led to one is a typo or a missing mount.
pub fn check_arguments(arguments: &[PathBuf], history: &History) -> Result<(), Problem> {
    for argument in arguments.iter().filter(|argument| argument.symlink_metadata().is_err()) {
        let Some(literal) = argument.ancestors().find(|path| path.exists() || !is_pattern(&path.to_string_lossy()))
        else {
            continue;
        };
        let (absolute, own_name) = (path::absolute(literal).unwrap_or_default(), name_of(literal));
        let is_from_there = |(name, path, is_rotated): (&str, &Path, bool)| {
            Path::new(name).starts_with(literal)
                || path.starts_with(&absolute)
                || name_of(path).starts_with(stem_of(&own_name)) && (is_rotated || is_named_after(path, literal))
        };
        if !literal.as_os_str().is_empty() && !literal.exists() && !all_files(history).any(is_from_there) {
            return Err(Cause::Input.says(format!(
                "{}: it does not exist, and this feed knows no file from there; \
                 check the path, or name a file that is yet to come by its directory or a pattern",
                printable(&literal.to_string_lossy())
            )));
        }
    }
    Ok(())
}

/// Of the files that were waiting, and that are now neither loaded nor waiting under any name.
pub fn warn_of_gone(were_waiting: &[SeenFile], history: &History) {
    // A rename keeps both, which together tell a file from one that was given its inode.
    let known = history.files.values().map(|file| file.inode.unwrap_or(0) ^ file.modified_ns);
    let mut marks = known.chain(history.waiting.iter().map(|file| file.inode ^ file.modified_ns));
    let mut present = HashSet::new();
    for file in were_waiting.iter().filter(|file| file.size > 0 && !file.path.as_path().exists()) {
        present.extend(&mut marks);
        let is_rotated =
            || all_files(history).any(|(_, path, is_rotated)| is_rotated && is_named_after(path, file.path.as_path()));
        if !present.contains(&(file.inode ^ file.modified_ns)) && !is_rotated() {
            warn!("{} has gone before all of it was loaded", printable(&file.name));
        }
    }
}
