//! Reading a source's values without a table, to find the types that lose nothing of them.
//!
//! The ordinary encoder reads the records, as if every column were text. What it would send is profiled here.

mod choice;
mod column;
mod number;
mod outline;
mod records;

pub use choice::{Choice, FileMarks, choose};
pub use column::Profile;
pub use outline::{FirstRow, Outline, outline};
pub use records::{FIELDS_MAX, Profiler, Profiles, profile_of};
