//! Telling whether a file that is none of the known ones would repeat the records of another.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::contents::Contents;
use super::judge::{Judge, Kinship, Sought};
use super::kinship::{OldName, kinship};
use super::names::{is_named_after, name_of, originals_of};
use super::record::{head_of, is_recent};
use crate::input::{COMPRESSED_ENDINGS, Head, Source, twin_problem, without_codec_ending};
use crate::ledger::RecordedFile;
use crate::problem::{Cause, Problem, printable};

const STEP_BYTES: u64 = 256 << 10;

pub struct Newcomer {
    pub source: Source<'static>,
    /// It was written under the name of a log, and rotated before any of it was loaded.
    pub is_rotated: bool,
    /// That took it out of the sources.
    pub is_outside: bool,
    pub doubt: Option<Doubt>,
}

/// Why it is not to be loaded now, with the name of the other file.
pub enum Doubt {
    CopyOf(String),
    /// A copy that has settled, so that waiting will not tell what it is.
    Repeats(String),
    /// That file has gone, and may be on its way back.
    StartOf(String),
}

enum Side {
    Copy,
    Original,
}

/// A file that is there now.
pub struct Present<'a> {
    pub source: &'a Source<'static>,
    /// Whether any were loaded from it.
    pub has_records: bool,
    pub is_outside: bool,
}

pub type FileAt<'a> = &'a dyn Fn(&Path) -> Option<Present<'a>>;

pub struct Sorter<'a> {
    judge: &'a Judge<'a>,
    file_at: FileAt<'a>,
    gone: &'a [&'a RecordedFile],
    gone_by_opening: Sought<'a>,
    /// Empty unless an earlier look found copies.
    loaded_by_opening: Sought<'a>,
}

/// The file's bytes up to the end of its first record, or the nearest to those that is known.
fn opening(file: &RecordedFile) -> Option<Head> {
    file.first_record.map(|(bytes, hash)| Head { bytes, hash }).or(head_of(file))
}

