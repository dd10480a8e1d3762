//! The life of one Stream Load on a backend.

use super::encoding;
use super::mapping::Update;
use super::options::{self, Options};
use super::reply::Reply;
use super::{authorize, broken_commit_call, receive, scan};
use crate::exchange::Exchange;
use crate::http::{Answer, Response};
use crate::store::{Batch, Begin, Refusal, TableName};
use crate::{Action, Point};
use std::sync::Arc;
use std::time::Duration;

const PRECOMMIT_TIMEOUT: Duration = Duration::from_secs(3600);

/// Why a load ends without success.
enum Stop {
    Refused(Refusal),
    /// The connection is lost, or a fault answers in the backend's place.
    Cut(Response),
}

impl From<String> for Stop {
    fn from(message: String) -> Stop {
        Stop::Refused(Refusal::Other(message))
    }
}

impl From<Response> for Stop {
    fn from(response: Response) -> Stop {
        Stop::Cut(response)
    }
}

pub(super) fn answer(exchange: &mut Exchange, table: TableName) -> Answer {
    let label = exchange.head.get("label").map_or_else(|| exchange.cluster.state().next_uuid(), String::from);
    let is_two_phase = exchange.flavour.is_doris() && exchange.head.get("two_phase_commit") == Some("true");
    let mut load = Load {
        exchange,
        reply: Reply { table, label, is_two_phase, status: "Success", message: "OK".to_owned(), ..Reply::default() },
    };
    match load.open() {
        Ok(None) => {}
        Ok(Some(options)) => {
            let outcome = load.finish(&options);
            // An asynchronous merge commit answers once the body is queued, whatever becomes of it.
            let is_unawaited = load.reply.request_id.is_some()
                && !load.exchange.flavour.is_doris()
                && load.exchange.head.is_true("merge_commit_async");
            if !(is_unawaited && matches!(outcome, Err(Stop::Refused(_)))) {
                load.settle(outcome)?;
            }
            load.exchange.reach(Point::BeforeReply)?;
        }
        // This reply goes out in place of `100 Continue`, and the socket stays open.
        Err(stop) => load.settle(Err(stop))?,
    }
    Ok(load.reply.response(load.exchange))
}

struct Load<'e, 'a, 's> {
    exchange: &'e mut Exchange<'a, 's>,
    reply: Reply,
}

