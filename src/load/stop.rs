//! Telling every thread of a load that it is over.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::input::Interrupt;
use crate::server::{Abandon, Stage};

/// After a cancellation. Container runtimes send SIGKILL ten seconds after SIGTERM.
const DRAINING_GRACE: Duration = Duration::from_secs(5);
const REPLY_GRACE: Duration = Duration::from_secs(3);
const SETTLING_GRACE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct Stop {
    hook: Option<Interrupt>,
    halted: AtomicBool,
    /// Whether a cancellation first leaves some time to send the records that are waiting.
    drains: AtomicBool,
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

    /// Lets a feed try again after a failure.
    pub fn go_on(&self) {
        self.halted.store(false, Relaxed);
    }

    /// Says whether a cancellation is to let the waiting records go first. It comes too late once there is one.
    pub fn drain_first(&self, drains: bool) {
        if self.cancelled_at.get().is_none() {
            self.drains.store(drains, Relaxed);
        }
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

    /// Whether no more input should be waited for.
    pub fn is_ending(&self) -> bool {
        self.since_asked().is_some()
    }

    fn since_cancelled(&self) -> Option<Duration> {
        self.since_asked().filter(|&since| since > DRAINING_GRACE || !self.drains.load(Relaxed))
    }

    fn since_asked(&self) -> Option<Duration> {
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
