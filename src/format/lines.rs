//! Cutting data in which nothing can hide a delimiter.

use crate::bits;

/// A delimiter such as `||` can be located only from a known record start.
pub fn overlaps_itself(delimiter: &[u8]) -> bool {
    (1..delimiter.len()).any(|shift| delimiter.starts_with(&delimiter[shift..]))
}

/// The end of the last line within `data[..goal]`, or of the first one if that is longer.
pub fn line_boundary(data: &[u8], goal: usize, delimiter: &[u8]) -> Option<usize> {
    let after_next = |from: usize| Some(from + bits::find(&data[from..], delimiter)? + delimiter.len());
    if overlaps_itself(delimiter) {
        let mut end = after_next(0)?;
        while let Some(next) = after_next(end).filter(|&next| next <= goal) {
            end = next;
        }
        return Some(end);
    }
    let mut end = goal.min(data.len());
    while let Some(last) = bits::rfind_byte(&data[..end], delimiter[delimiter.len() - 1]) {
        if data[..=last].ends_with(delimiter) {
            return Some(last + 1);
        }
        end = last;
    }
    after_next(0)
}
