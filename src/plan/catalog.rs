//! The sources of a load, how each is read, and where their lines are.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::span::{Place, Span};
use crate::format::{FormatErrorKind, Shape, Syntax, Text, Wire};
use crate::input::{Head, Source};
use crate::problem::{Cause, Problem, printable};
use crate::sort::sort_by_key;
use crate::sync::Locked;

const CHECKPOINT_BYTES: u64 = 1 << 20;
/// Mapping and unmapping costs more than counting the lines of one.
const CHECKPOINTS_AT_ONCE: u64 = 8;
/// Records whose keys are data, such as ids, must not flood the log.
const NOTICES_MAX: usize = 200;
/// With more kinds of file than this, comparing them all would cost more than it saves.
const KINDS_MAX: usize = 64;

/// A shape, and the wire that has carried it so far.
pub struct WiredShape {
    pub shape: Shape,
    wire_level: AtomicU32,
}

impl WiredShape {
    pub fn new(shape: Shape) -> Arc<WiredShape> {
        Arc::new(WiredShape { shape, wire_level: AtomicU32::new(0) })
    }

    pub fn wire(&self) -> Wire {
        self.shape.wire(self.wire_level.load(Relaxed))
    }

    /// They can if the server would see no difference, as between files with and without a header row.
    pub fn shares_request_with(&self, other: &WiredShape) -> bool {
        let as_sent = |shape: &Shape| {
            let mut shape = shape.clone();
            if let Syntax::Text(text) = &mut shape.syntax {
                *text = Text {
                    trailing_separator: text.trailing_separator,
                    ..Text::plain(&text.separator, &text.delimiter)
                };
            }
            if let Syntax::Parquet(parquet) = &mut shape.syntax {
                parquet.names.clear();
            }
            // Each file is encoded by its own readings.
            shape.readings = shape.readings.for_server();
            shape
        };
        self.shape == other.shape || as_sent(&self.shape) == as_sent(&other.shape)
    }

    /// What collided in one range is likely to in the next, so all of them move up.
    pub fn raise_wire(&self, level: u32) {
        self.wire_level.fetch_max(level, Relaxed);
    }
}

#[derive(Clone)]
pub struct Reading {
    pub wired: Arc<WiredShape>,
    /// Where the records start, past any byte-order mark, title and header row.
    pub start: u64,
    /// Whether it is read from front to back into memory, rather than mapped.
    pub streamed: bool,
    /// Where to stop, if what follows is left for later.
    pub end: Option<u64>,
    /// Its first bytes, and the CRC-32 of those before `start`. Only a survey knows them.
    pub beginning: Option<(Head, u32)>,
    /// Set for Parquet that is decoded here. Only a survey knows it.
    pub footer: Option<SurveyedFooter>,
}

#[derive(Clone, Copy)]
pub struct SurveyedFooter {
    /// It reaches from `start` to `end`, the end of the file.
    pub start: u64,
    pub end: u64,
    pub crc: u32,
    /// About how long all the rows are on the wire.
    pub text_bytes: u64,
}

impl Reading {
    /// Where the progress of a piece from `offset` starts: a header counts with the first records.
    pub(super) fn weighed_from(&self, offset: u64) -> u64 {
        if offset == self.start { 0 } else { offset }
    }
}

pub struct Catalog<'a> {
    pub sources: Vec<Source<'a>>,
    /// That of a pipe is known only once the pipe is reached.
    pub readings: Vec<OnceLock<Reading>>,
    /// For each mapped source, the lines before every checkpoint counted so far.
    checkpoints: Mutex<HashMap<usize, Vec<u64>>>,
    /// The notices that have been given.
    told: Mutex<HashSet<String>>,
}

impl<'a> Catalog<'a> {
    pub fn new(sources: Vec<Source<'a>>) -> Catalog<'a> {
        let readings = sources.iter().map(|_| OnceLock::new()).collect();
        Catalog { sources, readings, checkpoints: Mutex::default(), told: Mutex::default() }
    }

    /// The sources at these places, in that order.
    pub fn select(&self, places: &[usize]) -> Catalog<'a> {
        let sources = places.iter().map(|&place| self.sources[place].clone()).collect();
        let readings = places.iter().map(|&place| self.readings[place].clone()).collect();
        Catalog { readings, ..Catalog::new(sources) }
    }

    /// An order that puts files together which can share requests, if that saves many. They must have been surveyed.
    pub fn order_by_shape(&self) -> Option<Vec<usize>> {
        let (mut kinds, mut kind_of): (Vec<&WiredShape>, Vec<usize>) = (Vec::new(), Vec::new());
        for reading in &self.readings {
            let wired = &*reading.get()?.wired;
            let known = kinds.iter().position(|kind| std::ptr::eq(*kind, wired) || kind.shares_request_with(wired));
            kind_of.push(known.unwrap_or(kinds.len()));
            kinds.extend(known.is_none().then_some(wired));
            if kinds.len() > KINDS_MAX {
                return None;
            }
        }
        let changes = kind_of.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let mut order: Vec<usize> = (0..kind_of.len()).collect();
        sort_by_key(&mut order, |&place| kind_of[place]);
        (changes > 2 * kinds.len()).then_some(order)
    }

