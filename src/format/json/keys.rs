//! Parsing one JSON record, and matching its keys to columns. The servers match them by exact
//! case and store NULL for the rest, so a key in another case has to be respelled.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::skim::{is_flat_object, skip_string};
use crate::bits;
use crate::format::cast::Casts;
use crate::format::error::FormatErrorKind;

/// Keys at later places in an object are looked up each time.
const REMEMBERED_KEYS_MAX: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Match {
    Exact(usize),
    OtherCase(usize),
    Unknown,
}

pub struct Keys<'a> {
    names: &'a [String],
    by_lowercase: HashMap<String, usize>,
    casts: Option<&'a Casts>,
    /// The key last seen at each place in an object, as written. Records mostly repeat them.
    remembered: Vec<(String, Match)>,
    /// The record in which each column was last matched exactly.
    exact_in: Vec<u64>,
    record: u64,
    record_address: usize,
    matched: bool,
    uncastable: Option<FormatErrorKind>,
    /// Keys of the last record to respell: their place in it, quotes included, and their column.
    pub respellings: Vec<(Range<usize>, usize)>,
}

impl<'a> Keys<'a> {
    /// With no names, records are only checked for syntax.
    pub fn new(names: &'a [String], casts: Option<&'a Casts>) -> Keys<'a> {
        Keys {
            names,
            by_lowercase: names.iter().enumerate().map(|(index, name)| (name.to_lowercase(), index)).collect(),
            casts,
            remembered: Vec::new(),
            exact_in: vec![0; names.len()],
            record: 0,
            record_address: 0,
            matched: false,
            uncastable: None,
            respellings: Vec::new(),
        }
    }

    pub fn name(&self, column: usize) -> &'a str {
        &self.names[column]
    }

    /// The outer error is the syntax; the inner one is a well-formed record that will not load.
    pub fn read(&mut self, record: &str) -> serde_json::Result<Result<(), FormatErrorKind>> {
        self.respellings.clear();
        if self.casts.is_none() && self.is_like_the_last(record.as_bytes()) {
            return Ok(Ok(()));
        }
        if !record.starts_with('{') {
            return serde_json::from_str::<IgnoredAny>(record).map(|_| Err(FormatErrorKind::NotAnObject));
        }
        (self.record, self.record_address) = (self.record + 1, record.as_ptr().addr());
        (self.matched, self.uncastable) = (self.names.is_empty(), None);
        let mut parser = serde_json::Deserializer::from_str(record);
        self.deserialize(&mut parser)?;
        parser.end()?;
        // Of two keys that differ only in case, the one that is spelled right holds the value.
        self.respellings.retain(|&(_, column)| self.exact_in[column] != self.record);
        Ok(match self.uncastable.take() {
            Some(flaw) => Err(flaw),
            None if self.matched => Ok(()),
            None => Err(FormatErrorKind::NoMatchingKey),
        })
    }

    /// Whether a record is flat and well formed, and has the remembered keys, none to be respelled.
    fn is_like_the_last(&self, record: &[u8]) -> bool {
        if self.names.is_empty() {
            return is_flat_object(record, skip_string);
        }
        let (mut expected, mut is_matched) = (self.remembered.iter(), false);
        let is_flat = is_flat_object(record, |text| {
            let (key, found) = expected.next().filter(|(_, found)| !matches!(found, Match::OtherCase(_)))?;
            is_matched |= *found != Match::Unknown;
            bits::strip_prefix(text, key.as_bytes())
        });
        is_flat && is_matched
    }

    fn look_up(&mut self, place: usize, written: &str) -> Match {
        if let Some((_, found)) = self.remembered.get(place).filter(|(known, _)| known == written) {
            return *found;
        }
        let key: String = serde_json::from_str(written).unwrap_or_default();
        let found = match self.by_lowercase.get(&key.to_lowercase()) {
            Some(&column) if self.names[column] == key => Match::Exact(column),
            Some(&column) => Match::OtherCase(column),
            None => Match::Unknown,
        };
        if let Some((known, result)) = self.remembered.get_mut(place) {
            written.clone_into(known);
            *result = found;
        } else if place < REMEMBERED_KEYS_MAX {
            self.remembered.push((written.to_owned(), found));
        }
        found
    }
}

impl<'de> DeserializeSeed<'de> for &mut Keys<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        if self.names.is_empty() {
            parser.deserialize_ignored_any(IgnoredAny).map(drop)
        } else {
            parser.deserialize_map(self)
        }
    }
}

impl<'de> Visitor<'de> for &mut Keys<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut place = 0;
        while let Some(key) = object.next_key::<&RawValue>()? {
            let key = key.get();
            let column = match self.look_up(place, key) {
                Match::Exact(column) => {
                    self.exact_in[column] = self.record;
                    Some(column)
                }
                Match::OtherCase(column) => {
                    let start = key.as_ptr().addr() - self.record_address;
                    self.respellings.push((start..start + key.len(), column));
                    Some(column)
                }
                Match::Unknown => None,
            };
            self.matched |= column.is_some();
            place += 1;
            match (column, self.casts) {
                (Some(column), Some(casts)) if self.uncastable.is_none() => {
                    self.uncastable = casts.check_json(column, object.next_value::<&RawValue>()?.get());
                }
                _ => drop(object.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
