//! Reading the start of each source to learn its shape.

use std::collections::HashSet;
use std::io::Read;
use std::sync::Arc;

use super::catalog::{Catalog, Reading, SurveyedFooter, WiredShape};
use super::parquet::{checksum_of, open_bytes, read_to_end, undecodable};
use crate::bits::count_byte;
use crate::format::{
    Footer, FormatError, FormatErrorKind, Inspection, Inspector, RECORD_BYTES_MAX, RowMap, Sample, Shape, SharedBytes,
    Siblings,
};
use crate::input::{Decoding, Encoding, Fill, Flow, Head, Interrupt, Pace, Source};
use crate::problem::{Cause, Problem, printable};
use crate::warnings::warn;

/// Shared among the sources, so that thousands of files do not delay the first upload.
const SAMPLES_BYTES: usize = 4 << 20;
const SAMPLE_BYTES_MIN: usize = 4 << 10;
const SAMPLE_BYTES_MAX: usize = 256 << 10;

/// What the start of a source shows, or its footer.
struct Findings {
    inspection: Inspection,
    /// The CRC-32 of what lies before the records.
    header_crc: u32,
    footer: Option<SurveyedFooter>,
}

/// A source's reading, and what is to be said of it once that is final.
struct Surveyed {
    reading: Reading,
    /// Its format, and any warnings. Neither is given for a source without records.
    how: Option<String>,
    cautions: Vec<String>,
}

pub struct Surveyor {
    pub inspector: Inspector,
    pub interrupt: Interrupt,
    pub(super) decoding: Decoding,
    /// If unset, a pipe is cut by size alone.
    pub pace: Option<Pace>,
    /// Says nothing of how the sources are read, for a look ahead of the load.
    pub is_quiet: bool,
    pub shapes: Vec<Arc<WiredShape>>,
    /// What the sources surveyed so far have shown, and in a feed those of earlier runs.
    pub siblings: Siblings,
    announced: HashSet<String>,
}

impl Surveyor {
    pub fn new(inspector: Inspector, decoding: Decoding, interrupt: Interrupt) -> Surveyor {
        Surveyor {
            inspector,
            interrupt,
            decoding,
            pace: None,
            is_quiet: false,
            shapes: Vec::new(),
            siblings: Siblings::default(),
            announced: HashSet::new(),
        }
    }

    /// Looks at every source that can be read twice, so that a fault at the start of the last
    /// stops the load before the first is sent.
    pub fn survey_files(&mut self, catalog: &Catalog<'_>) -> Result<(), Problem> {
        let files = (0..catalog.sources.len()).filter(|&index| catalog.sources[index].size().is_some());
        self.survey_together(catalog, &files.map(|index| (index, false)).collect::<Vec<_>>())
    }

    /// Surveys files, each with whether it may grow, up to the first that fails. What one proves bears on those
    /// before it too, so after a new proof all are looked at again. Mostly the first file has every proof.
    pub fn survey_together(&mut self, catalog: &Catalog<'_>, files: &[(usize, bool)]) -> Result<(), Problem> {
        loop {
            let (mut found, mut failure, mut proofs_after_first) = (Vec::new(), None, None);
            for &(index, may_grow) in files {
                if (self.interrupt)() {
                    return Err(Problem::cancelled());
                }
                match self.survey(catalog, index, None, may_grow) {
                    Ok(Some((surveyed, _))) if failure.is_none() => found.push((index, surveyed)),
                    Ok(_) => {}
                    Err(problem) => failure = failure.or(Some(problem)),
                }
                proofs_after_first.get_or_insert(self.siblings.count_proofs());
            }
            if proofs_after_first.is_none_or(|count| count == self.siblings.count_proofs()) {
                found.into_iter().for_each(|(index, surveyed)| self.settle(catalog, index, surveyed));
                return failure.map_or(Ok(()), Err);
            }
        }
    }

    /// Returns false if a file that may still be being written holds no whole record yet.
    pub fn survey_file(&mut self, catalog: &Catalog<'_>, index: usize, may_grow: bool) -> Result<bool, Problem> {
        if catalog.readings[index].get().is_none() {
            self.survey_together(catalog, &[(index, may_grow)])?;
        }
        Ok(catalog.readings[index].get().is_some())
    }

