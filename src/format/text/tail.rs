//! What spreadsheets leave below the last record: rows of bare separators, and DOS's Ctrl-Z.
//! Above a record such a row is a record itself, of empty values; below the last it could be either.

use super::field::escapes_next;
use super::syntax::Text;
use crate::bits;

const CTRL_Z: u8 = 0x1a;

pub fn without_ctrl_z(data: &[u8]) -> &[u8] {
    data.strip_suffix(&[CTRL_Z]).unwrap_or(data)
}

impl Text {
    /// Spreadsheets write a header row, commas, semicolons or tabs, and no escapes.
    pub fn could_be_spreadsheet(&self) -> bool {
        self.header.len() > 1
            && matches!(self.separator[..], [b',' | b';' | b'\t'])
            && matches!(self.delimiter[..], [b'\n' | b'\r'])
            && self.escape.is_none()
    }

    /// Editors end a file with a line break. Where records end in something else, that is no part of the last.
    pub fn without_last_line_end<'d>(&self, data: &'d [u8]) -> &'d [u8] {
        let without = data.strip_suffix(b"\r\n").or(data.strip_suffix(b"\n"));
        without.filter(|rest| !data.ends_with(&self.delimiter) && !escapes_next(self, rest)).unwrap_or(data)
    }

    /// The rows in `tail` that are more than a blank line.
    pub fn count_empty_rows(&self, tail: &[u8]) -> usize {
        tail.split(|&byte| byte == self.delimiter[0]).filter(|row| row.contains(&self.separator[0])).count()
    }

    fn is_filler(&self, byte: u8) -> bool {
        byte == self.separator[0] || byte == b'\r' || byte == self.delimiter[0]
    }

    /// The length of `records` without the rows at its end that hold no value.
    fn without_empty_rows(&self, records: &[u8]) -> usize {
        let Some(last) = records.iter().rposition(|&byte| !self.is_filler(byte)) else { return 0 };
        bits::find(&records[last..], &self.delimiter).map_or(records.len(), |length| last + length + 1)
    }

    /// Where the records end in `data`, which is the last part of a source.
    pub fn records_end(&self, data: &[u8]) -> usize {
        self.without_empty_rows(without_ctrl_z(data))
    }

    /// `boundary`, with empty rows kept beside what follows them, so that a tail lies whole in the last piece.
    pub fn boundary_before_tail(&self, data: &[u8], goal: usize) -> Option<usize> {
        let first_value = data.iter().position(|&byte| !self.is_filler(byte))?;
        let start = bits::rfind_byte(&data[..first_value], self.delimiter[0]).map_or(0, |before| before + 1);
        let end = start + self.boundary(&data[start..], goal.saturating_sub(start))?;
        Some(self.without_empty_rows(&data[..end]))
    }
}
