//! Running statements, over HTTP where that serves and else over the MySQL port.

mod dialogue;
mod mysql_port;
mod over_http;
mod single;
mod statement;

pub use dialogue::Dialogue;
pub use statement::{BrokerLoad, without_secrets};
