//! The end of a Parquet file, which says what it holds and where.

use std::ops::Range;

use parquet::basic::CompressionCodec;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};

use super::error::{ParquetError, ParquetErrorKind, Result, catching_panics, damaged, unsupported};
use super::file::FileBytes;
use super::large_pages::LargePages;
use super::scalar::Scalar;
use super::thrift::{self, Seen};
use super::tree::Node;
use crate::schema::ColumnType;

const MAGIC: &[u8] = b"PAR1";
const ENCRYPTED_MAGIC: &[u8] = b"PARE";
/// The footer's length, and the magic again.
const TAIL_BYTES: u64 = 8;
const FOOTER_BYTES_MAX: u64 = 256 << 20;
/// A list or map takes two of these levels.
const SCHEMA_DEPTH_MAX: usize = 100;
/// No codec packs more into one byte.
const EXPANSION_MAX: i64 = 1 << 16;
/// A page of a few dozen bytes can hold a long run of one value, but no writer makes one of a billion.
const VALUES_PER_BYTE_MAX: i64 = 1 << 24;

#[derive(Debug)]
pub struct Footer {
    metadata: ParquetMetaData,
    columns: Vec<(String, Node)>,
    /// The first row of each row group, and then the number of rows.
    group_starts: Vec<u64>,
    /// Where it begins in the file.
    start: u64,
    pub(super) large_pages: LargePages,
}

impl Footer {
    pub fn open(file: &dyn FileBytes) -> Result<Footer> {
        let place = locate(file)?;
        let bytes = file.read(place.clone())?;
        check_outline(&bytes)?;
        catching_panics(|| {
            let options = ParquetMetaDataOptions::new().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
            let metadata = ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options))?;
            let group_starts = count_rows(&metadata, place.start)?;
            let columns = Node::columns_of(metadata.file_metadata().schema_descr());
            Ok(Footer { metadata, columns, group_starts, start: place.start, large_pages: LargePages::default() })
        })
    }

    /// Of the top-level columns. Elsewhere a column is its place among these.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    pub fn name(&self, column: usize) -> &str {
        &self.columns[column].0
    }

    /// The nearest type that holds its values.
    pub fn column_type(&self, column: usize) -> ColumnType {
        self.node(column).column_type()
    }

    pub fn rows(&self) -> u64 {
        self.group_starts[self.group_count()]
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    /// Whether some of a column's values are timestamps in UTC.
    pub fn has_instants(&self, column: usize) -> bool {
        let scalars = self.node(column).scalars().unwrap_or_default();
        scalars.iter().any(|scalar| matches!(scalar, Scalar::Timestamp { is_utc: true, .. }))
    }

    /// Fails if the footer shows that one of these columns cannot be read.
    pub(super) fn check_readable(&self, columns: &[usize]) -> Result<()> {
        columns.iter().try_for_each(|&column| {
            let node = self.node(column);
            let groups = (0..self.group_count()).filter(|&group| !self.group_rows(group).is_empty());
            let mut chunks = groups.flat_map(|group| node.leaves.clone().map(move |leaf| self.chunk(group, leaf)));
            let checked = node.scalars().map_err(unsupported).and_then(|_| chunks.try_for_each(check_chunk));
            checked.map_err(|error| error.in_column(self.name(column)))
        })
    }

    pub(super) fn node(&self, column: usize) -> &Node {
        &self.columns[column].1
    }

    pub(super) fn group_count(&self) -> usize {
        self.metadata.num_row_groups()
    }

    pub(super) fn group_rows(&self, group: usize) -> Range<u64> {
        self.group_starts[group]..self.group_starts[group + 1]
    }

    /// The bytes of all its pages, if it has rows.
    pub(super) fn group_bytes(&self, group: usize) -> u64 {
        self.metadata.row_group(group).compressed_size().cast_unsigned()
    }

    /// The row group that holds a row.
    pub(super) fn group_of(&self, row: u64) -> usize {
        self.group_starts.partition_point(|&start| start <= row) - 1
    }

    pub(super) fn chunk(&self, group: usize, leaf: usize) -> &ColumnChunkMetaData {
        self.metadata.row_group(group).column(leaf)
    }
}

/// Where the pages of a chunk lie. Some writers give 0 for a page that there is not.
pub fn chunk_bytes(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let offsets = [chunk.dictionary_page_offset().unwrap_or(0), chunk.data_page_offset()];
    let start = offsets.into_iter().filter(|&offset| offset != 0).min().unwrap_or(0).cast_unsigned();
    start..start.saturating_add(chunk.compressed_size().cast_unsigned())
}

