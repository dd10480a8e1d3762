//! The loader against HTTP stacks that others wrote, and on awkward networks, all on loopback.
//!
//! Tests that need more than Rust are ignored by default; `make test-stacks` runs them too.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod addresses;
mod evhttp;
mod forward_proxy;
mod https;
mod nginx;
mod proxies;
mod reverse_proxy;
mod site;
