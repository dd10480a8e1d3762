//! `sql`: running a script.

use std::io;

use streamloader::split_statements;

use super::client::client;
use crate::cli::error::{CommandError, Exit};
use crate::cli::flags::Arguments;
use crate::cli::output::rows::print_rows;

pub fn run_script(arguments: &Arguments) -> Result<(), CommandError> {
    let script = match &arguments.text_operands("a statement, or - to read a script from standard input")?[..] {
        [dash] if dash == "-" => io::read_to_string(io::stdin())
            .map_err(|error| CommandError::usage(format!("cannot read the script: {error}")))?,
        [script] => script.clone(),
        _ => return Err(CommandError::usage("give the statements as one quoted argument, separated by semicolons")),
    };
    let statements = split_statements(&script);
    if statements.is_empty() {
        return Err(CommandError::usage("the script holds no statement"));
    }
    let client = client(arguments)?;
    let mut sql = client.sql();
    // Statements are named by place, since their text may hold credentials.
    let lines = first_lines(&script, &statements);
    let place = |index: usize| format!("the statement at line {}", lines[index]);
    let failed = |error: streamloader::Error, index: usize, is_running: bool| {
        let CommandError { exit, message } = CommandError::from(error);
        let (exit, rest) =
            if is_running && index > 0 { (Exit::PartlyOrUnknown, "; those before it have run") } else { (exit, "") };
        match statements.len() {
            1 => CommandError { exit, message },
            count => {
                CommandError { exit, message: format!("{} ({} of {count}{rest}): {message}", place(index), index + 1) }
            }
        }
    };
    for (index, statement) in statements.iter().enumerate() {
        sql.check(statement).map_err(|error| failed(error, index, false))?;
    }
    let mut has_waited = false;
    for (index, statement) in statements.iter().enumerate() {
        let mut rows = sql.execute(statement).map_err(|error| failed(error, index, true))?;
        if let Some(ended) = arguments.waits.then(|| sql.await_load(statement)).flatten() {
            (rows, has_waited) = (ended.map_err(|error| failed(error, index, true))?, true);
        }
        if rows.columns.is_empty() {
            log::info!("{} has run", place(index));
        }
        // Exit 1 would say that nothing took effect, and invite the user to run the script again.
        print_rows(&rows.columns, &rows.rows).map_err(|failure| CommandError {
            exit: Exit::PartlyOrUnknown,
            message: format!("{}\nThe script has run up to and including {}.", failure.message, place(index)),
        })?;
    }
    if arguments.waits && !has_waited {
        log::warn!("--wait follows only LOAD LABEL statements, and there was none");
    }
    // What ran before the transaction stays.
    sql.finish().map_err(|error| CommandError { exit: Exit::PartlyOrUnknown, ..error.into() })
}

/// The line on which each statement, a slice of `script`, starts.
fn first_lines(script: &str, statements: &[&str]) -> Vec<usize> {
    let (mut line, mut counted) = (1, 0);
    let line_of = |statement: &&str| {
        let offset = statement.as_ptr().addr() - script.as_ptr().addr();
        line += script[counted..offset].matches('\n').count();
        counted = offset;
        line
    };
    statements.iter().map(line_of).collect()
}
