//! What the threads of one load share.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::check::precheck::Precheck;
use super::check::rejects::Rejects;
use super::commit::order::CommitOrder;
use super::findings::Findings;
use super::meter::Meter;
use super::settings::Settings;
use super::stop::Stop;
use crate::format::Inspector;
use crate::ledger::Ledger;
use crate::plan::Catalog;
use crate::problem::Problem;
use crate::server::Pool;
use crate::sync::Locked;

pub struct Job<'a> {
    pub settings: &'a Settings,
    pub pool: &'a Pool,
    pub inspector: Inspector<'a>,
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

    pub fn precheck(&self) -> Precheck<'_> {
        Precheck { catalog: self.catalog, stop: self.stop, config: &self.settings.config }
    }
}
