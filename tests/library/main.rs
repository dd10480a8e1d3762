//! The library as programs use it, and the commands that only talk to the server.

#[path = "../support/mod.rs"]
mod support;

mod clients;
mod endpoints;
mod examples;
mod hooks;
mod inputs;
mod labels;
mod logging;
mod outcomes;
mod rows;
mod setup;
mod sql;
mod sql_safety;
