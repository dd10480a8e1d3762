//! StarRocks's `/api/transaction/*`. The leader answers for a transaction that is prepared or
//! finished, and the backend that holds it for one that is still open.

use super::encoding::{self, Format};
use super::options::{self, Options};
use super::reply::indented;
use super::{authorize, broken_commit_call, receive, scan};
use crate::exchange::Exchange;
use crate::http::{Answer, Head, Response};
use crate::store::{Begin, Refusal, State, TableName};
use crate::{Action, LabelState, Node, Point};
use serde_json::{Value, json};
use std::time::Duration;

/// Headers that an ordinary load honours and this interface does not.
const IGNORED_HEADERS: [&str; 4] = ["enclose", "escape", "trim_space", "skip_header"];

/// What a transaction has been sent so far.
#[derive(Default)]
pub(crate) struct OpenStream {
    options: Option<Options>,
    bytes: Vec<u8>,
    declared_bytes: u64,
    is_loading: bool,
}

enum Stop {
    Failed(&'static str, String),
    Cut(Response),
}

impl From<Response> for Stop {
    fn from(response: Response) -> Stop {
        Stop::Cut(response)
    }
}

fn internal(message: String) -> Stop {
    Stop::Failed("INTERNAL_ERROR", message)
}

pub(crate) fn answer(exchange: &mut Exchange, operation: &str) -> Answer {
    exchange.operation = operation.to_owned();
    let table =
        TableName::new(exchange.head.get("db").unwrap_or_default(), exchange.head.get("table").unwrap_or_default());
    let mut call = Call { fields: vec![("Label", json!(exchange.label))], exchange, table };
    let outcome = if operation == "load" { call.load() } else { call.control(operation) };
    let (status, message) = match outcome {
        Ok(message) => ("OK", message),
        Err(Stop::Cut(response)) => return Err(response),
        Err(Stop::Failed(_, message)) if matches!(call.exchange.node, Node::Frontend(_)) => ("FAILED", message),
        Err(Stop::Failed(status, message)) => (status, message),
    };
    if operation != "load" {
        call.exchange.reach(Point::TransactionReply)?;
    }
    call.fields.splice(0..0, [("Status", json!(status)), ("Message", json!(message))]);
    Ok(indented(call.exchange.flavour, &call.fields))
}

struct Call<'e, 'a, 's> {
    exchange: &'e mut Exchange<'a, 's>,
    table: TableName,
    fields: Vec<(&'static str, Value)>,
}

impl Call<'_, '_, '_> {
    fn control(&mut self, operation: &str) -> Result<String, Stop> {
        self.exchange.read_body()?;
        let action = self.exchange.reach(Point::TransactionCall)?;
        let broken = internal(broken_commit_call(self.exchange.release));
        let message = match (&action, operation, self.exchange.node) {
            (Action::Fail(message), "prepare", _) => self.roll_back(message).and(Err(internal(message.clone()))),
            (Action::Fail(message), ..) => Err(internal(message.clone())),
            (Action::CommitCallFails { commits: false }, ..) => return Err(broken),
            (_, "commit" | "rollback", Node::Frontend(_)) => self.finish_at_leader(operation == "commit", &action),
            (_, "begin", _) => self.begin(),
            (_, "prepare", _) => self.prepare(&action).map(|_| String::new()),
            (_, "commit", _) => {
                self.prepare(&action).and_then(|id| commit(&mut self.exchange.cluster.state(), id, &action))
            }
            (_, "rollback", _) => self.roll_back("user rollback").map(|()| String::new()),
            _ => Err(Stop::Failed("INVALID_ARGUMENT", format!("unsupported transaction operation {operation}"))),
        }?;
        if matches!(action, Action::CommitCallFails { .. }) { Err(broken) } else { Ok(message) }
    }

    fn roll_back(&mut self, reason: &str) -> Result<(), Stop> {
        let (id, ()) = self.with_idle_stream(|_| ())?;
        self.exchange.cluster.state().abort(id, reason);
        Ok(())
    }

