//! Choosing what goes into a feed's next batch, and in which order.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::held_back::{HeldBack, Hold};
use super::survey::Survey;
use crate::input::{Head, Source};
use crate::ledger::{NewBatch, RecordedFile, SeenFile};
use crate::load::batch::Run;
use crate::load::files::{self, Doubt, Newcomer, Refreshed, is_recent, logs_of, name_of, rotated_from};
use crate::plan::Catalog;
use crate::problem::Problem;
use crate::sort::sort_by_key;

/// A file that may hold records to load.
struct Pending {
    source: Source<'static>,
    known: Option<RecordedFile>,
    is_outside: bool,
    is_rotated: bool,
    /// The name of the file that it is a settled copy of.
    repeats: Option<String>,
    /// When it was last written or, if it has been held back behind another, when it was then.
    arrived_ns: u64,
    hold: Option<Hold>,
    first_record: Option<Head>,
    is_in_batch: bool,
}

impl Pending {
    fn path(&self) -> &Path {
        self.source.path().expect("a feed has only files")
    }

    fn is_due(&self) -> bool {
        self.hold.is_none() && self.source.size() != Some(0)
    }

    /// Until a new file's first bytes have been read, growing looks like being copied, truncated and written anew.
    /// The copy would have changed its directory, and has to load first.
    fn check_not_rotated(&self) -> Result<(), Problem> {
        let changed = self.path().parent().and_then(|directory| directory.metadata().ok()?.modified().ok());
        let written = self.source.stamp().map(|(stamp, _)| UNIX_EPOCH + Duration::from_nanos(stamp.modified_ns));
        if changed >= written { self.source.check_unchanged() } else { Ok(()) }
    }

    /// Set if records that it holds now will load later.
    fn delayed_since_ns(&self) -> Option<u64> {
        let is_delayed = self.hold.as_ref().is_some_and(Hold::delays_records);
        self.source.stamp().filter(|_| is_delayed).map(|(stamp, _)| stamp.modified_ns)
    }
}

/// Among the files met so far, the time and the name of the oldest whose records are delayed.
#[derive(Default)]
struct Blocker(Option<(u64, String)>);

impl Blocker {
    fn meet(&mut self, file: &Pending) {
        if let Some(since) = file.delayed_since_ns().filter(|since| self.0.as_ref().is_none_or(|(old, _)| since < old))
        {
            self.0 = Some((since, file.source.name.clone()));
        }
    }

    /// One that has been written to since `file` arrived does not block it, so busy logs never starve each other.
    fn of(&self, file: &Pending) -> Option<&String> {
        self.0.as_ref().filter(|(since, _)| *since <= file.arrived_ns).map(|(_, name)| name)
    }
}

/// The oldest first.
pub struct Backlog {
    files: Vec<Pending>,
    /// The places of those that the survey chose, in the order of loading.
    chosen: Vec<usize>,
}

impl Backlog {
    pub fn of(
        Refreshed { new, longer }: Refreshed,
        waiting: &[SeenFile],
        held_back: &mut HeldBack,
        run: &Run<'_>,
    ) -> Backlog {
        let pending = |source: Source<'static>, known, is_outside, is_rotated, doubt| {
            let arrived_ns = source.stamp().map_or(0, |(stamp, _)| stamp.modified_ns);
            let (hold, repeats) = match doubt {
                Some(Doubt::CopyOf(name)) => (Some(Hold::CopyOf(name)), None),
                Some(Doubt::StartOf(name)) => (Some(Hold::StartOf(name)), None),
                Some(Doubt::Repeats(name)) => (None, Some(name)),
                None => (None, None),
            };
            let (first_record, is_in_batch) = (None, false);
            Pending { source, known, is_outside, is_rotated, repeats, arrived_ns, hold, first_record, is_in_batch }
        };
        let new = new.into_iter().map(|Newcomer { source, is_outside, is_rotated, doubt }| {
            pending(source, None, is_outside, is_rotated, doubt)
        });
        let longer = longer.into_iter().map(|file| {
            let (source, is_outside, is_rotated) = (files::source_of(&file, true), file.is_outside, file.is_rotated);
            pending(source, Some(file), is_outside, is_rotated, None)
        });
        let mut files: Vec<Pending> = new.chain(longer).collect();
        keep_places_in_queue(&mut files, waiting);
        sort_by_arrival(&mut files);

