//! The thread pool: the caller's thread cuts ranges, and workers take them from a channel.

use std::thread;

use super::check::blocks::BadRecord;
use super::check::dry_run;
use super::check::precheck::{RecordCounts, filtered_max};
use super::job::Job;
use super::settings::Commit;
use super::stop::Stop;
use super::upload::diagnosis::ratio_advice;
use super::upload::uploader::Uploader;
use crate::format::Casts;
use crate::log_prefix::LogPrefix;
use crate::plan::{Planner, Range};
use crate::problem::{Cause, Problem};
use crate::server::Session;
use crate::sync::Locked;

const QUEUE_SIZE_MAX: usize = 1024;

/// A panic in a caller's hook must not leave other threads waiting for this one's range.
struct HaltOnPanic<'a>(&'a Stop);

impl Drop for HaltOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.halt();
        }
    }
}

/// Works through the plan. `before_threads` runs once it is clear that there are several ranges.
/// With `reads_on`, the input is read to its end even after a failure, for its totals and rejects.
pub fn dispatch(job: &Job<'_>, mut planner: Planner<'_>, reads_on: bool, before_threads: impl FnOnce()) {
    let Some(first) = next_range(job, &mut planner, reads_on) else { return };
    if planner.is_exhausted() {
        return work(job, 0, [first], reads_on);
    }
    before_threads();
    let config = &job.settings.config;
    thread::scope(|scope| {
        let _guard = HaltOnPanic(job.stop);
        let (sender, receiver) = crossbeam_channel::bounded(config.queue_size.min(QUEUE_SIZE_MAX));
        let mut receiver = Some(receiver);
        let mut next = Some(first);
        let mut workers = 0;
        while let Some(range) = next {
            if let Some(ranges) = receiver.clone() {
                let worker = move || work(job, workers, ranges, reads_on);
                if let Err(error) = thread::Builder::new().spawn_scoped(scope, worker) {
                    return job.fail(
                        range.number,
                        Cause::Input.says(format!("cannot start a thread: {error}; lower --workers")),
                    );
                }
                workers += 1;
                receiver = receiver.filter(|_| workers < config.workers);
            }
            next = sender.send(range).ok().and_then(|()| next_range(job, &mut planner, reads_on));
        }
    });
}

/// The next range that this run has to deal with.
fn next_range(job: &Job<'_>, planner: &mut Planner<'_>, reads_on: bool) -> Option<Range> {
    while !job.stop.is_cancelled() && (reads_on || !job.stop.is_halted()) {
        let range = planner.next_range().map_err(|problem| job.fail(u64::MAX, problem)).ok()??;
        let history = job.ledger.history();
        if !history.admits(range.number, range.span()) {
            let what = "the input no longer splits into the ranges that the ledger records; check the table, and pass --restart";
            job.fail(range.number, Cause::Ledger.says(what));
            return None;
        }
        let is_ours = job.settings.owns_range(range.number) && !history.is_complete(range.number);
        drop(history);
        if is_ours {
            job.order.open(range.number);
            return Some(range);
        }
        job.meter.skip(range.weight);
    }
    if !planner.is_exhausted() {
        job.fail(u64::MAX, Problem::cancelled());
    }
    None
}

fn work(job: &Job<'_>, worker: usize, ranges: impl IntoIterator<Item = Range>, reads_on: bool) {
    let _guard = HaltOnPanic(job.stop);
    let mut session = job.pool.lend(job.stop.abandon());
    for range in ranges {
        let handled = LogPrefix::during(worker, range.number, || match job.settings.config.dry_run {
            true => dry_run::check(job, &range),
            false => load(job, &mut session, &range, reads_on),
        });
        if let Err(problem) = handled {
            job.fail(range.number, problem);
        }
    }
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
            batch.add(Some(&job.catalog.sources[bad.source].name), Some(bad.line), &bad.flaw.to_string(), bad.bytes);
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
    if is_judged_later || bad <= filtered_max(settings.max_filter_ratio, counted.records()) {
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
