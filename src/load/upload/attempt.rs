//! Delivering one range: attempt after attempt under one label, until it is in or cannot be.

use std::cell::OnceCell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::body::Body;
use super::encoded::EncodedRange;
use super::gate::CommitGate;
use super::outcome::Expected;
use super::response::Exchange;
use super::uploader::Uploader;
use crate::ledger::{RangeState, Tally};
use crate::load::admission::{SetAside, admit};
use crate::load::check::precheck::RecordCounts;
use crate::load::check::ratio::is_judged_so_far;
use crate::load::commit::error::DeliveryError;
use crate::load::commit::settle::{LabelWait, ONLY_BACKENDS, RESEND_SETTLES_FOR};
use crate::load::config::Rerun;
use crate::load::job::Job;
use crate::load::report::Request;
use crate::load::settings::Commit;
use crate::log_prefix::LogPrefix;
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::server::{
    FailedAttempt, LabelState, LoadRequest, Reply, Retrier, ServerError, ServerErrorKind, Session, Stage, connect,
};
use crate::sync::Locked;
use crate::warnings::warn;

/// A resend that has to settle an earlier attempt must come before the server can forget its label.
const RESEND_PAUSE_MAX: Duration = Duration::from_secs(2);

/// A smaller range is read twice sooner than it is sent twice.
const ONE_PASS_BYTES_MIN: u64 = 1 << 20;

impl<'a> Uploader<'a> {
    pub fn deliver(
        job: &Job<'_>,
        session: &mut Session,
        range: &Range,
        counted: &OnceCell<RecordCounts>,
    ) -> Result<(), Problem> {
        let retrier = Retrier::new(session, job.settings.config.retry);
        let mut uploader = Uploader::new(job, session, range, counted);
        uploader.check_label_is_unused()?;
        retrier.run(|| uploader.send()).unwrap_or_else(|error| {
            let tries = match uploader.failures {
                1 => String::new(),
                failures => format!(", after {failures} attempts"),
            };
            let place = job.catalog.describe(range.span());
            Err(error.kind.says(format!("{place}{tries}: {}", error.message)).into())
        })?;
        job.findings.locked().rounded_values += uploader.rounded_values;
        Ok(())
    }

    /// Goes on until the range has come to an end, good or bad, or the server fails it.
    fn send(&mut self) -> Result<Result<(), Problem>, FailedAttempt> {
        let mut label_wait = None;
        loop {
            let waited = match self.attempt() {
                Ok(()) => return Ok(Ok(())),
                Err(DeliveryError::Fatal(problem)) => return Ok(Err(problem)),
                Err(DeliveryError::Server(error)) => return Err(self.count_failure(error)),
                Err(DeliveryError::StartOver) => continue,
                Err(DeliveryError::LabelBusy) => {
                    let label_wait = label_wait.get_or_insert_with(|| self.begin_label_wait());
                    label_wait.holder = self.label_holder;
                    self.session.enter(Stage::Preparing);
                    label_wait.wait(self.session, self.job.stop, &self.label, self.has_held_label)
                }
            };
            if waited.is_err() {
                return Ok(waited);
            }
        }
    }

