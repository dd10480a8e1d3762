//! Measuring how far a load has come, and holding it to a rate.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::sync::Locked;

const REPORT_EVERY: Duration = Duration::from_millis(100);
/// Under a rate, all workers together send about this often, so no connection falls silent.
const PACE_STEP: Duration = Duration::from_millis(20);

/// How far a load has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes of the sources that have been sent or need not be. It never falls.
    pub bytes: u64,
    /// The part of `bytes` that an earlier run or another shard is responsible for.
    pub skipped_bytes: u64,
    /// The size of the sources, unless one is a pipe or a reader.
    pub total_bytes: Option<u64>,
    /// Rows that this run has stored.
    pub rows: u64,
}

pub type ProgressHook = Arc<dyn Fn(Progress) + Send + Sync>;

struct State {
    progress: Progress,
    /// Unlike `progress.bytes`, this falls when an upload fails.
    bytes: u64,
    reported_at: Instant,
}

pub struct Meter {
    hook: Option<ProgressHook>,
    state: Mutex<State>,
    rate_max: Option<u64>,
    /// When what has been allowed so far will have used up the rate.
    paid_until: Mutex<Instant>,
}

impl Meter {
    pub fn new(hook: Option<ProgressHook>, total_bytes: Option<u64>, rate_max: Option<u64>) -> Meter {
        let progress = Progress { total_bytes, ..Progress::default() };
        let state = Mutex::new(State { progress, bytes: 0, reported_at: Instant::now() });
        Meter { hook, state, rate_max, paid_until: Mutex::new(Instant::now()) }
    }

    pub fn add(&self, bytes: u64, rows: u64) {
        let Some(hook) = &self.hook else { return };
        let mut state = self.state.locked();
        state.bytes += bytes;
        state.progress.bytes = state.progress.bytes.max(state.bytes);
        state.progress.rows = state.progress.rows.saturating_add(rows);
        // A long commit may follow the last byte.
        let is_all_sent = bytes > 0 && Some(state.bytes) == state.progress.total_bytes;
        if is_all_sent || state.reported_at.elapsed() >= REPORT_EVERY {
            state.reported_at = Instant::now();
            hook(state.progress);
        }
    }

    pub fn take_back(&self, bytes: u64) {
        let mut state = self.state.locked();
        state.bytes = state.bytes.saturating_sub(bytes);
    }

    pub fn skip(&self, bytes: u64) {
        self.state.locked().progress.skipped_bytes += bytes;
        self.add(bytes, 0);
    }

    pub fn finish(&self, is_complete: bool) {
        let mut progress = self.state.locked().progress;
        // Files that hold only a header are in no range.
        progress.bytes = progress.total_bytes.filter(|_| is_complete).unwrap_or(progress.bytes);
        self.hook.iter().for_each(|hook| hook(progress));
    }

    /// Waits until some of `wanted` bytes may go, and says how many.
    pub fn allow(&self, wanted: usize) -> usize {
        let Some(rate) = self.rate_max.map(|rate| rate as f64) else { return wanted };
        let allowed = wanted.min((rate * PACE_STEP.as_secs_f64()).ceil() as usize);
        let now = Instant::now();
        let mut paid_until = self.paid_until.locked();
        // A step of credit makes up for oversleeping.
        let from = now.checked_sub(PACE_STEP).unwrap_or(now).max(*paid_until);
        *paid_until = from + Duration::from_secs_f64(allowed as f64 / rate);
        let wait = paid_until.saturating_duration_since(now);
        drop(paid_until);
        thread::sleep(wait);
        allowed
    }
}
