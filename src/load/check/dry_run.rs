//! Checking the whole input against the table, with nothing sent.

use super::precheck::{FAULTS_SHOWN, filtered_max};
use crate::format::{Casts, FormatErrorKind};
use crate::load::dispatch::screen;
use crate::load::job::Job;
use crate::load::report::PlannedRange;
use crate::load::settings::Commit;
use crate::load::upload::diagnosis::ratio_advice;
use crate::plan::Range;
use crate::problem::{Cause, Problem};
use crate::sync::Locked;

/// A range as a dry run found it.
pub struct Checked {
    pub planned: PlannedRange,
    /// Records that a load would filter.
    pub filtered: u64,
    /// Records with a value that the server would turn into NULL.
    pub altered: u64,
    pub first_faults: Vec<String>,
}

pub fn check(job: &Job<'_>, range: &Range) -> Result<(), Problem> {
    let casts = job.inspector.casts(&range.dialect.shape);
    let is_strict = casts.as_ref().is_some_and(|casts| casts.strict);
    // Only a record that the server would filter can be set aside, so that the reading goes on.
    let casts = casts.map(|casts| Casts { strict: true, ..casts });
    let (mut altered, mut first_faults) = (0, Vec::new());
    let counted = screen(job, range, casts.as_ref(), &mut |bad| {
        let mut flaw = bad.flaw.clone();
        if let FormatErrorKind::Uncastable { strict, .. } = &mut flaw {
            *strict = is_strict;
            altered += u64::from(!is_strict);
        }
        if first_faults.len() < FAULTS_SHOWN {
            first_faults.push(job.catalog.describe_flaw(bad.source, bad.line, &flaw));
        }
    });
    let counted = counted.map_err(|problem| match problem.cause {
        Cause::Data => Cause::Data.says([&first_faults[..], &[problem.message]].concat().join("\n")),
        _ => problem,
    })?;
    job.meter.add(range.weight, 0);
    let place = job.catalog.describe(range.span());
    if range.dialect.shape.is_whole() {
        log::warn!("{place} goes to the server whole, so its records are neither checked nor counted");
    }
    let planned = PlannedRange { range: range.number, place, records: counted.records(), bytes: range.bytes };
    let checked = Checked { planned, filtered: counted.bad - altered, altered, first_faults };
    job.findings.locked().checked.insert(range.number, checked);
    Ok(())
}

/// Fails if a load of the ranges checked would fail, or would alter a value.
pub fn verdict(job: &Job<'_>) -> Result<(), Problem> {
    let findings = job.findings.locked();
    let ranges = || findings.checked.values();
    let sum = |count: fn(&Checked) -> u64| ranges().map(count).sum::<u64>();
    let (records, filtered, altered) =
        (sum(|range| range.planned.records), sum(|range| range.filtered), sum(|range| range.altered));
    let is_over = |filtered: u64, records: u64| filtered > filtered_max(job.settings.max_filter_ratio, records);
    let has_too_many = match job.settings.commit == Commit::Staged {
        true => is_over(filtered, records),
        false => ranges().any(|range| is_over(range.filtered, range.planned.records)),
    };
    let mut lines: Vec<String> = ranges().flat_map(|range| range.first_faults.clone()).take(2 * FAULTS_SHOWN).collect();
    if !has_too_many && altered == 0 {
        lines.iter().for_each(|fault| log::warn!("would be filtered: {fault}"));
        return Ok(());
    }
    let advice = if has_too_many { format!("; {}", ratio_advice(job)) } else { String::new() };
    lines.push(format!("bad records: {} of {records}{advice}", filtered + altered));
    Err(Cause::Data.says(lines.join("\n")))
}
