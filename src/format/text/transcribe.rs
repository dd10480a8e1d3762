//! A fast way to unquote a block of ordinary delimited text. It declines what is unusual and leaves
//! that to `Text::scan`, which the property tests hold it to.

use super::census::Marks;
use super::places::{ROW_BYTES, RUN_TILES, TILE_BYTES, Tile, for_each_run, note_places};
use super::sift::Window;
use super::syntax::Text;
use crate::bits::{self, LANE_BYTES};
use crate::format::writer::NULL;

/// Rewrites blocks from the file's marks to the wire's, dropping quotes, escapes and the CR of a CRLF.
/// It lists those special bytes first, and then copies what lies between them a lane at a time.
#[derive(Default)]
pub struct Transcriber {
    /// The place after each special byte in the current run of tiles.
    specials: Vec<u16>,
    /// For each special byte, how much had been read and written just after it.
    steps: Vec<(u32, u32)>,
    output: Vec<u8>,
    written: usize,
    /// Whether the last block held `""` as a field.
    pub has_quoted_empty: bool,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    read: usize,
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

    /// Where the field that starts at an offset of the output started in the last block.
    /// `None` under marks of several bytes.
    pub fn origin(&self, offset: usize) -> Option<usize> {
        let passed = self.steps.partition_point(|&(_, written)| (written as usize) < offset);
        let &(read, written) = self.steps.get(passed.max(1) - 1)?;
        Some(offset + (read - written) as usize)
    }

    /// `block` is whole records. Returns false for a quote in the middle of a field, a lone CR, a rare
    /// escape, or a value that holds one of the wire's marks.
    pub fn run(&mut self, block: &[u8], text: &Text, to: Marks) -> bool {
        self.steps.clear();
        self.has_quoted_empty = false;
        let Some((separator, delimiter)) = text.single_bytes() else { return self.shorten_marks(block, text, to) };
        if self.output.len() < block.len() + LANE_BYTES {
            self.output = vec![0; size_of::<Window>().max(2 * block.len())];
            self.specials = vec![0; RUN_TILES * TILE_BYTES + ROW_BYTES];
        }
        self.steps.push((0, 0));

        let from = Marks { separator, delimiter };
        let new_marks = [to.separator, to.delimiter].map(|mark| Some(mark).filter(|_| from != to));
        let special =
            [Some(b'\r'), text.quote, text.escape, new_marks[0], new_marks[1]].map(|byte| byte.unwrap_or(b'\r'));
        let Transcriber { specials, steps, output, .. } = self;
        let mut copier =
            Copier { block, text, from, to, at: Progress::default(), opened: None, has_quoted_empty: false };
        let copied = for_each_run(block, from.filler(|byte| special.contains(&byte)), |run, base| {
            let count = note_specials(run, special, specials);
            let known = steps.len();
            steps.resize(known + count, (0, 0));
            copier = copier.through(base, &specials[..count], output, &mut steps[known..])?;
            Some(())
        });
        copier.copy_to(block.len(), output);
        (self.written, self.has_quoted_empty) = (copier.at.written, copier.has_quoted_empty);
        copied.is_some() && copier.opened.is_none()
    }

    /// For a separator or delimiter of several bytes, in text without quotes or escapes.
    fn shorten_marks(&mut self, mut block: &[u8], text: &Text, to: Marks) -> bool {
        let is_special =
            |byte: u8| [Some(to.separator), Some(to.delimiter), text.quote, text.escape].contains(&Some(byte));
        if bits::any_byte(block, is_special) {
            return false;
        }
        self.output.clear();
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
}

fn note_specials(run: &[Tile], special: [u8; 5], places: &mut [u16]) -> usize {
    let [a, b, c, d, e] = special;
    bits::widened(
        #[inline(always)]
        move || {
            note_places(run, 0, places, |_, byte| (byte == a) | (byte == b) | (byte == c) | (byte == d) | (byte == e))
        },
    )
}

/// For the end of a block, where no whole lane is left.
#[cold]
#[inline(never)]
fn copy_singly(bytes: &[u8], output: &mut [u8], translate: &dyn Fn(u8) -> u8) {
    output.iter_mut().zip(bytes).for_each(|(place, &byte)| *place = translate(byte));
}

/// The state of a block that is being rewritten.
#[derive(Clone, Copy)]
struct Copier<'a> {
    block: &'a [u8],
    text: &'a Text,
    from: Marks,
    to: Marks,
    at: Progress,
    /// Within quotes, where those opened.
    opened: Option<usize>,
    has_quoted_empty: bool,
}

