//! Running statements, and following a Broker Load to its end.

use std::time::Duration;

use super::Client;
use crate::load::{Error, Shortfall};
use crate::problem::{Cause, Problem};
use crate::server::{BrokerLoad, Dialogue, Lent, Retry, Rows, connect, without_secrets};

const POLL_MIN: Duration = Duration::from_millis(100);
const POLL_MAX: Duration = Duration::from_secs(5);

/// Runs statements in one session. They go over HTTP until one needs the MySQL port, as changes on
/// StarRocks and any `SET` or transaction do, or from the start if an endpoint is a `mysql://` one.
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
    dialogue: Dialogue,
}

impl Client {
    /// Starts a series of statements, in the configured database.
    pub fn sql(&self) -> Sql<'_> {
        let session = self.session();
        Sql { dialogue: Dialogue::new(&session), session, retry: self.settings.config.retry }
    }
}

impl Sql<'_> {
    /// Fails, without running it, if there is no way to send such a statement to this server.
    pub fn check(&mut self, statement: &str) -> Result<(), Error> {
        connect(&mut self.session, self.retry, |session| self.dialogue.prepare(session, statement))
            .map_err(Error::not_done)
    }

    /// Runs one statement. After an unclear reply it is not sent again, and the error is
    /// [`Error::Unknown`].
    pub fn execute(&mut self, statement: &str) -> Result<Rows, Error> {
        self.check(statement)?;
        self.dialogue.execute(&mut self.session, statement, self.retry).map_err(|failure| match failure.may_have_run {
            true => Error::Unknown(Shortfall::of(
                Problem::from(failure).and("the statement may or may not have run; it was not sent again"),
            )),
            false => Error::not_done(failure.into()),
        })
    }

    /// Ends the session, as dropping it does, but fails if that rolls back an open transaction.
    pub fn finish(self) -> Result<(), Error> {
        match self.dialogue.is_in_transaction {
            true => Err(Error::not_done(
                Cause::Server.says("a transaction was left open, and is rolled back; end it with COMMIT"),
            )),
            false => Ok(()),
        }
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
            let mut shown = connect(&mut self.session, self.retry, |session| self.dialogue.query(session, &show))?;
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
