//! Reading a range through without sending it, to count its records and find the bad ones.

use super::blocks::{BadRecord, Blocks, OnBad, Snag};
use crate::format::{Casts, Checks, Depth};
use crate::load::config::Config;
use crate::load::stop::Stop;
use crate::plan::{Catalog, Range};
use crate::problem::Problem;

/// How many faults a message lists.
pub const FAULTS_SHOWN: usize = 5;

#[derive(Default)]
pub struct RecordCounts {
    pub good: u64,
    pub bad: u64,
    /// The first bad records, each as a line for the user.
    pub first_faults: Vec<String>,
    /// What ended the reading early.
    pub problem: Option<Problem>,
}

impl RecordCounts {
    pub fn records(&self) -> u64 {
        self.good + self.bad
    }
}

pub struct Precheck<'a> {
    pub catalog: &'a Catalog<'a>,
    pub stop: &'a Stop,
    pub config: &'a Config,
}

impl Precheck<'_> {
    /// `report` hears of each bad record once.
    pub fn read(&self, range: &Range, casts: Option<&Casts>, report: &mut dyn FnMut(&BadRecord<'_>)) -> RecordCounts {
        let checks = Checks { depth: Depth::Records, utf8: self.config.check_utf8, casts };
        let mut counted = RecordCounts::default();
        loop {
            let mut found = 0;
            let mut note = |bad: BadRecord<'_>| {
                found += 1;
                // After a collision the same records come by again.
                if found > counted.bad {
                    counted.bad = found;
                    if counted.first_faults.len() < FAULTS_SHOWN {
                        counted.first_faults.push(self.catalog.describe_flaw(bad.source, bad.line, bad.flaw));
                    }
                    report(&bad);
                }
            };
            let wire = range.dialect.wire();
            let mut blocks = Blocks::new(range, self.catalog, &wire, checks, self.config.empty_rows);
            let snag = loop {
                match blocks.advance(&mut OnBad::Report(&mut note)) {
                    Ok(true) if self.stop.is_cancelled() => break Some(Snag::Problem(Problem::cancelled())),
                    Ok(true) => {}
                    ended => break ended.err(),
                }
            };
            counted.good = blocks.records;
            counted.problem = match snag {
                Some(Snag::Collision) => continue,
                Some(Snag::Problem(problem)) => Some(problem),
                None if counted.bad > 0 => range.check_unchanged(self.catalog).err(),
                None => None,
            };
            return counted;
        }
    }
}

/// How many of `records` a ratio lets be filtered.
pub fn filtered_max(ratio: f64, records: u64) -> u64 {
    // The nudge keeps 0.29 of 100 from being 28.
    (ratio * records as f64 * (1.0 + 1e-12)) as u64
}
