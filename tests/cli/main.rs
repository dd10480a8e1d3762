//! The command line, driven as users and their scripts drive it.

#[path = "../support/mod.rs"]
mod support;

mod loading;
