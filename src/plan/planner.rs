//! Packing the pieces of consecutive sources into numbered ranges.

use std::collections::{BTreeSet, VecDeque};
use std::io::Read;
use std::sync::{Arc, Mutex};

use super::buffers::Buffers;
use super::catalog::{Catalog, Reading};
use super::cut::{Cutter, Room};
use super::range::Range;
use super::sizes::Sizes;
use super::survey::Surveyor;
use super::tasks::{self, Cut, Earlier, Task};
use crate::input::{Decoding, Flow, Interrupt, Origin};
use crate::problem::{Cause, Problem};
use crate::sync::Locked;

/// Text shrinks to about this part when it is compressed.
const COMPRESSED_PART: u64 = 4;

/// A share in the cutting, which any thread can turn into a planner.
#[derive(Clone)]
pub struct Lane<'a> {
    catalog: &'a Catalog<'a>,
    sizes: Sizes,
    memory_max: u64,
    decoding: Decoding,
    interrupt: Interrupt,
    buffers: Arc<Buffers>,
    /// The lowest number that may be free, and those that earlier runs have used.
    numbers: Arc<Mutex<(u64, BTreeSet<u64>)>>,
    /// Runs of tasks that no planner has taken yet.
    waiting: Arc<Mutex<VecDeque<VecDeque<Task>>>>,
}

impl<'a> Lane<'a> {
    pub fn into_planner(self) -> Planner<'a> {
        Planner { lane: self, surveyor: None, reader: None, tasks: VecDeque::new(), cutter: None, skipped_bytes: 0 }
    }

    /// The lowest that is free. Cutting the same input in order thus gives the same numbers.
    fn next_number(&self) -> u64 {
        let (next, used) = &mut *self.numbers.locked();
        while used.contains(next) {
            *next += 1;
        }
        *next += 1;
        *next - 1
    }
}

pub struct Planner<'a> {
    lane: Lane<'a>,
    /// For pipes, which cannot be surveyed ahead.
    surveyor: Option<Surveyor>,
    /// The bytes of the source whose origin is `Reader`.
    reader: Option<Box<dyn Read + 'a>>,
    tasks: VecDeque<Task>,
    /// The last one used, unless its source has ended.
    cutter: Option<Cutter<'a>>,
    skipped_bytes: u64,
}

