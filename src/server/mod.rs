//! Talking to Doris and StarRocks. The two differ here and nowhere else.

mod cluster;
mod http;
mod labels;
mod options;
mod pool;
mod reply;
mod request;
mod session;
mod socket;
mod sql;
mod statement;
mod table;
mod url;

pub use cluster::{Access, Cluster, Server};
pub use http::{Network, Upload};
pub use labels::{LabelState, check_label};
pub use options::Options;
pub use pool::{KnownTable, Lent, Pool};
pub use reply::{Counts, Failure, FailureKind, Reply, Timings, Verdict};
pub use request::{BodyFormat, GroupCommit, LoadRequest, as_hex, can_declare};
pub use session::Session;
pub use socket::{Abandon, Stage};
pub use sql::Rows;
pub use statement::{BrokerLoad, quote_name, split_outside_quotes, split_statements, unquote_name, without_secrets};
pub use table::{Column, ColumnType};
pub use url::{Url, without_credentials};
