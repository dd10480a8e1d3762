//! The StarRocks frontend.

use super::{backend_counts, cancel, next_backend, read_statement, run_statement};
use crate::backend::transaction_api;
use crate::exchange::Exchange;
use crate::http::{Answer, Response};
use crate::sql::first_word;
use crate::store::TableName;
use crate::value::Type;
use crate::{LabelState, Node, Point, Privilege};
use serde_json::{Map, Value, json};

pub(super) fn answer(exchange: &mut Exchange, segments: &[&str]) -> Answer {
    let is_old = exchange.release.starrocks_before(3, 2);
    let (Ok(response) | Err(response)) = route(exchange, segments);
    Ok(if is_old { without_code_and_message(response) } else { response })
}

/// Those two keys were added beside `status` and `msg` in 3.2.
fn without_code_and_message(mut response: Response) -> Response {
    if let Ok(mut body) = serde_json::from_slice::<Map<String, Value>>(&response.body)
        && body.remove("code").and(body.remove("message")).is_some()
    {
        response.body = Value::Object(body).to_string().into_bytes();
    }
    response
}

fn route(exchange: &mut Exchange, segments: &[&str]) -> Answer {
    match (exchange.head.method.as_str(), segments) {
        ("PUT", ["api", db, table, "_stream_load"]) => redirect_load(exchange, &TableName::new(db, table)),
        ("PUT" | "POST", ["api", "transaction", operation]) => transaction(exchange, operation),
        ("GET", ["api", db, "get_load_state"]) => {
            label_call(exchange, db, Point::StateQuery)?;
            let found = exchange
                .cluster
                .state()
                .newest(db, &exchange.label)
                .map(|found| (found.state, found.abort_reason.clone()));
            let (state, reason) = found.unwrap_or((LabelState::Unknown, String::new()));
            let mut body = json!({ "state": state.name(exchange.flavour) });
            if exchange.release.starrocks_since(3, 4) {
                body["reason"] = json!(reason);
            }
            Ok(success(body))
        }
        ("POST", ["api", db, table, "_cancel"]) => {
            label_call(exchange, db, Point::Cancel)?;
            authorize(exchange, Privilege::Load, &TableName::new(db, table))?;
            cancel(exchange, db).map_err(|_| error(200, &format!("transaction not found: {}", exchange.label)))?;
            Ok(success(json!({})))
        }
        ("GET", ["api", db, table, "_schema"]) => schema(exchange, &TableName::new(db, table)),
        ("POST", ["api", "v1", ..]) if exchange.release.starrocks_before(3, 2) => Err(Response::html(404)),
        ("POST", ["api", "v1", "catalogs", catalog, "sql"]) => query(exchange, catalog, None),
        ("POST", ["api", "v1", "catalogs", catalog, "databases", db, "sql"]) => query(exchange, catalog, Some(db)),
        ("GET", ["api", "health"]) => {
            let mut health = backend_counts(exchange);
            health["status"] = json!("OK");
            Ok(Response::json(200, &health))
        }
        _ => Err(Response::html(404)),
    }
}

fn success(mut body: Value) -> Response {
    for (key, value) in [("status", "OK"), ("code", "0"), ("msg", "Success"), ("message", "OK")] {
        body[key] = json!(value);
    }
    Response::json(200, &body)
}

fn error(status: u16, message: &str) -> Response {
    Response::new(
        status,
        "text/html",
        json!({ "status": "FAILED", "code": "1", "msg": message, "message": message }).to_string(),
    )
}

fn load_failed(message: &str) -> Response {
    Response::json(
        200,
        &json!({ "Status": "FAILED", "Message": format!("class com.starrocks.common.DdlException: {message}") }),
    )
}

fn unauthorized(message: &str) -> Response {
    error(401, message).with_header("WWW-Authenticate", "Basic realm=\"\"")
}

fn log_in(exchange: &Exchange) -> Result<String, Response> {
    exchange.cluster.state().users.log_in(exchange.head.credentials()).map_err(|why| unauthorized(&why))
}

/// The privilege check lets a missing table pass.
fn authorize(exchange: &Exchange, privilege: Privilege, table: &TableName) -> Result<(), Response> {
    let user = log_in(exchange)?;
    let state = exchange.cluster.state();
    if state.table(table).is_ok() && state.users.check(&user, privilege, table).is_err() {
        return Err(unauthorized(&format!("Access denied for user '{user}' on table {table}")));
    }
    Ok(())
}

fn redirect(exchange: &Exchange, node: Node) -> Response {
    let authority = match node {
        Node::Frontend(_) => exchange.cluster.address_of(node).to_string(),
        Node::Backend(_) => exchange.cluster.advertised_authority(node),
    };
    Response::redirect(format!("http://{authority}{}", exchange.head.target)).closing()
}

fn require_leader(exchange: &Exchange) -> Result<(), Response> {
    if exchange.node == Node::LEADER { Ok(()) } else { Err(redirect(exchange, Node::LEADER)) }
}

fn redirect_load(exchange: &mut Exchange, table: &TableName) -> Answer {
    exchange.failure_at(Point::FrontendLoad)?.map_or(Ok(()), |why| Err(load_failed(&why)))?;
    log_in(exchange)?;
    exchange.head.get("expect").ok_or_else(|| load_failed("There is no 100-continue header"))?;
    authorize(exchange, Privilege::Load, table)?;
    if exchange.head.is_true("enable_merge_commit") && exchange.release.starrocks_since(3, 4) {
        require_leader(exchange)?;
    }
    Ok(redirect(exchange, next_backend(exchange).ok_or_else(|| load_failed("No backend alive."))?))
}

