//! Replacing a table's rows: load a staging table exactly once, overwrite from it, and drop it.
//!
//! ```text
//! named ──▶ created ──▶ filled ──▶ overwrite sent ──▶ replaced ──▶ dropped
//!   └──────────┴──────────┴──────────────┴──────────▶ given up ──▶ dropped
//! ```
//!
//! Each step is in the ledger before it is taken, and is harmless to repeat. Unlike a swap, an overwrite
//! keeps the table's id, and with it its grants, rollups and Routine Loads.

mod checks;
mod overwrite;
mod record;
mod staging;
mod steps;

pub use checks::check_input;
pub use steps::ThroughStaging;
