//! The parts of SQL that statements and load headers share.

mod expression;
mod functions;
mod parser;
mod types;

pub(crate) use expression::Expression;
pub(crate) use parser::{Parser, first_word, statements};
