//! Parquet files as sources: fetching their bytes, and taking rows off their front.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops;
use std::sync::{Arc, Mutex};

use super::checksum::Checksum;
use crate::format::{BLOCK_BYTES, FileBytes, Footer, ParquetError, RowMap, Shape, SharedBytes};
use crate::input::{Fill, Flow, Origin, Source};
use crate::problem::{Cause, Problem};
use crate::sync::Locked;

/// Pages are read rather than mapped: each column is at another place, where a map would hold megabytes.
struct OpenFile {
    file: Mutex<File>,
    length: u64,
}

impl FileBytes for OpenFile {
    fn length(&self) -> u64 {
        self.length
    }

    fn read(&self, range: ops::Range<u64>) -> io::Result<Vec<u8>> {
        let (mut file, length) = (self.file.locked(), range.end - range.start);
        let mut bytes = Vec::with_capacity(length as usize);
        file.seek(SeekFrom::Start(range.start))?;
        let is_whole = Read::by_ref(&mut *file).take(length).read_to_end(&mut bytes)? as u64 == length;
        if is_whole { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

/// Of a source that needs no decoding, and can be read twice.
pub fn open_bytes<'a>(source: &Source<'a>) -> Result<SharedBytes<'a>, Problem> {
    match &source.origin {
        Origin::File { path, stamp, .. } => {
            let file = File::open(path).map_err(|error| source.unreadable(&error))?;
            source.check_unchanged()?;
            Ok(Arc::new(OpenFile { file: file.into(), length: stamp.size }))
        }
        Origin::Memory(bytes) => Ok(Arc::new(*bytes)),
        _ => Err(source.problem(Cause::Input, "it cannot be read twice")),
    }
}

fn held_or_opened<'a>(held: &Option<SharedBytes<'a>>, source: &Source<'a>) -> Result<SharedBytes<'a>, Problem> {
    held.clone().map_or_else(|| open_bytes(source), Ok)
}

/// The footer comes last, so a stream has to be held whole.
pub fn read_to_end(
    source: &Source<'_>,
    flow: &mut Flow<'_>,
    bytes: &mut Vec<u8>,
    bytes_max: u64,
) -> Result<(), Problem> {
    loop {
        match flow.append_to(bytes, BLOCK_BYTES).map_err(|error| source.unreadable(&error))? {
            _ if bytes.len() as u64 > bytes_max => {
                let what =
                    "Parquet can only be read whole, and this is larger than --max-memory; load it from a plain file";
                return Err(source.problem(Cause::Input, what));
            }
            Fill::Ended => return Ok(()),
            Fill::Due => flow.wait_anew()?,
            Fill::Full => {}
        }
    }
}

/// A file that has changed explains any fault in it.
pub fn undecodable(source: &Source<'_>, error: ParquetError) -> Problem {
    let cause = if error.is_unreadable() { Cause::Input } else { Cause::Data };
    source.check_unchanged().err().unwrap_or_else(|| source.problem(cause, format!("{error}; {}", error.remedy())))
}

pub fn checksum_of(file: &dyn FileBytes, stretch: ops::Range<u64>) -> io::Result<Checksum> {
    let (mut checksum, mut block) = (Checksum::default(), Vec::new());
    for from in stretch.clone().step_by(BLOCK_BYTES) {
        block = file.read(from..stretch.end.min(from + BLOCK_BYTES as u64))?;
        checksum.add(&block);
    }
    Ok(checksum.finish(&block))
}

/// What a piece of a Parquet file stands for.
pub struct PieceRows {
    pub rows: ops::Range<u64>,
    /// About how long they are on the wire.
    pub text_bytes: u64,
    /// Shared among the pieces of a large file. Of the thousands of small files in a range, none is kept.
    footer: Option<Arc<Footer>>,
    held: Option<SharedBytes<'static>>,
}

impl PieceRows {
    /// The share of `text_bytes` that the rows before this one have.
    pub fn text_bytes_before(&self, row: u64) -> u64 {
        let count = u128::from(self.rows.end - self.rows.start).max(1);
        (u128::from(row - self.rows.start) * u128::from(self.text_bytes) / count) as u64
    }

    pub(super) fn open<'a>(&self, source: &Source<'a>) -> Result<(Arc<Footer>, SharedBytes<'a>), Problem> {
        let file = held_or_opened(&self.held, source)?;
        let read_again = || Footer::open(&*file).map(Arc::new).map_err(|error| undecodable(source, error));
        let footer = self.footer.clone().map_or_else(read_again, Ok)?;
        // The reader relies on that, whatever has become of the file since it was cut.
        match self.rows.end <= footer.rows() {
            true => Ok((footer, file)),
            false => {
                Err(source.problem(Cause::Input, "the file changed during the load; load it once nothing writes to it"))
            }
        }
    }
}

/// A file that is being cut.
pub struct ParquetFile {
    pub length: u64,
    /// `None` if it has no rows.
    contents: Option<(Arc<Footer>, RowMap)>,
    held: Option<SharedBytes<'static>>,
}

impl ParquetFile {
    /// `flow` is given if the source is a stream.
    pub fn open(
        source: &Source<'_>,
        shape: &Shape,
        flow: Option<Flow<'_>>,
        memory_max: u64,
    ) -> Result<ParquetFile, Problem> {
        let mut held: Option<SharedBytes<'static>> = None;
        if let Some(mut flow) = flow {
            let mut bytes = Vec::new();
            read_to_end(source, &mut flow, &mut bytes, memory_max)?;
            held = Some(Arc::new(bytes));
        }
        let file = held_or_opened(&held, source)?;
        let read = |syntax| {
            let footer = Footer::open(&*file)?;
            RowMap::new(&footer, &*file, syntax, &shape.readings).map(|map| (Arc::new(footer), map))
        };
        let contents = shape.parquet().filter(|syntax| !syntax.names.is_empty()).map(read).transpose();
        Ok(ParquetFile { length: file.length(), contents: contents.map_err(|error| undecodable(source, error))?, held })
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    /// See `RowMap::cut`.
    pub fn cut(&self, offset: u64, text_bytes: u64, must_advance: bool) -> u64 {
        self.contents.as_ref().map_or(offset, |(_, map)| map.cut(offset, text_bytes, must_advance))
    }

    pub fn rows_of(&self, stretch: ops::Range<u64>) -> Option<PieceRows> {
        let (footer, map) = self.contents.as_ref()?;
        Some(PieceRows {
            rows: map.row_at(stretch.start)..map.row_at(stretch.end),
            footer: (stretch != (0..self.length)).then(|| footer.clone()),
            text_bytes: map.text_bytes(stretch).max(1),
            held: self.held.clone(),
        })
    }
}
