//! Reading the start of each source to learn its dialect.

use std::collections::HashSet;
use std::io::Read;
use std::sync::Arc;

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::catalog::{Catalog, Dialect, Reading};
use crate::bits::count_byte;
use crate::format::{FormatErrorKind, Inspection, Inspector, RECORD_BYTES_MAX, Sample};
use crate::input::{Decoding, Interrupt, Stream};
use crate::problem::{Problem, printable};

/// Shared among the sources, so that thousands of files do not delay the first upload.
const SAMPLES_BYTES: usize = 4 << 20;
const SAMPLE_BYTES_MIN: usize = 4 << 10;
const SAMPLE_BYTES_MAX: usize = 256 << 10;

pub struct Surveyor<'a> {
    pub inspector: Inspector<'a>,
    pub interrupt: Interrupt,
    decoding: Decoding,
    pub dialects: Vec<Arc<Dialect>>,
    announced: HashSet<String>,
}

impl<'a> Surveyor<'a> {
    pub fn new(inspector: Inspector<'a>, decoding: Decoding, interrupt: Interrupt) -> Surveyor<'a> {
        Surveyor { inspector, interrupt, decoding, dialects: Vec::new(), announced: HashSet::new() }
    }

    /// Looks at every source that can be read twice, so that a fault at the start of the last
    /// stops the load before the first is sent.
    pub fn survey_files(&mut self, catalog: &Catalog<'_>) -> Result<(), Problem> {
        for (index, source) in catalog.sources.iter().enumerate() {
            if (self.interrupt)() {
                return Err(Problem::cancelled());
            }
            if source.size().is_some() {
                self.open(catalog, index, None)?;
            }
        }
        Ok(())
    }

    /// A source from its first byte, surveyed if it was not yet. `reader` stands in for opening it.
    pub fn open<'s>(
        &mut self,
        catalog: &Catalog<'s>,
        index: usize,
        reader: Option<Box<dyn Read + 's>>,
    ) -> Result<Stream<'s>, Problem> {
        let source = &catalog.sources[index];
        let raw = reader.map_or_else(|| source.open(&self.interrupt), Ok)?;
        let mut stream = Stream::new(raw, self.decoding).map_err(|error| source.unreadable(&error))?;
        if catalog.readings[index].get().is_some() {
            return Ok(stream);
        }
        let (inspection, sample) = self.inspect(catalog, index, &mut stream)?;
        if inspection.start < sample.len() {
            self.announce(&source.name, &inspection, &stream);
        }
        let known = self.dialects.iter().find(|dialect| dialect.shape == inspection.shape).cloned();
        let dialect = known.unwrap_or_else(|| {
            self.dialects.push(Dialect::new(inspection.shape));
            self.dialects[self.dialects.len() - 1].clone()
        });
        dialect.raise_wire(inspection.wire_level);
        // Files under /proc and the like have content, but claim to be empty.
        let has_no_size = source.size().is_none_or(|size| size == 0 && !sample.is_empty());
        let streamed = has_no_size || stream.is_decoded();
        catalog.readings[index].get_or_init(|| Reading { dialect, start: inspection.start as u64, streamed });
        Ok(stream.unread(sample))
    }

    fn inspect(
        &self,
        catalog: &Catalog<'_>,
        index: usize,
        stream: &mut Stream<'_>,
    ) -> Result<(Inspection, Vec<u8>), Problem> {
        let source = &catalog.sources[index];
        let mut wanted = (SAMPLES_BYTES / catalog.sources.len()).clamp(SAMPLE_BYTES_MIN, SAMPLE_BYTES_MAX);
        let rows_max = wanted >> 9;
        let mut bytes = Vec::with_capacity(wanted.min(source.size().unwrap_or(0) as usize + 1));
        loop {
            let missing = wanted - bytes.len();
            let is_complete = stream.append_to(&mut bytes, missing).map_err(|error| source.unreadable(&error))?;
            let codec = stream.codec.filter(|codec| !codec.is_decoded_here());
            let was_utf16 = stream.encoding.is_some_and(|encoding| [UTF_16LE, UTF_16BE].contains(&encoding));
            let sample = Sample { name: &source.name, bytes: &bytes, is_complete, codec, was_utf16, rows_max };
            let fault = match self.inspector.inspect(&sample) {
                Ok(Some(inspection)) => return Ok((inspection, bytes)),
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

    /// One line for each way of reading, naming the first source that is read so.
    fn announce(&mut self, name: &str, inspection: &Inspection, stream: &Stream<'_>) {
        let codec = stream.codec.map(|codec| format!(", {}", codec.name())).unwrap_or_default();
        let encoding = stream.encoding.map(|encoding| format!(", {}", encoding.name())).unwrap_or_default();
        let how = format!("{}{}{codec}{encoding}", inspection.shape, inspection.header);
        if !self.announced.contains(&how) {
            log::info!("reading {} as {how}", printable(name));
            self.announced.insert(how);
        }
        for caution in inspection.cautions.iter().filter(|&caution| self.announced.insert(caution.clone())) {
            log::warn!("{}: {caution}", printable(name));
        }
    }
}
