//! The threads of a load: the caller's cuts ranges, and workers take them from a channel. Where
//! order does not matter, more threads decode compressed files and cut those.

use std::sync::Mutex;
use std::thread::{self, Scope};

use crossbeam_channel::{Receiver, Sender};

use super::dispatch::dispatch;
use super::job::Job;
use super::settings::Commit;
use super::stop::Stop;
use crate::log_prefix::LogPrefix;
use crate::plan::{Planner, Range};
use crate::problem::{Cause, Problem};
use crate::sync::Locked;
use crate::warnings;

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

/// Works through the plan.
/// With `reads_on`, the input is read to its end even after a failure, for its totals and rejects.
pub fn work_through(job: &Job<'_>, mut planner: Planner<'_>, reads_on: bool, keeps_order: bool) {
    let Some(first) = next_range(job, &mut planner, reads_on) else { return };
    if planner.is_exhausted() {
        job.order.open(first.number);
        return work(job, 0, [first], reads_on);
    }
    let config = &job.settings.config;
    let mut lanes = Vec::new();
    // Staged ranges commit by their numbers, and a dry run lists them by those.
    if job.settings.commit != Commit::Staged && !config.dry_run {
        if keeps_order {
            log::debug!("committing in the order of the input");
            job.order.keep_order();
        } else {
            lanes = planner.share_out(thread::available_parallelism().map_or(1, usize::from).min(config.workers));
        }
    }
    let (sender, receiver) = crossbeam_channel::bounded(config.queue_size.min(QUEUE_SIZE_MAX));
    let pool = &Pool { job, reads_on, unstarted: Mutex::new((0, Some(receiver))) };
    thread::scope(|scope| {
        let _guard = HaltOnPanic(job.stop);
        // The workers end when the last sender is dropped.
        let sender = sender;
        if !pool.hand_out(first, &sender, scope) {
            return;
        }
        for lane in lanes {
            let sender = sender.clone();
            // If it cannot start, the other threads do its share.
            let _ = thread::Builder::new()
                .spawn_scoped(scope, warnings::shared(move || pool.cut_all(lane.into_planner(), &sender, scope)));
        }
        pool.cut_all(planner, &sender, scope);
    });
}

struct Pool<'a> {
    job: &'a Job<'a>,
    reads_on: bool,
    /// The number of the next worker and its end of the channel, until all have been started.
    unstarted: Mutex<(usize, Option<Receiver<Range>>)>,
}

impl Pool<'_> {
    fn cut_all<'s>(&'s self, mut planner: Planner<'_>, sender: &Sender<Range>, scope: &'s Scope<'s, '_>) {
        let _guard = HaltOnPanic(self.job.stop);
        while next_range(self.job, &mut planner, self.reads_on).is_some_and(|range| self.hand_out(range, sender, scope))
        {
        }
    }

    /// Holds the lock throughout, so that workers get ranges in the order in which they may commit.
    fn hand_out<'s>(&'s self, range: Range, sender: &Sender<Range>, scope: &'s Scope<'s, '_>) -> bool {
        let (job, (next, receiver)) = (self.job, &mut *self.unstarted.locked());
        if let Some(ranges) = receiver.clone() {
            let worker = *next;
            let started = thread::Builder::new()
                .spawn_scoped(scope, warnings::shared(move || work(job, worker, ranges, self.reads_on)));
            if let Err(error) = started {
                job.fail(range.number, Cause::Input.says(format!("cannot start a thread: {error}; lower --workers")));
                return false;
            }
            *next += 1;
            receiver.take_if(|_| *next == job.settings.config.workers);
        }
        job.order.open(range.number);
        sender.send(range).is_ok()
    }
}

/// The next range that this run has to deal with.
fn next_range(job: &Job<'_>, planner: &mut Planner<'_>, reads_on: bool) -> Option<Range> {
    while !job.stop.is_cancelled() && (reads_on || !job.stop.is_halted()) {
        let next = planner.next_range();
        job.meter.skip(planner.take_skipped_bytes());
        let mut range = match next {
            Ok(range) => range?,
            // A pipe has given its last records, which are still to be sent.
            Err(problem) if problem.cause == Cause::Cancelled && !job.stop.is_halted() => {
                job.findings.locked().problems.push((u64::MAX, problem));
                return None;
            }
            Err(problem) => {
                job.fail(u64::MAX, problem);
                return None;
            }
        };
        if job.settings.config.shard.is_some() && !job.ledger.history().admits(range.number, range.span()) {
            let what = "the input no longer splits into the ranges that the ledger records; check the table, and pass --restart";
            job.fail(range.number, Cause::Ledger.says(what));
            return None;
        }
        if job.catalog.sources[range.span().first.source].size().is_none() {
            // A pipe that fills whole ranges is a bulk load, which a signal should stop at once.
            job.stop.drain_first(range.is_flush);
            job.findings.locked().forget_oldest();
        }
        if job.settings.owns_range(range.number) {
            job.ledger.await_range(&mut range);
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
        let handled = LogPrefix::during(worker, range.number, || dispatch(job, &mut session, &range, reads_on));
        if let Err(problem) = handled {
            job.fail(range.number, problem);
        }
    }
}
