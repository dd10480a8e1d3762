//! Parquet files, loaded by the real binary into each flavour of the stand-in.

#[path = "../formats/kit.rs"]
#[allow(dead_code, reason = "part of it is for text")]
mod kit;
#[path = "../support/mod.rs"]
mod support;

mod bad_files;
mod bad_rows;
mod layouts;
mod names;
mod nested;
mod recovery;
mod types;
mod whole;
mod write;
