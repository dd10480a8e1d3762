//! Bringing a ledger's files up to date with the disk, or refusing to go on with them.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::judge::Judge;
use super::recognise::{Recognised, recognise};
use super::record::{is_covered, stamp_of};
use crate::input::{Decoding, Interrupt, Source};
use crate::ledger::{History, Ledger, Moment, RangeState, RecordedFile, RecordedPiece};
use crate::plan::Span;
use crate::problem::{Cause, Problem, printable};
use crate::warnings::warn;

/// No gateway holds a request back for longer.
const ARRIVES_WITHIN: Duration = Duration::from_secs(10 * 60);

/// What the sources hold beyond the ledger's batches.
#[derive(Default)]
pub struct Refreshed {
    pub new: Vec<Source<'static>>,
    /// Known files that may hold more records.
    pub longer: Vec<RecordedFile>,
    /// New files that may be a known one in the middle of its rotation.
    pub copies: Vec<Source<'static>>,
}

pub fn cannot_continue(what: impl std::fmt::Display) -> Problem {
    Cause::Ledger.says(format!(
        "this load cannot be continued, because {what} since it began; \
         undo that, or remove its rows from the table and pass --restart"
    ))
}

/// Whether the sources are exactly the recorded files, untouched.
pub fn is_just(found: &[Source<'_>], history: &History) -> bool {
    let recorded: HashMap<_, _> = history.files.values().map(|file| (file.path.as_path(), stamp_of(file))).collect();
    let is_recorded = |source: &Source<'_>| Some(*recorded.get(source.path()?)? == source.stamp()?.0);
    found.len() == recorded.len() && found.iter().all(|source| is_recorded(source) == Some(true))
}

/// A load needs the files of its open batch as they were. A feed takes what it can, and leaves the
/// rest to its next batch.
pub fn refresh(
    ledger: &Ledger,
    found: Vec<Source<'static>>,
    is_feed: bool,
    decoding: Decoding,
    interrupt: &Interrupt,
) -> Result<Refreshed, Problem> {
    let history = ledger.history();
    let in_batch: &[u64] = history.batch.as_ref().map_or(&[], |batch| &batch.files);
    let by_file = |pieces: Vec<Vec<RecordedPiece>>| in_batch.iter().copied().zip(pieces).collect::<HashMap<_, _>>();
    let is_refused = |number: u64| history.ranges[&number].standing == RangeState::NotCommitted { may_arrive: false };
    let pieces =
        by_file(history.pieces_by_source(|number| history.is_fixed(number) && !(is_feed && is_refused(number))));
    let judge = Judge { history: &history, pieces, decoding, interrupt, is_feed };
    let Recognised { mut changed, missing, unlisted, new, copies } = recognise(&judge, &found)?;

    let mut unfinished = by_file(history.pieces_by_source(|number| history.is_complete(number)));
    unfinished.retain(|id, pieces| !is_covered(&history.files[id], pieces));
    let has_changed =
        |file: &RecordedFile, how: &str| cannot_continue(format!("the file {} has {how}", printable(&file.name)));
    for (id, holder) in &missing {
        let (file, is_unfinished) = (&history.files[id], unfinished.contains_key(id));
        match holder {
            Some(holder) if is_feed && judge.has_records(file) => return Err(rewritten(file, holder)),
            Some(_) if !is_feed && (is_unfinished || judge.has_records(file)) => {
                return Err(has_changed(file, "changed"));
            }
            None if !is_feed && is_unfinished => {
                return Err(has_changed(file, if file.path.as_path().exists() { "changed" } else { "gone" }));
            }
            None if is_unfinished || file.end.is_some() => {
                warn!("{} has gone before all of it was loaded", printable(&file.name));
            }
            _ => {}
        }
        let end = if is_unfinished { Some(0) } else { file.end };
        changed.insert(*id, RecordedFile { gone_since: Some(Moment::now()), end, ..file.clone() });
    }

    let mut given_up = Vec::new();
    if is_feed {
        given_up =
            unsendable(&history, &changed.keys().copied().collect(), &missing.iter().map(|(id, _)| *id).collect())?;
        // What is left goes into one batch with what has come since, in the order of arrival.
        if history.batch.as_ref().is_some_and(|batch| batch.is_feed)
            || unfinished.keys().any(|id| changed.contains_key(id))
        {
            for id in unfinished.keys() {
                changed.entry(*id).or_insert_with(|| history.files[id].clone()).end = Some(0);
            }
        }
    } else if let Some(file) =
        changed.values().find(|now| unfinished.contains_key(&now.id) && now.size != history.files[&now.id].size)
    {
        return Err(has_changed(file, "changed"));
    }
    drop(history);

    given_up.into_iter().try_for_each(|(number, span)| ledger.give_up(number, span))?;
    // A finished load needs no writable ledger to say that it is finished.
    ledger
        .update_files(changed.into_values().collect())
        .or_else(|problem| if is_feed { Err(problem) } else { Ok(()) })?;
    let is_longer = |file: &&RecordedFile| {
        file.end.is_some() && file.gone_since.is_none() && (file.is_outside || !unlisted.contains(&file.id))
    };
    Ok(Refreshed { new, longer: ledger.history().files.values().filter(is_longer).cloned().collect(), copies })
}

/// The ranges of a feed that did not commit, and whose records may no longer be as they were cut.
fn unsendable(history: &History, changed: &HashSet<u64>, gone: &HashSet<u64>) -> Result<Vec<(u64, Span)>, Problem> {
    let mut ranges = Vec::new();
    for (&number, known) in
        history.ranges.iter().filter(|(number, _)| history.is_fixed(**number) && !history.is_complete(**number))
    {
        let ids = history.cuts[&number].iter().filter_map(|piece| Some(history.batch.as_ref()?.files[piece.source]));
        let is_refused = known.standing == RangeState::NotCommitted { may_arrive: false };
        let Some(id) = ids.into_iter().find(|id| if is_refused { changed } else { gone }.contains(id)) else {
            continue;
        };
        let is_over =
            matches!(known.standing, RangeState::NotCommitted { .. }) && known.at.is_older_than(ARRIVES_WITHIN);
        if !is_refused && !is_over {
            return Err(Cause::Ledger.says(format!(
                "{} has gone while a request with its records may still reach the server; \
                 put it back, or run this again in ten minutes",
                printable(&history.files[&id].name)
            )));
        }
        ranges.push((number, known.span));
    }
    Ok(ranges)
}

fn rewritten(file: &RecordedFile, now: &Source<'_>) -> Problem {
    let is_truncated = now.stamp().is_some_and(|(stamp, inode)| Some(inode) == file.inode && stamp.size < file.size);
    let what = match is_truncated {
        true => "it was truncated in place, so lines written just before that may be lost",
        false => "it was rewritten, and no longer holds what was loaded from it",
    };
    now.problem(
        Cause::Ledger,
        format!("{what}; to load all that it holds now as a new file, rename it, or move it away for one run"),
    )
}
