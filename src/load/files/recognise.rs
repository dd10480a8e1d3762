//! Telling which of the files on disk are those that the ledger knows.
//!
//! A file with the same path, size, time and inode is the same, and is not read. Any other is judged by
//! whether it holds the bytes that were loaded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::judge::{Judge, Sought, has_same_name};
use super::record::{head_of, stamp_of};
use crate::input::Source;
use crate::ledger::RecordedFile;
use crate::problem::{Problem, printable};
use crate::warnings::warn;

/// What rotation makes of a file is no older than it, but for what compressors and file systems round off.
const TIME_SLACK_NS: u64 = 60_000_000_000;
/// A file that has been unchanged for this long is taken to be complete.
const SETTLES_IN: Duration = Duration::from_secs(5 * 60);

/// Whether something may still be writing it. A file server's clock may be ahead of ours.
pub fn is_recent(source: &Source<'_>) -> bool {
    let Some((stamp, _)) = source.stamp() else { return false };
    UNIX_EPOCH.elapsed().unwrap_or_default().abs_diff(Duration::from_nanos(stamp.modified_ns)) < SETTLES_IN
}

#[derive(Default)]
pub struct Recognised {
    /// The records of files that have been touched, moved or added to, as they should now be.
    pub changed: BTreeMap<u64, RecordedFile>,
    /// Files that are nowhere to be found, each with the one that has its name now.
    pub missing: Vec<(u64, Option<Source<'static>>)>,
    /// Files that are still there, but no longer among the sources.
    pub unlisted: HashSet<u64>,
    pub new: Vec<Source<'static>>,
    /// New files that may be a known one in the middle of its rotation.
    pub copies: Vec<Source<'static>>,
}

/// The sources, by path, and the id of the recorded file that each is.
struct Found<'a> {
    sources: &'a [Source<'static>],
    places: HashMap<&'a OsStr, usize>,
    owners: Vec<Option<u64>>,
}

impl Found<'_> {
    fn place_of(&self, file: &RecordedFile) -> Option<usize> {
        self.places.get(file.path.as_path().as_os_str()).copied()
    }
}

pub fn recognise(judge: &Judge<'_>, sources: &[Source<'static>]) -> Result<Recognised, Problem> {
    let mut places = HashMap::with_capacity(sources.len());
    places.extend(sources.iter().enumerate().filter_map(|(place, source)| Some((source.path()?.as_os_str(), place))));
    let (mut found, mut result) = (Found { sources, places, owners: vec![None; sources.len()] }, Recognised::default());

    // First each file under its own name.
    let (mut sought, mut lost) = (Vec::new(), Vec::new());
    for file in judge.history.files.values() {
        let place = found.place_of(file).filter(|&place| found.owners[place].is_none());
        let unlisted =
            (place.is_none() && file.gone_since.is_none()).then(|| source_at(file.path.as_path(), &file.name));
        let source = place.map(|place| &sources[place]).or(unlisted.as_ref().and_then(Option::as_ref));
        let is_there = source.map_or(Ok(false), |source| is_at(judge, file, source, &mut result))?;
        match (is_there, place) {
            (true, Some(place)) => {
                found.owners[place] = Some(file.id);
                continue;
            }
            (true, None) => drop(result.unlisted.insert(file.id)),
            (false, _) => lost.extend(file.gone_since.is_none().then_some(file)),
        }
        sought.push(file);
    }

    // Then the others, under the names that are left.
    let mut moved = HashSet::new();
    if found.owners.contains(&None) {
        let sought = Sought::new(sought);
        for (source, owner) in sources.iter().zip(&mut found.owners).filter(|(_, owner)| owner.is_none()) {
            // A copy of a file that is still there is another file, unless it stands in for it.
            let may_be = |file: &RecordedFile| {
                !moved.contains(&file.id) && (has_same_name(source, file) || !result.unlisted.contains(&file.id))
            };
            if let Some(file) = judge.identify(source, &sought, may_be)? {
                *owner = Some(file.id);
                moved.insert(file.id);
                result.unlisted.remove(&file.id);
                result.changed.insert(file.id, RecordedFile { is_outside: false, ..file });
            }
        }
    }
    if judge.is_feed {
        let rotated: Vec<_> =
            lost.iter().copied().filter(|file| !moved.contains(&file.id) && judge.has_records(file)).collect();
        let neighbours = neighbours(judge, &rotated, &found, &result);
        let sought = Sought::new(rotated);
        for source in neighbours {
            if let Some(file) = judge.identify(&source, &sought, |file| !moved.contains(&file.id))? {
                moved.insert(file.id);
                result.changed.insert(file.id, RecordedFile { is_outside: true, ..file });
            }
        }
    }

    for file in lost {
        let holder = found.place_of(file);
        if !moved.contains(&file.id) {
            let holder = holder.filter(|&place| found.owners[place].is_none());
            result.missing.push((file.id, holder.map(|place| sources[place].clone())));
        } else if let Some(place) = holder {
            warn_if_truncated(file, &sources[place], &result.changed[&file.id]);
        }
    }
    if found.owners.contains(&None) {
        sort_out_new(judge, &found, &mut result)?;
    }
    Ok(result)
}

