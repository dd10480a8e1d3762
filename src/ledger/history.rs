//! Where each range stands, after a ledger's entries.

use std::collections::BTreeMap;

use super::entry::Entry;
use super::state::{Moment, RangeState, Tally, Witness};
use crate::plan::Span;

#[derive(Clone, Debug)]
pub struct Known {
    pub span: Span,
    pub at: Moment,
    pub standing: RangeState,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub ranges: BTreeMap<u64, Known>,
    /// The range that committed last.
    pub witness: Option<Witness>,
    /// Whether the staged ranges are to be committed.
    pub is_decided: bool,
    pub is_handed_over: bool,
    pub is_finished: bool,
}

impl History {
    pub(super) fn apply(&mut self, entry: Entry) {
        match entry {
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
            Entry::Decided => self.is_decided = true,
            Entry::HandedOver => self.is_handed_over = true,
            Entry::Finished => self.is_finished = true,
        }
    }

    pub fn is_complete(&self, range: u64) -> bool {
        self.ranges
            .get(&range)
            .is_some_and(|known| matches!(known.standing, RangeState::Committed(_) | RangeState::Passed(_)))
    }

    pub fn complete(&self) -> impl Iterator<Item = (u64, Span, &Tally)> {
        self.ranges.iter().filter_map(|(&number, known)| match &known.standing {
            RangeState::Committed(tally) | RangeState::Passed(tally) => Some((number, known.span, tally)),
            _ => None,
        })
    }

    pub fn in_doubt(&self) -> impl Iterator<Item = Span> {
        self.ranges.values().filter(|known| matches!(known.standing, RangeState::Intended(_))).map(|known| known.span)
    }

    pub fn has_loaded(&self) -> bool {
        self.witness.is_some() || self.complete().any(|(_, _, tally)| tally.counts.loaded > 0)
    }

    /// Whether the table holds, or may hold, part of this load.
    pub fn has_effect(&self) -> bool {
        self.has_loaded() || self.in_doubt().next().is_some()
    }

    /// Whether a range as planned now agrees with those that earlier runs recorded.
    pub fn admits(&self, number: u64, span: Span) -> bool {
        self.ranges.get(&number).is_none_or(|known| known.span == span)
            && self.ranges.range(..number).next_back().is_none_or(|(_, before)| before.span.precedes(&span))
            && self.ranges.range(number + 1..).next().is_none_or(|(_, after)| span.precedes(&after.span))
    }
}
