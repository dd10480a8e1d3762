//! Starting each log line with the worker and range that it comes from.

use std::cell::Cell;
use std::fmt;

thread_local! {
    static AT_WORK: Cell<Option<(usize, u64)>> = const { Cell::new(None) };
}

/// Displays as `worker 3 range 17: `, or as nothing on a thread that holds no range.
pub struct LogPrefix;

impl LogPrefix {
    pub fn during<T>(worker: usize, range: u64, work: impl FnOnce() -> T) -> T {
        let outer = AT_WORK.replace(Some((worker, range)));
        let result = work();
        AT_WORK.set(outer);
        result
    }
}

impl fmt::Display for LogPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        AT_WORK.get().map_or(Ok(()), |(worker, range)| write!(f, "worker {worker} range {range}: "))
    }
}
