//! A column of a table.

use super::column_type::ColumnType;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// As the server spells it, in upper case, for messages.
    pub type_name: String,
    pub kind: ColumnType,
    /// `None` if the server did not tell.
    pub is_nullable: Option<bool>,
    pub default: ColumnDefault,
    pub is_key: bool,
    /// The server's own, such as a partition's generated value. No file is expected to hold it.
    pub is_hidden: bool,
}

/// What a column holds when a load gives it no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnDefault {
    /// The server did not tell.
    Unknown,
    /// NULL, if the column allows that.
    None,
    /// This value, without its quotes.
    Value(String),
    /// Something that only the server can work out, such as `CURRENT_TIMESTAMP`.
    Computed,
    AutoIncrement,
    /// It is always computed from other columns, and no load may give it a value.
    Generated,
}

impl Column {
    /// A column of which only the name and the type are known.
    pub fn new(name: &str, type_name: &str) -> Column {
        Column {
            name: name.to_owned(),
            type_name: type_name.to_ascii_uppercase(),
            kind: ColumnType::parse(type_name),
            is_nullable: None,
            default: ColumnDefault::Unknown,
            is_key: false,
            is_hidden: false,
        }
    }
}