fn locate(file: &dyn FileBytes) -> Result<Range<u64>> {
    let length = file.length();
    match &file.read(0..length.min(MAGIC.len() as u64))?[..] {
        ENCRYPTED_MAGIC => return Err(ParquetErrorKind::Encrypted.into()),
        head if !MAGIC.starts_with(head) => return Err(ParquetErrorKind::NotParquet.into()),
        _ => {}
    }
    let room = length.checked_sub(MAGIC.len() as u64 + TAIL_BYTES).ok_or(ParquetErrorKind::CutOff)?;
    let end = length - TAIL_BYTES;
    let claimed = match file.read(end..length)?.split_first_chunk() {
        Some((claimed, MAGIC)) => u64::from(u32::from_le_bytes(*claimed)),
        Some((_, ENCRYPTED_MAGIC)) => return Err(ParquetErrorKind::Encrypted.into()),
        _ => return Err(ParquetErrorKind::CutOff.into()),
    };
    match claimed {
        _ if claimed > room => Err(damaged(format!("its footer claims {claimed} of its {length} bytes"))),
        ..=FOOTER_BYTES_MAX => Ok(end - claimed..end),
        _ => Err(unsupported(format!("a footer of over {} MiB", FOOTER_BYTES_MAX >> 20))),
    }
}

/// Finds what the decoder would overlook, or not survive.
fn check_outline(footer: &[u8]) -> Result<()> {
    const SCHEMA: i64 = 2;
    const CHILD_COUNT: i64 = 5;
    const ENCRYPTION: i64 = 8;
    // The schema is a list of fields, each followed by its children. These are the children still to come at each depth.
    let (mut awaited, mut children) = (Vec::new(), 0);
    let (mut depth, mut is_encrypted) = (0, false);
    let length = thrift::walk(footer, &mut |path, seen| match (path, seen) {
        ([SCHEMA, CHILD_COUNT], Seen::Integer(count)) => children = count as i32,
        ([SCHEMA], Seen::End) => {
            while awaited.pop_if(|count| *count <= 0).is_some() {}
            awaited.last_mut().into_iter().for_each(|count| *count -= 1);
            depth = awaited.len().max(depth);
            awaited.push(std::mem::take(&mut children));
        }
        ([ENCRYPTION], Seen::End) => is_encrypted = true,
        _ => {}
    });
    match length {
        None => Err(damaged("its footer is malformed")),
        _ if is_encrypted => Err(ParquetErrorKind::Encrypted.into()),
        _ if depth > SCHEMA_DEPTH_MAX => Err(unsupported(format!("a schema over {SCHEMA_DEPTH_MAX} levels deep"))),
        _ => Ok(()),
    }
}

/// Gives `Footer::group_starts`, once the counts and sizes agree with each other and with the file.
fn count_rows(metadata: &ParquetMetaData, data_end: u64) -> Result<Vec<u64>> {
    let (mut starts, mut total, mut page_bytes) = (vec![0], 0_i64, 0_u64);
    for group in metadata.row_groups() {
        let rows = group.num_rows();
        let absurd = || damaged(format!("its footer claims {rows} rows in one row group"));
        total = total
            .checked_add(rows)
            .filter(|_| rows == 0 || (rows > 0 && group.num_columns() > 0))
            .ok_or_else(absurd)?;
        starts.push(total.cast_unsigned());
        for chunk in group.columns().iter().filter(|_| rows > 0) {
            let (values, size) = (chunk.num_values(), chunk.compressed_size());
            if chunk.file_path().is_some_and(|path| !path.is_empty()) {
                return Err(unsupported("row groups that lie in other files"));
            }
            page_bytes = page_bytes.saturating_add(size.cast_unsigned());
            if size <= 0 || chunk_bytes(chunk).end.max(page_bytes) > data_end {
                return Err(damaged("its footer places a column outside the file"));
            }
            let is_flat = chunk.column_descr().max_rep_level() == 0;
            if values < rows || (is_flat && values > rows) || values > size.saturating_mul(VALUES_PER_BYTE_MAX) {
                return Err(absurd());
            }
        }
    }
    // Some early writers left the total at 0.
    match metadata.file_metadata().num_rows() {
        claimed if claimed == total || claimed == 0 => Ok(starts),
        claimed => Err(damaged(format!("its footer claims {claimed} rows, and its row groups {total}"))),
    }
}

fn check_chunk(chunk: &ColumnChunkMetaData) -> Result<()> {
    let (size, expanded) = (chunk.compressed_size(), chunk.uncompressed_size());
    match chunk.compression_codec() {
        CompressionCodec::BROTLI => Err(ParquetError::from(ParquetErrorKind::Codec("Brotli"))),
        CompressionCodec::LZO => Err(ParquetError::from(ParquetErrorKind::Codec("LZO"))),
        _ if (0..=size.saturating_mul(EXPANSION_MAX)).contains(&expanded) => Ok(()),
        _ => Err(damaged(format!("the footer claims that {size} bytes hold {expanded}"))),
    }
}
