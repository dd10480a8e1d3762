//! An open ledger: each entry goes to its file and to its history.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use super::directory::keep_in_memory;
use super::entry::{Entry, LedgerHeader, Terms};
use super::file::{RecordedFile, RecordedPiece, SeenFile, Stretch};
use super::history::History;
use super::lines::line;
use super::shape::RecordedShape;
use super::state::{Moment, RangeState, Tally};
use super::store::Store;
use crate::plan::{Checksums, Piece, Range, Sizes, Span};
use crate::problem::Problem;
use crate::sync::Locked;

/// A pipe may run for months, so only this many of its complete ranges stay listed.
const RANGES_KEPT_IN_MEMORY: usize = 1024;

pub struct Ledger {
    pub header: LedgerHeader,
    history: Mutex<History>,
    /// The ranges of this run whose checksums have not been written yet.
    awaited: Mutex<HashMap<u64, (Vec<RecordedPiece>, Checksums)>>,
    /// `None` keeps it in memory.
    store: Option<Store>,
}

pub struct NewBatch {
    pub sizes: Sizes,
    pub is_feed: bool,
    /// To follow those that the ledger has.
    pub shapes: Vec<RecordedShape>,
    pub files: Vec<RecordedFile>,
}

impl NewBatch {
    fn into_entries(self) -> impl Iterator<Item = Entry> {
        let NewBatch { sizes, is_feed, shapes, files } = self;
        shapes.into_iter().map(Entry::Shape).chain([Entry::Batch { sizes, is_feed, files }])
    }
}

impl Ledger {
    /// Replaces whatever `store` held. If that cannot be written, the ledger is kept in memory.
    pub fn begin(header: LedgerHeader, terms: Terms, batch: NewBatch, store: Option<Store>) -> Ledger {
        let entries: Vec<Entry> = [Entry::Terms(terms)].into_iter().chain(batch.into_entries()).collect();
        let store = store.and_then(|store| {
            match store.begin(&[line(&header)].into_iter().chain(entries.iter().map(line)).collect::<String>()) {
                Ok(()) => Some(store),
                Err(problem) => keep_in_memory(&store.path, &problem.message),
            }
        });
        let mut history = History::default();
        entries.into_iter().for_each(|entry| history.apply(entry));
        Ledger { header, history: Mutex::new(history), awaited: Mutex::default(), store }
    }

    pub fn reopen(header: LedgerHeader, history: History, store: Store) -> Ledger {
        Ledger { header, history: Mutex::new(history), awaited: Mutex::default(), store: Some(store) }
    }

    pub fn into_store(self) -> Option<Store> {
        self.store
    }

    pub fn is_on_disk(&self) -> bool {
        self.store.is_some()
    }

    pub fn check_writable(&self) -> Result<(), Problem> {
        self.store.as_ref().map_or(Ok(()), Store::check_writable)
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.locked()
    }

    pub fn add_batch(&self, batch: NewBatch) -> Result<(), Problem> {
        self.append(batch.into_entries().collect())
    }

    pub fn update_terms(&self, terms: Terms) -> Result<(), Problem> {
        if self.history().terms == terms { Ok(()) } else { self.append(vec![Entry::Terms(terms)]) }
    }

    /// It holds in memory even if it cannot be written.
    pub fn update_files(&self, files: Vec<RecordedFile>) -> Result<(), Problem> {
        self.append(files.into_iter().map(Entry::File).collect())
    }

    pub fn update_waiting(&self, files: Vec<SeenFile>) -> Result<(), Problem> {
        if self.history().waiting == files { Ok(()) } else { self.append(vec![Entry::Waiting(files)]) }
    }

    /// Records something that a later run finds in `History::facts`.
    pub fn remember(&self, name: &str, value: &str) -> Result<(), Problem> {
        self.append_durably(vec![Entry::Fact { name: name.to_owned(), value: value.to_owned() }])
    }

    /// Announces a range that this run is about to send. Its cut is written with its first state.
    pub fn await_range(&self, range: &mut Range) {
        if self.store.is_none() {
            return self.history().sum_up_first_ranges(RANGES_KEPT_IN_MEMORY);
        }
        // One that is sent again may turn out to be in before it has been read, so its checksums stand.
        if self.history().was_read(range.number) {
            return;
        }
        let record = |piece: &Piece| RecordedPiece {
            source: piece.source(),
            stretch: Stretch(piece.span.first.offset, piece.span.last.offset + 1, None),
            last_block: None,
            ends_file: piece.ends_source,
        };
        let pieces = range.pieces.iter().map(record).collect();
        self.awaited.locked().insert(range.number, (pieces, range.ask_for_checksums()));
    }