        let (mut before, mut blocker) = (std::mem::take(held_back), Blocker::default());
        for file in &mut files {
            let lasts = |hold: &Hold| match hold {
                Hold::CopyOf(_) | Hold::StartOf(_) => file.hold.is_some(),
                Hold::Behind(_) => file.hold.is_none() && blocker.of(file).is_some(),
                _ => file.hold.is_none(),
            };
            match held_back.carry_over(&mut before, &file.source, &lasts) {
                None => file.hold.iter().for_each(|hold| held_back.add(&file.source, hold.clone(), run)),
                carried => file.hold = carried,
            }
            blocker.meet(file);
        }
        Backlog { files, chosen: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether anything in it is worth a call to the server.
    pub fn is_due(&self) -> bool {
        self.files.iter().any(Pending::is_due)
    }

    pub fn catalog(&self) -> Catalog<'static> {
        let growing = |file: &Pending| {
            let mut source = file.source.clone();
            if file.known.is_none() {
                source.let_grow(Head::of(&[]));
            }
            source
        };
        Catalog::new(self.files.iter().map(growing).collect())
    }

    /// Chooses the files that do hold whole records.
    pub fn survey(
        &mut self,
        survey: &mut Survey<'_, '_>,
        held_back: &mut HeldBack,
    ) -> Result<Catalog<'static>, Problem> {
        let mut catalog = self.catalog();
        let keeps_order = survey.run.keeps_order(survey.table);
        let mut blocker = Blocker::default();
        let new = self.files.iter().enumerate().filter(|(_, file)| file.is_due() && file.known.is_none());
        survey.gather_proofs(&catalog, &new.map(|(place, file)| (place, is_recent(&file.source))).collect::<Vec<_>>());
        for (place, file) in self.files.iter_mut().enumerate() {
            if file.is_due() {
                file.hold = blocker.of(file).filter(|_| keeps_order).cloned().map(Hold::Behind);
                if file.hold.is_none() {
                    let stock = survey.take_stock(&mut catalog, place, file.known.as_ref())?;
                    if keeps_order && file.known.is_none() {
                        file.check_not_rotated()?;
                    }
                    file.repeats.iter().try_for_each(|name| survey.refuse_copy(&catalog, place, name))?;
                    (file.hold, file.first_record) = (stock.hold, stock.first_record);
                    self.chosen.extend(stock.has_records.then_some(place));
                }
                file.hold.iter().for_each(|hold| held_back.add(&file.source, hold.clone(), survey.run));
            }
            blocker.meet(file);
        }
        let mut catalog = catalog.select(&self.chosen);
        if let Some(order) = catalog.order_by_shape().filter(|_| !keeps_order) {
            self.chosen = order.iter().map(|&place| self.chosen[place]).collect();
            catalog = catalog.select(&order);
        }
        Ok(catalog)
    }

    /// The ledger's record of the file at this place in the batch.
    pub fn known(&self, place: usize) -> Option<RecordedFile> {
        self.files[self.chosen[place]].known.clone()
    }

    /// Adds what only a feed records about its files.
    pub fn complete(&self, mut batch: NewBatch) -> NewBatch {
        for (record, file) in batch.files.iter_mut().zip(self.chosen.iter().map(|&place| &self.files[place])) {
            (record.is_outside, record.is_rotated) = (file.is_outside, file.is_rotated);
            let first_record = file.first_record.map(|head| (head.bytes, head.hash));
            record.first_record = record.first_record.or(first_record.filter(|&first| Some(first) != record.head));
        }
        batch
    }

    /// The ledger has taken the chosen files.
    pub fn note_batch(&mut self) {
        self.chosen.iter().for_each(|&place| self.files[place].is_in_batch = true);
    }

    /// What the next look must know about the files that are in no batch.
    pub fn waiting(&self) -> Vec<SeenFile> {
        let seen = |file: &Pending| {
            let queued_ns = matches!(file.hold, Some(Hold::Behind(_))).then_some(file.arrived_ns);
            let is_copy = file.repeats.is_some() || matches!(file.hold, Some(Hold::CopyOf(_)));
            let is_waiting = !file.is_in_batch && (file.known.is_none() || queued_ns.is_some());
            let seen = is_waiting.then(|| SeenFile::of(&file.source, file.is_outside))??;
            Some(SeenFile { queued_ns, is_copy, is_rotated: file.is_rotated, ..seen })
        };
        self.files.iter().filter_map(seen).collect()
    }
}

