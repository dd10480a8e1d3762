//! Everything the cluster remembers, behind one lock.

mod overwrite;
mod partitions;
mod schema;
mod sink;
mod table;
mod transactions;
mod users;

pub(crate) use overwrite::Overwrite;
pub(crate) use partitions::{Bounds, Partition, Partitioning};
pub(crate) use schema::{Aggregation, Column, Formula, KeyKind, Schema};
pub(crate) use sink::Sink;
pub use table::Row;
pub(crate) use table::{Batch, Table};
pub use transactions::LabelState;
pub(crate) use transactions::{Begin, Refusal, Transaction};
pub use users::Privilege;

use crate::sql::Jobs;
use crate::value::Caster;
use crate::{Config, MysqlLogin, Request};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TableName {
    pub db: String,
    pub table: String,
}

impl TableName {
    pub fn new(db: &str, table: &str) -> TableName {
        TableName { db: db.to_owned(), table: table.to_owned() }
    }

    #[track_caller]
    pub fn parse(name: &str) -> TableName {
        let (db, table) = name.split_once('.').expect("a name of the form db.table");
        TableName::new(db, table)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.db, self.table)
    }
}

pub(crate) struct State {
    pub config: Config,
    pub users: users::Users,
    /// What `SET GLOBAL` has changed, but for the zone, which is in `config`.
    pub variables: BTreeMap<String, String>,
    pub databases: BTreeSet<String>,
    pub tables: BTreeMap<TableName, Table>,
    pub transactions: BTreeMap<u64, Transaction>,
    open: BTreeSet<u64>,
    /// In order of finishing, which is the order of eviction.
    finished: VecDeque<u64>,
    /// Committed transactions whose rows no query sees yet, and when each one committed.
    unpublished: Vec<(u64, Arc<Batch>, Instant)>,
    pub commit_log: Vec<(String, TableName, Arc<Batch>)>,
    pub error_logs: BTreeMap<String, String>,
    pub jobs: Jobs,
    pub requests: Vec<Request>,
    pub mysql_logins: Vec<MysqlLogin>,
    pub statements: Vec<String>,
    pub uploads_open: usize,
    pub uploads_peak: usize,
    pub redirects: usize,
    last_id: u64,
}

impl State {
    pub fn new(config: Config) -> State {
        State {
            config,
            users: users::Users::with_root(),
            variables: BTreeMap::new(),
            databases: BTreeSet::new(),
            tables: BTreeMap::new(),
            transactions: BTreeMap::new(),
            open: BTreeSet::new(),
            finished: VecDeque::new(),
            unpublished: Vec::new(),
            commit_log: Vec::new(),
            error_logs: BTreeMap::new(),
            jobs: Jobs::default(),
            requests: Vec::new(),
            mysql_logins: Vec::new(),
            statements: Vec::new(),
            uploads_open: 0,
            uploads_peak: 0,
            redirects: 0,
            last_id: 1000,
        }
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn next_uuid(&mut self) -> String {
        format!("5f0c1a7e-3b9d-4c21-8e6a-{:012x}", self.next_id())
    }

    /// Returns its position in `mysql_logins`.
    pub fn record_login(&mut self, login: MysqlLogin) -> usize {
        self.mysql_logins.push(login);
        self.mysql_logins.len() - 1
    }

    /// Makes an empty table. One with neither declared nor automatic partitions has a single one.
    pub fn add_table(&mut self, name: TableName, schema: Arc<Schema>, mut partitions: Vec<(String, Bounds)>) {
        if matches!(schema.partitioning, Partitioning::Single) {
            partitions = vec![(name.table.clone(), Bounds::All)];
        }
        let partitions =
            partitions.into_iter().map(|(name, bounds)| Partition { id: self.next_id(), name, bounds }).collect();
        let table =
            Table { id: self.next_id(), schema, partitions, batches: Vec::new(), next_auto_id: Arc::new(1.into()) };
        self.tables.insert(name, table);
    }

    /// Stores a batch, and makes the automatic partitions that it needs.
    pub fn append(&mut self, label: String, name: TableName, batch: Arc<Batch>) -> Result<(), String> {
        let caster = self.table(&name)?.makes_partitions().then(|| Caster::new(&self.config, &self.config.time_zone));
        let table = self.tables.get_mut(&name).expect("just checked");
        if let Some(caster) = caster.transpose()? {
            for row in &batch.rows {
                let key = table.partition_key(row, &caster);
                if table.partition_for(&key).is_none() {
                    self.last_id += 1;
                    table.add_partition(self.last_id, key);
                }
            }
        }
        table.batches.push(batch.clone());
        self.commit_log.push((label, name, batch));
        Ok(())
    }

    pub fn check_database(&self, db: &str) -> Result<(), String> {
        self.databases.contains(db).then_some(()).ok_or_else(|| format!("unknown database, database={db}"))
    }

    /// The table that had this name when the id was given out. One made since is another table.
    fn table_older_than(&self, name: &TableName, id: u64) -> Result<&Table, String> {
        let table = self.table(name)?;
        if table.id < id { Ok(table) } else { Err(format!("unknown table, tableName={}: it was dropped", name.table)) }
    }

    pub fn table(&self, name: &TableName) -> Result<&Table, String> {
        self.check_database(&name.db)?;
        self.tables.get(name).ok_or_else(|| {
            self.config.flavour.pick(
                format!("table not found, tableName={}", name.table),
                format!("unknown table, tableName={}", name.table),
                format!("unknown table \"{name}\""),
            )
        })
    }
}
