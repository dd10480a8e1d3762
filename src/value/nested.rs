//! Arrays, maps and structs. Each part is read like a value of its own, and the whole is written again.

use std::borrow::Cow;
use std::collections::HashSet;
use std::net::Ipv6Addr;

use super::error::ValueError;
use super::literal::{self, Item, MALFORMED};
use super::number::Marks;
use super::scalar::{self, Reading, is_null_word};
use super::{document, json};
use crate::bits::{self, append};
use crate::schema::ColumnType;

/// A part of a nested value.
#[derive(Clone, Copy)]
enum Part<'a> {
    Json(&'a [u8]),
    Literal(Item<'a>),
}

impl<'a> Part<'a> {
    /// `None` for NULL.
    fn text(self) -> Result<Option<Cow<'a, [u8]>>, ValueError> {
        match self {
            Part::Json(b"null") => Ok(None),
            Part::Json(string @ [b'"', ..]) => {
                json::unescape(string).map(Some).ok_or(ValueError::Malformed("valid Unicode text"))
            }
            Part::Json(other) => Ok(Some(Cow::Borrowed(other))),
            Part::Literal(item) => item.value(),
        }
    }
}

/// Appends `text` as JSON or, for a server that casts from text, in its own notation. Says whether a part was rounded.
pub fn spell(kind: &ColumnType, text: &[u8], reading: &Reading, output: &mut Vec<u8>) -> Result<bool, ValueError> {
    let mut writer = Writer { reading, output, is_rounded: false };
    writer.whole(kind, text.trim_ascii()).map(|()| writer.is_rounded)
}

struct Writer<'a> {
    reading: &'a Reading,
    output: &'a mut Vec<u8>,
    is_rounded: bool,
}

/// The keys and values of an object. A struct's values may stand without keys.
fn members(text: &[u8]) -> Result<Vec<(Option<Part<'_>>, Part<'_>)>, ValueError> {
    let mut found = Vec::new();
    if json::members(text, |key, value| found.push((Some(Part::Json(key)), Part::Json(value)))) == Some(&[]) {
        return Ok(found);
    }
    let member = |item| match Item::as_member(item)? {
        Some([key, value]) => Ok((Some(Part::Literal(key)), Part::Literal(value))),
        None => Ok((None, Part::Literal(item))),
    };
    literal::split(text, false)?.into_iter().map(member).collect()
}

/// The same bytes for all the safe spellings of one value, such as `1.5` and `01.50`, or `true` and `1`.
fn key_identity(kind: &ColumnType, spelled: Vec<u8>) -> Vec<u8> {
    let text = str::from_utf8(&spelled).unwrap_or_default();
    let identity = match kind {
        ColumnType::Boolean => Some(text.starts_with(['1', 't', 'T']).to_string()),
        ColumnType::Float => text.parse::<f32>().ok().map(|number| format!("{:e}", number + 0.0)),
        ColumnType::Double => text.parse::<f64>().ok().map(|number| format!("{:e}", number + 0.0)),
        ColumnType::Integer { .. } | ColumnType::Decimal { .. } => {
            let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
            let digits = format!("{}.{}", whole.trim_start_matches(['-', '0']), fraction.trim_end_matches('0'));
            Some(if text.starts_with('-') && digits != "." { format!("-{digits}") } else { digits })
        }
        // The parts have fixed widths, so only their digits count, and no zeros at the end.
        ColumnType::DateTime { .. } => Some(
            text.matches(|character: char| character.is_ascii_digit())
                .collect::<String>()
                .trim_end_matches('0')
                .to_owned(),
        ),
        ColumnType::Ipv6 => text.parse::<Ipv6Addr>().ok().map(|address| address.to_string()),
        _ => None,
    };
    identity.map_or(spelled, String::into_bytes)
}