impl<'a> Sorter<'a> {
    /// Records were loaded from each of `gone`.
    pub fn new(judge: &'a Judge<'a>, file_at: FileAt<'a>, gone: &'a [&'a RecordedFile]) -> Sorter<'a> {
        let loaded =
            if judge.history.waiting.iter().any(|file| file.is_copy) { judge.loaded_files() } else { Vec::new() };
        let (gone_by_opening, loaded_by_opening) = (Sought::by(gone, opening), Sought::by(&loaded, opening));
        Sorter { judge, file_at, gone, gone_by_opening, loaded_by_opening }
    }

    /// Fails where waiting would not tell.
    pub fn doubt(&self, source: &Source<'static>, was_copy: bool) -> Result<Option<Doubt>, Problem> {
        let Some(path) = source.path().filter(|_| source.size() != Some(0)) else { return Ok(None) };
        if let Some(Present { source: twin, is_outside, .. }) = self.twin_of(path) {
            let may_wait = is_outside || is_recent(source) || is_recent(twin);
            if may_wait && (self.is_opaque(source)? || self.is_opaque(twin)? || self.shorter(source, twin)?.is_some()) {
                return Ok(Some(Doubt::CopyOf(twin.name.clone())));
            }
            if !is_outside {
                let (plain, compressed) =
                    if twin.name.len() < source.name.len() { (twin, source) } else { (source, twin) };
                return Err(twin_problem(plain, compressed));
            }
        }
        let copy_of = |name: &String| match (is_recent(source), self.judge.has_filename_column) {
            (true, false) => Some(Doubt::CopyOf(name.clone())),
            (false, false) => Some(Doubt::Repeats(name.clone())),
            // Its name makes its rows differ, unless it takes the original's place.
            (is_recent, true) => is_recent.then(|| Doubt::StartOf(name.clone())),
        };
        for name in originals_of(&name_of(path)) {
            let Some(Present { source: original, .. }) = (self.file_at)(&path.with_file_name(name)) else { continue };
            match self.shorter(source, original)? {
                Some(Side::Copy) => return Ok(copy_of(&original.name)),
                // It is a new file, unless the original has grown and been copied since it was found.
                Some(Side::Original) => original.check_unchanged()?,
                None => {}
            }
        }
        // Its original has moved on, and only if none of that was loaded are the copy's records new.
        if was_copy
            && let Some(contents) = self.judge.open(source)?
            && let Some(original) = self.loaded_by_opening.beginning(&contents.head).first()
        {
            return Ok(copy_of(&original.name));
        }
        if self.gone.is_empty() {
            return Ok(None);
        }
        self.refuse_opaque_rotation(source, path)?;
        Ok(self.start_of(source, path)?.map(|file| Doubt::StartOf(file.name.clone())))
    }

    /// The same name with another compression or none, if that file is the one to load.
    fn twin_of(&self, path: &Path) -> Option<Present<'a>> {
        let name = name_of(path);
        let plain = path.with_file_name(without_codec_ending(&name));
        let with =
            |ending: &&str| PathBuf::from([plain.as_os_str(), ending.as_ref()].into_iter().collect::<OsString>());
        let mut twins = [""].iter().chain(&COMPRESSED_ENDINGS).map(with).filter(|twin| twin != path);
        twins.find_map(|twin| (self.file_at)(&twin).filter(|other| other.has_records || *twin < *path))
    }

    fn is_opaque(&self, source: &Source<'static>) -> Result<bool, Problem> {
        Ok(self.judge.open(source)?.is_none_or(|contents| contents.is_opaque))
    }

    /// The one whose bytes the other begins with. Of two equal files, the copy.
    fn shorter(&self, copy: &Source<'static>, original: &Source<'static>) -> Result<Option<Side>, Problem> {
        let Some((mut copy, mut original)) = self.judge.open(copy)?.zip(self.judge.open(original)?) else {
            return Ok(None);
        };
        // What is still being compressed ends in an error.
        let read = |contents: &mut Contents<'_>, from: u64| {
            let mut block = Vec::new();
            let has_ended = contents.append_to(&mut block, from, STEP_BYTES).unwrap_or(true);
            (block, has_ended)
        };
        let mut from = 0;
        loop {
            let ((ours, has_ended), (theirs, has_other_ended)) = (read(&mut copy, from), read(&mut original, from));
            if (self.judge.interrupt)() {
                return Err(Problem::cancelled());
            }
            if has_ended || has_other_ended || ours != theirs {
                return Ok(theirs
                    .starts_with(&ours)
                    .then_some(Side::Copy)
                    .or(ours.starts_with(&theirs).then_some(Side::Original)));
            }
            from += STEP_BYTES;
        }
    }

    /// A file that only the server can decompress cannot be compared with the one that it is named after.
    fn refuse_opaque_rotation(&self, source: &Source<'static>, path: &Path) -> Result<(), Problem> {
        let name = name_of(path);
        if without_codec_ending(&name) == name || !self.judge.open(source)?.is_some_and(|contents| contents.is_opaque) {
            return Ok(());
        }
        let Some(file) = self.gone.iter().find(|file| is_named_after(path, file.path.as_path())) else { return Ok(()) };
        Err(source.problem(
            Cause::Ledger,
            format!(
                "it may hold what was loaded from {}, but only the server can decompress it; decompress it, \
                 --exclude it if all of it is in the table, or give it an unrelated name if its records are new",
                printable(&file.name)
            ),
        ))
    }

    /// The file that has gone, if this one is shorter, begins with its first record and may still be being copied.
    fn start_of(&self, source: &Source<'static>, path: &Path) -> Result<Option<&'a RecordedFile>, Problem> {
        let contents = if is_recent(source) { self.judge.open(source)? } else { None };
        let Some(contents) = contents.filter(|contents| !contents.is_compressed) else { return Ok(None) };
        let (size, start) = (source.size().unwrap_or(0), &contents.head);
        let may_begin = |file: &&RecordedFile| {
            size < if contents.is_decoded() { file.size } else { file.loaded_end() }
                && kinship(self.judge, file, OldName::Nothing, source) != Kinship::None
                && head_of(file).is_some_and(|head| (start.len() as u64) < head.bytes || head.begins(start))
        };
        // Where the ledger does not say how the first record reads, the name has to do.
        let is_namesake = |file: &&RecordedFile| file.first_record.is_none() && file.path.as_path().as_os_str() == path;
        let alike = self.gone_by_opening.beginning(start).into_iter();
        Ok(alike.chain(self.gone.iter().copied().filter(is_namesake)).find(may_begin))
    }
}