/// A file that was held back behind another keeps the time that it had then, unless it has been rotated since.
fn keep_places_in_queue(files: &mut [Pending], waiting: &[SeenFile]) {
    let queued = waiting.iter().enumerate().filter(|(_, file)| file.queued_ns.is_some());
    let queued: HashMap<&OsStr, usize> = queued.map(|(at, file)| (file.path.as_path().as_os_str(), at)).collect();
    // By the name of each log, the time of the last file that may be a rotation of it.
    let mut rotated_ns: HashMap<String, u64> = HashMap::new();
    for (log, file) in files.iter().filter_map(|file| Some((rotated_from(&name_of(file.path()))?, file))) {
        // It may have been given a prefix since, as in `old-app.log.1`.
        for start in log.match_indices(['-', '_', '.']).map(|(at, _)| at + 1).chain([0]) {
            let ns = rotated_ns.entry(log[start..].to_owned()).or_default();
            *ns = file.arrived_ns.max(*ns);
        }
    }
    for file in files {
        let Some(seen) = queued.get(file.path().as_os_str()).map(|&at| &waiting[at]) else { continue };
        let has_only_grown = || {
            file.source.stamp().is_some_and(|(stamp, inode)| inode == seen.inode && stamp.size >= seen.size)
                && rotated_ns.get(&*name_of(file.path())).is_none_or(|&ns| ns < seen.modified_ns)
        };
        if let Some(queued_ns) = seen.queued_ns.filter(|_| seen.is(&file.source) || has_only_grown()) {
            file.arrived_ns = queued_ns;
        }
    }
}

/// Copying and compressing give a rotated file a later time, yet it came before the later files of its log.
fn sort_by_arrival(files: &mut [Pending]) {
    // Within a log: the rotated files that were begun, as they were begun; the other rotated ones; the log itself.
    const ROTATED: u64 = u64::MAX - 1;
    const LIVE: u64 = u64::MAX;
    let log_of = |file: &Pending| logs_of(file.path()).find(|log| log.exists()).or_else(|| logs_of(file.path()).next());
    let place_in_log = |file: &Pending| match file.is_rotated.then(|| log_of(file)).flatten() {
        Some(log) => (log.into_os_string(), file.known.as_ref().map_or(ROTATED, |known| known.id)),
        None => (file.path().into(), LIVE),
    };
    sort_by_key(files, |file| (place_in_log(file), file.arrived_ns));
    let mut next = (OsString::new(), LIVE, 0);
    for file in files.iter_mut().rev().filter(|file| file.source.size() != Some(0)) {
        let ((log, rank), (next_log, next_rank, next_ns)) = (place_in_log(file), next);
        let is_too_late = file.arrived_ns > next_ns || (file.arrived_ns == next_ns && rank != next_rank);
        if log == next_log && rank != LIVE && is_too_late {
            file.arrived_ns = next_ns.saturating_sub(1);
        }
        next = (log, rank, file.arrived_ns);
    }
    // Within one tick of the clock, a known file was written before a new one, and `app.log.1` before `app.log`.
    let last = |file: &Pending| if rotated_from(&name_of(file.path())).is_some() { "" } else { "\u{10ffff}" };
    sort_by_key(files, |file| (file.arrived_ns, file.known.is_none(), [&file.source.name, last(file)].concat()));
}
