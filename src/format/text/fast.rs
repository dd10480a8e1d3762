//! The fast way through a stretch of ordinary records. It declines whatever is unusual or bad and leaves
//! that to the encoder's field-by-field path, which the property tests hold it to.

use super::census::{Census, Marks, census, has_width};
use super::meaning::Nulls;
use super::repeated_header::may_repeat;
use super::sift::{Sifter, Test, Word};
use super::split::Split;
use super::syntax::{Doubts, Text};
use super::transcribe::Transcriber;
use crate::bits;
use crate::format::block::{Checks, Depth, as_utf8};
use crate::format::writer::{Destination, NULL, RecordWriter};
use crate::value::Input;

pub struct FastPath<'a> {
    text: &'a Text,
    /// Fields that feed a column; 0 if unknown.
    width: usize,
    checks: Checks<'a>,
    pub doubts: Doubts,
    /// Whether any value needs a look.
    pub sifts: bool,
    pub is_usable: bool,
    transcriber: Transcriber,
    split: Split,
    sifter: Sifter,
}

/// The records that were taken from the front of a stretch.
pub struct Taken {
    pub length: usize,
    pub records: u64,
    /// Nothing was written, since they can go as they lie.
    pub is_verbatim: bool,
}

impl<'a> FastPath<'a> {
    pub fn new(
        text: &'a Text,
        width: usize,
        checks: Checks<'a>,
        writer: &RecordWriter<'_>,
        nulls: &Nulls<'_>,
    ) -> FastPath<'a> {
        let fields = &writer.destinations[..width];
        let has_nulls = !text.nulls.is_empty() || text.bare_null().is_some();
        let sifts = has_nulls || writer.has_values_from_name() || fields.iter().any(|field| field.rule.is_some());
        let mut sifter = Sifter::default();
        for (field, destination) in fields.iter().enumerate().filter(|_| sifts) {
            tests_for(destination, nulls).for_each(|test| sifter.add(field, test));
        }
        let wire = writer.wire;
        FastPath {
            text,
            width,
            checks,
            doubts: text.doubts.under(&checks.columns.stated),
            sifts: sifts && width > 0,
            is_usable: !(text.trim_space || text.trim_quotes || wire.pads || wire.is_json() || (sifts && width == 0)),
            transcriber: Transcriber::default(),
            split: Split::default(),
            sifter,
        }
    }

    /// The fields of a record, with the empty one after a trailing separator.
    fn padded_width(&self) -> usize {
        self.width + usize::from(self.text.trailing_separator)
    }

    /// Takes the whole records in `data[..length]`, or those before one with a wrong width or a bad value.
    /// Before it writes anything it writes `unwritten`, the bytes before them that could have gone as they lie.
    pub fn take(
        &mut self,
        data: &[u8],
        length: usize,
        unwritten: &[u8],
        writer: &mut RecordWriter<'_>,
        nulls: &mut Nulls<'_>,
    ) -> Option<Taken> {
        let (text, block, width) = (self.text, &data[..length], self.padded_width());
        let to = Marks { separator: writer.wire.separator[0], delimiter: writer.wire.delimiter[0] };
        let may_lie = self.may_lie(block, writer);
        let mut count = |plain: &[u8], forbidden: [Option<u8>; 2]| {
            let mut census = if self.sifts { self.split.run(plain, to)? } else { census(plain, to) };
            forbidden.into_iter().flatten().all(|byte| !census.holds(plain, byte)).then_some(())?;
            if self.sifts {
                self.split.keep_even(plain, to, width, &mut census)?;
            }
            let is_unfit = census.is_irregular
                || (text.trailing_separator && census.lacks_padding)
                || (census.is_beyond_ascii && self.checks.utf8 && as_utf8(plain).is_none());
            (!is_unfit).then_some(census)
        };
        let as_it_lies = may_lie.then(|| count(block, [text.quote, text.escape])).flatten();
        let (census, lies) = match as_it_lies {
            Some(census) => (census, true),
            None => {
                writer.wire.single_bytes()?;
                self.transcriber.run(block, text, to).then_some(())?;
                (count(self.transcriber.output(), [None, None])?, false)
            }
        };
        let plain = if lies { block } else { self.transcriber.output() };
        // Without its quotes, an empty last value looks like a trailing separator.
        let counts_fields = self.checks.depth != Depth::Quick || (text.trailing_separator && !lies);
        if may_repeat(text, block)
            || self.raises_doubt(block, lies.then_some(&census))
            || (!self.sifts && counts_fields && self.width > 0 && !has_width(plain, to, width))
        {
            return None;
        }

        let start = writer.begin();
        let mut splice = Splice { plain, unwritten, copied: None };
        let (mut records, mut end) = (census.records, plain.len());
        if self.sifts {
            let onwards = if lies { data } else { self.transcriber.output_with_slack() };
            let skips_empty = nulls.ignores_bare_empties() && (lies || !self.transcriber.has_quoted_empty);
            self.sifter.test(onwards, &self.split, &census, width, skips_empty);
            if writer.has_values_from_name() {
                self.sifter.suspect_all(&self.split, self.width - 1, width);
            }
            let quoted = Some(block).filter(|_| !lies && text.quote.is_some());
            while let Err(index) = self.mend(&mut splice, quoted, to, writer, nulls) {
                writer.undo(start);
                (splice.copied, self.split.count) = (None, index - index % width);
            }
            (records, end) = ((self.split.count / width) as u64, self.split.length());
        }
        let length = match () {
            () if end == plain.len() => Some(length),
            () if lies => Some(end),
            () => self.transcriber.origin(end),
        };
        let Some(length @ 1..) = length else {
            writer.undo(start);
            return None;
        };
        let is_verbatim = lies && splice.copied.is_none();
        if !is_verbatim {
            splice.copy_to(end, &mut writer.output);
        }
        Some(Taken { length, records, is_verbatim })
    }

    fn may_lie(&self, block: &[u8], writer: &RecordWriter<'_>) -> bool {
        let text = self.text;
        // A look at both ends spares most blocks that need rewriting a pass.
        let is_early = |byte: u8| bits::find_any(&block[..block.len().min(256)], [byte]).is_some();
        let needs_rewriting =
            text.quote.or(text.escape).is_some_and(is_early) || (text.delimiter == b"\n" && block.ends_with(b"\r\n"));
        !needs_rewriting
            && match (writer.wire.level, &text.separator[..], &text.delimiter[..]) {
                (0, [_], [_]) => true,
                (0, _, [_]) => !text.trailing_separator && self.checks.depth == Depth::Quick && !self.sifts,
                _ => false,
            }
    }

    /// `census` is given if it was taken of this very block.
    fn raises_doubt(&self, block: &[u8], census: Option<&Census>) -> bool {
        let text = self.text;
        let starts_field =
            |at: usize| at == 0 || [&text.separator, &text.delimiter].iter().any(|mark| block[..at].ends_with(mark));
        let next_quote = |from: usize| bits::find_any(&block[from..], [b'"']).map(|at| from + at);
        let opens_quotes = || {
            let mut quotes = std::iter::successors(next_quote(0), |at| next_quote(at + 1));
            quotes.any(|at| {
                starts_field(at) && (text.closing_quote(block, at).is_none() || text.needs_its_quotes(block, at))
            })
        };
        let has_either = || match census {
            Some(census) => census.has_backslash || census.has_quote,
            None => bits::any_byte(block, |byte| (byte == b'\\') | (byte == b'"')),
        };
        (self.doubts.escapes || self.doubts.quotes)
            && has_either()
            && ((self.doubts.escapes && text.has_doubtful_escape(block)) || (self.doubts.quotes && opens_quotes()))
    }

    /// Spells each suspect value anew, and leaves its neighbours alone. `quoted` is the block with its quotes.
    /// The error is the number of a field that needs the slow path.
    fn mend(
        &self,
        splice: &mut Splice<'_>,
        quoted: Option<&[u8]>,
        to: Marks,
        writer: &mut RecordWriter<'_>,
        nulls: &mut Nulls<'_>,
    ) -> Result<(), usize> {
        let width = self.padded_width();
        for index in self.sifter.suspects().take_while(|&index| index < self.split.count) {
            let (field, span) = ((index as u32 % width as u32) as usize, self.split.span(index));
            let value = &splice.plain[span.clone()];
            let first_byte = || quoted?.get(self.transcriber.origin(span.start)?).copied();
            let is_quoted = || first_byte().is_some_and(|byte| Some(byte) == self.text.quote);
            let destination = &writer.destinations[field];
            let is_null = nulls.is_null(value, false, is_quoted, Some(destination)).map_err(|_| index)?;
            let ends_fields = writer.has_values_from_name() && field + 1 == self.width;
            let is_as_written = match is_null {
                true => value == NULL && !destination.refuses_null(),
                false => value != NULL && destination.quick().passes(&splice.plain[span.start..], value.len()),
            };
            if is_as_written && !ends_fields {
                continue;
            }
            splice.copy_to(span.start, &mut writer.output);
            writer.write_field(field, if is_null { Input::Null } else { Input::Text(value) }).map_err(|_| index)?;
            if ends_fields {
                writer.output.push(to.separator);
                writer.push_all_from_name().map_err(|_| index)?;
                writer.output.pop();
            }
            // A record that would end in a CR, or be blank, needs another wire.
            if writer.output.ends_with(b"\r") || (self.width == 1 && !is_null && value.trim_ascii().is_empty()) {
                return Err(index);
            }
            splice.copied = Some(span.end);
        }
        Ok(())
    }
}

fn tests_for(destination: &Destination, nulls: &Nulls<'_>) -> impl Iterator<Item = Test> {
    let (quick, watched) = (destination.quick(), nulls.watched(destination));
    let takes_null = !watched.contains(&NULL);
    let could_pass = move |word: &&[u8]| quick.passes(&[word, &[b'\n'; 16][..]].concat(), word.len());
    let words = watched.into_iter().filter(could_pass).map(|word| Test::IsNot(Word::new(word)));
    std::iter::once(Test::Fits { quick, takes_null }).chain(words)
}

/// Copies a block to the output around the values that are replaced.
struct Splice<'a> {
    plain: &'a [u8],
    unwritten: &'a [u8],
    /// `None` while nothing has been written.
    copied: Option<usize>,
}

impl Splice<'_> {
    #[inline(always)]
    fn copy_to(&mut self, end: usize, output: &mut Vec<u8>) {
        if self.copied.is_none() {
            output.extend_from_slice(self.unwritten);
        }
        let start = self.copied.unwrap_or(0);
        bits::append_front(output, &self.plain[start..], end - start);
        self.copied = Some(end);
    }
}
