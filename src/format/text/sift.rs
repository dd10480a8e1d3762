//! The fast way to check every value in a stretch that was split. The fields that are held to one test go through it
//! together, a batch at a glance. Only a batch that this leaves in doubt is tested value by value.

use super::census::Census;
use super::split::{Split, Starts};
use crate::bits::{self, ONES, word_at};
use crate::format::writer::NULL;
use crate::value::{Front, Glance, Quick, Sieve};

/// How many values are glanced at together.
const BATCH: usize = 8;

/// Bytes that any 16-bit place lies well within, so that reading a value needs no check of bounds.
pub type Window = [u8; (1 << 16) + 32];

/// What the values of a field are held to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Fits {
        quick: Quick,
        /// Whether `\N` may stay as it is.
        takes_null: bool,
    },
    /// For a word that fits, but may mean NULL.
    IsNot(Word),
}

/// A word's length, and its first eight bytes without their case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word {
    length: u64,
    mask: u64,
    start: u64,
    has_backslash: bool,
}

/// Setting this bit turns a capital into its small letter. What else it confuses only costs a closer look.
const CASE_BITS: u64 = ONES * 0x20;

impl Word {
    pub fn new(word: &[u8]) -> Word {
        let byte_or_zero = |of: &dyn Fn(u8) -> u8| {
            u64::from_le_bytes(std::array::from_fn(|at| word.get(at).map_or(0, |&byte| of(byte))))
        };
        let mask = byte_or_zero(&|_| 0xff);
        Word {
            length: word.len() as u64,
            mask,
            start: (byte_or_zero(&|byte| byte) | CASE_BITS) & mask,
            has_backslash: word.contains(&b'\\'),
        }
    }

    #[inline(always)]
    fn may_be(self, start: u64, length: u64) -> bool {
        (((start | CASE_BITS) & self.mask) ^ self.start) | (length ^ self.length) == 0
    }
}

/// The fields that share a test.
struct Group {
    test: Test,
    per_record: usize,
    /// Their numbers in a stretch, for as many records as have been needed.
    indexes: Vec<u16>,
}

#[derive(Default)]
pub struct Sifter {
    groups: Vec<Group>,
    /// For each batch of the current group, whether a glance has left it in doubt.
    doubted: Vec<bool>,
    /// One bit for each field that needs a closer look.
    suspects: Vec<u64>,
    /// For a stretch that has too few bytes after it to be a `Window`.
    copy: Vec<u8>,
}

impl Sifter {
    /// Fields are added in their order.
    pub fn add(&mut self, field: usize, test: Test) {
        let known = self.groups.iter().position(|group| group.test == test);
        self.groups.extend(known.is_none().then(|| Group { test, per_record: 0, indexes: Vec::new() }));
        let place = known.unwrap_or(self.groups.len() - 1);
        self.groups[place].per_record += 1;
        self.groups[place].indexes.push(field as u16);
    }

    /// `data` starts with the stretch, whose records have `width` fields, and may go on beyond it.
    pub fn test(&mut self, data: &[u8], split: &Split, census: &Census, width: usize, skips_empty: bool) {
        let Sifter { groups, doubted, suspects, copy } = self;
        let starts = split.starts();
        let window = data.first_chunk().unwrap_or_else(|| {
            if copy.is_empty() {
                *copy = vec![0; size_of::<Window>()];
            }
            let stretch = &data[..split.length()];
            copy[..stretch.len()].copy_from_slice(stretch);
            copy.first_chunk().expect("it has that size")
        });
        suspects.clear();
        suspects.resize(split.count.div_ceil(64), 0);
        for Group { test, per_record, indexes } in groups {
            let count = (*per_record * census.records as usize).next_multiple_of(BATCH);
            while indexes.len() < count {
                indexes.push(indexes[indexes.len() - *per_record].saturating_add(width as u16));
            }
            // The last batch is filled up with what lies past the stretch.
            let batches = indexes[..count].as_chunks().0;
            let mut values =
                Values { batches, doubted, starts, count: split.count, window, takes_null: false, suspects };
            match *test {
                Test::Fits { quick, takes_null } => {
                    let quick = if census.has_nul { quick } else { quick.without_nul() };
                    if quick != Quick::ANY_TEXT {
                        values.takes_null = takes_null;
                        quick.glance(&mut values);
                        quick.sift(values);
                    }
                }
                Test::IsNot(word) if (skips_empty && word.length == 0) => {}
                Test::IsNot(word) if word.has_backslash && !census.has_backslash => {}
                Test::IsNot(word) => {
                    Glance::run(&mut values, move |front, length| u64::from(word.may_be(word_at(front, 0), length)));
                    values.run(|onwards, length| !word.may_be(word_at(onwards, 0), length as u64));
                }
            }
        }
    }

