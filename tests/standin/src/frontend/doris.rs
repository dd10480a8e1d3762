//! The Doris frontend. Its errors are all HTTP 200.

use super::{backend_counts, cancel, next_backend, read_statement, run_statement};
use crate::exchange::Exchange;
use crate::faults::NO_MASTER;
use crate::http::{Answer, Response};
use crate::release::Release;
use crate::sql::first_word;
use crate::store::{KeyKind, TableName};
use crate::value::Type;
use crate::{Flavour, LabelState, Node, Point, Privilege};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

/// What `java.net.URI` escapes in the user information.
const USER_INFO: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'/')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'@')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub(super) fn answer(exchange: &mut Exchange, segments: &[&str]) -> Answer {
    match (exchange.head.method.as_str(), segments) {
        ("PUT", ["api", db, table, "_stream_load"]) => redirect_load(exchange, &TableName::new(db, table)),
        ("PUT", ["api", _, "_stream_load_2pc"] | ["api", _, _, "_stream_load_2pc"]) => {
            log_in(exchange)?;
            if exchange.release.doris_before(2, 1) && exchange.head.get("txn_id").is_none() {
                return Err(failed("No transaction id selected."));
            }
            redirect_to_backend(exchange)
        }
        ("GET", ["api", db, "get_load_state"]) => {
            label_call(exchange, db, Point::StateQuery)?;
            match exchange.cluster.label_state(db, &exchange.label) {
                LabelState::Unknown if exchange.config.cloud => Err(error(&format!(
                    "errCode = 2, detailMessage = getLabelState failed, errMsg:Label [{}] has not found",
                    exchange.label
                ))),
                state => Ok(success(json!(state.name(exchange.flavour)))),
            }
        }
        ("POST", ["api", db, "_cancel"]) => {
            label_call(exchange, db, Point::Cancel)?;
            authorize(exchange, Privilege::Load, &TableName::new(db, "*"))?;
            let running = |found| {
                if found == LabelState::Unknown { "" } else { "running " }
            };
            cancel(exchange, db).map_err(|found| {
                error(&format!("{}transaction not found, label={}", running(found), exchange.label))
            })?;
            Ok(success(Value::Null))
        }
        ("GET", ["api", db, table, "_schema"]) => schema(exchange, &TableName::new(db, table)),
        ("POST", ["api", "query", "default_cluster" | "internal", db]) => query(exchange, db),
        ("GET", ["api", "health"]) => {
            if exchange.config.all_http_auth {
                log_in(exchange)?;
            }
            Ok(success(backend_counts(exchange)))
        }
        ("GET", ["api", "backends"]) => {
            log_in(exchange)?;
            let only_alive = exchange.head.query("is_alive").is_some_and(|value| value == "true");
            let backends =
                exchange.cluster.backends().filter(|backend| backend.is_up() || !only_alive).map(|backend| {
                    let (ip, port) = exchange.cluster.advertised(backend.node);
                    json!({ "ip": ip, "http_port": port, "is_alive": backend.is_up() })
                });
            Ok(success(json!({ "backends": backends.collect::<Vec<_>>() })))
        }
        ("GET", ["api", "fe_version_info"]) => {
            authorize(exchange, Privilege::Admin, &TableName::new("*", "*"))?;
            Ok(success(json!({ "feVersionInfo": version(exchange.release) })))
        }
        _ => Err(envelope(404, "Not Found", json!(exchange.head.path()))),
    }
}