impl Copier<'_> {
    /// Goes on through the special bytes of the run at `base`.
    fn through(self, base: usize, specials: &[u16], output: &mut [u8], steps: &mut [(u32, u32)]) -> Option<Self> {
        bits::widened(
            #[inline(always)]
            move || {
                // A copy of its own can stay in registers.
                let mut copier = self;
                let [quote, escape] = [self.text.quote, self.text.escape].map(|byte| byte.map_or(-1, i32::from));
                let drops_returns = self.text.drops_returns();
                for (&after, step) in specials.iter().zip(steps) {
                    let at = base + usize::from(after) - 1;
                    match copier.block[at] {
                        // The byte before it has made it data.
                        _ if at < copier.at.read => {}
                        byte if i32::from(byte) == quote => copier.pass_quote(at, drops_returns, output)?,
                        byte if i32::from(byte) == escape => copier.pass_escape(at, output)?,
                        b'\r' if !drops_returns || copier.opened.is_some() => {}
                        b'\r' if copier.block.get(at + 1) == Some(&b'\n') => {
                            copier.copy_to(at, output);
                            copier.at.read += 1;
                        }
                        _ => return None,
                    }
                    *step = (copier.at.read as u32, copier.at.written as u32);
                }
                Some(copier)
            },
        )
    }

    /// Marks outside quotes become the wire's. The last lane writes past the end, where the next will overwrite it.
    #[inline(always)]
    fn copy_to(&mut self, end: usize, output: &mut [u8]) {
        let (Progress { mut read, mut written }, Copier { from, to, .. }) = (self.at, *self);
        self.at = Progress { read: end, written: written + (end - read) };
        let is_quoted = self.opened.is_some();
        let for_wire = move |byte: u8| {
            let byte_or_separator = if byte == from.separator { to.separator } else { byte };
            if byte == from.delimiter { to.delimiter } else { byte_or_separator }
        };
        while let Some(mut lane) = self.block[read..].first_chunk::<LANE_BYTES>().copied() {
            if !is_quoted {
                lane.iter_mut().for_each(|byte| *byte = for_wire(*byte));
            }
            output[written..][..LANE_BYTES].copy_from_slice(&lane);
            (read, written) = (read + LANE_BYTES, written + LANE_BYTES);
            if read >= end {
                return;
            }
        }
        copy_singly(&self.block[read..end], &mut output[written..], &move |byte| {
            if is_quoted { byte } else { for_wire(byte) }
        });
    }

    #[inline(always)]
    fn is_mark(&self, at: usize) -> bool {
        self.block.get(at).is_some_and(|&byte| (byte == self.from.separator) | (byte == self.from.delimiter))
    }

    /// Outside quotes, for a byte that has not been copied.
    #[inline(always)]
    fn starts_field(&self, at: usize) -> bool {
        at == 0 || (at > self.at.read && self.is_mark(at - 1))
    }

    /// Puts one byte in place of the next two.
    #[inline(always)]
    fn replace_pair(&mut self, byte: u8, output: &mut [u8]) {
        output[self.at.written] = byte;
        self.at = Progress { read: self.at.read + 2, written: self.at.written + 1 };
    }

    #[inline(always)]
    fn pass_quote(&mut self, at: usize, drops_returns: bool, output: &mut [u8]) -> Option<()> {
        let Some(opening) = self.opened else {
            self.starts_field(at).then_some(())?;
            self.copy_to(at, output);
            (self.opened, self.at.read) = (Some(at), at + 1);
            return Some(());
        };
        self.copy_to(at, output);
        let next = *self.block.get(at + 1)?;
        if next == self.block[at] {
            self.replace_pair(next, output);
            return Some(());
        }
        (self.opened, self.at.read) = (None, at + 1);
        self.has_quoted_empty |= opening + 1 == at;
        let holds_mark = || bits::find_any(&self.block[opening..at], [self.to.separator, self.to.delimiter]).is_some();
        let ends_field = self.is_mark(at + 1) || (drops_returns && next == b'\r');
        (ends_field && !(self.from == self.to && holds_mark())).then_some(())
    }

    #[inline(always)]
    fn pass_escape(&mut self, at: usize, output: &mut [u8]) -> Option<()> {
        if self.block[at..].starts_with(NULL) {
            // NULL stays as it is. Anywhere else it would be part of a longer value.
            return (self.opened.is_none() && self.starts_field(at) && self.is_mark(at + 2)).then_some(());
        }
        let after = Some(&self.block[at + 1..]).filter(|after| !after.is_empty())?;
        let (byte, length) = self.text.decode_escape(after);
        // Text that unescapes to `\N` needs another wire.
        let may_look_like_null = byte == b'N' || (byte == b'\\' && after.get(1) == Some(&b'N'));
        // `\.` may be PostgreSQL's end mark.
        let is_ordinary = length == 1 && ![b'.', self.to.separator, self.to.delimiter].contains(&byte);
        (is_ordinary && !may_look_like_null).then_some(())?;
        self.copy_to(at, output);
        self.replace_pair(byte, output);
        Some(())
    }
}