    /// Records what has happened. It holds in memory even if it cannot be written.
    pub fn note(&self, number: u64, span: Span, standing: RangeState) -> Result<(), Problem> {
        self.append(self.entries_of_range(number, span, standing))
    }

    /// Records what is about to happen, which it must not unless this succeeds.
    pub fn promise(&self, number: u64, span: Span, standing: RangeState) -> Result<(), Problem> {
        self.append_durably(self.entries_of_range(number, span, standing))
    }

    /// Completes a range with no records, so that they are cut afresh and its label is never used again.
    pub fn give_up(&self, number: u64, span: Span) -> Result<(), Problem> {
        let state = Entry::Range { number, span, at: Moment::now(), standing: RangeState::Passed(Tally::default()) };
        self.append(vec![Entry::Cut { number, pieces: Vec::new() }, state])
    }

    fn entries_of_range(&self, number: u64, span: Span, standing: RangeState) -> Vec<Entry> {
        let mut awaited = self.awaited.locked();
        let cut = awaited.remove(&number).map(|(mut pieces, checksums)| {
            for (piece, checksum) in pieces.iter_mut().zip(checksums.get().into_iter().flatten()) {
                let to = piece.stretch.1;
                piece.stretch.2 = Some(checksum.whole);
                piece.last_block = Some(Stretch(to - checksum.last_bytes, to, Some(checksum.last)));
            }
            if pieces[0].stretch.2.is_none() {
                awaited.insert(number, (pieces.clone(), checksums));
            }
            Entry::Cut { number, pieces }
        });
        cut.into_iter().chain([Entry::Range { number, span, at: Moment::now(), standing }]).collect()
    }

    pub fn decide_to_commit(&self) -> Result<(), Problem> {
        self.append_durably(vec![Entry::Decided])
    }

    pub fn hand_over(&self) -> Result<(), Problem> {
        self.append_durably(vec![Entry::HandedOver])
    }

    /// Keeps a later `--resume` from trusting this ledger, should the new run end before it has its own.
    pub fn supersede(&self) -> Result<(), Problem> {
        let history = self.history();
        let (is_due, is_spent) = (history.is_finished || history.has_effect(), history.is_finished);
        let is_due = is_due && !history.is_superseded;
        drop(history);
        let marked = if is_due { self.append_durably(vec![Entry::Superseded]) } else { Ok(()) };
        // A full disk still lets a ledger go that guards nothing.
        let is_gone = || is_spent && !self.header.is_labelled && self.store.iter().all(|store| store.empty().is_ok());
        marked.or_else(|problem| if is_gone() { Ok(()) } else { Err(problem) })
    }

    pub fn reinstate(&self) -> Result<(), Problem> {
        self.append_durably(vec![Entry::Reinstated])
    }

    pub fn finish(&self) -> Result<(), Problem> {
        self.awaited.locked().clear();
        self.append_durably(vec![Entry::Finished])
    }

    /// Rewrites the ledger with one entry for each file, unless that would save no more than `slack`
    /// entries or little of the whole.
    pub fn compact(&self, slack: usize) -> Result<(), Problem> {
        let mut history = self.history();
        let is_due = history.is_finished && history.spent_entries > slack.max(history.files.len() / 4);
        let Some(store) = self.store.as_ref().filter(|_| is_due) else { return Ok(()) };
        store.replace([line(&self.header)].into_iter().chain(history.compact().map(|entry| line(&entry))))
    }

    fn append(&self, entries: Vec<Entry>) -> Result<(), Problem> {
        let mut history = self.history();
        let written = self.write(&entries);
        entries.into_iter().for_each(|entry| history.apply(entry));
        written
    }

    fn append_durably(&self, entries: Vec<Entry>) -> Result<(), Problem> {
        // The file and the memory may order two ranges differently, which changes nothing.
        self.write(&entries)?;
        self.sync()?;
        let mut history = self.history();
        entries.into_iter().for_each(|entry| history.apply(entry));
        Ok(())
    }

    fn write(&self, entries: &[Entry]) -> Result<(), Problem> {
        let store = self.store.as_ref().filter(|_| !entries.is_empty());
        store.map_or(Ok(()), |store| store.append(&entries.iter().map(line).collect::<String>()))
    }

    pub fn sync(&self) -> Result<(), Problem> {
        self.store.as_ref().map_or(Ok(()), Store::sync)
    }
}
