//! Walking the command line. As in the Go tool, any flag takes one dash or two.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use lexopt::{Arg, Parser};

use super::arguments::{Arguments, Document};
use super::command::Command;
use super::flag::Flag;
use super::mistakes::{explain_misplaced, explain_unknown};
use super::values::Value;
use super::{reference, table};
use crate::cli::error::{CommandError, Exit};

/// What a command line asks for.
pub enum Invocation {
    Print(String),
    Run(Box<Arguments>),
}

pub fn parse(mut parser: Parser) -> Result<Invocation, CommandError> {
    parser.set_short_equals(false);
    let mut arguments = Arguments::new(parser.bin_name().unwrap_or("streamloader"));
    let mut given: Vec<&Flag> = Vec::new();
    let mut is_first = true;
    let mut bare_switch = None;
    while let Some(argument) = parser.next().map_err(|error| CommandError::usage(error.to_string()))? {
        let (dashes, (name, attached)) = match argument {
            Arg::Value(operand) if is_first && operand == "help" => ("", ("help".to_owned(), None)),
            Arg::Value(operand) => {
                add_operand(&mut arguments, operand, std::mem::take(&mut is_first), bare_switch.take());
                continue;
            }
            Arg::Long(name) => ("--", (name.to_owned(), parser.optional_value())),
            Arg::Short(letter) => ("-", after_one_dash(letter, parser.optional_value())),
        };
        is_first = false;
        let typed = format!("{dashes}{name}");
        let flag = table::find(&name).ok_or_else(|| CommandError::usage(explain_unknown(&typed)))?;
        bare_switch = Some(flag).filter(|flag| flag.is_switch() && attached.is_none());
        let value = match attached {
            Some(value) => value,
            None if flag.is_switch() => "true".into(),
            // In `--label $UNSET --db shop`, the next flag would become the label, and `shop` a file.
            None => (parser.value().ok().filter(|value| !is_flag(value)))
                .ok_or_else(|| CommandError::usage(format!("{typed} needs a value, as in {typed}={}", flag.value)))?,
        };
        given.push(flag);
        arguments.typed.add_flag(flag.name, flag.short, flag.is_switch(), &value);
        (flag.apply)(&mut arguments, Value(value))
            .map_err(|form| CommandError::usage(format!("{typed} must be {form}")))?;
        if let Some(document) = arguments.document {
            let document = if name == "h" { Document::ShortHelp } else { document };
            // The command may follow, as in `help sql`.
            let command = parser.value().ok().and_then(|word| Command::from_word(&word));
            return Ok(Invocation::Print(reference::render(document, command.unwrap_or(arguments.command))));
        }
    }
    if is_first {
        let message = format!("no arguments\n\n{}", reference::FIRST_SCREEN.trim_end());
        return Err(CommandError { exit: Exit::BadCommandLine, message });
    }
    // Flags may come before the command's name, so they can only be judged now.
    if let Some(flag) = given.iter().find(|flag| !flag.belongs_to(arguments.command)) {
        return Err(CommandError::usage(explain_misplaced(flag, arguments.command)));
    }
    Ok(Invocation::Run(Box::new(arguments.complete()?)))
}

/// The name and value in `-name=value`. Only `-H` takes its value with no equals sign, as in curl.
fn after_one_dash(letter: char, rest: Option<OsString>) -> (String, Option<OsString>) {
    if letter == 'H' && rest.as_ref().is_some_and(|rest| !rest.as_encoded_bytes().starts_with(b"=")) {
        return (letter.to_string(), rest);
    }
    let mut long = OsString::from(format!("--{letter}"));
    long.push(rest.unwrap_or_default());
    let mut parser = Parser::from_args([long]);
    match parser.next() {
        Ok(Some(Arg::Long(name))) => (name.to_owned(), parser.optional_value()),
        _ => (letter.to_string(), None),
    }
}

fn is_flag(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    word.starts_with('-') && word.trim_start_matches('-').split('=').next().and_then(table::find).is_some()
}

/// A command's name counts as the first operand, but after a flag a file of that name wins.
fn add_operand(arguments: &mut Arguments, operand: OsString, is_first: bool, after_switch: Option<&Flag>) {
    let is_file = || Path::new(&operand).exists();
    let may_be_command = arguments.command == Command::Load && arguments.operands.is_empty();
    match Command::from_word(&operand) {
        Some(command) if may_be_command && (is_first || !is_file()) => arguments.command = command,
        _ => {
            if let Some(switch) = after_switch.filter(|_| Value(operand.clone()).boolean().is_ok() && !is_file()) {
                let (name, word) = (switch.name, operand.display());
                arguments.warnings.push(format!("'{word}' after --{name} is taken as a file; write --{name}={word}"));
            }
            arguments.operands.push(operand);
        }
    }
}
