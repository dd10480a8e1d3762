//! Where a request can be disturbed, and how.

use crate::{Cluster, Node};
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
    /// `_schema` is about to be answered.
    SchemaQuery,
    /// `_cancel` is about to take effect.
    Cancel,
    /// A MySQL port has a new connection, and has not sent its greeting.
    MysqlConnect,
    /// A SQL statement is about to run, on either port.
    Sql,
    /// `INSERT OVERWRITE` has committed its rows and its label, and has replaced no partition yet.
    /// Only [`Action::Fail`] keeps it from doing so.
    BeforeReplace,
    /// The statement has run, and the client has not been told. [`Action::Fail`] does not undo it.
    SqlReply,
}

/// What the hook is told.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub point: Point,
    pub node: Node,
    /// Empty on a MySQL port.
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
    /// Answer with this status and body, and close. A MySQL port sends the bare body.
    Reply(u16, String),
    /// Wait, then proceed.
    Delay(Duration),
    /// Wait for [`Cluster::release_stalls`], then proceed. An open load stays running meanwhile.
    Stall,
    /// Act as a gateway that gives up: take the whole body, answer 504 and close. The server
    /// proceeds after [`Cluster::release_stalls`], with nobody left to tell.
    ForwardLater,
    /// At `BeforeContinue`: precommit no rows, and report `Success` with `TwoPhaseCommit` true
    /// without asking for the body. No server does so; a confused proxy might.
    SucceedEarly,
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
