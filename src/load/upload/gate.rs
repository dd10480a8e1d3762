//! The point of no return in a request.
//!
//! A server commits a load once it has the end of its body. So that end is held back until it is this
//! range's turn, the input is known to be unchanged, and the ledger has the intent on disk.

use crate::ledger::{Intent, Moment, RangeState, Tally, Via};
use crate::load::commit::error::DeliveryError;
use crate::load::commit::order::Ticket;
use crate::load::commit::settle::{LABEL_TRUSTED_FOR, ONLY_BACKENDS, may_arrive};
use crate::load::job::Job;
use crate::load::settings::Commit;
use crate::plan::Range;
use crate::problem::Cause;

pub struct CommitGate<'a> {
    job: &'a Job<'a>,
    range: &'a Range,
    pub ticket: Ticket<'a>,
    /// When an earlier attempt was sent whose outcome only this one can settle.
    unsettled_since: Option<Moment>,
    reuses_label: bool,
    /// Whether the server may have enough of the body to commit.
    pub is_released: bool,
}

impl<'a> CommitGate<'a> {
    pub fn new(
        job: &'a Job<'a>,
        range: &'a Range,
        ticket: Ticket<'a>,
        unsettled_since: Option<Moment>,
        reuses_label: bool,
    ) -> CommitGate<'a> {
        CommitGate { job, range, ticket, unsettled_since, reuses_label, is_released: false }
    }

    /// Whether a request of so many records can commit in part, before it ends.
    pub fn commits_piecemeal(&self, records: u64) -> bool {
        let Job { settings, ledger, .. } = self.job;
        settings.commit == Commit::Grouped && records > ledger.header.server.group_rows_held_max()
    }

    /// Runs once the server has taken the label. In a group commit the first byte can be the point of no return.
    pub fn before_start(&mut self, tally: Tally) -> Result<(), DeliveryError> {
        // A free label shows that the earlier attempt failed, but only while the server cannot have forgotten it.
        if self.unsettled_since.is_some_and(|since| !since.is_within(LABEL_TRUSTED_FOR)) {
            return Err(Cause::Server.says(ONLY_BACKENDS).into());
        }
        // Rows are ordered by when they join a group, which can be before their request ends.
        let joins_in_order = self.job.settings.commit == Commit::Grouped && self.job.order.keeps_order();
        if self.commits_piecemeal(tally.counts.loaded) || joins_in_order { self.release(tally) } else { Ok(()) }
    }

    /// Waits until the range may commit, and records that it may.
    pub fn release(&mut self, tally: Tally) -> Result<(), DeliveryError> {
        let Job { settings, ledger, catalog, .. } = self.job;
        self.ticket.await_turn()?;
        self.range.check_unchanged(catalog)?;
        if !self.is_released && settings.commit != Commit::Staged && self.unsettled_since.is_none() {
            let via = if settings.commit == Commit::Grouped { Via::GroupCommit } else { Via::FinalChunk };
            let witness = ledger.history().witness;
            let follows_stray =
                ledger.history().ranges.get(&self.range.number).is_some_and(|known| may_arrive(&known.standing));
            let intent = Intent {
                tally,
                via,
                witness,
                follows_stray,
                reuses_label: self.reuses_label && via == Via::FinalChunk,
            };
            ledger.promise(self.range.number, self.range.span(), RangeState::Intended(intent))?;
        }
        self.is_released = true;
        Ok(())
    }
}
