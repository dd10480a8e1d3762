//! The command line: `flags` reads it, `commands` acts on it, and `output` tells the user.

mod commands;
mod error;
mod flags;
mod output;
mod signals;

use std::panic;

use self::error::{CommandError, Exit};
use self::flags::Invocation;
use self::output::logger;

pub fn main() -> Exit {
    // A panic has already printed its message. What reached the table before it is not known.
    match panic::catch_unwind(run) {
        Ok(Ok(())) => Exit::Success,
        Ok(Err(failure)) => {
            logger::report_failure(&failure.message);
            failure.exit
        }
        Err(_) => Exit::PartlyOrUnknown,
    }
}

fn run() -> Result<(), CommandError> {
    let arguments = match flags::parse(lexopt::Parser::from_env())? {
        Invocation::Print(text) => return output::print(&text),
        Invocation::Run(arguments) => arguments,
    };
    logger::install(&arguments.logging)?;
    arguments.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    log::debug!("{:?}", arguments.config);
    commands::run(&arguments)
}
