//! Talking to Doris and StarRocks. Every fact in which the two differ is in `doris.rs` or `starrocks.rs`.
//!
//! From the bottom up: `net` has the sockets, and `http` and `mysql` speak over them. A `session` finds its way
//! among the endpoints of a `cluster`. `load`, `sql` and `table` each add one kind of call to it, and a
//! `pool` keeps sessions between loads.

mod cluster;
mod doris;
mod error;
mod facts;
mod http;
mod load;
mod mysql;
mod net;
mod phrases;
mod pool;
mod product;
mod retry;
mod rows;
mod secrets;
mod session;
mod sql;
mod starrocks;
mod table;
#[cfg(test)]
mod tests;
mod url;

pub use cluster::{Access, Cluster};
pub use error::{ServerError, ServerErrorKind};
pub use facts::{DdlFacts, GroupCommit};
pub use http::Upload;
pub use load::{
    BodyFormat, Counts, LabelState, LoadRequest, Options, Reply, Timings, Verdict, check_label, is_secret_header,
};
pub use net::{Abandon, Network, Stage};
pub use phrases::says_missing;
pub use pool::{Lent, Pool};
pub use product::Server;
pub use retry::{FailedAttempt, Retrier, Retry, connect};
pub use rows::Rows;
pub use session::Session;
pub use sql::{BrokerLoad, Dialogue, without_secrets};
pub use url::{Url, without_credentials, without_password};
