//! Delimited text: its records and fields, where it can be cut, and how it is encoded.

mod boundary;
mod census;
mod encode;
mod field;
mod repeated_header;
mod syntax;
mod tail;
mod transcribe;

pub use encode::TextEncoder;
pub use field::write_value;
pub use repeated_header::watched_names;
pub use syntax::{Text, show};
pub use tail::without_ctrl_z;
#[cfg(test)]
pub use {
    boundary::RESYNC_BYTES,
    repeated_header::{may_repeat, repeat_in},
};
