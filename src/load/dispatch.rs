//! What a worker does with one range: it checks it, sends it, or both.

use std::cell::OnceCell;

use super::admission::{admit, count};
use super::check::dry_run::{BadValues, Checked};
use super::job::Job;
use super::upload::uploader::Uploader;
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::server::Session;
use crate::sync::Locked;

/// With `reads_on`, a range is still counted after the load has failed, for its totals and rejects.
pub fn dispatch(job: &Job<'_>, session: &mut Session, range: &Range, reads_on: bool) -> Result<(), Problem> {
    if job.settings.config.dry_run { rehearse(job, range) } else { load(job, session, range, reads_on) }
}

fn load(job: &Job<'_>, session: &mut Session, range: &Range, reads_on: bool) -> Result<(), Problem> {
    if job.stop.is_halted() && !reads_on {
        return Err(Problem::cancelled());
    }
    let ahead = job.findings.locked().checked_ahead.remove(&range.number).filter(|(span, _)| *span == range.span());
    let counted = ahead.map_or_else(OnceCell::new, |(_, counted)| OnceCell::from(counted));
    let Err(problem) = Uploader::deliver(job, session, range, &counted) else { return Ok(()) };
    if !reads_on
        || job.findings.locked().records.contains_key(&range.number)
        || job.ledger.history().is_complete(range.number)
    {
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