    fn begin(&mut self) -> Result<String, Stop> {
        let Exchange { cluster, flavour, head, node, ref label, .. } = *self.exchange;
        let timeout = options::timeout(head, flavour).map_err(|why| Stop::Failed("INVALID_ARGUMENT", why))?;
        authorize(self.exchange, &self.table).map_err(|why| Stop::Failed("ANALYSIS_ERROR", why))?;
        let mut state = cluster.state();
        state.table(&self.table).map_err(|why| Stop::Failed("ANALYSIS_ERROR", why))?;
        if state.held_on(node, label).is_some() {
            self.fields.push(("ExistingJobStatus", json!("")));
            return Err(Stop::Failed("LABEL_ALREADY_EXISTS", format!("Label [{label}] has already been used.")));
        }
        match state.begin(Begin { table: &self.table, label, backend: node, timeout }) {
            Ok(id) => {
                state.transactions.get_mut(&id).expect("just begun").stream = Some(OpenStream::default());
                self.fields.extend([("TxnId", json!(id)), ("BeginTxnTimeMs", json!(1))]);
                Ok(String::new())
            }
            Err(Refusal::LabelInUse { message, job_status }) => {
                self.fields.push(("ExistingJobStatus", json!(job_status)));
                Err(Stop::Failed("LABEL_ALREADY_EXISTS", message))
            }
            Err(Refusal::Other(message)) => Err(Stop::Failed("ANALYSIS_ERROR", message)),
        }
    }

    /// Finds the label's stream on this backend, unless a `load` is using it.
    fn with_idle_stream<T>(&mut self, use_stream: impl FnOnce(&mut OpenStream) -> T) -> Result<(u64, T), Stop> {
        let Exchange { cluster, node, ref label, .. } = *self.exchange;
        let missing = || Stop::Failed("TXN_NOT_EXISTS", format!("Transaction with label {label} not exists"));
        let found = cluster.state().held_on(node, label).map(|found| (found.id, found.table.clone()));
        let (id, table) = found.ok_or_else(missing)?;
        authorize(self.exchange, &table).map_err(|why| Stop::Failed("ANALYSIS_ERROR", why))?;
        let mut state = cluster.state();
        let stream = stream(&mut state, id).ok_or_else(missing)?;
        if stream.is_loading {
            return Err(Stop::Failed("TXN_IN_PROCESSING", "Transaction is in processing".to_owned()));
        }
        self.fields.push(("TxnId", json!(id)));
        Ok((id, use_stream(stream)))
    }

    fn load(&mut self) -> Result<String, Stop> {
        let Exchange { cluster, head, .. } = *self.exchange;
        self.exchange.failure_at(Point::LoadHeaders)?.map(internal).map_or(Ok(()), Err)?;
        let (id, declared_bytes) = self.with_idle_stream(|stream| {
            stream.is_loading = true;
            stream.declared_bytes += head.content_length().unwrap_or(0);
            stream.declared_bytes
        })?;
        let mut options = None;
        let received = self.plan(declared_bytes).map_err(internal).and_then(|planned| {
            options = Some(planned);
            self.exchange.failure_at(Point::BeforeContinue)?.map(internal).map_or(Ok(()), Err)?;
            receive(self.exchange)?.map(internal).map_or(Ok(()), Err)?;
            self.exchange.failure_at(Point::BeforeCommit)?.map(internal).map_or(Ok(()), Err)
        });
        let mut state = cluster.state();
        if let Some(stream) = stream(&mut state, id) {
            // The trap: a load that was cut off leaves its bytes in the stream, and does not abort.
            if self.exchange.body_is_complete() || options.as_ref().is_some_and(|options| options.format == Format::Csv)
            {
                stream.bytes.extend(&self.exchange.body);
            }
            stream.options = stream.options.take().or(options);
            stream.is_loading = false;
        }
        if let Err(Stop::Failed(_, why)) = &received {
            state.abort(id, why);
        }
        drop(state);
        received?;
        self.exchange.reach(Point::BeforeReply)?;
        self.fields.push(("LoadBytes", json!(self.exchange.body.len())));
        Ok(String::new())
    }

