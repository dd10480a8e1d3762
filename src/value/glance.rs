//! Telling that several short values are all in their safe spelling.
//!
//! These tests have no branch and no table, so the compiler runs them on several values at once. Singly they are
//! slower than those of [`Quick::passes`], and they pass nothing that it would not. Each gives 0 for a value that passes.

use super::quick::Quick;
use crate::bits::{ONES, exceeding, non_digits, word_at};

/// The bytes from a value's start, which may go beyond its end.
pub type Front = [u8; 24];

/// A loop over many values.
pub trait Glance {
    /// `doubt` is given each value and its length.
    fn run(self, doubt: impl Fn(&Front, u64) -> u64);

    /// No glance can tell.
    fn doubt_all(self);
}

impl Quick {
    #[inline(always)]
    pub fn glance(self, values: impl Glance) {
        match self {
            Quick::Integer { digits_max, .. } => {
                let digits_max = digits_max as u64;
                values.run(move |front, length| integer(word_at(front, 0), length, digits_max));
            }
            Quick::Number { whole_max, scale } => {
                let (too_long, scale) = (0x80_u64.unbounded_shl(8 * whole_max.min(8) as u32), scale.min(7) as u64);
                values.run(move |front, length| number(word_at(front, 0), length, too_long, scale));
            }
            Quick::Date => values.run(|front, length| date(front) | (length ^ 10)),
            Quick::DateTime { .. } => {
                values.run(|front, length| date(front) | time_of_day(front) | (length ^ 19));
            }
            Quick::Text { bytes_max } => {
                let bytes_max = bytes_max.min(u32::MAX as usize) as u64;
                values.run(move |_, length| is_negative(bytes_max.wrapping_sub(length)));
            }
            Quick::Never | Quick::Boolean | Quick::PaddedText { .. } => values.doubt_all(),
        }
    }
}

/// For differences, which wrap around where they would be negative.
#[inline(always)]
fn is_negative(difference: u64) -> u64 {
    difference >> 63
}

/// All ones for a value that starts with a minus.
#[inline(always)]
fn sign(word: u64) -> u64 {
    if word & 0xff == u64::from(b'-') { u64::MAX } else { 0 }
}

/// All ones in the first 1 to 8 bytes.
#[inline(always)]
fn first_bytes(count: u64) -> u64 {
    u64::MAX >> (count.wrapping_mul(8).wrapping_neg() % 64)
}

#[inline(always)]
fn integer(word: u64, length: u64, digits_max: u64) -> u64 {
    let digits = length.wrapping_add(sign(word));
    let strays = non_digits(word) & first_bytes(length) & !(sign(word) & 0x80);
    strays | is_negative(digits.wrapping_sub(1) | digits_max.wrapping_sub(digits) | 8_u64.wrapping_sub(length))
}

/// `too_long` is the top bit of the first byte that is one whole digit too many.
///
/// ```text
/// value      1  2  .  5
/// within     ff ff ff ff
/// point      00 00 80 00      the bytes that are no digits
/// whole      ff ff 7f 00      point - 1
/// no_point   80 ff 00 ff      the first byte, the last, and with a scale of 1 any with two after it
/// ```
#[inline(always)]
fn number(word: u64, length: u64, too_long: u64, scale: u64) -> u64 {
    let (unsigned, unsigned_length) = (word >> (sign(word) & 8), length.wrapping_add(sign(word)));
    let within = first_bytes(unsigned_length);
    let point = non_digits(unsigned) & within;
    let (whole, point_bytes) = (point.wrapping_sub(1), (point << 1).wrapping_sub(point >> 7));
    let no_point = 0x80 | !(within >> 8) | (within >> 8 >> (8 * scale));
    ((unsigned ^ (ONES * u64::from(b'.'))) & point_bytes)
        | (point & (whole | no_point))
        | (whole & within & too_long)
        | is_negative(unsigned_length.wrapping_sub(1) | 8_u64.wrapping_sub(length))
}

/// Each byte times ten, plus the next.
#[inline(always)]
fn pairs(numbers: u64) -> u64 {
    (numbers << 3).wrapping_add(numbers << 1).wrapping_add(numbers >> 8)
}

#[inline(always)]
fn date(front: &Front) -> u64 {
    /// Two bits for each month: its days beyond 28.
    const EXTRA_DAYS: u64 = 0b11_10_11_10_11_11_10_11_10_11_00_11_00;
    let numbers = word_at(front, 2) ^ u64::from_le_bytes(*b"00-00-00");
    let (month, day) = (pairs(numbers) >> 24 & 0xff, pairs(numbers) >> 48 & 0xff);
    let days = 28 + (EXTRA_DAYS >> (2 * month % 64) & 3);
    (non_digits(word_at(front, 0)) & 0x8080)
        | exceeding(numbers, [9, 9, 0, 1, 9, 0, 3, 9])
        | is_negative(month.wrapping_sub(1) | 12_u64.wrapping_sub(month) | day.wrapping_sub(1) | days.wrapping_sub(day))
}

#[inline(always)]
fn time_of_day(front: &Front) -> u64 {
    let numbers = word_at(front, 11) ^ u64::from_le_bytes(*b"00:00:00");
    ((word_at(front, 10) & 0xff) ^ u64::from(b' '))
        | exceeding(numbers, [2, 9, 0, 5, 9, 0, 5, 9])
        | is_negative(23_u64.wrapping_sub(pairs(numbers) & 0xff))
}
