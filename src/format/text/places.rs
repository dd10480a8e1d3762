//! Listing where certain bytes are, with no branch that depends on the data.

use crate::bits;

/// So many bytes are compared at once.
pub const ROW_BYTES: usize = 32;
pub const TILE_BYTES: usize = 8 * ROW_BYTES;
pub type Tile = [[u8; ROW_BYTES]; 8];

/// The most tiles in a run. Their rows can be counted in one byte.
pub const RUN_TILES: usize = 31;

/// For each byte of a mask, the places just after its set bits: `0b1001_0010` gives 2, 5 and 8.
/// Writing all eight is cheaper than a branch for each, and the next group overwrites the spare ones.
static PLACES: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        let (mask, bit) = (at / 8, at % 8);
        if mask >> bit & 1 == 1 {
            table[mask][(mask & ((1_usize << bit) - 1)).count_ones() as usize] = bit as u16 + 1;
        }
        at += 1;
    }
    table
};

/// Hands out `data` in runs of tiles, each with its offset. The last tile is filled up.
#[inline(always)]
pub fn for_each_run(data: &[u8], filler: u8, mut each: impl FnMut(&[Tile], usize) -> Option<()>) -> Option<()> {
    let whole: &[Tile] = data.as_chunks().0.as_chunks().0;
    let (mut runs, mut last, mut base) = (whole.chunks(RUN_TILES), [[[filler; ROW_BYTES]; 8]], 0);
    while base < data.len() {
        let run = runs.next().unwrap_or_else(|| {
            last[0].as_flattened_mut()[..data.len() - base].copy_from_slice(&data[base..]);
            &last
        });
        each(run, base)?;
        base += size_of_val(run);
    }
    Some(())
}

/// Writes the place after each byte of a run that passes the test, counting from `base`, and says how many there are.
/// The test is also told a byte's place in its row. `places` needs room for one more row than can pass.
#[inline(always)]
pub fn note_places(run: &[Tile], base: u16, places: &mut [u16], mut test: impl FnMut(usize, u8) -> bool) -> usize {
    // Row `r` of a tile leaves its flags in bit `r` of 32 bytes. Mirroring each square of 8 by 8 bits then brings
    // the flags of eight neighbours into one byte: those of the `n`th eight in row `r` into byte `8 * n + r`.
    let masks = &mut [[0_u8; ROW_BYTES]; RUN_TILES][..run.len()];
    for (tile, mask) in run.iter().zip(&mut *masks) {
        let mut stacked = [0; ROW_BYTES];
        for &row in tile.iter().rev() {
            for place in 0..ROW_BYTES {
                stacked[place] = 2 * stacked[place] + u8::from(test(place, row[place]));
            }
        }
        *mask = stacked;
    }
    for square in masks.as_flattened_mut().as_chunks_mut::<8>().0 {
        *square = bits::mirrored(u64::from_le_bytes(*square)).to_le_bytes();
    }

    let (mut count, mut base) = (0, [base; 8]);
    for mask in masks {
        for row in 0..8 {
            // There is room for a place for every byte, so the writes need no check of bounds.
            let next: &mut [u16; ROW_BYTES] = places[count..].first_chunk_mut().expect("there is slack");
            let mut found = 0;
            for nth in 0..ROW_BYTES / 8 {
                let group = usize::from(mask[8 * nth + row]);
                next[found..][..8].copy_from_slice(&std::array::from_fn::<_, 8, _>(|at| PLACES[group][at] + base[at]));
                (found, base) = (found + group.count_ones() as usize, base.map(|base| base + 8));
            }
            count += found;
        }
    }
    count
}
