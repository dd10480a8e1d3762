//! Inferring, creating and replacing tables.

#[path = "../recovery/simulation/dice.rs"]
mod dice;
#[path = "../support/mod.rs"]
mod support;
#[path = "../parquet/write.rs"]
#[allow(dead_code, reason = "part of it is for damaged files")]
mod write;

mod creating;
#[cfg(unix)]
mod docs;
mod from_parquet;
mod kit;
mod library;
mod lossless;
mod names;
mod replacing;
mod replacing_faults;
mod schema;
mod simulation;
mod types;
