#![allow(dead_code, unused_imports)]
mod format;
mod input;
mod problem;
mod server;
pub use problem::printable;
