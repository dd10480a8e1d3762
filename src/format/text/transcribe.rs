//! A fast way to unquote a block of ordinary delimited text. It declines what is unusual and leaves
//! that to `Text::scan`, which the property tests hold it to.

use super::census::Marks;
use super::syntax::Text;
use crate::bits::{self, LANE_BYTES, Lane};
use crate::format::writer::NULL;

/// Rewrites blocks from the file's marks to the wire's, dropping quotes and the CR of a CRLF.
/// It takes two passes, since reading bytes back just after storing them singly stalls the processor.
#[derive(Default)]
pub struct Transcriber {
    /// The block with the wire's marks, and for each of its lanes the bytes to drop.
    translated: Vec<u8>,
    dropped: Vec<u64>,
    /// For each lane, the marks that end a field.
    field_ends: Vec<u64>,
    /// The places of escaped bytes and what each stands for, and those of `\N` in the current lane.
    decoded: Vec<(usize, u8)>,
    nulls: Vec<usize>,
    output: Vec<u8>,
    written: usize,
}

impl Transcriber {
    pub fn output(&self) -> &[u8] {
        &self.output[..self.written]
    }

    /// The output, and some bytes of no meaning after it.
    pub fn output_with_slack(&self) -> &[u8] {
        &self.output
    }

    /// `block` is whole records. Returns false for a quote in the middle of a field, a lone CR, a rare
    /// escape, or a value that holds one of the wire's marks.
    pub fn run(&mut self, block: &[u8], text: &Text, to: Marks) -> bool {
        let Some((separator, delimiter)) = text.single_bytes() else { return self.shorten_marks(block, text, to) };
        // The slack lets every copy be a whole lane.
        for buffer in [&mut self.translated, &mut self.output] {
            buffer.resize(buffer.len().max(block.len() + 3 * LANE_BYTES), 0);
        }
        self.dropped.clear();
        self.field_ends.clear();
        let is_ordinary = self.translate(block, text, Marks { separator, delimiter }, to).is_some();
        if is_ordinary {
            self.compact(block.len());
        }
        is_ordinary
    }

    /// For each field of the last block, whether it stood in quotes.
    pub fn quoted_fields(&self, block: &[u8], text: &Text) -> Vec<bool> {
        let lanes = self.field_ends.iter().enumerate();
        let starts = lanes.flat_map(|(lane, &ends)| bits::positions(ends).map(move |at| lane * LANE_BYTES + at + 1));
        std::iter::once(0).chain(starts).map(|start| block.get(start).copied() == text.quote).collect()
    }

    /// For a separator or delimiter of several bytes, in text without quotes or escapes.
    fn shorten_marks(&mut self, mut block: &[u8], text: &Text, to: Marks) -> bool {
        let is_special =
            |byte: u8| [Some(to.separator), Some(to.delimiter), text.quote, text.escape].contains(&Some(byte));
        if bits::any_byte(block, is_special) {
            return false;
        }
        self.output.clear();
        self.field_ends.clear();
        while let Some(end) = bits::find(block, &text.delimiter) {
            let mut line = &block[..end];
            while let Some(shorter) = line.strip_suffix(b"\r").filter(|_| text.drops_returns()) {
                line = shorter;
            }
            while let Some(at) = bits::find(line, &text.separator) {
                bits::append(&mut self.output, &line[..at]);
                self.output.push(to.separator);
                line = &line[at + text.separator.len()..];
            }
            bits::append(&mut self.output, line);
            self.output.push(to.delimiter);
            block = &block[end + text.delimiter.len()..];
        }
        self.written = self.output.len();
        true
    }

