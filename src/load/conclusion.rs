//! Saying truthfully what a load has left in the table.

use std::sync::Mutex;
use std::time::Duration;

use super::findings::Findings;
use super::report::{Error, Report, Shortfall};
use super::settings::{Commit, Settings};
use crate::ledger::{History, Ledger};
use crate::plan::{Catalog, Span};
use crate::problem::{Cause, Problem};
use crate::sync::Locked;

/// As much of a load as has come about. Its report is made from this, however far it got.
#[derive(Default)]
pub struct RunState<'a> {
    pub catalog: Option<Catalog<'a>>,
    pub ledger: Option<Ledger>,
    pub findings: Mutex<Findings>,
    /// Set if another run may have loaded anything, but its ledger is locked or damaged.
    pub is_ledger_lost: bool,
    /// Set once every range has been dealt with.
    pub is_through: bool,
}

pub fn conclude(
    settings: &Settings,
    state: RunState<'_>,
    result: Result<(), Problem>,
    elapsed: Duration,
) -> Result<Report, Error> {
    let history = state.ledger.as_ref().map(|ledger| ledger.history().clone()).unwrap_or_default();
    let mut report = Report { elapsed, ..totals(&history, &state.findings.locked()) };
    report.files =
        state.catalog.iter().flat_map(|catalog| &catalog.sources).map(|source| source.name.clone()).collect();
    if let Some(ledger) = &state.ledger {
        report.server = Some(ledger.header.server);
        report.label =
            Some(ledger.header.id.clone()).filter(|_| settings.commit != Commit::Grouped && !settings.config.dry_run);
    }
    let Err(mut problem) = result else { return Ok(report) };
    if problem.cause == Cause::Settings && !history.has_effect() {
        return Err(Error::Config(problem));
    }

    let is_on_disk = state.ledger.as_ref().is_some_and(|ledger| ledger.is_on_disk());
    let is_unchanged = state.catalog.as_ref().is_some_and(|catalog| catalog.check_unchanged().is_ok());
    let resumable = is_on_disk && is_unchanged && !history.is_handed_over && !state.is_through;
    if let Some(catalog) = &state.catalog {
        for line in account(catalog, &history, resumable, is_on_disk) {
            if !problem.message.contains(&line) {
                problem = problem.and(line);
            }
        }
    }
    let shortfall = Box::new(Shortfall { problem, report, resumable });
    Err(if state.is_ledger_lost || history.in_doubt().next().is_some() {
        Error::Unknown(shortfall)
    } else if history.has_loaded() {
        Error::PartlyLoaded(shortfall)
    } else {
        Error::NothingLoaded(shortfall)
    })
}

fn totals(history: &History, findings: &Findings) -> Report {
    // A server can claim any count.
    let add = |sum: &mut u64, count: u64| *sum = sum.saturating_add(count);
    let mut report = Report::default();
    for (_, _, tally) in history.complete() {
        add(&mut report.total_rows, tally.counts.total);
        add(&mut report.loaded_rows, tally.counts.loaded);
        add(&mut report.filtered_rows, tally.counts.filtered);
        add(&mut report.unselected_rows, tally.counts.unselected);
        add(&mut report.bytes, tally.bytes);
        report.ranges += 1;
        report.estimated |= tally.estimated;
    }
    for (range, records) in findings.records.iter().filter(|(range, _)| !history.is_complete(**range)) {
        add(&mut report.total_rows, *records);
        let checked = findings.checked.get(range);
        report.failed_rows += checked.map_or(*records, |checked| checked.altered);
        add(&mut report.filtered_rows, checked.map_or(0, |checked| checked.filtered));
    }
    report.requests = findings.requests.values().cloned().collect();
    report.plan = findings.checked.values().map(|checked| checked.planned.clone()).collect();
    report
}

/// Which records are in doubt or miscounted and, if no resume can use that, which are in.
fn account(catalog: &Catalog<'_>, history: &History, resumable: bool, is_on_disk: bool) -> Vec<String> {
    let list = |spans: Vec<Span>| spans.into_iter().map(|span| catalog.describe(span)).collect::<Vec<_>>().join("; ");
    let mut lines: Vec<String> = history
        .complete()
        .filter_map(|(_, span, tally)| Some(format!("{}: {}", catalog.describe(span), tally.discrepancy.as_ref()?)))
        .collect();
    if !lines.is_empty() {
        lines
            .push("those records have committed and are never sent again; compare the table with the input".to_owned());
    }
    let in_doubt: Vec<Span> = history.in_doubt().collect();
    if !in_doubt.is_empty() {
        lines.push(format!("in doubt, since they may or may not have committed: {}", list(in_doubt)));
        if resumable {
            let choice =
                "if a resume cannot settle that, look in the table and add --in-doubt resend or --in-doubt skip";
            lines.push(choice.to_owned());
        }
    }
    if !resumable && history.has_loaded() {
        lines.push(format!("in the table: {}", list(merged(history))));
    }
    if !is_on_disk && history.has_effect() {
        lines.push("this load has no ledger on disk, so it cannot be resumed".to_owned());
    }
    lines
}

/// The completed ranges, with neighbours joined.
fn merged(history: &History) -> Vec<Span> {
    let mut runs: Vec<(u64, Span)> = Vec::new();
    for (number, span, _) in history.complete() {
        match runs.last_mut() {
            Some((last, run)) if *last + 1 == number => (*last, run.last) = (number, span.last),
            _ => runs.push((number, span)),
        }
    }
    runs.into_iter().map(|(_, span)| span).collect()
}
