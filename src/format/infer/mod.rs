//! Working out how to read a source from its first records.

mod caution;
mod header;
mod header_doubt;
mod inspection;
mod inspector;
mod json;
mod not_text;
mod rows;
mod separator;

pub use inspection::Inspection;
pub use inspector::Inspector;
