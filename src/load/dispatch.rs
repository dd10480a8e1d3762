//! What a worker does with one range: it checks it, sends it, or both.

use super::check::blocks::BadRecord;
use super::check::dry_run::{BadValues, Checked};
use super::check::precheck::RecordCounts;
use super::check::ratio;
use super::job::Job;
use super::settings::Commit;
use super::upload::uploader::Uploader;
use crate::log_prefix::LogPrefix;
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::server::Session;
use crate::sync::Locked;
use crate::warnings::warn;

/// With `reads_on`, a range is still counted after the load has failed, for its totals and rejects.
pub fn dispatch(job: &Job<'_>, session: &mut Session, range: &Range, reads_on: bool) -> Result<(), Problem> {
    if job.settings.config.dry_run { rehearse(job, range) } else { load(job, session, range, reads_on) }
}

fn load(job: &Job<'_>, session: &mut Session, range: &Range, reads_on: bool) -> Result<(), Problem> {
    let settings = job.settings;
    if job.stop.is_halted() && !reads_on {
        return Err(Problem::cancelled());
    }
    // The server has to be told up front how many more rows it may filter, and a group commit
    // cannot be taken back once it has begun.
    let is_read_first =
        (settings.sets_aside() || settings.commit == Commit::Grouped) && !range.dialect.shape.is_whole();
    let counted = is_read_first.then(|| admit(job, range)).transpose()?;
    let Err(problem) = Uploader::deliver(job, session, range, counted.as_ref()) else { return Ok(()) };
    if !reads_on || is_read_first || job.ledger.history().is_complete(range.number) {
        return Err(problem);
    }
    // The others stop sending now, not once this range has been counted.
    job.fail(range.number, problem);
    admit(job, range).map(drop)
}

fn rehearse(job: &Job<'_>, range: &Range) -> Result<(), Problem> {
    let mut bad_values = BadValues::default();
    let mut counted = count(job, range, &mut |bad| bad_values.note(bad))?;
    match counted.problem.take() {
        Some(problem) if problem.cause == Cause::Data => {
            return Err(Cause::Data.says([&counted.first_faults[..], &[problem.message]].concat().join("\n")));
        }
        Some(problem) => return Err(problem),
        None => job.meter.add(range.weight, 0),
    }
    job.findings.locked().rounded_values += counted.rounded;
    let checked = Checked::new(job.settings, job.catalog, range, counted, bad_values);
    job.findings.locked().checked.insert(range.number, checked);
    Ok(())
}

/// Counts a range's records, and writes the bad ones to the rejects file.
fn count(job: &Job<'_>, range: &Range, report: &mut dyn FnMut(&BadRecord<'_>)) -> Result<RecordCounts, Problem> {
    let mut batch = job.rejects.as_ref().map(|rejects| rejects.batch(range.number));
    let counted = job.precheck().read(range, &mut |bad| {
        report(bad);
        if let Some(batch) = &mut batch {
            batch.add_bad(&job.catalog.sources[bad.source].name, bad);
        }
    });
    job.findings.locked().records.insert(range.number, counted.records());
    batch.map_or(Ok(()), |batch| batch.finish()).map(|()| counted)
}

/// Counts a range, and refuses one with more bad records than it may have.
fn admit(job: &Job<'_>, range: &Range) -> Result<RecordCounts, Problem> {
    let mut counted = count(job, range, &mut |_| {})?;
    counted.problem.take().map_or(Ok(()), Err)?;
    ratio::admit(job.settings, job.catalog, range, &counted, job.filtered_max(counted.records()))?;
    if let Some(first) = counted.first_faults.first() {
        warn!("{LogPrefix}bad records set aside: {}, the first at {first}", counted.bad);
    }
    Ok(counted)
}
