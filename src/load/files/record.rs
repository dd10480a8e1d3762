//! Turning sources into the ledger's records of them, and back.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use crate::input::{Head, Origin, Source, Stamp, inode};
use crate::ledger::{Access, History, Identity, NewBatch, RecordedFile, RecordedPiece, RecordedShape, Stretch};
use crate::load::context::Context;
use crate::plan::{Catalog, Cut, Earlier, Reading, Sizes, WiredShape};
use crate::sort::sort_by;

/// A file that has been unchanged for this long is taken to be complete.
const SETTLES_IN: Duration = Duration::from_secs(5 * 60);

pub fn identity<'a>(context: Context<'a>, arguments: &[PathBuf]) -> Identity<'a> {
    let config = &context.settings.config;
    // Collecting the components drops a trailing slash.
    let absolute = |argument: &PathBuf| path::absolute(argument).unwrap_or(argument.clone()).components().collect();
    let mut arguments: Vec<PathBuf> = arguments.iter().map(absolute).collect();
    sort_by(&mut arguments, Ord::cmp);
    arguments.dedup();
    Identity {
        database: &config.database,
        table: &config.table,
        label: config.label.as_deref(),
        shard: config.shard.map(|shard| format!("{}/{}", shard.index, shard.count)).unwrap_or_default(),
        arguments,
        endpoints: context.pool.cluster.urls(),
    }
}

/// The catalog's files, which have been surveyed. `known` gives the record of one that has been in a batch before.
pub fn new_batch(
    catalog: &Catalog<'_>,
    history: &History,
    known: impl Fn(usize) -> Option<RecordedFile>,
    sizes: Sizes,
    feed_columns: Option<u32>,
) -> NewBatch {
    let mut batch = NewBatch { sizes, is_feed: feed_columns.is_some(), shapes: Vec::new(), files: Vec::new() };
    // Pieces name their file by its place in the batch, so it lists all the sources or none.
    if catalog.sources.iter().any(|source| source.path().is_none()) {
        return batch;
    }
    let mut next_id = history.files.keys().last().map_or(0, |id| id + 1);
    let mut places: HashMap<*const WiredShape, usize> = HashMap::new();
    for (index, (source, reading)) in catalog.sources.iter().zip(&catalog.readings).enumerate() {
        let (Origin::File { path, stamp, inode, .. }, Some(reading)) = (&source.origin, reading.get()) else {
            continue;
        };
        let shape = *places.entry(Arc::as_ptr(&reading.wired)).or_insert_with(|| {
            let shape = RecordedShape::of(&reading.wired.shape);
            history.shapes.iter().position(|known| *known == shape).unwrap_or_else(|| {
                batch.shapes.push(shape);
                history.shapes.len() + batch.shapes.len() - 1
            })
        });
        let file = known(index).unwrap_or_else(|| {
            next_id += 1;
            RecordedFile {
                id: next_id - 1,
                name: source.name.clone(),
                path: path.as_path().into(),
                size: stamp.size,
                modified_ns: stamp.modified_ns,
                inode: Some(*inode),
                shape,
                columns: None,
                access: if reading.streamed { Access::Streamed } else { Access::Mapped },
                start: reading.start,
                end: None,
                head: reading.beginning.map(|(head, _)| (head.bytes, head.hash)),
                first_record: None,
                loaded: vec![Stretch(0, reading.start, reading.beginning.map(|(_, crc)| crc))],
                last_block: None,
                footer: reading.footer.map(|footer| Stretch(footer.start, footer.end, Some(footer.crc))),
                has_records: false,
                is_outside: false,
                is_rotated: false,
                gone_since: None,
            }
        });
        batch.files.push(RecordedFile { shape, columns: feed_columns, end: reading.end, ..file });
    }
    batch
}

pub fn head_of(file: &RecordedFile) -> Option<Head> {
    file.head.map(|(bytes, hash)| Head { bytes, hash })
}

pub fn stamp_of(file: &RecordedFile) -> Stamp {
    Stamp { size: file.size, modified_ns: file.modified_ns }
}

pub fn source_at(path: &Path, name: &str) -> Option<Source<'static>> {
    let metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
    Some(Source::file(name.to_owned(), path.to_owned(), &metadata))
}

/// Whether something may still be writing it.
pub fn is_recent(source: &Source<'_>) -> bool {
    let (Some(path), Some((stamp, _))) = (source.path(), source.stamp()) else { return false };
    let (now, mut written) = (UNIX_EPOCH.elapsed().unwrap_or_default(), Duration::from_nanos(stamp.modified_ns));
    // A time in the future was copied from elsewhere, or comes from a file server whose clock is ahead.
    if written > now {
        written = last_change(path).unwrap_or(written);
    }
    now.saturating_sub(written) < SETTLES_IN
}

