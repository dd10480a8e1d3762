//! Files of every kind, loaded by the real binary into each flavour of the stand-in.

#[path = "../support/mod.rs"]
mod support;

mod casts;
mod compression;
mod dry_run;
mod exports;
mod headers;
mod invariance;
mod json;
mod kit;
mod limits;
mod line_numbers;
mod public_cases;
mod quoting;
mod ranges;
mod recovery;
mod rejects;
mod streams;
mod whole_files;
