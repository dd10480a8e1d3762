//! Where a request can be disturbed, and how.

use crate::{Cluster, Node};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// A moment in the life of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// A frontend has read the headers of any request, discovery included.
    FrontendRequest,
    /// A frontend has read the headers of a load and is about to pick a backend.
    FrontendLoad,
    /// A backend has read the headers of a load; no transaction exists yet.
    LoadHeaders,
    /// The transaction is open and `100 Continue` has not been sent.
    BeforeContinue,
    /// A piece of the body has arrived; see [`Event::body_bytes`].
    Body,
    /// The body is complete and nothing is committed or precommitted.
    BeforeCommit,
    /// The load has been committed, precommitted or aborted, and the client has not been told.
    BeforeReply,
    /// A two-phase or `/api/transaction` call, other than `load`, is about to take effect.
    TransactionCall,
    /// That call has taken effect, and the client has not been told.
    TransactionReply,
    /// `get_load_state` is about to be answered.
    StateQuery,
    /// `_cancel` is about to take effect.
    Cancel,
    /// A SQL statement is about to run.
    Sql,
    /// The statement has run, and the client has not been told.
    SqlReply,
}

/// What the hook is told.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub point: Point,
    pub node: Node,
    pub path: &'a str,
    /// The label that the client sent, or that its transaction id stands for; else empty.
    pub label: &'a str,
    /// `begin`, `load`, `prepare`, `commit`, `abort` or `rollback` in a transaction call; the
    /// statement in a SQL call; else empty.
    pub operation: &'a str,
    /// Body bytes received so far, without chunk framing.
    pub body_bytes: u64,
    /// No lock is held during the hook, so it may inspect and change the cluster.
    pub cluster: &'a Cluster,
}

/// What the server does at a [`Point`]. Where an action has no meaning, the server proceeds.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Proceed,
    /// Close the socket without a reply. A load that is still open rolls back.
    HangUp,
    /// Answer with an HTML page of this status and close, as a proxy would.
    Html(u16),
    /// Answer with this status and body, and close.
    Reply(u16, String),
    /// Wait, then proceed.
    Delay(Duration),
    /// Wait for [`Cluster::release_stalls`], then proceed. An open load stays running meanwhile.
    Stall,
    /// Send `100 Continue`, then proceed.
    SendContinue,
    /// Fail with this message, in the endpoint's own shape. A load is aborted; if its body has
    /// begun, the reply waits for the end of it.
    Fail(String),
    /// [`Action::Fail`] with the flavour's own words for an overload.
    Overload(Overload),
    /// At `BeforeCommit` or `TransactionCall`: report a broken call to the frontend.
    CommitCallFails {
        commits: bool,
    },
    /// At `BeforeCommit` or `TransactionCall`: commit, and report that publishing timed out.
    PublishTimeout,
    /// At `BeforeCommit`, or a StarRocks `prepare`: add this to the total and loaded counts.
    MiscountRows(i64),
    /// At `LoadHeaders`: take the inner action after exactly this many body bytes, or at the end
    /// of a shorter body.
    AfterBytes(u64, Box<Action>),
}

/// The transient refusals of a busy cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overload {
    Transactions,
    Versions,
    Memory,
}

impl Overload {
    pub(crate) fn message(self, flavour: crate::Flavour) -> String {
        match (self, flavour.is_doris()) {
            (Overload::Transactions, _) => flavour
                .frontend_error("ANALYSIS_ERROR", "current running txns on db 10001 is 1000, larger than limit 1000"),
            (Overload::Versions, true) => {
                "[E-235]failed to init rowset builder. version count: 2001, exceed limit: 2000, tablet: 10003".into()
            }
            (Overload::Versions, false) => {
                "Failed to load data into tablet 10003, because of too many versions, current/limit: 1001/1000".into()
            }
            (Overload::Memory, true) => "[MEM_LIMIT_EXCEEDED]process memory used 7.9 GB exceed limit 7.2 GB".into(),
            (Overload::Memory, false) => "Memory of process exceed limit. Used: 8589934592, Limit: 7730941132".into(),
        }
    }
}

