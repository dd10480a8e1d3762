//! Finding every field in a stretch of plain records at once.

use std::ops::Range;

use super::census::{Census, Marks, Tally};
use super::places::{TILE_BYTES, Tile, for_each_run, note_places};
use crate::bits;

/// Enough to outweigh the work that each stretch costs, and little enough to stay in the nearest caches.
pub const STRETCH_BYTES: usize = 32 << 10;
/// Places in a stretch fit 16 bits.
const STRETCH_BYTES_MAX: usize = u16::MAX as usize - 2 * TILE_BYTES;

/// Where each field starts, and where one would after the last. Any 16-bit index and the next lie within it.
pub type Starts = [u16; (1 << 16) + 1];

/// The fields of the stretch that was last split.
#[derive(Default)]
pub struct Split {
    /// Past `count` it holds leftovers.
    starts: Vec<u16>,
    /// Lowering it leaves out the last fields.
    pub count: usize,
}

impl Split {
    /// Finds the fields of `stretch`, which ends in a delimiter. It declines a long one.
    /// How the records end is left to [`keep_even`](Self::keep_even).
    pub fn run(&mut self, stretch: &[u8], marks: Marks) -> Option<Census> {
        (stretch.len() <= STRETCH_BYTES_MAX).then_some(())?;
        if self.starts.is_empty() {
            self.starts = vec![0; size_of::<Starts>() / size_of::<u16>()];
        }
        let mut census = Census::default();
        self.count = 0;
        for_each_run(stretch, marks.filler(|_| false), |run, base| {
            self.count += note_starts(run, base as u16, marks, &mut self.starts[1 + self.count..], &mut census);
            Some(())
        });
        Some(census)
    }

    /// Completes the census. It keeps only the records before the first that has not `width` fields, and
    /// gives `None` if there are none.
    #[inline(never)]
    pub fn keep_even(&mut self, stretch: &[u8], marks: Marks, width: usize, census: &mut Census) -> Option<()> {
        let (starts, carriage_return) = (&self.starts[..=self.count], marks.carriage_return());
        let (mut count, mut irregular, mut unpadded) = (0, 0, 0);
        while let Some(&next) = starts.get(count + width) {
            let first_end = || [marks.delimiter, stretch[0]];
            let [before, last] = stretch[..usize::from(next)].last_chunk().copied().unwrap_or_else(first_end);
            if last != marks.delimiter {
                break;
            }
            irregular += usize::from(before == marks.delimiter) + usize::from(before == carriage_return);
            unpadded |= before ^ marks.separator;
            count += width;
        }
        (census.is_irregular, census.lacks_padding) = (irregular > 0, unpadded != 0);
        if count < self.count {
            self.count = count;
            census.records = bits::count_byte(&stretch[..self.length()], marks.delimiter);
        }
        // With as many delimiters as records, none can be anywhere else.
        (count > 0 && count == census.records as usize * width).then_some(())
    }

    /// The bytes of the fields that are kept.
    pub fn length(&self) -> usize {
        usize::from(self.starts[self.count])
    }

    pub fn starts(&self) -> &Starts {
        self.starts.first_chunk().expect("a stretch was split")
    }

    /// Where a field lies, by its number in the stretch.
    #[inline]
    pub fn span(&self, index: usize) -> Range<usize> {
        usize::from(self.starts[index])..usize::from(self.starts[index + 1]) - 1
    }

    /// Where one field of every record lies.
    pub fn spans(&self, field: usize, width: usize) -> impl Iterator<Item = Range<usize>> {
        self.starts[field..=self.count].windows(2).step_by(width).map(|pair| pair[0] as usize..pair[1] as usize - 1)
    }
}

/// Writes the place after each mark in a run, and counts the marks.
fn note_starts(run: &[Tile], base: u16, marks: Marks, starts: &mut [u16], census: &mut Census) -> usize {
    bits::widened(
        #[inline(always)]
        move || {
            let mut tally = Tally::EMPTY;
            let count = note_places(
                run,
                base,
                starts,
                #[inline(always)]
                |place, byte| {
                    tally.note(place, byte, marks.delimiter);
                    (byte == marks.separator) | (byte == marks.delimiter)
                },
            );
            census.add(&tally);
            count
        },
    )
}
