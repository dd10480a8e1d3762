//! Reading ranges on all cores, with nothing sent.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use super::planner::Planner;
use super::range::Range;
use crate::problem::Problem;
use crate::warnings;

impl Planner<'_> {
    /// Gives `read` the range that was cut `first`, if any, and then the others, until it returns false for one.
    pub fn read_side_by_side(
        mut self,
        first: Option<Range>,
        workers: usize,
        read: &(dyn Fn(Range) -> bool + Sync),
    ) -> Result<(), Problem> {
        let has_failed = AtomicBool::new(false);
        let work = |range: Range| {
            has_failed.fetch_or(!read(range), Relaxed);
        };
        thread::scope(|scope| {
            let (sender, receiver) = crossbeam_channel::bounded::<Range>(0);
            for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(workers) {
                let ranges = receiver.clone();
                let _ =
                    thread::Builder::new().spawn_scoped(scope, warnings::shared(|| ranges.into_iter().for_each(work)));
            }
            drop(receiver);
            // If no thread could be started, this one does the work.
            let hand_out = |range: Range| sender.send(range).unwrap_or_else(|unsent| work(unsent.0));
            first.into_iter().for_each(hand_out);
            while !has_failed.load(Relaxed)
                && let Some(range) = self.next_range()?
            {
                hand_out(range);
            }
            Ok(())
        })
    }
}
