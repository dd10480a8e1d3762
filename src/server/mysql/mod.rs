//! As much of the MySQL protocol as Doris and StarRocks need: logging in, and text queries.

mod connection;
mod login;
mod packets;
mod reply;
#[cfg(test)]
mod tests;

pub use connection::Connection;
pub use reply::Answer;
