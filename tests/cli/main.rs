//! The command line, driven as users and their scripts drive it.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod commands;
mod docs;
mod endpoints;
mod faults;
mod go_tool;
mod headers;
mod layers;
mod loading;
mod logging;
mod readme;
mod reporting;
mod secrets;
mod setting;
#[cfg(unix)]
mod signals;
mod sources;
mod traps;