    /// Surveys a pipe, and gives it from its first byte. `reader` stands in for opening it.
    pub(super) fn open<'s>(
        &mut self,
        catalog: &Catalog<'s>,
        index: usize,
        reader: Option<Box<dyn Read + 's>>,
    ) -> Result<Flow<'s>, Problem> {
        let (surveyed, flow) = self.survey(catalog, index, reader, false)?.expect("a pipe is waited for");
        self.settle(catalog, index, surveyed);
        Ok(flow)
    }

    pub fn wired_shape(&mut self, shape: Shape) -> Arc<WiredShape> {
        let known = self.shapes.iter().find(|wired| wired.shape == shape).cloned();
        known.unwrap_or_else(|| {
            self.siblings.add(&shape);
            self.shapes.push(WiredShape::new(shape));
            self.shapes[self.shapes.len() - 1].clone()
        })
    }

    fn survey<'s>(
        &mut self,
        catalog: &Catalog<'s>,
        index: usize,
        reader: Option<Box<dyn Read + 's>>,
        may_grow: bool,
    ) -> Result<Option<(Surveyed, Flow<'s>)>, Problem> {
        let source = &catalog.sources[index];
        let mut flow = Flow::open(source, reader, self.decoding, &self.interrupt, self.pace.as_ref())?;
        let Some((findings, sample)) = self.inspect(catalog, index, &mut flow, may_grow)? else { return Ok(None) };
        let Findings { inspection, header_crc, footer } = findings;
        let how = (inspection.start < sample.len() && !self.is_quiet).then(|| describe(&inspection, &flow));
        let wired = self.wired_shape(inspection.shape);
        wired.raise_wire(inspection.wire_level);
        let (start, streamed) = (inspection.start as u64, is_streamed(source, &flow, &sample));
        let beginning = Some((Head::of(&sample), header_crc));
        let reading = Reading { wired, start, streamed, end: None, beginning, footer };
        Ok(Some((Surveyed { reading, how, cautions: inspection.cautions }, flow.unread(sample))))
    }

    /// Gives the source its reading. The log has one line for each way of reading, naming the first source read so.
    fn settle(&mut self, catalog: &Catalog<'_>, index: usize, Surveyed { reading, how, cautions }: Surveyed) {
        catalog.readings[index].get_or_init(|| reading);
        let Some(how) = how else { return };
        let name = printable(&catalog.sources[index].name);
        if !self.announced.contains(&how) {
            log::info!("reading {name} as {how}");
            self.announced.insert(how);
        }
        for caution in cautions.iter().filter(|&caution| self.announced.insert(caution.clone())) {
            warn!("{name}: {caution}");
        }
    }

    fn inspect(
        &self,
        catalog: &Catalog<'_>,
        index: usize,
        flow: &mut Flow<'_>,
        may_grow: bool,
    ) -> Result<Option<(Findings, Vec<u8>)>, Problem> {
        let source = &catalog.sources[index];
        let mut wanted = (SAMPLES_BYTES / catalog.sources.len()).clamp(SAMPLE_BYTES_MIN, SAMPLE_BYTES_MAX);
        let rows_max = wanted >> 9;
        let mut bytes = Vec::with_capacity(wanted.min(source.size().unwrap_or(0) as usize + 1));
        // A compressed file that has its end is complete.
        let may_grow = may_grow && flow.codec.is_none();
        loop {
            let missing = wanted - bytes.len();
            let fill = flow.append_to(&mut bytes, missing).map_err(|error| source.unreadable(&error))?;
            let is_complete = fill == Fill::Ended && !may_grow;
            let codec = flow.codec.filter(|codec| !codec.is_decoded_here());
            let was_utf16 = flow.encoding.is_some_and(Encoding::is_utf16);
            let sample = Sample { name: &source.name, bytes: &bytes, is_complete, codec, was_utf16, rows_max };
            if self.inspector.is_parquet(&sample) {
                let opened = (!is_streamed(source, flow, &bytes)).then(|| open_bytes(source)).transpose()?;
                if opened.is_none() {
                    read_to_end(source, flow, &mut bytes, self.inspector.held_bytes_max)?;
                }
                let sample = Sample { name: &source.name, bytes: &bytes, is_complete, codec, was_utf16, rows_max };
                let findings = self.inspect_parquet(source, &sample, opened.unwrap_or_else(|| Arc::new(&bytes[..])))?;
                return Ok(Some((findings, bytes)));
            }
            let is_short = fill != Fill::Full && !is_complete;
            let fault = match if is_short { self.inspect_so_far(sample) } else { self.inspect_sample(&sample) } {
                Ok(Some(inspection)) => {
                    let header_crc = crc32fast::hash(&bytes[..inspection.start.min(bytes.len())]);
                    return Ok(Some((Findings { inspection, header_crc, footer: None }, bytes)));
                }
                Ok(None) if is_short && fill == Fill::Ended => return Ok(None),
                Ok(None) if is_short => {
                    flow.wait_anew()?;
                    continue;
                }
                Ok(None) if !is_complete && wanted < RECORD_BYTES_MAX => {
                    wanted = RECORD_BYTES_MAX.min(8 * wanted);
                    continue;
                }
                Ok(None) => FormatErrorKind::TooLong.at(0),
                Err(fault) => fault,
            };
            let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
            return Err(catalog.problem(
                index,
                1 + count_byte(&bytes[..fault.at.min(bytes.len())], line_end),
                &fault.kind,
            ));
        }
    }

    fn inspect_parquet(
        &self,
        source: &Source<'_>,
        sample: &Sample<'_>,
        shared: SharedBytes<'_>,
    ) -> Result<Findings, Problem> {
        let file = &*shared;
        let (length, fault) = (file.length(), |error| undecodable(source, error));
        let crc_of =
            |stretch| checksum_of(file, stretch).map(|sum| sum.whole).map_err(|error| source.unreadable(&error));
        let footer = (length > 0).then(|| Footer::open(file)).transpose().map_err(fault)?.map(Arc::new);
        let inspection = self.inspector.inspect_parquet(sample, footer.as_ref(), &shared, &self.siblings);
        let inspection = inspection.map_err(|error| source.problem(Cause::Data, error.kind))?;
        let Some(footer) = footer.filter(|footer| footer.rows() > 0) else {
            // It is passed over like a file that is all header.
            let inspection = Inspection { start: length as usize, ..inspection };
            return Ok(Findings { inspection, header_crc: crc_of(0..length)?, footer: None });
        };
        let Some(syntax) = inspection.shape.parquet() else {
            return Ok(Findings { inspection, header_crc: 0, footer: None });
        };
        let text_bytes =
            RowMap::new(&footer, file, syntax, &inspection.shape.readings).map_err(fault)?.text_bytes(0..length);
        let footer =
            SurveyedFooter { start: footer.start(), end: length, crc: crc_of(footer.start()..length)?, text_bytes };
        Ok(Findings { inspection, header_crc: 0, footer: Some(footer) })
    }

    fn inspect_sample(&self, sample: &Sample<'_>) -> Result<Option<Inspection>, FormatError> {
        self.inspector.inspect_among(sample, &self.siblings)
    }

    /// Goes by what has been written so far, provided that it holds a whole record.
    fn inspect_so_far(&self, sample: Sample<'_>) -> Result<Option<Inspection>, FormatError> {
        let has_record = |inspection: &Inspection| {
            let records = sample.bytes.get(inspection.start..).unwrap_or_default();
            inspection.shape.is_whole() || inspection.shape.boundary(records, records.len(), true).is_some()
        };
        let Some(last_line_end) = sample.bytes.iter().rposition(|&byte| byte == b'\n') else {
            return Ok(self.inspect_sample(&sample).unwrap_or(None).filter(has_record));
        };
        let lines = Sample { bytes: &sample.bytes[..=last_line_end], is_complete: true, ..sample };
        // The last of those lines may lie within a record.
        let inspected = self.inspect_sample(&lines).or_else(|_| self.inspect_sample(&sample))?;
        Ok(inspected.filter(has_record))
    }
}

fn describe(inspection: &Inspection, flow: &Flow<'_>) -> String {
    let codec = flow.codec.map(|codec| format!(", {}", codec.name())).unwrap_or_default();
    let encoding = flow.encoding.map(|encoding| format!(", {}", encoding.name())).unwrap_or_default();
    format!("{}{}{codec}{encoding}", inspection.shape, inspection.how)
}

/// Files under /proc and the like have content, but claim to be empty.
fn is_streamed(source: &Source<'_>, flow: &Flow<'_>, sample: &[u8]) -> bool {
    flow.is_decoded || source.size().is_none_or(|size| size == 0 && !sample.is_empty())
}
