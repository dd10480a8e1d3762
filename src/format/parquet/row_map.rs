//! Which rows a stretch of a file stands for, and so where to cut it.
//!
//! A row's values lie apart, one in each column. But ranges, progress and the ledger's checksums all count bytes. So
//! the rows of each row group are spread evenly over as many bytes as its pages take, and any offset has a row:
//!
//! ```text
//! offset   0            400          800   850      the footer counts with the last row group
//! row      0     50     100   125          150
//! ```

use std::ops::Range;

use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;

use super::error::{Result, unsupported};
use super::file::FileBytes;
use super::footer::{Footer, chunk_bytes};
use super::page::{PageHeader, PageKind};
use super::scalar::Scalar;
use super::syntax::Parquet;
use crate::format::readings::Readings;

const MAGIC_BYTES: u64 = 4;
/// A guess, since shards have to cut alike however each spells the path.
const VALUE_FROM_NAME_BYTES: u64 = 24;

/// A row group that has rows.
#[derive(Clone, Debug)]
struct Group {
    offsets: Range<u64>,
    rows: Range<u64>,
    /// About how long one row is on the wire.
    row_bytes: u64,
}

fn length(range: &Range<u64>) -> u128 {
    u128::from(range.end - range.start)
}

impl Group {
    fn row_at(&self, offset: u64) -> u64 {
        let within = u128::from(offset.clamp(self.offsets.start, self.offsets.end) - self.offsets.start);
        self.rows.start + (within * length(&self.rows) / length(&self.offsets)) as u64
    }

    /// The last offset that is not beyond the start of a row.
    fn offset_of(&self, row: u64) -> u64 {
        let rows_through = u128::from(row + 1 - self.rows.start);
        self.offsets.start + ((rows_through * length(&self.offsets) - 1) / length(&self.rows)) as u64
    }
}

#[derive(Clone, Debug)]
pub struct RowMap {
    groups: Vec<Group>,
}

impl RowMap {
    /// Fails if the footer shows that a column of `syntax` cannot be read.
    pub fn new(footer: &Footer, file: &dyn FileBytes, syntax: &Parquet, readings: &Readings) -> Result<RowMap> {
        let columns = syntax.columns_in(footer)?;
        footer.check_readable(&columns)?;
        let (mut groups, mut end) = (Vec::<Group>::new(), MAGIC_BYTES);
        for group in (0..footer.group_count()).filter(|&group| !footer.group_rows(group).is_empty()) {
            let (rows, mut bytes) = (footer.group_rows(group), 0_u64);
            for &column in &columns {
                let found = column_bytes(footer, file, group, column, readings.needs_json);
                bytes = bytes.saturating_add(found.map_err(|error| error.in_column(footer.name(column)))?);
            }
            let from_name = VALUE_FROM_NAME_BYTES * readings.from_name.len() as u64;
            let row_bytes = bytes.div_ceil(rows.end - rows.start).saturating_add(from_name).max(1);
            end += footer.group_bytes(group);
            groups.push(Group { offsets: groups.last().map_or(0, |last| last.offsets.end)..end, rows, row_bytes });
        }
        if let Some(last) = groups.last_mut() {
            last.offsets.end = file.length();
        }
        Ok(RowMap { groups })
    }

    fn groups_from(&self, offset: u64) -> &[Group] {
        &self.groups[self.groups.partition_point(|group| group.offsets.end <= offset)..]
    }

    /// The first row of a stretch that begins at `offset`.
    pub fn row_at(&self, offset: u64) -> u64 {
        self.groups_from(offset).first().or(self.groups.last()).map_or(0, |group| group.row_at(offset))
    }

    /// About how long the rows of a stretch are on the wire.
    pub fn text_bytes(&self, stretch: Range<u64>) -> u64 {
        let within = self.groups_from(stretch.start).iter().take_while(|group| group.offsets.start < stretch.end);
        within.fold(0, |sum, group| {
            let rows = group.row_at(stretch.end) - group.row_at(stretch.start);
            sum.saturating_add(rows.saturating_mul(group.row_bytes))
        })
    }

    /// Where a piece from `offset` ends: after as many row groups as fit in `text_bytes`. If none does and it
    /// `must_advance`, the first is cut into equal parts.
    pub fn cut(&self, offset: u64, mut text_bytes: u64, must_advance: bool) -> u64 {
        let mut end = offset;
        for group in self.groups_from(offset) {
            let first = group.row_at(offset);
            let (rows, fitting) = (group.rows.end - first, text_bytes / group.row_bytes);
            if rows > fitting && (end > offset || !must_advance) {
                break;
            }
            if rows > fitting.max(1) {
                let parts = rows.div_ceil(fitting.max(1));
                return group.offset_of(first + rows.div_ceil(parts)).max(offset + 1);
            }
            (end, text_bytes) = (group.offsets.end, text_bytes.saturating_sub(rows.saturating_mul(group.row_bytes)));
        }
        end
    }
}

/// About how long one column of a row group is on the wire.
fn column_bytes(footer: &Footer, file: &dyn FileBytes, group: usize, column: usize, is_json: bool) -> Result<u64> {
    let node = footer.node(column);
    let is_named = is_json || node.scalar().is_none();
    node.leaves.clone().zip(node.scalars().map_err(unsupported)?).try_fold(0_u64, |sum, (leaf, scalar)| {
        let chunk = footer.chunk(group, leaf);
        let around = if is_named { chunk.column_descr().name().len() + r#""":"","#.len() } else { 1 };
        let each = value_bytes(file, chunk, scalar)? + around as u64;
        Ok(sum.saturating_add(chunk.num_values().cast_unsigned().saturating_mul(each)))
    })
}

/// The mean length of a value's text.
fn value_bytes(file: &dyn FileBytes, chunk: &ColumnChunkMetaData, scalar: Scalar) -> Result<u64> {
    let mean = |bytes: i64| bytes.max(0).cast_unsigned().div_ceil(chunk.num_values().cast_unsigned());
    if let Some(bytes) = scalar.text_bytes().or(chunk.unencoded_byte_array_data_bytes().map(mean)) {
        return Ok(bytes);
    }
    // A dictionary holds each value once, however many rows have it.
    let has_dictionary =
        chunk.encodings().any(|used| matches!(used, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY));
    let first = has_dictionary.then(|| PageHeader::read(file, chunk_bytes(chunk))).transpose()?;
    let dictionary = first.filter(|page| page.kind == PageKind::Dictionary);
    let entry_bytes = dictionary.map_or(0, |page| page.expanded_bytes.min(u32::MAX.into()) / page.entries.max(1));
    Ok(entry_bytes.max(mean(chunk.uncompressed_size())))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_piece_has_rows_and_together_they_have_all(
            sizes in prop::collection::vec((1..300_u64, 1..300_u64), 1..5),
            budget in 0..2000_u64,
        ) {
            let (mut groups, mut length, mut count) = (Vec::new(), 0, 0);
            for (bytes, rows) in sizes {
                groups.push(Group { offsets: length..length + bytes, rows: count..count + rows, row_bytes: 5 });
                (length, count) = (length + bytes, count + rows);
            }
            let (map, mut offset) = (RowMap { groups }, 0);
            prop_assert_eq!((map.row_at(0), map.row_at(length)), (0, count));
            while offset < length {
                let end = map.cut(offset, budget, true);
                prop_assert!(end <= length && map.row_at(end) > map.row_at(offset));
                prop_assert_eq!(map.text_bytes(offset..end), 5 * (map.row_at(end) - map.row_at(offset)));
                offset = end;
            }
        }
    }
}
