//! A column and its type.

/// As much of a type as decides whether a text can be cast to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Integer { bits: u32 },
    Number,
    Boolean,
    Date,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub type_name: String,
    pub kind: ColumnType,
}

impl Column {
    pub fn new(name: &str, type_name: &str) -> Column {
        let type_name = type_name.to_ascii_uppercase();
        let kind = match type_name.split('(').next().unwrap_or_default() {
            "TINYINT" => ColumnType::Integer { bits: 8 },
            "SMALLINT" => ColumnType::Integer { bits: 16 },
            "INT" | "INTEGER" => ColumnType::Integer { bits: 32 },
            "BIGINT" => ColumnType::Integer { bits: 64 },
            "LARGEINT" => ColumnType::Integer { bits: 128 },
            "FLOAT" | "DOUBLE" => ColumnType::Number,
            "BOOLEAN" => ColumnType::Boolean,
            family if family.starts_with("DECIMAL") => ColumnType::Number,
            family if family.starts_with("DATE") => ColumnType::Date,
            _ => ColumnType::Other,
        };
        Column { name: name.to_owned(), type_name, kind }
    }
}
