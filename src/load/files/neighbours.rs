//! Finding what rotation has made of a file, under names that the sources do not match.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use super::names::{log_of, rotated_from, stem_of};
use super::record::source_at;
use crate::input::{Source, is_passed_over};
use crate::ledger::SeenFile;

/// What rotation makes of a file is no older than it, but for what compressors and file systems round off.
const TIME_SLACK_NS: u64 = 60_000_000_000;

/// The files beside these whose names begin as their logs' do, and rotated names one directory further down.
pub fn neighbours(files: &[SeenFile], is_taken: &dyn Fn(&Path) -> bool) -> Vec<Source<'static>> {
    let names: Vec<_> = files.iter().map(log_of).collect();
    // By directory: a file in it, and the stems and the logs of all.
    let mut wanted: HashMap<&Path, (&SeenFile, HashSet<_>, HashSet<_>)> = HashMap::new();
    for (file, name) in files.iter().zip(&names) {
        let directory = file.path.as_path().parent().unwrap_or(Path::new(""));
        let (_, stems, logs) = wanted.entry(directory).or_insert((file, HashSet::new(), HashSet::new()));
        stems.insert(stem_of(name).as_bytes());
        logs.insert(name);
    }
    let inodes: HashSet<u64> = files.iter().map(|file| file.inode).collect();
    let oldest_ns = files.iter().map(|file| file.modified_ns.saturating_sub(TIME_SLACK_NS)).min().unwrap_or(0);
    let entries = |directory: &Path| fs::read_dir(directory).into_iter().flatten().flatten();
    let mut neighbours = Vec::new();
    for (directory, (file, stems, logs)) in wanted {
        let mut consider = |below: &Path, name: &OsStr| {
            let bytes = name.as_encoded_bytes();
            let is_wanted = match below == name {
                true => (1..=bytes.len()).any(|length| stems.contains(&bytes[..length])),
                false => logs.contains(&rotated_from(&name.to_string_lossy())?),
            };
            let path = is_wanted.then(|| directory.join(below)).filter(|path| !is_taken(path))?;
            let source = source_at(&path, &Path::new(&file.name).with_file_name(below).to_string_lossy())?;
            let (stamp, inode) = source.stamp()?;
            let may_be_data = inodes.contains(&inode) || !is_passed_over(name, "");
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
