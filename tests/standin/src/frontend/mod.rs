//! A frontend, and what the two products' frontends share.

mod doris;
mod starrocks;

pub(crate) use doris::{success as doris_success, version as doris_version};

use crate::exchange::Exchange;
use crate::http::{Answer, Response};
use crate::sql::{self, Login, Outcome, ResultSet};
use crate::{LabelState, Node, Point};

pub(crate) fn answer(exchange: &mut Exchange) -> Answer {
    exchange.reach(Point::FrontendRequest)?;
    if exchange.head.bytes > exchange.config.frontend_header_bytes_max {
        return Err(Response::html(if exchange.flavour.is_doris() { 431 } else { 400 }));
    }
    let segments = exchange.head.segments();
    let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
    if exchange.flavour.is_doris() {
        doris::answer(exchange, &segments)
    } else {
        starrocks::answer(exchange, &segments)
    }
}

/// Takes the live backends in turn. StarRocks draws lots, but a test should repeat.
fn next_backend(exchange: &Exchange) -> Option<Node> {
    let live: Vec<Node> =
        exchange.cluster.backends().filter(|backend| backend.is_up()).map(|backend| backend.node).collect();
    let mut state = exchange.cluster.state();
    let turn = state.redirects.checked_rem(live.len())?;
    state.redirects += 1;
    Some(live[turn])
}

fn backend_counts(exchange: &Exchange) -> serde_json::Value {
    let backends = || exchange.cluster.backends();
    serde_json::json!({ "online_backend_num": backends().filter(|backend| backend.is_up()).count(), "total_backend_num": backends().count() })
}

/// Aborts a load that is still uploading. The error says whether the label is known at all.
fn cancel(exchange: &Exchange, db: &str) -> Result<(), LabelState> {
    let mut state = exchange.cluster.state();
    let (id, found) =
        state.newest(db, &exchange.label).map(|found| (found.id, found.state)).ok_or(LabelState::Unknown)?;
    (found == LabelState::Prepare).then(|| state.abort_at_frontend(id, "user cancel")).ok_or(found)
}

/// Reads the statement under `key` in a JSON body.
fn read_statement(exchange: &mut Exchange, key: &str) -> Result<Option<serde_json::Value>, Response> {
    exchange.read_body()?;
    let Ok(body) = serde_json::from_slice::<serde_json::Value>(&exchange.body) else {
        return Ok(None);
    };
    let Some(statement) = body[key].as_str().filter(|statement| !statement.is_empty()) else {
        return Ok(None);
    };
    exchange.operation = statement.to_owned();
    exchange.cluster.state().statements.push(statement.to_owned());
    Ok(Some(body))
}

fn run_statement(
    exchange: &mut Exchange,
    user: &str,
    db: Option<&str>,
) -> Result<Result<Option<ResultSet>, String>, Response> {
    let (cluster, node, statement) = (exchange.cluster, exchange.node, exchange.operation.clone());
    let outcome =
        sql::execute(cluster, node, &mut Login::new(user, db), &statement, &mut |point| exchange.failure_at(point))?;
    Ok(outcome.map(Outcome::rows))
}
