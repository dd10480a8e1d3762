//! Telling which of the files on disk are those that the ledger knows.
//!
//! A file with the same path, size, time and inode is the same, and is not read. Any other is judged by
//! whether it holds the bytes that were loaded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::contents::Contents;
use super::record::{head_of, stamp_of};
use crate::input::{Decoding, Head, Interrupt, Source};
use crate::ledger::{Access, History, RecordedFile, RecordedPiece};
use crate::problem::{Problem, printable};
use crate::warnings::warn;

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

pub struct Recogniser<'a> {
    pub history: &'a History,
    /// By file, what the open batch has or may have loaded.
    pub pieces: HashMap<u64, Vec<RecordedPiece>>,
    pub decoding: Decoding,
    pub interrupt: &'a Interrupt,
    pub is_feed: bool,
}

impl Recogniser<'_> {
    pub fn recognise(&self, found: Vec<Source<'static>>) -> Result<Recognised, Problem> {
        let mut result = Recognised::default();
        let places: HashMap<&OsStr, usize> =
            found.iter().enumerate().filter_map(|(place, source)| Some((source.path()?.as_os_str(), place))).collect();
        let mut owners: Vec<Option<&RecordedFile>> = vec![None; found.len()];
        let mut sought = Vec::new();
        for file in self.history.files.values() {
            let place = places.get(file.path.as_path().as_os_str()).copied().filter(|&place| owners[place].is_none());
            let unlisted =
                (place.is_none() && file.gone_since.is_none()).then(|| source_at(file.path.as_path(), &file.name));
            let source = place.map(|place| &found[place]).or(unlisted.as_ref().and_then(Option::as_ref));
            let is_there = source.map_or(Ok(false), |source| self.is_at(file, source, &mut result))?;
            match place.filter(|_| is_there) {
                Some(place) => owners[place] = Some(file),
                None => sought.push(file),
            }
            if is_there && place.is_none() {
                result.unlisted.insert(file.id);
            }
        }

        let mut lost: Vec<&RecordedFile> = sought.iter().copied().filter(|file| file.gone_since.is_none()).collect();
        lost.retain(|file| !result.unlisted.contains(&file.id));
        let moved = self.find_moved(&sought, &found, &mut owners, &mut result)?;
        let mut neighbours = Neighbours::default();
        for file in lost {
            let holder = places.get(file.path.as_path().as_os_str()).copied();
            if !moved.contains(&file.id) && !self.find_rotated(file, &places, &mut neighbours, &mut result)? {
                let holder = holder.filter(|&place| owners[place].is_none());
                result.missing.push((file.id, holder.map(|place| found[place].clone())));
            } else if let Some(place) = holder {
                self.warn_if_truncated(file, &found[place], &result.changed[&file.id]);
            }
        }
        if owners.contains(&None) {
            self.sort_out_new(&found, &places, &owners, &mut result)?;
        }
        Ok(result)
    }

    /// Whether the file under its recorded name is still that file.
    fn is_at(&self, file: &RecordedFile, source: &Source<'static>, result: &mut Recognised) -> Result<bool, Problem> {
        let Some((stamp, inode)) = source.stamp() else { return Ok(false) };
        let is_intact = stamp == stamp_of(file) && file.inode.is_none_or(|known| known == inode);
        let changed = match file.gone_since {
            None if is_intact => return Ok(true),
            Some(_) if is_intact => Some(RecordedFile { gone_since: None, ..file.clone() }),
            Some(_) => None,
            None => self.judge(file, source)?,
        };
        Ok(changed.map(|changed| result.changed.insert(file.id, changed)).is_some())
    }

    /// Looks for the sought files among the sources that have no owner, and returns those it finds.
    fn find_moved<'f>(
        &self,
        sought: &[&'f RecordedFile],
        found: &[Source<'static>],
        owners: &mut [Option<&'f RecordedFile>],
        result: &mut Recognised,
    ) -> Result<HashSet<u64>, Problem> {
        let mut moved = HashSet::new();
        if sought.is_empty() || !owners.contains(&None) {
            return Ok(moved);
        }
        let mut by_head: HashMap<Head, Vec<&RecordedFile>> = HashMap::new();
        for file in sought {
            head_of(file).into_iter().for_each(|head| by_head.entry(head).or_default().push(file));
        }
        let lengths: HashSet<u64> = by_head.keys().map(|head| head.bytes).collect();
        for (source, owner) in
            found.iter().zip(owners).filter(|(source, owner)| owner.is_none() && source.path().is_some())
        {
            let Some(contents) = Contents::open(source, self.decoding, self.interrupt)? else { continue };
            let heads = lengths.iter().filter_map(|&length| contents.head.get(..length as usize)).map(Head::of);
            let has_same_name =
                |file: &RecordedFile| source.path().and_then(Path::file_name) == file.path.as_path().file_name();
            let mut candidates: Vec<&RecordedFile> =
                heads.filter_map(|head| by_head.get(&head)).flatten().copied().collect();
            // A copy of a file that is still there is another file, unless it stands in for it.
            candidates.retain(|file| {
                !moved.contains(&file.id) && (has_same_name(file) || !result.unlisted.contains(&file.id))
            });
            candidates.sort_by_key(|file| std::cmp::Reverse((file.loaded_end(), has_same_name(file))));
            for file in candidates {
                if let Some(changed) = self.judge(file, source)? {
                    result.changed.insert(file.id, RecordedFile { is_outside: false, ..changed });
                    result.unlisted.remove(&file.id);
                    moved.insert(file.id);
                    *owner = Some(file);
                    break;
                }
            }
        }
        Ok(moved)
    }

    /// Looks beside a feed's file for what rotation has made of it, such as `app.log.1` or `app-0104.log.gz`.
    fn find_rotated(
        &self,
        file: &RecordedFile,
        listed: &HashMap<&OsStr, usize>,
        neighbours: &mut Neighbours,
        result: &mut Recognised,
    ) -> Result<bool, Problem> {
        let path = file.path.as_path();
        let Some(directory) = path.parent().filter(|_| self.is_feed && self.has_records(file)) else {
            return Ok(false);
        };
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let stem = name.split(|&byte| byte == b'.').find(|part| !part.is_empty()).unwrap_or_default();
        for name in neighbours.starting_with(directory, stem, listed) {
            let (path, shown) = (directory.join(name), Path::new(&file.name).with_file_name(name));
            let is_taken = |other: &RecordedFile| other.path.as_path() == path;
            let is_taken = result.changed.values().any(is_taken)
                || result.unlisted.iter().any(|id| is_taken(&self.history.files[id]));
            let source = source_at(&path, &shown.to_string_lossy()).filter(|_| !is_taken);
            // A neighbour that may not be read is none of ours.
            let source = source.filter(|_| fs::File::open(&path).is_ok());
            if let Some(changed) = source.map(|source| self.judge(file, &source)).transpose()?.flatten() {
                result.changed.insert(file.id, RecordedFile { is_outside: true, ..changed });
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn warn_if_truncated(&self, file: &RecordedFile, holder: &Source<'_>, copy: &RecordedFile) {
        if holder.stamp().map(|(_, inode)| inode) == file.inode
            && copy.access == file.access
            && copy.inode != file.inode
        {
            warn!(
                "{} was copied to {} and truncated in place. Lines written between the two steps are lost \
                 before any loader can see them; rotate by renaming instead",
                printable(&file.name),
                printable(&copy.name)
            );
        }
    }

    fn sort_out_new(
        &self,
        found: &[Source<'static>],
        places: &HashMap<&OsStr, usize>,
        owners: &[Option<&RecordedFile>],
        result: &mut Recognised,
    ) -> Result<(), Problem> {
        let owned = found.iter().zip(owners).filter(|(_, owner)| owner.is_some());
        let by_inode: HashMap<u64, &Source<'_>> =
            owned.filter_map(|(source, _)| Some((source.stamp()?.1, source))).collect();
        for (source, _) in found.iter().zip(owners).filter(|(_, owner)| owner.is_none()) {
            // A file that was renamed during the search can have been seen under both names.
            let twin = source.stamp().filter(|(_, inode)| *inode != 0).and_then(|(_, inode)| by_inode.get(&inode));
            twin.map_or(Ok(()), |twin| twin.check_unchanged())?;

            let path =
                source.path().and_then(Path::to_str).filter(|_| self.is_feed && is_recent(source)).unwrap_or_default();
            let original = path
                .rmatch_indices(['.', '-', '_'])
                .find_map(|(at, _)| owners[*places.get(OsStr::new(&path[..at]))?]);
            let is_copy = match original.filter(|file| self.has_records(file)).and_then(head_of) {
                Some(head) => {
                    Contents::open(source, self.decoding, self.interrupt)?.is_some_and(|copy| head.begins(&copy.head))
                }
                None => false,
            };
            if is_copy { &mut result.copies } else { &mut result.new }.push(source.clone());
        }
        Ok(())
    }

    pub fn has_records(&self, file: &RecordedFile) -> bool {
        file.has_records || self.pieces.get(&file.id).is_some_and(|pieces| !pieces.is_empty())
    }

    /// The file's record as it should be now, if `source` holds all that was loaded from it.
    fn judge(&self, file: &RecordedFile, source: &Source<'static>) -> Result<Option<RecordedFile>, Problem> {
        let (Some(head), Some((stamp, inode)), Some(path)) = (head_of(file), source.stamp(), source.path()) else {
            return Ok(None);
        };
        let mut sent = file.clone();
        sent.take_in(self.pieces.get(&file.id).map_or(&[], Vec::as_slice));
        if !sent.has_records && stamp.size != file.size {
            return Ok(None);
        }
        let Some(mut contents) = Contents::open(source, self.decoding, self.interrupt)? else { return Ok(None) };
        let access = if contents.is_decoded() { Access::Streamed } else { Access::Mapped };
        let is_in_place = file.inode == Some(inode) && (stamp.size > file.size || stamp == stamp_of(file));
        let to_compare = match head.begins(&contents.head) {
            true if is_in_place && access == Access::Mapped => sent.last_block.as_slice(),
            true => &sent.loaded,
            // Only what lies beyond the loaded part may have been mended.
            false if sent.has_records && sent.loaded.first().is_some_and(|first| first.1 < head.bytes) => &sent.loaded,
            false => return Ok(None),
        };
        let holds_all = to_compare.iter().all(|&stretch| contents.holds(stretch));
        let has_more = holds_all && (sent.loaded.len() > 1 || contents.reaches_beyond(sent.loaded_end()));
        if (self.interrupt)() {
            return Err(Problem::cancelled());
        }
        let is_indivisible = || sent.has_records && self.history.shapes[file.shape].to_shape().is_whole();
        let head = Head::of(&contents.head);
        Ok((holds_all && !(has_more && is_indivisible())).then(|| RecordedFile {
            name: source.name.clone(),
            path: path.into(),
            size: stamp.size,
            modified_ns: stamp.modified_ns,
            inode: Some(inode),
            access,
            end: if self.is_feed || stamp.size != file.size { has_more.then_some(0) } else { file.end },
            head: Some((head.bytes, head.hash)),
            gone_since: None,
            ..file.clone()
        }))
    }
}

fn source_at(path: &Path, name: &str) -> Option<Source<'static>> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(Source::file(name.to_owned(), path.to_owned(), &metadata))
}

/// The sorted names in each directory that are not among the sources.
#[derive(Default)]
struct Neighbours(HashMap<OsString, Vec<OsString>>);

impl Neighbours {
    fn starting_with(&mut self, directory: &Path, start: &[u8], listed: &HashMap<&OsStr, usize>) -> &[OsString] {
        let names = self.0.entry(directory.into()).or_insert_with(|| {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            let unlisted = entries.filter(|entry| !listed.contains_key(entry.path().as_os_str()));
            let mut names: Vec<OsString> = unlisted.map(|entry| entry.file_name()).collect();
            names.sort_unstable();
            names
        });
        let names = &names[names.partition_point(|name| name.as_encoded_bytes() < start)..];
        &names[..names.partition_point(|name| name.as_encoded_bytes().starts_with(start))]
    }
}
