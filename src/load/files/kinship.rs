//! Whether a file that holds a known one's bytes is that file, or another that happens to begin alike.

use std::path::is_separator;

use super::judge::{Judge, Kinship};
use super::names::{is_named_after, name_of, rotated_from};
use super::record::{created_ns, stamp_of};
use crate::input::Source;
use crate::ledger::RecordedFile;

/// What is under the name that a known file had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OldName {
    Nothing,
    Itself,
    Successor,
}

/// Judged without reading either.
pub fn kinship(judge: &Judge<'_>, file: &RecordedFile, old_name: OldName, source: &Source<'_>) -> Kinship {
    let (Some(path), Some((stamp, inode))) = (source.path(), source.stamp()) else { return Kinship::None };
    let old_path = file.path.as_path();
    if !judge.is_feed {
        // A load may be resumed from a copy of its directory.
        let is_another = old_name == OldName::Itself && path.file_name() != old_path.file_name();
        return if is_another { Kinship::None } else { Kinship::Evident };
    }
    // An inode alone proves little, since a new file often gets that of the one just removed.
    let has_inode = file.inode == Some(inode);
    if has_inode && stamp == stamp_of(file) {
        return Kinship::Evident;
    }
    let from_name = judge.history.shapes[file.shape].columns_from_name();
    let from_folders = from_name > usize::from(judge.has_filename_column);
    if old_name == OldName::Itself || (from_folders && !valued_folders(&source.name).eq(valued_folders(&file.name))) {
        return Kinship::None;
    }
    // A log may well begin as it did before an earlier rotation.
    let is_later_log = rotated_from(&name_of(old_path)).is_some_and(|log| log == name_of(path));
    if is_later_log && !(has_inode && file.gone_since.is_none() && old_name == OldName::Nothing) {
        return Kinship::None;
    }
    // Once a file has been missed, `orders-20270104.csv` is the next delivery rather than its rotation.
    let is_just_gone = file.gone_since.is_none();
    let is_renamed = is_named_after(path, old_path) && (is_just_gone || name_of(path).contains(&*name_of(old_path)));
    // One that was created before the known file was last written cannot have inherited its inode.
    let is_as_old = || created_ns(path).is_some_and(|ns| (ns..=stamp.modified_ns).contains(&file.modified_ns));
    let is_moved = || has_inode && is_just_gone && is_as_old();
    match () {
        () if path == old_path || is_renamed || old_name == OldName::Successor || is_moved() => Kinship::Evident,
        () if judge.has_filename_column => Kinship::None,
        () => Kinship::ByBytes,
    }
}

/// Such as `day=2027-01-04`.
fn valued_folders(name: &str) -> impl Iterator<Item = &str> {
    name.rsplit(is_separator).skip(1).filter(|folder| folder.contains('='))
}
