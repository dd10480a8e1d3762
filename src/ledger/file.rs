//! What a ledger knows about one file. These types are part of its format.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::state::Moment;
use crate::input::{Source, Stamp};
use crate::sort::sort_by_key;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordedFile {
    /// Stays with the file when it is renamed.
    pub id: u64,
    pub name: String,
    pub path: RecordedPath,
    pub size: u64,
    pub modified_ns: u64,
    /// Version 1 recorded none.
    pub inode: Option<u64>,
    /// An index into the ledger's shapes.
    pub shape: usize,
    /// A hash of the table's columns and the options when the shape was chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<u32>,
    pub access: Access,
    /// Where records start: past the header or, once the file has been loaded to its end, there.
    pub start: u64,
    /// Set if the file may hold records from here on that no batch covers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<u64>,
    /// The length and the hash of its first bytes, by which it is found under another name.
    pub head: Option<(u64, u64)>,
    /// The same up to the end of its first record, by which a feed knows half a copy of it.
    /// Left out where `head` says that already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_record: Option<(u64, u64)>,
    /// Its header and what finished batches loaded, in order, with neighbours joined.
    pub loaded: Vec<Stretch>,
    /// The end of what was loaded, unless the head covers it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_block: Option<Stretch>,
    /// That of a Parquet file, which says what rows each stretch stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footer: Option<Stretch>,
    /// Whether `loaded` holds more than the header.
    pub has_records: bool,
    /// It was rotated to a name that the sources do not match, and is followed there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_outside: bool,
    /// It was written under the name of a log, and so comes before that log whatever its time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_rotated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gone_since: Option<Moment>,
}

/// A file that a feed has seen and left for later, so that it can be looked for if it is rotated meanwhile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeenFile {
    pub name: String,
    pub path: RecordedPath,
    pub size: u64,
    pub modified_ns: u64,
    pub inode: u64,
    pub is_outside: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_rotated: bool,
    /// Its time when it was first held back behind another file, which keeps its place while it is written.
    pub queued_ns: Option<u64>,
    /// It repeats another file, which it will still do when that has been rotated or removed.
    pub is_copy: bool,
}

impl SeenFile {
    pub fn of(source: &Source<'_>, is_outside: bool) -> Option<SeenFile> {
        let ((Stamp { size, modified_ns }, inode), path) = (source.stamp()?, source.path()?.into());
        Some(SeenFile {
            name: source.name.clone(),
            path,
            size,
            modified_ns,
            inode,
            is_outside,
            is_rotated: false,
            queued_ns: None,
            is_copy: false,
        })
    }

    /// Whether the file at its path is untouched.
    pub fn is(&self, source: &Source<'_>) -> bool {
        source.stamp() == Some((Stamp { size: self.size, modified_ns: self.modified_ns }, self.inode))
    }
}

/// How a file is read, and so what its offsets count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Its own bytes.
    Mapped,
    /// The bytes that decoding it yields.
    Streamed,
}

/// JSON strings cannot hold a path that is not Unicode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RecordedPath {
    Text(String),
    Raw(OsString),
}

impl From<&Path> for RecordedPath {
    fn from(path: &Path) -> RecordedPath {
        path.to_str().map_or_else(|| RecordedPath::Raw(path.into()), |text| RecordedPath::Text(text.to_owned()))
    }
}

impl RecordedPath {
    pub fn as_path(&self) -> &Path {
        match self {
            RecordedPath::Text(text) => Path::new(text),
            RecordedPath::Raw(raw) => Path::new(raw),
        }
    }
}

/// Part of a file, from the first offset up to the second, and the CRC-32 of its bytes if that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch(pub u64, pub u64, pub Option<u32>);

impl Stretch {
    /// Version 1 did not record where a compressed file ends.
    pub const UNKNOWN_END: u64 = 1 << 59;

    /// Unlike most hashes, two CRCs give that of the whole without its bytes.
    fn joined(self, next: Stretch) -> Option<Stretch> {
        let state = |Stretch(from, to, crc)| crc.map(|crc| crc32fast::Hasher::new_with_initial_len(crc, to - from));
        (self.1 == next.0).then(|| {
            let crc = state(self).zip(state(next)).map(|(mut first, second)| {
                first.combine(&second);
                first.finalize()
            });
            Stretch(self.0, next.1, crc)
        })
    }
}

/// The records that one range takes from one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordedPiece {
    /// An index into the files of the batch.
    pub source: usize,
    pub stretch: Stretch,
    pub last_block: Option<Stretch>,
    pub ends_file: bool,
}

impl RecordedFile {
    pub fn path(&self) -> PathBuf {
        self.path.as_path().to_owned()
    }

    /// Where the last of what is loaded ends.
    pub fn loaded_end(&self) -> u64 {
        self.loaded.last().map_or(0, |stretch| stretch.1)
    }

    /// Counts pieces as loaded.
    pub fn take_in(&mut self, pieces: &[RecordedPiece]) {
        let Some(last) = pieces.iter().max_by_key(|piece| piece.stretch.1) else { return };
        if last.stretch.1 >= self.loaded_end() {
            let head_bytes = self.head.map_or(0, |(bytes, _)| bytes);
            self.last_block = last.last_block.filter(|block| block.1 > head_bytes);
        }
        self.has_records = true;
        self.loaded.extend(pieces.iter().map(|piece| piece.stretch));
        sort_by_key(&mut self.loaded, |stretch| (stretch.0, stretch.1));
        self.loaded.dedup_by(|next, before| before.joined(*next).map(|both| *before = both).is_some());
        if last.ends_file && self.loaded.len() == 1 {
            self.start = last.stretch.1;
        }
    }
}
