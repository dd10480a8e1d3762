//! What is left to cut, once the ranges of earlier runs are taken out.

use std::collections::{BTreeSet, VecDeque};

use super::catalog::Catalog;
use crate::sort::sort_by_key;

/// Stands for the end of a source, wherever that is.
pub const END: u64 = u64::MAX;

/// The records that a range of an earlier run took from one source.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub source: usize,
    pub from: u64,
    pub to: u64,
    pub ends_source: bool,
}

/// What a ledger says about the sources. The default is that of a new load.
#[derive(Default)]
pub struct Earlier {
    /// What is loaded, apart from the ranges below.
    pub loaded: Vec<Cut>,
    /// The ranges that keep their records, with their numbers and whether they are still to be sent.
    pub ranges: Vec<(u64, Vec<Cut>, bool)>,
    /// The sources from which nothing more is to be cut.
    pub closed: BTreeSet<usize>,
    pub first_number: u64,
}

#[derive(Debug)]
pub enum Task {
    /// Cuts a range just as it was cut before.
    Again { number: u64, cuts: Vec<Cut> },
    /// `from` may lie before the records. `opens_range` if a range of an earlier run comes before it.
    Fresh { source: usize, from: u64, to: u64, opens_range: bool },
}

impl Task {
    /// The stretches that it reads, each with its source.
    pub fn stretches(&self) -> Vec<(usize, u64, u64)> {
        match self {
            Task::Again { cuts, .. } => cuts.iter().map(|cut| (cut.source, cut.from, cut.to)).collect(),
            Task::Fresh { source, from, to, .. } => vec![(*source, *from, *to)],
        }
    }
}

/// In the order of the input.
pub fn tasks(catalog: &Catalog<'_>, earlier: Earlier) -> VecDeque<Task> {
    // With each cut: whether it is part of a range, and what is to be done on coming to it.
    let mut cuts: Vec<(Cut, bool, Option<Task>)> = earlier.loaded.into_iter().map(|cut| (cut, false, None)).collect();
    for (number, pieces, is_due) in earlier.ranges {
        let mut again = is_due.then(|| Task::Again { number, cuts: pieces.clone() });
        cuts.extend(pieces.into_iter().map(|cut| (cut, true, again.take())));
    }
    sort_by_key(&mut cuts, |(cut, ..)| (cut.source, cut.from));

    let (mut tasks, mut cuts, mut opens_range) = (VecDeque::new(), cuts.into_iter().peekable(), false);
    for (source, reading) in catalog.readings.iter().map(|reading| reading.get()).enumerate() {
        let add_fresh = |tasks: &mut VecDeque<Task>, from: u64, to: u64, opens_range: &mut bool| {
            let size = catalog.sources[source].size().filter(|_| reading.is_some_and(|reading| !reading.streamed));
            if from < to.min(size.unwrap_or(END)) && !earlier.closed.contains(&source) {
                tasks.push_back(Task::Fresh { source, from, to, opens_range: std::mem::take(opens_range) });
            }
        };
        let mut from = reading.map_or(0, |reading| reading.start);
        while let Some((cut, is_of_range, task)) = cuts.next_if(|(cut, ..)| cut.source == source) {
            add_fresh(&mut tasks, from, cut.from, &mut opens_range);
            tasks.extend(task);
            opens_range |= is_of_range;
            from = if cut.ends_source { END } else { from.max(cut.to) };
        }
        add_fresh(&mut tasks, from, reading.and_then(|reading| reading.end).unwrap_or(END), &mut opens_range);
    }
    tasks
}

/// How much of the sources' size the tasks never come to.
pub fn skipped_bytes(catalog: &Catalog<'_>, tasks: &VecDeque<Task>) -> u64 {
    let mut skipped: Vec<u64> = catalog.sources.iter().map(|source| source.size().unwrap_or(0)).collect();
    for (source, from, to) in tasks.iter().flat_map(Task::stretches) {
        let size = catalog.sources[source].size().unwrap_or(0);
        let read = match catalog.readings[source].get() {
            Some(reading) if !reading.streamed => to.min(size).saturating_sub(reading.weighed_from(from)),
            _ => size,
        };
        skipped[source] = skipped[source].saturating_sub(read);
    }
    skipped.iter().sum()
}

/// Splits the tasks into runs that can be cut side by side, each with about `bytes` or more to decode.
pub fn split(catalog: &Catalog<'_>, tasks: VecDeque<Task>, bytes: u64) -> VecDeque<VecDeque<Task>> {
    let mut runs: VecDeque<VecDeque<Task>> = VecDeque::new();
    let (mut weight, mut last) = (0, None);
    for task in tasks {
        let source = task.stretches().first().map(|(source, ..)| *source);
        if source != last {
            if weight >= bytes || runs.is_empty() {
                runs.push_back(VecDeque::new());
                weight = 0;
            }
            let streamed = source.filter(|&source| catalog.readings[source].get().is_some_and(|read| read.streamed));
            weight += streamed.and_then(|source| catalog.sources[source].size()).unwrap_or(0);
        }
        last = source;
        runs.back_mut().expect("pushed above").push_back(task);
    }
    runs
}
