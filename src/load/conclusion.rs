//! Saying truthfully what a load has left in the table.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use super::check::ratio::is_judged_so_far;
use super::files::is_covered;
use super::findings::Findings;
use super::replacer::Aftermath;
use super::report::{Error, Report, Shortfall};
use super::settings::{Commit, Settings};
use crate::ledger::{History, Ledger, RangeState, Tally, Totals};
use crate::plan::{Catalog, Span};
use crate::problem::{Cause, Problem};
use crate::sort::sort_by_key;
use crate::sync::Locked;

/// As much of a load as has come about. Its report is made from this, however far it got.
#[derive(Default)]
pub struct RunState<'a> {
    pub catalog: Option<Catalog<'a>>,
    pub ledger: Option<Ledger>,
    pub findings: Mutex<Findings>,
    /// What a feed had loaded before this run, and the files that this run has loaded from.
    pub before: Totals,
    pub fed_files: Vec<String>,
    /// Set if a load has failed whose ranges went into a staging table.
    pub aftermath: Option<Aftermath>,
}

impl RunState<'_> {
    /// Notes the files of a feed's batch, before the next takes its place.
    pub fn list_files(&mut self) {
        self.fed_files
            .extend(self.catalog.take().into_iter().flat_map(|catalog| catalog.sources).map(|source| source.name));
    }
}

pub fn conclude(
    settings: &Settings,
    state: RunState<'_>,
    result: Result<(), Problem>,
    elapsed: Duration,
) -> Result<Report, Error> {
    let (findings, blank) = (state.findings.locked(), History::default());
    let locked = state.ledger.as_ref().map(Ledger::history);
    let history = locked.as_deref().unwrap_or(&blank);
    let mut report = Report { elapsed, ..totals(history, &state.before, &findings) };
    let mut listed = HashSet::new();
    let names = state.catalog.iter().flat_map(|catalog| &catalog.sources).map(|source| &source.name);
    report.files = state.fed_files.iter().filter(|name| listed.insert(*name)).chain(names).cloned().collect();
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
    let has_more = settings.config.feed || !(history.is_finished || findings.is_through);
    let is_unchanged =
        || settings.config.feed || state.catalog.as_ref().is_some_and(|catalog| has_its_files(catalog, history));
    let is_ours = !history.is_handed_over && !history.is_superseded && !findings.is_ledger_lost;
    let resumable = is_on_disk && is_ours && has_more && !findings.has_own_remedy && is_unchanged();
    if let Some(Aftermath { may_have_replaced, is_resumable, note }) = &state.aftermath {
        let failed_rows = report.failed_rows.saturating_add(report.loaded_rows);
        let report = Report { loaded_rows: 0, sent_rows: 0, failed_rows, ..report };
        let shortfall =
            Box::new(Shortfall { problem: problem.and(note), report, resumable: resumable && *is_resumable });
        return Err(if *may_have_replaced { Error::Unknown(shortfall) } else { Error::NothingLoaded(shortfall) });
    }
    if let Some(catalog) = &state.catalog {
        if problem.cause == Cause::Data && !findings.problems.is_empty() && is_judged_so_far(settings, catalog) {
            let counts = history.totals().tally.counts;
            let (bad, all) = (counts.filtered, counts.total.saturating_sub(counts.unselected));
            problem = problem.and(format!("bad records in all that was loaded before: {bad} of {all}"));
        }
        for line in account(catalog, history, resumable, is_on_disk) {
            if !problem.message.contains(&line) {
                problem = problem.and(line);
            }
        }
    }
    let shortfall = Box::new(Shortfall { problem, report, resumable });
    Err(if findings.is_ledger_lost || history.in_doubt().next().is_some() {
        Error::Unknown(shortfall)
    } else if history.has_loaded() || findings.is_short_of_files {
        Error::PartlyLoaded(shortfall)
    } else {
        Error::NothingLoaded(shortfall)
    })
}

/// Whether each file is as it was, or has gone after all of it was loaded.
fn has_its_files(catalog: &Catalog<'_>, history: &History) -> bool {
    let Some(batch) = &history.batch else { return false };
    let loaded = history.pieces_by_source(|number| history.is_complete(number));
    catalog.sources.iter().zip(&batch.files).zip(loaded).all(|((source, id), pieces)| {
        source.check_unchanged().is_ok() || (source.is_removed() && is_covered(&history.files[id], &pieces))
    })
}

fn totals(history: &History, before: &Totals, findings: &Findings) -> Report {
    // A server can claim any count.
    let add = |sum: &mut u64, count: u64| *sum = sum.saturating_add(count);
    let now = history.totals();
    let since = |count: fn(&Tally) -> u64| count(&now.tally).saturating_sub(count(&before.tally));
    let mut report = Report {
        total_rows: since(|tally| tally.counts.total),
        loaded_rows: since(|tally| tally.counts.loaded),
        filtered_rows: since(|tally| tally.counts.filtered),
        unselected_rows: since(|tally| tally.counts.unselected),
        bytes: since(|tally| tally.bytes),
        ranges: now.ranges - before.ranges,
        estimated: now.estimated_ranges > before.estimated_ranges,
        sent_rows: findings.sent_rows,
        rounded_values: findings.rounded_values,
        warnings: findings.warnings.clone(),
        ..Report::default()
    };
    for (range, records) in findings.records.iter().filter(|(range, _)| !history.is_complete(**range)) {
        add(&mut report.total_rows, *records);
        let checked = findings.checked.get(range);
        report.failed_rows += checked.map_or(*records, |checked| checked.stopping);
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
        if resumable && history.ranges.values().any(|known| matches!(known.standing, RangeState::Intended(_))) {
            let choice =
                "if a resume cannot settle that, look in the table and add --in-doubt resend or --in-doubt skip";
            lines.push(choice.to_owned());
        }
    }
    let loaded = merged(history);
    if !resumable && history.has_loaded() && !loaded.is_empty() {
        lines.push(format!("in the table: {}", list(loaded)));
    }
    if !is_on_disk && history.has_effect() {
        lines.push("this load has no ledger on disk, so it cannot be resumed".to_owned());
    }
    lines
}

/// The completed ranges, with neighbours joined.
fn merged(history: &History) -> Vec<Span> {
    let is_given_up = |number: &u64| history.cuts.get(number).is_some_and(Vec::is_empty);
    let complete = history.complete().filter(|(number, ..)| !is_given_up(number)).map(|(_, span, _)| span);
    let mut runs: Vec<Span> = history.earlier_span.into_iter().chain(complete).collect();
    sort_by_key(&mut runs, |span| (span.first.source, span.first.offset));
    runs.dedup_by(|next, run| {
        let follows = (run.last.source, run.last.offset + 1) == (next.first.source, next.first.offset);
        run.last = if follows { next.last } else { run.last };
        follows
    });
    runs
}
