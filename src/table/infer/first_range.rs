//! Reading the start of a pipe ahead, so that types can be inferred from what can be read only once.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::scan::Scan;
use super::sources::outline_of;
use crate::bits::count_byte;
use crate::format::{Layout, Syntax};
use crate::input::{Decoding, Interrupt, Origin, Source, Stream};
use crate::load::Settings;
use crate::problem::{Cause, Problem};

const RANGE_BYTES: u64 = 64 << 20;
const PARQUET_MAGIC: &[u8] = b"PAR1";
const READ_BYTES: usize = 64 << 10;
const SAMPLE_BYTES: usize = 256 << 10;

/// Whole records, as a source of their own.
pub struct Start {
    pub bytes: Vec<u8>,
    pub is_decoded: bool,
}

/// Gives the records that `source` starts with. `reader` stands in for opening it.
/// Either is left so that it can be read from its first byte again.
pub fn read_ahead<'a>(
    settings: &Settings,
    source: &mut Source<'a>,
    reader: &mut Option<Box<dyn Read + 'a>>,
    interrupt: &Interrupt,
) -> Result<Start, Problem> {
    let config = &settings.config;
    let bytes_max = RANGE_BYTES.min(config.memory_max / 2) as usize;
    let (began, flush_every, has_records) = (Instant::now(), config.flush_every, Arc::new(AtomicBool::new(false)));
    let is_due = {
        let has_records = has_records.clone();
        move || has_records.load(Relaxed) && began.elapsed() >= flush_every
    };
    let mut raw = Vec::new();
    let mut fill = |input: &mut dyn Read| {
        let (mut chunk, mut lines) = (vec![0; READ_BYTES], 0);
        // Parquet says what it holds only at its end.
        let limit = |raw: &[u8], lines: u64| match lines {
            _ if raw.starts_with(PARQUET_MAGIC) => config.memory_max.saturating_add(1),
            ..2 => RANGE_BYTES,
            _ => bytes_max as u64,
        };
        while (raw.len() as u64) < limit(&raw, lines) && !is_due() && !interrupt() {
            match input.read(&mut chunk) {
                Ok(0) => return Ok(true),
                Ok(length) => {
                    raw.extend_from_slice(&chunk[..length]);
                    lines += count_byte(&chunk[..length], b'\n');
                    // The first line may be a header.
                    let has_one = lines > u64::from(!raw.starts_with(b"{"));
                    has_records.store(has_one && !raw.starts_with(PARQUET_MAGIC), Relaxed);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted || is_due() || interrupt() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    };
    let has_ended = match reader.take() {
        Some(mut own) => {
            let has_ended = fill(&mut own).map_err(|error| source.unreadable(&error))?;
            *reader = Some(Box::new(Cursor::new(raw.clone()).chain(own.take(if has_ended { 0 } else { u64::MAX }))));
            has_ended
        }
        None => {
            let (is_due, interrupt) = (is_due.clone(), interrupt.clone());
            let mut own = source.open_pipe(&(Arc::new(move || is_due() || interrupt()) as Interrupt))?;
            let has_ended = fill(&mut own).map_err(|error| source.unreadable(&error))?;
            has_records.store(false, Relaxed);
            source.origin =
                Origin::opened(Cursor::new(raw.clone()).chain(own.take(if has_ended { 0 } else { u64::MAX })));
            has_ended
        }
    };
    match has_ended {
        _ if interrupt() => Err(Problem::cancelled()),
        true => Ok(Start { bytes: raw, is_decoded: false }),
        false if raw.starts_with(PARQUET_MAGIC) => {
            let why = "Parquet can only be read whole, and this is larger than --max-memory; load it from a plain file";
            Err(source.problem(Cause::Input, why))
        }
        false => {
            Ok(Start { bytes: whole_records(settings, interrupt, &source.name, &raw, bytes_max)?, is_decoded: true })
        }
    }
}

/// Decodes the start of a source, and ends it after a record.
fn whole_records(
    settings: &Settings,
    interrupt: &Interrupt,
    name: &str,
    raw: &[u8],
    bytes_max: usize,
) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    if let Ok(stream) = Stream::new(Box::new(raw), settings.decoding) {
        // A decoder fails where the bytes were cut off. The load reports any other damage.
        let _ = stream.take(bytes_max.max(raw.len()) as u64).read_to_end(&mut bytes);
    }
    let lines = bytes.iter().rposition(|&byte| byte == b'\n').map_or(&bytes[..], |end| &bytes[..=end]);
    let scan = Scan { settings: &for_decoded(settings), interrupt };
    let outline =
        outline_of(scan, &Source { name: name.to_owned(), origin: Origin::Memory(lines) }, SAMPLE_BYTES, true)?;
    let records = &bytes[outline.start..];
    let length = outline.shape.boundary(records, records.len(), true).unwrap_or(records.len());
    bytes.truncate(outline.start + length);
    if let Syntax::Json(json) = &outline.shape.syntax
        && json.layout == Layout::Array
        && !bytes.trim_ascii_end().ends_with(b"]")
    {
        bytes.push(b']');
        bytes.extend(json.enclosed_at.iter().flat_map(|root| root.frame().1.into_bytes()));
    }
    Ok(bytes)
}

/// For bytes that must not be decoded as stated once more.
pub fn for_decoded(settings: &Settings) -> Settings {
    Settings { decoding: Decoding { codec: None, encoding: None, ..settings.decoding }, ..settings.clone() }
}
