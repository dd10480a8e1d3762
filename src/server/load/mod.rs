//! Stream Load: describing a load, sending it, and asking about or finishing its transaction.

mod error_log;
mod gateway;
mod labels;
mod options;
mod reply;
mod request;
mod send;
mod transaction_calls;
mod transactions;
mod two_phase;
mod upload;

pub use labels::{LabelState, check_label};
pub use options::{Options, is_secret_header};
pub use reply::{Counts, Reply, Timings, Verdict};
pub use request::{BodyFormat, LoadRequest};
