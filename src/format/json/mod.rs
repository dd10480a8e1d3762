//! JSON: where its records are, and how they are checked and encoded.

mod encode;
mod keys;
mod skim;
mod syntax;

pub use encode::JsonEncoder;
#[cfg(test)]
pub use skim::{is_flat_object, skip_string};
pub use syntax::{Json, Layout, bracketed_length};
