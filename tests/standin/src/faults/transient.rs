//! The failures of a cluster's ordinary day, in each product's words.

use super::{Action, Fault, Overload, Point};
use crate::Flavour;

/// Why a load fails for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The leading frontend is restarting, or none has been elected.
    NoLeader,
    /// A backend is restarting or gone.
    BackendLost,
    /// Too few replicas took the rows.
    QuorumLost,
    /// Compaction is behind on shared storage.
    Throttling,
    Overload,
    LockTimeout,
    /// The transaction ran out of time, or its body was cut off.
    Interrupted,
}

/// A failure after which nothing has committed, and the same load may succeed.
///
/// A broken call to the frontend, whose outcome is unknown, is [`Action::CommitCallFails`].
#[derive(Clone, Debug)]
pub struct Transient {
    pub cause: Cause,
    /// [`Point::TransactionCall`] stands for a StarRocks `prepare`, which a plain load never reaches.
    pub point: Point,
    pub message: String,
}

const EARLY: Point = Point::LoadHeaders;
const LATE: Point = Point::BeforeCommit;
/// Marks a Doris message that the backend relays from the frontend.
const RELAYED: &str = "ANALYSIS_ERROR";

#[rustfmt::skip]
const DORIS: [(Cause, Point, &str, &str); 20] = [
    (Cause::NoLeader, EARLY, "THRIFT_RPC_ERROR", "Couldn't open transport for 10.0.0.1:9020 (open() timed out)"),
    (Cause::NoLeader, EARLY, "SERVICE_UNAVAILABLE", "FE address is not available"),
    (Cause::NoLeader, EARLY, "NOT_MASTER", "FE is not master"),
    (Cause::NoLeader, EARLY, "SERVICE_UNAVAILABLE", "Have not get FE Master heartbeat yet"),
    (Cause::BackendLost, LATE, "INTERNAL_ERROR", "failed to open tablet writer, error=Host is down, node=10.0.0.2:8060"),
    (Cause::QuorumLost, Point::BeforeContinue, RELAYED, "tablet 10003 alive replica num 1 < load required replica num 2"),
    (Cause::QuorumLost, LATE, RELAYED, "Failed to commit txn 1002, cause tablet 10003 succ replica num 1 < load required replica num 2"),
    (Cause::Overload, EARLY, RELAYED, "current committed txns on table 10002 is 501, larger than limit 500"),
    (Cause::Overload, LATE, "E-233", "too many transactions: 2001, limit: 2000"),
    (Cause::Overload, LATE, "MEM_ALLOC_FAILED", "Allocator sys memory check failed: Cannot alloc:1048576"),
    (Cause::Overload, LATE, "CANCELLED", "Process memory not enough, cancel top memory used load"),
    (Cause::LockTimeout, LATE, RELAYED, "get tableList write lock timeout, tableList=(10002)"),
    (Cause::LockTimeout, LATE, RELAYED, "get table cloud commit lock timeout, tableList=(10002)"),
    (Cause::LockTimeout, LATE, "DELETE_BITMAP_LOCK_ERROR", "Failed to calculate delete bitmap. Timeout."),
    (Cause::Interrupted, LATE, RELAYED, "transaction [1002] is already aborted. abort reason: timeout by txn manager"),
    (Cause::Interrupted, LATE, "TIMEOUT", "Query timeout"),
    (Cause::Interrupted, LATE, "CANCELLED", "cancelled: sender is gone"),
    (Cause::Interrupted, LATE, "INTERNAL_ERROR", "receive body don't equal with body bytes"),
    (Cause::Interrupted, LATE, "CANCELLED", "cancelled: closed"),
    (Cause::BackendLost, Point::FrontendLoad, "", "No backend available for load"),
];

#[rustfmt::skip]
const STARROCKS: [(Cause, Point, &str); 18] = [
    (Cause::NoLeader, EARLY, "current fe is not master"),
    (Cause::BackendLost, Point::FrontendLoad, "No backend alive."),
    (Cause::BackendLost, EARLY, "Service is shutting down, please retry later!"),
    (Cause::BackendLost, LATE, "[E112]Not connected to 10.0.0.2:8060 yet, server_id=3"),
    (Cause::BackendLost, LATE, "[E1008]Reached timeout=30000ms @10.0.0.2:8060"),
    (Cause::BackendLost, LATE, "no associated load channel 5f0c1a7e-3b9d-4c21"),
    (Cause::QuorumLost, Point::BeforeContinue, "Tablet lost replicas. Check if any backend is down or not. tablet_id: 10003"),
    (Cause::QuorumLost, LATE, "Commit failed. txn: 1002 table: t tablet: 10003 quorum: 1<2 errorReplicas: 10005"),
    (Cause::Throttling, LATE, "Failed to load data into partition 10004, because of too large compaction score, current/limit: 2001/2000"),
    (Cause::Throttling, LATE, "Txn 1002 timed out due to ingestion slowdown"),
    (Cause::Throttling, Point::TransactionCall, "Commit rate exceeds compaction throughput. txnId=1002"),
    (Cause::Overload, LATE, "Too many versions. tablet_id: 10003, version_count: 1001, limit: 1000"),
    (Cause::Overload, EARLY, "streamload txn num per be exceeds limit, be: 10.0.0.2, limit: 100"),
    (Cause::Overload, EARLY, "Stream Load exceed http cuncurrent limit 20, please try again later"),
    (Cause::Overload, LATE, "memory limit exceeded, please reduce load frequency or increase config `load_process_max_memory_hard_limit_ratio`"),
    (Cause::LockTimeout, Point::BeforeContinue, "get database read lock timeout, database=d"),
    (Cause::LockTimeout, LATE, "get database write lock timeout, database=d"),
    (Cause::Interrupted, LATE, "timeout by txn manager"),
];

impl Transient {
    /// Every passing failure of a load that the product is known to report, each at the moment
    /// when it does.
    pub fn all(flavour: Flavour) -> Vec<Transient> {
        let doris = DORIS.iter().map(|&(cause, point, code, text)| {
            let message = match code {
                "" => text.to_owned(),
                RELAYED => flavour.frontend_error(code, text),
                _ => flavour.error(code, text),
            };
            Transient { cause, point, message }
        });
        let starrocks = STARROCKS.iter().map(|&(cause, point, text)| Transient { cause, point, message: text.into() });
        let overloads = [(Overload::Transactions, EARLY), (Overload::Versions, LATE), (Overload::Memory, LATE)]
            .map(|(kind, point)| Transient { cause: Cause::Overload, point, message: kind.message(flavour) });
        if flavour.is_doris() { doris.chain(overloads).collect() } else { starrocks.chain(overloads).collect() }
    }

    pub fn fault(&self) -> Fault {
        let fault = Fault::new(self.point, Action::Fail(self.message.clone()));
        if self.point == Point::TransactionCall { fault.for_operation("prepare") } else { fault }
    }
}