/// Whether the file under its recorded name is still that file.
fn is_at(
    judge: &Judge<'_>,
    file: &RecordedFile,
    source: &Source<'static>,
    result: &mut Recognised,
) -> Result<bool, Problem> {
    let Some((stamp, inode)) = source.stamp() else { return Ok(false) };
    let is_intact = stamp == stamp_of(file) && file.inode.is_none_or(|known| known == inode);
    let changed = match file.gone_since {
        None if is_intact => return Ok(true),
        Some(_) if is_intact => Some(RecordedFile { gone_since: None, ..file.clone() }),
        Some(_) => None,
        None => judge.judge(file, source)?,
    };
    Ok(changed.map(|changed| result.changed.insert(file.id, changed)).is_some())
}

/// What rotation may have made of these files outside the sources, such as `app.log.1` or `app-0104.log.gz`.
fn neighbours(
    judge: &Judge<'_>,
    files: &[&RecordedFile],
    found: &Found<'_>,
    result: &Recognised,
) -> Vec<Source<'static>> {
    // By directory, each name up to its first dot, and the file that has it.
    let mut stems: HashMap<&Path, HashMap<&[u8], &RecordedFile>> = HashMap::new();
    for file in files {
        let path = file.path.as_path();
        let mut parts = path.file_name().unwrap_or_default().as_encoded_bytes().split(|&byte| byte == b'.');
        stems
            .entry(path.parent().unwrap_or(path))
            .or_default()
            .insert(parts.find(|part| !part.is_empty()).unwrap_or_default(), file);
    }
    let Some(oldest_ns) = files.iter().map(|file| file.modified_ns.saturating_sub(TIME_SLACK_NS)).min() else {
        return Vec::new();
    };
    let known: HashSet<&Path> = result.unlisted.iter().map(|id| judge.history.files[id].path.as_path()).collect();
    let mut neighbours = Vec::new();
    for (directory, stems) in stems {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            if found.places.contains_key(path.as_os_str()) || known.contains(path.as_path()) {
                continue;
            }
            let Some(file) = (1..=name.len()).find_map(|length| stems.get(&name.as_encoded_bytes()[..length])) else {
                continue;
            };
            let source = source_at(&path, &Path::new(&file.name).with_file_name(&name).to_string_lossy());
            // One that may not be read is none of ours.
            let may_be_ours = |source: &Source<'_>| {
                source.stamp().is_some_and(|(stamp, _)| stamp.modified_ns >= oldest_ns) && fs::File::open(&path).is_ok()
            };
            neighbours.extend(source.filter(may_be_ours));
        }
    }
    // A plain file comes before the compressed one that is just being made of it.
    Source::sort_by_name(&mut neighbours);
    neighbours
}

fn warn_if_truncated(file: &RecordedFile, holder: &Source<'_>, copy: &RecordedFile) {
    if holder.stamp().map(|(_, inode)| inode) == file.inode && copy.access == file.access && copy.inode != file.inode {
        warn!(
            "{} was copied to {} and truncated in place. Lines written between the two steps are lost \
             before any loader can see them; rotate by renaming instead",
            printable(&file.name),
            printable(&copy.name)
        );
    }
}

fn sort_out_new(judge: &Judge<'_>, found: &Found<'_>, result: &mut Recognised) -> Result<(), Problem> {
    let with_owner = |has_one: bool| {
        found
            .sources
            .iter()
            .zip(&found.owners)
            .filter(move |(_, owner)| owner.is_some() == has_one)
            .map(|(source, _)| source)
    };
    let by_inode: HashMap<u64, &Source<'_>> =
        with_owner(true).filter_map(|source| Some((source.stamp()?.1, source))).collect();
    for source in with_owner(false) {
        // A file that was renamed during the search can have been seen under both names.
        let twin = source.stamp().filter(|(_, inode)| *inode != 0).and_then(|(_, inode)| by_inode.get(&inode));
        twin.map_or(Ok(()), |twin| twin.check_unchanged())?;

        let path =
            source.path().and_then(Path::to_str).filter(|_| judge.is_feed && is_recent(source)).unwrap_or_default();
        let owner_of = |path: &str| found.owners[*found.places.get(OsStr::new(path))?];
        let original = path.rmatch_indices(['.', '-', '_']).find_map(|(at, _)| owner_of(&path[..at]));
        let is_copy =
            match original.map(|id| &judge.history.files[&id]).filter(|file| judge.has_records(file)).and_then(head_of)
            {
                Some(head) => judge.open(source)?.is_some_and(|copy| head.begins(&copy.head)),
                None => false,
            };
        if is_copy { &mut result.copies } else { &mut result.new }.push(source.clone());
    }
    Ok(())
}

fn source_at(path: &Path, name: &str) -> Option<Source<'static>> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(Source::file(name.to_owned(), path.to_owned(), &metadata))
}
