//! Finding what rotation has made of a file, under names that the sources do not match.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use super::names::{name_of, rotated_from, stem_of};
use super::record::source_at;
use crate::input::{Source, is_passed_over};
use crate::ledger::SeenFile;

/// What rotation makes of a file is no older than it, but for what compressors and file systems round off.
const TIME_SLACK_NS: u64 = 60_000_000_000;

/// The files beside these whose names begin as theirs do, and rotated names one directory further down.
pub fn neighbours(files: &[SeenFile], is_taken: &dyn Fn(&Path) -> bool) -> Vec<Source<'static>> {
    let names: Vec<_> = files.iter().map(|file| name_of(file.path.as_path())).collect();
    // By directory, each stem and a file that has it.
    let mut stems: HashMap<&Path, HashMap<&[u8], &SeenFile>> = HashMap::new();
    for (file, name) in files.iter().zip(&names) {
        let path = file.path.as_path();
        stems.entry(path.parent().unwrap_or(path)).or_default().insert(stem_of(name).as_bytes(), file);
    }
    let oldest_ns = files.iter().map(|file| file.modified_ns.saturating_sub(TIME_SLACK_NS)).min().unwrap_or(0);
    let entries = |directory: &Path| fs::read_dir(directory).into_iter().flatten().flatten();
    let mut neighbours = Vec::new();
    for (directory, stems) in stems {
        let mut consider = |below: &Path, name: &OsStr| {
            let bytes = name.as_encoded_bytes();
            let file = (1..=bytes.len()).find_map(|length| stems.get(&bytes[..length]))?;
            let path = Some(directory.join(below)).filter(|path| !is_taken(path))?;
            if below != name && rotated_from(&name.to_string_lossy())? != log_of(file) {
                return None;
            }
            let source = source_at(&path, &Path::new(&file.name).with_file_name(below).to_string_lossy())?;
            let (stamp, inode) = source.stamp()?;
            let may_be_data = inode == file.inode || !is_passed_over(name, "");
            // One that may not be read is none of ours.
            (may_be_data && stamp.modified_ns >= oldest_ns && fs::File::open(&path).is_ok())
                .then(|| neighbours.push(source))
        };
        for entry in entries(directory) {
            let name = entry.file_name();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                for inner in entries(&entry.path()).map(|inner| inner.file_name()) {
                    consider(&Path::new(&name).join(&inner), &inner);
                }
            } else {
                consider(Path::new(&name), &name);
            }
        }
    }
    // A plain file comes before the compressed one that is just being made of it.
    Source::sort_by_name(&mut neighbours);
    neighbours.dedup_by(|next, before| next.path() == before.path());
    neighbours
}

/// The name under which the file was written.
fn log_of(file: &SeenFile) -> String {
    let name = name_of(file.path.as_path());
    rotated_from(&name).filter(|_| file.is_outside).unwrap_or_else(|| name.into_owned())
}

/// Whether the neighbour was written under the name of `file` after that was last seen. No bytes can show
/// this, since none of the neighbour's were loaded. If `is_unloaded`, it may also be that very file.
pub fn is_rotation_of(neighbour: &Source<'_>, file: &SeenFile, is_unloaded: bool) -> bool {
    let (Some(path), Some((stamp, inode))) = (neighbour.path(), neighbour.stamp()) else { return false };
    let old_path = file.path.as_path();
    let is_as_seen = is_unloaded && file.size > 0 && stamp.modified_ns == file.modified_ns;
    let has_rotated_name = || rotated_from(&name_of(path)) == Some(log_of(file));
    // Any other name may be the user's way of keeping it out, unless a successor has taken its place.
    let is_renamed = || is_unloaded && inode == file.inode && (old_path.exists() || has_rotated_name());
    let is_rotated = || path.parent() == old_path.parent() && has_rotated_name();
    is_renamed() || ((is_as_seen || stamp.modified_ns > file.modified_ns) && is_rotated())
}