    /// Finds the escapes in the lane at `base`. Gives the escape bytes to drop, and the bytes that they protect.
    fn decode_escapes(
        &mut self,
        block: &[u8],
        base: usize,
        escapes: u64,
        text: &Text,
        to: Marks,
    ) -> Option<(u64, u64)> {
        let is_mark = |byte: u8| byte == text.separator[0] || byte == text.delimiter[0];
        let is_protected = |decoded: &[(usize, u8)], at: usize| decoded.last().is_some_and(|&(last, _)| last == at);
        let (mut dropped, mut protected) = (0, u64::from(is_protected(&self.decoded, base)));
        for place in bits::positions(escapes) {
            let at = base + place;
            if is_protected(&self.decoded, at) {
                continue;
            }
            let starts_field = at == 0 || (is_mark(block[at - 1]) && !is_protected(&self.decoded, at - 1));
            let after = &block[at + 1..];
            let (byte, length) = text.decode_escape(after);
            if block[at..].starts_with(NULL) {
                // NULL stays as it is. Inside quotes it would be part of a longer value.
                let is_null = starts_field && after.get(1).is_some_and(|&next| is_mark(next));
                self.nulls.push(at);
                is_null.then_some(())?;
                continue;
            }
            // Text that unescapes to `\N` needs another wire.
            let may_look_like_null = byte == b'N' || (byte == b'\\' && after.get(1) == Some(&b'N'));
            // `\.` may be PostgreSQL's end mark.
            (length == 1 && byte != b'.' && byte != to.separator && byte != to.delimiter && !may_look_like_null)
                .then_some(())?;
            self.decoded.push((at + 1, byte));
            (dropped, protected) = (dropped | 1 << place, protected | 2 << place);
        }
        Some((dropped, protected))
    }

    fn translate(&mut self, block: &[u8], text: &Text, from: Marks, to: Marks) -> Option<()> {
        let (quote, drops_returns) = (text.quote, text.drops_returns());
        let escape = text.escape.filter(|&escape| bits::any_byte(block, |byte| byte == escape));
        self.decoded.clear();
        self.nulls.clear();
        let keeps_marks = (from.separator, from.delimiter) == (to.separator, to.delimiter);
        let is_new_mark = |byte: u8| !keeps_marks & ((byte == to.separator) | (byte == to.delimiter));
        let is_return = |byte: u8| drops_returns & (byte == b'\r');
        let has_returns = bits::any_byte(block, |byte| is_new_mark(byte) | is_return(byte));
        if has_returns && bits::any_byte(block, is_new_mark) {
            return None;
        }
        let filler = from.filler(|byte| Some(byte) == quote || Some(byte) == escape);
        let mut open = false;
        // What the last byte of the lane before was. A block starts as if after a mark.
        let (mut after_mark, mut after_closing, mut after_return) = (1, 0, 0);
        for base in (0..block.len()).step_by(LANE_BYTES) {
            let lane = bits::lane_at(block, base, filler);
            let (escapes, protected) = match escape {
                Some(escape) => self.decode_escapes(block, base, bits::mask(&lane, |byte| byte == escape), text, to)?,
                None => (0, 0),
            };
            let quotes = quote.map_or(0, |quote| bits::mask(&lane, |byte| byte == quote)) & !protected;
            let marks = bits::mask(&lane, |byte| (byte == from.separator) | (byte == from.delimiter)) & !protected;
            let inside = bits::between_quotes(quotes, &mut open);
            if escape.is_some() {
                self.nulls.drain(..).all(|at| inside >> (at - base) & 1 == 0).then_some(())?;
            }
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let follows_closing = closing << 1 | after_closing;
            let mut returns = 0;
            if has_returns {
                returns = bits::mask(&lane, |byte| byte == b'\r') & !inside & !protected;
                if bits::positions(returns << 1 | after_return).any(|at| lane[at] != b'\n') {
                    return None;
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
                return None;
            }
            (after_mark, after_closing, after_return) = (marks >> 63, closing >> 63, returns >> 63);
            // The second quote of a pair is data.
            self.dropped.push((quotes & !(opening & follows_closing)) | returns | escapes);
            self.field_ends.push(marks & !inside);

            let translated: &mut Lane = self.translated[base..].first_chunk_mut().expect("there is slack");
            for (translated, &byte) in translated.iter_mut().zip(&lane) {
                let byte_or_separator = if byte == from.separator { to.separator } else { byte };
                *translated = if byte == from.delimiter { to.delimiter } else { byte_or_separator };
            }
            for at in bits::positions(marks & inside) {
                translated[at] = lane[at];
            }
        }
        self.decoded.iter().for_each(|&(at, byte)| self.translated[at] = byte);
        (!open).then_some(())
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
