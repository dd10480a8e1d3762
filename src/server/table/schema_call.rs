//! Reading a table from the reply to `_schema`, which leaves out lengths, defaults and nested types.

use serde_json::Value;

use crate::schema::{Column, Table};

pub fn read_schema(reply: &Value) -> Option<Table> {
    let schema = if reply["data"].is_object() { &reply["data"] } else { reply };
    let properties = schema["properties"].as_array().filter(|properties| !properties.is_empty())?;
    let keys = schema["keysType"].as_str();
    let replaces = |column: &Value| column["aggregation_type"].as_str().is_none_or(|name| name.contains("REPLACE"));
    Some(Table {
        columns: properties.iter().map(column).collect::<Option<_>>()?,
        last_row_wins: keys.map(|keys| keys != "DUP_KEYS" && (keys != "AGG_KEYS" || properties.iter().any(replaces))),
        takes_deletes: keys.map(|keys| keys == "UNIQUE_KEYS"),
        ..Table::default()
    })
}

fn column(property: &Value) -> Option<Column> {
    let text = |key: &str| property[key].as_str();
    let type_name = match (text("type_sql"), text("precision"), text("scale")) {
        (Some(full), ..) => full.to_owned(),
        (None, Some(precision), Some(scale)) if text("type")?.starts_with("DECIMAL") => {
            format!("DECIMAL({precision},{scale})")
        }
        _ => text("type")?.to_owned(),
    };
    Some(Column {
        is_nullable: text("is_nullable").map(|word| word == "Yes"),
        is_key: text("is_key") == Some("Yes"),
        ..Column::new(text("name")?, &type_name)
    })
}
