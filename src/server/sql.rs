//! Running SQL through a frontend's HTTP endpoint.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::cluster::{Role, Server};
use super::http::Response;
use super::reply::{ServerError, ServerErrorKind};
use super::session::Session;
use super::statement::{creates_database, needs_a_session, used_database, without_secrets};
use super::url::encode;
use crate::schema::words;

const STARROCKS_VERBS: [&str; 8] = ["SELECT", "WITH", "SHOW", "EXPLAIN", "DESC", "DESCRIBE", "KILL", "USE"];

/// The result of a statement. One that returns no rows has no columns either.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rows {
    /// The names of the columns.
    pub columns: Vec<String>,
    /// One value for each column. Decimals are strings, which keeps their digits.
    pub rows: Vec<Vec<Value>>,
}

impl Rows {
    /// The value in a row under a column's name, in any case.
    pub fn get(&self, row: usize, column: &str) -> Option<&Value> {
        self.rows.get(row)?.get(self.columns.iter().position(|name| name.eq_ignore_ascii_case(column))?)
    }
}

impl Session {
    pub fn execute(&mut self, statement: &str) -> Result<Rows, ServerError> {
        self.execute_in(&mut self.cluster.access.database.clone(), statement)
    }

    /// Refuses a statement that this server's HTTP endpoint does not run.
    pub fn check_statement(&mut self, statement: &str) -> Result<(), ServerError> {
        let verb = words(statement).next().unwrap_or_default().to_ascii_uppercase();
        if self.server()? == Server::StarRocks && !STARROCKS_VERBS.contains(&verb.as_str()) {
            return Err(ServerErrorKind::Refused.says(format!(
                "StarRocks takes only queries and SHOW over HTTP; run {verb} with a MySQL client (port 9030 by default)"
            )));
        }
        if needs_a_session(statement) {
            return Err(ServerErrorKind::Refused.says(format!(
                "this {verb} would have no effect, since each statement gets a connection of its own over HTTP; \
                 use full names and /*+ SET_VAR(name=value) */ hints, or a MySQL client"
            )));
        }
        Ok(())
    }

    /// Sends the statement at most once. A `Transient` failure means that it may have run.
    pub fn execute_in(&mut self, database: &mut String, statement: &str) -> Result<Rows, ServerError> {
        // Each statement gets a new connection at the server, so `USE` is remembered here.
        if let Some(used) = used_database(statement) {
            *database = used;
            return Ok(Rows::default());
        }
        self.check_statement(statement)?;
        let server = self.server()?;
        // The server connects to this database first, so it has to exist.
        let is_unset = database.is_empty() || creates_database(statement);
        let database = encode(if is_unset { "information_schema" } else { database });
        let (path, body) = match server {
            Server::Doris => (format!("/api/query/default_cluster/{database}"), json!({ "stmt": statement })),
            Server::StarRocks => {
                (format!("/api/v1/catalogs/default_catalog/databases/{database}/sql"), json!({ "query": statement }))
            }
        };
        let headers = vec![("content-type".to_owned(), "application/json".to_owned())];
        let body = body.to_string();
        let mut met_follower = false;
        // The inner result ends the search for an endpoint; the outer one lets it go on.
        let response = self.on_any_endpoint(|session, endpoint, role| {
            if role != Role::Frontend {
                return Ok(None);
            }
            match session.call("POST", endpoint.join(&path), &headers, Some(body.as_bytes())) {
                Err(failure) if failure.kind == ServerErrorKind::Unreachable => Err(failure),
                Ok((_, response)) if server == Server::StarRocks && is_from_follower(&response) => {
                    met_follower = true;
                    Ok(None)
                }
                sent => Ok(Some(sent)),
            }
        });
        let unsent = |failure: ServerError| match failure.kind.is_worth_retrying() {
            true => ServerErrorKind::Unreachable.says(failure.message),
            false if met_follower => {
                ServerErrorKind::Refused.says("only the leader frontend answers this; add it to --url")
            }
            false => failure,
        };
        let (_, response) = response.map_err(unsent)??;
        let rows = if server == Server::Doris { read_doris(&response) } else { read_starrocks(&response) };
        rows.ok_or_else(|| {
            // A gateway that gave up waiting may say so in JSON too.
            let own_status = if server == Server::Doris { 200 } else { 500 };
            let is_servers_own = (response.status == own_status && response.message().is_some())
                || (400..500).contains(&response.status);
            let kind = if is_servers_own { ServerErrorKind::Refused } else { ServerErrorKind::Transient };
            let said = match response.scrubbed_message(&|text| self.cluster.scrub(text)) {
                Some(message) if !response.is_unauthorized() => format!("the server said: {message}"),
                _ => self.failure(&response).message,
            };
            kind.says(without_secrets(&said, statement))
        })
    }
}

fn is_from_follower(response: &Response) -> bool {
    response.status == 503 && response.message().is_some_and(|said| said.contains("non-master FE"))
}

fn column_names(meta: &Value) -> Option<Vec<String>> {
    meta.as_array()?.iter().map(|column| column["name"].as_str().map(str::to_owned)).collect()
}

#[derive(Deserialize)]
struct DorisReply<'a> {
    code: i64,
    #[serde(borrow)]
    data: DorisResult<'a>,
}

#[derive(Deserialize)]
struct DorisResult<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    meta: Value,
    #[serde(borrow)]
    data: Option<Vec<Vec<&'a RawValue>>>,
}

fn read_doris(response: &Response) -> Option<Rows> {
    let reply: DorisReply<'_> = serde_json::from_slice(&response.body).ok()?;
    let result = (response.status == 200 && reply.code == 0).then_some(reply.data)?;
    if result.kind != "result_set" {
        return Some(Rows::default());
    }
    let is_decimal =
        |column: &Value| column["type"].as_str().is_some_and(|kind| kind.to_uppercase().contains("DECIMAL"));
    let decimals: Vec<bool> = result.meta.as_array()?.iter().map(is_decimal).collect();
    let read_row =
        |row: Vec<&RawValue>| row.into_iter().zip(&decimals).map(|(raw, &is)| exact(raw.get(), is)).collect();
    Some(Rows {
        columns: column_names(&result.meta)?,
        rows: result.data?.into_iter().map(read_row).collect::<Option<_>>()?,
    })
}

/// A `Value` would round a decimal, or an integer of over 64 bits, to the nearest float.
fn exact(json: &str, is_decimal: bool) -> Option<Value> {
    Some(match serde_json::from_str(json).ok()? {
        Value::Number(number) if is_decimal || (number.is_f64() && !json.contains(['.', 'e', 'E'])) => json.into(),
        Value::Number(number) if number.is_f64() => json.parse::<f64>().ok()?.into(),
        other => other,
    })
}

/// A query comes as one object a row and SHOW as one object in all; both end with statistics.
fn read_starrocks(response: &Response) -> Option<Rows> {
    let mut result = Rows::default();
    let mut complete = false;
    for part in serde_json::Deserializer::from_slice(&response.body).into_iter::<Value>() {
        let mut part = part.ok()?;
        complete = part.get("statistics").is_some();
        let is_show = part.get("meta").is_some();
        if is_show {
            result.columns = column_names(&part["meta"])?;
        }
        match part.get_mut("data").map(Value::take) {
            Some(Value::Array(rows)) if is_show => {
                let by_column = |row: &Value| result.columns.iter().map(|name| row[name].clone()).collect();
                result.rows = rows.iter().map(by_column).collect();
            }
            Some(Value::Array(row)) => result.rows.push(row),
            _ => {}
        }
    }
    (response.status == 200 && (complete || response.body.is_empty())).then_some(result)
}
