//! Nested values that are not JSON: PostgreSQL's `{a,"b c"}`, and `[a, 'b']` or `{k: 1}` as the servers,
//! DuckDB and Python write them.

use std::borrow::Cow;

use super::error::ValueError;

pub const MALFORMED: ValueError = ValueError::Malformed("array, map or struct");

/// One part of a nested value, as written.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    text: &'a [u8],
    /// In PostgreSQL's arrays only the double quote quotes, and a backslash protects any byte.
    is_postgres: bool,
}

/// The first of `marks` outside quotes and brackets.
fn find_mark(text: &[u8], marks: &[u8], is_postgres: bool) -> Result<Option<usize>, ValueError> {
    let (mut depth, mut quote, mut at) = (0_usize, None, 0);
    // Elsewhere a quote is an apostrophe or an inch mark.
    let mut starts_item = true;
    while let Some(&byte) = text.get(at) {
        match (quote, byte) {
            (Some(_), b'\\') => at += 1,
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            (None, _) if depth == 0 && marks.contains(&byte) => return Ok(Some(at)),
            (None, b'"') if starts_item => quote = Some(byte),
            (None, b'\'') if starts_item && !is_postgres => quote = Some(byte),
            (None, b'[' | b']') if is_postgres => {}
            (None, b'{' | b'[') => depth += 1,
            (None, b'}' | b']') => depth = depth.checked_sub(1).ok_or(MALFORMED)?,
            _ => {}
        }
        starts_item = b"{[,:=".contains(&byte) || (starts_item && byte == b' ');
        at += 1;
    }
    if depth == 0 && quote.is_none() { Ok(None) } else { Err(MALFORMED) }
}

/// The parts between the brackets of an array, or else of a map or struct.
pub fn split(text: &[u8], is_array: bool) -> Result<Vec<Item<'_>>, ValueError> {
    let (mut rest, is_postgres) = match text {
        [b'{', inner @ .., b'}'] => (inner, is_array),
        [b'[', inner @ .., b']'] if is_array => (inner, false),
        _ => return Err(MALFORMED),
    };
    let mut items = Vec::new();
    while let Some(comma) = find_mark(rest, b",", is_postgres)? {
        items.push(Item { text: rest[..comma].trim_ascii(), is_postgres });
        rest = &rest[comma + 1..];
    }
    if !items.is_empty() || !rest.trim_ascii().is_empty() {
        items.push(Item { text: rest.trim_ascii(), is_postgres });
    }
    Ok(items)
}

impl<'a> Item<'a> {
    /// The two sides of `key: value` or `key=value`.
    pub fn as_member(self) -> Result<Option<[Item<'a>; 2]>, ValueError> {
        let sides =
            |at: usize| [&self.text[..at], &self.text[at + 1..]].map(|side| Item { text: side.trim_ascii(), ..self });
        Ok(find_mark(self.text, b":=", false)?.map(sides))
    }

    /// The text without its quotes; `None` for NULL.
    pub fn value(self) -> Result<Option<Cow<'a, [u8]>>, ValueError> {
        let (quote, inner) = match self.text {
            [b'"', inner @ .., b'"'] => (b'"', inner),
            [b'\'', inner @ .., b'\''] if !self.is_postgres => (b'\'', inner),
            b"null" | b"NULL" => return Ok(None),
            word if self.is_postgres && word.eq_ignore_ascii_case(b"null") => return Ok(None),
            // Python's NULL, or a word.
            b"None" | b"nan" if !self.is_postgres => return Err(MALFORMED),
            [] | [b'"', ..] => return Err(MALFORMED),
            [b'\'', ..] if !self.is_postgres => return Err(MALFORMED),
            bare => return Ok(Some(Cow::Borrowed(bare))),
        };
        let mut value = Vec::with_capacity(inner.len());
        let mut bytes = inner.iter().copied();
        while let Some(byte) = bytes.next() {
            // `\n` is a line break to Python, and the letter to others.
            let is_clear = |next: &u8| self.is_postgres || b"\\'\"".contains(next);
            value.push(match byte {
                b'\\' => bytes.next().filter(is_clear).ok_or(MALFORMED)?,
                _ if byte == quote => return Err(MALFORMED),
                _ => byte,
            });
        }
        Ok(Some(Cow::Owned(value)))
    }

    /// Whether it is itself an array or a map, rather than text in quotes or a word.
    pub fn is_nested(self) -> bool {
        self.text.starts_with(b"{") || (self.text.starts_with(b"[") && !self.is_postgres)
    }
}
