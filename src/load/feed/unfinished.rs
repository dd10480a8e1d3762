//! Telling how much of a file is safe to load while something may still be writing it.

use std::io;

use crate::format::{Json, Layout, RECORD_BYTES_MAX, Shape, Syntax};
use crate::input::{Decoding, Interrupt, Source};
use crate::ledger::{Ledger, RecordedFile, RecordedPiece, Stretch};
use crate::load::files::Contents;
use crate::problem::{Cause, Problem, excerpt, printable};

const STEP_BYTES: u64 = 1 << 20;
/// How these formats begin, and how far from its end a whole file repeats that.
const MAGICS: [(&str, &[u8], u64); 2] = [("parquet", b"PAR1", 4), ("orc", b"ORC", 4)];

/// Whether a compressed or binary file lacks its end. A compressed one has to be decoded to tell.
pub fn is_cut_off(source: &Source<'static>, decoding: Decoding, interrupt: &Interrupt) -> Result<bool, Problem> {
    let Some(mut contents) = Contents::open(source, decoding, interrupt)? else { return Ok(true) };
    let mut end = Vec::new();
    if contents.is_decoded() {
        let is_cut_off = contents.is_compressed && contents.append_to(&mut end, u64::MAX, 0).is_err();
        return if interrupt() { Err(Problem::cancelled()) } else { Ok(is_cut_off) };
    }
    // Text can begin with these letters too.
    let is_binary = contents.head.iter().any(|&byte| byte < 9 && byte != 1);
    let Some((_, magic, back)) = MAGICS.iter().find(|(_, magic, _)| is_binary && contents.head.starts_with(magic))
    else {
        return Ok(false);
    };
    let from = source.size().unwrap_or(0).saturating_sub(*back).max(1);
    contents.append_to(&mut end, from, *back).map_err(|error| source.unreadable(&error))?;
    Ok(!end.starts_with(magic))
}

/// Whether `is_cut_off` can judge a file that goes to the server whole.
pub fn shows_its_end(shape: &Shape) -> bool {
    matches!(&shape.syntax, Syntax::Whole(whole) if MAGICS.iter().any(|(format, ..)| *format == whole.format))
}

/// Where the whole records after `from` end, and whether another is begun. `None` if nothing unfinished follows them.
pub fn whole_records_end(
    contents: &mut Contents<'_>,
    mut from: u64,
    mut at_start: bool,
    shape: &Shape,
) -> io::Result<Option<(u64, bool)>> {
    let mut rest = Vec::new();
    loop {
        // Doubling keeps a very long record from being scanned over and over.
        let (offset, amount) = (from + rest.len() as u64, STEP_BYTES.max(rest.len() as u64));
        let has_ended = contents.append_to(&mut rest, offset, amount)?;
        if let Some(length) = shape.boundary(&rest, rest.len(), at_start) {
            rest.drain(..length);
            (from, at_start) = (from + length as u64, false);
        }
        if has_ended {
            let is_whole = match &shape.syntax {
                Syntax::Json(Json { layout: Layout::Array, .. }) => rest.trim_ascii() == b"]",
                Syntax::Json(Json { layout: Layout::Documents, .. }) => rest.trim_ascii().is_empty(),
                _ => rest.is_empty() || (rest.trim_ascii().is_empty() && rest.ends_with(shape.delimiter())),
            };
            return Ok((!is_whole).then_some((from, !rest.trim_ascii().is_empty())));
        }
        if rest.len() > RECORD_BYTES_MAX {
            // The load says what is wrong with it.
            return Ok(None);
        }
    }
}

/// What has become of the line that a file ended with when it was loaded.
pub enum LastLine {
    WasWhole,
    /// It has grown, and has no end yet.
    GoesOn,
    /// By these bytes, its delimiter included.
    WentOn(Vec<u8>),
}

pub fn last_line(contents: &mut Contents<'_>, file: &RecordedFile, shape: &Shape) -> io::Result<LastLine> {
    if matches!(shape.syntax, Syntax::Json(Json { layout: Layout::Array | Layout::Documents, .. })) {
        return Ok(LastLine::WasWhole);
    }
    let (delimiter, mut bytes) = (shape.delimiter(), Vec::new());
    let Some(from) = file.start.checked_sub(delimiter.len() as u64) else { return Ok(LastLine::WasWhole) };
    contents.append_to(&mut bytes, from, delimiter.len() as u64)?;
    if bytes == delimiter {
        return Ok(LastLine::WasWhole);
    }
    bytes.clear();
    let has_ended = contents.append_to(&mut bytes, file.start, STEP_BYTES)?;
    Ok(match bytes.windows(delimiter.len()).position(|window| window == delimiter) {
        Some(length) if matches!(bytes[..length], [] | [b'\r']) => LastLine::WasWhole,
        Some(length) => LastLine::WentOn(bytes[..length + delimiter.len()].to_vec()),
        None if bytes.is_empty() => LastLine::WasWhole,
        None if has_ended => LastLine::GoesOn,
        None => LastLine::WentOn(bytes),
    })
}

/// The rest of a line is no record, and the row that was loaded cannot be taken back. So this is
/// reported once, and the feed goes on after it.
pub fn pass_over(rest: &[u8], file: &RecordedFile, ledger: &Ledger) -> Problem {
    let stretch = Stretch(file.start, file.start + rest.len() as u64, Some(crc32fast::hash(rest)));
    let mut passed = file.clone();
    passed.take_in(&[RecordedPiece { source: 0, stretch, last_block: Some(stretch), ends_file: true }]);
    ledger.update_files(vec![passed]).err().unwrap_or_else(|| {
        Cause::Data.says(format!(
            "{}: its last line had no end when it was loaded, and has since gone on with '{}'; \
             mend that row in the table. The next run goes on after that line",
            printable(&file.name),
            excerpt(rest.trim_ascii_end(), 200)
        ))
    })
}
