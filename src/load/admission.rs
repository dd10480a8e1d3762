//! Deciding whether a range may go without its bad records, and writing those to the rejects file once.

use super::check::blocks::BadRecord;
use super::check::precheck::RecordCounts;
use super::check::ratio;
use super::check::rejects::Batch;
use super::job::Job;
use crate::plan::Range;
use crate::problem::Problem;
use crate::sync::Locked;
use crate::warnings::warn;

/// Reads a range through, and writes its bad records to the rejects file.
pub fn count(job: &Job<'_>, range: &Range, report: &mut dyn FnMut(&BadRecord<'_>)) -> Result<RecordCounts, Problem> {
    let mut batch = job.rejects.as_ref().map(|rejects| rejects.batch(range.number));
    let counted = job.precheck().read(range, &mut |bad| {
        report(bad);
        batch.iter_mut().for_each(|batch| batch.add_bad(&job.catalog.sources[bad.source].name, bad));
    });
    record(job, range, counted, batch)
}

fn record(
    job: &Job<'_>,
    range: &Range,
    counted: RecordCounts,
    batch: Option<Batch<'_>>,
) -> Result<RecordCounts, Problem> {
    job.findings.locked().records.insert(range.number, counted.records());
    batch.map_or(Ok(()), Batch::finish).map(|()| counted)
}

/// Reads a range through, and refuses one with more bad records than it may have.
pub fn admit(job: &Job<'_>, range: &Range) -> Result<RecordCounts, Problem> {
    let mut counted = count(job, range, &mut |_| {})?;
    counted.problem.take().map_or(Ok(()), Err)?;
    ratio::admit(job.settings, job.catalog, range, &counted, job.filtered_max(range.number, &counted))?;
    tell_of(&counted);
    Ok(counted)
}

fn tell_of(counted: &RecordCounts) {
    if let Some(first) = counted.first_faults.first() {
        warn!("bad records set aside: {}, the first at {first}", counted.bad);
    }
}

/// The bad records met while a range is being sent, which spares reading it twice.
/// Nothing is written before the range's end, so an attempt that breaks off leaves no trace.
pub struct SetAside<'a> {
    job: &'a Job<'a>,
    range: &'a Range,
    counted: RecordCounts,
    batch: Option<Batch<'a>>,
}

impl<'a> SetAside<'a> {
    pub fn new(job: &'a Job<'a>, range: &'a Range) -> SetAside<'a> {
        let batch = job.rejects.as_ref().map(|rejects| rejects.batch(range.number).held());
        SetAside { job, range, counted: RecordCounts::default(), batch }
    }

    pub fn note(&mut self, bad: &BadRecord<'_>) {
        self.counted.add_bad(self.job.catalog, bad);
        self.batch.iter_mut().for_each(|batch| batch.add_bad(&self.job.catalog.sources[bad.source].name, bad));
    }

    /// Whether the rejects are too many to hold in memory.
    pub fn is_full(&self) -> bool {
        self.batch.as_ref().is_some_and(Batch::is_full)
    }

    /// `None` if the range has too many bad records, which `admit` then explains.
    pub fn admit(self, good: u64) -> Result<Option<RecordCounts>, Problem> {
        let SetAside { job, range, counted, batch } = self;
        let counted = RecordCounts { good, ..counted };
        if ratio::admit(job.settings, job.catalog, range, &counted, job.filtered_max(range.number, &counted)).is_err() {
            return Ok(None);
        }
        range.check_unchanged(job.catalog)?;
        record(job, range, counted, batch).inspect(tell_of).map(Some)
    }
}
