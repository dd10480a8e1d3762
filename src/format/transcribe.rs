//! Fast ways through a block of ordinary delimited text. Each one declines what is unusual and
//! leaves it to `Text::scan`, which the property tests hold them to.

use super::bits::{self, LANE_BYTES, Lane};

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
    fn filler(self, watched: impl Fn(u8) -> bool) -> u8 {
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

/// Rewrites blocks from the file's marks to the wire's, dropping quotes and the CR of a CRLF.
/// It takes two passes, since reading bytes back just after storing them singly stalls the processor.
#[derive(Default)]
pub struct Transcriber {
    /// The block with the wire's marks, and for each of its lanes the bytes to drop.
    translated: Vec<u8>,
    dropped: Vec<u64>,
    output: Vec<u8>,
    written: usize,
}

impl Transcriber {
    pub fn output(&self) -> &[u8] {
        &self.output[..self.written]
    }

    /// `block` is whole records. Returns false for a quote in the middle of a field, a lone CR, or
    /// a value that holds one of the wire's marks.
    pub fn run(&mut self, block: &[u8], from: Marks, quote: Option<u8>, to: Marks) -> bool {
        // The slack lets every copy be a whole lane.
        for buffer in [&mut self.translated, &mut self.output] {
            buffer.resize(buffer.len().max(block.len() + 3 * LANE_BYTES), 0);
        }
        self.dropped.clear();
        let is_ordinary = self.translate(block, from, quote, to);
        if is_ordinary {
            self.compact(block.len());
        }
        is_ordinary
    }

    fn translate(&mut self, block: &[u8], from: Marks, quote: Option<u8>, to: Marks) -> bool {
        let keeps_marks = (from.separator, from.delimiter) == (to.separator, to.delimiter);
        let is_new_mark = |byte: u8| !keeps_marks & ((byte == to.separator) | (byte == to.delimiter));
        let is_return = |byte: u8| (from.delimiter == b'\n') & (byte == b'\r');
        let has_returns = bits::any_byte(block, |byte| is_new_mark(byte) | is_return(byte));
        if has_returns && bits::any_byte(block, is_new_mark) {
            return false;
        }
        let filler = from.filler(|byte| Some(byte) == quote);
        let mut open = false;
        // What the last byte of the lane before was. A block starts as if after a mark.
        let (mut after_mark, mut after_closing, mut after_return) = (1, 0, 0);
        for base in (0..block.len()).step_by(LANE_BYTES) {
            let lane = bits::lane_at(block, base, filler);
            let quotes = quote.map_or(0, |quote| bits::mask(&lane, |byte| byte == quote));
            let marks = bits::mask(&lane, |byte| (byte == from.separator) | (byte == from.delimiter));
            let inside = bits::between_quotes(quotes, &mut open);
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let follows_closing = closing << 1 | after_closing;
            let mut returns = 0;
            if has_returns {
                returns = bits::mask(&lane, |byte| byte == b'\r') & !inside;
                if bits::positions(returns << 1 | after_return).any(|at| lane[at] != b'\n') {
                    return false;
                }
            }
            let misplaced = (opening & !(marks << 1 | after_mark | follows_closing))
                | (follows_closing & !(marks | returns | quotes));
            if misplaced != 0 || (keeps_marks && marks & inside != 0) {
                return false;
            }
            (after_mark, after_closing, after_return) = (marks >> 63, closing >> 63, returns >> 63);
            // The second quote of a pair is data.
            self.dropped.push((quotes & !(opening & follows_closing)) | returns);

            let translated: &mut Lane = self.translated[base..].first_chunk_mut().expect("there is slack");
            for (translated, &byte) in translated.iter_mut().zip(&lane) {
                let byte_or_separator = if byte == from.separator { to.separator } else { byte };
                *translated = if byte == from.delimiter { to.delimiter } else { byte_or_separator };
            }
            for at in bits::positions(marks & inside) {
                translated[at] = lane[at];
            }
        }
        !open
    }

    fn compact(&mut self, length: usize) {
        let mut written = 0;
        for (index, &dropped) in self.dropped.iter().enumerate() {
            let from: &[u8; 2 * LANE_BYTES] =
                self.translated[index * LANE_BYTES..].first_chunk().expect("there is slack");
            let to: &mut [u8; 2 * LANE_BYTES] = self.output[written..].first_chunk_mut().expect("there is slack");
            to[..LANE_BYTES].copy_from_slice(&from[..LANE_BYTES]);
            // Each dropped byte moves the rest of the lane down by one more.
            let mut shift = 0;
            for at in bits::positions(dropped) {
                to[(at - shift) % LANE_BYTES..][..LANE_BYTES].copy_from_slice(&from[at + 1..][..LANE_BYTES]);
                shift += 1;
            }
            written += LANE_BYTES - shift;
        }
        self.written = written - (self.dropped.len() * LANE_BYTES - length);
    }
}
