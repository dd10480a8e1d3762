//! Crashes, reruns and faults: whatever happens, no row is lost, doubled or reordered.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod atomic;
mod changing_input;
mod grouped;
mod kit;
mod labels;
mod ledger;
mod ledger_file;
mod ledger_format;
mod order;
mod pace;
mod reruns;
mod settling;
mod shards;
mod signals;
mod simulation;
mod unloaded;
