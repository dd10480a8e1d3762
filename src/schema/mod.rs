//! Columns and their types, and SQL names and lexing. It knows no other part of the loader.

mod column;
mod column_type;
mod legal_name;
mod name;
mod separator;
mod sql;
mod table;

pub use column::{Column, ColumnDefault};
pub use column_type::ColumnType;
pub use legal_name::{distinct_name, legal_name, told_apart};
pub use name::name_key;
pub use separator::{as_hex, can_declare, declare, read_separator};
pub use sql::{
    TokenKind, code, ends_in_quotes, quote_name, split_outside_quotes, split_statements, unquote_name, words,
};
pub use table::{BinaryForm, Table, ValueFacts};
