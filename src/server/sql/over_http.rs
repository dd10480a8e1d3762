//! Running SQL through a frontend's HTTP endpoint.

use super::statement::{creates_database, needs_a_session, used_database, without_secrets};
use crate::schema::words;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::Role;
use crate::server::http::header;
use crate::server::phrases::classify;
use crate::server::rows::Rows;
use crate::server::session::Session;
use crate::server::url::encode;

impl Session {
    /// Runs a statement that changes nothing, so that any passing failure may be retried.
    pub(in crate::server) fn query(&mut self, statement: &str) -> Result<Rows, ServerError> {
        if self.watchdog.is_abandoned() {
            return Err(ServerErrorKind::Abandoned.says("interrupted"));
        }
        self.execute_in(&mut self.cluster.access.database.clone(), statement).map_err(|error| {
            match classify(&error.message).filter(|_| error.kind == ServerErrorKind::Unexplained) {
                Some((kind, _)) if kind.is_passing() || kind == ServerErrorKind::Denied => kind.says(error.message),
                _ => error,
            }
        })
    }

    /// Refuses a statement that this server's HTTP endpoint does not run.
    pub fn check_statement(&mut self, statement: &str) -> Result<(), ServerError> {
        let verb = words(statement).next().unwrap_or_default().to_ascii_uppercase();
        let server = self.server()?;
        if server.facts().sql.verbs.is_some_and(|verbs| !verbs.contains(&verb.as_str())) {
            return Err(ServerErrorKind::Refused.says(format!(
                "{server} takes only queries and SHOW over HTTP; run {verb} with a MySQL client (port 9030 by default)"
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
        let facts = &self.server()?.facts().sql;
        // The server connects to this database first, so it has to exist.
        let is_unset = database.is_empty() || creates_database(statement);
        let database = encode(if is_unset { "information_schema" } else { database });
        let (path, body) = (facts.request)(&database, statement);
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
        let unsent = |failure: ServerError| match failure.kind.is_passing() {
            true => ServerErrorKind::Unreachable.says(failure.message),
            false if met_follower => {
                ServerErrorKind::Refused.says("only the leader frontend answers this; add it to --url")
            }
            false => failure,
        };
        let (_, response) = response.map_err(unsent)??;
        (facts.read_rows)(&response).ok_or_else(|| {
            // A gateway that gave up waiting may say so in JSON too, so only the status tells who speaks.
            let kind = match response.status {
                _ if response.is_unauthorized() => ServerErrorKind::Denied,
                status
                    if status == facts.failure_status && response.message().is_some() && !response.is_turned_away() =>
                {
                    ServerErrorKind::Unexplained
                }
                408 | 429 => ServerErrorKind::Overloaded,
                400..500 => ServerErrorKind::Refused,
                _ if response.is_turned_away() => ServerErrorKind::Refused,
                _ => ServerErrorKind::Transient,
            };
            let said = match response.message() {
                Some(message) if !response.is_unauthorized() => format!("the server said: {message}"),
                _ => response.failure().message,
            };
            kind.says(without_secrets(&said, statement))
        })
    }
}
