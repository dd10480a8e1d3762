//! Fault injection: the queue, the hook, and the gate at which stalled requests wait.

mod action;
mod fault;
mod transient;

pub use action::{Action, Event, Overload, Point};
pub use fault::Fault;
pub use transient::{Cause, Transient};

use crate::{Cluster, Flavour};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

pub(crate) const NO_MASTER: &str = "Node catalog is not ready, please wait for a while.";

/// What a follower says when its link to the leader breaks. The statement may have run.
pub(crate) fn forwarding_error(flavour: Flavour) -> &'static str {
    if flavour.is_doris() {
        "forward to master FE failed: Connection reset"
    } else {
        "RPC to the leader FE failed: Connection reset"
    }
}

type Hook = Arc<dyn Fn(&Event) -> Action + Send + Sync>;

#[derive(Default)]
pub(crate) struct Faults {
    queue: Mutex<Vec<Fault>>,
    hook: Mutex<Option<Hook>>,
    gate: Mutex<Gate>,
    gate_moved: Condvar,
}

#[derive(Default)]
struct Gate {
    releases: u64,
    waiting: usize,
    open_for_good: bool,
}

impl Faults {
    /// The hook sees every event; the queue is consulted when it proceeds.
    pub fn decide(&self, event: &Event) -> Action {
        let hook = self.hook.lock().unwrap().clone();
        match hook.map_or(Action::Proceed, |hook| hook(event)) {
            Action::Proceed => self.take_queued(event),
            action => action,
        }
    }

    fn take_queued(&self, event: &Event) -> Action {
        let mut queue = self.queue.lock().unwrap();
        let mut action = None;
        for fault in queue.iter_mut().filter(|fault| fault.matches(event)) {
            if fault.passes_left > 0 {
                fault.passes_left -= 1;
            } else if action.is_none() && fault.firings_left > 0 {
                fault.firings_left -= 1;
                action = Some(fault.action.clone());
            }
        }
        queue.retain(|fault| fault.firings_left > 0);
        action.unwrap_or(Action::Proceed)
    }

    /// Waits until released or the time is up, and says whether the cluster is still running.
    pub fn pause(&self, limit: Duration) -> bool {
        let mut gate = self.gate.lock().unwrap();
        let releases = gate.releases;
        gate.waiting += 1;
        self.gate_moved.notify_all();
        let held = |gate: &mut Gate| gate.releases == releases && !gate.open_for_good;
        let (mut gate, _) = self.gate_moved.wait_timeout_while(gate, limit, held).unwrap();
        gate.waiting -= 1;
        !gate.open_for_good
    }

    pub fn shut_down(&self) {
        self.gate.lock().unwrap().open_for_good = true;
        self.gate_moved.notify_all();
        // A hook may own a handle to the cluster, which would keep both alive.
        *self.hook.lock().unwrap() = None;
    }
}

/// Fault injection.
impl Cluster {
    /// Queues a fault. Where several match an event, the first queued fires.
    pub fn inject(&self, fault: Fault) {
        self.faults.queue.lock().unwrap().push(fault);
    }

    /// How many queued faults have yet to fire.
    pub fn faults_pending(&self) -> usize {
        self.faults.queue.lock().unwrap().len()
    }

    /// Calls `hook` at every [`Point`], on the connection's thread. It may block, but must return
    /// before the stand-in is dropped. A panic in it is raised again by that drop.
    pub fn set_hook(&self, hook: impl Fn(&Event) -> Action + Send + Sync + 'static) {
        *self.faults.hook.lock().unwrap() = Some(Arc::new(hook));
    }

    /// Empties the queue and removes the hook.
    pub fn clear_faults(&self) {
        self.faults.queue.lock().unwrap().clear();
        *self.faults.hook.lock().unwrap() = None;
    }

    /// Lets every request that is now stalled or delayed go on.
    pub fn release_stalls(&self) {
        self.faults.gate.lock().unwrap().releases += 1;
        self.faults.gate_moved.notify_all();
    }

    /// Blocks until `count` requests are stalled or delayed; panics after a minute.
    pub fn wait_for_stalls(&self, count: usize) {
        let gate = self.faults.gate.lock().unwrap();
        let waited =
            self.faults.gate_moved.wait_timeout_while(gate, Duration::from_secs(60), |gate| gate.waiting < count);
        let timed_out = waited.unwrap().1.timed_out();
        assert!(!timed_out, "fewer than {count} requests stalled");
    }

    pub fn commit_next_load_then_hang_up(&self) {
        self.inject(Fault::lose_reply_after_commit());
    }
}
