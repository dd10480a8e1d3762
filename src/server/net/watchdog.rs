//! Deciding when to stop waiting for a server.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::sync::Locked;

/// Every wait is made in steps of this length, so that it can be ended between two of them.
pub const WAIT_STEP: Duration = Duration::from_millis(50);

/// What giving up on a request would leave behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Nothing: the request cannot commit yet.
    Preparing,
    /// A load whose outcome has to be asked for.
    AwaitingReply,
    /// An outcome that stays unknown.
    Settling,
}

/// Asked whenever a socket has been waiting for a moment.
pub type Abandon = Arc<dyn Fn(Stage) -> bool + Send + Sync>;

struct State {
    abandon: Abandon,
    stage: Stage,
    silence_max: Duration,
}

/// Ends a wait once the work is abandoned, or the server has been silent for too long. A session and
/// its sockets hold clones of the same one.
#[derive(Clone)]
pub struct Watchdog(Arc<Mutex<State>>);

impl Watchdog {
    pub fn new(silence_max: Duration) -> Watchdog {
        Watchdog(Arc::new(Mutex::new(State { abandon: Arc::new(|_| false), stage: Stage::Preparing, silence_max })))
    }

    pub fn abandon_when(&self, abandon: Abandon) {
        self.0.locked().abandon = abandon;
    }

    pub fn enter(&self, stage: Stage) {
        self.0.locked().stage = stage;
    }

    pub fn silence_max(&self) -> Duration {
        self.0.locked().silence_max
    }

    /// Does some work under another limit of silence.
    pub fn with_silence_max<T>(&self, silence_max: Duration, work: impl FnOnce() -> T) -> T {
        let usual = std::mem::replace(&mut self.0.locked().silence_max, silence_max);
        let done = work();
        self.0.locked().silence_max = usual;
        done
    }

    /// Sleeps, and returns false if the work is abandoned first.
    pub fn pause(&self, length: Duration) -> bool {
        let start = Instant::now();
        while !self.is_abandoned() {
            match length.checked_sub(start.elapsed()) {
                Some(left) => thread::sleep(left.min(WAIT_STEP)),
                None => return true,
            }
        }
        false
    }

    pub fn is_abandoned(&self) -> bool {
        let state = self.0.locked();
        (state.abandon)(state.stage)
    }

    pub(super) fn keep_waiting(&self, silent_since: Instant) -> io::Result<()> {
        if self.is_abandoned() {
            return Err(io::Error::other("abandoned"));
        }
        let silence_max = self.silence_max();
        if silent_since.elapsed() >= silence_max {
            return Err(io::Error::new(ErrorKind::TimedOut, format!("stalled: silent for {silence_max:?}")));
        }
        Ok(())
    }
}
