//! A batch of one column's values as text, each marked if it cannot go on the wire just so.

use super::error::{Result, unsupported};
use crate::bits;
use crate::format::block::as_utf8;
use crate::value::{Quick, Sieve};

/// A value of up to this length can be copied in one move, since that many bytes follow its start.
pub const SHORT_BYTES: usize = 32;
/// The text begins with it, and every NULL points there.
const NULL: &[u8] = br"\N";
const IS_DOUBTFUL: u32 = 1 << 31;

/// Where a value lies in the text.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: u32,
    /// With the bit `IS_DOUBTFUL`.
    length: u32,
}

impl Span {
    #[inline(always)]
    fn len(self) -> usize {
        (self.length & !IS_DOUBTFUL) as usize
    }

    /// `None` for NULL.
    #[inline(always)]
    pub fn value(self, text: &[u8]) -> Option<&[u8]> {
        (self.start > 0).then(|| &text[self.start as usize..][..self.len()])
    }

    /// Appends it as a field of delimited text, unless it is doubtful.
    #[inline(always)]
    pub fn append_if_safe(self, text: &[u8], output: &mut Vec<u8>) -> bool {
        let (start, length) = (self.start as usize, self.length as usize);
        if length <= SHORT_BYTES {
            let end = output.len() + length;
            output.extend_from_slice(&text[start..start + SHORT_BYTES]);
            output.truncate(end);
        } else if self.length < IS_DOUBTFUL {
            bits::append(output, &text[start..start + length]);
        }
        self.length < IS_DOUBTFUL
    }
}

/// Tells which values are safe in delimited text as they are. The default doubts them all.
#[derive(Clone, Debug)]
pub struct Screen {
    pub quick: Quick,
    pub takes_null: bool,
    /// The first bytes of the wire's separator and delimiter.
    pub separators: [u8; 2],
    /// What the user says is NULL.
    pub null_words: Vec<Vec<u8>>,
}

impl Default for Screen {
    fn default() -> Screen {
        Screen { quick: Quick::Never, takes_null: false, separators: [0; 2], null_words: Vec::new() }
    }
}

struct Marking<'a>(&'a [u8], &'a mut [Span]);

impl Sieve for Marking<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, passes: impl Fn(&[u8], usize) -> bool) {
        for span in self.1.iter_mut().filter(|span| span.start > 0) {
            span.length |= if passes(&self.0[span.start as usize..], span.len()) { 0 } else { IS_DOUBTFUL };
        }
    }
}

impl Screen {
    /// The values of `spans` are all in `text[from..]`, where they are first looked at together.
    fn mark(&self, text: &[u8], from: usize, spans: &mut [Span]) {
        self.quick.sift(Marking(text, spans));
        if self.quick == Quick::Never {
            return;
        }
        let [separator, delimiter] = self.separators;
        let is_odd = |byte: u8| (byte == separator) | (byte == delimiter) | (byte == b'\\');
        let is_utf8 = as_utf8(&text[from..]).is_some();
        if is_utf8 && self.null_words.is_empty() && !bits::any_byte(&text[from..], is_odd) {
            return;
        }
        for span in spans {
            let is_doubtful = span.value(text).is_some_and(|value| {
                bits::find_any(value, self.separators).is_some()
                    || value == NULL
                    || self.null_words.iter().any(|word| word == value)
                    || (!is_utf8 && as_utf8(value).is_none())
            });
            span.length |= if is_doubtful { IS_DOUBTFUL } else { 0 };
        }
    }
}

pub struct Cells {
    /// NULL, then the chunk's dictionary, then the batch's other values. A space follows each.
    pub text: Vec<u8>,
    pub spans: Vec<Span>,
    /// Of the first span that has not been used.
    pub next: usize,
    dictionary: Vec<Span>,
    dictionary_end: usize,
    screen: Screen,
}

impl Cells {
    pub fn new(screen: Screen) -> Cells {
        let text = NULL.to_vec();
        Cells { dictionary_end: text.len(), text, spans: Vec::new(), next: 0, dictionary: Vec::new(), screen }
    }

    #[inline]
    pub fn unused(&self) -> &[Span] {
        &self.spans[self.next..]
    }

    /// Begins a batch.
    pub fn clear(&mut self) {
        self.text.truncate(self.dictionary_end);
        self.spans.clear();
        self.next = 0;
    }

    /// The bytes of the batch's own values.
    pub fn batch_bytes(&self) -> usize {
        self.text.len() - self.dictionary_end
    }

    /// Adds the value that `write` appends.
    #[inline(always)]
    pub fn push<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let start = self.text.len();
        let result = write(&mut self.text);
        self.spans.push(Span { start: start as u32, length: (self.text.len() - start) as u32 });
        self.text.push(b' ');
        result
    }

    fn null(&self) -> Span {
        Span { start: 0, length: NULL.len() as u32 | if self.screen.takes_null { 0 } else { IS_DOUBTFUL } }
    }

    pub fn push_null(&mut self) {
        self.spans.push(self.null());
    }

    /// The decoder has checked the indices.
    pub fn push_from_dictionary(&mut self, indices: &[i32]) {
        self.spans.extend(indices.iter().map(|&index| self.dictionary[index as usize]));
        self.pad();
    }

    fn pad(&mut self) {
        self.text.extend_from_slice(&[b' '; SHORT_BYTES]);
    }

    /// Ends a batch of values that were written with `push`.
    pub fn screen(&mut self) -> Result<()> {
        if self.text.len() >= IS_DOUBTFUL as usize {
            return Err(unsupported("a page whose values take over 2 GiB"));
        }
        self.pad();
        self.screen.mark(&self.text, self.dictionary_end, &mut self.spans);
        Ok(())
    }

    /// Makes the batch the dictionary, so that its values are written and screened only once.
    pub fn keep_as_dictionary(&mut self) {
        self.dictionary = std::mem::take(&mut self.spans);
        self.dictionary_end = self.text.len();
    }

    /// Spreads the values out, with a NULL for each entry whose level is not `present`.
    pub fn insert_nulls(&mut self, definitions: &[i16], present: i16) {
        let (null, mut values) = (self.null(), self.spans.len());
        if values >= definitions.len() {
            return;
        }
        self.spans.resize(definitions.len(), null);
        for (entry, &definition) in definitions.iter().enumerate().rev() {
            values -= usize::from(definition == present);
            self.spans[entry] = if definition == present { self.spans[values] } else { null };
        }
    }
}