impl Writer<'_> {
    fn whole(&mut self, kind: &ColumnType, text: &[u8]) -> Result<(), ValueError> {
        let [opening, closing] = if matches!(kind, ColumnType::Array(_)) { *b"[]" } else { *b"{}" };
        self.output.push(opening);
        // Each part ends in a comma.
        match kind {
            ColumnType::Array(element) => self.array(element, text)?,
            ColumnType::Map(key, value) => self.map(key, value, text)?,
            ColumnType::Struct(fields) => self.structure(fields, text)?,
            _ => unreachable!("only nested types have parts"),
        }
        self.output.pop_if(|last| *last == b',');
        self.output.push(closing);
        Ok(())
    }

    fn array(&mut self, element: &ColumnType, text: &[u8]) -> Result<(), ValueError> {
        let (start, mut written) = (self.output.len(), Ok(()));
        let rest = json::elements(text, |part| {
            if written.is_ok() {
                written = self.part(element, Some(Part::Json(part)));
            }
        });
        if rest == Some(&[]) {
            return written;
        }
        self.output.truncate(start);
        literal::split(text, true)?.into_iter().try_for_each(|item| self.part(element, Some(Part::Literal(item))))
    }

    fn map(&mut self, key_kind: &ColumnType, value_kind: &ColumnType, text: &[u8]) -> Result<(), ValueError> {
        let mut seen = HashSet::new();
        for (key, value) in members(text)? {
            let key = key.ok_or(MALFORMED)?.text()?.filter(|key| key_kind.is_text() || !is_null_word(key));
            let mut spelled = Vec::new();
            let key = key.ok_or(ValueError::Unsendable("a NULL key"))?;
            self.is_rounded |= scalar::spell(key_kind, &key, self.reading, Marks::Plain, &mut spelled)?;
            match key_kind.is_number() && self.reading.facts.casts_from_text {
                true => append(self.output, &spelled),
                false => self.quoted(&spelled)?,
            }
            if !seen.insert(key_identity(key_kind, spelled)) {
                return Err(ValueError::RepeatedKey);
            }
            self.output.push(b':');
            self.part(value_kind, Some(value))?;
        }
        Ok(())
    }

    /// Doris takes a struct only with every field, in their order.
    fn structure(&mut self, fields: &[(String, ColumnType)], text: &[u8]) -> Result<(), ValueError> {
        let (members, mut values) = (members(text)?, vec![None; fields.len()]);
        let is_positional = members.len() == fields.len() && members.iter().all(|(key, _)| key.is_none());
        for (place, (key, value)) in members.into_iter().enumerate() {
            let index = match key.map(Part::text).transpose()?.flatten() {
                Some(key) => (fields.iter().position(|(name, _)| name.as_bytes().eq_ignore_ascii_case(&key)))
                    .ok_or_else(|| ValueError::UnknownMember(crate::problem::excerpt(&key, 40)))?,
                None => is_positional.then_some(place).ok_or(MALFORMED)?,
            };
            if values[index].replace(value).is_some() {
                return Err(ValueError::RepeatedKey);
            }
        }
        for ((name, kind), value) in fields.iter().zip(values) {
            self.quoted(name.as_bytes())?;
            self.output.push(b':');
            self.part(kind, value)?;
        }
        Ok(())
    }

    fn part(&mut self, kind: &ColumnType, part: Option<Part<'_>>) -> Result<(), ValueError> {
        let text = part.map(Part::text).transpose()?.flatten().filter(|text| kind.is_text() || !is_null_word(text));
        match (text, part) {
            (None, _) => self.output.extend_from_slice(b"null"),
            (Some(text), _) if kind.is_nested() => self.whole(kind, text.trim_ascii())?,
            (Some(text), Some(part)) if kind.is_json() && !self.reading.facts.casts_from_text => {
                let document = if let Part::Json(document) = part { document } else { text.trim_ascii() };
                self.is_rounded |= document::check(document, self.reading.may_round)?;
                append(self.output, document);
            }
            (_, Some(Part::Literal(item))) if item.is_nested() => return Err(MALFORMED),
            (Some(text), _) if kind.is_text() => {
                let start = self.output.len();
                scalar::spell(kind, &text, self.reading, Marks::Plain, self.output)?;
                self.output.truncate(start);
                self.quoted(&text)?;
            }
            // NumPy writes `[100 200]`, which is not one number in groups.
            (Some(text), _) if kind.is_number() && text.trim_ascii().contains(&b' ') => return Err(MALFORMED),
            (Some(text), _) => {
                let start = self.output.len();
                self.is_rounded |= scalar::spell(kind, &text, self.reading, Marks::Plain, self.output)?;
                let is_bare_anyway =
                    self.reading.facts.casts_from_text && (kind.is_number() || *kind == ColumnType::Boolean);
                if !is_bare_anyway && !is_safe_bare(kind, &self.output[start..]) {
                    self.output.insert(start, b'"');
                    self.output.push(b'"');
                }
            }
        }
        self.output.push(b',');
        Ok(())
    }

    /// Doris reads no escapes inside a nested value, so there a text has to do without them.
    fn quoted(&mut self, text: &[u8]) -> Result<(), ValueError> {
        if !self.reading.facts.casts_from_text {
            json::write_string(text, self.output);
            return Ok(());
        }
        if matches!(text, [b'"', .., b'"'] | [b'\'', .., b'\'']) {
            return Err(ValueError::Unsendable("text in quotes of its own inside a nested value"));
        }
        let quote = [b'"', b'\''].into_iter().find(|&quote| bits::find_any(text, [quote, b'\\']).is_none());
        let quote =
            quote.ok_or(ValueError::Unsendable("a backslash, or both kinds of quote, inside a nested value"))?;
        self.output.push(quote);
        append(self.output, text);
        self.output.push(quote);
        Ok(())
    }
}

/// A JSON parser may pass a longer number through a float.
pub const EXACT_DIGITS: usize = 18;

/// Whether a safe spelling stays one in JSON without quotes.
#[inline]
pub fn is_safe_bare(kind: &ColumnType, spelled: &[u8]) -> bool {
    let is_number = || json::skip_number(spelled) == Some(&[]);
    match kind {
        ColumnType::Boolean => matches!(spelled, b"true" | b"false" | b"1" | b"0"),
        ColumnType::Float | ColumnType::Double => {
            (spelled.len() <= EXACT_DIGITS || spelled.contains(&b'.')) && is_number()
        }
        ColumnType::Integer { bits: ..=64 } | ColumnType::DeleteMark => is_number(),
        ColumnType::Integer { .. } | ColumnType::Decimal { .. } => spelled.len() <= EXACT_DIGITS && is_number(),
        _ => false,
    }
}
