//! Delivering one range: attempt after attempt under one label, until it is in or cannot be.

mod response;

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use self::response::Exchange;
use super::atomic::STAGING_TIME_MAX;
use super::blocks::Snag;
use super::board::Recall;
use super::body::{Body, Breakoff};
use super::job::Job;
use super::ledger::{Known, Moment, Standing, Tally};
use super::outcome::Expected;
use super::report::Request;
use super::retry::{Attempts, connect};
use super::screen::{Screening, filtered_max};
use super::settle::{ONLY_BACKENDS, RESEND_SETTLES_FOR, Settler, Vigil, range_label};
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::server::{Failure, FailureKind, LabelState, LoadRequest, Reply, Session, Stage};
use crate::sync::Locked;
use crate::who::Who;

const RESEND_PAUSE_MAX: Duration = Duration::from_secs(2);

enum Next {
    Done,
    /// At once, and not counted as a retry.
    Again,
    AwaitLabel,
    Retry(Failure),
}

pub struct Courier<'a> {
    job: &'a Job<'a>,
    session: &'a mut Session,
    range: &'a Range,
    screening: Option<&'a Screening>,
    label: &'a str,
    attempts: Attempts,
    /// Whether a load that is running under the label would be ours.
    has_held_label: bool,
    /// Whether a load that has finished under the label would be ours.
    may_have_committed: bool,
    was_refused_before: bool,
}

impl<'a> Courier<'a> {
    pub fn deliver(
        job: &Job<'_>,
        session: &mut Session,
        range: &Range,
        screening: Option<&Screening>,
    ) -> Result<(), Problem> {
        let earlier = job.ledger.history().ranges.get(&range.number).map(|known| known.standing.clone());
        let is_random = job.settings.config.label.is_none();
        let is_unsure = matches!(earlier, Some(Standing::Intended(_) | Standing::NotCommitted { may_arrive: true }));
        let mut courier = Courier {
            job,
            session,
            range,
            screening,
            label: &range_label(&job.ledger.header.id, range.number),
            attempts: Attempts::new(job.settings.config.retry),
            has_held_label: is_random || is_unsure || earlier == Some(Standing::Unstaged),
            may_have_committed: is_random || is_unsure,
            was_refused_before: false,
        };
        courier.check_label_is_unused()?;
        let mut vigil = None;
        loop {
            match courier.attempt()? {
                Next::Done => return Ok(()),
                Next::Again => {}
                Next::AwaitLabel => {
                    let vigil = vigil.get_or_insert_with(|| courier.begin_vigil());
                    courier.session.enter(Stage::Preparing);
                    vigil.wait(courier.session, job.stop, courier.label, courier.has_held_label)?;
                }
                Next::Retry(failure) => {
                    vigil = None;
                    courier.back_off(failure)?;
                }
            }
        }
    }

