//! What the user sees: the result, rows, progress and the log.

mod log_file;
pub mod logger;
pub mod progress;
pub mod result;
pub mod rows;
mod streams;
pub mod units;

pub use self::streams::print;
