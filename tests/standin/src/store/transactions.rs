//! Labels and the transactions that hold them.

use super::{Batch, State, TableName};
use crate::backend::OpenStream;
use crate::{Flavour, Node};
use std::sync::Arc;
use std::time::{Duration, Instant};

const CLOUD_ABORTS_MAX: usize = 100;
const TIMED_OUT: &str = "timeout by txn manager";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelState {
    /// Never seen, or forgotten.
    Unknown,
    /// Open and uploading.
    Prepare,
    /// `PREPARED` in StarRocks.
    Precommitted,
    /// Committed, but publishing timed out.
    Committed,
    Visible,
    Aborted,
}

impl LabelState {
    pub(crate) fn name(self, flavour: Flavour) -> String {
        match (self, flavour) {
            (LabelState::Precommitted, Flavour::StarRocks) => "PREPARED".to_owned(),
            _ => format!("{self:?}").to_uppercase(),
        }
    }
}

pub(crate) struct Transaction {
    pub id: u64,
    pub label: String,
    pub table: TableName,
    pub backend: Node,
    pub state: LabelState,
    pub abort_reason: String,
    /// The bodies received through StarRocks's transaction interface.
    pub stream: Option<OpenStream>,
    batch: Arc<Batch>,
    deadline: Instant,
    rollback_at: Option<Instant>,
}

pub(crate) struct Begin<'a> {
    pub table: &'a TableName,
    pub label: &'a str,
    pub backend: Node,
    pub timeout: Duration,
}

pub(crate) enum Refusal {
    LabelInUse { message: String, job_status: &'static str },
    Other(String),
}

impl State {
    pub fn begin(&mut self, Begin { table, label, backend, timeout }: Begin) -> Result<u64, Refusal> {
        let flavour = self.config.flavour;
        let refuse = |text: String| Err(Refusal::Other(flavour.frontend_error("ANALYSIS_ERROR", &text)));
        let is_allowed =
            |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_' || (c == ':' && flavour.is_doris());
        if !(1..=128).contains(&label.len()) || !label.chars().all(is_allowed) {
            let pattern = if flavour.is_doris() { "^[-_A-Za-z0-9:]{1,128}$" } else { r"^[-\w]{1,128}$" };
            return refuse(format!("Label format error. regex: {pattern}, label: {label}"));
        }
        if let Some(holder) = self.newest(&table.db, label).filter(|holder| holder.state != LabelState::Aborted) {
            let job_status = match holder.state {
                LabelState::Committed | LabelState::Visible => "FINISHED",
                LabelState::Precommitted if flavour.is_doris() => "PRECOMMITTED",
                _ => "RUNNING",
            };
            let (id, state) = (holder.id, holder.state.name(flavour));
            let detail = flavour.pick(
                format!(", relate to txn [{id}], status [{state}]."),
                format!(", relate to txn [{id}]"),
                ".".into(),
            );
            let message = flavour
                .frontend_error("LABEL_ALREADY_EXISTS", &format!("Label [{label}] has already been used{detail}"));
            return Err(Refusal::LabelInUse { message, job_status });
        }
        let has_label = |other: &&Transaction| other.label == label && other.table.db == table.db;
        if self.config.is_cloud_doris() && self.transactions.values().filter(has_label).count() >= CLOUD_ABORTS_MAX {
            return refuse(format!("too many aborted txn for label={label}, please check your data quality"));
        }
        let running = self.open.iter().filter(|id| self.transactions[id].table.db == table.db).count();
        let limit = self.config.running_transactions_max;
        if running >= limit {
            return refuse(format!("current running txns on db 10001 is {running}, larger than limit {limit}"));
        }
        let id = self.next_id();
        self.open.insert(id);
        self.transactions.insert(
            id,
            Transaction {
                id,
                label: label.to_owned(),
                table: table.clone(),
                backend,
                state: LabelState::Prepare,
                abort_reason: String::new(),
                stream: None,
                batch: Arc::default(),
                deadline: Instant::now() + timeout,
                rollback_at: None,
            },
        );
        Ok(id)
    }

    /// Labels are scoped to the database, whatever the table.
    pub fn newest(&self, db: &str, label: &str) -> Option<&Transaction> {
        self.transactions.values().rev().find(|transaction| transaction.label == label && transaction.table.db == db)
    }

    /// The transaction whose stream a StarRocks backend keeps under this label, in any database.
    pub fn held_on(&self, backend: Node, label: &str) -> Option<&Transaction> {
        self.transactions.values().rev().find(|transaction| {
            transaction.stream.is_some()
                && (transaction.backend, transaction.label.as_str()) == (backend, label)
                && transaction.deadline > Instant::now()
        })
    }

    fn open_transaction(&mut self, id: u64) -> Result<&mut Transaction, String> {
        let transaction = self.transactions.get_mut(&id).ok_or(format!("transaction [{id}] not found"))?;
        match transaction.state {
            LabelState::Prepare | LabelState::Precommitted => Ok(transaction),
            LabelState::Aborted => {
                Err(format!("transaction [{id}] is already aborted. abort reason: {}", transaction.abort_reason))
            }
            _ => Err(format!("transaction [{id}] is already visible")),
        }
    }

