//! `schema`: printing the `CREATE TABLE` for some sources.

use crate::cli::error::CommandError;
use crate::cli::flags::Arguments;
use crate::cli::output::print;

pub fn print_statement(arguments: &Arguments) -> Result<(), CommandError> {
    print(&format!("{}\n", streamloader::create_table_statement(arguments.config.clone(), arguments.sources()?)?))
}
