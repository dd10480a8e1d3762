//! The fast way to check every value in a stretch of plain records: find all the field ends, and then
//! test one column at a time. Only the values that fail are looked at singly.

use std::ops::Range;

use super::census::Marks;
use crate::bits::{self, LANE_BYTES};
use crate::value::{Quick, Sieve};

/// What the values of one field are held to.
pub struct FieldTest {
    pub quick: Quick,
    /// Words that pass `quick`, but may mean NULL.
    pub watched: Vec<Word>,
}

/// A word's length, and its first eight bytes without their case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word {
    length: usize,
    mask: u64,
    start: u64,
}

/// Setting this bit turns a capital into its small letter. What else it confuses only costs a closer look.
const CASE_BITS: u64 = u64::from_le_bytes([0x20; 8]);

impl Word {
    pub fn new(word: &[u8]) -> Word {
        let byte_or_zero = |of: &dyn Fn(u8) -> u8| {
            u64::from_le_bytes(std::array::from_fn(|at| word.get(at).map_or(0, |&byte| of(byte))))
        };
        let mask = byte_or_zero(&|_| 0xff);
        Word { length: word.len(), mask, start: (byte_or_zero(&|byte| byte) | CASE_BITS) & mask }
    }

    #[inline(always)]
    fn differs(self, onwards: &[u8], length: usize) -> bool {
        let starts_alike = onwards
            .first_chunk()
            .is_none_or(|start| (u64::from_le_bytes(*start) | CASE_BITS) & self.mask == self.start);
        !(starts_alike & (length == self.length))
    }
}

#[derive(Default)]
pub struct Sifter {
    /// Where each field starts, and where one would after the last. Past `count` it holds leftovers.
    starts: Vec<u32>,
    count: usize,
    /// One bit for each field that needs a closer look.
    suspects: Vec<u64>,
}

impl Sifter {
    /// Finds the fields of `block`, and says whether each of its `records` has `width`.
    pub fn split(&mut self, block: &[u8], marks: Marks, records: usize, width: usize) -> bool {
        self.starts.resize(self.starts.len().max(block.len() + 2 * LANE_BYTES), 0);
        let mut count = 0;
        let mut note = |base: usize, lane: &bits::Lane| {
            let mut ends = bits::mask(lane, |byte| (byte == marks.separator) | (byte == marks.delimiter));
            let found = ends.count_ones() as usize;
            let next: &mut [u32; LANE_BYTES] = self.starts[count + 1..].first_chunk_mut().expect("there is slack");
            // Writing a few too many is cheaper than a branch for each. Later ones overwrite them.
            let mut write = |group: &mut [u32]| {
                for start in group {
                    *start = base as u32 + 1 + ends.trailing_zeros();
                    ends &= ends.wrapping_sub(1);
                }
            };
            let (usual, rest) = next.split_at_mut(12);
            write(usual);
            rest.chunks_exact_mut(4).take(found.saturating_sub(9) / 4).for_each(write);
            count += found;
        };
        let (lanes, tail) = block.as_chunks::<LANE_BYTES>();
        lanes.iter().enumerate().for_each(|(index, lane)| note(index * LANE_BYTES, lane));
        note(block.len() - tail.len(), &bits::lane_at(tail, 0, marks.filler(|_| false)));
        self.count = count;
        self.suspects.clear();
        self.suspects.resize(count.div_ceil(64), 0);
        // With as many delimiters as records, none can be anywhere else.
        let ends_record = |next: &u32| block[*next as usize - 1] == marks.delimiter;
        count == records * width && self.starts[width..=count].iter().step_by(width).all(ends_record)
    }

    /// `data` starts with the block that was split, and may go on beyond it.
    pub fn test(&mut self, data: &[u8], width: usize, tests: &[FieldTest], has_nul: bool, skips_empty: bool) {
        for (field, test) in tests.iter().enumerate() {
            let quick = if has_nul { test.quick } else { test.quick.without_nul() };
            if quick != Quick::ANY_TEXT {
                quick.sift(FieldValues { sifter: self, data, field, width });
            }
            for &word in test.watched.iter().filter(|word| !skips_empty || word.length > 0) {
                FieldValues { sifter: self, data, field, width }.run(|onwards, length| word.differs(onwards, length));
            }
        }
    }

    /// Marks one field of every record.
    pub fn suspect_all(&mut self, field: usize, width: usize) {
        (field..self.count).step_by(width).for_each(|index| self.suspects[index / 64] |= 1 << (index % 64));
    }

    /// The fields that failed a test, in order: the number of each, and where it lies.
    pub fn suspects(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let indexes = self
            .suspects
            .iter()
            .enumerate()
            .flat_map(|(at, &word)| bits::positions(word).map(move |bit| 64 * at + bit));
        indexes.map(|index| (index, self.starts[index] as usize..self.starts[index + 1] as usize - 1))
    }
}

/// One field of every record.
struct FieldValues<'a> {
    sifter: &'a mut Sifter,
    data: &'a [u8],
    field: usize,
    width: usize,
}

impl Sieve for FieldValues<'_> {
    type Output = ();

    #[inline(never)]
    fn run(self, passes: impl Fn(&[u8], usize) -> bool) {
        let Sifter { starts, count, suspects } = self.sifter;
        let (starts, mut index) = (&starts[..=*count], self.field);
        while let Some(&[start, next]) = starts.get(index..index + 2) {
            if !passes(&self.data[start as usize..], (next - start - 1) as usize) {
                suspects[index / 64] |= 1 << (index % 64);
            }
            index += self.width;
        }
    }
}
