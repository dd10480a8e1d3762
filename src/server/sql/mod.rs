//! Running statements.

mod over_http;
mod statement;

pub use statement::{BrokerLoad, without_secrets};
