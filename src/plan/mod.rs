//! Cutting and packing records into numbered ranges. The plan depends on the input, its dialects
//! and the range sizes alone, so a later run or another host arrives at the same one.

mod buffers;
mod catalog;
mod cut;
mod planner;
mod range;
mod survey;

pub use catalog::{Catalog, Dialect, Reading};
pub use planner::{Planner, Sizes};
pub use range::{Piece, Range, Span};
pub use survey::Surveyor;
