//! The command line: one flag table, progress, the result object and the log.

mod arguments;
mod command_line;
mod completions;
mod flags;
mod help;
mod load;
mod log_file;
mod logger;
mod manual;
mod parse;
mod progress;
mod result;
mod rows;
mod server_side;
mod signals;
mod values;

use std::io::{self, Write};
use std::process::ExitCode;

use streamloader::{Cause, Error};

use self::arguments::{Arguments, Command};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    BadCommandLine = 2,
    PartlyOrUnknown = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(exit as u8)
    }
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Exit {
        match error {
            Error::Config(_) => Exit::BadCommandLine,
            Error::NothingLoaded(shortfall) if shortfall.problem.cause != Cause::Truncated => Exit::Failed,
            _ => Exit::PartlyOrUnknown,
        }
    }
}

/// What ends a command early.
pub struct CommandError {
    exit: Exit,
    message: String,
}

impl CommandError {
    fn usage(message: impl AsRef<str>) -> CommandError {
        CommandError { exit: Exit::BadCommandLine, message: streamloader::printable(message.as_ref()).into_owned() }
    }
}

impl From<Error> for CommandError {
    fn from(error: Error) -> CommandError {
        CommandError { exit: Exit::from(&error), message: error.to_string() }
    }
}

pub fn main() -> Exit {
    let Err(failure) = parse::parse(lexopt::Parser::from_env()).and_then(run) else { return Exit::Success };
    logger::report_failure(&failure.message);
    failure.exit
}

fn run(arguments: Arguments) -> Result<(), CommandError> {
    if let Some(text) = &arguments.text_to_print {
        return print(text);
    }
    logger::install(&arguments.logging)?;
    arguments.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    log::debug!("{:?}", arguments.config);
    match arguments.command {
        Command::Load => load::load(&arguments),
        Command::Unloaded => load::write_unloaded(&arguments),
        Command::Sql => server_side::run_sql(&arguments),
        Command::Status | Command::Cancel => server_side::show_labels(&arguments),
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
fn print(text: &str) -> Result<(), CommandError> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CommandError { exit: Exit::Failed, message: format!("cannot write to standard output: {error}") })
        }
        _ => Ok(()),
    }
}
