//! Dialects, inference, record scanners and the wire encoding. No I/O happens here.

mod bits;
mod cast;
mod caution;
mod columns;
mod encode;
mod fault;
mod header;
mod header_doubt;
mod inspect;
mod inspect_json;
mod json;
mod json_encode;
mod json_keys;
mod json_skim;
mod not_text;
mod repeated_header;
mod separator;
mod shape;
mod stated;
mod tail;
mod text;
mod text_encode;
mod transcribe;
mod wire;

pub use bits::count_byte;
pub use cast::Casts;
pub use encode::{BLOCK_BYTES, Checks, Depth, Encoder, Halt, Position};
pub use fault::{Fault, Flaw, RECORD_BYTES_MAX};
pub use inspect::{Inspection, Inspector, Sample};
pub use json::{Json, Layout};
pub use shape::{Shape, Syntax, Whole};
pub use stated::Stated;
pub use tail::without_ctrl_z;
pub use text::Text;
pub use wire::Wire;

#[cfg(test)]
mod tests;
