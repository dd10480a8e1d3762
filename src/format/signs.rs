//! Ways of writing NULL that a source shows as it is read, and that have two readings together.

use std::collections::HashMap;
use std::sync::Mutex;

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

/// The signs that each source has shown, whichever thread came upon them.
#[derive(Default)]
pub struct Signs(Mutex<HashMap<String, u8>>);

impl Signs {
    /// Adds a sign, and gives all that the source has shown.
    pub fn note(&self, source: &str, sign: Sign) -> u8 {
        let mut all = self.0.locked();
        let shown = all.entry(source.to_owned()).or_default();
        *shown |= sign as u8;
        *shown
    }
}

/// What is unclear once a source has shown these signs, `last` among them.
pub fn clash(shown: u8, last: Sign) -> Option<FormatErrorKind> {
    use Sign::*;
    let has = |pair: [Sign; 2]| pair.contains(&last) && pair.iter().all(|&sign| shown & sign as u8 != 0);
    let word = match () {
        () if has([BareEmpty, QuotedEmpty]) => return Some(FormatErrorKind::MixedEmpties),
        () if has([BareWord, QuotedWordInText]) => {
            let what = "the first records quote every field, but the word for NULL stands both with and without quotes; \
                        pass --dialect plain to load the quoted one as text";
            return Some(FormatErrorKind::Unclear(what.to_owned()));
        }
        () if has([NullInText, NullElsewhere]) => "NULL",
        () if has([LowerNullInText, LowerNullElsewhere]) => "null",
        () => return None,
    };
    Some(FormatErrorKind::Unclear(format!(
        "the file writes {word} in columns of text and in others, so in text it may be a word or no value; \
         pass --null {word} if it is no value, or --dialect plain to load the word"
    )))
}
