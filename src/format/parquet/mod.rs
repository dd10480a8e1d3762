//! Parquet: its footer, where to cut it, and its rows as values for the wire.
//!
//! A file is a run of row groups. Each holds a chunk for every stored column, and a chunk is a run of pages:
//! perhaps a dictionary, and then values, or indices into the dictionary.
//!
//! ```text
//! pages -> decoder -> leaf -> (nested) -> rows -> encode
//! ```

mod cells;
mod codec;
mod decoder;
mod delta;
mod digits;
mod encode;
mod error;
mod file;
mod footer;
mod large_pages;
mod leaf;
mod nested;
mod page;
mod pages;
mod row_map;
mod rows;
mod scalar;
mod syntax;
mod thrift;
mod tree;

pub use encode::ParquetEncoder;
pub use error::ParquetError;
pub use file::{FileBytes, SharedBytes};
pub use footer::Footer;
pub use row_map::RowMap;
pub use rows::first_strings;
pub use syntax::Parquet;
