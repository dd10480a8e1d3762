//! Walking the command line. As in the Go tool, any flag takes one dash or two.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use lexopt::{Arg, Parser};
use streamloader::nearest_name;

use super::arguments::{Arguments, COMMANDS, Command};
use super::flags::{self, COMMON_HEADERS, Flag};
use super::values::Value;
use super::{CommandError, help};

pub fn parse(mut parser: Parser) -> Result<Arguments, CommandError> {
    parser.set_short_equals(false);
    let mut arguments = Arguments::new(parser.bin_name().unwrap_or("streamloader"));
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
        if name == "h" {
            arguments.text_to_print = Some(help::FIRST_SCREEN.to_owned());
            break;
        }
        let typed = format!("{dashes}{name}");
        let flag = find(&name).ok_or_else(|| CommandError::usage(explain_unknown(&typed)))?;
        bare_switch = Some(flag).filter(|flag| flag.is_switch() && attached.is_none());
        let value = match attached {
            Some(value) => value,
            None if flag.is_switch() => "true".into(),
            // An unset shell variable leaves the next flag here, and that one's value would pass for a file.
            None => (parser.value().ok().filter(|value| !is_flag(value)))
                .ok_or_else(|| CommandError::usage(format!("{typed} needs a value, as in {typed}={}", flag.value)))?,
        };
        arguments.typed.add_flag(flag, &value);
        (flag.apply)(&mut arguments, Value(value))
            .map_err(|form| CommandError::usage(format!("{typed} must be {form}")))?;
        if arguments.text_to_print.is_some() {
            break;
        }
    }
    match arguments.text_to_print {
        Some(_) => Ok(arguments),
        None if is_first => Err(CommandError {
            message: format!("no arguments\n\n{}", help::FIRST_SCREEN.trim_end()),
            ..CommandError::usage("")
        }),
        None => arguments.complete(),
    }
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

fn find(name: &str) -> Option<&'static Flag> {
    flags::all().find(|flag| {
        flag.name.replace('_', "-") == name.replace('_', "-")
            || flag.short.is_some_and(|letter| name.chars().eq([letter]))
    })
}

fn is_flag(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    word.starts_with('-') && word.trim_start_matches('-').split('=').next().and_then(find).is_some()
}

fn explain_unknown(typed: &str) -> String {
    // It may be a password, joined to its flag as MySQL takes it.
    if typed.starts_with("-p") {
        return "unknown flag that starts with -p; write -p PASSWORD, or see --help".to_owned();
    }
    if typed.starts_with("-u") && typed.len() > 2 {
        return "unknown flag that starts with -u; write -u NAME, or see --help".to_owned();
    }
    // It may be a script that opens with a comment, and holds credentials.
    if typed.contains([' ', '\n']) {
        return "an argument that starts with a dash is taken for a flag; put a lone -- before it".to_owned();
    }
    let name = typed.trim_start_matches('-');
    let advice = match (nearest_name(name, flags::all().map(|flag| flag.name)), nearest_name(name, COMMON_HEADERS)) {
        (Some(flag), _) => format!("did you mean --{flag}?"),
        (None, Some(header)) => format!("that is a load header, so write -H {header}:VALUE"),
        (None, None) => "see --help".to_owned(),
    };
    format!("unknown flag {typed}; {advice}")
}

fn add_operand(arguments: &mut Arguments, operand: OsString, is_first: bool, after_switch: Option<&Flag>) {
    let is_file = || Path::new(&operand).exists();
    let may_be_command = arguments.command == Command::Load && arguments.operands.is_empty();
    match COMMANDS.iter().find(|(name, _)| operand == *name) {
        Some((_, command)) if may_be_command && (is_first || !is_file()) => arguments.command = *command,
        _ => {
            if let Some(switch) = after_switch.filter(|_| Value(operand.clone()).boolean().is_ok() && !is_file()) {
                let (name, word) = (switch.name, operand.display());
                arguments.warnings.push(format!("'{word}' after --{name} is taken as a file; write --{name}={word}"));
            }
            arguments.operands.push(operand);
        }
    }
}
