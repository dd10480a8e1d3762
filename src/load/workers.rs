//! The thread pool: the caller's thread cuts ranges, and workers take them from a channel.

use std::thread;

use super::dispatch::dispatch;
use super::job::Job;
use super::stop::Stop;
use crate::log_prefix::LogPrefix;
use crate::plan::{Planner, Range};
use crate::problem::{Cause, Problem};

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
pub fn work_through(job: &Job<'_>, mut planner: Planner<'_>, reads_on: bool, before_threads: impl FnOnce()) {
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
        let handled = LogPrefix::during(worker, range.number, || dispatch(job, &mut session, &range, reads_on));
        if let Err(problem) = handled {
            job.fail(range.number, problem);
        }
    }
}
