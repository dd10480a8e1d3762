//! The fast way through a stretch of ordinary records. It declines whatever is unusual or bad and leaves
//! that to the encoder's field-by-field path, which the property tests hold it to.

use super::census::{Marks, census, has_width};
use super::meaning::Nulls;
use super::repeated_header::may_repeat;
use super::sift::{FieldTest, Sifter, Word};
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
    /// One for each field. Empty if no value needs a look.
    tests: Vec<FieldTest>,
    pub is_usable: bool,
    transcriber: Transcriber,
    sifter: Sifter,
}

/// A stretch that was taken.
pub struct Taken {
    pub records: u64,
    /// Nothing was written, since it can go as it lies.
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
        let test_of = |destination: &Destination| {
            let could_pass = |word: &&[u8]| destination.quick().passes(&[word, &[b'\n'; 16][..]].concat(), word.len());
            let watched = nulls.watched(destination).into_iter().filter(could_pass).map(Word::new).collect();
            FieldTest { quick: destination.quick(), watched }
        };
        let has_nulls = !text.nulls.is_empty() || text.bare_null().is_some();
        let sifts = has_nulls || writer.has_values_from_name() || fields.iter().any(|field| field.rule.is_some());
        let wire = writer.wire;
        FastPath {
            text,
            width,
            checks,
            doubts: text.doubts.under(&checks.columns.stated),
            tests: if sifts { fields.iter().map(test_of).collect() } else { Vec::new() },
            is_usable: !(text.trim_space || text.trim_quotes || wire.pads || wire.is_json() || (sifts && width == 0)),
            transcriber: Transcriber::default(),
            sifter: Sifter::default(),
        }
    }

    pub fn sifts(&self) -> bool {
        !self.tests.is_empty()
    }

    /// Takes the whole records in `data[..length]` if all are ordinary. Before it writes anything it
    /// writes `unwritten`, the bytes before them that could have gone as they lie.
    pub fn take(
        &mut self,
        data: &[u8],
        length: usize,
        unwritten: &[u8],
        writer: &mut RecordWriter<'_>,
        nulls: &mut Nulls<'_>,
    ) -> Option<Taken> {
        let (text, block) = (self.text, &data[..length]);
        let marks = |separator: &[u8], delimiter: &[u8]| Marks { separator: separator[0], delimiter: delimiter[0] };
        let to = marks(&writer.wire.separator, &writer.wire.delimiter);
        let may_lie = match (writer.wire.level, &text.separator[..], &text.delimiter[..]) {
            // A look at the first records spares most blocks that need rewriting a pass.
            _ if text
                .quote
                .or(text.escape)
                .is_some_and(|byte| bits::find_any(&block[..length.min(256)], [byte]).is_some()) =>
            {
                false
            }
            (0, [_], [_]) => true,
            (0, _, [_]) => !text.trailing_separator && self.checks.depth == Depth::Quick && !self.sifts(),
            _ => false,
        };
        // The pass with the most work goes first, since its work hides the wait for memory.
        if may_lie && self.sifts() {
            self.sifter.split(block, to)?;
        }
        let as_it_lies = may_lie.then(|| self.count(block, to, [text.quote, text.escape])).flatten();
        let records = match as_it_lies {
            Some(records) => records,
            None => {
                writer.wire.single_bytes()?;
                self.transcriber.run(block, text, to).then_some(())?;
                if self.sifts() {
                    self.sifter.split(self.transcriber.output(), to)?;
                }
                self.count(self.transcriber.output(), to, [None, None])?
            }
        };
        if may_repeat(text, block) || self.raises_doubt(block) {
            return None;
        }
        let plain = if as_it_lies.is_some() { block } else { self.transcriber.output() };
        let width = self.width + usize::from(text.trailing_separator);
        // Without its quotes, an empty last value looks like a trailing separator.
        let counts_fields = self.checks.depth != Depth::Quick || (text.trailing_separator && as_it_lies.is_none());
        let is_even = match self.sifts() {
            true => self.sifter.has_width(plain, to, records as usize, width),
            false => !counts_fields || self.width == 0 || has_width(plain, to, width),
        };
        is_even.then_some(())?;

        let start = writer.begin();
        let mut splice = Splice { plain, unwritten, copied: None };
        if self.sifts() {
            let onwards = if as_it_lies.is_some() { data } else { self.transcriber.output_with_slack() };
            self.sifter.test(onwards, width, &self.tests, as_it_lies.is_some() && nulls.ignores_bare_empties());
            if writer.has_values_from_name() {
                self.sifter.suspect_all(self.width - 1, width);
            }
            let quotes =
                as_it_lies.is_none().then_some(block).filter(|_| text.quote.is_some() && text.single_bytes().is_some());
            if self.mend(&mut splice, quotes, to, writer, nulls).is_none() {
                writer.undo(start);
                return None;
            }
        }
        let is_verbatim = as_it_lies.is_some() && splice.copied.is_none();
        if !is_verbatim {
            splice.copy_to(plain.len(), &mut writer.output);
        }
        Some(Taken { records, is_verbatim })
    }

    fn raises_doubt(&self, block: &[u8]) -> bool {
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
        (self.doubts.escapes || self.doubts.quotes)
            && bits::any_byte(block, |byte| (byte == b'\\') | (byte == b'"'))
            && ((self.doubts.escapes && text.has_doubtful_escape(block)) || (self.doubts.quotes && opens_quotes()))
    }

    /// The number of records in a block that is fit for the wire and holds no `forbidden` byte.
    fn count(&self, block: &[u8], marks: Marks, forbidden: [Option<u8>; 2]) -> Option<u64> {
        let census = census(block, marks, forbidden);
        let fit = !census.irregular
            && (!self.text.trailing_separator || census.ending_in_separator == census.records)
            && (census.ascii || !self.checks.utf8 || as_utf8(block).is_some());
        fit.then_some(census.records)
    }

    /// Spells each suspect value anew, and leaves its neighbours alone. `quoted` is the block with its quotes.
    fn mend(
        &self,
        splice: &mut Splice<'_>,
        quoted: Option<&[u8]>,
        to: Marks,
        writer: &mut RecordWriter<'_>,
        nulls: &mut Nulls<'_>,
    ) -> Option<()> {
        let width = self.width + usize::from(self.text.trailing_separator);
        let mut quoted_fields = None;
        for (index, span) in self.sifter.suspects() {
            let (field, value) = ((index as u32 % width as u32) as usize, &splice.plain[span.clone()]);
            let is_quoted = || {
                quoted.is_some_and(|block| {
                    quoted_fields.get_or_insert_with(|| self.transcriber.quoted_fields(block, self.text))[index]
                })
            };
            let destination = &writer.destinations[field];
            let is_null = nulls.is_null(value, false, is_quoted, Some(destination)).ok()?;
            let ends_fields = writer.has_values_from_name() && field + 1 == self.width;
            let is_as_written = match is_null {
                true => value == NULL && !destination.refuses_null(),
                false => value != NULL && destination.quick().passes(&splice.plain[span.start..], value.len()),
            };
            if is_as_written && !ends_fields {
                continue;
            }
            splice.copy_to(span.start, &mut writer.output);
            writer.write_field(field, if is_null { Input::Null } else { Input::Text(value) }).ok()?;
            if ends_fields {
                writer.output.push(to.separator);
                writer.push_all_from_name().ok()?;
                writer.output.pop();
            }
            // A record that would end in a CR, or be blank, needs another wire.
            (!writer.output.ends_with(b"\r") && (self.width > 1 || is_null || !value.trim_ascii().is_empty()))
                .then_some(())?;
            splice.copied = Some(span.end);
        }
        Some(())
    }
}

/// Copies a block to the output around the values that are replaced.
struct Splice<'a> {
    plain: &'a [u8],
    unwritten: &'a [u8],
    /// `None` while nothing has been written.
    copied: Option<usize>,
}

impl Splice<'_> {
    #[inline]
    fn copy_to(&mut self, end: usize, output: &mut Vec<u8>) {
        if self.copied.is_none() {
            output.extend_from_slice(self.unwritten);
        }
        bits::append(output, &self.plain[self.copied.unwrap_or(0)..end]);
        self.copied = Some(end);
    }
}
