//! Crashes, reruns and faults: whatever happens, no row is lost, doubled or reordered.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod kit;
mod ledger_file;
mod simulation;
