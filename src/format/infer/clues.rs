//! What is known about a source before its format is: its first bytes, its name, the table, and the other sources.

use super::siblings::Siblings;
use crate::format::columns::{Columns, DISCARDED};
use crate::format::sample::Sample;
use crate::format::stated::{Dialect, Stated};
use crate::schema::{Column, ColumnDefault, ColumnType};
use crate::value::{Carrier, Input, Reading, Rule, ValueError};

pub struct Clues<'a> {
    pub columns: &'a Columns,
    pub stated: &'a Stated,
    pub sample: &'a Sample<'a>,
    pub siblings: &'a Siblings,
    /// The columns that the source's name could feed.
    pub from_name: Vec<String>,
    /// What fields without names may feed, the fullest list first. No two are equally long. Empty if unknown.
    pub field_lists: Vec<Vec<String>>,
}

impl<'a> Clues<'a> {
    pub fn new(columns: &'a Columns, sample: &'a Sample<'a>, siblings: &'a Siblings) -> Clues<'a> {
        let from_name: Vec<String> = columns.fed_by_path(sample.name).into_iter().map(|(column, _)| column).collect();
        let field_lists = match columns.are_stated() {
            true => vec![columns.positional.clone()],
            false => field_lists(columns, &from_name),
        };
        Clues { columns, stated: &columns.stated, sample, siblings, from_name, field_lists }
    }

    /// Whether the first row names the columns, as far as the user has said.
    pub fn header_row(&self) -> Option<bool> {
        self.stated.header_row.or((self.stated.dialect == Some(Dialect::MysqlBatch)).then_some(true))
    }

    pub fn fields_of_width(&self, width: usize) -> Option<&Vec<String>> {
        self.field_lists.iter().find(|fields| fields.len() == width)
    }

    /// Whether these could be the values of a record without a header row.
    pub fn can_hold(&self, values: &[String]) -> bool {
        let fits = |(field, value): (&String, &String)| {
            let is_null = value == r"\N" || self.stated.null.contains(value);
            is_null || self.columns.stores(field).is_none_or(|column| !cannot_hold(column, value))
        };
        self.fields_of_width(values.len()).is_some_and(|fields| fields.iter().zip(values).all(fits))
    }

    /// The columns that get a value only if the file gives one.
    pub fn needed(&self) -> impl Iterator<Item = &Column> {
        self.columns.needed().filter(|column| !self.from_name.contains(&column.name))
    }
}

/// A file may leave out what the server makes, and what its own name says.
fn field_lists(columns: &Columns, from_name: &[String]) -> Vec<Vec<String>> {
    use ColumnDefault::{AutoIncrement, Generated};
    let own_name = from_name.first().filter(|_| columns.stated.filename_column.is_some());
    let mut lists: Vec<Vec<String>> = Vec::new();
    for holds_folders in [true, false] {
        for lacked in [&[][..], &[Generated], &[Generated, AutoIncrement]] {
            let is_held = |column: &&Column| {
                !lacked.contains(&column.default)
                    && Some(&column.name) != own_name
                    && (holds_folders || !from_name.contains(&column.name))
            };
            let held = || columns.visible().filter(is_held).filter(|_| !columns.positional.is_empty());
            let field = |(place, column): (usize, &Column)| match column.default {
                Generated => format!("{DISCARDED}_{place}"),
                _ => column.name.clone(),
            };
            let count = held().count();
            if count > 0 && lists.iter().all(|list| list.len() != count) {
                lists.push(held().enumerate().map(field).collect());
            }
        }
    }
    lists
}

/// Whether no reading of the file could make this a value of the column.
pub fn cannot_hold(column: &Column, value: &str) -> bool {
    let rule = Rule::new(column.clone(), false, Reading::default());
    let spelled = rule.spell(Input::Text(value.as_bytes()), Carrier::Json, &mut Vec::new());
    column.kind != ColumnType::Unknown
        && matches!(spelled, Err(ValueError::Malformed(_) | ValueError::Placeholder(_) | ValueError::TooLong { .. }))
}
