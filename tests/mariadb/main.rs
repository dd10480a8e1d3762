//! Our MySQL client against a MariaDB server on loopback, which others wrote.
//!
//! The tests need `mariadb-server` and `openssl`, so they are ignored by default; `make test-stacks` runs them.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod logins;
mod server;
mod statements;
