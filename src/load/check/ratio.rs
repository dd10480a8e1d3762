//! `max_filter_ratio`: how many bad records a range may have.

use super::precheck::RecordCounts;
use crate::load::settings::{Commit, Settings};
use crate::plan::{Catalog, Range};
use crate::problem::{Cause, Problem};

/// How many of `records` a ratio lets be filtered.
pub fn filtered_max(ratio: f64, records: u64) -> u64 {
    // The nudge keeps 0.29 of 100 from being 28.
    (ratio * records as f64 * (1.0 + 1e-12)) as u64
}

/// Whether the ratio covers all that has been loaded. The ranges of a feed or a pipe can be a single
/// line, so that holds for them, provided that the bad records are kept.
pub fn is_judged_so_far(settings: &Settings, catalog: &Catalog<'_>) -> bool {
    let is_paced = || settings.commit != Commit::Staged && catalog.total_bytes().is_none();
    settings.config.rejects.is_some() && (settings.config.feed || is_paced())
}

/// What to add when a range has more bad records than it may.
pub fn ratio_advice(settings: &Settings, is_judged_so_far: bool) -> String {
    advice_naming(settings, "RATIO", is_judged_so_far)
}

fn advice_naming(settings: &Settings, ratio: &str, is_judged_so_far: bool) -> String {
    let rejects = if settings.config.rejects.is_some() { "" } else { " --rejects FILE" };
    let advice = match settings.max_filter_ratio > 0.0 {
        true if is_judged_so_far => "max_filter_ratio covers all that has been loaded; raise it, or mend the records",
        true if settings.commit == Commit::Staged => "raise max_filter_ratio, or mend the records",
        true if settings.config.feed => "max_filter_ratio is judged for each range; with --rejects it covers the feed",
        true => "max_filter_ratio is judged for each range; --atomic judges it over the whole input",
        false => return format!("to load the rest without them, add -H max_filter_ratio:{ratio}{rejects}"),
    };
    advice.to_owned()
}

/// A round ratio that lets `bad` of `records` be filtered.
fn sufficient_ratio(bad: u64, records: u64) -> f64 {
    [0.01, 0.05, 0.1, 0.2, 0.5].into_iter().find(|&ratio| bad <= filtered_max(ratio, records)).unwrap_or(1.0)
}

/// Refuses a range with more bad records than `bad_max`.
pub fn admit(
    settings: &Settings,
    catalog: &Catalog<'_>,
    range: &Range,
    counted: &RecordCounts,
    bad_max: u64,
) -> Result<(), Problem> {
    let is_judged_later = settings.commit == Commit::Staged && settings.max_filter_ratio > 0.0;
    if is_judged_later || counted.bad <= bad_max {
        return Ok(());
    }
    let (first, place) = (counted.first_faults.join("\n"), catalog.describe(range.span()));
    let (bad, records) = (counted.bad, counted.records());
    let advice =
        advice_naming(settings, &sufficient_ratio(bad, records).to_string(), is_judged_so_far(settings, catalog));
    Err(Cause::Data.says(format!("{first}\nbad records: {bad} of {records} in {place}; {advice}")))
}
