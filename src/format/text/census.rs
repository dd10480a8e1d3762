//! Taking stock of a block of plain text in one pass, to see whether it can go as it lies.

use super::places::ROW_BYTES;
use crate::bits::{self, LANE_BYTES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Marks {
    pub separator: u8,
    pub delimiter: u8,
}

#[derive(Clone, Copy, Default)]
pub struct Census {
    pub records: u64,
    /// A blank line, or a CR before an LF.
    pub is_irregular: bool,
    /// Some record does not end in the separator.
    pub lacks_padding: bool,
    pub is_beyond_ascii: bool,
    pub has_quote: bool,
    pub has_backslash: bool,
    pub has_nul: bool,
}

impl Census {
    /// Whether the block that was counted holds a byte.
    pub fn holds(&self, block: &[u8], wanted: u8) -> bool {
        match wanted {
            b'"' => self.has_quote,
            b'\\' => self.has_backslash,
            _ => bits::any_byte(block, |byte| byte == wanted),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, tally: &Tally) {
        self.records += u64::from(tally.delimiters.iter().map(|&count| u16::from(count)).sum::<u16>());
        self.is_beyond_ascii |= bits::any_byte(&tally.all_bits, |bits| bits >= 0x80);
        self.has_quote |= bits::any_byte(&tally.quotes, |flag| flag != 0);
        self.has_backslash |= bits::any_byte(&tally.backslashes, |flag| flag != 0);
        self.has_nul |= bits::any_byte(&tally.lowest, |byte| byte == 0);
    }
}

/// What was seen at each place in a row, so that a whole row is noted at once.
pub struct Tally {
    delimiters: [u8; ROW_BYTES],
    quotes: [u8; ROW_BYTES],
    backslashes: [u8; ROW_BYTES],
    all_bits: [u8; ROW_BYTES],
    lowest: [u8; ROW_BYTES],
}

impl Tally {
    /// With more rows, a count could overflow.
    const ROWS_MAX: usize = u8::MAX as usize;

    pub const EMPTY: Tally = {
        let zeros = [0; ROW_BYTES];
        Tally { delimiters: zeros, quotes: zeros, backslashes: zeros, all_bits: zeros, lowest: [u8::MAX; ROW_BYTES] }
    };

    #[inline(always)]
    pub fn note(&mut self, place: usize, byte: u8, delimiter: u8) {
        self.delimiters[place] += u8::from(byte == delimiter);
        self.quotes[place] |= flag(byte == b'"');
        self.backslashes[place] |= flag(byte == b'\\');
        self.all_bits[place] |= byte;
        self.lowest[place] = self.lowest[place].min(byte);
    }
}

/// All ones for true, which is what a comparison of many bytes gives anyway.
#[inline(always)]
fn flag(is_so: bool) -> u8 {
    if is_so { u8::MAX } else { 0 }
}

/// Takes stock of `block`, which ends in a delimiter.
pub fn census(block: &[u8], marks: Marks) -> Census {
    // Each byte is seen beside the one before it. The first has none, and stands in the row with the last ones.
    let (rows, tail) = block[1..].as_chunks::<ROW_BYTES>();
    let (rows_before, tail_before) = block[..block.len() - 1].as_chunks::<ROW_BYTES>();
    let [mut last, mut last_before] = [[marks.filler(|_| false); ROW_BYTES]; 2];
    last[1..][..tail.len()].copy_from_slice(tail);
    last_before[1..][..tail.len()].copy_from_slice(tail_before);
    (last[0], last_before[0]) = (block[0], marks.delimiter);

    let mut census = Census::default();
    let runs = rows.chunks(Tally::ROWS_MAX).zip(rows_before.chunks(Tally::ROWS_MAX));
    for (rows, rows_before) in runs.chain([(&[last][..], &[last_before][..])]) {
        count_rows(rows, rows_before, marks, &mut census);
    }
    census
}

fn count_rows(rows: &[[u8; ROW_BYTES]], rows_before: &[[u8; ROW_BYTES]], marks: Marks, census: &mut Census) {
    let (Marks { separator, delimiter }, carriage_return) = (marks, marks.carriage_return());
    bits::widened(
        #[inline(always)]
        move || {
            let (mut tally, mut odd, mut unpadded) = (Tally::EMPTY, [0; ROW_BYTES], [0; ROW_BYTES]);
            for (&row, &row_before) in rows.iter().zip(rows_before) {
                for place in 0..ROW_BYTES {
                    let (is_end, before) = (row[place] == delimiter, row_before[place]);
                    tally.note(place, row[place], delimiter);
                    odd[place] |= flag(is_end & ((before == delimiter) | (before == carriage_return)));
                    unpadded[place] |= flag(is_end & (before != separator));
                }
            }
            census.add(&tally);
            census.is_irregular |= bits::any_byte(&odd, |flag| flag != 0);
            census.lacks_padding |= bits::any_byte(&unpadded, |flag| flag != 0);
        },
    );
}

impl Marks {
    /// The byte that must not end a record. Under another delimiter than LF a CR may, so it is that delimiter.
    pub fn carriage_return(self) -> u8 {
        if self.delimiter == b'\n' { b'\r' } else { self.delimiter }
    }

    /// A byte with no meaning, to fill a short group with.
    pub fn filler(self, watched: impl Fn(u8) -> bool) -> u8 {
        (b'a'..)
            .find(|&byte| byte != self.separator && byte != self.delimiter && !watched(byte))
            .expect("few are taken")
    }
}

/// Whether every record of an unquoted block has `width` fields.
pub fn has_width(block: &[u8], marks: Marks, width: usize) -> bool {
    let filler = marks.filler(|_| false);
    let mut separators_seen = 0;
    for base in (0..block.len()).step_by(LANE_BYTES) {
        let lane = bits::lane_at(block, base, filler);
        let mut separators = bits::mask(&lane, |byte| byte == marks.separator);
        for end in bits::positions(bits::mask(&lane, |byte| byte == marks.delimiter)) {
            let before = (1 << end) - 1;
            if separators_seen + (separators & before).count_ones() as usize + 1 != width {
                return false;
            }
            separators &= !before;
            separators_seen = 0;
        }
        separators_seen += separators.count_ones() as usize;
    }
    true
}
