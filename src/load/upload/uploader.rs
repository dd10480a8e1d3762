//! What is known about a range while it is being delivered, and recording what becomes of it.

use std::cell::OnceCell;

use crate::ledger::{Known, Moment, RangeState};
use crate::load::check::precheck::RecordCounts;
use crate::load::commit::settle::{Settler, may_arrive, range_label};
use crate::load::job::Job;
use crate::load::settings::Commit;
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::server::{ServerError, ServerErrorKind, Session};
use crate::sync::Locked;

pub struct Uploader<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) session: &'a mut Session,
    pub(super) range: &'a Range,
    pub(super) counted: &'a OnceCell<RecordCounts>,
    pub(super) label: String,
    /// In the last attempt.
    pub(super) rounded_values: u64,
    /// Whether an attempt has set records aside as it went. Only the first may.
    pub(super) has_tried_one_pass: bool,
    /// Attempts that have failed, other than by starting over.
    pub(super) failures: u32,
    /// Whether a load that is running under the label would be ours.
    pub(super) has_held_label: bool,
    /// Whether a load that has finished under the label would be ours.
    pub(super) may_have_committed: bool,
    /// Whether a failure that nobody could be asked about has had its one resend.
    pub(super) was_refused_before: bool,
    /// Whether we, an earlier run or a gateway gave up on a request that nobody could be asked about.
    pub(super) has_stray: bool,
    /// The transaction that the last reply named as holding the label.
    pub(super) label_holder: Option<u64>,
}

impl<'a> Uploader<'a> {
    pub(super) fn new(
        job: &'a Job<'a>,
        session: &'a mut Session,
        range: &'a Range,
        counted: &'a OnceCell<RecordCounts>,
    ) -> Uploader<'a> {
        let earlier = job.ledger.history().ranges.get(&range.number).map(|known| known.standing.clone());
        let is_random = job.settings.config.label.is_none();
        let is_unsure =
            matches!(earlier, Some(RangeState::Intended(_) | RangeState::NotCommitted { may_arrive: true }));
        Uploader {
            job,
            session,
            range,
            counted,
            label: range_label(&job.ledger.header.id, range.number),
            rounded_values: 0,
            has_tried_one_pass: false,
            failures: 0,
            has_held_label: is_random || is_unsure || earlier == Some(RangeState::Unstaged),
            may_have_committed: is_random || is_unsure,
            was_refused_before: false,
            has_stray: matches!(earlier, Some(RangeState::Intended(_))),
            label_holder: None,
        }
    }

    pub(super) fn label_used(&self) -> Problem {
        self.job.findings.locked().is_label_taken = true;
        let label = &self.label;
        Cause::Server.says(format!("the label {label} has already been loaded, and not by this load"))
    }

    pub(super) fn known(&self) -> Option<Known> {
        self.job.ledger.history().ranges.get(&self.range.number).cloned()
    }

    /// When an earlier attempt was sent whose outcome is still unknown.
    pub(super) fn unsettled_since(&self) -> Option<Moment> {
        self.known().filter(|known| matches!(known.standing, RangeState::Intended(_))).map(|known| known.at)
    }

    pub(super) fn has_reached_no_backend(&self, failure: &ServerError) -> bool {
        failure.kind == ServerErrorKind::Unreachable && !self.session.cluster.has_reached_a_backend()
    }

    pub(super) fn complete(&mut self, standing: RangeState) -> Result<(), Problem> {
        let (RangeState::Committed(tally) | RangeState::Passed(tally) | RangeState::Staged { tally, .. }) =
            standing.clone()
        else {
            unreachable!("a range is completed with a tally")
        };
        let Job { order, stop, ledger, meter, catalog, findings, .. } = self.job;
        findings.locked().records.insert(self.range.number, tally.counts.total);
        self.note(standing.clone())?;
        if let Some(discrepancy) = tally.discrepancy {
            ledger.sync()?;
            return Err(Cause::Server.says(format!("{}: {discrepancy}", catalog.describe(self.range.span()))));
        }
        if matches!(standing, RangeState::Staged { .. }) {
            stop.halt_after(ledger.header.server.staging_time_max());
        }
        // The next range may commit while this waits for the disk.
        order.close(self.range.number, !matches!(standing, RangeState::Passed(_)));
        meter.add(self.range.weight, tally.counts.loaded);
        ledger.sync()
    }

    pub(super) fn note(&self, standing: RangeState) -> Result<(), Problem> {
        self.job.ledger.note(self.range.number, self.range.span(), standing)
    }

    /// The attempt that just ended has stored nothing. An earlier one may still be on its way.
    pub(super) fn note_not_committed(&self) -> Result<(), Problem> {
        let may_arrive = self.has_stray || self.known().is_some_and(|known| may_arrive(&known.standing));
        self.note(RangeState::NotCommitted { may_arrive })
    }

    /// The bytes of a broken upload stay in a StarRocks transaction, so it has to go before a retry.
    pub(super) fn unstage(&mut self, transaction: Option<u64>) -> Result<(), Problem> {
        let (number, span) = (self.range.number, self.range.span());
        if self.job.settings.commit == Commit::Staged {
            self.settler().unstage(number, span, transaction)
        } else {
            Ok(())
        }
    }

    pub(super) fn settler(&mut self) -> Settler<'_> {
        Settler {
            ledger: self.job.ledger,
            retry: self.job.settings.config.retry,
            stop: self.job.stop,
            session: self.session,
        }
    }
}
