//! Looking at part of a file that may be too large to have in memory at once.

use std::ops::Range;

use super::catalog::Catalog;
use crate::format::{FormatErrorKind, RECORD_BYTES_MAX, Shape};
use crate::input::View;
use crate::problem::Problem;

/// What a thread holds of a file that cannot be mapped whole.
pub const WINDOW_BYTES: usize = 8 << 20;
/// Room for a record that begins within the window.
const AHEAD_BYTES: usize = 1 << 20;

pub struct Window<'a> {
    pub view: View<'a>,
    /// Of the whole records at its start, or of all that was asked for.
    pub length: usize,
}

impl<'a> Window<'a> {
    /// All of `range`, which starts at a record, if that can be mapped. Otherwise about `goal` bytes.
    pub fn open(
        catalog: &Catalog<'a>,
        source: usize,
        shape: &Shape,
        range: Range<u64>,
        goal: usize,
        at_start: bool,
    ) -> Result<Window<'a>, Problem> {
        let mut ahead = AHEAD_BYTES;
        loop {
            let mut view = catalog.sources[source].view_of_front(range.clone(), goal + ahead)?;
            let size = view.len();
            if size as u64 == range.end - range.start || shape.is_whole() {
                return Ok(Window { view, length: size });
            }
            view.focus(0..size).map_err(|error| catalog.sources[source].unreadable(&error))?;
            match shape.boundary(&view, goal, at_start) {
                Some(length) => return Ok(Window { view, length }),
                None if size > RECORD_BYTES_MAX => {
                    let line = catalog.line_at(source, range.start).unwrap_or(0);
                    return Err(catalog.problem(source, line, &FormatErrorKind::TooLong));
                }
                None => ahead *= 4,
            }
        }
    }
}
