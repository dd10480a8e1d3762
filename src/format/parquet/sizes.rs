//! About how many bytes a file's rows take as text, and so where to cut it.

use std::ops::Range;

use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;

use super::error::{Result, unsupported};
use super::file::FileBytes;
use super::footer::{Footer, chunk_bytes};
use super::pages::{PageHeader, PageKind};
use super::scalar::Scalar;

#[derive(Clone, Debug)]
pub struct Sizes {
    /// The rows of each row group that has any, and the bytes of one of them.
    groups: Vec<(Range<u64>, u64)>,
}

impl Sizes {
    /// For these columns alone, with their names in every row if `is_json`. Fails like `Footer::check_readable`.
    pub fn new(footer: &Footer, file: &dyn FileBytes, columns: &[usize], is_json: bool) -> Result<Sizes> {
        footer.check_readable(columns)?;
        let mut groups = Vec::new();
        for group in (0..footer.group_count()).filter(|&group| !footer.group_rows(group).is_empty()) {
            let (rows, mut bytes) = (footer.group_rows(group), 0_u64);
            for &column in columns {
                let node = footer.node(column);
                for (leaf, scalar) in node.leaves.clone().zip(node.scalars().map_err(unsupported)?) {
                    let chunk = footer.chunk(group, leaf);
                    let is_named = is_json || node.scalar().is_none();
                    let around = if is_named { chunk.column_descr().name().len() + r#""":"","#.len() } else { 1 };
                    let value =
                        value_bytes(file, chunk, scalar).map_err(|error| error.in_column(footer.name(column)))?;
                    bytes =
                        bytes.saturating_add(chunk.num_values().cast_unsigned().saturating_mul(value + around as u64));
                }
            }
            groups.push((rows.clone(), bytes.div_ceil(rows.end - rows.start).max(1)));
        }
        Ok(Sizes { groups })
    }

    /// What is left of each row group from `row` on.
    fn groups_from(&self, row: u64) -> impl Iterator<Item = (Range<u64>, u64)> {
        let first = self.groups.partition_point(|(rows, _)| rows.end <= row);
        self.groups[first..].iter().map(move |(rows, row_bytes)| (rows.start.max(row)..rows.end, *row_bytes))
    }

    pub fn bytes(&self, rows: Range<u64>) -> u64 {
        let within = self.groups_from(rows.start).take_while(|(group, _)| group.start < rows.end);
        within.fold(0, |sum, (group, row_bytes)| {
            sum.saturating_add((group.end.min(rows.end) - group.start).saturating_mul(row_bytes))
        })
    }

    /// Where a range that starts at `row` ends, with at least one row if any is left: after as many row groups as
    /// fit the budget. One that is larger by itself is cut into equal parts.
    pub fn cut(&self, row: u64, mut budget_bytes: u64) -> u64 {
        let mut end = row;
        for (rows, row_bytes) in self.groups_from(row) {
            let (count, fitting) = (rows.end - rows.start, budget_bytes / row_bytes);
            if count > fitting {
                return if end > row { end } else { row + count.div_ceil(count.div_ceil(fitting.max(1))) };
            }
            (end, budget_bytes) = (rows.end, budget_bytes - count * row_bytes);
        }
        end
    }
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
