//! The loader's own statements, each of which stands alone.

use std::time::Duration;

use super::dialogue::Dialogue;
use crate::server::error::ServerError;
use crate::server::retry::{Retrier, Retry};
use crate::server::rows::Rows;
use crate::server::session::Session;

impl Session {
    /// Runs any statement, at most once, in the configured database. After an error, `may_have_run` says
    /// whether its outcome is unknown.
    pub fn execute(&mut self, statement: &str, retry: Retry) -> Result<Rows, ServerError> {
        Dialogue::new(self).execute(self, statement, retry)
    }

    /// Like [`execute`](Self::execute), under session variables, whose values are SQL. One that this version does
    /// not have is passed over. The statement may be silent for `patience`, if `--stall-timeout` is less.
    pub fn execute_with(
        &mut self,
        variables: &[(&str, &str)],
        statement: &str,
        patience: Duration,
        retry: Retry,
    ) -> Result<Rows, ServerError> {
        let mut dialogue = self.real_session(retry)?;
        for (name, value) in variables {
            match dialogue.execute(self, &format!("SET {name} = {value}"), retry) {
                Err(error) if error.message.to_lowercase().contains("system variable") => {
                    log::debug!("{}", error.message)
                }
                set => drop(set.map_err(|error| ServerError { may_have_run: false, ..error })?),
            }
        }
        let watchdog = self.watchdog.clone();
        watchdog.with_silence_max(watchdog.silence_max().max(patience), || dialogue.execute(self, statement, retry))
    }

    /// Fails if [`execute_with`](Self::execute_with) would find no way to the server.
    pub fn check_variables_can_be_set(&mut self, retry: Retry) -> Result<(), ServerError> {
        self.real_session(retry).map(drop)
    }

    fn real_session(&mut self, retry: Retry) -> Result<Dialogue, ServerError> {
        let mut dialogue = Dialogue::new(self);
        Retrier::new(self, retry).run(|| dialogue.turn_to_mysql(self, "this takes a session, which HTTP lacks"))?;
        Ok(dialogue)
    }

    /// Runs a statement that changes nothing, so that any passing failure may be retried. The server's own
    /// refusal of it is `Unexplained`, or `Refused` if this login or version may not ask.
    pub fn query(&mut self, statement: &str) -> Result<Rows, ServerError> {
        Dialogue::new(self).preferring_http().query(self, statement)
    }
}