fn transaction(exchange: &mut Exchange, operation: &str) -> Answer {
    if operation == "load" {
        exchange.failure_at(Point::FrontendLoad)?.map_or(Ok(()), |why| Err(load_failed(&why)))?;
    }
    log_in(exchange)?;
    require_leader(exchange)?;
    let db = exchange.head.get("db").ok_or_else(|| load_failed("No database selected."))?;
    let label = exchange.head.get("label").ok_or_else(|| load_failed("empty label."))?;
    let found = exchange.cluster.state().newest(db, label).map(|found| (found.state, found.backend));
    let backend = match (operation, found) {
        (_, Some((LabelState::Prepare, pinned))) | ("load" | "prepare", Some((_, pinned))) => pinned,
        ("commit" | "rollback", _) => return transaction_api::answer(exchange, operation),
        ("begin", Some((_, pinned)))
            if exchange.release.starrocks_since(4, 1) && exchange.cluster.listener(pinned).is_up() =>
        {
            pinned
        }
        _ => next_backend(exchange).ok_or_else(|| load_failed("No backend alive."))?,
    };
    Ok(redirect(exchange, backend))
}

/// The steps common to `get_load_state` and `_cancel`.
fn label_call(exchange: &mut Exchange, db: &str, point: Point) -> Result<(), Response> {
    log_in(exchange)?;
    require_leader(exchange)?;
    exchange.read_body()?;
    exchange.failure_at(point)?.map_or(Ok(()), |why| Err(error(200, &why)))?;
    exchange.head.query("label").ok_or_else(|| error(200, "No label selected"))?;
    exchange.cluster.state().check_database(db).map_err(|why| error(200, &why))
}

fn schema(exchange: &mut Exchange, table: &TableName) -> Answer {
    exchange.failure_at(Point::SchemaQuery)?.map_or(Ok(()), |why| Err(error(500, &why)))?;
    authorize(exchange, Privilege::Select, table)?;
    let missing = |why| Response::json(404, &json!({ "status": 404, "exception": why }));
    let schema = exchange.cluster.state().table(table).map_err(missing)?.schema.clone();
    let columns = schema.columns.iter().map(|column| {
        let mut entry = json!({ "name": column.name, "type": column.kind.storage_name(exchange.release), "comment": column.comment });
        if let Type::Decimal { precision, scale } = column.kind {
            (entry["precision"], entry["scale"]) = (json!(precision.to_string()), json!(scale.to_string()));
        }
        entry
    });
    Ok(Response::json(200, &json!({ "status": 200, "properties": columns.collect::<Vec<_>>() })))
}

fn query(exchange: &mut Exchange, catalog: &str, db: Option<&str>) -> Answer {
    let user = log_in(exchange)?;
    read_statement(exchange, "query")?.ok_or_else(|| error(400, "\"query can not be empty\""))?;
    if catalog != "default_catalog" {
        return Err(error(403, &format!("Catalog [{catalog}] does not exists")));
    }
    if let Some(db) = db.filter(|db| *db != "information_schema") {
        exchange
            .cluster
            .state()
            .check_database(db)
            .map_err(|_| error(403, &format!("Database [{db}] does not exists")))?;
    }
    let verb = first_word(&exchange.operation);
    if !matches!(verb.as_str(), "SELECT" | "SHOW" | "EXPLAIN" | "DESC" | "DESCRIBE" | "KILL") {
        return Err(error(400, "http query only support SELECT, SHOW, EXPLAIN, DESC, KILL statement"));
    }
    if exchange.node != Node::LEADER
        && exchange.operation.to_ascii_uppercase().split_whitespace().take(2).eq(["SHOW", "LOAD"])
    {
        return Err(error(503, "non-master FE can not read!"));
    }
    let result = run_statement(exchange, &user, db)?.map_err(|why| error(500, &why))?.unwrap_or_default();
    if verb == "KILL" {
        return Ok(Response::text(200, ""));
    }
    if verb == "EXPLAIN" {
        let plan: String = result.rows.iter().flatten().flatten().map(|line| format!("{line}\n")).collect();
        return Ok(Response::json(200, &json!({ "explain": plan })));
    }
    let meta: Vec<_> = result
        .columns
        .iter()
        .map(|column| json!({ "name": column.name, "type": column.kind.name().to_lowercase() }))
        .collect();
    let statistics = json!({ "scanRows": result.rows.len(), "scanBytes": 0, "returnRows": result.rows.len() });
    if verb != "SELECT" {
        let names = || result.columns.iter().map(|column| column.name.clone());
        let data: Vec<Map<_, _>> = result.json_rows().map(|row| names().zip(row).collect()).collect();
        return Ok(Response::json(200, &json!({ "meta": meta, "data": data, "statistics": statistics })));
    }
    let rows = result.json_rows().map(|row| json!({ "data": row }));
    let lines = [json!({ "connectionId": 7 }), json!({ "meta": meta })]
        .into_iter()
        .chain(rows)
        .chain([json!({ "statistics": statistics })]);
    let body: String = lines.map(|line| format!("{line}\n")).collect();
    Ok(Response { chunked: true, ..Response::new(200, "application/x-ndjson; charset=utf-8", body) })
}
