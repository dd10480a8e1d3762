//! The columns that a load can feed, and the names by which fields find them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use jiff::tz::TimeZone;
use percent_encoding::percent_decode_str;

use super::signs::Signs;
use super::stated::{Stated, Update};
use crate::problem::{Cause, Problem};
use crate::schema::{
    Column, ColumnDefault, ColumnType, Table, distinct_name, legal_name, name_key, quote_name, split_outside_quotes,
    told_apart, unquote_name, words,
};

/// The name under which the server is told to drop a field.
pub const DISCARDED: &str = "__streamloader_unused";
/// StarRocks's and Doris's names for the field that marks a delete. Either works on both.
const DELETE_MARKS: [&str; 2] = ["__op", "__DORIS_DELETE_SIGN__"];
/// The folder that Hive and Spark write for NULL.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// Gateways refuse longer headers by default.
const HEADER_BYTES_SAFE: usize = 7 << 10;

pub struct Columns {
    pub table: Table,
    pub stated: Stated,
    /// What a value with a zone of its own is converted to.
    pub zone: Option<TimeZone>,
    pub signs: Signs,
    /// A column that is not stored, for the field that marks a delete.
    pub delete_mark: Column,
    by_lowercase: HashMap<String, usize>,
    /// `None` where two columns differ only in punctuation.
    by_key: HashMap<String, Option<usize>>,
    /// Whether a name ends as those do that are made up for a field. Few tables need that search.
    has_numbered_names: bool,
    /// The fields that a stated `columns` header names, and its `name = expression` items.
    named: Vec<String>,
    expressions: Vec<String>,
    /// The names that those set, in lower case.
    computed: HashSet<String>,
    /// What the fields of a file without a header row feed, if it has one for every column. Empty if unknown.
    pub positional: Vec<String>,
}

/// Of a table about which nothing is known or stated.
impl Default for Columns {
    fn default() -> Columns {
        Columns::new(Table::default(), Stated::default(), None).expect("no name is stated")
    }
}

impl Columns {
    pub fn new(table: Table, stated: Stated, zone: Option<TimeZone>) -> Result<Columns, Problem> {
        let mut by_key = HashMap::new();
        for (index, column) in table.columns.iter().enumerate() {
            by_key.entry(name_key(&column.name)).and_modify(|found| *found = None).or_insert(Some(index));
        }
        by_key.retain(|key, _| key.contains(char::is_alphanumeric));
        let lowercase = table.columns.iter().map(|column| column.name.to_lowercase());
        let delete_mark = Column {
            kind: ColumnType::DeleteMark,
            is_nullable: Some(false),
            default: ColumnDefault::Value("0".to_owned()),
            ..Column::new(table.facts.delete_mark, super::error::DELETE_MARK_TYPE)
        };
        let is_numbered =
            |name: &str| name.rsplit_once('_').is_some_and(|(_, end)| u32::from_str_radix(end, 16).is_ok());
        let mut columns = Columns {
            has_numbered_names: table.columns.iter().any(|column| is_numbered(&column.name)),
            by_lowercase: lowercase.zip(0..).collect(),
            table,
            stated,
            zone,
            signs: Signs::default(),
            delete_mark,
            by_key,
            named: Vec::new(),
            expressions: Vec::new(),
            computed: HashSet::new(),
            positional: Vec::new(),
        };
        columns.read_stated_header();
        columns.check_stated_names().map_err(|why| Cause::Data.says(why)).map(|()| columns)
    }

    fn read_stated_header(&mut self) {
        for item in self.stated.columns.iter().flat_map(|header| split_outside_quotes(header, ",")) {
            match split_outside_quotes(item, "=")[..] {
                [name] => self.named.push(unquote_name(name)),
                [name, ..] => {
                    self.computed.insert(unquote_name(name).to_lowercase());
                    self.expressions.push(item.to_owned());
                }
                [] => {}
            }
        }
        // With only expressions stated, the servers differ on which fields they expect.
        let follows_table = !self.stated.hidden_columns && self.computed.iter().all(|name| name.starts_with("__"));
        let for_this_server =
            |name: &String| if self.marks_deletes(name) { &self.delete_mark.name } else { name }.clone();
        self.positional = match &self.named[..] {
            [] if follows_table => self.visible().map(|column| column.name.clone()).collect(),
            named => named.iter().map(for_this_server).collect(),
        };
    }

