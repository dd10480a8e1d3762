//! Finding where delimited text can be cut, without reading every field.

use super::field::escapes_next;
use super::syntax::Text;
use crate::bits::{self, LANE_BYTES};
use crate::format::lines::{line_boundary, overlaps_itself};
use crate::format::stated::Dialect;

/// Quote state is sought within this many bytes of a cut, before everything is read for it.
pub const RESYNC_BYTES: usize = 4096;

impl Text {
    pub fn is_seekable(&self) -> bool {
        self.quote.is_none()
            && (self.escape.is_none() || self.single_bytes().is_some())
            && !overlaps_itself(&self.delimiter)
    }

    pub fn boundary(&self, data: &[u8], goal: usize) -> Option<usize> {
        let end = self.record_boundary(data, goal)?;
        if self.dialect != Some(Dialect::Postgres) {
            return Some(end);
        }
        // Cut off from PostgreSQL's end mark, the blank lines that `pg_dump` leaves below it would be values.
        let is_line_end = |byte: &&u8| b"\r\n".contains(byte);
        let lines = &data[..end - data[..end].iter().rev().take_while(is_line_end).count()];
        match lines.strip_suffix(br"\.") {
            Some([]) => Some(end + data[end..].iter().take_while(is_line_end).count()).filter(|&end| end < data.len()),
            Some(records @ [.., b'\n']) => self.record_boundary(data, records.len()),
            _ => Some(end),
        }
    }

    fn record_boundary(&self, data: &[u8], goal: usize) -> Option<usize> {
        let goal = goal.min(data.len());
        if self.quote.is_none() && self.escape.is_none() {
            return line_boundary(data, goal, &self.delimiter);
        }
        let mut fields = Vec::new();
        let mut end = self.quick_boundary(&data[..goal]).unwrap_or(0);
        loop {
            // Only the first record may pass the goal, so no later one is followed beyond it.
            let record = self.scan(if end == 0 { data } else { &data[..goal.max(end)] }, end, &mut fields);
            if !record.terminated {
                return (end > 0).then_some(end);
            }
            end = record.next;
        }
    }

    /// A boundary near the end of `data`, found by looking at quotes alone.
    fn quick_boundary(&self, data: &[u8]) -> Option<usize> {
        let (_, delimiter) = self.single_bytes()?;
        if self.quote.is_none() {
            let before = |&end: &usize| bits::rfind_byte(&data[..end], delimiter);
            let mut delimiters = std::iter::successors(before(&data.len()), before);
            return delimiters.find(|&at| !escapes_next(self, &data[..at])).map(|at| at + 1);
        }
        let mut end = self.escape.and_then(|escape| bits::find_any(data, [escape])).unwrap_or(data.len());
        // A few tries, since each may read the data again.
        for _ in 0..4 {
            let candidate = bits::rfind_byte(&data[..end], delimiter)?;
            match self.open_quote(&data[..candidate]) {
                Some(opening) => end = opening,
                None => return Some(candidate + 1),
            }
        }
        None
    }

    /// Where the quoted field began that is still open at the end of `data`.
    fn open_quote(&self, data: &[u8]) -> Option<usize> {
        let quote = self.quote?;
        let data = &data[..=bits::rfind_byte(data, quote)?];
        // Almost any quoted value leads both possible states to the same one. Then what came
        // before does not matter.
        for distance in [RESYNC_BYTES / 16, RESYNC_BYTES] {
            let near = (1..=data.len().saturating_sub(distance)).rev().find(|&at| data[at - 1] != quote).unwrap_or(0);
            let if_closed = self.follow_quotes(data, near, None);
            if near == 0 || if_closed == self.follow_quotes(data, near, Some(0)) {
                return if_closed;
            }
        }
        self.follow_quotes(data, 0, None)
    }

    fn follow_quotes(&self, data: &[u8], from: usize, mut opening: Option<usize>) -> Option<usize> {
        let (quote, (separator, delimiter)) = (self.quote?, self.single_bytes()?);
        // The quote that last closed a field, and the one that had opened it.
        let mut closed = None;
        for base in (from..data.len()).step_by(LANE_BYTES) {
            for at in bits::positions(bits::mask(&bits::lane_at(data, base, !quote), |byte| byte == quote)) {
                let at = base + at;
                opening = match (opening, closed) {
                    (Some(open), _) => {
                        closed = Some((at, open));
                        None
                    }
                    (None, Some((before, open))) if before + 1 == at => Some(open),
                    (None, _) => (at == 0 || data[at - 1] == separator || data[at - 1] == delimiter).then_some(at),
                };
            }
        }
        opening
    }
}
