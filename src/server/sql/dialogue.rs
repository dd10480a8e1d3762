//! A series of statements, and the choice between HTTP and the MySQL port for each.
//!
//! HTTP serves until a statement needs more, or the user names a MySQL port. From then on all go over one
//! MySQL connection, so that each sees the session that the earlier ones left.

use super::statement::{Effect, creates_database, effect_of, without_secrets};
use crate::schema::{quote_name, split_statements, words};
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::mysql::{Answer, Connection};
use crate::server::phrases::{classify, leaves_outcome_open};
use crate::server::retry::{Retrier, Retry};
use crate::server::rows::Rows;
use crate::server::session::Session;
use crate::warnings::warn;

#[derive(Default)]
pub struct Dialogue {
    /// Where names without a database are looked up; empty for nowhere.
    database: String,
    uses_mysql: bool,
    connection: Option<Connection>,
    /// Whether the connection has been told the database, which may not exist at first.
    has_selected: bool,
    /// Whether the connection holds settings or a transaction, which a new one would lack.
    has_state: bool,
    has_lost_state: bool,
    pub is_in_transaction: bool,
}

impl Dialogue {
    pub fn new(session: &Session) -> Dialogue {
        let cluster = &session.cluster;
        Dialogue {
            database: cluster.access.database.clone(),
            uses_mysql: !cluster.mysql_urls.is_empty(),
            ..Dialogue::default()
        }
    }

    /// Makes ready to run a statement, and fails if there is no way to.
    pub fn prepare(&mut self, session: &mut Session, statement: &str) -> Result<(), ServerError> {
        if self.uses_mysql {
            return self.connect(session).map(drop);
        }
        let verb = words(statement).next().unwrap_or_default().to_ascii_uppercase();
        let server = session.server()?;
        let why = match effect_of(statement) {
            Effect::Selects(_) => return Ok(()),
            Effect::None if server.facts().sql.verbs.is_none_or(|verbs| verbs.contains(&verb.as_str())) => {
                return Ok(());
            }
            Effect::None => format!("{server} takes only queries and SHOW over HTTP, and no {verb}"),
            _ => {
                format!("this {verb} would have no effect over HTTP, where each statement gets a connection of its own")
            }
        };
        self.turn_to_mysql(session, &why)
    }

    /// Sends the statement at most once. Only reaching the server is tried again.
    pub fn execute(&mut self, session: &mut Session, statement: &str, retry: Retry) -> Result<Rows, ServerError> {
        Retrier::new(session, retry).run(|| {
            let ready = self.prepare(session, statement).and_then(|()| self.check_state());
            match ready.map(|()| self.send(session, statement))? {
                Err(unsent) if unsent.kind == ServerErrorKind::Unreachable => Err(unsent),
                sent => Ok(sent),
            }
        })?
    }

    /// Runs a statement that changes nothing and needs no settings, so that the caller may retry any passing
    /// failure. `Denied` means a wrong password, and `Refused` that this login or version may not ask.
    pub fn query(&mut self, session: &mut Session, statement: &str) -> Result<Rows, ServerError> {
        self.send(session, statement).map_err(|error| {
            match classify(&error.message).filter(|_| error.kind == ServerErrorKind::Unexplained) {
                Some((kind, _)) if kind.is_passing() => kind.says(error.message),
                Some((ServerErrorKind::Denied, _)) => ServerErrorKind::Refused.says(error.message),
                _ => error,
            }
        })
    }

    /// For a caller that wants HTTP to be tried first even though a MySQL port is named.
    pub(super) fn preferring_http(self) -> Dialogue {
        Dialogue { uses_mysql: false, ..self }
    }

    fn check_state(&self) -> Result<(), ServerError> {
        match self.has_lost_state {
            true => Err(ServerErrorKind::Refused
                .says("the connection was lost, and with it the session's settings and any open transaction")),
            false => Ok(()),
        }
    }