    /// Of a source that has been surveyed.
    pub fn shape(&self, source: usize) -> &Shape {
        &self.readings[source].get().expect("a source is surveyed before it is cut").wired.shape
    }

    /// The size of a source or, if that is Parquet, of the text that it makes. `None` for a pipe.
    pub fn text_bytes(&self, source: usize) -> Option<u64> {
        let footer = self.readings[source].get().and_then(|reading| reading.footer);
        self.sources[source].size().map(|size| footer.map_or(size, |footer| footer.text_bytes))
    }

    /// What the records of a source are counted in.
    fn unit(&self, source: usize) -> &'static str {
        let is_parquet = self.readings[source].get().is_some_and(|reading| reading.wired.shape.parquet().is_some());
        if is_parquet { "row" } else { "line" }
    }

    /// `None` if there is a pipe among the sources.
    pub fn total_bytes(&self) -> Option<u64> {
        self.sources.iter().map(Source::size).sum()
    }

    /// Counts from 1. `None` if the file can no longer be read as it was.
    pub fn line_at(&self, source: usize, offset: u64) -> Option<u64> {
        let shape = &self.readings[source].get()?.wired.shape;
        let view = |stretch: std::ops::Range<u64>| {
            let mut view = self.sources[source].view(stretch).ok()?;
            view.focus(0..view.len()).ok().map(|()| view)
        };
        let nearest = offset / CHECKPOINT_BYTES;
        let mut all = self.checkpoints.locked();
        let checkpoints = all.entry(source).or_insert_with(|| vec![0]);
        while let Some(known) = Some(checkpoints.len() as u64 - 1).filter(|&known| known < nearest) {
            let bytes = view(known * CHECKPOINT_BYTES..nearest.min(known + CHECKPOINTS_AT_ONCE) * CHECKPOINT_BYTES)?;
            for stretch in bytes.chunks(CHECKPOINT_BYTES as usize) {
                checkpoints.push(checkpoints[checkpoints.len() - 1] + shape.count_lines(stretch));
            }
        }
        let before = checkpoints[nearest as usize];
        drop(all);
        Some(1 + before + shape.count_lines(&view(nearest * CHECKPOINT_BYTES..offset)?))
    }

    /// A source's ranges may be read many times, and many sources may hold the same key.
    pub fn is_news(&self, source: usize, notice: &FormatErrorKind) -> bool {
        let mut told = self.told.locked();
        let about = if *notice == FormatErrorKind::RepeatedHeader { source.to_string() } else { notice.to_string() };
        told.len() < NOTICES_MAX && told.insert(about)
    }

    /// Names a stretch by its files and lines.
    pub fn describe(&self, span: Span) -> String {
        let name = |place: Place| printable(&self.sources[place.source].name);
        if self.readings[span.first.source].get().is_some_and(|reading| reading.wired.shape.is_whole()) {
            return name(span.first).into_owned();
        }
        let line = |place: Place| place.line.or_else(|| self.line_at(place.source, place.offset));
        let (unit, first, last) = match (line(span.first), line(span.last)) {
            (Some(first), Some(last)) => (self.unit(span.first.source), first, last),
            _ => ("byte", span.first.offset + 1, span.last.offset + 1),
        };
        match span.first.source == span.last.source {
            true if first == last => format!("{} {unit} {first}", name(span.first)),
            true => format!("{} {unit}s {first}-{last}", name(span.first)),
            false => format!("{} {unit} {first} to {} {unit} {last}", name(span.first), name(span.last)),
        }
    }

    pub fn describe_flaw(&self, source: usize, line: u64, flaw: &FormatErrorKind) -> String {
        let remedy = flaw.remedy();
        let separator = if remedy.is_empty() { "" } else { "; " };
        format!("{} {} {line}: {flaw}{separator}{remedy}", printable(&self.sources[source].name), self.unit(source))
    }

    /// A file that has changed explains any flaw in it.
    pub fn problem(&self, source: usize, line: u64, flaw: &FormatErrorKind) -> Problem {
        let changed = self.sources[source].check_unchanged().err();
        changed.unwrap_or_else(|| Cause::Data.says(self.describe_flaw(source, line, flaw)))
    }

    /// The source that is the file at `path`, however that is spelled.
    pub fn source_at(&self, path: &Path) -> Option<usize> {
        let path = path.canonicalize().ok()?;
        self.sources.iter().position(|source| source.path() == Some(&path))
    }
}
