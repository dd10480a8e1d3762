//! Who may upload, and whose turn it is to commit.
//!
//! Ranges commit in the order in which they were opened and handed to workers. So the first open range
//! always has a worker, and since it waits for nothing here, the load cannot deadlock.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::error::DeliveryError;
use crate::load::stop::Stop;
use crate::problem::Problem;
use crate::sync::Locked;

/// A cancellation hook has to be polled.
const WAIT_STEP: Duration = Duration::from_millis(50);

#[derive(Default)]
struct State {
    open: VecDeque<u64>,
    uploading: usize,
    uploads_max: usize,
    keeps_order: bool,
    /// Under a chosen label, the first commit shows that the label was free.
    awaits_first_commit: bool,
    /// Counts the times that all other uploads were told to make way for the first range.
    recalls: u64,
    last_commit: Option<Instant>,
}

impl State {
    fn is_first(&self, range: u64) -> bool {
        self.open.front() == Some(&range)
    }

    fn takes_turns(&self) -> bool {
        self.keeps_order || self.awaits_first_commit
    }
}

pub struct CommitOrder<'a> {
    state: Mutex<State>,
    changed: Condvar,
    stop: &'a Stop,
}

impl<'a> CommitOrder<'a> {
    pub fn new(stop: &'a Stop, workers: usize, awaits_first_commit: bool) -> CommitOrder<'a> {
        let state = Mutex::new(State { uploads_max: workers, awaits_first_commit, ..State::default() });
        CommitOrder { state, changed: Condvar::new(), stop }
    }

    pub fn keep_order(&self) {
        self.state.locked().keeps_order = true;
    }

    pub fn keeps_order(&self) -> bool {
        self.state.locked().keeps_order
    }

    pub fn last_commit(&self) -> Option<Instant> {
        self.state.locked().last_commit
    }

    pub fn open(&self, range: u64) {
        self.state.locked().open.push_back(range);
    }

    /// `stored` is false for a range that needed no commit.
    pub fn close(&self, range: u64, stored: bool) {
        let mut state = self.state.locked();
        state.open.retain(|open| *open != range);
        state.uploads_max = state.uploads_max.saturating_add(1);
        if stored {
            (state.awaits_first_commit, state.last_commit) = (false, Some(Instant::now()));
        }
        self.changed.notify_all();
    }

    /// Halves the number of uploads. If all others wait for this range's commit, they are recalled,
    /// since they hold the very capacity that it lacks.
    pub fn note_overload(&self, range: u64) {
        let mut state = self.state.locked();
        state.uploads_max = state.uploads_max.min(state.uploading + 1).div_ceil(2);
        if state.takes_turns() && state.is_first(range) {
            (state.uploads_max, state.recalls) = (0, state.recalls + 1);
            self.changed.notify_all();
        }
    }

    /// Waits for room to upload.
    pub fn enter(&self, range: u64) -> Result<Ticket<'_>, DeliveryError> {
        let mut state = self.wait(|state| Ok(state.is_first(range) || state.uploading < state.uploads_max))?;
        state.uploading += 1;
        Ok(Ticket { order: self, range, recalls: state.recalls })
    }

    fn wait(
        &self,
        is_ready: impl Fn(&State) -> Result<bool, DeliveryError>,
    ) -> Result<MutexGuard<'_, State>, DeliveryError> {
        loop {
            if self.stop.is_halted() {
                return Err(Problem::cancelled().into());
            }
            let state = self.state.locked();
            if is_ready(&state)? {
                return Ok(state);
            }
            drop(self.changed.wait_timeout(state, WAIT_STEP).unwrap_or_else(PoisonError::into_inner));
        }
    }
}

/// The right to upload, given back when dropped.
pub struct Ticket<'a> {
    order: &'a CommitOrder<'a>,
    range: u64,
    recalls: u64,
}

impl Ticket<'_> {
    /// Fails if the upload has to be dropped.
    pub fn check(&self) -> Result<(), DeliveryError> {
        self.wait(|_| true)
    }

    /// Waits until this range may commit.
    pub fn await_turn(&self) -> Result<(), DeliveryError> {
        self.wait(|state| !state.takes_turns() || state.is_first(self.range))
    }

    fn wait(&self, is_ready: impl Fn(&State) -> bool) -> Result<(), DeliveryError> {
        let is_recalled = |state: &State| state.recalls != self.recalls && !state.is_first(self.range);
        self.order
            .wait(|state| if is_recalled(state) { Err(DeliveryError::StartOver) } else { Ok(is_ready(state)) })
            .map(drop)
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.order.state.locked().uploading -= 1;
        self.order.changed.notify_all();
    }
}
