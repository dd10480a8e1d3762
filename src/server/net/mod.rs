//! What HTTP and the MySQL protocol both stand on: sockets that can be interrupted, and TLS.

mod network;
mod socket;
pub mod tls;
mod watchdog;

pub use network::Network;
pub use socket::{CONNECT_TIMEOUT, Socket};
pub use watchdog::{Abandon, Stage, Watchdog};
