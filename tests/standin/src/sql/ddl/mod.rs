//! `CREATE TABLE`, read, judged and written.

mod partitions;
mod read;
mod rules;
mod write;

pub(super) use read::Definition;
pub(super) use rules::Rules;
pub(super) use write::create_statement;