    fn check_stated_names(&self) -> Result<(), String> {
        let Stated { column_map, filename_column, date_formats, .. } = &self.stated;
        let mapped = column_map.iter().map(|(column, _)| ("--column", column));
        let dated = date_formats.iter().filter_map(|(column, _)| Some(("--date-format", column.as_ref()?)));
        for (flag, name) in mapped.chain(dated).chain(filename_column.iter().map(|name| ("--filename-column", name))) {
            if !self.table.columns.is_empty() && self.find(name).is_none() && !self.is_named(name) {
                return Err(format!("{flag} names '{name}', but the table has no such column"));
            }
        }
        if self.table.columns.is_empty() && !(date_formats.is_empty() && self.stated.decimal.is_none()) {
            return Err("--date-format and --decimal need the table's columns; give a frontend in --url".to_owned());
        }
        let own_mark = self.delete_mark.name.to_lowercase();
        match self.computed.iter().find(|name| self.marks_deletes(name) && **name != own_mark) {
            Some(other) => Err(format!("this server would ignore {other}; set {}=1 to delete", self.delete_mark.name)),
            None => Ok(()),
        }
    }

    /// The columns that a file may be expected to hold.
    pub fn visible(&self) -> impl Iterator<Item = &Column> {
        self.table.columns.iter().filter(|column| !column.is_hidden)
    }

    /// Those that get their values from nowhere else.
    pub fn needed(&self) -> impl Iterator<Item = &Column> {
        self.visible().filter(|column| !is_made_by_server(column) && !self.is_computed(&column.name))
    }

    /// Whether input that leaves a column out would wipe stored values, and the user has not said what is meant.
    pub fn guards_stored_values(&self) -> bool {
        self.table.last_row_wins == Some(true) && !self.are_stated() && self.stated.update == Update::Unstated
    }

    pub fn are_stated(&self) -> bool {
        !self.named.is_empty()
    }

    fn is_named(&self, name: &str) -> bool {
        self.named.iter().any(|named| named.eq_ignore_ascii_case(name.trim()))
    }

    pub fn is_computed(&self, name: &str) -> bool {
        !self.computed.is_empty() && self.computed.contains(&name.to_lowercase())
    }

