//! Where a load stands, after a ledger's entries.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use super::entry::{Entry, Terms, Totals};
use super::file::{RecordedFile, RecordedPiece, SeenFile};
use super::shape::RecordedShape;
use super::state::{Moment, RangeState, Tally, Witness};
use crate::plan::{Sizes, Span};

const GONE_FILES_KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Clone, Debug)]
pub struct Known {
    pub span: Span,
    pub at: Moment,
    pub standing: RangeState,
}

/// The files that are being loaded. A load is one batch; a feed is one after another.
#[derive(Clone, Debug)]
pub struct Batch {
    pub sizes: Sizes,
    pub is_feed: bool,
    /// The ids of its files, in the order of loading.
    pub files: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub terms: Terms,
    pub facts: BTreeMap<String, String>,
    pub shapes: Vec<RecordedShape>,
    /// By id.
    pub files: BTreeMap<u64, RecordedFile>,
    pub waiting: Vec<SeenFile>,
    /// `None` once it is finished.
    pub batch: Option<Batch>,
    pub cuts: BTreeMap<u64, Vec<RecordedPiece>>,
    pub ranges: BTreeMap<u64, Known>,
    /// The ranges before those listed.
    pub earlier: Totals,
    /// What they cover, in a ledger that has no files.
    pub earlier_span: Option<Span>,
    /// The range that committed last.
    pub witness: Option<Witness>,
    /// Whether the staged ranges are to be committed.
    pub is_decided: bool,
    pub is_handed_over: bool,
    pub is_superseded: bool,
    pub is_finished: bool,
    /// Entries that a compacted ledger would do without.
    pub(super) spent_entries: usize,
}

impl History {
    pub(super) fn apply(&mut self, entry: Entry) {
        self.spent_entries += 1;
        match entry {
            Entry::Terms(terms) => self.terms = terms,
            Entry::Shape(shape) => self.shapes.push(shape),
            Entry::File(file) => drop(self.files.insert(file.id, file)),
            Entry::Waiting(files) => self.spent_entries += mem::replace(&mut self.waiting, files).len(),
            Entry::Batch { sizes, is_feed, files } => {
                self.batch = Some(Batch { sizes, is_feed, files: files.iter().map(|file| file.id).collect() });
                self.spent_entries += files.len();
                self.files.extend(files.into_iter().map(|file| (file.id, file)));
                self.is_finished = false;
            }
            Entry::Cut { number, pieces } => drop(self.cuts.insert(number, pieces)),
            Entry::Range { number, span, at, standing } => {
                match standing {
                    RangeState::Committed(_) => self.witness = Some(Witness { range: number, at }),
                    // With one range out, committing the later ones would break their order.
                    RangeState::Staging | RangeState::Unstaged | RangeState::NotCommitted { .. } => {
                        self.is_decided = false
                    }
                    _ => {}
                }
                self.ranges.insert(number, Known { span, at, standing });
            }
            Entry::Fact { name, value } => drop(self.facts.insert(name, value)),
            Entry::Decided => self.is_decided = true,
            Entry::HandedOver => self.is_handed_over = true,
            Entry::Superseded => self.is_superseded = true,
            Entry::Reinstated => self.is_superseded = false,
            Entry::Finished => self.close_batch(),
            Entry::Summary { totals, witness } => {
                (self.earlier, self.witness, self.is_finished, self.spent_entries) = (totals, witness, true, 0);
            }
        }
    }

    /// Moves what the ranges say into the files and the totals.
    fn close_batch(&mut self) {
        let pieces = self.pieces_by_source(|number| self.is_complete(number));
        for (id, pieces) in self.batch.take().iter().flat_map(|batch| &batch.files).zip(pieces) {
            self.files.get_mut(id).expect("a batch brings its files").take_in(&pieces);
        }
        self.earlier = self.totals();
        self.earlier.next_range = mem::take(&mut self.ranges).keys().last().map_or(self.earlier.next_range, |n| n + 1);
        self.cuts.clear();
        (self.is_finished, self.is_decided) = (true, false);
    }

    /// Moves the first ranges into the totals while they are complete, and leaves `kept` listed.
    pub(super) fn sum_up_first_ranges(&mut self, kept: usize) {
        while self.ranges.len() > kept
            && let Some(Known { span, standing: RangeState::Committed(tally) | RangeState::Passed(tally), .. }) =
                self.ranges.get(&self.earlier.next_range)
            && tally.discrepancy.is_none()
        {
            self.earlier_span = Some(Span { first: self.earlier_span.unwrap_or(*span).first, last: span.last });
            self.earlier.add(tally);
            self.ranges.remove(&self.earlier.next_range);
            self.earlier.next_range += 1;
        }
    }

