//! Reading a small input through before any of it is sent, so that a bad record leaves the table untouched.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use super::precheck::{Precheck, RecordCounts};
use super::ratio::{admit, filtered_max};
use crate::input::Codec;
use crate::load::settings::{Commit, Settings};
use crate::plan::{Catalog, Planner, Reading, Span};
use crate::problem::Problem;
use crate::sync::Locked;

/// Reading this much twice takes a fraction of a second.
const BYTES_MAX: u64 = 256 << 20;

/// The ranges in which no record is bad, by number.
pub type CleanRanges = HashMap<u64, (Span, RecordCounts)>;

/// The places of the sources that are checked ahead: files and bytes that need no decompressing.
pub fn sources_to_check(settings: &Settings, catalog: &Catalog<'_>) -> Vec<usize> {
    let is_plain = |&place: &usize| {
        let (source, reading) = (&catalog.sources[place], catalog.readings[place].get());
        let is_compressed = |size: u64| {
            settings.decoding.codec.is_some()
                || source.view(0..size.min(8)).map_or(true, |head| Codec::by_magic(&head).is_some())
        };
        // Without a survey, it is not known how much a Parquet file holds.
        let is_sized = |reading: &&Reading| reading.footer.is_some() || reading.wired.shape.parquet().is_none();
        let found = reading.filter(is_sized).filter(|reading| !reading.wired.shape.is_whole()).zip(source.size());
        found.is_some_and(|(reading, size)| !reading.streamed || !is_compressed(size))
    };
    // An atomic load commits nothing early anyway, and a feed must not be held up by one file.
    let config = &settings.config;
    if config.dry_run || config.feed || settings.commit == Commit::Staged || settings.stated.trusts_server_casts {
        return Vec::new();
    }
    let is_small = |places: &[usize]| {
        places.iter().filter_map(|&place| catalog.text_bytes(place)).fold(0, u64::saturating_add) <= BYTES_MAX
    };
    let mut places: Vec<usize> = (0..catalog.sources.len()).filter(is_plain).collect();
    if !is_small(&places) {
        places.retain(|&place| catalog.shape(place).parquet().is_none());
    }
    if is_small(&places) { places } else { Vec::new() }
}

/// Fails at one of the records that would end the load. `is_all` says that the planner cuts the load's own ranges.
pub fn check(
    settings: &Settings,
    precheck: Precheck<'_>,
    mut planner: Planner<'_>,
    is_all: bool,
) -> Result<CleanRanges, Problem> {
    let Some(first) = planner.next_range()? else { return Ok(CleanRanges::new()) };
    // A single range is checked while it is sent, and commits only after that.
    if is_all && planner.is_exhausted() {
        return Ok(CleanRanges::new());
    }
    let (found, clean) = (OnceLock::new(), Mutex::new(CleanRanges::new()));
    planner.read_side_by_side(Some(first), settings.config.workers, &|range| {
        if is_all && !settings.owns_range(range.number) {
            return true;
        }
        let mut counted = precheck.read(&range, &mut |_| {});
        let is_judged = is_all || settings.max_filter_ratio == 0.0;
        let bad_max = if is_judged { filtered_max(settings.max_filter_ratio, counted.records()) } else { u64::MAX };
        let judged =
            counted.problem.take().map_or_else(|| admit(settings, precheck.catalog, &range, &counted, bad_max), Err);
        judged.unwrap_or_else(|problem| drop(found.set(problem)));
        if is_all && counted.bad == 0 {
            clean.locked().insert(range.number, (range.span(), counted));
        }
        found.get().is_none()
    })?;
    found.into_inner().map_or_else(|| Ok(std::mem::take(&mut *clean.locked())), Err)
}