    /// A gateway that buffers requests takes the whole body before the backend refuses its label.
    /// Were that refusal lost, the other load's commit would pass for ours. One commit of our own
    /// shows that the label was free.
    fn check_label_is_unused(&mut self) -> Result<(), Problem> {
        let is_ours = self.may_have_committed || self.job.ledger.history().witness.is_some();
        if is_ours || self.job.settings.config.atomic || self.session.uploads_directly() {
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

    fn label_used(&self) -> Problem {
        let label = self.label;
        Cause::Server
            .says(format!("the label {label} has already been loaded, and not by this load; choose another --label"))
    }

    fn attempt(&mut self) -> Result<Next, Problem> {
        let (job, range) = (self.job, self.range);
        let (config, shape) = (&job.settings.config, &range.dialect.shape);
        let unsettled_since = self.unsettled_since();
        if unsettled_since.is_some_and(|since| !since.is_within(RESEND_SETTLES_FOR)) {
            return Err(Cause::Server.says(ONLY_BACKENDS));
        }
        let ticket = job.board.enter(range.number).map_err(|_| Problem::cancelled())?;
        let wire = range.dialect.wire();
        let compresses = job.compresses.load(Relaxed) && !shape.is_whole();
        let mut body = Body::new(job, range, &wire, ticket, self.screening, unsettled_since, compresses);
        match body.has_records() {
            Ok(true) => {}
            Ok(false) => return self.complete(Standing::Passed(Tally { estimated: false, ..body.tally() })),
            Err(breakoff) => return after(breakoff),
        }
        if config.atomic {
            job.ledger.promise(range.number, range.span(), Standing::Staging)?;
        }
        let request = LoadRequest {
            label: Some(self.label).filter(|_| !job.settings.is_grouped()),
            compression: if compresses { Some("lz4") } else { shape.codec_name() },
            max_filter_ratio: self.server_ratio(),
            input_bytes: range.bytes,
            ..job.settings.request(shape, &wire)
        };
        log::debug!("{Who}sending {} bytes as {}", range.bytes, self.label);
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

    fn begin_vigil(&self) -> Vigil {
        let config = &self.job.settings.config;
        let level = if self.has_held_label { log::Level::Debug } else { log::Level::Warn };
        log::log!(level, "{Who}waiting for a running load to let go of the label {}", self.label);
        Vigil::new(config.retry.give_up_after.min(config.stall_timeout), 0)
    }

    fn known(&self) -> Option<Known> {
        self.job.ledger.history().ranges.get(&self.range.number).cloned()
    }

    fn unsettled_since(&self) -> Option<Moment> {
        self.known().filter(|known| matches!(known.standing, Standing::Intended(_))).map(|known| known.at)
    }

    /// What is left of `max_filter_ratio` after the records that were set aside here.
    fn server_ratio(&self) -> f64 {
        let ratio = self.job.settings.max_filter_ratio;
        match self.screening {
            // An atomic load judges the whole input afterwards.
            _ if self.job.settings.config.atomic && ratio > 0.0 => 1.0,
            Some(screening) if screening.bad > 0 => {
                match filtered_max(ratio, screening.records()).saturating_sub(screening.bad) {
                    0 => 0.0,
                    left => ((left as f64 + 0.5) / screening.good as f64).min(1.0),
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

    fn has_reached_no_backend(&self, failure: &Failure) -> bool {
        failure.kind == FailureKind::Unreachable && !self.session.cluster.has_reached_a_backend()
    }

    fn back_off(&mut self, failure: Failure) -> Result<(), Problem> {
        let Job { board, catalog, .. } = self.job;
        if failure.kind == FailureKind::Overloaded {
            board.note_overload(self.range.number);
        }
        let is_reached = !self.has_reached_no_backend(&failure);
        let Some(mut pause) =
            self.attempts.fail(is_reached, board.last_commit()).filter(|_| failure.kind.is_worth_retrying())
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
        log::warn!("{Who}{}; trying again in {pause:.1?}", failure.message);
        self.session.enter(Stage::Preparing);
        self.session.pause(pause)
    }

    fn complete(&mut self, standing: Standing) -> Result<Next, Problem> {
        let (Standing::Committed(tally) | Standing::Passed(tally) | Standing::Staged { tally, .. }) = standing.clone()
        else {
            unreachable!("a range is completed with a tally")
        };
        let Job { board, stop, ledger, meter, catalog, findings, .. } = self.job;
        findings.locked().records.insert(self.range.number, tally.counts.total);
        self.note(standing.clone())?;
        if let Some(discrepancy) = tally.discrepancy {
            ledger.sync()?;
            return Err(Cause::Server.says(format!("{}: {discrepancy}", catalog.describe(self.range.span()))));
        }
        if matches!(standing, Standing::Staged { .. }) {
            stop.halt_after(STAGING_TIME_MAX);
        }
        // The next range may commit while this waits for the disk.
        board.close(self.range.number, !matches!(standing, Standing::Passed(_)));
        meter.add(self.range.weight, tally.counts.loaded);
        ledger.sync().map(|()| Next::Done)
    }

    fn note(&self, standing: Standing) -> Result<(), Problem> {
        self.job.ledger.note(self.range.number, self.range.span(), standing)
    }

    /// The bytes of a broken upload stay in a StarRocks transaction, so it has to go before a retry.
    fn unstage(&mut self) -> Result<(), Problem> {
        let (number, span) = (self.range.number, self.range.span());
        if self.job.settings.config.atomic { self.settler().unstage(number, span) } else { Ok(()) }
    }

    fn settler(&mut self) -> Settler<'_> {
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
