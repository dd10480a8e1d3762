//! The record of what has committed. It is the authority, because servers forget labels.

mod entry;
mod history;
mod lines;
mod rerun;
mod shape;
mod spelling;
mod state;
mod store;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard};
use std::time::SystemTime;

pub use entry::{LedgerHeader, RecordedFile};
pub use history::{History, Known};
pub use rerun::{Rerun, Start, decide};
pub use shape::RecordedShape;
pub use spelling::{spell_bytes, spell_list};
pub use state::{Intent, Moment, RangeState, Tally, Via};
pub use store::Store;

use self::entry::Entry;
use crate::plan::Span;
use crate::problem::Problem;
use crate::sync::Locked;

pub struct Ledger {
    pub header: LedgerHeader,
    history: Mutex<History>,
    /// `None` keeps it in memory.
    store: Option<Store>,
}

impl Ledger {
    /// Replaces whatever `store` held.
    pub fn begin(header: LedgerHeader, store: Option<Store>) -> Ledger {
        let store = store.filter(|store| store.begin(&header));
        Ledger { header, history: Mutex::default(), store }
    }

    pub fn reopen(header: LedgerHeader, history: History, store: Store) -> Ledger {
        Ledger { header, history: Mutex::new(history), store: Some(store) }
    }

    pub fn is_on_disk(&self) -> bool {
        self.store.is_some()
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.locked()
    }

    /// Records what has happened. It holds in memory even if it cannot be written.
    pub fn note(&self, number: u64, span: Span, standing: RangeState) -> Result<(), Problem> {
        let entry = Entry::Range { number, span, at: Moment::of(SystemTime::now()), standing };
        let mut history = self.history();
        let written = self.write(&entry);
        history.apply(entry);
        written
    }

    /// Records what is about to happen, which it must not unless this succeeds.
    pub fn promise(&self, number: u64, span: Span, standing: RangeState) -> Result<(), Problem> {
        self.append_durably(Entry::Range { number, span, at: Moment::of(SystemTime::now()), standing })
    }

    pub fn decide_to_commit(&self) -> Result<(), Problem> {
        self.append_durably(Entry::Decided)
    }

    pub fn hand_over(&self) -> Result<(), Problem> {
        self.append_durably(Entry::HandedOver)
    }

    pub fn finish(&self) -> Result<(), Problem> {
        self.append_durably(Entry::Finished)
    }

    fn append_durably(&self, entry: Entry) -> Result<(), Problem> {
        // The file and the memory may order two ranges differently, which changes nothing.
        self.write(&entry)?;
        self.sync()?;
        self.history().apply(entry);
        Ok(())
    }

    fn write(&self, entry: &Entry) -> Result<(), Problem> {
        self.store.as_ref().map_or(Ok(()), |store| store.append(&lines::line(entry)))
    }

    pub fn sync(&self) -> Result<(), Problem> {
        self.store.as_ref().map_or(Ok(()), Store::sync)
    }
}
