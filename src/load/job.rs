//! What the threads of one load share.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::check::dry_run::Checked;
use super::check::precheck::Precheck;
use super::check::rejects::Rejects;
use super::commit::order::CommitOrder;
use super::meter::{Meter, ProgressHook};
use super::report::Request;
use super::settings::Settings;
use super::stop::Stop;
use crate::format::Inspector;
use crate::input::Interrupt;
use crate::ledger::Ledger;
use crate::plan::Catalog;
use crate::problem::{Cause, Problem};
use crate::server::Pool;
use crate::sync::Locked;

/// What a client brings to each call.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub pool: &'a Pool,
    pub on_progress: Option<&'a ProgressHook>,
    pub cancel_when: Option<&'a Interrupt>,
}

pub enum Input<'a> {
    Paths(Vec<PathBuf>),
    Bytes(&'a [u8]),
    Reader(Box<dyn Read + 'a>),
}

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

/// What this run has learned, beside what the ledger holds.
#[derive(Default)]
pub struct Findings {
    /// With their ranges, in the order they came up.
    problems: Vec<(u64, Problem)>,
    /// The records of each range that was read, whether or not it was loaded.
    pub records: BTreeMap<u64, u64>,
    pub requests: BTreeMap<u64, Request>,
    pub checked: BTreeMap<u64, Checked>,
}

impl Findings {
    /// The problem that ended the load. Among faults in the data that is the first in the input,
    /// whichever worker came upon it first.
    pub fn problem(&self) -> Option<Problem> {
        let of = |wanted: fn(Cause) -> bool| self.problems.iter().filter(move |(_, problem)| wanted(problem.cause));
        let first = of(|cause| cause != Cause::Cancelled).next().or(self.problems.first())?;
        let earliest = of(|cause| cause == Cause::Data).min_by_key(|(range, _)| range);
        Some(earliest.filter(|_| first.1.cause == Cause::Data).unwrap_or(first).1.clone())
    }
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
