//! Delivering one range: attempt after attempt under one label, until it is in or cannot be.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::body::{Body, Breakoff};
use super::outcome::Expected;
use super::response::Exchange;
use crate::ledger::{Known, Moment, RangeState, Tally};
use crate::load::check::blocks::Snag;
use crate::load::check::precheck::{RecordCounts, filtered_max};
use crate::load::commit::order::Recall;
use crate::load::commit::settle::{LabelWait, ONLY_BACKENDS, RESEND_SETTLES_FOR, Settler, range_label};
use crate::load::commit::staging::STAGING_TIME_MAX;
use crate::load::job::Job;
use crate::load::report::Request;
use crate::load::settings::Commit;
use crate::log_prefix::LogPrefix;
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::server::{Attempts, connect};
use crate::server::{LabelState, LoadRequest, Reply, ServerError, ServerErrorKind, Session, Stage};
use crate::sync::Locked;

const RESEND_PAUSE_MAX: Duration = Duration::from_secs(2);

pub enum Next {
    Done,
    /// At once, and not counted as a retry.
    Again,
    AwaitLabel,
    Retry(ServerError),
}

pub struct Uploader<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) session: &'a mut Session,
    pub(super) range: &'a Range,
    pub(super) counted: Option<&'a RecordCounts>,
    pub(super) label: &'a str,
    pub(super) attempts: Attempts,
    /// Whether a load that is running under the label would be ours.
    pub(super) has_held_label: bool,
    /// Whether a load that has finished under the label would be ours.
    pub(super) may_have_committed: bool,
    pub(super) was_refused_before: bool,
}

impl<'a> Uploader<'a> {
    pub fn deliver(
        job: &Job<'_>,
        session: &mut Session,
        range: &Range,
        counted: Option<&RecordCounts>,
    ) -> Result<(), Problem> {
        let earlier = job.ledger.history().ranges.get(&range.number).map(|known| known.standing.clone());
        let is_random = job.settings.config.label.is_none();
        let is_unsure =
            matches!(earlier, Some(RangeState::Intended(_) | RangeState::NotCommitted { may_arrive: true }));
        let mut uploader = Uploader {
            job,
            session,
            range,
            counted,
            label: &range_label(&job.ledger.header.id, range.number),
            attempts: Attempts::new(job.settings.config.retry),
            has_held_label: is_random || is_unsure || earlier == Some(RangeState::Unstaged),
            may_have_committed: is_random || is_unsure,
            was_refused_before: false,
        };
        uploader.check_label_is_unused()?;
        let mut label_wait = None;
        loop {
            match uploader.attempt()? {
                Next::Done => return Ok(()),
                Next::Again => {}
                Next::AwaitLabel => {
                    let label_wait = label_wait.get_or_insert_with(|| uploader.begin_label_wait());
                    uploader.session.enter(Stage::Preparing);
                    label_wait.wait(uploader.session, job.stop, uploader.label, uploader.has_held_label)?;
                }
                Next::Retry(failure) => {
                    label_wait = None;
                    uploader.back_off(failure)?;
                }
            }
        }
    }

    /// A gateway that buffers requests takes the whole body before the backend refuses its label.
    /// Were that refusal lost, the other load's commit would pass for ours. One commit of our own
    /// shows that the label was free.
    fn check_label_is_unused(&mut self) -> Result<(), Problem> {
        let is_ours = self.may_have_committed || self.job.ledger.history().witness.is_some();
        if is_ours || self.job.settings.commit == Commit::Staged || self.session.uploads_directly() {
            return Ok(());
        }
        self.session.enter(Stage::Preparing);
        let ask = |session: &mut Session| match session.label_state(self.label) {
            Err(failure) if failure.kind.is_worth_retrying() && session.cluster.may_have_frontend() => Err(failure),
            // A backend cannot be asked.
            answer => Ok(answer.ok()),
        };
        match connect(self.session, self.job.settings.config.retry, ask)? {
            Some(LabelState::Committed | LabelState::Visible) => Err(self.label_used()),
            _ => Ok(()),
        }
    }

    pub(super) fn label_used(&self) -> Problem {
        let label = self.label;
        Cause::Server
            .says(format!("the label {label} has already been loaded, and not by this load; choose another --label"))
    }

    fn attempt(&mut self) -> Result<Next, Problem> {
        let (job, range) = (self.job, self.range);
        let shape = &range.dialect.shape;
        let unsettled_since = self.unsettled_since();
        if unsettled_since.is_some_and(|since| !since.is_within(RESEND_SETTLES_FOR)) {
            return Err(Cause::Server.says(ONLY_BACKENDS));
        }
        let ticket = job.order.enter(range.number).map_err(|_| Problem::cancelled())?;
        let wire = range.dialect.wire();
        let compresses = job.compresses.load(Relaxed) && !shape.is_whole();
        let mut body = Body::new(job, range, &wire, ticket, self.counted, unsettled_since, compresses);
        match body.has_records() {
            Ok(true) => {}
            Ok(false) => return self.complete(RangeState::Passed(Tally { estimated: false, ..body.tally() })),
            Err(breakoff) => return after(breakoff),
        }
        if job.settings.commit == Commit::Staged {
            job.ledger.promise(range.number, range.span(), RangeState::Staging)?;
        }
        let request = LoadRequest {
            label: Some(self.label).filter(|_| job.settings.commit != Commit::Grouped),
            compression: if compresses { Some("lz4") } else { shape.codec_name() },
            max_filter_ratio: self.server_ratio(),
            input_bytes: range.bytes,
            ..job.settings.request(shape, &wire)
        };
        log::debug!("{LogPrefix}sending {} bytes as {}", range.bytes, self.label);
        let sent = self.session.load(&request, &mut body);
        let expected = Expected {
            ours: body.tally(),
            counts_rows: !shape.is_whole() && job.settings.stated.json_root.is_none(),
            is_released: body.is_released,
            label: request.label,
            max_filter_ratio: request.max_filter_ratio,
        };
        let (breakoff, is_piecemeal) = (body.breakoff.take(), body.is_released && body.commits_piecemeal());
        drop(body);
        self.note_request(sent.as_ref().ok());
        let Some(breakoff) = breakoff else {
            let (was_compressed, was_unsettled) = (compresses, unsettled_since.is_some());
            return self.respond(Exchange { wire: &wire, expected, sent, was_compressed, was_unsettled, is_piecemeal });
        };
        self.has_held_label = true;
        self.unstage()?;
        match after(breakoff) {
            // Part of a group commit cannot be sent again.
            Ok(_) if expected.is_released => Err(Cause::Server.says("a group commit was broken off")),
            next => next,
        }
    }

