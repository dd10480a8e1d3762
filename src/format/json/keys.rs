//! Finding the field that each key of a JSON record feeds. The servers match keys by their exact
//! spelling and store NULL for the rest, so any other match has to be made here.

use std::collections::HashMap;

use super::path::{JsonPath, Step};
use crate::bits;
use crate::format::columns::Columns;
use crate::value::json::{self, before, skip_string};

/// Records whose keys are data, such as ids, must not fill the memory.
const LOOKED_UP_MAX: usize = 1 << 18;

/// What becomes of a key's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// It is spelled as this field is.
    Exact(usize),
    /// The same, but written with escapes, which some versions do not decode in a key.
    Escaped(usize),
    /// It feeds this field unless an exact key does.
    Alike(usize),
    /// It feeds the fields of this entry in `Keys::paths`.
    Paths(usize),
    LeftOut,
    /// It is left out, and on purpose: `jsonpaths` picks other keys.
    Unpicked,
}

pub struct Keys<'a> {
    columns: &'a Columns,
    /// The place of each field, by its name and by that in lower case.
    exact: HashMap<&'a str, usize>,
    lowercase: HashMap<String, usize>,
    /// For each key that a path starts with: the fields, and the rest of each one's path.
    pub paths: Vec<Vec<(usize, JsonPath)>>,
    path_starts: HashMap<String, usize>,
    /// Fields that take the whole record.
    pub whole: Vec<usize>,
    /// Only `jsonpaths` feeds fields.
    is_by_list: bool,
    /// The field that hears of a delete which the request could not carry.
    withheld_mark: Option<usize>,
    /// The key last seen at each place in an object, as written. Records mostly repeat them.
    remembered: Vec<(Vec<u8>, Route)>,
    looked_up: HashMap<Vec<u8>, Route>,
    /// Keys that have newly turned out to feed nothing.
    pub left_out: Vec<String>,
}

impl<'a> Keys<'a> {
    pub fn new(
        fields: impl Iterator<Item = &'a String> + Clone,
        withheld_mark: Option<usize>,
        columns: &'a Columns,
    ) -> Keys<'a> {
        let listed = columns.stated.jsonpaths.as_deref().and_then(JsonPath::parse_list);
        let mut keys = Keys {
            columns,
            exact: fields.clone().map(String::as_str).zip(0..).collect(),
            lowercase: fields.map(|name| name.to_lowercase()).zip(0..).collect(),
            paths: Vec::new(),
            path_starts: HashMap::new(),
            whole: Vec::new(),
            is_by_list: listed.is_some(),
            withheld_mark,
            remembered: Vec::new(),
            looked_up: HashMap::new(),
            left_out: Vec::new(),
        };
        columns.positional.iter().zip(listed.unwrap_or_default()).for_each(|(name, path)| keys.add_path(name, path));
        for (name, from) in &columns.stated.column_map {
            // `a.b` may be one key, or a key within another.
            let literal = JsonPath(vec![Step::Key(from.clone())]);
            JsonPath::parse(from)
                .filter(|path| *path != literal)
                .into_iter()
                .chain([literal])
                .for_each(|path| keys.add_path(name, path));
        }
        keys
    }

    fn add_path(&mut self, name: &str, JsonPath(mut steps): JsonPath) {
        let Some(field) = self.lowercase.get(&name.trim().to_lowercase()).copied() else { return };
        match steps.first() {
            None => self.whole.push(field),
            // A record is an object, so no index selects anything.
            Some(Step::Index(_)) => {}
            Some(Step::Key(first)) => {
                let entry = *self.path_starts.entry(first.clone()).or_insert(self.paths.len());
                self.paths.resize_with(self.paths.len().max(entry + 1), Vec::new);
                self.paths[entry].push((field, JsonPath(steps.split_off(1))));
            }
        }
    }

    /// Reads the key that `member` starts with, and gives what follows it.
    #[inline(always)]
    pub fn read<'d>(&mut self, place: usize, member: &'d [u8]) -> Option<(Route, &'d [u8])> {
        if let Some((written, route)) = self.remembered.get(place)
            && let Some(rest) = bits::strip_prefix(member, written)
        {
            return Some((*route, rest));
        }
        let rest = skip_string(member)?;
        Some((self.remember(place, before(member, rest)), rest))
    }

    fn remember(&mut self, place: usize, written: &[u8]) -> Route {
        let route = self.looked_up.get(written).copied().unwrap_or_else(|| self.look_up(written));
        if let Some(known) = self.remembered.get_mut(place) {
            written.clone_into(&mut known.0);
            known.1 = route;
        } else if place < LOOKED_UP_MAX {
            self.remembered.push((written.to_owned(), route));
        }
        route
    }

    fn look_up(&mut self, written: &[u8]) -> Route {
        let key = json::unescape(written).unwrap_or_default();
        let key = String::from_utf8_lossy(&key);
        let route = match (self.path_starts.get(&*key).copied(), self.own_route(&key, written)) {
            // A key may feed its own column and, by a path, others.
            (Some(entry), Route::Exact(field) | Route::Escaped(field) | Route::Alike(field))
                if self.paths[entry].iter().all(|(fed, _)| *fed != field) =>
            {
                self.paths[entry].push((field, JsonPath::default()));
                Route::Paths(entry)
            }
            (Some(entry), _) => Route::Paths(entry),
            (None, route) => route,
        };
        if route == Route::LeftOut {
            self.left_out.push(key.into_owned());
        }
        if self.looked_up.len() >= LOOKED_UP_MAX {
            self.looked_up.clear();
        }
        self.looked_up.insert(written.to_owned(), route);
        route
    }

    fn own_route(&self, key: &str, written: &[u8]) -> Route {
        let is_mapped =
            |name: &str| self.columns.stated.column_map.iter().any(|(column, _)| column.eq_ignore_ascii_case(name));
        let alike = || self.lowercase.get(&self.columns.fed_by(key)?.name.to_lowercase());
        match (self.exact.get(key), alike().or_else(|| self.lowercase.get(&key.to_lowercase()))) {
            _ if self.is_by_list => {
                let is_mark = self.columns.marks_deletes(key) && !self.path_starts.contains_key(key);
                self.withheld_mark.filter(|_| is_mark).map_or(Route::Unpicked, Route::Alike)
            }
            _ if is_mapped(key) => Route::LeftOut,
            (Some(&field), _) if written.len() == key.len() + 2 => Route::Exact(field),
            (Some(&field), _) => Route::Escaped(field),
            (_, Some(&field)) => Route::Alike(field),
            _ => Route::LeftOut,
        }
    }

    /// Whether the server, given a record as it is, would find the same values as `read` does.
    pub fn match_servers(&self) -> bool {
        !self.is_by_list && self.columns.stated.column_map.is_empty()
    }
}