    fn count_failure(&mut self, error: ServerError) -> FailedAttempt {
        self.failures += 1;
        if error.kind == ServerErrorKind::Overloaded {
            self.job.order.note_overload(self.range.number);
        }
        // Nothing is in flight during the pause, so a halt may end it at once.
        self.session.enter(Stage::Preparing);
        FailedAttempt {
            is_unreached: self.has_reached_no_backend(&error),
            last_commit: self.job.order.last_commit(),
            pause_max: if self.unsettled_since().is_some() { RESEND_PAUSE_MAX } else { Duration::MAX },
            error,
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
        let ask = |session: &mut Session| match session.label_state(&self.label) {
            Err(failure) if failure.kind.is_passing() && session.cluster.may_have_frontend() => Err(failure),
            // A backend cannot be asked.
            answer => Ok(answer.ok()),
        };
        match connect(self.session, self.job.settings.config.retry, ask)? {
            Some(LabelState::Committed | LabelState::Visible) => Err(self.label_used()),
            _ => Ok(()),
        }
    }

    fn attempt(&mut self) -> Result<(), DeliveryError> {
        let (job, range) = (self.job, self.range);
        let shape = &range.wired.shape;
        let unsettled_since = self.unsettled_since();
        if unsettled_since.is_some_and(|since| !since.is_within(RESEND_SETTLES_FOR)) {
            return Err(Cause::Server.says(ONLY_BACKENDS).into());
        }
        // A run that was killed may have left the label aborted, with no trace in the ledger.
        let is_label_old = job.settings.config.label.is_some() || job.settings.config.rerun == Rerun::Resume;
        let had_transaction = self.failures > 0 || self.known().is_some() || is_label_old || self.has_tried_one_pass;
        let set_aside = self.screen()?;
        let is_one_pass = set_aside.is_some();
        let ticket = job.order.enter(range.number)?;
        let wire = range.wired.wire();
        let compresses = job.compresses.load(Relaxed) && !shape.is_whole();
        let encoded = EncodedRange::new(job, range, &wire, self.counted, set_aside, compresses);
        let mut body = Body::new(
            range,
            &job.meter,
            encoded,
            CommitGate::new(job, range, ticket, unsettled_since, had_transaction),
        );
        if !body.has_records()? {
            return Ok(self.complete(RangeState::Passed(Tally { estimated: false, ..body.tally() }))?);
        }
        if job.settings.commit == Commit::Staged {
            job.ledger.promise(range.number, range.span(), RangeState::Staging)?;
        }
        let label = self.label.clone();
        let request = LoadRequest {
            label: Some(label.as_str()).filter(|_| job.settings.commit != Commit::Grouped),
            compression: if compresses { Some("lz4") } else { shape.codec_name() },
            max_filter_ratio: self.server_ratio(is_one_pass),
            input_bytes: range.bytes,
            ..job.target.request(job.settings, shape, &wire)
        };
        log::debug!("{LogPrefix}sending {} bytes as {}", range.bytes, self.label);
        let sent = self.session.load(&request, &mut body);
        let expected = Expected {
            ours: body.tally(),
            counts_rows: match shape.is_whole() {
                true => shape.is_whole_parquet(),
                false => job.settings.stated.json_root.is_none() || !shape.leaves_paths_to_server(),
            },
            is_released: body.gate.is_released,
            label: request.label,
            max_filter_ratio: request.max_filter_ratio,
        };
        let (broken_off, is_piecemeal) = (body.error.take(), body.may_commit_in_part());
        self.rounded_values = body.rounded_values();
        drop(body);
        self.note_request(sent.as_ref().ok());
        let Some(error) = broken_off else {
            let (was_compressed, was_unsettled) = (compresses, unsettled_since.is_some());
            return self.respond(Exchange {
                wire: &wire,
                expected,
                sent,
                was_compressed,
                was_unsettled,
                had_transaction,
                is_piecemeal,
                is_one_pass,
            });
        };
        self.has_held_label = true;
        self.unstage(None)?;
        Err(match error {
            // Part of a group commit cannot be sent again.
            DeliveryError::StartOver if expected.is_released => {
                Cause::Server.says("a group commit was broken off").into()
            }
            error => error,
        })
    }

    /// Sets the bad records aside before the range is sent, or gives the means to do so meanwhile.
    fn screen(&mut self) -> Result<Option<SetAside<'a>>, Problem> {
        let (job, range, settings) = (self.job, self.range, self.job.settings);
        // A group commit cannot be taken back once it has begun.
        let is_grouped = settings.commit == Commit::Grouped;
        if self.counted.get().is_some() || range.wired.shape.is_whole() || !(settings.sets_aside() || is_grouped) {
            return Ok(None);
        }
        // The server has to be told up front how many rows it may filter. In one pass that is none.
        let may_filter = job.target.table().columns.is_empty()
            || settings.stated.trusts_server_casts
            || job.findings.locked().has_server_filtered;
        if !(is_grouped || may_filter || self.has_tried_one_pass || range.bytes < ONE_PASS_BYTES_MIN) {
            self.has_tried_one_pass = true;
            return Ok(Some(SetAside::new(job, range)));
        }
        let counted = admit(job, range)?;
        self.counted.get_or_init(|| counted);
        Ok(None)
    }

    fn begin_label_wait(&self) -> LabelWait {
        let config = &self.job.settings.config;
        let message = format!("{LogPrefix}waiting for a running load to let go of the label {}", self.label);
        if self.has_held_label {
            log::debug!("{message}")
        } else {
            warn!("{message}")
        }
        LabelWait::new(config.retry.give_up_after.min(config.stall_timeout), 0)
    }

    /// What is left of `max_filter_ratio` after the records that were set aside here.
    fn server_ratio(&self, is_one_pass: bool) -> f64 {
        let ratio = self.job.settings.max_filter_ratio;
        match self.counted.get() {
            // An atomic load judges the whole input afterwards.
            _ if self.job.settings.commit == Commit::Staged && ratio > 0.0 => 1.0,
            _ if is_one_pass => 0.0,
            Some(counted) if counted.bad > 0 || is_judged_so_far(self.job.settings, self.job.catalog) => {
                match self.job.filtered_max(self.range.number, counted).saturating_sub(counted.bad) {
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
            label: reply.and_then(|reply| reply.label.clone()).unwrap_or_else(|| self.label.clone()),
            transaction: reply.and_then(|reply| reply.transaction),
            attempts: self.failures + 1,
            timings: reply.map(|reply| reply.timings).unwrap_or_default(),
            error_url: reply.and_then(|reply| reply.error_url.clone()),
        };
        self.job.findings.locked().requests.insert(self.range.number, request);
    }
}
