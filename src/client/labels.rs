//! Looking up and cancelling loads by label.

use super::Client;
use crate::load::{Error, Shortfall, connect, range_label};
use crate::problem::{Cause, Problem};
use crate::server::{LabelState, Session};

/// A server cannot list labels, so a load's ranges are tried until this many in a row are unknown.
const UNKNOWN_IN_A_ROW_MAX: u64 = 32;

impl Client {
    /// The state of `label` and of each range `<label>_<n>` that the server knows. If it knows
    /// none, `label` alone, as [`LabelState::Unknown`].
    pub fn status(&self, label: &str) -> Result<Vec<(String, LabelState)>, Error> {
        self.with_labels(label, |_, _, state| Ok(state))
    }

    /// Rolls back whatever is open under `label` and its ranges, and gives their states afterwards.
    /// What has committed stays.
    pub fn cancel(&self, label: &str) -> Result<Vec<(String, LabelState)>, Error> {
        self.with_labels(label, |session, label, state| {
            if !matches!(state, LabelState::Running | LabelState::Precommitted) {
                return Ok(state);
            }
            let retry = self.settings.config.retry;
            let aborted = connect(session, retry, |session| session.abort(label));
            // It may have committed meanwhile, which the server reports as a failure.
            match connect(session, retry, |session| session.label_state(label))? {
                open @ (LabelState::Running | LabelState::Precommitted) => aborted.map(|()| open),
                ended => Ok(ended),
            }
        })
    }

    fn with_labels(
        &self,
        id: &str,
        visit: impl Fn(&mut Session, &str, LabelState) -> Result<LabelState, Problem>,
    ) -> Result<Vec<(String, LabelState)>, Error> {
        let config = &self.settings.config;
        if config.database.is_empty() {
            return Err(Error::Config(Cause::Settings.says("labels belong to a database; give --db")));
        }
        let session = &mut self.session();
        let (mut known, mut unknown_in_a_row) = (Vec::new(), 0);
        for label in [id.to_owned()].into_iter().chain((0..).map(|range| range_label(id, range))) {
            let state = connect(session, config.retry, |session| session.label_state(&label));
            match state.and_then(|state| visit(session, &label, state)) {
                Ok(LabelState::Unknown) if unknown_in_a_row == UNKNOWN_IN_A_ROW_MAX => break,
                Ok(LabelState::Unknown) => unknown_in_a_row += 1,
                Ok(state) => {
                    known.push((label, state));
                    unknown_in_a_row = 0;
                }
                Err(problem) => return Err(Error::NothingLoaded(Shortfall::of(problem))),
            }
        }
        Ok(if known.is_empty() { vec![(id.to_owned(), LabelState::Unknown)] } else { known })
    }
}
