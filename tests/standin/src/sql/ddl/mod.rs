//! `CREATE TABLE`, read and written.

mod partitions;
mod read;
mod write;

pub(super) use read::Definition;
pub(super) use write::create_statement;