    pub fn precommit(&mut self, id: u64, batch: Batch, timeout: Duration) -> Result<(), String> {
        let transaction = self.open_transaction(id)?;
        transaction.state = LabelState::Precommitted;
        transaction.batch = Arc::new(batch);
        transaction.deadline = Instant::now() + timeout;
        transaction.stream = None;
        Ok(())
    }

    /// Commits what was precommitted. A test sees unpublished rows at once, and a query does not.
    pub fn commit(&mut self, id: u64, published: bool) -> Result<(), String> {
        let transaction = self.open_transaction(id)?;
        let (label, table, batch) = (transaction.label.clone(), transaction.table.clone(), transaction.batch.clone());
        self.table_older_than(&table, id)?;
        self.append(label, table, batch.clone())?;
        self.unpublished.extend((!published).then(|| (id, batch, Instant::now())));
        self.finish(id, if published { LabelState::Visible } else { LabelState::Committed }, "");
        Ok(())
    }

    pub fn is_published(&self, batch: &Arc<Batch>) -> bool {
        self.unpublished.iter().all(|(_, waiting, _)| !Arc::ptr_eq(waiting, batch))
    }

    /// Makes visible what has been committed for at least this long.
    pub fn publish(&mut self, age: Duration) {
        for (id, ..) in self.unpublished.extract_if(.., |(.., committed_at)| committed_at.elapsed() >= age) {
            if let Some(transaction) = self.transactions.get_mut(&id) {
                transaction.state = LabelState::Visible;
            }
        }
    }

    /// Begins and ends a transaction whose rows the caller stores.
    pub fn use_up_label(&mut self, table: &TableName, label: &str) -> Result<u64, String> {
        let begun = self.begin(Begin { table, label, backend: Node::LEADER, timeout: Duration::ZERO });
        let id = begun.map_err(|(Refusal::LabelInUse { message, .. } | Refusal::Other(message))| message)?;
        self.finish(id, LabelState::Visible, "");
        Ok(id)
    }

    /// Does nothing to a transaction that has already finished.
    pub fn abort(&mut self, id: u64, reason: &str) {
        self.finish(id, LabelState::Aborted, reason);
        if let Some(transaction) = self.transactions.get_mut(&id) {
            transaction.stream = None;
        }
    }

    /// The trap: a StarRocks backend does not hear of this, and goes on holding the label.
    pub fn abort_at_frontend(&mut self, id: u64, reason: &str) {
        self.finish(id, LabelState::Aborted, reason);
    }

    /// Rolls back a load whose sender has gone, after the configured delay.
    pub fn abandon(&mut self, id: u64) {
        let due = Instant::now().checked_add(self.config.rollback_delay);
        if let Ok(transaction) = self.open_transaction(id) {
            transaction.rollback_at = due.or(Some(transaction.deadline));
        }
    }

    fn finish(&mut self, id: u64, state: LabelState, reason: &str) {
        if !self.open.remove(&id) {
            return;
        }
        let transaction = self.transactions.get_mut(&id).expect("open transactions are kept");
        transaction.state = state;
        transaction.abort_reason = reason.to_owned();
        transaction.batch = Arc::default();
        let db = transaction.table.db.clone();
        self.finished.push_back(id);
        if self.finished.len() > self.config.labels_kept_max {
            let in_db = self.finished.iter().rev().filter(|id| self.transactions[id].table.db == db);
            for id in in_db.skip(self.config.labels_kept_max).copied().collect::<Vec<_>>() {
                self.transactions.remove(&id);
            }
            self.finished.retain(|id| self.transactions.contains_key(id));
        }
    }

    fn open_where(&self, test: impl Fn(&Transaction) -> bool) -> Vec<u64> {
        self.open.iter().copied().filter(|id| test(&self.transactions[id])).collect()
    }

    fn abort_where(&mut self, reason: &str, test: impl Fn(&Transaction) -> bool) {
        for id in self.open_where(test) {
            self.abort(id, reason);
        }
    }

    pub fn abort_overdue(&mut self) {
        let now = Instant::now();
        self.abort_where("sender is gone", |transaction| transaction.rollback_at.is_some_and(|due| due <= now));
        self.abort_where(TIMED_OUT, |transaction| transaction.deadline <= now);
    }

    pub fn finish_rollbacks(&mut self) {
        self.abort_where("sender is gone", |transaction| transaction.rollback_at.is_some());
    }

    pub fn expire_precommits(&mut self) {
        self.abort_where(TIMED_OUT, |transaction| transaction.state == LabelState::Precommitted);
    }

    pub fn abort_loads_on(&mut self, node: Node) {
        self.abort_where("coordinate BE is down", |transaction| {
            transaction.backend == node && transaction.state == LabelState::Prepare
        });
        for transaction in self.transactions.values_mut().filter(|transaction| transaction.backend == node) {
            transaction.stream = None;
        }
    }

    pub fn forget_uploading(&mut self) {
        for id in self.open_where(|transaction| transaction.state == LabelState::Prepare) {
            self.open.remove(&id);
            self.transactions.remove(&id);
        }
    }

    pub fn evict_oldest(&mut self, count: usize) {
        for id in self.finished.drain(..count.min(self.finished.len())) {
            self.transactions.remove(&id);
        }
    }
}
