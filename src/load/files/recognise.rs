//! Telling which of the files on disk are those that the ledger knows.
//!
//! A file with the same path, size, time and inode is the same, and is not read. Any other is judged by
//! whether it holds the bytes that were loaded.

use std::cmp;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::iter;
use std::path::{Path, PathBuf};

use super::judge::{Judge, Kinship, Sought};
use super::kinship::{OldName, kinship};
use super::names::{around_count, is_backup, name_of, rotated_from};
use super::neighbours::neighbours;
use super::newcomers::{Doubt, Newcomer, Present, Sorter};
use super::record::{head_of, source_at, source_of, stamp_of};
use super::rotations::{Log, Rotations, Verdict, logs_of, was_rotated};
use crate::input::Source;
use crate::ledger::{RecordedFile, SeenFile};
use crate::problem::{Cause, Problem, printable};
use crate::warnings::warn;

/// More than these are deliveries that were put aside under dated names, and too many to look after in each run.
const LOGS_MAX: usize = 1000;

#[derive(Default)]
pub struct Recognised {
    /// The records of files that have been touched, moved or added to, as they should now be.
    pub changed: BTreeMap<u64, RecordedFile>,
    /// Files that are nowhere to be found, each with the one that has its name now.
    pub missing: Vec<(u64, Option<Source<'static>>)>,
    /// Files that are still there, but no longer among the sources.
    pub unlisted: HashSet<u64>,
    pub new: Vec<Newcomer>,
}

struct Recogniser<'a> {
    judge: &'a Judge<'a>,
    sources: &'a [Source<'static>],
    /// Of the sources, by path.
    places: HashMap<&'a OsStr, usize>,
    /// For each source, the id of the recorded file that it is.
    owners: Vec<Option<u64>>,
    /// The files that were under their names last time, and are not now.
    lost: Vec<&'a RecordedFile>,
    /// The ids of those found under another name.
    moved: HashSet<u64>,
    /// The places of the sources that an earlier look found to be copies.
    copies: HashSet<u64>,
    result: Recognised,
}

/// A file of which nothing is loaded, with the name of its log if it is only perhaps a rotation of that.
type Rotated = (Source<'static>, Option<String>);

pub fn recognise(judge: &Judge<'_>, sources: &[Source<'static>]) -> Result<Recognised, Problem> {
    let mut places = HashMap::with_capacity(sources.len());
    places.extend(sources.iter().enumerate().filter_map(|(place, source)| Some((source.path()?.as_os_str(), place))));
    let place_if_as_seen = |file: &SeenFile| {
        places
            .get(file.path.as_path().as_os_str())
            .filter(|&&place| file.is(&sources[place]))
            .map(|&place| place as u64)
    };
    let copies = judge.history.waiting.iter().filter(|file| file.is_copy).filter_map(place_if_as_seen).collect();
    let (owners, (lost, moved, result)) = (vec![None; sources.len()], Default::default());
    let mut recogniser = Recogniser { judge, sources, places, owners, lost, moved, copies, result };

    let absent = recogniser.find_under_own_names()?;
    let unowned: Vec<usize> = (0..sources.len()).filter(|&place| recogniser.owners[place].is_none()).collect();
    let sought = Sought::by(if unowned.is_empty() { &[] } else { &absent }, head_of);
    // A mere copy or lookalike counts only if the file itself is not found.
    let alike = recogniser.find_among_sources(&unowned, &sought, Kinship::Evident)?;
    let rotated = if judge.is_feed { recogniser.find_rotations(&unowned)? } else { Vec::new() };
    recogniser.find_among_sources(&alike, &sought, Kinship::ByBytes)?;
    recogniser.list_missing();
    recogniser.list_new(&absent, rotated)?;
    Ok(recogniser.result)
}

impl<'a> Recogniser<'a> {
    fn place_of(&self, path: &Path) -> Option<usize> {
        self.places.get(path.as_os_str()).copied()
    }

