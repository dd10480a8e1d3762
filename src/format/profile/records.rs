//! Taking encoded blocks apart, and giving each value to its field's profile.

use std::collections::HashMap;

use super::column::{Observer, Profile};
use crate::bits;
use crate::format::json::JsonPath;
use crate::format::shape::{Shape, Syntax};
use crate::format::stated::Stated;
use crate::format::text::{Marks, STRETCH_BYTES, Split, Text};
use crate::format::wire::Wire;
use crate::format::writer::NULL;
use crate::value::json;

/// The most columns that a table can have. Records with more keys use them as data.
pub const FIELDS_MAX: usize = 10_000;

/// By field name or JSON key, in the order in which they first occur.
#[derive(Clone, Default)]
pub struct Profiles {
    pub fields: Vec<(String, Profile)>,
    places: HashMap<String, usize>,
    pub records: u64,
}

impl Profiles {
    pub fn add(&mut self, name: &str, profile: &Profile) {
        match self.places.get(name) {
            Some(&place) => self.fields[place].1.merge(profile),
            None => {
                self.places.insert(name.to_owned(), self.fields.len());
                self.fields.push((name.to_owned(), profile.clone()));
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&Profile> {
        self.places.get(name).map(|&place| &self.fields[place].1)
    }

    pub fn merge(&mut self, other: &Profiles) {
        other.fields.iter().for_each(|(name, profile)| self.add(name, profile));
        self.records += other.records;
    }
}

/// For a few values, of which `None` is NULL.
pub fn profile_of<'v>(name: &str, stated: &Stated, values: impl IntoIterator<Item = Option<&'v [u8]>>) -> Profile {
    let mut observer = Observer::new(name, stated, true);
    for value in values {
        observer.profile.has_null |= value.is_none();
        value.into_iter().for_each(|text| observer.add_text(text));
    }
    observer.profile
}

/// Profiles the blocks of one range.
pub struct Profiler<'a> {
    stated: &'a Stated,
    wire: &'a Wire,
    looks_closely: bool,
    /// Whether the strings of a JSON block stand for fields of delimited text.
    is_text: bool,
    /// The fields that each record has on a text wire, with an empty one that may end it.
    width: usize,
    observers: Vec<(String, Observer)>,
    places: HashMap<String, usize>,
    /// The key last seen at each place in an object, as written, and its observer. Records mostly repeat them.
    remembered: Vec<(Vec<u8>, usize)>,
    /// For each `--column` that may be a path: that, and its observer.
    paths: Vec<(JsonPath, usize)>,
    split: Split,
    records: u64,
}

impl<'a> Profiler<'a> {
    /// `looks_closely` also finds out which numbers a `DOUBLE` would change.
    pub fn new(shape: &Shape, wire: &'a Wire, stated: &'a Stated, looks_closely: bool) -> Profiler<'a> {
        let is_padded = wire.pads || matches!(&shape.syntax, Syntax::Text(text) if text.trailing_separator);
        let mut profiler = Profiler {
            stated,
            wire,
            looks_closely,
            is_text: matches!(shape.syntax, Syntax::Text(_)),
            width: shape.fields.len() + shape.readings.from_name.len() + usize::from(is_padded),
            observers: Vec::new(),
            places: HashMap::new(),
            remembered: Vec::new(),
            paths: Vec::new(),
            split: Split::default(),
            records: 0,
        };
        if profiler.is_text {
            shape.fields.iter().for_each(|name| _ = profiler.place_of(name));
            return profiler;
        }
        for (_, from) in &stated.column_map {
            // A plain key is profiled like any other.
            if let Some(path) = JsonPath::parse(from).filter(|_| from.contains(['.', '[', '$'])) {
                let place = profiler.place_of(from);
                profiler.paths.push((path, place));
            }
        }
        profiler
    }

    fn place_of(&mut self, name: &str) -> usize {
        *self.places.entry(name.to_owned()).or_insert_with(|| {
            let mapped =
                self.stated.column_map.iter().find(|(_, from)| from == name).map(|(column, _)| column.as_str());
            self.observers
                .push((name.to_owned(), Observer::new(mapped.unwrap_or(name), self.stated, self.looks_closely)));
            self.observers.len() - 1
        })
    }

