//! Packing the pieces of consecutive sources into ranges.

use std::io::Read;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::buffers::Buffers;
use super::catalog::{Catalog, Reading};
use super::cut::{MapCutter, Rest, Room, StreamCutter};
use super::range::Range;
use super::survey::Surveyor;
use crate::format::Syntax;
use crate::input::Origin;
use crate::problem::Problem;

/// Each request makes a version of every tablet it touches, so few large ones beat many small.
const RANGES_WANTED: u64 = 16;
const RANGE_BYTES_MIN: u64 = 8 << 20;
/// Pieces end short of their room, which without this would leave a sliver for one more range.
const SLACK_BYTES: u64 = 64 << 10;
const STREAM_RANGE_BYTES: u64 = 64 << 20;

/// The most bytes of input in one range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    pub mapped: u64,
    pub streamed: u64,
    pub json: u64,
}

impl Sizes {
    pub fn new(catalog: &Catalog<'_>, range_bytes_max: u64, json_bytes_max: u64, memory_max: u64) -> Sizes {
        let total: u64 = catalog.sources.iter().filter_map(|source| source.size()).sum();
        Sizes {
            mapped: (total / RANGES_WANTED + SLACK_BYTES).max(RANGE_BYTES_MIN).min(range_bytes_max),
            // One range is read while another is sent.
            streamed: STREAM_RANGE_BYTES.min(range_bytes_max).min(memory_max / 2).max(1),
            json: json_bytes_max,
        }
    }

    fn of(&self, reading: &Reading) -> u64 {
        let size = if reading.streamed { self.streamed } else { self.mapped };
        if matches!(reading.dialect.shape.syntax, Syntax::Json(_)) { size.min(self.json) } else { size }
    }
}

enum Cutter<'a> {
    Mapped(MapCutter<'a>),
    Streamed(StreamCutter<'a>),
}

impl Cutter<'_> {
    fn is_exhausted(&self) -> bool {
        match self {
            Cutter::Mapped(cutter) => cutter.is_exhausted(),
            Cutter::Streamed(cutter) => cutter.is_exhausted(),
        }
    }
}

pub struct Planner<'a> {
    catalog: &'a Catalog<'a>,
    surveyor: Surveyor<'a>,
    /// The bytes of the source whose origin is `Reader`.
    reader: Option<Box<dyn Read + 'a>>,
    sizes: Sizes,
    memory_max: u64,
    buffers: Buffers,
    source: usize,
    cutter: Option<Cutter<'a>>,
    ranges: u64,
}

impl<'a> Planner<'a> {
    pub fn new(
        catalog: &'a Catalog<'a>,
        surveyor: Surveyor<'a>,
        reader: Option<Box<dyn Read + 'a>>,
        sizes: Sizes,
        memory_max: u64,
    ) -> Planner<'a> {
        let buffers = Buffers::new(sizes.streamed, memory_max);
        Planner { catalog, surveyor, reader, sizes, memory_max, buffers, source: 0, cutter: None, ranges: 0 }
    }

    /// Whether it is already known that no range follows.
    pub fn is_exhausted(&self) -> bool {
        self.source == self.catalog.sources.len()
    }

    pub fn next_range(&mut self) -> Result<Option<Range>, Problem> {
        let range = self.pack();
        // A read that was interrupted is no fault of the source.
        let range =
            range.map_err(|problem| if (self.surveyor.interrupt)() { Problem::cancelled() } else { problem })?;
        self.ranges += u64::from(range.is_some());
        Ok(range)
    }

    fn pack(&mut self) -> Result<Option<Range>, Problem> {
        let mut packed: Option<Range> = None;
        while !self.is_exhausted() {
            let mut cutter = self.cutter.take().map_or_else(|| self.open(), Ok)?;
            let is_full = !cutter.is_exhausted() && !self.add_piece(&mut cutter, &mut packed)?;
            match cutter.is_exhausted() {
                true => self.source += 1,
                false => self.cutter = Some(cutter),
            }
            packed = packed.filter(|range| !range.pieces.is_empty());
            if is_full && packed.is_some() {
                break;
            }
        }
        Ok(packed)
    }

    /// Returns whether the range can take more.
    fn add_piece(&mut self, cutter: &mut Cutter<'a>, packed: &mut Option<Range>) -> Result<bool, Problem> {
        let reading = self.reading();
        let range = match packed {
            Some(range) if !Arc::ptr_eq(&range.dialect, &reading.dialect) => return Ok(false),
            Some(range) if range.buffer.is_some() != reading.streamed => return Ok(false),
            Some(range) => range,
            None => {
                let buffer = reading.streamed.then(|| self.buffers.take(&self.surveyor.interrupt)).transpose()?;
                let dialect = reading.dialect.clone();
                packed.insert(Range { number: self.ranges, dialect, pieces: Vec::new(), bytes: 0, weight: 0, buffer })
            }
        };
        let size = self.sizes.of(reading);
        let room = Room { bytes: size - range.bytes, opens_range: range.pieces.is_empty() };
        let piece = match cutter {
            Cutter::Mapped(cutter) => cutter.cut(room)?,
            Cutter::Streamed(cutter) => cutter.cut(room, &mut range.buffer.as_mut().expect("taken above").bytes)?,
        };
        if let Some(piece) = piece {
            range.bytes += piece.bytes();
            range.weight += piece.weight;
            range.pieces.push(piece);
        }
        Ok(cutter.is_exhausted() && range.bytes < size && !reading.dialect.shape.is_whole())
    }

    fn reading(&self) -> &'a Reading {
        self.catalog.readings[self.source].get().expect("an open source has been surveyed")
    }

    fn open(&mut self) -> Result<Cutter<'a>, Problem> {
        let (catalog, index) = (self.catalog, self.source);
        let source = &catalog.sources[index];
        if let (Some(size), Some(reading @ Reading { streamed: false, .. })) =
            (source.size(), catalog.readings[index].get())
        {
            return Ok(Cutter::Mapped(MapCutter::new(Rest::new(catalog, index, reading), size)));
        }
        let reader = self.reader.take_if(|_| matches!(source.origin, Origin::Reader));
        let stream = self.surveyor.open(catalog, index, reader)?;
        StreamCutter::new(Rest::new(catalog, index, self.reading()), stream, self.memory_max).map(Cutter::Streamed)
    }
}
