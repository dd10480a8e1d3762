//! The commands that only talk to the server: `sql`, `status` and `cancel`.

use std::io;

use serde_json::Value;
use streamloader::{LabelState, printable, split_statements};

use super::arguments::{Arguments, Command};
use super::rows::print_rows;
use super::{CommandError, Exit};

fn operands(arguments: &Arguments, what: &str) -> Result<Vec<String>, CommandError> {
    let texts: Option<Vec<String>> =
        arguments.operands.iter().map(|operand| operand.to_str().map(str::to_owned)).collect();
    texts.filter(|texts| !texts.is_empty()).ok_or_else(|| CommandError::usage(format!("give {what}")))
}

pub fn run_sql(arguments: &Arguments) -> Result<(), CommandError> {
    let script = match &operands(arguments, "a statement, or - to read a script from standard input")?[..] {
        [dash] if dash == "-" => io::read_to_string(io::stdin())
            .map_err(|error| CommandError::usage(format!("cannot read the script: {error}")))?,
        [script] => script.clone(),
        _ => return Err(CommandError::usage("give the statements as one quoted argument, separated by semicolons")),
    };
    let statements = split_statements(&script);
    if statements.is_empty() {
        return Err(CommandError::usage("the script holds no statement"));
    }
    let client = arguments.client()?;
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
        print_rows(&rows.columns, &rows.rows)?;
    }
    if arguments.waits && !has_waited {
        log::warn!("--wait follows only LOAD LABEL statements, and there was none");
    }
    Ok(())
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

pub fn show_labels(arguments: &Arguments) -> Result<(), CommandError> {
    let (labels, client) = (operands(arguments, "a label, such as the Label of a load's result")?, arguments.client()?);
    let cancels = arguments.command == Command::Cancel;
    let (mut rows, mut uncancelled) = (Vec::new(), Vec::new());
    for label in &labels {
        let states = if cancels { client.cancel(label)? } else { client.status(label)? };
        if cancels {
            uncancelled.extend(why_not_cancelled(&states).map(|why| format!("{}: {why}", printable(label))));
        }
        rows.extend(states.into_iter().map(|(label, state)| vec![Value::from(label), Value::from(state.to_string())]));
    }
    print_rows(&["Label".to_owned(), "State".to_owned()], &rows)?;
    if uncancelled.is_empty() {
        Ok(())
    } else {
        Err(CommandError { exit: Exit::Failed, message: uncancelled.join("\n") })
    }
}

fn why_not_cancelled(states: &[(String, LabelState)]) -> Option<&'static str> {
    let has = |wanted: &[LabelState]| states.iter().any(|(_, state)| wanted.contains(state));
    let has_committed = has(&[LabelState::Committed, LabelState::Visible]);
    if has(&[LabelState::Running, LabelState::Precommitted]) {
        Some("it is still open; stop the program that is loading it, and try again")
    } else if !has(&[LabelState::Aborted]) {
        Some(if has_committed {
            "it has committed, which cannot be undone"
        } else {
            "the server knows no such label; check --db"
        })
    } else {
        if has_committed {
            log::warn!("the ranges that had committed stay in the table");
        }
        None
    }
}
