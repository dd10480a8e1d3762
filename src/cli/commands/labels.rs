//! `status` and `cancel`: looking up and rolling back loads by label.

use serde_json::Value;
use streamloader::{LabelState, printable};

use super::client::client;
use crate::cli::error::{CommandError, Exit};
use crate::cli::flags::Arguments;
use crate::cli::output::rows::print_rows;

const A_LABEL: &str = "a label, such as the Label of a load's result";

pub fn status(arguments: &Arguments) -> Result<(), CommandError> {
    let (labels, client) = (arguments.text_operands(A_LABEL)?, client(arguments)?);
    let mut states = Vec::new();
    for label in &labels {
        states.extend(client.status(label)?);
    }
    print_states(states)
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