impl<'a> Planner<'a> {
    pub fn new(
        catalog: &'a Catalog<'a>,
        surveyor: Surveyor,
        reader: Option<Box<dyn Read + 'a>>,
        (sizes, memory_max): (Sizes, u64),
        earlier: Earlier,
    ) -> Planner<'a> {
        let used = earlier.ranges.iter().map(|(number, ..)| *number).collect();
        let lane = Lane {
            catalog,
            sizes,
            memory_max,
            decoding: surveyor.decoding,
            interrupt: surveyor.interrupt.clone(),
            buffers: Arc::new(Buffers::new(sizes.streamed, memory_max)),
            numbers: Arc::new(Mutex::new((earlier.first_number, used))),
            waiting: Arc::default(),
        };
        let tasks = tasks::tasks(catalog, earlier);
        let skipped_bytes = tasks::skipped_bytes(catalog, &tasks);
        Planner { lane, surveyor: Some(surveyor), reader, tasks, cutter: None, skipped_bytes }
    }

    /// Whether it is already known that no range follows.
    pub fn is_exhausted(&self) -> bool {
        self.tasks.is_empty() && self.lane.waiting.locked().is_empty()
    }

    /// How much of the sources' size has been passed over since the last call.
    pub fn take_skipped_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.skipped_bytes)
    }

    /// Lets up to `threads_max` threads, this one included, decode the remaining files side by side.
    /// The ranges then come in no fixed order.
    pub fn share_out(&mut self, threads_max: usize) -> Vec<Lane<'a>> {
        let Lane { catalog, sizes, buffers, .. } = &self.lane;
        // Some buffers have to be left for the ranges that are being sent.
        let threads_max = threads_max.min(buffers.count - buffers.count.div_ceil(4));
        if threads_max < 2 || catalog.total_bytes().is_none() || !sizes.mixes_files {
            return Vec::new();
        }
        let mut runs = tasks::split(catalog, std::mem::take(&mut self.tasks), sizes.streamed.div_ceil(COMPRESSED_PART));
        self.tasks = runs.pop_front().unwrap_or_default();
        let lanes = vec![self.lane.clone(); runs.len().min(threads_max - 1)];
        *self.lane.waiting.locked() = runs;
        lanes
    }

    pub fn next_range(&mut self) -> Result<Option<Range>, Problem> {
        loop {
            // A read that was interrupted is no fault of the source.
            let range =
                self.pack().map_err(|problem| if self.is_interrupted() { Problem::cancelled() } else { problem })?;
            if range.is_some() {
                return Ok(range);
            }
            let Some(tasks) = self.lane.waiting.locked().pop_front() else { return Ok(None) };
            self.tasks = tasks;
        }
    }

    fn is_interrupted(&self) -> bool {
        let pace = self.surveyor.as_ref().and_then(|surveyor| surveyor.pace.as_ref());
        (self.lane.interrupt)() || pace.is_some_and(|pace| (pace.is_ending)())
    }

    fn pack(&mut self) -> Result<Option<Range>, Problem> {
        let mut packed: Option<Range> = None;
        let may_join = |task: &mut Task| matches!(task, Task::Fresh { opens_range: false, .. });
        while let Some(task) = self.tasks.pop_front_if(|task| packed.is_none() || may_join(task)) {
            let (source, from, to) = match task {
                Task::Again { number, cuts } => return self.cut_again(number, &cuts).map(Some),
                Task::Fresh { source, from, to, .. } => (source, from, to),
            };
            let mut cutter = self.cutter_at(source, from)?;
            let is_full = !cutter.is_exhausted() && !self.add_piece(&mut cutter, to, &mut packed)?;
            if !cutter.is_exhausted() && cutter.offset() < to {
                self.tasks.push_front(Task::Fresh { source, from: cutter.offset(), to, opens_range: false });
            }
            self.cutter = Some(cutter).filter(|cutter| !cutter.is_exhausted());
            packed = packed.filter(|range| !range.pieces.is_empty());
            if is_full && packed.is_some() {
                break;
            }
        }
        packed.iter_mut().for_each(|range| range.number = self.lane.next_number());
        Ok(packed)
    }

    /// Returns whether the range can take more.
    fn add_piece(&mut self, cutter: &mut Cutter<'a>, to: u64, packed: &mut Option<Range>) -> Result<bool, Problem> {
        let (reading, sizes) = (cutter.reading(), self.lane.sizes);
        let range = packed.get_or_insert_with(|| Range::empty(reading.wired.clone()));
        let size = sizes.of(reading, reading.streamed || range.buffer.is_some());
        let is_alike = Arc::ptr_eq(&range.wired, &reading.wired) && range.buffer.is_some() == reading.streamed;
        let may_mix = || sizes.mixes_files && range.wired.shares_request_with(&reading.wired);
        if !range.pieces.is_empty() && (range.bytes >= size || !(is_alike || may_mix())) {
            return Ok(false);
        }
        let room = Room { bytes: size - range.bytes, opens_range: range.pieces.is_empty(), end: to };
        self.give_buffer(range, reading)?;
        cutter.cut(room, range)?;
        let is_through = cutter.is_exhausted() || cutter.offset() >= to;
        Ok(is_through && range.bytes < size && !reading.wired.shape.is_whole())
    }

    fn cut_again(&mut self, number: u64, cuts: &[Cut]) -> Result<Range, Problem> {
        let differs = || {
            let what =
                "the input no longer holds the ranges that the ledger records; check the table, and pass --restart";
            Cause::Ledger.says(what)
        };
        let mut packed: Option<Range> = None;
        for cut in cuts {
            let mut cutter = self.cutter_at(cut.source, cut.from)?;
            let range = packed.get_or_insert_with(|| Range { number, ..Range::empty(cutter.reading().wired.clone()) });
            self.give_buffer(range, cutter.reading())?;
            let is_there = cutter.offset() == cut.from;
            cutter.cut_again(cut, range)?;
            if !is_there || (cutter.offset() != cut.to && !cut.ends_source) {
                return Err(differs());
            }
            self.cutter = Some(cutter).filter(|cutter| !cutter.is_exhausted());
        }
        packed.filter(|range| !range.pieces.is_empty()).ok_or_else(differs)
    }

    fn give_buffer(&self, range: &mut Range, reading: &Reading) -> Result<(), Problem> {
        if reading.streamed && range.buffer.is_none() {
            range.buffer = Some(self.lane.buffers.take(&self.lane.interrupt)?);
        }
        Ok(())
    }

    fn cutter_at(&mut self, source: usize, from: u64) -> Result<Cutter<'a>, Problem> {
        let open = self.cutter.take().filter(|cutter| cutter.source() == source && cutter.offset() <= from);
        let mut cutter = open.map_or_else(|| self.open(source), Ok)?;
        self.skipped_bytes += cutter.skip_to(from, &self.lane.interrupt)?;
        Ok(cutter)
    }

    fn open(&mut self, index: usize) -> Result<Cutter<'a>, Problem> {
        let Lane { catalog, decoding, interrupt, memory_max, .. } = &self.lane;
        let source = &catalog.sources[index];
        let flow = match (catalog.readings[index].get(), &mut self.surveyor) {
            (Some(Reading { streamed: false, .. }), _) => None,
            (None, Some(surveyor)) => {
                let reader = self.reader.take_if(|_| matches!(source.origin, Origin::Reader));
                Some(surveyor.open(catalog, index, reader)?)
            }
            _ => Some(Flow::open(source, None, *decoding, interrupt, None)?),
        };
        Cutter::new(catalog, index, flow, *memory_max)
    }
}
