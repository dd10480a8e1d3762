//! Files of every kind, loaded by the real binary into each flavour of the stand-in.

#[path = "../support/mod.rs"]
mod support;

mod compression;
mod deletes;
mod dialects;
mod dry_run;
mod exports;
mod headers;
mod invariance;
mod json;
mod kit;
mod late_evidence;
mod limits;
mod line_numbers;
mod names;
mod public_cases;
mod quoting;
mod ranges;
mod readings;
mod recovery;
mod rejects;
mod siblings;
mod stored_exactly;
mod streams;
mod values;
mod whole_files;
