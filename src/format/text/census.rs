//! Taking stock of a block of plain text in one pass, to see whether it can go as it lies.

use crate::bits::{self, LANE_BYTES};

#[derive(Clone, Copy)]
pub struct Marks {
    pub separator: u8,
    pub delimiter: u8,
}

#[derive(Default)]
pub struct Census {
    pub records: u64,
    pub ending_in_separator: u64,
    /// A blank line, a CR before an LF, or one of the bytes to watch for.
    pub irregular: bool,
    pub ascii: bool,
}

/// Takes stock of `block`, which ends in a delimiter, in one pass.
pub fn census(block: &[u8], marks: Marks, watch: [Option<u8>; 2]) -> Census {
    match watch {
        [None, None] => census_of(block, marks, |_| false),
        [Some(only), None] | [None, Some(only)] => census_of(block, marks, |byte| byte == only),
        [Some(one), Some(other)] => census_of(block, marks, |byte| (byte == one) | (byte == other)),
    }
}

#[inline(always)]
fn census_of(block: &[u8], marks: Marks, watched: impl Fn(u8) -> bool) -> Census {
    const WIDTH: usize = 16;
    let Marks { separator, delimiter } = marks;
    let carriage_return = if delimiter == b'\n' { b'\r' } else { delimiter };
    let mut census = Census { irregular: block[0] == delimiter, ascii: true, ..Census::default() };
    let (bytes, followers) = (&block[..block.len() - 1], &block[1..]);
    // One tally for each position in a group of bytes, emptied before it can overflow.
    for (bytes, followers) in bytes.chunks(WIDTH * 255).zip(followers.chunks(WIDTH * 255)) {
        let [mut ends, mut padded, mut odd, mut high] = [[0_u8; WIDTH]; 4];
        let mut note = |place: usize, byte: u8, follower: u8| {
            let at_end = follower == delimiter;
            ends[place] += u8::from(at_end);
            padded[place] += u8::from(at_end & (byte == separator));
            odd[place] |= u8::from((at_end & ((byte == delimiter) | (byte == carriage_return))) | watched(byte)) * 0xff;
            high[place] |= byte;
        };
        let ((groups, tail), (next_groups, next_tail)) = (bytes.as_chunks::<WIDTH>(), followers.as_chunks::<WIDTH>());
        for (group, next) in groups.iter().zip(next_groups) {
            for place in 0..WIDTH {
                note(place, group[place], next[place]);
            }
        }
        if !tail.is_empty() {
            let fill = |tail: &[u8]| -> [u8; WIDTH] {
                std::array::from_fn(|place| *tail.get(place).unwrap_or(&marks.filler(&watched)))
            };
            let (group, next) = (fill(tail), fill(next_tail));
            for place in 0..WIDTH {
                note(place, group[place], next[place]);
            }
        }
        census.records += ends.iter().map(|&count| u64::from(count)).sum::<u64>();
        census.ending_in_separator += padded.iter().map(|&count| u64::from(count)).sum::<u64>();
        census.irregular |= odd != [0; WIDTH];
        census.ascii &= high.is_ascii();
    }
    census
}

impl Marks {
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
