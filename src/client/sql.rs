//! Running statements, and following a Broker Load to its end.

use std::time::Duration;

use super::Client;
use crate::load::{Error, Shortfall};
use crate::problem::{Cause, Problem};
use crate::server::{BrokerLoad, Lent, Retry, Rows, ServerErrorKind, connect, without_secrets};

const POLL_MIN: Duration = Duration::from_millis(100);
const POLL_MAX: Duration = Duration::from_secs(5);

/// Runs statements through a frontend's HTTP endpoint. The server opens a connection for each, so
/// `USE` is remembered here, and session variables and transactions are refused.
///
/// ```
/// # let server = standin::StandIn::doris();
/// # server.create_table("shop.orders", "id INT, item STRING");
/// # let client = streamloader::Client::new(streamloader::Config::new([server.url()], "shop", "orders"))?;
/// let mut sql = client.sql();
/// sql.execute("INSERT INTO orders VALUES (1, 'tea')")?;
/// assert_eq!(sql.execute("SELECT item FROM orders")?.rows, [["tea"]]);
/// # Ok::<(), streamloader::Error>(())
/// ```
pub struct Sql<'a> {
    session: Lent<'a>,
    retry: Retry,
    database: String,
}

impl Client {
    /// Starts a series of statements, in the configured database.
    pub fn sql(&self) -> Sql<'_> {
        let config = &self.settings.config;
        Sql { session: self.session(), retry: config.retry, database: config.database.clone() }
    }
}

impl Sql<'_> {
    /// Fails, without running it, if this server does not take such a statement over HTTP.
    pub fn check(&mut self, statement: &str) -> Result<(), Error> {
        connect(&mut self.session, self.retry, |session| session.check_statement(statement)).map_err(Error::not_done)
    }

    /// Runs one statement. After an unclear reply it is not sent again, and the error is
    /// [`Error::Unknown`].
    pub fn execute(&mut self, statement: &str) -> Result<Rows, Error> {
        self.check(statement)?;
        self.session.pause(Duration::ZERO).map_err(Error::not_done)?;
        let sent =
            connect(&mut self.session, self.retry, |session| match session.execute_in(&mut self.database, statement) {
                Err(unsent) if unsent.kind == ServerErrorKind::Unreachable => Err(unsent),
                sent => Ok(sent),
            });
        sent.map_err(Error::not_done)?.map_err(|failure| match failure.kind {
            ServerErrorKind::Transient | ServerErrorKind::Abandoned => Error::Unknown(Shortfall::of(
                Problem::from(failure).and("the statement may or may not have run; it was not sent again"),
            )),
            _ => Error::not_done(failure.into()),
        })
    }

    /// Waits for the Broker Load that a `LOAD LABEL` statement has started, and gives its row of
    /// `SHOW LOAD`. A job that is cancelled is an error. `None` for any other statement.
    pub fn await_load(&mut self, statement: &str) -> Option<Result<Rows, Error>> {
        let job = BrokerLoad::started_by(statement)?;
        let unknown = |problem: Problem| {
            let advice = format!("the load may still be running; see {}", job.show_statement());
            Error::Unknown(Shortfall::of(problem.and(advice)))
        };
        Some(self.follow(&job, statement).map_err(unknown).flatten())
    }

    fn follow(&mut self, job: &BrokerLoad, statement: &str) -> Result<Result<Rows, Error>, Problem> {
        let (show, label) = (job.show_statement(), &job.label);
        let (mut pause, mut last_state) = (POLL_MIN, String::new());
        loop {
            let mut shown =
                connect(&mut self.session, self.retry, |session| session.execute_in(&mut self.database, &show))?;
            // A label can be used again after a cancelled job, and the newest comes last.
            shown.rows.drain(..shown.rows.len().saturating_sub(1));
            let text =
                |column: &str| shown.get(0, column).and_then(|value| value.as_str()).unwrap_or_default().to_owned();
            match text("State").as_str() {
                "FINISHED" => return Ok(Ok(shown)),
                "CANCELLED" => {
                    let why = without_secrets(&text("ErrorMsg"), statement);
                    return Ok(Err(Error::not_done(
                        Cause::Server.says(format!("the load {label} was cancelled: {why}")),
                    )));
                }
                "" => return Err(Cause::Server.says(format!("the server lists no load {label}"))),
                state if state != last_state => {
                    log::info!("{}", crate::printable(&format!("the load {label} is {state}")));
                    last_state = state.to_owned();
                }
                _ => {}
            }
            self.session.pause(pause)?;
            pause = POLL_MAX.min(pause * 3 / 2);
        }
    }
}
