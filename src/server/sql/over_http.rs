//! Running a statement through a frontend's HTTP endpoint, which opens a connection for each.

use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::{Role, SqlFacts};
use crate::server::http::{Response, header};
use crate::server::rows::Rows;
use crate::server::session::Session;
use crate::server::url::encode;

impl Session {
    /// Sends the statement at most once. `Refused` and `Denied` mean that this endpoint will not run it,
    /// and `Unexplained` that it ran and failed.
    pub(super) fn run_over_http(&mut self, database: &str, statement: &str) -> Result<Rows, ServerError> {
        let facts = &self.server().map_err(ServerError::unsent)?.facts().sql;
        let (path, body) =
            (facts.request)(&encode(if database.is_empty() { "information_schema" } else { database }), statement);
        let headers = vec![header("content-type", "application/json")];
        let body = body.to_string();
        let mut met_follower = false;
        // The inner result ends the search for an endpoint; the outer one lets it go on.
        let response = self.on_any_endpoint(|session, endpoint, role| {
            if role != Role::Frontend {
                return Ok(None);
            }
            match session.call("POST", endpoint.join(&path), &headers, Some(body.as_bytes())) {
                Err(failure) if failure.kind == ServerErrorKind::Unreachable => Err(failure),
                Ok((_, response)) if (facts.needs_leader)(&response) => {
                    met_follower = true;
                    Ok(None)
                }
                sent => Ok(Some(sent)),
            }
        });
        let unsent = |error: ServerError| match error.kind {
            ServerErrorKind::Refused if met_follower => {
                error.kind.says("only the leader frontend answers this over HTTP")
            }
            _ => error.unsent(),
        };
        let ran = response
            .map_err(unsent)?
            .and_then(|(_, response)| (facts.read_rows)(&response).ok_or_else(|| failure(&response, facts)));
        ran.map_err(|error| ServerError {
            may_have_run: matches!(error.kind, ServerErrorKind::Transient | ServerErrorKind::Abandoned),
            ..error
        })
    }
}

fn failure(response: &Response, facts: &SqlFacts) -> ServerError {
    // A gateway that gave up waiting may say so in JSON too, so only the status tells who speaks.
    let is_servers_own = response.status == facts.failure_status && response.message().is_some();
    let kind = match response.status {
        _ if response.is_unauthorized() => ServerErrorKind::Denied,
        // Older Doris runs only some kinds of statement here.
        _ if response.is_turned_away() || response.mentions(&["sql: unsupported statement type"]) => {
            ServerErrorKind::Refused
        }
        _ if is_servers_own => ServerErrorKind::Unexplained,
        408 | 429 => ServerErrorKind::Overloaded,
        400..500 => ServerErrorKind::Refused,
        _ => ServerErrorKind::Transient,
    };
    kind.says(match response.message() {
        Some(message) if !response.is_unauthorized() => format!("the server said: {message}"),
        None if response.status == 404 => "this server runs no SQL over HTTP".to_owned(),
        _ => response.failure().message,
    })
}
