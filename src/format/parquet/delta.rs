//! The counts within a page of delta-encoded strings. The decoder allocates whatever they claim, and a failed
//! allocation cannot be caught.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::thrift::take_unsigned;

/// Whether no run of lengths in the page claims more values than the page has.
pub fn has_sound_counts(page: &Page, column: &ColumnDescriptor) -> bool {
    let runs = match page.encoding() {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        // The lengths of the prefixes, and then those of the suffixes.
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => return true,
    };
    let count_max = u64::from(page.num_values());
    after_levels(page, column).is_some_and(|mut rest| {
        // A page of only NULLs may have no run at all.
        (0..runs).all(|_| rest.is_empty() || skip_run(&mut rest, count_max).is_some())
    })
}

fn after_levels<'a>(page: &'a Page, column: &ColumnDescriptor) -> Option<&'a [u8]> {
    match page {
        Page::DataPage { buf, num_values, rep_level_encoding, def_level_encoding, .. } => {
            let levels = [(column.max_rep_level(), rep_level_encoding), (column.max_def_level(), def_level_encoding)];
            levels.into_iter().try_fold(&buf[..], |rest, level| match level {
                (0, _) => Some(rest),
                (_, Encoding::RLE) => {
                    rest[4.min(rest.len())..].get(u32::from_le_bytes(*rest.first_chunk()?) as usize..)
                }
                (highest, _) => rest.get((*num_values as usize * (highest.ilog2() as usize + 1)).div_ceil(8)..),
            })
        }
        Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
            buf.get(*rep_levels_byte_len as usize + *def_levels_byte_len as usize..)
        }
        Page::DictionaryPage { .. } => None,
    }
}

/// A run is a header and blocks. A block is its least delta, a bit width for each of its parts, and the parts.
fn skip_run(rest: &mut &[u8], count_max: u64) -> Option<()> {
    let [block_values, parts, count, _first_value] = [(); 4].map(|()| take_unsigned(rest));
    let part_values = block_values?.checked_div(parts?).filter(|&values| values > 0)?;
    let mut left = count.filter(|&count| count <= count_max)?.saturating_sub(1);
    while left > 0 {
        take_unsigned(rest)?;
        for &width in rest.split_off(..usize::try_from(parts?).ok()?)? {
            let bytes = if left > 0 { part_values.checked_mul(width.into())? / 8 } else { 0 };
            // Not every writer pads the last part.
            *rest = rest.get(usize::try_from(bytes).ok()?..).unwrap_or_default();
            left = left.saturating_sub(part_values);
        }
    }
    Some(())
}
