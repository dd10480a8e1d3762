//! What the threads of one load share.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::check::precheck::Precheck;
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
    pub findings: &'a Mutex<Findings>,
}

impl Job<'_> {
    pub fn fail(&self, range: u64, problem: Problem) {
        self.findings.locked().problems.push((range, problem));
        self.stop.halt();
    }

    /// How many of a range's records may be bad.
    pub fn filtered_max(&self, records: u64) -> u64 {
        let is_judged_whole = is_judged_so_far(self.settings, self.catalog);
        let before = if is_judged_whole { self.ledger.history().totals().tally.counts } else { Default::default() };
        let selected = before.total.saturating_sub(before.unselected).saturating_add(records);
        filtered_max(self.settings.max_filter_ratio, selected).saturating_sub(before.filtered)
    }

    pub fn precheck(&self) -> Precheck<'_> {
        Precheck { catalog: self.catalog, stop: self.stop, checks: self.target.inspector.checks(Depth::Records) }
    }
}