    /// Returns the files that are not among the sources under their names.
    fn find_under_own_names(&mut self) -> Result<Vec<&'a RecordedFile>, Problem> {
        let (mut absent, sources) = (Vec::new(), self.sources);
        for file in self.judge.history.files.values() {
            let place = self.place_of(file.path.as_path()).filter(|&place| self.owners[place].is_none());
            let unlisted =
                (place.is_none() && file.gone_since.is_none()).then(|| source_at(file.path.as_path(), &file.name));
            let source = place.map(|place| &sources[place]).or(unlisted.as_ref().and_then(Option::as_ref));
            match (source.map_or(Ok(false), |source| self.is_at(file, source))?, place) {
                (true, Some(place)) => {
                    self.owners[place] = Some(file.id);
                    continue;
                }
                (true, None) => drop(self.result.unlisted.insert(file.id)),
                (false, _) => self.lost.extend(file.gone_since.is_none().then_some(file)),
            }
            absent.push(file);
        }
        Ok(absent)
    }

    /// Whether the file under its recorded name is still that file.
    fn is_at(&mut self, file: &RecordedFile, source: &Source<'static>) -> Result<bool, Problem> {
        let Some((stamp, inode)) = source.stamp() else { return Ok(false) };
        let is_intact = stamp == stamp_of(file) && file.inode.is_none_or(|known| known == inode);
        let changed = match file.gone_since {
            None if is_intact => return Ok(true),
            Some(_) if is_intact => Some(RecordedFile { gone_since: None, ..file.clone() }),
            Some(_) => None,
            None => self.judge.judge(file, source)?,
        };
        Ok(changed.map(|changed| self.result.changed.insert(file.id, changed)).is_some())
    }

    fn kinship(&self, file: &RecordedFile, source: &Source<'_>) -> Kinship {
        let old_name = match () {
            () if self.moved.contains(&file.id) => return Kinship::None,
            () if self.result.unlisted.contains(&file.id) => OldName::Itself,
            () if file.gone_since.is_none() && self.place_of(file.path.as_path()).is_some() => OldName::Successor,
            () => OldName::Nothing,
        };
        kinship(self.judge, file, old_name, source)
    }

    /// Returns the places of the sources that hold a file's bytes, but have less of a claim than is `needed`.
    fn find_among_sources(
        &mut self,
        places: &[usize],
        sought: &Sought<'_>,
        needed: Kinship,
    ) -> Result<Vec<usize>, Problem> {
        let (mut alike, sources) = (Vec::new(), self.sources);
        for &place in places {
            let source = &sources[place];
            let Some(now) = self.judge.identify(source, sought, &|file| self.kinship(file, source))? else { continue };
            let was = &self.judge.history.files[&now.id];
            let kinship = self.kinship(was, source);
            if kinship < needed || (needed == Kinship::Evident && self.copies.contains(&(place as u64))) {
                alike.push(place);
                continue;
            }
            if kinship == Kinship::ByBytes && self.judge.has_grown(was, &now) {
                if was.gone_since.is_some() {
                    continue;
                }
                return Err(may_continue(source, was));
            }
            let is_delivered_again = was.gone_since.is_some() && stamp_of(was) != stamp_of(&now);
            if self.judge.is_feed && self.judge.has_records(was) && (kinship == Kinship::ByBytes || is_delivered_again)
            {
                let (name, old_name) = (printable(&source.name), printable(&was.name));
                warn!("{name} holds the records that were loaded from {old_name}, so those are not loaded again");
            }
            self.owners[place] = Some(now.id);
            self.result.unlisted.remove(&now.id);
            self.note_move(now, false);
        }
        Ok(alike)
    }

    fn note_move(&mut self, file: RecordedFile, is_outside: bool) {
        let (name, old_name) =
            (name_of(file.path.as_path()), name_of(self.judge.history.files[&file.id].path.as_path()));
        // A ledger that is older than the flag shows it when a generation gets its next number.
        let is_renumbered = |log| is_outside && rotated_from(&old_name) == Some(log) && !name.contains(&*old_name);
        let is_rotated =
            file.is_rotated || rotated_from(&name).is_some_and(|log| log == old_name || is_renumbered(log));
        self.moved.insert(file.id);
        self.result.changed.insert(file.id, RecordedFile { is_outside, is_rotated, ..file });
    }

    /// The last rotation of each log that had no successor, since one may have come and gone unseen.
    fn without_successors(&self) -> Vec<&'a RecordedFile> {
        let (history, mut last) = (self.judge.history, HashMap::new());
        for file in history.files.values().filter(|file| file.is_outside && was_rotated(file)) {
            let path = file.path.as_path();
            let Some(log) = path.file_name().and_then(OsStr::to_str).and_then(around_count) else { continue };
            if last.len() > LOGS_MAX {
                return Vec::new();
            }
            let last = last.entry((path.parent(), log)).or_insert(file);
            *last = cmp::max_by_key(*last, file, |file| file.modified_ns);
        }
        let waiting: HashSet<&Path> = history.waiting.iter().map(|file| file.path.as_path()).collect();
        let was_there = |log: PathBuf| match self.place_of(&log) {
            Some(place) => self.owners[place].is_some() || waiting.contains(&*log),
            None => log.exists(),
        };
        last.into_values().filter(|file| !logs_of(file.path.as_path()).any(was_there)).collect()
    }

    /// Follows files that rotation took out of the sources. Returns the rotations that are none of the known files.
    fn find_rotations(&mut self, unowned: &[usize]) -> Result<Vec<Rotated>, Problem> {
        let (judge, history) = (self.judge, self.judge.history);
        let may_have_rotated = |file: &&SeenFile| match self.place_of(file.path.as_path()) {
            Some(place) => !file.is(&self.sources[place]),
            None => file.is_outside || !file.path.as_path().exists(),
        };
        let mut seen: Vec<SeenFile> =
            history.waiting.iter().filter(|file| !file.is_copy).filter(may_have_rotated).cloned().collect();
        let waiting = seen.len();
        let recorded = self.lost.iter().copied().chain(self.without_successors());
        seen.extend(recorded.filter_map(|file| SeenFile::of(&source_of(file, false), file.is_outside)));
        if seen.is_empty() {
            return Ok(Vec::new());
        }
        let known: HashSet<&Path> = self.result.unlisted.iter().map(|id| history.files[id].path.as_path()).collect();
        let neighbours = neighbours(&seen, &|path| self.place_of(path).is_some() || known.contains(path));

        let rotated: Vec<_> = self.lost.iter().copied().filter(|file| judge.has_records(file)).collect();
        let (sought, mut unknown) = (Sought::by(&rotated, head_of), Vec::new());
        for source in neighbours {
            let kinship =
                |file: &RecordedFile| if self.moved.contains(&file.id) { Kinship::None } else { Kinship::Evident };
            match judge.identify(&source, &sought, &kinship)? {
                Some(file) => self.note_move(file, true),
                None => unknown.push(source),
            }
        }
        let lost = self.lost.iter().map(|file| (!judge.has_records(file), self.moved.contains(&file.id)));
        let states = iter::repeat_n((true, false), waiting).chain(lost).chain(iter::repeat((false, true)));
        let logs = seen.iter().zip(states).map(|(seen, (is_unloaded, is_found))| Log { seen, is_unloaded, is_found });
        // A file that was merely removed says nothing about those beside it.
        let logs = logs.filter(|log| log.is_unloaded || log.is_found);
        let files = history.files.values().chain(self.result.changed.values());
        let rotated = files.filter(|file| was_rotated(file)).map(|file| file.path.as_path());
        let rotated =
            rotated.chain(history.waiting.iter().filter(|file| file.is_rotated).map(|file| file.path.as_path()));
        let listed = unowned.iter().filter(|&&place| self.owners[place].is_none()).map(|&place| &self.sources[place]);
        let rotations = Rotations::new(logs, rotated, listed.clone().chain(&unknown));

        let mut found: Vec<Rotated> = listed
            .filter(|source| rotations.judge(source) == Verdict::Yes)
            .map(|source| (source.clone(), None))
            .collect();
        // Rotation may have left a second copy of a loaded file.
        let loaded = if unknown.is_empty() { Vec::new() } else { judge.loaded_files() };
        let loaded = Sought::by(&loaded, head_of);
        for source in unknown {
            let log = match rotations.judge(&source) {
                Verdict::Yes => None,
                Verdict::Perhaps(log) if source.size() != Some(0) && !judge.search.excludes_neighbour(&source.name) => {
                    Some(log.to_owned())
                }
                _ => continue,
            };
            if judge.identify(&source, &loaded, &|_| Kinship::Evident)?.is_none() {
                found.push((source, log));
            }
        }
        Ok(found)
    }

    fn list_missing(&mut self) {
        for file in &self.lost {
            let place = self.place_of(file.path.as_path());
            let successor =
                place.filter(|&place| self.owners[place].is_none()).map(|place| self.sources[place].clone());
            let moved = self.result.changed.get(&file.id).filter(|_| self.moved.contains(&file.id));
            // One that left a backup behind was edited, not rotated.
            match moved.filter(|now| successor.is_none() || !is_backup(now.path.as_path())) {
                Some(now) => place.into_iter().for_each(|place| warn_if_truncated(file, &self.sources[place], now)),
                None => self.result.missing.push((file.id, successor)),
            }
        }
    }

    fn list_new(&mut self, absent: &[&RecordedFile], rotated: Vec<Rotated>) -> Result<(), Problem> {
        if rotated.is_empty() && !self.owners.contains(&None) {
            return Ok(());
        }
        let (judge, history) = (self.judge, self.judge.history);
        let (listed, outside): (Vec<_>, Vec<_>) =
            rotated.iter().partition(|(source, _)| source.path().is_some_and(|path| self.place_of(path).is_some()));
        let waiting = history.waiting.iter().filter(|file| file.is_rotated).map(|file| file.path.as_path());
        let rotated: HashSet<&Path> = listed.iter().filter_map(|(source, _)| source.path()).chain(waiting).collect();
        let with_owner = |has_one: bool| {
            let sources = self.sources.iter().zip(&self.owners);
            sources.filter(move |(_, owner)| owner.is_some() == has_one).map(|(source, _)| source)
        };
        let by_inode: HashMap<u64, &Source<'_>> =
            with_owner(true).filter_map(|source| Some((source.stamp()?.1, source))).collect();

        let is_there = |file: &RecordedFile| self.moved.contains(&file.id) || self.result.unlisted.contains(&file.id);
        let (there, gone): (Vec<&RecordedFile>, Vec<_>) =
            absent.iter().filter(|file| judge.has_records(file)).partition(|file| is_there(file));
        let now = |file: &&RecordedFile| source_of(self.result.changed.get(&file.id).unwrap_or(file), true);
        let others: Vec<Source<'static>> =
            there.iter().map(now).chain(outside.iter().map(|(source, _)| source.clone())).collect();
        let mut other_places: HashMap<&OsStr, usize> = HashMap::new();
        other_places
            .extend(others.iter().enumerate().filter_map(|(at, source)| Some((source.path()?.as_os_str(), at))));
        let file_at = |path: &Path| match self.place_of(path) {
            Some(at) => {
                let has_records = self.owners[at].is_some_and(|id| judge.has_records(&history.files[&id]));
                Some(Present { source: &self.sources[at], has_records, is_outside: false })
            }
            None => {
                let at = *other_places.get(path.as_os_str())?;
                Some(Present { source: &others[at], has_records: at < there.len(), is_outside: true })
            }
        };
        let (sorter, mut new) = (Sorter::new(judge, &file_at, &gone), Vec::new());

        for source in with_owner(false) {
            // A file that was renamed during the search can have been seen under both names.
            let twin = source.stamp().filter(|(_, inode)| *inode != 0).and_then(|(_, inode)| by_inode.get(&inode));
            twin.map_or(Ok(()), |twin| twin.check_unchanged())?;
            let place = source.path().and_then(|path| self.place_of(path));
            let was_copy = place.is_some_and(|place| self.copies.contains(&(place as u64)));
            let doubt = if judge.is_feed { sorter.doubt(source, was_copy)? } else { None };
            let is_rotated = source.path().is_some_and(|path| rotated.contains(path));
            new.push(Newcomer { source: source.clone(), is_rotated, is_outside: false, doubt });
        }
        for (source, log) in outside {
            // The user did not ask for it, so a copy is no fault of theirs.
            match sorter.doubt(source, false) {
                Ok(Some(Doubt::CopyOf(_) | Doubt::Repeats(_))) => {}
                Ok(doubt) => match log {
                    Some(log) => return Err(may_be_rotation(source, log)),
                    None => new.push(Newcomer { source: source.clone(), is_rotated: true, is_outside: true, doubt }),
                },
                Err(problem) if problem.cause == Cause::Ledger => {}
                Err(problem) => return Err(problem),
            }
        }
        self.result.new = new;
        Ok(())
    }
}

fn may_continue(source: &Source<'_>, file: &RecordedFile) -> Problem {
    let what = format!(
        "it begins with all that was loaded from {}, which has just gone, so it may be that file or a new one; \
         give it that name to load only the rest, or move it away for one run to load all of it",
        printable(&file.name)
    );
    source.problem(Cause::Ledger, what)
}

fn may_be_rotation(source: &Source<'_>, log: &str) -> Problem {
    let what = format!(
        "it may hold records that were written to {}, but nothing shows that this was rotated to it; \
         add it to the sources to load it, or --exclude it",
        printable(log)
    );
    source.problem(Cause::Ledger, what)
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
