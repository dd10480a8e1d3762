//! The files that a ledger records, and the files that are on disk now.

mod contents;
mod judge;
mod recognise;
mod record;
mod refresh;

pub use contents::Contents;
pub use recognise::is_recent;
pub use record::{catalog_of, columns_hash, earlier_cuts, identity, is_covered, new_batch, reading_of, source_of};
pub use refresh::{Refreshed, cannot_continue, is_just, refresh};
