//! JSON: where its records are, and how they are checked and encoded.

mod encode;
mod keys;
mod path;
mod record;
mod syntax;

pub use encode::{JsonEncoder, rows_at};
pub use path::JsonPath;
pub use record::{Records, may_delete};
pub use syntax::{Json, Layout, bracketed_length};
