//! What a worker does with one range: it checks it, sends it, or both.

use super::check::blocks::BadRecord;
use super::check::dry_run;
use super::check::precheck::RecordCounts;
use super::job::Job;
use super::settings::Commit;
use super::upload::diagnosis::ratio_advice;
use super::upload::uploader::Uploader;
use crate::format::Casts;
use crate::log_prefix::LogPrefix;
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::server::Session;
use crate::sync::Locked;

/// With `reads_on`, a range is still counted after the load has failed, for its totals and rejects.
pub fn dispatch(job: &Job<'_>, session: &mut Session, range: &Range, reads_on: bool) -> Result<(), Problem> {
    if job.settings.config.dry_run { dry_run::check(job, range) } else { load(job, session, range, reads_on) }
}

fn load(job: &Job<'_>, session: &mut Session, range: &Range, reads_on: bool) -> Result<(), Problem> {
    let settings = job.settings;
    if job.stop.is_halted() && !reads_on {
        return Err(Problem::cancelled());
    }
    // The server has to be told up front how many more rows it may filter, and a group commit
    // cannot be taken back once it has begun.
    let is_screened = (settings.sets_aside() || settings.commit == Commit::Grouped) && !range.dialect.shape.is_whole();
    let counted = is_screened.then(|| screen(job, range, None, &mut |_| {})).transpose()?;
    if let Some(counted) = &counted {
        admit(job, range, counted)?;
    }
    let Err(problem) = Uploader::deliver(job, session, range, counted.as_ref()) else { return Ok(()) };
    if !reads_on || is_screened || job.ledger.history().is_complete(range.number) {
        return Err(problem);
    }
    // The others stop sending now, not once this range has been counted.
    job.fail(range.number, problem);
    let counted = screen(job, range, None, &mut |_| {})?;
    admit(job, range, &counted)
}

/// Counts a range's records, and writes the bad ones to the rejects file.
pub fn screen(
    job: &Job<'_>,
    range: &Range,
    casts: Option<&Casts>,
    report: &mut dyn FnMut(&BadRecord<'_>),
) -> Result<RecordCounts, Problem> {
    let mut batch = job.rejects.as_ref().map(|rejects| rejects.batch(range.number));
    let mut counted = job.precheck().read(range, casts, &mut |bad| {
        report(bad);
        if let Some(batch) = &mut batch {
            batch.add_bad(&job.catalog.sources[bad.source].name, bad);
        }
    });
    job.findings.locked().records.insert(range.number, counted.records());
    batch.map_or(Ok(()), |batch| batch.finish())?;
    counted.problem.take().map_or(Ok(counted), Err)
}

/// Refuses a range with more bad records than it may have.
fn admit(job: &Job<'_>, range: &Range, counted: &RecordCounts) -> Result<(), Problem> {
    let (settings, bad) = (job.settings, counted.bad);
    let Some(first) = counted.first_faults.first() else { return Ok(()) };
    let is_judged_later = settings.commit == Commit::Staged && settings.max_filter_ratio > 0.0;
    if is_judged_later || bad <= job.filtered_max(counted.records()) {
        log::warn!("{LogPrefix}bad records set aside: {bad}, the first at {first}");
        return Ok(());
    }
    let (faults, place) = (counted.first_faults.join("\n"), job.catalog.describe(range.span()));
    Err(Cause::Data.says(format!(
        "{faults}\nbad records: {bad} of {} in {place}; {}",
        counted.records(),
        ratio_advice(job)
    )))
}
