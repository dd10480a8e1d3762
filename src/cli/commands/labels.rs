//! `status` and `cancel`: looking up and rolling back loads by label.

use serde_json::Value;
use streamloader::{Client, LabelState, UnfinishedLoad, printable};

use super::client::client;
use crate::cli::error::{CommandError, Exit};
use crate::cli::flags::Arguments;
use crate::cli::output::rows::print_rows;

const A_LABEL: &str = "a label, such as the Label of a load's result";

pub fn status(arguments: &Arguments) -> Result<(), CommandError> {
    if arguments.operands.is_empty() {
        return list_unfinished(arguments);
    }
    let (labels, client) = (arguments.text_operands(A_LABEL)?, client(arguments)?);
    let mut states = Vec::new();
    for label in &labels {
        states.extend(client.status(label)?);
    }
    print_states(states)
}

/// Reads this host's ledgers, and asks no server. `--db` and `--table` narrow the list.
fn list_unfinished(arguments: &Arguments) -> Result<(), CommandError> {
    let config = &arguments.config;
    let Some(state_dir) = &config.state_dir else {
        return Err(CommandError::usage(
            "there is no home directory to look for loads in; give --state-dir, or a label",
        ));
    };
    let is_wanted = |load: &UnfinishedLoad| {
        let names = [(&config.database, &load.database), (&config.table, &load.table)];
        load.problem.is_some() || names.iter().all(|(wanted, name)| wanted.is_empty() || wanted == name)
    };
    let row = |load: UnfinishedLoad| match load.problem {
        Some(problem) => {
            log::warn!("{} cannot be read: {problem}", load.ledger.display());
            [Value::Null, Value::Null, "UNREADABLE".into(), Value::Null, Value::Null, Value::Null].into()
        }
        None => vec![
            load.label.into(),
            format!("{}.{}", load.database, load.table).into(),
            if load.is_running { "RUNNING" } else { "STOPPED" }.into(),
            load.loaded_rows.into(),
            load.directory.into(),
            load.command.into(),
        ],
    };
    let rows: Vec<Vec<Value>> = Client::unfinished_loads(state_dir).into_iter().filter(is_wanted).map(row).collect();
    if rows.is_empty() {
        log::info!("{} records no unfinished load", state_dir.display());
        return Ok(());
    }
    print_rows(&["Label", "Table", "State", "LoadedRows", "Directory", "Command"].map(String::from), &rows)
}

pub fn cancel(arguments: &Arguments) -> Result<(), CommandError> {
    let (labels, client) = (arguments.text_operands(A_LABEL)?, client(arguments)?);
    let (mut states, mut uncancelled) = (Vec::new(), Vec::new());
    for label in &labels {
        let afterwards = client.cancel(label)?;
        uncancelled.extend(why_not_cancelled(&afterwards).map(|why| format!("{}: {why}", printable(label))));
        states.extend(afterwards);
    }
    // The exit code says whether the loads were rolled back, so it stands even if this cannot be written.
    if let Err(failure) = print_states(states) {
        log::warn!("{}", failure.message);
    }
    match uncancelled.is_empty() {
        true => Ok(()),
        false => Err(CommandError { exit: Exit::Failed, message: uncancelled.join("\n") }),
    }
}

fn print_states(states: Vec<(String, LabelState)>) -> Result<(), CommandError> {
    let row = |(label, state): (String, LabelState)| vec![Value::from(label), Value::from(state.to_string())];
    print_rows(&["Label".to_owned(), "State".to_owned()], &states.into_iter().map(row).collect::<Vec<_>>())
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
