//! What a test can ask afterwards.

use crate::store::TableName;
use crate::{Cluster, LabelState, MysqlLogin, Node, Row};
use std::sync::Arc;

/// A request that a node has seen.
#[derive(Clone, Debug)]
pub struct Request {
    pub node: Node,
    /// Equal for requests on the same connection.
    pub connection: u64,
    pub method: String,
    /// The path and query as sent.
    pub path: String,
    /// In the order sent, with lower-case names and trimmed values.
    pub headers: Vec<(String, String)>,
    /// Body bytes read so far, without chunk framing.
    pub body_bytes: u64,
    /// Those bytes, once the request is over.
    pub body: Arc<Vec<u8>>,
    /// Whether the body was read to its end.
    pub completed: bool,
    /// The status of the reply, if there was one.
    pub status: Option<u16>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

/// A transaction that has committed. The log outlives eviction and `TRUNCATE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub label: String,
    /// `"db.table"`.
    pub table: String,
    /// In the form of [`Cluster::rows`].
    pub rows: Vec<String>,
    /// The whole body of a Parquet, ORC or other load that is not decoded.
    pub file: Option<Vec<u8>>,
}

fn joined(row: &Row) -> String {
    row.iter().map(|value| value.as_deref().unwrap_or("\\N")).collect::<Vec<_>>().join(",")
}

/// Inspection.
impl Cluster {
    /// The table's rows in commit order, with `None` for NULL. A replaced row keeps its place.
    #[track_caller]
    pub fn values(&self, table: &str) -> Vec<Row> {
        let table = self.state().table(&TableName::parse(table)).cloned();
        table.unwrap().rows()
    }

    /// [`Cluster::values`] joined by commas, with `\N` for NULL.
    #[track_caller]
    pub fn rows(&self, table: &str) -> Vec<String> {
        self.values(table).iter().map(joined).collect()
    }

    /// [`Cluster::rows`] sorted as text, for loads that commit in any order.
    #[track_caller]
    pub fn sorted_rows(&self, table: &str) -> Vec<String> {
        let mut rows = self.rows(table);
        rows.sort_unstable();
        rows
    }

    /// The Parquet, ORC and other undecoded bodies in the table, in commit order.
    #[track_caller]
    pub fn files(&self, table: &str) -> Vec<Vec<u8>> {
        let table = self.state().table(&TableName::parse(table)).cloned();
        table.unwrap().batches.iter().filter_map(|batch| batch.file.clone()).collect()
    }

    /// Every commit so far, in order.
    pub fn commits(&self) -> Vec<Commit> {
        let log = self.state().commit_log.clone();
        log.into_iter()
            .map(|(label, table, batch)| Commit {
                label,
                table: table.to_string(),
                rows: batch.rows.iter().map(joined).collect(),
                file: batch.file.clone(),
            })
            .collect()
    }

    /// The labels of [`Cluster::commits`], without the cost of the rows.
    pub fn committed_labels(&self) -> Vec<String> {
        self.state().commit_log.iter().map(|(label, ..)| label.clone()).collect()
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    /// The load requests that reached a backend with credentials, which leaves out probes.
    pub fn uploads(&self) -> Vec<Request> {
        let mut requests = self.requests();
        requests.retain(|request| {
            let path = request.path.split('?').next().unwrap_or_default();
            matches!(request.node, Node::Backend(_))
                && (path.ends_with("/_stream_load") || path == "/api/transaction/load")
                && request.header("authorization").is_some()
        });
        requests
    }

    /// The most bodies that backends were reading at one time.
    pub fn peak_uploads(&self) -> usize {
        self.state().uploads_peak
    }

    /// What `get_load_state` would say.
    pub fn label_state(&self, db: &str, label: &str) -> LabelState {
        self.state().newest(db, label).map_or(LabelState::Unknown, |transaction| transaction.state)
    }

    /// The label and state of every transaction still remembered, oldest first.
    pub fn labels(&self) -> Vec<(String, LabelState)> {
        self.state().transactions.values().map(|transaction| (transaction.label.clone(), transaction.state)).collect()
    }

    /// Every attempt to log in on a MySQL port, in order.
    pub fn mysql_logins(&self) -> Vec<MysqlLogin> {
        self.state().mysql_logins.clone()
    }

    /// Every statement received on either port, in order.
    pub fn statements(&self) -> Vec<String> {
        self.state().statements.clone()
    }
}