    /// Marks one field of every record.
    pub fn suspect_all(&mut self, split: &Split, field: usize, width: usize) {
        (field..split.count).step_by(width).for_each(|index| self.suspects[index / 64] |= 1 << (index % 64));
    }

    /// The numbers of the fields that failed a test, in order.
    pub fn suspects(&self) -> impl Iterator<Item = usize> {
        self.suspects.iter().enumerate().flat_map(|(at, &word)| bits::positions(word).map(move |bit| 64 * at + bit))
    }
}

/// The values of one group.
struct Values<'a> {
    batches: &'a [[u16; BATCH]],
    doubted: &'a mut Vec<bool>,
    starts: &'a Starts,
    count: usize,
    window: &'a Window,
    takes_null: bool,
    suspects: &'a mut [u64],
}

impl Glance for &mut Values<'_> {
    #[inline(never)]
    fn run(self, doubt: impl Fn(&Front, u64) -> u64) {
        let Values { batches, starts, window, .. } = *self;
        self.doubted.resize(batches.len(), false);
        let doubted = &mut self.doubted[..];
        bits::widened(
            #[inline(always)]
            move || {
                for (batch, is_doubted) in batches.iter().zip(doubted) {
                    let (mut bounds, mut fronts, mut doubts) = ([0_u32; BATCH], [&[0; 24]; BATCH], [0; BATCH]);
                    for nth in 0..BATCH {
                        let index = usize::from(batch[nth]);
                        bounds[nth] = u32::from(starts[index]) | u32::from(starts[index + 1]) << 16;
                        fronts[nth] = window[usize::from(starts[index])..].first_chunk().expect("a window has slack");
                    }
                    for nth in 0..BATCH {
                        let length = (bounds[nth] >> 16).wrapping_sub(bounds[nth]).wrapping_sub(1) & 0xffff;
                        doubts[nth] = doubt(fronts[nth], u64::from(length));
                    }
                    *is_doubted = doubts.iter().fold(0, |all, doubt| all | doubt) != 0;
                }
            },
        );
    }

    fn doubt_all(self) {
        self.doubted.clear();
        self.doubted.resize(self.batches.len(), true);
    }
}

impl Sieve for Values<'_> {
    type Output = ();

    #[inline(never)]
    fn run(self, passes: impl Fn(&[u8], usize) -> bool) {
        let Values { batches, doubted, starts, count, window, takes_null, suspects, .. } = self;
        if !doubted.iter().fold(false, |any, is_doubted| any | is_doubted) {
            return;
        }
        for (batch, _) in batches.iter().zip(doubted).filter(|(_, is_doubted)| **is_doubted) {
            for index in batch.iter().map(|&index| usize::from(index)).filter(|&index| index < count) {
                let (start, next) = (usize::from(starts[index]), usize::from(starts[index + 1]));
                let (onwards, length) = (&window[start..], next - start - 1);
                if !(passes(onwards, length) || (takes_null && length == NULL.len() && onwards.starts_with(NULL))) {
                    suspects[index / 64] |= 1 << (index % 64);
                }
            }
        }
    }
}
