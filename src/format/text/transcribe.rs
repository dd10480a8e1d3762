//! A fast way to unquote a block of ordinary delimited text. It declines what is unusual and leaves
//! that to `Text::scan`, which the property tests hold it to.

use super::census::Marks;
use crate::bits::{self, LANE_BYTES, Lane};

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
            // A quote may open only after a mark or a closing quote, and close only before a mark, a CR
            // or a quote. Shifting a mask by one lines each byte up with the one before it:
            //
            //     bytes            a , " x " " y " , b " c
            //     opening          . . 1 . . 1 . . . . 1 .
            //     marks << 1       . . 1 . . . . . . 1 . .
            //     follows_closing  . . . . . 1 . . 1 . . .
            //     misplaced        . . . . . . . . . . 1 .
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
