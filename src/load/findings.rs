//! What a run has learned, beside what the ledger holds.

use std::collections::BTreeMap;

use super::check::dry_run::Checked;
use super::check::whole_input::CleanRanges;
use super::report::Request;
use crate::problem::{Cause, Problem};

/// A pipe may run for months, so only this many of its ranges are reported one by one.
const RANGES_KEPT: usize = 4096;

#[derive(Default)]
pub struct Findings {
    /// With their ranges, in the order they came up.
    pub problems: Vec<(u64, Problem)>,
    /// The records of each range that was read, whether or not it was loaded.
    pub records: BTreeMap<u64, u64>,
    pub requests: BTreeMap<u64, Request>,
    pub checked: BTreeMap<u64, Checked>,
    pub checked_ahead: CleanRanges,
    /// Set once the server has filtered a record that passed here.
    pub has_server_filtered: bool,
    /// Stored by this run.
    pub sent_rows: u64,
    pub rounded_values: u64,
    pub warnings: Vec<String>,
    /// Set if the server has finished a load under one of our labels, and the ledger does not know of it.
    pub is_label_taken: bool,
    /// Set if another run may have loaded anything, but its ledger is locked, damaged or gone.
    pub is_ledger_lost: bool,
    /// Set once every range has been dealt with.
    pub is_through: bool,
    /// Set if the sources hold files that the load does not.
    pub is_short_of_files: bool,
    /// Set if the problem says what to do, and a command that continues the load would mislead.
    pub has_own_remedy: bool,
}

impl Findings {
    pub fn forget_oldest(&mut self) {
        while self.requests.len() > RANGES_KEPT {
            self.requests.pop_first();
        }
        while self.records.len() > RANGES_KEPT && self.checked.is_empty() {
            self.records.pop_first();
        }
    }

    /// The problem that ended the load. Among faults in the data that is the first in the input,
    /// whichever worker came upon it first.
    pub fn problem(&self) -> Option<Problem> {
        let of = |wanted: fn(Cause) -> bool| self.problems.iter().filter(move |(_, problem)| wanted(problem.cause));
        let first = of(|cause| cause != Cause::Cancelled).next().or(self.problems.first())?;
        let earliest = of(|cause| cause == Cause::Data).min_by_key(|(range, _)| range);
        Some(earliest.filter(|_| first.1.cause == Cause::Data).unwrap_or(first).1.clone())
    }
}