/// An action that waits for the next matching request to reach a point.
#[derive(Clone, Debug)]
pub struct Fault {
    point: Point,
    action: Action,
    label_suffix: String,
    operation: Option<String>,
    passes_left: usize,
    firings_left: usize,
}

impl Fault {
    pub fn new(point: Point, action: Action) -> Fault {
        Fault { point, action, label_suffix: String::new(), operation: None, passes_left: 0, firings_left: 1 }
    }

    /// Applies only to labels that end with `suffix`.
    pub fn for_label(mut self, suffix: &str) -> Fault {
        self.label_suffix = suffix.to_owned();
        self
    }

    /// Applies only to this [`Event::operation`].
    pub fn for_operation(mut self, operation: &str) -> Fault {
        self.operation = Some(operation.to_owned());
        self
    }

    /// Lets this many matching events pass first.
    pub fn after(mut self, passes: usize) -> Fault {
        self.passes_left = passes;
        self
    }

    /// Fires this many times instead of once.
    pub fn times(mut self, firings: usize) -> Fault {
        self.firings_left = firings;
        self
    }

    /// Fires until [`Cluster::clear_faults`].
    pub fn always(self) -> Fault {
        self.times(usize::MAX)
    }

    pub fn lose_reply_after_commit() -> Fault {
        Fault::new(Point::BeforeReply, Action::HangUp)
    }

    pub fn hang_up_before_commit() -> Fault {
        Fault::new(Point::BeforeCommit, Action::HangUp)
    }

    pub fn cut_body_at(bytes: u64) -> Fault {
        Fault::new(Point::LoadHeaders, Action::AfterBytes(bytes, Box::new(Action::HangUp)))
    }

    pub fn html_after_commit(status: u16) -> Fault {
        Fault::new(Point::BeforeReply, Action::Html(status))
    }

    pub fn html_without_commit(status: u16) -> Fault {
        Fault::new(Point::BeforeCommit, Action::Html(status))
    }

    pub fn slow_frontend(delay: Duration) -> Fault {
        Fault::new(Point::FrontendLoad, Action::Delay(delay))
    }

    pub fn continue_then_redirect() -> Fault {
        Fault::new(Point::FrontendLoad, Action::SendContinue)
    }

    /// Too many transactions, in place of `100 Continue`.
    pub fn overload_early() -> Fault {
        Fault::new(Point::LoadHeaders, Action::Overload(Overload::Transactions))
    }

    /// Too many tablet versions, after the whole body.
    pub fn overload_late() -> Fault {
        Fault::new(Point::BeforeCommit, Action::Overload(Overload::Versions))
    }

    pub fn stall_before_continue() -> Fault {
        Fault::new(Point::BeforeContinue, Action::Stall)
    }

    pub fn stall_body_at(bytes: u64) -> Fault {
        Fault::new(Point::LoadHeaders, Action::AfterBytes(bytes, Box::new(Action::Stall)))
    }

    pub fn stall_before_commit() -> Fault {
        Fault::new(Point::BeforeCommit, Action::Stall)
    }

    pub fn stall_before_reply() -> Fault {
        Fault::new(Point::BeforeReply, Action::Stall)
    }

    pub fn commit_call_fails_but_commits() -> Fault {
        Fault::new(Point::BeforeCommit, Action::CommitCallFails { commits: true })
    }

    pub fn commit_call_fails_and_aborts() -> Fault {
        Fault::new(Point::BeforeCommit, Action::CommitCallFails { commits: false })
    }

    pub fn publish_timeout() -> Fault {
        Fault::new(Point::BeforeCommit, Action::PublishTimeout)
    }

    pub fn miscount_rows(difference: i64) -> Fault {
        Fault::new(Point::BeforeCommit, Action::MiscountRows(difference))
    }

    fn matches(&self, event: &Event) -> bool {
        self.point == event.point
            && event.label.ends_with(&self.label_suffix)
            && self.operation.as_ref().is_none_or(|operation| operation == event.operation)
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