    /// Forgets the files that have long been gone, and gives the fewest entries that say the rest.
    /// No batch may be open.
    pub(super) fn compact(&mut self) -> impl Iterator<Item = Entry> {
        let is_kept =
            |file: &RecordedFile, since: Moment| file.has_records && !since.is_older_than(GONE_FILES_KEPT_FOR);
        self.files.retain(|_, file| file.gone_since.is_none_or(|since| is_kept(file, since)));
        let (all_shapes, mut places) = (mem::take(&mut self.shapes), BTreeMap::new());
        for file in self.files.values_mut() {
            file.shape = *places.entry(file.shape).or_insert_with_key(|&old| {
                self.shapes.push(all_shapes[old].clone());
                self.shapes.len() - 1
            });
        }
        self.spent_entries = 0;
        let facts = self.facts.iter().map(|(name, value)| Entry::Fact { name: name.clone(), value: value.clone() });
        [Entry::Terms(self.terms.clone())]
            .into_iter()
            .chain(facts)
            .chain(self.shapes.iter().cloned().map(Entry::Shape))
            .chain(self.files.values().cloned().map(Entry::File))
            .chain((!self.waiting.is_empty()).then(|| Entry::Waiting(self.waiting.clone())))
            .chain([Entry::Summary { totals: self.earlier.clone(), witness: self.witness }])
    }

    /// For each file of the batch, the pieces of the ranges that `is_wanted` names.
    pub fn pieces_by_source(&self, is_wanted: impl Fn(u64) -> bool) -> Vec<Vec<RecordedPiece>> {
        let mut by_source = vec![Vec::new(); self.batch.as_ref().map_or(0, |batch| batch.files.len())];
        for piece in self.cuts.iter().filter(|(number, _)| is_wanted(**number)).flat_map(|(_, pieces)| pieces) {
            by_source[piece.source].push(*piece);
        }
        by_source
    }

    pub fn is_complete(&self, range: u64) -> bool {
        range < self.earlier.next_range
            || (self.ranges.get(&range))
                .is_some_and(|known| matches!(known.standing, RangeState::Committed(_) | RangeState::Passed(_)))
    }

    /// Whether the range is recorded with its checksums.
    pub(super) fn was_read(&self, range: u64) -> bool {
        let has_checksums = |pieces: &Vec<RecordedPiece>| pieces.iter().all(|piece| piece.stretch.2.is_some());
        self.ranges.contains_key(&range) && self.cuts.get(&range).is_some_and(has_checksums)
    }

    /// Whether the range has to keep its records, since the server may have had all of them under its label.
    pub fn is_fixed(&self, range: u64) -> bool {
        use RangeState::*;
        let is_unsent =
            |known: &Known| matches!(known.standing, Staging | Unstaged | NotCommitted { may_arrive: false });
        self.was_read(range) || self.ranges.get(&range).is_some_and(|known| !is_unsent(known))
    }

    /// Those that are still listed.
    pub fn complete(&self) -> impl Iterator<Item = (u64, Span, &Tally)> {
        self.ranges.iter().filter_map(|(&number, known)| match &known.standing {
            RangeState::Committed(tally) | RangeState::Passed(tally) => Some((number, known.span, tally)),
            _ => None,
        })
    }

    /// Of all complete ranges.
    pub fn totals(&self) -> Totals {
        let mut totals = self.earlier.clone();
        self.complete().for_each(|(_, _, tally)| totals.add(tally));
        totals
    }

    pub fn in_doubt(&self) -> impl Iterator<Item = Span> {
        self.ranges.values().filter(|known| known.standing.is_in_doubt()).map(|known| known.span)
    }

    pub fn has_loaded(&self) -> bool {
        self.witness.is_some() || self.totals().tally.counts.loaded > 0
    }

    /// Whether the table holds, or may hold, part of this load.
    pub fn has_effect(&self) -> bool {
        self.has_loaded() || self.in_doubt().next().is_some()
    }

    /// Whether a range that was cut just now lies in order among those that earlier runs recorded.
    pub fn admits(&self, number: u64, span: Span) -> bool {
        self.ranges.range(..number).next_back().is_none_or(|(_, before)| before.span.precedes(&span))
            && self.ranges.range(number + 1..).next().is_none_or(|(_, after)| span.precedes(&after.span))
    }
}
