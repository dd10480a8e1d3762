//! What the server remembers about a chosen label, where the ledger alone cannot say.

use super::commit::settle::range_label;
use super::settings::Settings;
use crate::ledger::Ledger;
use crate::problem::{Cause, Problem};
use crate::server::{LabelState, Session, connect};

/// Ranges commit roughly in order, so none lies beyond a gap this much wider than the workers.
const GAP_BEYOND_WORKERS: usize = 16;

/// `None` if no frontend can be asked.
fn is_finished(label: &str, settings: &Settings, session: &mut Session) -> Result<Option<bool>, Problem> {
    let state = connect(session, settings.config.retry, |session| match session.label_state(label) {
        Err(_) if !session.cluster.may_have_frontend() => Ok(None),
        state => state.map(Some),
    })?;
    Ok(state.map(|state| matches!(state, LabelState::Committed | LabelState::Visible)))
}

/// Why a labelled load cannot start again: the server would refuse its labels, by when its ledger would be gone.
pub fn obstacle_to_restart(
    old: &Ledger,
    settings: &Settings,
    session: &mut Session,
) -> Result<Option<Problem>, Problem> {
    let history = old.history();
    let open = history.ranges.iter().filter(|(_, known)| known.standing.is_in_doubt()).map(|(number, _)| *number);
    // Servers forget the oldest labels first.
    let numbers: Vec<u64> = history.witness.map(|last| last.range).into_iter().chain(open).collect();
    drop(history);
    for number in numbers {
        let label = range_label(&old.header.id, number);
        let why = match is_finished(&label, settings, session)? {
            Some(false) => continue,
            Some(true) => format!("the label {label} has already been loaded, and --restart does not free it"),
            None => format!("the label {label} may have been loaded, which only a frontend in --url can tell"),
        };
        let advice =
            "The ledger is kept: if the table has been emptied choose another --label, and otherwise pass --resume";
        return Ok(Some(Cause::Ledger.says(format!("{why}. {advice}"))));
    }
    Ok(None)
}

/// Says which of this load's labels the server has finished, although no ledger knows of them.
pub fn describe_taken(id: &str, settings: &Settings, session: &mut Session) -> String {
    let (mut taken, mut gap) = (Vec::new(), 0);
    let step = settings.config.shard.map_or(1, |shard| shard.count);
    let mut number = settings.config.shard.map_or(0, |shard| shard.index);
    while gap < settings.config.workers + GAP_BEYOND_WORKERS {
        match is_finished(&range_label(id, number), settings, session) {
            Ok(Some(true)) => {
                taken.push(number);
                gap = 0;
            }
            Ok(Some(false)) => gap += 1,
            _ => break,
        }
        number = number.saturating_add(step);
    }
    let runs = taken.chunk_by(|before, next| before + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{} to {}", range_label(id, *first), range_label(id, *last)),
        _ => range_label(id, run[0]),
    });
    let known = match taken.is_empty() {
        true => "with a frontend in --url, the labels that are in can be listed".to_owned(),
        false => format!("the server has finished: {}", runs.collect::<Vec<_>>().join(", ")),
    };
    format!(
        "{known}\nIf those are this load's, its ledger is lost: name the --state-dir that holds it, or remove its rows \
         from the table first, since another --label would double them. If they are another load's, choose another --label"
    )
}