    pub fn is_delete_mark(name: &str) -> bool {
        DELETE_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(name.trim()))
    }

    /// Unless an expression or a condition of the user's gives the field another use.
    pub fn marks_deletes(&self, name: &str) -> bool {
        let is_used = |expression: &String| words(expression).skip(1).any(|word| word.eq_ignore_ascii_case(name));
        Columns::is_delete_mark(name)
            && !self.delete_mark.name.is_empty()
            && !self.stated.has_delete_condition
            && !self.expressions.iter().any(is_used)
    }

    /// The mark of a delete, if a request that names only `fields` would write a deleted row instead.
    /// From a table that keeps every row, a user who picks the fields may leave it out.
    pub fn unsent_delete_mark<'f>(&self, mut fields: impl Iterator<Item = &'f String>) -> Option<&String> {
        let mark = &self.delete_mark.name;
        let is_lost = self.marks_deletes(mark)
            && !self.is_computed(mark)
            && self.table.last_row_wins != Some(false)
            && !fields.any(|field| self.marks_deletes(field));
        is_lost.then_some(mark)
    }

    /// In JSON whose columns are not named, StarRocks finds its own mark unasked, and Doris if `hidden_columns` names it.
    pub fn server_finds_delete_mark(&self) -> bool {
        self.stated.hidden_columns || (self.delete_mark.name == DELETE_MARKS[0] && self.stated.jsonpaths.is_none())
    }

    /// The column of this name, ignoring case and padding.
    pub fn find(&self, name: &str) -> Option<&Column> {
        let found = self.by_lowercase.get(&name.trim().to_lowercase()).map(|&index| &self.table.columns[index]);
        if self.marks_deletes(name) { Some(&self.delete_mark) } else { found }
    }

    /// The column that `--column` gives to a field of this name.
    pub fn mapped(&self, field: &str) -> Option<&str> {
        let pair = self.stated.column_map.iter().find(|(_, from)| from.trim().eq_ignore_ascii_case(field.trim()));
        pair.map(|(column, _)| self.find(column).map_or(column.as_str(), |column| &column.name))
    }

    /// The column that a header's field of this name feeds. One that `--column` feeds takes no other.
    pub fn fed_by(&self, field: &str) -> Option<&Column> {
        if let Some(column) = self.mapped(field) {
            return self.find(column);
        }
        let by_key = |key: &str| self.by_key.get(key)?.map(|index| &self.table.columns[index]);
        let alike = || {
            let key = name_key(field);
            by_key(&key).or_else(|| by_key(key.trim_matches('_')).filter(|_| self.stated.header_row == Some(true)))
        };
        let is_taken =
            |column: &&Column| self.stated.column_map.iter().any(|(taken, _)| self.find(taken) == Some(column));
        // The first and the third are names that `--create-table` gives.
        let distinct = self.has_numbered_names.then(|| self.find(&distinct_name(field))).flatten();
        let found = distinct.or_else(|| self.find(field)).or_else(|| self.find(&legal_name(field)));
        found.or_else(alike).filter(|column| !is_taken(column))
    }

    /// A header's names without their padding. One that is empty or repeated becomes the name that
    /// `--create-table` gives it, if the table has that.
    pub fn told_apart<'n>(&self, names: &'n [String]) -> Cow<'n, [String]> {
        if !self.has_numbered_names {
            return names.into();
        }
        let is_header = names.iter().any(|name| !name.trim().is_empty());
        let own = |(made, name): (String, &String)| {
            if is_header && self.fed_by(&made).is_some() { made } else { name.clone() }
        };
        told_apart(names).into_iter().zip(names).map(own).collect()
    }

    /// Whether a header row could hold this name.
    pub fn knows(&self, name: &str) -> bool {
        self.fed_by(name).or(self.find(name)).is_some() || self.mapped(name).is_some() || self.is_named(name)
    }

    /// The column against which a field's values are read: the one in which they are stored as they come.
    pub fn stores(&self, field: &str) -> Option<&Column> {
        self.find(field).filter(|_| !self.is_computed(field))
    }

    /// The columns that a source's own name can feed, with their values. `None` is NULL.
    pub fn fed_by_path(&self, source: &str) -> Vec<(String, Option<Vec<u8>>)> {
        let own = self.stated.filename_column.as_deref();
        let own = own.map(|name| self.find(name).map_or(name, |column| &column.name).to_owned());
        let mut found: Vec<_> = own.map(|column| (column, Some(source.as_bytes().to_vec()))).into_iter().collect();
        // The innermost folder of a key counts.
        for (key, value) in source.rsplit(std::path::is_separator).skip(1).filter_map(|folder| folder.split_once('=')) {
            let column = self.fed_by(&percent_decode_str(key).decode_utf8_lossy());
            let is_free = |column: &&Column| {
                column.default != ColumnDefault::Generated
                    && !self.is_computed(&column.name)
                    && !found.iter().any(|(name, _)| *name == column.name)
            };
            if let Some(column) = column.filter(is_free) {
                found.push((
                    column.name.clone(),
                    (value != NULL_PARTITION).then(|| percent_decode_str(value).collect()),
                ));
            }
        }
        found
    }

    /// Whether the server assumes these fields, in this order, when it is told none.
    pub fn are_assumed(&self, fields: &[String]) -> bool {
        self.expressions.is_empty()
            && !self.table.columns.iter().any(is_made_by_server)
            && self.stated.update != Update::Partial
            && fields.iter().eq(self.visible().map(|column| &column.name))
    }

    /// A name among `fields` that the `columns` header cannot carry.
    pub fn unnameable<'f>(&self, fields: &'f [String]) -> Option<&'f String> {
        fields.iter().find(|name| self.table.facts.loses_dotted_names && name.contains('.'))
    }

    /// The `columns` header for these fields.
    pub fn header(&self, fields: &[String]) -> Option<String> {
        if fields.is_empty() || (self.are_stated() && fields == self.named) {
            return self.stated.columns.clone();
        }
        let items: Vec<String> =
            fields.iter().map(|name| quote_name(name)).chain(self.expressions.iter().cloned()).collect();
        Some(items.join(",")).filter(|header| header.len() <= HEADER_BYTES_SAFE || !self.are_assumed(fields))
    }

    pub fn has_expressions(&self) -> bool {
        !self.expressions.is_empty()
    }
}

pub fn is_made_by_server(column: &Column) -> bool {
    matches!(column.default, ColumnDefault::AutoIncrement | ColumnDefault::Generated)
}
