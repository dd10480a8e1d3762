//! Talking to Doris and StarRocks. The two differ here and nowhere else.

mod cluster;
mod http;
mod labels;
mod options;
mod pool;
mod reply;
mod request;
mod retry;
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
pub use reply::{Counts, Reply, ServerError, ServerErrorKind, Timings, Verdict};
pub use request::{BodyFormat, GroupCommit, LoadRequest};
pub use retry::{Attempts, Retry, connect};
pub use session::Session;
pub use socket::{Abandon, Stage};
pub use sql::Rows;
pub use statement::{BrokerLoad, without_secrets};
pub use url::{Url, without_credentials};
