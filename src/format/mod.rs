//! Dialects, inference, record scanners and the wire encoding. No I/O happens here.

mod block;
mod columns;
mod encoder;
mod error;
mod infer;
mod json;
mod lines;
mod parquet;
mod profile;
mod readings;
mod sample;
mod shape;
mod signs;
mod stated;
mod text;
mod wire;
mod writer;

pub use block::{BLOCK_BYTES, Checks, Depth, Position};
pub use columns::Columns;
pub use encoder::Encoder;
pub use error::{BadValue, FormatError, FormatErrorKind, RECORD_BYTES_MAX};
pub use infer::{Inspection, Inspector, Siblings};
pub use json::{Json, JsonPath, Layout};
pub use parquet::{FileBytes, Footer, Parquet, ParquetEncoder, ParquetError, RowMap, SharedBytes};
pub use profile::{
    Choice, FIELDS_MAX, FileMarks, FirstRow, Outline, Profile, Profiler, Profiles, choose, outline, profile_of,
};
pub use readings::Readings;
pub use sample::Sample;
pub use shape::{Shape, Syntax, Whole};
pub use stated::{DecimalMark, Dialect, EmptyRows, Stated, Update};
pub use text::{Doubts, Text, without_ctrl_z};
pub use wire::Wire;

#[cfg(test)]
mod tests;
