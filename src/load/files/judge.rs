//! Whether a file on disk holds the bytes that were loaded from a recorded one.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::contents::Contents;
use super::record::{head_of, stamp_of};
use crate::input::{Decoding, Head, Interrupt, Search, Source};
use crate::ledger::{Access, History, RecordedFile, RecordedPiece, Stretch};
use crate::problem::Problem;
use crate::sort::sort_by_key;

pub struct Judge<'a> {
    pub history: &'a History,
    /// By file, what the open batch has or may have loaded.
    pub pieces: HashMap<u64, Vec<RecordedPiece>>,
    pub decoding: Decoding,
    pub search: &'a Search,
    pub interrupt: &'a Interrupt,
    pub is_feed: bool,
    pub has_filename_column: bool,
}

/// What speaks for a source being a known file, provided that it holds that file's bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    /// It is another file, whatever it holds.
    None,
    /// Nothing else does.
    ByBytes,
    /// Its name or its inode does.
    Evident,
}

/// Recorded files that may have another name by now, by how they begin.
pub struct Sought<'a> {
    by_head: HashMap<Head, Vec<&'a RecordedFile>>,
    lengths: HashSet<u64>,
}

impl<'a> Sought<'a> {
    pub fn by(files: &[&'a RecordedFile], beginning: fn(&RecordedFile) -> Option<Head>) -> Sought<'a> {
        let mut by_head: HashMap<Head, Vec<&RecordedFile>> = HashMap::new();
        for (head, &file) in files.iter().filter_map(|file| Some((beginning(file)?, file))) {
            by_head.entry(head).or_default().push(file);
        }
        Sought { lengths: by_head.keys().map(|head| head.bytes).collect(), by_head }
    }

    /// Those that begin as `start` does.
    pub fn beginning(&self, start: &[u8]) -> Vec<&'a RecordedFile> {
        let heads = self.lengths.iter().filter_map(|&length| start.get(..length as usize)).map(Head::of);
        heads.filter_map(|head| self.by_head.get(&head)).flatten().copied().collect()
    }
}

impl Judge<'_> {
    pub fn open(&self, source: &Source<'static>) -> Result<Option<Contents<'_>>, Problem> {
        Contents::open(source, self.decoding, self.interrupt)
    }

    /// Which of the sought files `source` is, as its record should be now.
    pub fn identify(
        &self,
        source: &Source<'static>,
        sought: &Sought<'_>,
        kinship: &dyn Fn(&RecordedFile) -> Kinship,
    ) -> Result<Option<RecordedFile>, Problem> {
        if sought.by_head.is_empty() || source.path().is_none() {
            return Ok(None);
        }
        let Some(mut contents) = self.open(source)? else { return Ok(None) };
        let mut candidates = sought.beginning(&contents.head);
        candidates.retain(|file| kinship(file) != Kinship::None);
        // Thousands of files can begin with one long header. One pass over their last blocks sifts them.
        sort_by_key(&mut candidates, |file| file.last_block.map(|block| block.0));
        let mut crcs = HashMap::new();
        candidates.retain(|file| {
            file.last_block.is_none_or(|block| {
                let is_behind = !crcs.contains_key(&(block.0, block.1)) && contents.is_past(block.0);
                is_behind
                    || *crcs.entry((block.0, block.1)).or_insert_with(|| contents.crc(block.0, block.1)) == block.2
            })
        });
        if (self.interrupt)() {
            return Err(Problem::cancelled());
        }
        let has_same_name =
            |file: &RecordedFile| source.path().and_then(Path::file_name) == file.path.as_path().file_name();
        sort_by_key(&mut candidates, |file| Reverse((kinship(file), file.loaded_end(), has_same_name(file))));
        candidates.into_iter().find_map(|file| self.judge(file, source).transpose()).transpose()
    }

    pub fn has_records(&self, file: &RecordedFile) -> bool {
        file.has_records || self.pieces.get(&file.id).is_some_and(|pieces| !pieces.is_empty())
    }

    pub fn loaded_files(&self) -> Vec<&RecordedFile> {
        self.history.files.values().filter(|file| self.has_records(file)).collect()
    }

    /// Whether a file that was loaded to its end holds more `now`.
    pub fn has_grown(&self, was: &RecordedFile, now: &RecordedFile) -> bool {
        now.end.is_some() && was.end.is_none() && !self.pieces.contains_key(&was.id)
    }

    /// The file's record as it should be now, if `source` holds all that was loaded from it.
    pub fn judge(&self, file: &RecordedFile, source: &Source<'static>) -> Result<Option<RecordedFile>, Problem> {
        let (Some(head), Some((stamp, inode)), Some(path)) = (head_of(file), source.stamp(), source.path()) else {
            return Ok(None);
        };
        let mut sent = file.clone();
        sent.take_in(self.pieces.get(&file.id).map_or(&[], Vec::as_slice));
        if !sent.has_records && stamp.size != file.size {
            return Ok(None);
        }
        let Some(mut contents) = self.open(source)? else { return Ok(None) };
        let access = if contents.is_decoded() { Access::Streamed } else { Access::Mapped };
        let is_in_place = file.inode == Some(inode) && (stamp.size > file.size || stamp == stamp_of(file));
        let to_compare = match head.begins(&contents.head) {
            true if is_in_place && access == Access::Mapped => sent.last_block.as_slice(),
            true => &sent.loaded,
            // Only what lies beyond the loaded part may have been mended.
            false if sent.has_records && sent.loaded.first().is_some_and(|first| first.1 < head.bytes) => &sent.loaded,
            false => return Ok(None),
        };
        let holds_all =
            to_compare.iter().all(|stretch| stretch.2.is_some() && contents.crc(stretch.0, stretch.1) == stretch.2);
        let has_more = holds_all && (sent.loaded.len() > 1 || contents.reaches_beyond(sent.loaded_end()));
        // Nothing can be added to a Parquet file, or mended in it.
        let has_same_end = file.footer.is_none_or(|Stretch(from, to, crc)| {
            (sent.loaded_end() >= to || contents.crc(from, to) == crc) && !contents.reaches_beyond(to)
        });
        if (self.interrupt)() {
            return Err(Problem::cancelled());
        }
        let is_indivisible = || sent.has_records && self.history.shapes[file.shape].to_shape().is_whole();
        let head = Head::of(&contents.head);
        Ok((holds_all && has_same_end && !(has_more && is_indivisible())).then(|| RecordedFile {
            name: source.name.clone(),
            path: path.into(),
            size: stamp.size,
            modified_ns: stamp.modified_ns,
            inode: Some(inode),
            access,
            end: if self.is_feed || stamp.size != file.size { has_more.then_some(0) } else { file.end },
            head: Some((head.bytes, head.hash)),
            first_record: file.first_record.or(file.head.filter(|&old| old.0 < head.bytes && sent.has_records)),
            gone_since: None,
            ..file.clone()
        }))
    }
}
