//! Dialects, inference, record scanners and the wire encoding. No I/O happens here.

mod block;
mod cast;
mod columns;
mod encoder;
mod error;
mod infer;
mod json;
mod lines;
mod sample;
mod shape;
mod stated;
mod text;
mod wire;

pub use block::{BLOCK_BYTES, Checks, Depth, Position};
pub use cast::Casts;
pub use encoder::Encoder;
pub use error::{FormatError, FormatErrorKind, RECORD_BYTES_MAX};
pub use infer::{Inspection, Inspector};
pub use json::{Json, Layout};
pub use sample::Sample;
pub use shape::{Shape, Syntax, Whole};
pub use stated::Stated;
pub use text::{Text, without_ctrl_z};
pub use wire::Wire;

#[cfg(test)]
mod tests;
