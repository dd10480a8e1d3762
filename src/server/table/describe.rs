//! Reading a table from the rows of `DESC`.

use serde_json::Value;

use crate::schema::{Column, ColumnDefault, Table};
use crate::server::rows::Rows;

/// `shows_origins` says whether auto-increment and generated columns are marked.
pub fn read_description(rows: &Rows, shows_origins: bool) -> Option<Table> {
    let column = |row: usize| {
        let text = |name: &str| rows.get(row, name).and_then(Value::as_str);
        let is_yes = |name: &str| text(name).map(|word| ["yes", "true"].contains(&word.to_lowercase().as_str()));
        let extra = text("Extra").unwrap_or_default().to_ascii_uppercase();
        let default = match text("Default") {
            _ if extra.contains("AUTO_INCREMENT") => ColumnDefault::AutoIncrement,
            _ if extra.contains("GENERATED") => ColumnDefault::Generated,
            // A function looks like any text here.
            Some(call) if call.ends_with(')') => ColumnDefault::Computed,
            Some(value) => ColumnDefault::Value(value.to_owned()),
            None if shows_origins => ColumnDefault::None,
            None => ColumnDefault::Unknown,
        };
        let is_key = is_yes("Key") == Some(true);
        Some(Column { is_nullable: is_yes("Null"), default, is_key, ..Column::new(text("Field")?, text("Type")?) })
    };
    let columns: Vec<Column> = (0..rows.rows.len()).map(column).collect::<Option<_>>()?;
    (!columns.is_empty()).then(|| Table { columns, ..Table::default() })
}
