//! What each command does.

mod client;
mod labels;
mod load;
mod schema;
mod sql;

use crate::cli::error::CommandError;
use crate::cli::flags::{Arguments, Command};

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    match arguments.command {
        Command::Load => load::load(arguments),
        Command::Unloaded => load::write_unloaded(arguments),
        Command::Status => labels::status(arguments),
        Command::Cancel => labels::cancel(arguments),
        Command::Schema => schema::print_statement(arguments),
        Command::Sql => sql::run_script(arguments),
    }
}
