//! Acting on what came of one attempt.

use std::sync::atomic::Ordering::Relaxed;

use super::diagnosis::Diagnosis;
use super::outcome::{Expected, Outcome, judge};
use super::uploader::Uploader;
use crate::format::Wire;
use crate::ledger::{RangeState, Tally};
use crate::load::commit::error::DeliveryError;
use crate::load::commit::settle::{Fate, Journey, ONLY_BACKENDS};
use crate::load::settings::Commit;
use crate::log_prefix::LogPrefix;
use crate::problem::Cause;
use crate::server::{Reply, ServerError, ServerErrorKind, Verdict};
use crate::sync::Locked;
use crate::warnings::warn;

/// What was sent in one attempt, and what came back.
pub struct Exchange<'a> {
    pub wire: &'a Wire,
    pub expected: Expected<'a>,
    pub sent: Result<Reply, ServerError>,
    pub was_compressed: bool,
    pub was_unsettled: bool,
    /// Whether an earlier attempt, in this run or another, may have begun a transaction under the label.
    pub had_transaction: bool,
    /// Whether some rows may have committed even if the request as a whole failed.
    pub is_piecemeal: bool,
    /// Whether the server was allowed to filter nothing, only because our own count was not yet known.
    pub is_one_pass: bool,
}

impl Uploader<'_> {
    pub(super) fn respond(&mut self, exchange: Exchange<'_>) -> Result<(), DeliveryError> {
        let is_atomic = self.job.settings.commit == Commit::Staged;
        let is_released = exchange.expected.is_released;
        let outcome = judge(&exchange.sent, is_released);
        log::debug!("{LogPrefix}{outcome:?}");
        self.label_holder = exchange.sent.as_ref().ok().and_then(|reply| reply.label_holder);
        let is_clash = matches!(outcome, Outcome::LabelFinished | Outcome::LabelBusy);
        self.has_held_label |= !is_clash && (is_atomic || exchange.expected.ours.bytes > 0);
        match outcome {
            Outcome::Committed => self.accept(exchange, false),
            Outcome::Staged if is_atomic => self.accept(exchange, true),
            Outcome::Staged if !is_released => {
                let transaction = exchange.sent.ok().and_then(|reply| reply.transaction);
                // The end of the body was never sent, so nothing has committed even if this fails.
                let _ = self.session.abort(&self.label, transaction);
                Err(Cause::Server
                    .says("the server reported a staged load, unasked and before it had all the data")
                    .into())
            }
            Outcome::Staged => {
                self.settle(ServerErrorKind::Refused.says("the server staged a load that was to commit"), &exchange)
            }
            Outcome::LabelFinished if self.may_have_committed => self.accept_earlier_attempt(),
            // Behind a proxy that retries, the running load may be this very attempt.
            Outcome::LabelBusy if is_released && self.may_have_committed && !is_atomic => {
                self.settle(ServerErrorKind::Transient.says("the label was busy"), &exchange)
            }
            Outcome::LabelFinished | Outcome::LabelBusy => {
                if !exchange.was_unsettled && (is_released || (is_atomic && !self.has_held_label)) {
                    self.note_not_committed()?;
                }
                match outcome {
                    Outcome::LabelBusy => Err(DeliveryError::LabelBusy),
                    _ => Err(self.label_used().into()),
                }
            }
            Outcome::Unclear(failure) if !is_atomic => self.settle(failure, &exchange),
            Outcome::RolledBack(failure) if exchange.is_piecemeal => self.settle(failure, &exchange),
            Outcome::Unclear(failure) | Outcome::RolledBack(failure) => self.rolled_back(failure, exchange),
        }
    }

    fn accept(&mut self, exchange: Exchange<'_>, is_staged: bool) -> Result<(), DeliveryError> {
        let reply = exchange.sent.as_ref().expect("only a reply is a success");
        let mut tally = exchange.expected.reconcile(reply);
        if self.job.settings.commit == Commit::Staged && !is_staged {
            tally.discrepancy = Some("the server committed at once, though it was asked only to stage".to_owned());
        }
        let transaction = reply.transaction;
        let completed = self.complete(if is_staged {
            RangeState::Staged { tally, transaction }
        } else {
            RangeState::Committed(tally)
        });
        Ok(self.diagnosis(exchange.wire, reply).report_filtered().and(completed)?)
    }

    fn rolled_back(&mut self, failure: ServerError, exchange: Exchange<'_>) -> Result<(), DeliveryError> {
        let Exchange { wire, expected, sent, was_compressed, was_unsettled, is_one_pass, .. } = exchange;
        // A refusal that came before the label was looked at says nothing about an earlier attempt.
        let found_label_free = sent.as_ref().is_ok_and(|reply| reply.transaction.is_some());
        if expected.is_released && self.job.settings.commit != Commit::Staged && (found_label_free || !was_unsettled) {
            self.note_not_committed()?;
        }
        if self.job.settings.commit == Commit::Staged && self.has_reached_no_backend(&failure) {
            // Nothing is staged, and the call to abort would be redirected to the same address.
            self.note_not_committed()?;
        } else {
            self.unstage(sent.as_ref().ok().and_then(|reply| reply.transaction))?;
        }
        match (failure.kind, &sent) {
            (ServerErrorKind::BadData, _) if is_one_pass => {
                self.job.findings.locked().has_server_filtered = true;
                Err(DeliveryError::StartOver)
            }
            (ServerErrorKind::NothingToStore, Ok(reply)) => {
                let Some(tally) = expected.explain_emptiness(reply, self.job.settings.options.get("where").is_some())
                else {
                    return Err(DeliveryError::Server(failure));
                };
                self.diagnosis(wire, reply).report_filtered()?;
                Ok(self.complete(RangeState::Passed(tally))?)
            }
            (ServerErrorKind::CompressionUnsupported, _) if was_compressed => {
                if self.job.compresses.swap(false, Relaxed) {
                    warn!("{LogPrefix}{}; sending uncompressed", failure.message);
                }
                Err(DeliveryError::StartOver)
            }
            (ServerErrorKind::BadData, Ok(reply)) => Err(self.diagnosis(wire, reply).explain(&failure).into()),
            _ => Err(DeliveryError::Server(failure)),
        }
    }

    fn settle(&mut self, failure: ServerError, exchange: &Exchange<'_>) -> Result<(), DeliveryError> {
        warn!("{LogPrefix}{}; finding out whether it committed", failure.message);
        self.may_have_committed = true;
        let (number, failures) = (self.range.number, self.failures);
        let journey = match &exchange.sent {
            Ok(Reply { verdict: Verdict::Failed(_), .. }) => Journey::Over,
            Err(error) if matches!(error.kind, ServerErrorKind::Refused | ServerErrorKind::Denied) => Journey::Over,
            Err(error) if (error.is_from_gateway || error.is_stall) && exchange.had_transaction => Journey::PerhapsHeld,
            _ => Journey::Unknown,
        };
        let unclear = Cause::Server.says(&failure.message);
        let fate = self.settler().settle(number, failures, false, journey);
        match fate.map_err(|problem| {
            if problem.cause == Cause::Server { unclear.clone().and(problem.message) } else { problem }
        })? {
            Fate::Committed => {
                self.job.meter.add(self.range.weight, exchange.expected.ours.counts.loaded);
                self.job.order.close(number, true);
                Ok(self.job.ledger.sync()?)
            }
            Fate::NotCommitted { .. } => Err(DeliveryError::Server(failure)),
            // It may be a broken commit call in words that we do not know, which one resend shows.
            Fate::Unknowable(ONLY_BACKENDS)
                if matches!(failure.kind, ServerErrorKind::Refused | ServerErrorKind::Unexplained) =>
            {
                let is_first = !std::mem::replace(&mut self.was_refused_before, true);
                if is_first { Err(DeliveryError::StartOver) } else { Err(unclear.and(ONLY_BACKENDS).into()) }
            }
            Fate::Unknowable(ONLY_BACKENDS) => {
                self.has_stray |= failure.is_from_gateway || failure.is_stall;
                Err(DeliveryError::Server(failure))
            }
            Fate::Unknowable(why) => Err(unclear.and(why).into()),
        }
    }

    /// The range is in the table, so it is recorded even if it can no longer be counted.
    fn accept_earlier_attempt(&mut self) -> Result<(), DeliveryError> {
        if let Some(RangeState::Intended(intent)) = self.known().map(|known| known.standing) {
            return Ok(self.complete(RangeState::Committed(intent.tally))?);
        }
        let counted = self.job.precheck().read(self.range, &mut |_| {});
        let tally = Tally::estimate(counted.good, counted.bad, self.range.bytes);
        let completed = self.complete(RangeState::Committed(tally));
        Ok(counted.problem.map_or(completed, Err)?)
    }

    fn diagnosis<'d>(&'d mut self, wire: &'d Wire, reply: &'d Reply) -> Diagnosis<'d> {
        Diagnosis { job: self.job, session: self.session, range: self.range, wire, counted: self.counted, reply }
    }
}