    fn begin_label_wait(&self) -> LabelWait {
        let config = &self.job.settings.config;
        let level = if self.has_held_label { log::Level::Debug } else { log::Level::Warn };
        log::log!(level, "{LogPrefix}waiting for a running load to let go of the label {}", self.label);
        LabelWait::new(config.retry.give_up_after.min(config.stall_timeout), 0)
    }

    pub(super) fn known(&self) -> Option<Known> {
        self.job.ledger.history().ranges.get(&self.range.number).cloned()
    }

    fn unsettled_since(&self) -> Option<Moment> {
        self.known().filter(|known| matches!(known.standing, RangeState::Intended(_))).map(|known| known.at)
    }

    /// What is left of `max_filter_ratio` after the records that were set aside here.
    fn server_ratio(&self) -> f64 {
        let ratio = self.job.settings.max_filter_ratio;
        match self.counted {
            // An atomic load judges the whole input afterwards.
            _ if self.job.settings.commit == Commit::Staged && ratio > 0.0 => 1.0,
            Some(counted) if counted.bad > 0 => {
                match filtered_max(ratio, counted.records()).saturating_sub(counted.bad) {
                    0 => 0.0,
                    left => ((left as f64 + 0.5) / counted.good as f64).min(1.0),
                }
            }
            _ => ratio,
        }
    }

    fn note_request(&self, reply: Option<&Reply>) {
        let request = Request {
            range: self.range.number,
            label: reply.and_then(|reply| reply.label.clone()).unwrap_or_else(|| self.label.to_owned()),
            transaction: reply.and_then(|reply| reply.transaction),
            attempts: self.attempts.failures + 1,
            timings: reply.map(|reply| reply.timings).unwrap_or_default(),
            error_url: reply.and_then(|reply| reply.error_url.clone()),
        };
        self.job.findings.locked().requests.insert(self.range.number, request);
    }

    pub(super) fn has_reached_no_backend(&self, failure: &ServerError) -> bool {
        failure.kind == ServerErrorKind::Unreachable && !self.session.cluster.has_reached_a_backend()
    }

    fn back_off(&mut self, failure: ServerError) -> Result<(), Problem> {
        let Job { order, catalog, .. } = self.job;
        if failure.kind == ServerErrorKind::Overloaded {
            order.note_overload(self.range.number);
        }
        let is_reached = !self.has_reached_no_backend(&failure);
        let Some(mut pause) =
            self.attempts.fail(is_reached, order.last_commit()).filter(|_| failure.kind.is_worth_retrying())
        else {
            let tries = match self.attempts.failures {
                1 => String::new(),
                failures => format!(", after {failures} attempts"),
            };
            let place = catalog.describe(self.range.span());
            return Err(failure.kind.says(format!("{place}{tries}: {}", failure.message)).into());
        };
        if self.unsettled_since().is_some() {
            pause = pause.min(RESEND_PAUSE_MAX);
        }
        log::warn!("{LogPrefix}{}; trying again in {pause:.1?}", failure.message);
        self.session.enter(Stage::Preparing);
        self.session.pause(pause)
    }

    pub(super) fn complete(&mut self, standing: RangeState) -> Result<Next, Problem> {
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
            stop.halt_after(STAGING_TIME_MAX);
        }
        // The next range may commit while this waits for the disk.
        order.close(self.range.number, !matches!(standing, RangeState::Passed(_)));
        meter.add(self.range.weight, tally.counts.loaded);
        ledger.sync().map(|()| Next::Done)
    }

    pub(super) fn note(&self, standing: RangeState) -> Result<(), Problem> {
        self.job.ledger.note(self.range.number, self.range.span(), standing)
    }

    /// The bytes of a broken upload stay in a StarRocks transaction, so it has to go before a retry.
    pub(super) fn unstage(&mut self) -> Result<(), Problem> {
        let (number, span) = (self.range.number, self.range.span());
        if self.job.settings.commit == Commit::Staged { self.settler().unstage(number, span) } else { Ok(()) }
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

fn after(breakoff: Breakoff) -> Result<Next, Problem> {
    match breakoff {
        Breakoff::Snag(Snag::Collision) | Breakoff::Recall(Recall::MakeWay) => Ok(Next::Again),
        Breakoff::Snag(Snag::Problem(problem)) => Err(problem),
        Breakoff::Recall(Recall::Halted) => Err(Problem::cancelled()),
        Breakoff::TooLateToSettle => Err(Cause::Server.says(ONLY_BACKENDS)),
    }
}
