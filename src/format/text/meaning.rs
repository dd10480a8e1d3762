//! Whether a field of text is NULL, by the file's dialect and the field's column.

use super::syntax::{Doubts, Text};
use crate::format::error::FormatErrorKind;
use crate::format::signs::{Sign, Signs};
use crate::format::writer::{Destination, NULL};

pub struct Nulls<'a> {
    text: &'a Text,
    /// The dialect's own word, which counts only where it is not quoted.
    bare_word: Option<&'static [u8]>,
    doubts_empties: bool,
    doubts_word: bool,
    /// Only another file has shown the dialect, in which `\N` is text.
    doubts_mark: bool,
    signs: &'a Signs,
    source: String,
    /// The signs that were passed on already.
    noted: u8,
}

impl<'a> Nulls<'a> {
    pub fn new(text: &'a Text, doubts: Doubts, signs: &'a Signs) -> Nulls<'a> {
        let is_open = |word: &str| doubts.nulls && !text.nulls.iter().any(|null| null == word);
        Nulls {
            text,
            bare_word: text.bare_null(),
            doubts_empties: is_open("") && text.quote.is_some() && text.bare_null().is_none(),
            doubts_word: is_open("NULL") && is_open("null"),
            doubts_mark: doubts.nulls && text.bare_null().is_some(),
            signs,
            source: String::new(),
            noted: 0,
        }
    }

    pub fn begin_source(&mut self, name: &str) {
        name.clone_into(&mut self.source);
        self.noted = 0;
    }

    /// The values that need a closer look in this field, even if its column could hold them. Case is ignored.
    pub fn watched(&self, destination: &Destination) -> Vec<&'a [u8]> {
        let is_checked_text = destination.is_text && destination.rule.is_some();
        let own = [
            self.bare_word,
            (destination.refuses_null() || self.bare_word.is_some()).then_some(NULL),
            (is_checked_text && self.doubts_empties).then_some(&b""[..]),
            (is_checked_text && self.doubts_word).then_some(&b"NULL"[..]),
        ];
        self.text.nulls.iter().map(String::as_bytes).chain(own.into_iter().flatten()).collect()
    }

    /// Whether a bare empty field has nothing more to tell, so that blocks without a quoted one need not look for one.
    pub fn ignores_bare_empties(&self) -> bool {
        self.doubts_empties && self.noted & Sign::BareEmpty as u8 != 0
    }

    /// `is_escaped` says that `value` was written otherwise. `is_quoted` is asked only where it matters.
    #[inline]
    pub fn is_null(
        &mut self,
        value: &[u8],
        is_escaped: bool,
        mut is_quoted: impl FnMut() -> bool,
        destination: Option<&Destination>,
    ) -> Result<bool, FormatErrorKind> {
        let is_text = destination.is_none_or(|destination| destination.is_text);
        let equals = |word: &[u8]| crate::bits::strip_prefix(value, word) == Some(&[]);
        let is_null = match self.bare_word {
            None => equals(NULL) && !is_escaped,
            Some(word) => equals(word) && !is_quoted(),
        };
        let is_word = !is_null && self.text.nulls.iter().any(|null| equals(null.as_bytes()));
        // Quotes say that it is text, unless the file puts them around everything.
        if is_null || (is_word && !self.text.quotes_all) {
            return Ok(is_null || !is_text || !is_quoted());
        }
        let sign = match value {
            _ if is_word && !is_quoted() => Sign::BareWord,
            _ if is_word && is_text => Sign::QuotedWordInText,
            _ if is_word => return Ok(true),
            NULL if self.doubts_mark => {
                let what = "\\N is text in PostgreSQL's CSV, as another file of the load is, and NULL elsewhere; \
                            pass --dialect postgres-csv, or load this file apart";
                return Err(FormatErrorKind::Unclear(what.to_owned()));
            }
            b"" if self.doubts_empties && is_text => [Sign::BareEmpty, Sign::QuotedEmpty][usize::from(is_quoted())],
            b"NULL" if self.doubts_word && !is_quoted() => {
                [Sign::NullElsewhere, Sign::NullInText][usize::from(is_text)]
            }
            b"null" if self.doubts_word && !is_quoted() => {
                [Sign::LowerNullElsewhere, Sign::LowerNullInText][usize::from(is_text)]
            }
            _ => {
                if let Some(blank) = destination.filter(|destination| destination.is_blank.get()) {
                    self.text.check_first_value(blank, value, is_quoted)?;
                }
                return Ok(false);
            }
        };
        if self.noted & sign as u8 == 0 && destination.is_some_and(|destination| destination.rule.is_some()) {
            self.signs.note(&self.source, sign)?;
            self.noted |= sign as u8;
        }
        Ok(is_word)
    }
}