    fn plan(&self, declared_bytes: u64) -> Result<Options, String> {
        let Exchange { cluster, release, ref config, .. } = *self.exchange;
        let mut head: Head = self.exchange.head.clone();
        head.headers.retain(|(name, _)| !IGNORED_HEADERS.contains(&name.as_str()));
        head.headers.insert(0, ("content-length".to_owned(), declared_bytes.to_string()));
        let encoding = encoding::of(&head, release)?;
        encoding::check_size(&head, config, encoding.0)?;
        let table = cluster.state().table(&self.table)?.clone();
        Options::plan(&head, config, encoding, table)
    }

    fn prepare(&mut self, action: &Action) -> Result<u64, Stop> {
        let Exchange { cluster, head, .. } = *self.exchange;
        let (id, sent) = self.with_idle_stream(std::mem::take)?;
        let timeout = Duration::from_secs(
            head.get("prepared_timeout").and_then(|text| text.parse::<u32>().ok()).unwrap_or(86_400).into(),
        );
        let prepared = sent.options.ok_or(format!("transaction {id} hasn't send any data yet")).and_then(|options| {
            let mut scanned = scan::scan(&sent.bytes, &options, &self.exchange.config)?;
            let verdict = scanned.verdict(&options, &self.exchange.config);
            if let Action::MiscountRows(difference) = action {
                scanned.counts.loaded = scanned.counts.loaded.saturating_add_signed(*difference);
            }
            self.fields.extend(scanned.publish_errors(self.exchange).map(|url| ("ErrorURL", json!(url))));
            verdict?;
            cluster.state().precommit(id, scanned.batch, timeout)?;
            self.fields.extend(scanned.counts.fields());
            self.fields.push(("LoadBytes", json!(sent.bytes.len())));
            Ok(())
        });
        prepared.map(|()| id).inspect_err(|why| cluster.state().abort(id, why)).map_err(internal)
    }

    fn finish_at_leader(&mut self, commits: bool, action: &Action) -> Result<String, Stop> {
        let (label, mut state) = (&self.exchange.label, self.exchange.cluster.state());
        let found = state.newest(&self.table.db, label).map(|found| (found.id, found.state));
        let release = self.exchange.release;
        let (id, found) = found.ok_or_else(|| {
            internal(match release.version {
                (..=2, ..) => format!("transaction with op {} label {label} has no backend", self.exchange.operation),
                (3, ..=2, _) => format!("transaction with op {} label {label} has no node", self.exchange.operation),
                _ => format!("No transaction found by label {label}"),
            })
        })?;
        self.fields.push(("TxnId", json!(id)));
        match (commits, found) {
            (true, LabelState::Precommitted) => commit(&mut state, id, action),
            (true, LabelState::Committed | LabelState::Visible) => {
                Ok(format!("label {label} transaction {id} has already committed"))
            }
            (true, _) => Err(internal(format!(
                "Can not commit {} transaction {id}, label is {label}",
                found.name(self.exchange.flavour)
            ))),
            (false, LabelState::Aborted) => Ok(format!("label {label} transaction {id} has already aborted")),
            (false, LabelState::Committed | LabelState::Visible) if release.starrocks_before(3, 3) => {
                Err(internal(format!("cannot abort committed transaction {id}, label {label}")))
            }
            (false, LabelState::Committed | LabelState::Visible) => Err(internal(format!(
                "Can not abort {} transaction {id}, label is {label}",
                found.name(self.exchange.flavour)
            ))),
            (false, _) => {
                state.abort(id, "user rollback");
                Ok(String::new())
            }
        }
    }
}

fn stream(state: &mut State, id: u64) -> Option<&mut OpenStream> {
    state.transactions.get_mut(&id)?.stream.as_mut()
}

fn commit(state: &mut State, id: u64, action: &Action) -> Result<String, Stop> {
    let publishes = *action != Action::PublishTimeout;
    state.commit(id, publishes).map_err(internal)?;
    if publishes {
        Ok(String::new())
    } else {
        Err(Stop::Failed("PUBLISH_TIMEOUT", format!("publish timeout: transaction {id} will be visible later")))
    }
}
