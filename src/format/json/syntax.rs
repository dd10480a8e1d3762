//! JSON: where its records are. Whether they are well formed is for the encoder to find out.

use std::fmt;
use std::ops::ControlFlow;

use super::path::JsonPath;
use crate::bits::{self, LANE_BYTES};
use crate::format::lines::{line_boundary, overlaps_itself};
use crate::format::stated::Stated;
use crate::value::json::skip_blanks;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One object a line.
    Lines,
    /// Objects one after another, however they are spread over lines.
    Documents,
    /// The elements of an array, or of several in a row.
    Array,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Json {
    pub layout: Layout,
    pub delimiter: Vec<u8>,
    /// The server picks the values by `jsonpaths` or `json_root`, so keys are not ours to match.
    pub by_path: bool,
    /// `json_root` selects an array, so the server makes any number of rows from a record.
    pub array_at_root: bool,
    /// For `Layout::Array`: where the array lies in its document, if it is not the document itself.
    pub enclosed_at: Option<JsonPath>,
}

impl Json {
    pub fn is_seekable(&self) -> bool {
        self.layout == Layout::Lines && !overlaps_itself(&self.delimiter)
    }

    /// Outside `Layout::Lines`, a boundary lies just after a record's closing brace.
    pub fn boundary(&self, data: &[u8], goal: usize, at_start: bool) -> Option<usize> {
        let level = match self.layout {
            Layout::Lines => return line_boundary(data, goal, &self.delimiter),
            Layout::Documents => 0,
            Layout::Array => 1,
        };
        let (mut last, mut from, mut depth) = (None, 0, if at_start { 0 } else { level });
        loop {
            let mut array_end = None;
            follow_brackets(&data[from..], depth, |at, depth, opens| {
                if from + at >= goal && last.is_some() {
                    return ControlFlow::Break(());
                }
                if !opens && depth == level {
                    last = Some(from + at + 1);
                }
                array_end = (depth == 0 && self.enclosed_at.is_some()).then_some(from + at + 1);
                if array_end.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            match array_end.and_then(|end| self.next_array(&data[end..])) {
                Some(array @ [_, ..]) => (from, depth) = (data.len() - array.len(), 0),
                _ => return last,
            }
        }
    }

    /// `json_root`, if it is still to be applied to each record here.
    pub fn root_in_records(&self, stated: &Stated) -> Option<JsonPath> {
        stated.json_root.as_deref().and_then(JsonPath::parse).filter(|_| !self.by_path && self.enclosed_at.is_none())
    }

    /// Passes the rest of a document whose array has ended. Gives the text from the next document's
    /// array, which is empty if there is no document. `None` if either is broken.
    pub fn next_array<'d>(&self, after_array: &'d [u8]) -> Option<&'d [u8]> {
        let Some(path) = &self.enclosed_at else { return Some(after_array) };
        match skip_blanks(path.leave(after_array)?) {
            [] => Some(&[]),
            document => path.enter(document).filter(|array| array.starts_with(b"[")),
        }
    }
}

/// Calls `visit` for each bracket outside strings, with the depth after it and whether it opens.
#[inline(always)]
pub fn follow_brackets(data: &[u8], mut depth: isize, mut visit: impl FnMut(usize, isize, bool) -> ControlFlow<()>) {
    let mut in_string = false;
    let mut first_is_escaped = 0;
    for base in (0..data.len()).step_by(LANE_BYTES) {
        let lane = bits::lane_at(data, base, b' ');
        let mut escaped = std::mem::take(&mut first_is_escaped);
        // `[ \ ]` are 5b 5c 5d and `{ | }` are 7b 7c 7d, so with bit 0x20 set one range holds all six.
        // The brackets among them are the odd bytes.
        let candidates = bits::mask(&lane, |byte| (byte | 0x20).wrapping_sub(b'{') < 3);
        let mut brackets = 0;
        for at in bits::positions(candidates) {
            if lane[at] == b'\\' && escaped >> at & 1 == 0 {
                escaped |= 2 << at;
                first_is_escaped = u64::from(at == LANE_BYTES - 1);
            }
            brackets |= u64::from(lane[at] & 1) << at;
        }
        let strings = bits::between_quotes(bits::mask(&lane, |byte| byte == b'"') & !escaped, &mut in_string);
        for at in bits::positions(brackets & !strings) {
            let opens = lane[at] | 0x20 == b'{';
            depth += if opens { 1 } else { -1 };
            if visit(base + at, depth, opens).is_break() {
                return;
            }
        }
    }
}

/// The length of the object or array that `data` starts with, going by brackets alone.
pub fn bracketed_length(data: &[u8]) -> Option<usize> {
    let mut length = None;
    follow_brackets(data, 0, |at, depth, _| {
        length = (depth == 0).then_some(at + 1);
        if depth == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    length
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.layout {
            Layout::Lines => "JSON lines",
            Layout::Documents => "JSON objects",
            Layout::Array => "a JSON array",
        })
    }
}
