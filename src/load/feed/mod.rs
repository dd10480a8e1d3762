//! Keeping a table up to date with its sources: batch after batch of what is new in them.

mod absent;
mod backlog;
mod held_back;
mod rounds;
mod shapes;
mod survey;
mod unfinished;

pub use rounds::feed;
