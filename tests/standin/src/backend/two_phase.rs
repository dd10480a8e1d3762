//! Doris's `_stream_load_2pc`, which commits or aborts a precommitted load.

use super::reply::indented;
use super::{authorize, broken_commit_call};
use crate::exchange::Exchange;
use crate::http::Answer;
use crate::store::{State, TableName};
use crate::{Action, LabelState, Point};
use serde_json::json;

pub(super) fn answer(exchange: &mut Exchange, db: &str) -> Answer {
    let Exchange { cluster, flavour, head, .. } = *exchange;
    exchange.read_body()?;
    exchange.operation = head.get("txn_operation").unwrap_or_default().to_owned();
    let id = head.get("txn_id").and_then(|id| id.parse().ok());
    if let Some(label) = id.and_then(|id| Some(cluster.state().transactions.get(&id)?.label.clone())) {
        exchange.label = label;
    }
    let outcome = match exchange.reach(Point::TransactionCall)? {
        Action::Fail(message) => Err(("INTERNAL_ERROR", message)),
        Action::CommitCallFails { commits } => {
            if commits {
                let _ = call(exchange, db, id, true);
            }
            Err(("THRIFT_RPC_ERROR", broken_commit_call(exchange.release)))
        }
        action => call(exchange, db, id, action != Action::PublishTimeout),
    };
    exchange.reach(Point::TransactionReply)?;
    let (status, message) = outcome.map_or_else(|failure| failure, |message| ("Success", message));
    Ok(indented(flavour, &[("status", json!(status)), ("msg", json!(message))]))
}

fn call(exchange: &Exchange, db: &str, id: Option<u64>, publishes: bool) -> Result<String, (&'static str, String)> {
    let (label, operation) = (&exchange.label, exchange.operation.as_str());
    if !matches!(operation, "commit" | "abort") {
        return Err(("INVALID_ARGUMENT", "transaction operation should be 'commit' or 'abort'".to_owned()));
    }
    if id.is_none() && (label.is_empty() || exchange.release.doris_before(2, 1)) {
        let text = exchange.head.get("txn_id").unwrap_or_default();
        return Err(("INTERNAL_ERROR", format!("convert txn_id [{text}] failed")));
    }
    let refused = |why: String| ("ANALYSIS_ERROR", exchange.flavour.frontend_error("ANALYSIS_ERROR", &why));
    let subject = id.map_or(format!("label [{label}]"), |id| format!("transaction [{id}]"));
    let success = format!("{subject} {operation} successfully.");
    if exchange.config.cloud && id.is_none() && operation == "abort" {
        abort_in_silence(exchange, db);
        return Ok(success);
    }
    let state = exchange.cluster.state();
    state.check_database(db).map_err(refused)?;
    let id = id.map_or_else(|| running(&state, db, label), Ok).map_err(refused)?;
    let table = state.transactions.get(&id).map(|transaction| transaction.table.clone()).filter(|table| table.db == db);
    drop(state);
    let table = table.ok_or_else(|| refused(format!("transaction [{id}] not found")))?;
    authorize(exchange, &table).map_err(|why| ("NOT_AUTHORIZED", why))?;
    apply(&mut exchange.cluster.state(), id, operation == "commit", publishes).map_err(refused)?;
    Ok(success)
}

/// Cloud mode's abort by label, which needs a privilege on the whole database and drops any error.
fn abort_in_silence(exchange: &Exchange, db: &str) {
    if authorize(exchange, &TableName::new(db, "*")).is_ok() {
        let mut state = exchange.cluster.state();
        if let Ok(id) = running(&state, db, &exchange.label) {
            state.abort(id, "User Abort");
        }
    }
}

/// By label, a committed and an aborted transaction look alike.
fn running(state: &State, db: &str, label: &str) -> Result<u64, String> {
    let transaction = state.newest(db, label).ok_or(format!("transaction not found, label={label}"))?;
    let is_running = matches!(transaction.state, LabelState::Prepare | LabelState::Precommitted);
    is_running.then_some(transaction.id).ok_or(format!("running transaction not found, label={label}"))
}

fn apply(state: &mut State, id: u64, commits: bool, publishes: bool) -> Result<(), String> {
    let transaction = state.transactions.get(&id).ok_or(format!("transaction [{id}] not found"))?;
    let (name, reason) = (transaction.state.name(state.config.flavour), &transaction.abort_reason);
    let complaint = match (commits, transaction.state) {
        (true, LabelState::Precommitted) => return state.commit(id, publishes),
        (false, LabelState::Prepare | LabelState::Precommitted) => {
            state.abort(id, "User Abort");
            return Ok(());
        }
        (true, LabelState::Prepare) => "is prepare, not pre-committed.".to_owned(),
        (true, LabelState::Aborted) => format!("is already aborted. abort reason: {reason}"),
        (true, _) => format!("is already {}, not pre-committed.", name.to_lowercase()),
        (false, LabelState::Aborted) => format!("is already aborted, abort reason: {reason}"),
        (false, _) => format!("is already {name}, could not abort."),
    };
    Err(format!("transaction [{id}] {complaint}"))
}
