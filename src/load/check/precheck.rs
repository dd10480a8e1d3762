//! Reading a range through without sending it, to count its records and find the bad ones.

use super::blocks::{BadRecord, Blocks, OnBad, ReadError};
use crate::format::{Checks, Wire};
use crate::load::stop::Stop;
use crate::plan::{Catalog, Range};
use crate::problem::Problem;

/// How many faults a message lists.
pub const FAULTS_SHOWN: usize = 5;

#[derive(Default)]
pub struct RecordCounts {
    pub good: u64,
    pub bad: u64,
    pub rounded: u64,
    /// The wire level at which all of it can go as it lies, if it can.
    pub verbatim_at: Option<u32>,
    /// The first bad records, each as a line for the user.
    pub first_faults: Vec<String>,
    /// What ended the reading early.
    pub problem: Option<Problem>,
}

impl RecordCounts {
    pub fn records(&self) -> u64 {
        self.good + self.bad
    }

    pub fn add_bad(&mut self, catalog: &Catalog<'_>, bad: &BadRecord<'_>) {
        self.bad += 1;
        if self.first_faults.len() < FAULTS_SHOWN {
            self.first_faults.push(catalog.describe_flaw(bad.source, bad.line, bad.kind));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Precheck<'a> {
    pub catalog: &'a Catalog<'a>,
    pub stop: &'a Stop,
    pub checks: Checks<'a>,
}

impl Blocks<'_> {
    /// Has `read` walk through a range, and again from the start on a higher wire after each collision.
    pub fn read_through<T>(
        range: &Range,
        catalog: &Catalog<'_>,
        checks: Checks<'_>,
        mut read: impl FnMut(&mut Blocks<'_>, &Wire) -> Result<T, ReadError>,
    ) -> Result<T, Problem> {
        loop {
            let wire = range.wired.wire();
            match read(&mut Blocks::new(range, catalog, &wire, checks), &wire) {
                Ok(result) => return Ok(result),
                Err(ReadError::Problem(problem)) => return Err(problem),
                Err(ReadError::Collision) => {}
            }
        }
    }
}

impl Precheck<'_> {
    /// `report` hears of each bad record once.
    pub fn read(&self, range: &Range, report: &mut dyn FnMut(&BadRecord<'_>)) -> RecordCounts {
        let mut counted = RecordCounts::default();
        let ended = Blocks::read_through(range, self.catalog, self.checks, |blocks, wire| {
            let mut found = 0;
            let mut note = |bad: BadRecord<'_>| {
                found += 1;
                // After a collision the same records come by again.
                if found > counted.bad {
                    counted.add_bad(self.catalog, &bad);
                    report(&bad);
                }
            };
            let ended = loop {
                match blocks.advance(&mut OnBad::Report(&mut note)) {
                    Ok(true) if self.stop.is_cancelled() => break Err(ReadError::Problem(Problem::cancelled())),
                    Ok(true) => {}
                    ended => break ended,
                }
            };
            (counted.good, counted.rounded) = (blocks.records, blocks.rounded());
            counted.verbatim_at = blocks.is_all_verbatim.then_some(wire.level);
            ended
        });
        counted.problem = match ended {
            Ok(_) if counted.bad > 0 => range.check_unchanged(self.catalog).err(),
            ended => ended.err(),
        };
        counted
    }
}
