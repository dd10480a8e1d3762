//! Keeping a table up to date with its sources: batch after batch of what is new in them.

mod backlog;
mod rounds;
mod unfinished;

pub use rounds::feed;
