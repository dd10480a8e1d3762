//! The record of what has committed. It is the authority, because servers forget labels.

mod directory;
mod entry;
mod file;
mod history;
mod journal;
mod lines;
mod rerun;
mod shape;
mod spelling;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod version1;

pub use directory::{Identity, Listed, Located, list, locate, may_be_continued};
pub use entry::{LedgerHeader, Terms, Totals, VERSION};
pub use file::{Access, RecordedFile, RecordedPiece, SeenFile, Stretch};
pub use history::{History, Known};
pub use journal::{Ledger, NewBatch};
pub use rerun::{Rerun, Start, decide};
pub use shape::RecordedShape;
pub use spelling::{spell_bytes, spell_list};
pub use state::{Intent, Moment, RangeState, Tally, Via};
pub use store::{Store, is_still_at};
