//! The files that a ledger records, and the files that are on disk now.

mod contents;
mod judge;
mod kinship;
mod names;
mod neighbours;
mod newcomers;
mod recognise;
mod record;
mod refresh;
mod rotations;

pub use contents::Contents;
pub use names::{is_named_after, name_of, rotated_from, stem_of};
pub use newcomers::{Doubt, Newcomer};
pub use record::{catalog_of, earlier_cuts, identity, is_covered, is_recent, new_batch, reading_of, source_of};
pub use refresh::{Refreshed, cannot_continue, first_look, is_just, may_arrive, refresh};
pub use rotations::logs_of;
