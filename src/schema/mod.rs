//! Columns and their types, and SQL names and lexing. It knows no other part of the loader.

mod column;
mod sql;

pub use column::{Column, ColumnType};
pub use sql::{
    TokenKind, code, ends_in_quotes, quote_name, split_outside_quotes, split_statements, unquote_name, words,
};
