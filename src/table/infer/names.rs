//! Giving each field a column, under the name by which a load will find it again.

use std::collections::{HashMap, HashSet};

use crate::format::{Columns, Stated};
use crate::problem::{Cause, Problem};
use crate::schema::{distinct_name, legal_name, split_outside_quotes, unquote_name};
use crate::sort::sort_by;

/// The columns in the order in which their fields first occur.
#[derive(Default)]
pub struct Names {
    pub columns: Vec<String>,
    by_field: HashMap<String, usize>,
    by_lowercase: HashMap<String, usize>,
}

impl Names {
    /// Each list names the fields of some source. Fields of different sources share a column if their
    /// legal names agree, and those of one source never do.
    pub fn new(lists: &[Vec<String>], stated: &Stated) -> Names {
        let group_of = |field: &String| legal_name(field).to_lowercase();
        let mut crowded: HashSet<&String> = HashSet::new();
        for list in lists {
            let mut first_of: HashMap<String, &String> = HashMap::new();
            for field in list {
                crowded.extend(first_of.insert(group_of(field), field).into_iter().flat_map(|other| [other, field]));
            }
        }
        // Among those, the name goes to the first that has it already, or else to the first.
        let contested = || lists.iter().flatten().filter(|field| crowded.contains(field));
        let mut owners: HashMap<String, &String> = HashMap::new();
        for field in contested().filter(|field| legal_name(field) == **field).chain(contested()) {
            owners.entry(group_of(field)).or_insert(field);
        }
        let mut names = Names::default();
        for field in lists.iter().flatten().filter(|field| !Columns::is_delete_mark(field)) {
            let mapped = stated.column_map.iter().find(|(_, from)| from.trim().eq_ignore_ascii_case(field.trim()));
            let legal = legal_name(field);
            let is_taken = stated.column_map.iter().any(|(column, _)| column.eq_ignore_ascii_case(&legal));
            names.add(
                field,
                match mapped {
                    Some((column, _)) => column.trim().to_owned(),
                    None if is_taken || (crowded.contains(field) && owners[&group_of(field)] != field) => {
                        distinct_name(field)
                    }
                    None => legal,
                },
            );
        }
        names
    }

    /// For columns that the user has named, or that have only a place.
    pub fn exactly(columns: impl IntoIterator<Item = String>) -> Names {
        let mut names = Names::default();
        let is_column = |name: &String| !Columns::is_delete_mark(name);
        columns.into_iter().filter(is_column).for_each(|column| names.add(&column.clone(), column));
        names
    }

    pub fn add(&mut self, field: &str, column: String) {
        let place = *self.by_lowercase.entry(column.to_lowercase()).or_insert(self.columns.len());
        self.columns.extend((place == self.columns.len()).then_some(column));
        self.by_field.insert(field.to_owned(), place);
    }

    pub fn column_of(&self, field: &str) -> Option<&String> {
        self.by_field.get(field).map(|&place| &self.columns[place])
    }

    /// `'field' -> column`, for each that had to change.
    pub fn changes(&self) -> Vec<String> {
        let mut changed: Vec<(usize, &String)> = self.by_field.iter().map(|(field, &place)| (place, field)).collect();
        changed.retain(|(place, field)| self.columns[*place] != **field);
        sort_by(&mut changed, Ord::cmp);
        let line = |(place, field): (usize, &String)| {
            format!("'{}' -> {}", crate::problem::excerpt(field.as_bytes(), 60), self.columns[place])
        };
        changed.into_iter().map(line).collect()
    }
}

/// The names in a stated `columns` header.
pub fn stated_names(header: &str) -> Result<Vec<String>, Problem> {
    let name = |item: &str| match split_outside_quotes(item, "=")[..] {
        [name] => Ok(unquote_name(name)),
        _ => Err(Cause::Settings.says(
            "the type of an expression in columns cannot be inferred; print the statement without it, \
             with `streamloader schema`, and edit that",
        )),
    };
    split_outside_quotes(header, ",").into_iter().map(name).collect()
}
