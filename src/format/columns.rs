//! The columns that fields can feed: the table's, or those of a stated `columns` header.

use std::collections::HashMap;

use super::cast::Casts;
use super::stated::Stated;
use crate::schema::{Column, quote_name, split_outside_quotes, unquote_name};

/// The name under which the server is told to drop a field.
pub const DISCARDED: &str = "__streamloader_unused";

pub fn list_names(names: &[String]) -> String {
    names.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(",")
}

pub struct Columns {
    pub table: Vec<Column>,
    by_lowercase: HashMap<String, usize>,
    /// `None` where two columns differ only in punctuation.
    by_letters: HashMap<String, Option<usize>>,
    /// The header as stated, if it names fields rather than only computing columns.
    stated: Option<String>,
    /// Its `name = expression` items, and the names they set, in lower case.
    expressions: Vec<String>,
    computed: Vec<String>,
    /// What the fields of a file without a header row feed. Empty if unknown.
    pub positional: Vec<String>,
}

impl Columns {
    pub fn new(table: &[Column], stated: &Stated) -> Columns {
        let (mut named, mut expressions, mut computed) = (Vec::new(), Vec::new(), Vec::new());
        for item in stated.columns.iter().flat_map(|header| split_outside_quotes(header, ",")) {
            match split_outside_quotes(item, "=")[..] {
                [name] => named.push(unquote_name(name)),
                [name, ..] => {
                    computed.push(unquote_name(name).to_lowercase());
                    expressions.push(item.to_owned());
                }
                [] => {}
            }
        }
        let is_stated = !named.is_empty();
        // With only expressions stated, the servers differ on which fields they expect.
        let follows_table = !stated.hidden_columns && computed.iter().all(|name| name.starts_with("__"));
        if !is_stated && follows_table {
            named = table.iter().map(|column| column.name.clone()).collect();
        }
        let mut by_letters = HashMap::new();
        for (index, column) in table.iter().enumerate() {
            by_letters.entry(letters(&column.name)).and_modify(|found| *found = None).or_insert(Some(index));
        }
        by_letters.remove("");
        Columns {
            table: table.to_vec(),
            by_letters,
            by_lowercase: table.iter().enumerate().map(|(index, column)| (column.name.to_lowercase(), index)).collect(),
            stated: stated.columns.clone().filter(|_| is_stated),
            expressions,
            computed,
            positional: named,
        }
    }

    pub fn are_stated(&self) -> bool {
        self.stated.is_some()
    }

    /// The table's column of this name, ignoring case and padding.
    pub fn find(&self, name: &str) -> Option<&Column> {
        self.by_lowercase.get(&name.trim().to_lowercase()).map(|&index| &self.table[index])
    }

    /// Like `find`, but `First Name` also passes for `first_name`, if for no other column.
    pub fn find_alike(&self, name: &str) -> Option<&Column> {
        let only = || self.by_letters.get(&letters(name))?.map(|index| &self.table[index]);
        self.find(name).or_else(only)
    }

    /// Whether a header row could hold this name.
    pub fn knows(&self, name: &str) -> bool {
        let is_stated = || self.positional.iter().any(|stated| stated.eq_ignore_ascii_case(name.trim()));
        self.find(name).is_some() || (self.are_stated() && is_stated())
    }

    /// The `columns` header for these fields; `None` if the server assumes them anyway.
    pub fn header(&self, fields: &[String]) -> Option<String> {
        if self.are_stated() || (self.expressions.is_empty() && fields == self.positional) {
            return self.stated.clone();
        }
        let names = (!fields.is_empty()).then(|| list_names(fields));
        Some(names.into_iter().chain(self.expressions.iter().cloned()).collect::<Vec<_>>().join(","))
    }

    pub fn casts(&self, fields: &[String], strict: bool) -> Casts {
        let stored_as_is =
            |name: &String| self.find(name).filter(|_| !self.computed.contains(&name.to_lowercase())).cloned();
        Casts { columns: fields.iter().map(stored_as_is).collect(), strict }
    }
}

fn letters(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
