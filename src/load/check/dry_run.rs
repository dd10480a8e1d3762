//! Checking the whole input against the table, with nothing sent.

use std::collections::BTreeMap;

use super::blocks::BadRecord;
use super::precheck::{FAULTS_SHOWN, RecordCounts};
use super::ratio::{filtered_max, ratio_advice};
use crate::format::{BadValue, FormatErrorKind};
use crate::load::report::PlannedRange;
use crate::load::settings::{Commit, Settings};
use crate::plan::{Catalog, Range};
use crate::problem::{Cause, Problem};
use crate::warnings::warn;

/// For each column at fault: how many records, and the first value.
#[derive(Default)]
pub struct BadValues(BTreeMap<String, (u64, BadValue)>);

impl BadValues {
    pub fn note(&mut self, record: &BadRecord<'_>) {
        if let FormatErrorKind::BadValue(bad) = record.kind {
            self.add(1, bad);
        }
    }

    fn add(&mut self, count: u64, first: &BadValue) {
        match self.0.get_mut(&first.column) {
            Some((sum, _)) => *sum += count,
            None => drop(self.0.insert(first.column.clone(), (count, first.clone()))),
        }
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(column, (count, first))| {
            let values = if *count == 1 { "value" } else { "values" };
            format!(
                "column {column}: {count} bad {values}, such as {}: {}; {}",
                first.value,
                first.error,
                first.error.remedy()
            )
        })
    }
}

/// A range as a dry run found it.
pub struct Checked {
    pub planned: PlannedRange,
    /// Records that a load would filter.
    pub filtered: u64,
    /// Records with a value at which a load would stop.
    pub stopping: u64,
    first_faults: Vec<String>,
    bad_values: BadValues,
}

impl Checked {
    pub fn new(
        settings: &Settings,
        catalog: &Catalog<'_>,
        range: &Range,
        counted: RecordCounts,
        bad_values: BadValues,
    ) -> Checked {
        let place = catalog.describe(range.span());
        if range.wired.shape.is_whole() {
            warn!("{place} goes to the server whole, so its records are neither checked nor counted");
        }
        let stopping =
            if settings.sets_values_aside() { 0 } else { bad_values.0.values().map(|(count, _)| count).sum() };
        let planned = PlannedRange { range: range.number, place, records: counted.records(), bytes: range.bytes };
        Checked { planned, filtered: counted.bad - stopping, stopping, first_faults: counted.first_faults, bad_values }
    }
}

/// Fails if a load of these ranges would.
pub fn verdict(settings: &Settings, checked: &BTreeMap<u64, Checked>) -> Result<(), Problem> {
    let sum = |count: fn(&Checked) -> u64| checked.values().map(count).sum::<u64>();
    let (records, filtered, stopping) =
        (sum(|range| range.planned.records), sum(|range| range.filtered), sum(|range| range.stopping));
    let is_over = |filtered: u64, records: u64| filtered > filtered_max(settings.max_filter_ratio, records);
    let has_too_many = match settings.commit {
        Commit::Staged => is_over(filtered, records),
        _ => checked.values().any(|range| is_over(range.filtered, range.planned.records)),
    };
    let mut lines: Vec<String> =
        checked.values().flat_map(|range| range.first_faults.clone()).take(2 * FAULTS_SHOWN).collect();
    let mut by_column = BadValues::default();
    checked
        .values()
        .flat_map(|range| range.bad_values.0.values())
        .for_each(|(count, first)| by_column.add(*count, first));
    if !has_too_many && stopping == 0 {
        lines.iter().for_each(|fault| warn!("would be filtered: {fault}"));
        by_column.lines().for_each(|line| warn!("{line}"));
        return Ok(());
    }
    let advice = if has_too_many { format!("; {}", ratio_advice(settings, false)) } else { String::new() };
    lines.push(format!("bad records: {} of {records}{advice}", filtered + stopping));
    lines.extend(by_column.lines());
    Err(Cause::Data.says(lines.join("\n")))
}
