//! Delimited text: its records and fields, where it can be cut, and how it is encoded.

mod boundary;
mod census;
mod doubt;
mod encode;
mod fast;
mod field;
mod meaning;
mod places;
mod repeated_header;
mod sift;
mod split;
mod syntax;
mod tail;
mod transcribe;

pub use census::Marks;
pub use doubt::doubtful_quotes;
pub use encode::TextEncoder;
pub use field::value_of;
pub use repeated_header::watched_names;
pub use split::{STRETCH_BYTES, Split};
pub use syntax::{Doubts, Text, show};
pub use tail::without_ctrl_z;
#[cfg(test)]
pub use {
    boundary::RESYNC_BYTES,
    repeated_header::{may_repeat, repeat_in},
};
