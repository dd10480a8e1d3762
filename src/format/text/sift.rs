//! The fast way to check every value in a stretch of plain records: find all the field ends, and then
//! test one column at a time. Only the values that fail are looked at singly.

use std::cell::LazyCell;
use std::ops::Range;

use super::census::Marks;
use crate::bits::{self, LANE_BYTES, Lane};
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
    has_backslash: bool,
}

/// Setting this bit turns a capital into its small letter. What else it confuses only costs a closer look.
const CASE_BITS: u64 = u64::from_le_bytes([0x20; 8]);

impl Word {
    pub fn new(word: &[u8]) -> Word {
        let byte_or_zero = |of: &dyn Fn(u8) -> u8| {
            u64::from_le_bytes(std::array::from_fn(|at| word.get(at).map_or(0, |&byte| of(byte))))
        };
        let mask = byte_or_zero(&|_| 0xff);
        Word {
            length: word.len(),
            mask,
            start: (byte_or_zero(&|byte| byte) | CASE_BITS) & mask,
            has_backslash: word.contains(&b'\\'),
        }
    }

    #[inline(always)]
    fn differs(&self, onwards: &[u8], length: usize) -> bool {
        let starts_alike = onwards
            .first_chunk()
            .is_none_or(|start| (u64::from_le_bytes(*start) | CASE_BITS) & self.mask == self.start);
        !(starts_alike & (length == self.length))
    }
}

/// Places in a block fit 16 bits.
const BLOCK_BYTES_MAX: usize = u16::MAX as usize - 2 * LANE_BYTES;

/// Bytes that any 16-bit place lies well within, so that reading a value needs no check of bounds.
type Window = [u8; (1 << 16) + 32];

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

/// The set bits of each byte. Not every processor has an instruction for that.
static COUNTS: [u8; 256] = {
    let mut table = [0; 256];
    let mut mask = 0_usize;
    while mask < 256 {
        table[mask] = mask.count_ones() as u8;
        mask += 1;
    }
    table
};

#[derive(Default)]
pub struct Sifter {
    /// Where each field starts, and where one would after the last. Past `count` it holds leftovers.
    starts: Vec<u16>,
    count: usize,
    /// One bit for each field that needs a closer look.
    suspects: Vec<u64>,
    /// For a block that has too few bytes after it to be a `Window`.
    copy: Vec<u8>,
}

impl Sifter {
    /// Finds the fields of `block`. It declines a long one.
    pub fn split(&mut self, block: &[u8], marks: Marks) -> Option<()> {
        (block.len() <= BLOCK_BYTES_MAX).then_some(())?;
        self.starts.resize(self.starts.len().max(block.len() + 6 * LANE_BYTES), 0);
        let (lanes, tail) = block.as_chunks::<LANE_BYTES>();
        let count = note_starts(lanes, 0, marks, &mut self.starts[1..]);
        let last = [bits::lane_at(tail, 0, marks.filler(|_| false))];
        self.count = count + note_starts(&last, block.len() - tail.len(), marks, &mut self.starts[1 + count..]);
        self.suspects.clear();
        self.suspects.resize(self.count.div_ceil(64), 0);
        Some(())
    }

    /// Whether each of the `records` in the block that was split has `width` fields.
    pub fn has_width(&self, block: &[u8], marks: Marks, records: usize, width: usize) -> bool {
        // With as many delimiters as records, none can be anywhere else.
        let ends_record = |next: &u16| block[usize::from(*next) - 1] == marks.delimiter;
        self.count == records * width && self.starts[width..=self.count].iter().step_by(width).all(ends_record)
    }

    /// `data` starts with the block that was split, and may go on beyond it.
    pub fn test(&mut self, data: &[u8], width: usize, tests: &[FieldTest], skips_empty: bool) {
        let Sifter { starts, count, suspects, copy } = self;
        let (starts, block) = (&starts[..=*count], &data[..usize::from(starts[*count])]);
        let window = data.first_chunk().unwrap_or_else(|| {
            if copy.is_empty() {
                *copy = vec![0; size_of::<Window>()];
            }
            copy[..block.len()].copy_from_slice(block);
            copy.first_chunk().expect("it has that size")
        });
        // Few blocks hold either byte, and looking for it once spares a pass for each column.
        let holds = |wanted: u8| LazyCell::new(move || bits::any_byte(block, |byte| byte == wanted));
        let (has_nul, has_backslash) = (holds(0), holds(b'\\'));
        let may_occur = |word: &&Word| (!skips_empty || word.length > 0) && (!word.has_backslash || *has_backslash);
        for (field, test) in tests.iter().enumerate() {
            let mut words = test.watched.iter().filter(may_occur);
            let mut values = FieldValues { starts: &starts[field..], suspects, window, field, width };
            let is_plain_text = matches!(test.quick, Quick::PaddedText { .. }) && !*has_nul;
            match if is_plain_text { test.quick.without_nul() } else { test.quick } {
                Quick::ANY_TEXT => {}
                Quick::Text { bytes_max } => match words.next() {
                    Some(word) => values.run(|onwards, length| (length <= bytes_max) & word.differs(onwards, length)),
                    None => values.run(|_, length| length <= bytes_max),
                },
                quick => quick.sift(&mut values),
            }
            words.for_each(|word| values.run(|onwards, length| word.differs(onwards, length)));
        }
    }

    /// Where one field of every record lies.
    pub fn spans(&self, field: usize, width: usize) -> impl Iterator<Item = Range<usize>> {
        self.starts[field..=self.count].windows(2).step_by(width).map(|pair| pair[0] as usize..pair[1] as usize - 1)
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
        indexes.map(|index| (index, usize::from(self.starts[index])..usize::from(self.starts[index + 1]) - 1))
    }
}

/// Writes the place after each mark in `lanes`, which start at `base`, and counts the marks.
#[inline(never)]
fn note_starts(lanes: &[Lane], base: usize, marks: Marks, starts: &mut [u16]) -> usize {
    let (mut count, mut base) = (0, [base as u16; 8]);
    for lane in lanes {
        // There is room for any count that a byte can hold, so the writes need no check of bounds.
        let next: &mut [u16; 256 + 8] = starts[count..].first_chunk_mut().expect("there is slack");
        let mut found = 0_u8;
        for mask in bits::mask_bytes(lane, |byte| (byte == marks.separator) | (byte == marks.delimiter)) {
            let places: [u16; 8] = std::array::from_fn(|nth| PLACES[mask as usize][nth] + base[nth]);
            next[usize::from(found)..][..8].copy_from_slice(&places);
            (found, base) = (found + COUNTS[mask as usize], base.map(|base| base + 8));
        }
        count += usize::from(found);
    }
    count
}

/// One field of every record.
struct FieldValues<'a> {
    /// From that of the field in the first record.
    starts: &'a [u16],
    suspects: &'a mut [u64],
    window: &'a Window,
    field: usize,
    width: usize,
}

impl Sieve for &mut FieldValues<'_> {
    type Output = ();

    #[inline(never)]
    fn run(self, passes: impl Fn(&[u8], usize) -> bool) {
        let FieldValues { starts, window, field, width, .. } = *self;
        let mut at = 0;
        while at < starts.len() - 1 {
            let (start, next) = (usize::from(starts[at]), usize::from(starts[at + 1]));
            if !passes(&window[start..], next - start - 1) {
                self.suspects[(field + at) / 64] |= 1 << ((field + at) % 64);
            }
            at += width;
        }
    }
}
