//! Telling every thread of a load that it is over.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::input::Interrupt;
use crate::server::{Abandon, Stage};

/// After a cancellation. Container runtimes send SIGKILL ten seconds after SIGTERM.
const REPLY_GRACE: Duration = Duration::from_secs(3);
const SETTLING_GRACE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct Stop {
    hook: Option<Interrupt>,
    halted: AtomicBool,
    cancelled_at: OnceLock<Instant>,
    deadline: OnceLock<Instant>,
}

impl Stop {
    pub fn new(hook: Option<Interrupt>) -> Arc<Stop> {
        Arc::new(Stop { hook, ..Stop::default() })
    }

    pub fn halt(&self) {
        self.halted.store(true, Relaxed);
    }

    /// Only the first call counts.
    pub fn halt_after(&self, time: Duration) {
        self.deadline.get_or_init(|| Instant::now() + time);
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.get().is_some_and(|deadline| Instant::now() >= *deadline)
    }

    /// Whether nothing more may be sent.
    pub fn is_halted(&self) -> bool {
        self.halted.load(Relaxed) || self.is_cancelled() || self.is_overdue()
    }

    pub fn is_cancelled(&self) -> bool {
        self.since_cancelled().is_some()
    }

    fn since_cancelled(&self) -> Option<Duration> {
        if self.cancelled_at.get().is_none() && self.hook.as_ref().is_some_and(|hook| hook()) {
            self.cancelled_at.get_or_init(Instant::now);
        }
        self.cancelled_at.get().map(Instant::elapsed)
    }

    /// What has been fully sent is still waited for, and then settled.
    pub fn abandon(self: &Arc<Stop>) -> Abandon {
        let stop = self.clone();
        Arc::new(move |stage| match stage {
            Stage::Preparing => stop.is_halted(),
            Stage::AwaitingReply => stop.since_cancelled().is_some_and(|since| since > REPLY_GRACE),
            Stage::Settling => stop.since_cancelled().is_some_and(|since| since > SETTLING_GRACE),
        })
    }
}
