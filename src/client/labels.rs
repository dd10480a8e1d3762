//! Looking up and cancelling loads by label.

use super::Client;
use crate::load::{Error, range_label};
use crate::problem::{Cause, Problem};
use crate::server::{LabelState, Session, connect};

/// A server cannot list labels, so a load's ranges are tried until this many in a row are unknown.
const UNKNOWN_IN_A_ROW_MAX: u64 = 64;
/// Servers forget the oldest labels first, so the first known range may lie far in. Each of this
/// many is tried, and then one in every `UNKNOWN_IN_A_ROW_MAX`.
const SEARCHED_CLOSELY: u64 = 256;
const SEARCHED_AT_MOST: u64 = 16_384;

type States = Vec<(String, LabelState)>;

impl Client {
    /// The state of `label` and of each range `<label>_<n>` that the server knows. If it knows
    /// none, `label` alone, as [`LabelState::Unknown`]. With a [`shard`](crate::Config::shard),
    /// only its ranges.
    ///
    /// ```
    /// # use streamloader::LabelState;
    /// # let server = standin::StandIn::doris();
    /// # server.create_table("shop.orders", "id INT, item STRING");
    /// # let client = streamloader::Client::new(streamloader::Config::new([server.url()], "shop", "orders"))?;
    /// client.with_label("monday")?.load_bytes(b"1\ttea\n")?;
    /// assert_eq!(client.status("monday")?, [("monday_0".to_owned(), LabelState::Visible)]);
    /// # Ok::<(), streamloader::Error>(())
    /// ```
    pub fn status(&self, label: &str) -> Result<Vec<(String, LabelState)>, Error> {
        if self.settings.config.database.is_empty() {
            return Err(Error::Config(Cause::Settings.says("labels belong to a database; give --db")));
        }
        let known = self.known_labels(label).map_err(Error::not_done)?;
        Ok(if known.is_empty() { vec![(label.to_owned(), LabelState::Unknown)] } else { known })
    }

    /// Rolls back whatever is open under `label` and its ranges, and gives their states afterwards.
    /// What has committed stays.
    pub fn cancel(&self, label: &str) -> Result<Vec<(String, LabelState)>, Error> {
        let mut states = self.status(label)?;
        let session = &mut self.session();
        for (label, state) in states.iter_mut().filter(|(_, state)| state.is_open()) {
            let aborted = connect(session, self.settings.config.retry, |session| session.abort(label, None));
            // It may have committed meanwhile, which the server reports as a failure.
            *state = self.state_of(session, label).map_err(Error::not_done)?;
            if state.is_open() {
                aborted.map_err(Error::not_done)?;
            }
        }
        Ok(states)
    }

    fn known_labels(&self, id: &str) -> Result<States, Problem> {
        let session = &mut self.session();
        let (first, step) = self.settings.config.shard.map_or((0, 1), |shard| (shard.index, shard.count));
        let nth_label = |nth: u64| range_label(id, first.saturating_add(nth.saturating_mul(step)));
        let mut look_up = |label: String| -> Result<_, Problem> {
            let state = self.state_of(session, &label)?;
            Ok((state != LabelState::Unknown).then_some((label, state)))
        };

        let mut known: States = look_up(id.to_owned())?.into_iter().collect();
        let (mut nth, mut last_known) = (0, 0);
        if known.is_empty() {
            let sparse = (SEARCHED_CLOSELY..=SEARCHED_AT_MOST).step_by(UNKNOWN_IN_A_ROW_MAX as usize);
            let is_known = |nth| look_up(nth_label(nth)).map(|found| found.map(|_| nth)).transpose();
            let Some(found) = (0..SEARCHED_CLOSELY).chain(sparse).find_map(is_known) else { return Ok(known) };
            last_known = found?;
            nth = if last_known > SEARCHED_CLOSELY { last_known - UNKNOWN_IN_A_ROW_MAX } else { last_known };
        }
        while nth <= last_known + UNKNOWN_IN_A_ROW_MAX {
            if let Some(found) = look_up(nth_label(nth))? {
                known.push(found);
                last_known = last_known.max(nth);
            }
            nth += 1;
        }
        Ok(known)
    }

    fn state_of(&self, session: &mut Session, label: &str) -> Result<LabelState, Problem> {
        connect(session, self.settings.config.retry, |session| session.label_state(label))
    }
}
