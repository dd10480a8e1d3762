//! Cutting and packing records into numbered ranges. Cut in order, files give a plan that depends on
//! their bytes, their shapes and the range sizes alone, so another host arrives at the same one.

mod buffers;
mod catalog;
mod checksum;
mod cut;
mod parquet;
mod planner;
mod range;
mod side_by_side;
mod sizes;
mod span;
mod survey;
mod tasks;
mod window;

pub use catalog::{Catalog, Reading, WiredShape};
pub use checksum::{Checksum, Checksums};
pub use parquet::{checksum_of, open_bytes, read_to_end, undecodable};
pub use planner::Planner;
pub use range::{Piece, Range};
pub use sizes::Sizes;
pub use span::{Place, Span};
pub use survey::Surveyor;
pub use tasks::{Cut, Earlier};
pub use window::Window;