fn envelope(code: u16, message: &str, data: Value) -> Response {
    Response::new(200, "application/json", format!(r#"{{"msg":"{message}","code":{code},"data":{data},"count":0}}"#))
}

pub(crate) fn success(data: Value) -> Response {
    envelope(0, "success", data)
}

fn error(detail: &str) -> Response {
    envelope(1, "Error", json!(detail))
}

fn failed(message: &str) -> Response {
    Response::new(200, "application/json", format!(r#"{{"status":"FAILED","msg":{}}}"#, json!(message)))
}

pub(crate) fn version(release: Release) -> Value {
    let (major, minor, patch) = release.version;
    json!({
        "dorisBuildVersion": format!("doris-{major}.{minor}.{patch}"),
        "dorisBuildVersionMajor": major,
        "dorisBuildVersionMinor": minor,
        "dorisBuildVersionPatch": patch,
    })
}

fn log_in(exchange: &Exchange) -> Result<String, Response> {
    exchange
        .cluster
        .state()
        .users
        .log_in(exchange.head.credentials())
        .map_err(|why| envelope(401, "Unauthorized", json!(why)))
}

fn authorize(exchange: &Exchange, privilege: Privilege, on: &TableName) -> Result<(), Response> {
    let user = log_in(exchange)?;
    exchange.cluster.state().users.check(&user, privilege, on).map_err(|why| envelope(401, "Unauthorized", json!(why)))
}

fn redirect_load(exchange: &mut Exchange, table: &TableName) -> Answer {
    let Exchange { cluster, flavour, head, .. } = *exchange;
    exchange.failure_at(Point::FrontendLoad)?.map_or(Ok(()), |why| Err(failed(&why)))?;
    let is_grouped = match head
        .get("group_commit")
        .filter(|_| exchange.release.doris_since(2, 1))
        .map(str::to_ascii_lowercase)
        .as_deref()
    {
        None | Some("off_mode") => false,
        Some("sync_mode" | "async_mode") => true,
        Some(_) => {
            return Err(failed("Header `group_commit` can only be `sync_mode`, `async_mode` or `off_mode`."));
        }
    };
    let user = log_in(exchange)?;
    head.get("expect").ok_or_else(|| failed("There is no 100-continue header"))?;
    let state = cluster.state();
    state.users.check(&user, Privilege::Load, table).map_err(|why| failed(&why))?;
    if is_grouped {
        state.check_database(&table.db).map_err(|_| failed("Database not found."))?;
        state.table(table).map_err(|_| failed("OlapTable not found."))?;
    }
    drop(state);
    if flavour == Flavour::Doris && head.get("host").is_some_and(|host| host.matches(':').count() > 1) {
        return Err(failed(&format!("Invalid header host: {}", head.get("host").unwrap_or_default())));
    }
    redirect_to_backend(exchange)
}

fn redirect_to_backend(exchange: &Exchange) -> Answer {
    let none = exchange.flavour.pick("No backend available for load", "No backend load available.", "");
    let backend = next_backend(exchange).ok_or_else(|| failed(none))?;
    Ok(redirect(exchange, &exchange.cluster.advertised_authority(backend)))
}

/// The location carries the caller's password.
fn redirect(exchange: &Exchange, authority: &str) -> Response {
    let (is_old, target) = (exchange.flavour == Flavour::Doris2023, &exchange.head.target);
    let (user, password) = exchange.head.credentials().unwrap_or_default();
    let user_info = format!("{user}{}:{password}", if is_old { "@default_cluster" } else { "" });
    let mark = if is_old && !target.contains('?') { "?" } else { "" };
    Response::redirect(format!("http://{}@{authority}{target}{mark}", utf8_percent_encode(&user_info, USER_INFO)))
}

/// The steps common to `get_load_state` and `_cancel`.
fn label_call(exchange: &mut Exchange, db: &str, point: Point) -> Result<(), Response> {
    log_in(exchange)?;
    if exchange.release.doris_since(3, 0) && point == Point::StateQuery {
        // A follower asks the master itself.
        if !exchange.cluster.listener(Node::LEADER).is_up() {
            return Err(error(NO_MASTER));
        }
    } else if exchange.node != Node::LEADER {
        return Err(redirect(exchange, &exchange.cluster.address_of(Node::LEADER).to_string()));
    }
    exchange.read_body()?;
    exchange.failure_at(point)?.map_or(Ok(()), |why| Err(error(&why)))?;
    exchange.head.query("label").ok_or_else(|| envelope(403, "Bad Request", json!("No label selected")))?;
    exchange.cluster.state().check_database(db).map_err(|why| error(&why))
}

fn schema(exchange: &mut Exchange, table: &TableName) -> Answer {
    exchange.failure_at(Point::SchemaQuery)?.map_or(Ok(()), |why| Err(error(&why)))?;
    authorize(exchange, Privilege::Select, table)?;
    let schema = exchange.cluster.state().table(table).map_err(|why| error(&why))?.schema.clone();
    let yes_or_no = |is| json!(if is { "Yes" } else { "No" });
    let columns = schema.columns.iter().enumerate().map(|(position, column)| {
        let aggregation = column.aggregation.map_or("", |aggregation| aggregation.name());
        let mut entry = json!({ "name": column.name, "type": column.kind.storage_name(exchange.release), "comment": column.comment, "aggregation_type": aggregation });
        if let Type::Decimal { precision, scale } = column.kind {
            (entry["precision"], entry["scale"]) = (json!(precision.to_string()), json!(scale.to_string()));
        }
        if exchange.release.doris_since(3, 1) {
            (entry["is_nullable"], entry["column_uid"]) = (yes_or_no(column.nullable), json!(position.to_string()));
        }
        if exchange.release.doris_since(4, 0) {
            entry["is_key"] = yes_or_no(column.is_key);
        }
        entry
    });
    let keys = match schema.keys {
        KeyKind::Duplicate => "DUP_KEYS",
        KeyKind::Unique | KeyKind::Primary => "UNIQUE_KEYS",
        KeyKind::Aggregate => "AGG_KEYS",
    };
    Ok(success(json!({ "status": 200, "keysType": keys, "properties": columns.collect::<Vec<_>>() })))
}

fn query(exchange: &mut Exchange, db: &str) -> Answer {
    let user = log_in(exchange)?;
    if exchange.config.all_http_auth {
        authorize(exchange, Privilege::Admin, &TableName::new("*", "*"))?;
    }
    let body = read_statement(exchange, "stmt")?
        .ok_or_else(|| envelope(403, "Bad Request", json!("Missing statement request body")))?;
    let failure = |why: &str| error(&format!("Failed to execute sql: {why}"));
    if exchange.flavour == Flavour::Doris2023
        && matches!(first_word(&exchange.operation).as_str(), "INSERT" | "SET" | "USE")
    {
        return Err(failure("Unsupported statement type"));
    }
    // The statement runs over a new MySQL connection to this database, which must exist.
    if !matches!(db, "information_schema" | "mysql") {
        exchange.cluster.state().check_database(db).map_err(|_| failure(&format!("Unknown database '{db}'")))?;
    }
    let Some(result) = run_statement(exchange, &user, Some(db))?.map_err(|why| failure(&why))? else {
        return Ok(success(json!({ "type": "exec_status", "status": {}, "time": 1 })));
    };
    let limit = if exchange.head.get("x-doris-stream") == Some("false") {
        body["limit"].as_u64().unwrap_or(1000) as usize
    } else {
        usize::MAX
    };
    let rows: Vec<_> = result.json_rows().take(limit).collect();
    let meta: Vec<_> =
        result.columns.iter().map(|column| json!({ "name": column.name, "type": column.kind.name() })).collect();
    Ok(success(json!({ "type": "result_set", "meta": meta, "data": rows, "time": 1 })))
}
