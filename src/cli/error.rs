//! How a command ends.

use std::process::ExitCode;

use streamloader::{Cause, Error};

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
    pub exit: Exit,
    pub message: String,
}

impl CommandError {
    pub fn usage(message: impl AsRef<str>) -> CommandError {
        CommandError { exit: Exit::BadCommandLine, message: streamloader::printable(message.as_ref()).into_owned() }
    }
}

impl From<Error> for CommandError {
    fn from(error: Error) -> CommandError {
        CommandError { exit: Exit::from(&error), message: error.to_string() }
    }
}
