//! Working out how to read a source from its first records.

mod caution;
mod clues;
mod first_records;
mod header;
mod header_doubt;
mod inspection;
mod inspector;
mod json;
mod json_fields;
mod names;
mod not_text;
mod parquet;
mod quotes;
mod readings;
mod rows;
mod separator;
mod siblings;
mod text;
mod whole;

pub use inspection::Inspection;
pub use inspector::Inspector;
pub use siblings::Siblings;
