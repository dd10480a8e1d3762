//! Crashes, reruns and faults: whatever happens, no row is lost, doubled or reordered.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod atomic;
mod changing_input;
mod feed_lookalikes;
mod feed_names;
mod feed_order;
mod feed_reading;
mod feed_rotation;
mod feeding;
mod following;
mod grouped;
mod kit;
mod known_files;
mod labels;
mod ledger;
mod ledger_file;
mod ledger_format;
mod order;
mod pace;
mod packing;
mod rejects;
mod reruns;
mod settling;
mod shards;
mod signals;
mod simulation;
mod superseding;
mod unloaded;
