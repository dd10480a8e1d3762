//! Bringing a ledger's files up to date with the disk, or refusing to go on with them.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::judge::Judge;
use super::names::is_named_after;
use super::newcomers::Newcomer;
use super::recognise::{Recognised, recognise};
use super::record::{is_covered, stamp_of};
use crate::input::{Interrupt, Source};
use crate::ledger::{History, Known, Ledger, Moment, RangeState, RecordedFile, RecordedPiece, SeenFile};
use crate::load::settings::Settings;
use crate::plan::Span;
use crate::problem::{Cause, Problem, printable};
use crate::warnings::warn;

/// No gateway holds a request back for longer.
const ARRIVES_WITHIN: Duration = Duration::from_secs(10 * 60);

/// What the sources hold beyond the ledger's batches.
#[derive(Default)]
pub struct Refreshed {
    pub new: Vec<Newcomer>,
    /// Known files that may hold more records.
    pub longer: Vec<RecordedFile>,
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

/// For a feed that has no ledger yet, and so knows only which files are `waiting`.
pub fn first_look(
    waiting: &[SeenFile],
    found: Vec<Source<'static>>,
    settings: &Settings,
    interrupt: &Interrupt,
) -> Result<Refreshed, Problem> {
    let mut history = History::default();
    history.waiting = waiting.to_vec();
    let Recognised { new, .. } = recognise(&judge_of(&history, settings, interrupt), &found)?;
    refuse_excluded(&new, &[], settings).map(|()| Refreshed { new, longer: Vec::new() })
}

fn judge_of<'a>(history: &'a History, settings: &'a Settings, interrupt: &'a Interrupt) -> Judge<'a> {
    let (decoding, has_filename_column) = (settings.decoding, settings.stated.filename_column.is_some());
    Judge {
        history,
        pieces: HashMap::new(),
        decoding,
        search: &settings.search,
        interrupt,
        is_feed: true,
        has_filename_column,
    }
}

/// A load needs the files of its open batch as they were. A feed takes what it can, and leaves the
/// rest to its next batch.
pub fn refresh(
    ledger: &Ledger,
    found: Vec<Source<'static>>,
    is_feed: bool,
    settings: &Settings,
    interrupt: &Interrupt,
) -> Result<Refreshed, Problem> {
    let history = ledger.history();
    let in_batch: &[u64] = history.batch.as_ref().map_or(&[], |batch| &batch.files);
    let by_file = |pieces: Vec<Vec<RecordedPiece>>| in_batch.iter().copied().zip(pieces).collect::<HashMap<_, _>>();
    let is_refused = |number: u64| history.ranges[&number].standing == RangeState::NotCommitted { may_arrive: false };
    let pieces =
        by_file(history.pieces_by_source(|number| history.is_fixed(number) && !(is_feed && is_refused(number))));
    let judge = Judge { pieces, is_feed, ..judge_of(&history, settings, interrupt) };
    let Recognised { mut changed, missing, unlisted, new } = recognise(&judge, &found)?;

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
            None if !judge.has_records(file)
                && new.iter().any(|new| new.is_rotated && is_made_from(&new.source, file)) => {}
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
    // Once the files are updated, nothing else shows what was rotated, or leads to it outside the sources.
    let rotated = new.iter().filter(|file| file.is_rotated);
    let rotated =
        rotated.filter_map(|file| Some(SeenFile { is_rotated: true, ..SeenFile::of(&file.source, file.is_outside)? }));
    let mut waiting = history.waiting.clone();
    waiting.extend(rotated.filter(|file| !history.waiting.iter().any(|known| known.path == file.path)));
    drop(history);

    ledger.update_waiting(waiting)?;
    given_up.into_iter().try_for_each(|(number, span)| ledger.give_up(number, span))?;
    // A finished load needs no writable ledger to say that it is finished.
    ledger
        .update_files(changed.into_values().collect())
        .or_else(|problem| if is_feed { Err(problem) } else { Ok(()) })?;
    let is_longer = |file: &&RecordedFile| {
        file.end.is_some() && file.gone_since.is_none() && (file.is_outside || !unlisted.contains(&file.id))
    };
    let longer: Vec<RecordedFile> = ledger.history().files.values().filter(is_longer).cloned().collect();
    refuse_excluded(&new, &longer, settings).map(|()| Refreshed { new, longer })
}

fn is_made_from(source: &Source<'_>, file: &RecordedFile) -> bool {
    source.path().is_some_and(|path| is_named_after(path, file.path.as_path()))
}

/// Records that rotation took to an excluded name may be neither loaded nor lost.
fn refuse_excluded(new: &[Newcomer], longer: &[RecordedFile], settings: &Settings) -> Result<(), Problem> {
    let new = new.iter().filter(|file| file.is_outside && file.source.size() != Some(0)).map(|file| &file.source.name);
    let mut outside = new.chain(longer.iter().filter(|file| file.is_outside).map(|file| &file.name));
    outside.find(|name| settings.search.excludes_neighbour(name)).map_or(Ok(()), |name| {
        Err(Cause::Ledger.says(format!(
            "{}: it was rotated out of the sources with records that are not loaded, and --exclude names it; \
             drop that --exclude to load them, or move the file away to do without them",
            printable(name)
        )))
    })
}

/// Of a range that is not complete: whether a request with its records may yet commit.
pub fn may_arrive(known: &Known) -> bool {
    match known.standing {
        RangeState::NotCommitted { may_arrive } => may_arrive && !known.at.is_older_than(ARRIVES_WITHIN),
        _ => true,
    }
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
        if may_arrive(known) {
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
        format!(
            "{what}; if it was rotated, add the rotated file to the sources. \
             To load all that it holds now as a new file, rename it, or move it away for one run"
        ),
    )
}