impl Load<'_, '_, '_> {
    /// Everything that happens on the headers alone. Returns the plan, unless the body is not wanted.
    fn open(&mut self) -> Result<Option<Options>, Stop> {
        let Exchange { cluster, flavour, release, head, node, .. } = *self.exchange;
        self.exchange.failure_at(Point::LoadHeaders)?.map_or(Ok(()), Err)?;
        let is_grouped = if flavour.is_doris() { self.choose_group_commit()? } else { self.choose_merge_commit()? };
        if head.credentials().is_none() {
            return Err(flavour.error("NOT_AUTHORIZED", "no valid Basic authorization").into());
        }
        let encoding = encoding::of(head, release)?;
        encoding::check_size(head, &self.exchange.config, encoding.0)?;
        let timeout = options::timeout(head, flavour)?;
        let table = &self.reply.table;
        authorize(self.exchange, table)?;
        let mut state = cluster.state();
        let target = state.table(table).map_err(|why| flavour.frontend_error("NOT_FOUND", &why))?.clone();
        if is_grouped {
            let prefix = if flavour.is_doris() { "group_commit" } else { "merge_commit" };
            let shared_label = format!("{prefix}_{}", state.next_uuid());
            self.reply.request_id = Some(std::mem::replace(&mut self.reply.label, shared_label));
        } else {
            let begin = Begin { table, label: &self.reply.label, backend: node, timeout };
            self.reply.transaction = Some(state.begin(begin).map_err(Stop::Refused)?);
        }
        drop(state);
        if self.reply.is_two_phase && self.exchange.config.cloud && target.schema.merges_on_write() {
            return Err(flavour.error("NOT_IMPLEMENTED_ERROR", "stream load 2pc is unsupported for mow table").into());
        }
        let options = Options::plan(head, &self.exchange.config, encoding, target)
            .map_err(|why| flavour.frontend_error("ANALYSIS_ERROR", &why))?;
        match self.exchange.reach(Point::BeforeContinue)? {
            Action::Fail(message) => Err(message.into()),
            Action::SucceedEarly => {
                self.reply.is_two_phase = true;
                self.commit(Batch::default(), &Action::Proceed)?;
                Ok(None)
            }
            _ => Ok(Some(options)),
        }
    }

    fn choose_group_commit(&mut self) -> Result<bool, String> {
        let Exchange { cluster, flavour, release, head, .. } = *self.exchange;
        let header = head.get("group_commit").map(str::to_ascii_lowercase);
        match header.as_deref() {
            _ if release.doris_before(2, 1) => return Ok(false),
            Some("off_mode") => return Ok(false),
            None | Some("sync_mode" | "async_mode") => {}
            Some(_) => {
                return Err(
                    flavour.error("INVALID_ARGUMENT", "group_commit can only be [async_mode, sync_mode, off_mode]")
                );
            }
        }
        let mut state = cluster.state();
        if head.is_chunked() && (header.is_some() || release.doris_since(4, 0)) {
            // The trap: on current Doris this happens even when nobody asked for group commit.
            self.reply.label = state.next_uuid();
        }
        let property = state.table(&self.reply.table).ok().and_then(|table| table.schema.property("group_commit_mode"));
        let is_wanted = header.is_some() || property.is_some_and(|mode| !mode.eq_ignore_ascii_case("off_mode"));
        let falls_back = self.reply.is_two_phase
            || head.get("partitions").or(head.get("temporary_partitions")).is_some()
            || Update::of(head, release) != Update::WholeRows
            || head.content_length() == Some(0);
        if header.is_some() && !falls_back && !head.is_chunked() && head.get("label").is_some() {
            return Err(flavour.error("INVALID_ARGUMENT", "label and group_commit can't be set at the same time"));
        }
        Ok(is_wanted && !falls_back)
    }

    fn choose_merge_commit(&self) -> Result<bool, String> {
        let head = self.exchange.head;
        if !head.is_true("enable_merge_commit") || self.exchange.release.starrocks_before(3, 4) {
            return Ok(false);
        }
        let is_positive =
            |name: &&str| head.get(name).and_then(|value| value.parse::<u32>().ok()).is_some_and(|value| value > 0);
        match ["merge_commit_interval_ms", "merge_commit_parallel"].into_iter().find(|name| !is_positive(name)) {
            Some(name) => Err(format!("Invalid parameter {name}: it must be set positive")),
            None => Ok(true),
        }
    }

    /// Reads the body and commits it, whether or not the client is still there.
    fn finish(&mut self, options: &Options) -> Result<(), Stop> {
        receive(self.exchange)?.map_or(Ok(()), Err)?;
        let action = self.exchange.reach(Point::BeforeCommit)?;
        if let Action::Fail(message) = action {
            return Err(message.into());
        }
        let mut scanned = scan::scan(&self.exchange.body, options, &self.exchange.config)?;
        self.reply.error_url = scanned.publish_errors(self.exchange);
        self.reply.first_error = scanned.first_error();
        let verdict = scanned.verdict(options, &self.exchange.config);
        if let Action::MiscountRows(difference) = action {
            scanned.counts.loaded = scanned.counts.loaded.saturating_add_signed(difference);
        }
        self.reply.counts = scanned.counts;
        verdict?;
        let flavour = self.exchange.flavour;
        if action != (Action::CommitCallFails { commits: false }) {
            self.commit(scanned.batch, &action).map_err(|why| flavour.frontend_error("ANALYSIS_ERROR", &why))?;
        }
        match action {
            Action::CommitCallFails { .. } => Err(broken_commit_call(self.exchange.release).into()),
            _ => Ok(()),
        }
    }

    fn commit(&mut self, batch: Batch, action: &Action) -> Result<(), String> {
        let Exchange { cluster, flavour, .. } = *self.exchange;
        let mut state = cluster.state();
        let Some(id) = self.reply.transaction else {
            self.reply.transaction = Some(state.next_id());
            return state.append(self.reply.label.clone(), self.reply.table.clone(), Arc::new(batch));
        };
        state.precommit(id, batch, PRECOMMIT_TIMEOUT)?;
        if self.reply.is_two_phase {
            return Ok(());
        }
        state.commit(id, *action != Action::PublishTimeout)?;
        if *action == Action::PublishTimeout {
            self.reply.status = "Publish Timeout";
            self.reply.message =
                flavour.error("PUBLISH_TIMEOUT", "transaction commit successfully, BUT data will be visible later");
        }
        Ok(())
    }

    /// Rolls back a load that stopped, and puts the reason in the reply.
    fn settle(&mut self, outcome: Result<(), Stop>) -> Result<(), Response> {
        let (reply, mut state) = (&mut self.reply, self.exchange.cluster.state());
        match outcome {
            Ok(()) => {}
            Err(Stop::Cut(response)) => {
                reply.transaction.inspect(|id| state.abandon(*id));
                return Err(response);
            }
            Err(Stop::Refused(Refusal::LabelInUse { message, job_status })) => {
                (reply.status, reply.message, reply.existing_job_status) =
                    ("Label Already Exists", message, Some(job_status));
            }
            Err(Stop::Refused(Refusal::Other(message))) => {
                reply.transaction.inspect(|id| state.abort(*id, &message));
                (reply.status, reply.message) = ("Fail", message);
            }
        }
        Ok(())
    }
}
