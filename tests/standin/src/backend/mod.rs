//! A backend's routes.

mod convert;
mod dialect;
mod encoding;
mod load;
mod mapping;
mod options;
mod reply;
mod scan;
pub(crate) mod transaction_api;
mod two_phase;

pub(crate) use transaction_api::OpenStream;

use crate::Privilege;
use crate::exchange::Exchange;
use crate::http::{Answer, Response};
use crate::release::Release;
use crate::store::TableName;
use serde_json::json;

pub(crate) fn answer(exchange: &mut Exchange) -> Answer {
    let Exchange { head, flavour, release, .. } = *exchange;
    let decoded = head.segments();
    // The trap: these handlers take a percent-encoded name as it stands.
    let segments = match head.path().ends_with("/_stream_load_2pc") || release.starrocks_before(3, 5) {
        true => head.raw_segments(),
        false => decoded.iter().map(String::as_str).collect(),
    };
    match (head.method.as_str(), &segments[..]) {
        ("PUT", ["api", db, table, "_stream_load"]) => load::answer(exchange, TableName::new(db, table)),
        ("PUT", ["api", db, "_stream_load_2pc"] | ["api", db, _, "_stream_load_2pc"]) if flavour.is_doris() => {
            two_phase::answer(exchange, db)
        }
        ("PUT" | "POST", ["api", "transaction", operation]) if !flavour.is_doris() => {
            transaction_api::answer(exchange, operation)
        }
        ("GET", ["api", "_load_error_log"]) => {
            require_admin_if_configured(exchange)?;
            let log = exchange.cluster.state().error_logs.get(&head.query("file").unwrap_or_default()).cloned();
            Ok(log.map_or_else(|| Response::text(404, "Not Found"), |log| Response::text(200, &log)))
        }
        ("GET", ["api", "health"]) => {
            let message = flavour.pick("OK", "To Be Added", "To Be Added");
            Ok(Response::new(200, "application/json", format!(r#"{{"status": "OK","msg": "{message}"}}"#)))
        }
        ("GET", ["api", "be_version_info"]) if flavour.is_doris() => {
            require_admin_if_configured(exchange)?;
            Ok(crate::frontend::doris_success(json!({ "beVersionInfo": crate::frontend::doris_version(release) })))
        }
        ("GET", ["metrics"]) => Ok(Response::text(
            200,
            &format!("{}_be_process_thread_num 1\n", flavour.pick("doris", "doris", "starrocks")),
        )),
        _ => Ok(Response::text(404, "Not Found")),
    }
}

fn require_admin_if_configured(exchange: &Exchange) -> Result<(), Response> {
    if !(exchange.flavour.is_doris() && exchange.config.all_http_auth) {
        return Ok(());
    }
    let users = &exchange.cluster.state().users;
    let user = users.log_in(exchange.head.credentials()).map_err(|why| Response::text(401, &why))?;
    users.check(&user, Privilege::Admin, &TableName::new("*", "*")).map_err(|why| Response::text(403, &why))
}

/// Checks the password and the load privilege, as the frontend does on a backend's behalf.
fn authorize(exchange: &Exchange, table: &TableName) -> Result<(), String> {
    let users = &exchange.cluster.state().users;
    let allowed = users.log_in(exchange.head.credentials()).and_then(|user| users.check(&user, Privilege::Load, table));
    allowed.map_err(|why| exchange.flavour.frontend_error("NOT_AUTHORIZED", &why))
}

/// Reads a load's body, counting it among the uploads in progress.
fn receive(exchange: &mut Exchange) -> Result<Option<String>, Response> {
    let mut state = exchange.cluster.state();
    state.uploads_open += 1;
    state.uploads_peak = state.uploads_peak.max(state.uploads_open);
    drop(state);
    let received = exchange.read_body();
    exchange.cluster.state().uploads_open -= 1;
    received
}

fn broken_commit_call(release: Release) -> String {
    let text = match release.is_doris() {
        true => "failed to call frontend service",
        false if release.starrocks_before(3, 2) => "call frontend service failed",
        false => "FE RPC failure",
    };
    release.flavour.error("THRIFT_RPC_ERROR", &format!("{text}, reason: THRIFT_EAGAIN (timed out)"))
}
