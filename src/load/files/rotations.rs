//! Whether a file of which nothing is loaded was written under the name of a log. No bytes can show that, and
//! a name alone does not, so it takes what has become of the log as well.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::names::{around_count, is_backup, log_of, name_of, rotated_from};
use super::record::source_at;
use crate::input::{Source, without_codec_ending};
use crate::ledger::{RecordedFile, SeenFile};

/// A file that is no longer as it was seen.
pub struct Log<'a> {
    pub seen: &'a SeenFile,
    pub is_unloaded: bool,
    /// Under another name.
    pub is_found: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict<'a> {
    No,
    /// With the name of the log.
    Perhaps(&'a str),
    Yes,
}

pub struct Rotations<'a> {
    /// By the path that they were written under.
    logs: HashMap<PathBuf, Vec<Log<'a>>>,
    /// Those that rotation has been seen to give.
    forms: HashSet<(PathBuf, String)>,
}

/// What the generations of a log have in common: the directory, and the name but for its numbers.
fn form_of(path: &Path) -> Option<(PathBuf, String)> {
    let name = name_of(path);
    Some((path.with_file_name(rotated_from(&name)?), without_codec_ending(&name).replace(char::is_numeric, "")))
}

/// Where the log may be that a file is named after: beside it, or one directory up.
pub fn logs_of(path: &Path) -> impl Iterator<Item = PathBuf> {
    let log = rotated_from(&name_of(path));
    path.ancestors().skip(1).take(2).filter_map(move |directory| Some(directory.join(log.as_ref()?)))
}

/// Older ledgers lack the flag, but a file that was followed to `app.log.1` needs none.
pub fn was_rotated(file: &RecordedFile) -> bool {
    let extends_a_name = |(front, back): (&str, &str)| front.contains('.') && back.is_empty();
    file.is_rotated || (file.is_outside && around_count(&name_of(file.path.as_path())).is_some_and(extends_a_name))
}

impl<'a> Rotations<'a> {
    /// `rotated` are known to be rotations, and `unknown` are the files to be judged.
    pub fn new<'s>(
        logs: impl Iterator<Item = Log<'a>>,
        rotated: impl Iterator<Item = &'s Path>,
        unknown: impl Iterator<Item = &'s Source<'static>>,
    ) -> Rotations<'a> {
        let mut all = Rotations { logs: HashMap::new(), forms: rotated.filter_map(form_of).collect() };
        for log in logs {
            all.logs.entry(log.seen.path.as_path().with_file_name(log_of(log.seen))).or_default().push(log);
        }
        for (path, (_, inode)) in unknown.filter_map(|source| source.path().zip(source.stamp())) {
            for log in logs_of(path) {
                let mut logs = all.logs.get_mut(&log).into_iter().flatten();
                if let Some(log) = logs.find(|log| log.is_unloaded && log.seen.inode == inode) {
                    log.is_found = true;
                    all.forms.extend(form_of(path));
                }
            }
        }
        all
    }

    pub fn judge(&self, source: &Source<'_>) -> Verdict<'a> {
        let (Some(path), Some((stamp, inode))) = (source.path(), source.stamp()) else { return Verdict::No };
        let (name, form) = (name_of(path), form_of(path));
        let verdict = |&Log { seen, is_unloaded, is_found }: &Log<'a>| {
            let (old_path, is_itself) = (seen.path.as_path(), is_unloaded && inode == seen.inode);
            let is_replaced = || {
                let now = source_at(old_path, "").and_then(|now| now.stamp());
                now.is_none_or(|(now, inode)| inode != seen.inode || now.size < seen.size.max(1))
            };
            let Some(form) = &form else {
                // One that is put aside as it was seen, or as a backup, is meant to stay out.
                let may_be_log = is_itself && stamp.size > seen.size && !is_backup(path) && old_path.exists();
                return if may_be_log { Verdict::Perhaps(&seen.name) } else { Verdict::No };
            };
            let is_as_seen = is_unloaded && seen.size > 0 && stamp.modified_ns == seen.modified_ns;
            let (is_beside, is_extended) = (path.parent() == old_path.parent(), name.starts_with(&log_of(seen)));
            // `worker.1.log` may be another live log, which `worker.log.1` and `worker.1.log.gz` are not.
            let is_archive = is_extended || without_codec_ending(&name) != name;
            match () {
                () if !(is_itself || is_as_seen || stamp.modified_ns > seen.modified_ns) => Verdict::No,
                () if self.forms.contains(form) => Verdict::Yes,
                () if is_found && !(is_beside && is_extended) => Verdict::No,
                () if !is_found && is_beside && is_archive && is_replaced() => Verdict::Yes,
                () => Verdict::Perhaps(&seen.name),
            }
        };
        let logs = logs_of(path).chain(form.is_none().then(|| path.with_extension("")));
        logs.filter_map(|log| self.logs.get(&log)).flatten().map(verdict).max().unwrap_or(Verdict::No)
    }
}