    fn send(&mut self, session: &mut Session, statement: &str) -> Result<Rows, ServerError> {
        if session.watchdog.is_abandoned() {
            return Err(ServerErrorKind::Abandoned.says("interrupted"));
        }
        self.route(session, statement).map_err(|error| ServerError {
            may_have_run: error.may_have_run
                || (error.kind == ServerErrorKind::Unexplained && leaves_outcome_open(&error.message)),
            message: without_secrets(&error.message, statement),
            ..error
        })
    }

    fn route(&mut self, session: &mut Session, statement: &str) -> Result<Rows, ServerError> {
        if !self.uses_mysql {
            if let Effect::Selects(database) = effect_of(statement) {
                self.database = database;
                return Ok(Rows::default());
            }
            // The server connects to this database first, so it has to exist.
            let database = if creates_database(statement) { "" } else { &self.database };
            let declined = match session.run_over_http(database, statement) {
                Err(error) if matches!(error.kind, ServerErrorKind::Refused | ServerErrorKind::Denied) => error,
                ran => return ran,
            };
            if declined.kind == ServerErrorKind::Denied {
                // Before any other login, since a few wrong passwords in a row can lock an account.
                session.check_password().map_err(ServerError::unsent)?;
            }
            self.turn_to_mysql(session, &declined.message)?;
        }
        self.run_over_mysql(session, statement)
    }

    /// `why` says why HTTP does not serve.
    pub(super) fn turn_to_mysql(&mut self, session: &mut Session, why: &str) -> Result<(), ServerError> {
        self.connect(session).map_err(|error| {
            // HTTP has taken this password, or cannot say.
            let kind = if error.kind == ServerErrorKind::Denied { ServerErrorKind::Refused } else { error.kind };
            kind.says(format!("{why}; {}", error.message))
        })?;
        self.uses_mysql = true;
        Ok(())
    }

    fn connect(&mut self, session: &mut Session) -> Result<&mut Connection, ServerError> {
        let connection = match self.connection.take().filter(Connection::is_usable) {
            Some(connection) => connection,
            None => {
                (self.has_lost_state, self.has_selected) = (self.has_state, false);
                session.connect_to_mysql()?
            }
        };
        Ok(self.connection.insert(connection))
    }

    fn run_over_mysql(&mut self, session: &mut Session, statement: &str) -> Result<Rows, ServerError> {
        if split_statements(statement).len() > 1 {
            // The servers would run them all, and Doris would report on the last alone.
            return Err(ServerErrorKind::Refused.says("give one statement at a time; split_statements cuts a script"));
        }
        let (effect, had_lost_state) = (effect_of(statement), self.has_lost_state);
        self.connect(session)?;
        let connection = self.connection.as_mut().expect("just connected");
        if !self.has_selected && !self.database.is_empty() {
            match connection.run(&format!("USE {}", quote_name(&self.database))) {
                Ok(_) => self.has_selected = true,
                // The database may be yet to be created.
                Err(_) if connection.is_usable() && (effect != Effect::None || creates_database(statement)) => {}
                Err(error) => return Err(error.unsent()),
            }
        }
        if self.has_lost_state && !had_lost_state {
            return Err(ServerErrorKind::Unreachable.says("the connection was lost"));
        }
        let Answer { rows, warnings } = connection
            .run(statement)
            .map_err(|error| ServerError { may_have_run: error.kind != ServerErrorKind::Unexplained, ..error })?;
        if warnings > 0 && words(statement).next().is_some_and(|verb| verb.eq_ignore_ascii_case("insert")) {
            warn!("rows filtered by the server: {warnings}");
        }
        match effect {
            Effect::None => {}
            Effect::Selects(database) => (self.database, self.has_selected) = (database, true),
            Effect::Switches => (self.has_state, self.has_selected) = (true, true),
            Effect::Sets => self.has_state = true,
            Effect::Begins => (self.has_state, self.is_in_transaction) = (true, true),
            Effect::Ends => self.is_in_transaction = false,
        }
        Ok(rows)
    }
}