/// By the file system's own clock, which no program can set.
#[cfg(unix)]
fn last_change(path: &Path) -> Option<Duration> {
    let seconds = std::os::unix::fs::MetadataExt::ctime(&path.metadata().ok()?);
    Some(Duration::from_secs(seconds.try_into().ok()?))
}

#[cfg(not(unix))]
fn last_change(_: &Path) -> Option<Duration> {
    None
}

/// The standard library cannot tell this under musl.
#[cfg(target_os = "linux")]
pub fn created_ns(path: &Path) -> Option<u64> {
    const STATX_BTIME: u32 = 0x800;
    let (path, mut statx) = (std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).ok()?, [0u32; 64]);
    // SAFETY: `path` ends in a NUL, and `statx` has the 256 bytes of the kernel's struct.
    unsafe { libc::syscall(libc::SYS_statx, libc::AT_FDCWD, path.as_ptr(), 0, STATX_BTIME, statx.as_mut_ptr()) };
    // The mask of what was filled in comes first, and the time at byte 80.
    let seconds = statx[20 + usize::from(cfg!(target_endian = "big"))];
    (statx[0] & STATX_BTIME != 0).then(|| u64::from(seconds) * 1_000_000_000 + u64::from(statx[22]))
}

#[cfg(not(target_os = "linux"))]
pub fn created_ns(path: &Path) -> Option<u64> {
    path.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}

/// The file as it was when it was last seen.
pub fn source_of(file: &RecordedFile, may_grow: bool) -> Source<'static> {
    let path = file.path();
    let inode = file.inode.or_else(|| path.metadata().ok().map(|now| inode(&now))).unwrap_or(0);
    // The head is of decoded bytes, which only a mapped file shows as they lie.
    let head = head_of(file).filter(|_| file.access == Access::Mapped).unwrap_or(Head::of(&[]));
    let origin = Origin::File { path, stamp: stamp_of(file), inode, grows_from: may_grow.then_some(head) };
    Source { name: file.name.clone(), origin }
}

pub fn reading_of(file: &RecordedFile, wired: Arc<WiredShape>) -> Reading {
    Reading {
        wired,
        start: file.start,
        streamed: file.access == Access::Streamed,
        end: file.end,
        beginning: None,
        footer: None,
    }
}

/// The files of the open batch, or all if there is none.
pub fn catalog_of(history: &History, may_grow: bool) -> Catalog<'static> {
    let files: Vec<&RecordedFile> = match &history.batch {
        Some(batch) => batch.files.iter().map(|id| &history.files[id]).collect(),
        None => history.files.values().collect(),
    };
    let catalog = Catalog::new(files.iter().map(|file| source_of(file, may_grow)).collect());
    let shapes: Vec<Arc<WiredShape>> = history.shapes.iter().map(|shape| WiredShape::new(shape.to_shape())).collect();
    for (file, reading) in files.iter().zip(&catalog.readings) {
        reading.get_or_init(|| reading_of(file, shapes[file.shape].clone()));
    }
    catalog
}

/// What the planner must leave out of the open batch, or cut as before.
pub fn earlier_cuts(history: &History) -> Earlier {
    let mut earlier = Earlier { first_number: history.earlier.next_range, ..Earlier::default() };
    for (source, file) in history.batch.iter().flat_map(|batch| &batch.files).map(|id| &history.files[id]).enumerate() {
        earlier.loaded.extend(file.loaded.iter().map(|&Stretch(from, to, _)| Cut {
            source,
            from,
            to,
            ends_source: false,
        }));
        earlier.closed.extend(file.gone_since.map(|_| source));
    }
    let cut = |&RecordedPiece { source, stretch: Stretch(from, to, _), ends_file, .. }| Cut {
        source,
        from,
        to,
        ends_source: ends_file,
    };
    for (&number, pieces) in history.cuts.iter().filter(|(number, _)| history.is_fixed(**number)) {
        earlier.ranges.push((number, pieces.iter().map(cut).collect(), !history.is_complete(number)));
    }
    earlier
}

/// Whether these pieces leave nothing of what the open batch was to take from the file.
pub fn is_covered(file: &RecordedFile, pieces: &[RecordedPiece]) -> bool {
    let mut file = file.clone();
    file.take_in(pieces);
    let end = file.end.or((file.access == Access::Mapped).then_some(file.size));
    file.loaded.len() == 1
        && (pieces.iter().any(|piece| piece.ends_file) || end.is_some_and(|end| end <= file.loaded_end()))
}
