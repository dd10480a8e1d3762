//! Ways of writing NULL that sources show as they are read, and that have two readings together.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::error::FormatErrorKind;
use crate::sync::Locked;

/// A way of writing nothing that is harmless alone, but has two readings beside its partner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    BareEmpty = 1,
    QuotedEmpty = 2,
    NullInText = 4,
    NullElsewhere = 8,
    LowerNullInText = 16,
    LowerNullElsewhere = 32,
    /// A word that `--null` names, in a file that seemed to quote every field.
    BareWord = 64,
    QuotedWordInText = 128,
}

/// The signs that have been shown, whichever thread came upon them.
#[derive(Default)]
pub struct Signs {
    by_source: Mutex<HashMap<String, u8>>,
    /// For the word NULL, which one program may have written into all the sources of a load.
    of_load: AtomicU8,
}

impl Signs {
    /// Adds a sign, and says what is unclear now.
    pub fn note(&self, source: &str, sign: Sign) -> Result<(), FormatErrorKind> {
        let mut all = self.by_source.locked();
        let own = all.entry(source.to_owned()).or_default();
        *own |= sign as u8;
        clash(*own, self.of_load.fetch_or(*own, Relaxed) | *own, sign).map_or(Ok(()), Err)
    }
}

/// What is unclear once a source and its load have shown these signs, `last` among them.
fn clash(own: u8, of_load: u8, last: Sign) -> Option<FormatErrorKind> {
    use Sign::*;
    let has = |shown: u8, pair: [Sign; 2]| pair.contains(&last) && pair.iter().all(|&sign| shown & sign as u8 != 0);
    let words = [("NULL", [NullInText, NullElsewhere]), ("null", [LowerNullInText, LowerNullElsewhere])];
    let what = match () {
        () if has(own, [BareEmpty, QuotedEmpty]) => return Some(FormatErrorKind::MixedEmpties),
        () if has(own, [BareWord, QuotedWordInText]) => {
            "the first records quote every field, but the word for NULL stands both with and without quotes; \
             pass --dialect plain to load the quoted one as text"
                .to_owned()
        }
        () => {
            let (word, pair) = words.into_iter().find(|(_, pair)| has(of_load, *pair))?;
            let writers = if has(own, pair) { "the file writes" } else { "the files of this load write" };
            format!(
                "{writers} {word} in columns of text and in others, so in text it may be a word or no value; \
                 pass --null {word} if it is no value, or --dialect plain to load the word"
            )
        }
    };
    Some(FormatErrorKind::Unclear(what))
}
