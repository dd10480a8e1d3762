//! Inferring, creating and replacing tables.

#[path = "../recovery/simulation/dice.rs"]
mod dice;
#[path = "../support/mod.rs"]
mod support;

mod creating;
#[cfg(unix)]
mod docs;
mod kit;
mod library;
mod lossless;
mod names;
mod replacing;
mod replacing_faults;
mod schema;
mod simulation;
mod types;
