//! What the threads of one load share.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::check::precheck::{Precheck, RecordCounts};
use super::check::ratio::{filtered_max, is_judged_so_far};
use super::check::rejects::Rejects;
use super::commit::order::CommitOrder;
use super::findings::Findings;
use super::meter::Meter;
use super::settings::Settings;
use super::stop::Stop;
use super::target::Target;
use crate::format::Depth;
use crate::ledger::Ledger;
use crate::plan::Catalog;
use crate::problem::Problem;
use crate::server::Pool;
use crate::sync::Locked;

pub struct Job<'a> {
    pub settings: &'a Settings,
    pub pool: &'a Pool,
    pub target: &'a Target,
    pub catalog: &'a Catalog<'a>,
    pub ledger: &'a Ledger,
    pub stop: &'a Arc<Stop>,
    pub order: CommitOrder<'a>,
    pub meter: Meter,
    pub rejects: Option<Rejects>,
    /// Cleared if the server turns out unable to decompress.
    pub compresses: AtomicBool,
    pub admitted: Mutex<Vec<Admitted>>,
    pub findings: &'a Mutex<Findings>,
}

/// A range that has been judged by the filter ratio, and may not have committed yet.
pub struct Admitted {
    range: u64,
    records: u64,
    bad: u64,
}

impl Job<'_> {
    pub fn fail(&self, range: u64, problem: Problem) {
        self.findings.locked().problems.push((range, problem));
        self.stop.halt();
    }

    /// How many of a range's records may be bad. Under one ratio for all, ranges in flight share what is left of it.
    pub fn filtered_max(&self, range: u64, counted: &RecordCounts) -> u64 {
        if !is_judged_so_far(self.settings, self.catalog) {
            return filtered_max(self.settings.max_filter_ratio, counted.records());
        }
        let (mut admitted, history) = (self.admitted.locked(), self.ledger.history());
        admitted.retain(|other| other.range != range && !history.is_complete(other.range));
        let before = history.totals().tally.counts;
        let (mut selected, mut filtered) = (before.total.saturating_sub(before.unselected), before.filtered);
        for other in admitted.iter() {
            (selected, filtered) = (selected + other.records, filtered + other.bad);
        }
        admitted.push(Admitted { range, records: counted.records(), bad: counted.bad });
        filtered_max(self.settings.max_filter_ratio, selected + counted.records()).saturating_sub(filtered)
    }

    pub fn precheck(&self) -> Precheck<'_> {
        Precheck { catalog: self.catalog, stop: self.stop, checks: self.target.inspector.checks(Depth::Records) }
    }
}
