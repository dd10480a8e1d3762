//! Reading the command line. `table` lists every flag once; parsing and all of `reference` follow from it.

mod arguments;
mod command;
mod command_line;
mod flag;
mod mistakes;
mod parse;
mod reference;
mod table;
mod values;

pub use self::arguments::Arguments;
pub use self::command::Command;
pub use self::parse::{Invocation, parse};