    /// `block` holds this many whole records, as the encoder gave them.
    pub fn add(&mut self, block: &[u8], records: u64) {
        self.records += records;
        if self.wire.is_json() {
            return self.add_objects(block);
        }
        self.observers.iter_mut().for_each(|(_, observer)| observer.profile.count += records);
        let Some((separator, delimiter)) = self.wire.single_bytes() else { return self.add_slowly(block) };
        let mut rest = block;
        while !rest.is_empty() {
            let goal = rest.len().min(STRETCH_BYTES);
            let length = bits::find_any(&rest[goal - 1..], [delimiter]).map_or(rest.len(), |at| goal + at);
            let stretch = &rest[..length];
            let marks = Marks { separator, delimiter };
            let census = stretch.ends_with(&[delimiter]).then(|| self.split.run(stretch, marks)).flatten();
            let is_even = census.and_then(|mut census| self.split.keep_even(stretch, marks, self.width, &mut census));
            if is_even.is_some() && self.split.length() == length {
                for (field, (_, observer)) in self.observers.iter_mut().enumerate() {
                    observer.add_fields(rest, self.split.spans(field, self.width));
                }
            } else {
                self.add_slowly(stretch);
            }
            rest = &rest[length..];
        }
    }

    fn add_slowly(&mut self, block: &[u8]) {
        let (text, mut fields, mut start) = (Text::plain(&self.wire.separator, &self.wire.delimiter), Vec::new(), 0);
        while start < block.len() {
            start = text.scan(block, start, &mut fields).next;
            for (field, (_, observer)) in fields.iter().zip(&mut self.observers) {
                match &block[field.span.clone()] {
                    NULL => observer.profile.has_null = true,
                    value => observer.add_text(value),
                }
            }
        }
    }

    fn add_objects(&mut self, block: &[u8]) {
        let mut rest = json::skip_blanks(block);
        while self.observers.len() <= FIELDS_MAX {
            let mut place = 0;
            let after = json::items(rest, *b"{}", |member| {
                let (observer, after_key) = self.read_key(place, member)?;
                place += 1;
                let onwards = json::after(b':', after_key)?;
                let after = json::skip_value(onwards)?;
                self.add_value(observer, onwards, onwards.len() - after.len());
                Some(after)
            });
            let Some(after) = after else { return };
            for index in 0..self.paths.len() {
                if let Some(value) = self.paths[index].0.select(json::before(rest, after)) {
                    self.add_value(self.paths[index].1, value, value.len());
                }
            }
            rest = json::skip_blanks(after);
        }
    }

    #[inline]
    fn add_value(&mut self, observer: usize, onwards: &[u8], length: usize) {
        let observer = &mut self.observers[observer].1;
        observer.profile.count += 1;
        match onwards[0] {
            b'"' if self.is_text => observer.add_text(&json::unescape(&onwards[..length]).unwrap_or_default()),
            _ => observer.add_json(onwards, length),
        }
    }

    /// The observer for the key that `member` starts with, and what follows that key.
    #[inline]
    fn read_key<'d>(&mut self, place: usize, member: &'d [u8]) -> Option<(usize, &'d [u8])> {
        if let Some((written, observer)) = self.remembered.get(place)
            && let Some(rest) = bits::strip_prefix(member, written)
        {
            return Some((*observer, rest));
        }
        let rest = json::skip_string(member).filter(|_| self.observers.len() <= FIELDS_MAX)?;
        let written = json::before(member, rest);
        let key = json::unescape(written).unwrap_or_default();
        let key = String::from_utf8_lossy(&key);
        let observer = self.places.get(&*key).copied().unwrap_or_else(|| self.place_of(&key));
        self.remembered.resize_with(self.remembered.len().max(place + 1), Default::default);
        written.clone_into(&mut self.remembered[place].0);
        self.remembered[place].1 = observer;
        Some((observer, rest))
    }

    pub fn finish(self) -> Profiles {
        let mut profiles = Profiles { records: self.records, ..Profiles::default() };
        self.observers.iter().for_each(|(name, observer)| profiles.add(name, &observer.profile));
        profiles
    }
}
