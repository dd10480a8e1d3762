//! The result of a statement.

use serde_json::Value;

/// The result of a statement. One that returns no rows has no columns either.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rows {
    /// The names of the columns.
    pub columns: Vec<String>,
    /// One value for each column. Decimals are strings, which keeps their digits.
    pub rows: Vec<Vec<Value>>,
}

impl Rows {
    /// The value in a row under a column's name, in any case.
    pub fn get(&self, row: usize, column: &str) -> Option<&Value> {
        self.rows.get(row)?.get(self.columns.iter().position(|name| name.eq_ignore_ascii_case(column))?)
    }
}

/// The names in the `meta` list of a reply to SQL over HTTP.
pub fn column_names(meta: &Value) -> Option<Vec<String>> {
    meta.as_array()?.iter().map(|column| column["name"].as_str().map(str::to_owned)).collect()
}
