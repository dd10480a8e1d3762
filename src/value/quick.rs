//! Telling, a machine word at a time, that a value is already in its safe spelling.
//!
//! A test is given the bytes from a value onwards and the value's length, so that it can load whole words.
//! It may fail a safe value, as it does near the end of the data. That only costs time.

use super::number::{FLOAT_DIGITS, safe_digits};
use super::scalar::Reading;
use crate::bits::{self, exceeding, non_digits, try_word_at};
use crate::schema::ColumnType;

/// By month, without the leap day. Any five bits are an index.
const MONTH_DAYS: [u8; 32] =
    [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quick {
    Never,
    /// An optional minus and digits, up to a magnitude.
    Integer {
        digits_max: usize,
        bits: u32,
    },
    /// The same, and then a point and up to `scale` digits.
    Number {
        whole_max: usize,
        scale: usize,
    },
    Boolean,
    Date,
    DateTime {
        scale: usize,
    },
    Text {
        bytes_max: usize,
    },
    /// Text without a NUL byte.
    PaddedText {
        bytes_max: usize,
    },
}

/// A loop over many values. It is compiled once for each test, so that no value pays for choosing one.
pub trait Sieve {
    type Output;

    fn run(self, passes: impl Fn(&[u8], usize) -> bool) -> Self::Output;
}

struct One<'a>(&'a [u8], usize);

impl Sieve for One<'_> {
    type Output = bool;

    #[inline(always)]
    fn run(self, passes: impl Fn(&[u8], usize) -> bool) -> bool {
        passes(self.0, self.1)
    }
}

impl Quick {
    pub const ANY_TEXT: Quick = Quick::Text { bytes_max: usize::MAX };

    pub(super) fn new(kind: &ColumnType, reading: &Reading) -> Quick {
        let number = |whole_max: u32, scale: u32| Quick::Number {
            whole_max: whole_max as usize,
            scale: if reading.marks.has_decimal_comma() { 0 } else { scale as usize },
        };
        match *kind {
            ColumnType::Integer { bits } => Quick::Integer { digits_max: safe_digits(bits) as usize, bits },
            ColumnType::Decimal { precision, scale } => number(precision.saturating_sub(scale), scale),
            ColumnType::Float | ColumnType::Double => number(FLOAT_DIGITS, FLOAT_DIGITS),
            ColumnType::Boolean => Quick::Boolean,
            _ if kind.is_date() && !reading.dates.keeps_year_first() => Quick::Never,
            ColumnType::Date => Quick::Date,
            ColumnType::DateTime { scale } => Quick::DateTime { scale: scale.unwrap_or(0).min(6) as usize },
            ColumnType::Text { bytes_max, is_padded } => {
                let bytes_max = bytes_max.map_or(usize::MAX, |max| max as usize);
                if is_padded { Quick::PaddedText { bytes_max } } else { Quick::Text { bytes_max } }
            }
            _ => Quick::Never,
        }
    }

    /// The test for data that is known to hold no NUL byte.
    pub fn without_nul(self) -> Quick {
        if let Quick::PaddedText { bytes_max } = self { Quick::Text { bytes_max } } else { self }
    }

    #[inline(always)]
    pub fn passes(self, onwards: &[u8], length: usize) -> bool {
        self.sift(One(onwards, length))
    }

    #[inline(always)]
    pub fn sift<S: Sieve>(self, sieve: S) -> S::Output {
        match self {
            Quick::Never => sieve.run(|_, _| false),
            Quick::Integer { digits_max, bits } => {
                sieve.run(|onwards, length| is_integer(onwards, length, digits_max, bits))
            }
            Quick::Number { whole_max, scale } => {
                sieve.run(|onwards, length| is_number(onwards, length, whole_max, scale))
            }
            Quick::Boolean => sieve.run(|onwards, length| is_boolean(&onwards[..length])),
            Quick::Date => sieve.run(|onwards, length| (length == 10) & starts_with_date(onwards)),
            Quick::DateTime { scale } => sieve.run(|onwards, length| is_date_time(onwards, length, scale)),
            Quick::Text { bytes_max } => sieve.run(|_, length| length <= bytes_max),
            Quick::PaddedText { bytes_max } => {
                sieve.run(|onwards, length| length <= bytes_max && bits::find_any(&onwards[..length], [0]).is_none())
            }
        }
    }
}

/// What a value of up to eight bytes has to be, given which of its bytes are no digits.
#[derive(Clone, Copy)]
struct Pattern {
    /// The minus and the point in their places, and 0 in every other.
    marks: u64,
    whole_digits: u8,
    fraction_digits: u8,
}

/// By a key with one bit for each byte that is no digit, and one just past the value:
///
/// ```text
/// value   - 1 2 . 5
/// key     1 0 0 1 0 1     (lowest bit first)
/// marks   - 0 0 . 0       two whole digits and one after the point
/// ```
static PATTERNS: [Pattern; 512] = {
    // No byte that is compared can be a digit, so nothing matches this.
    let mut table = [Pattern { marks: b'0' as u64, whole_digits: 0, fraction_digits: 0 }; 512];
    let mut key = 2_usize;
    while key < 512 {
        let (length, sign) = (key.ilog2(), key as u32 & 1);
        let (point, points) = ((key & !1).trailing_zeros(), (key & !1).count_ones() - 1);
        if point > sign && (points == 0 || (points == 1 && point + 1 < length)) {
            let marks = (sign as u64 * b'-' as u64) | (points as u64 * b'.' as u64) << (8 * point % 64);
            table[key] =
                Pattern { marks, whole_digits: (point - sign) as u8, fraction_digits: (length - point - points) as u8 };
        }
        key += 1;
    }
    table
};

/// By length: the top bit of each byte of the value, and the key's bit just past it.
static WITHIN: [(u64, usize); 9] = {
    let mut table = [(0, 1); 9];
    let mut length = 1;
    while length < 9 {
        table[length] = (0x8080_8080_8080_8080 >> (64 - 8 * length), 1 << length);
        length += 1;
    }
    table
};

/// `None` for a value of over eight bytes.
#[inline(always)]
fn is_short_number(onwards: &[u8], length: usize, whole_max: usize, scale: usize) -> Option<bool> {
    let (word, &(within, end)) = (try_word_at(onwards, 0)?, WITHIN.get(length)?);
    let flags = (non_digits(word) & within) >> 7;
    let Pattern { marks, whole_digits, fraction_digits } = PATTERNS[(bits::gather(flags) as usize | end) % 512];
    Some(
        (word & (flags * 0xff) == marks)
            & (usize::from(whole_digits) <= whole_max)
            & (usize::from(fraction_digits) <= scale),
    )
}

#[inline(always)]
fn is_integer(onwards: &[u8], length: usize, digits_max: usize, bits: u32) -> bool {
    is_short_number(onwards, length, digits_max, 0) == Some(true) || is_long_integer(onwards, length, digits_max, bits)
}

fn is_long_integer(onwards: &[u8], length: usize, digits_max: usize, bits: u32) -> bool {
    let sign = usize::from(onwards.first() == Some(&b'-'));
    let count = bits::count_digits(&onwards[sign..]);
    let magnitude = || onwards[sign..length].iter().fold(0_u64, |sum, digit| 10 * sum + u64::from(digit - b'0'));
    // With one digit more than is always safe, most values are told by that first digit.
    let fits = || bits <= 64 && ((bits == 64 && onwards[sign] < b'9') || magnitude() >> (bits - 1) == 0);
    count > 0 && sign + count == length && (count <= digits_max || (count == digits_max + 1 && fits()))
}

#[inline(always)]
fn is_number(onwards: &[u8], length: usize, whole_max: usize, scale: usize) -> bool {
    is_short_number(onwards, length, whole_max, scale)
        .unwrap_or_else(|| is_long_number(onwards, length, whole_max, scale))
}

fn is_long_number(onwards: &[u8], length: usize, whole_max: usize, scale: usize) -> bool {
    let sign = usize::from(onwards.first() == Some(&b'-'));
    let whole = bits::count_digits(&onwards[sign..]);
    let fraction = || match &onwards[sign + whole..] {
        [b'.', digits @ ..] => bits::count_digits(digits),
        _ => 0,
    };
    (1..=whole_max).contains(&whole)
        && match length.checked_sub(sign + whole) {
            Some(0) => true,
            Some(rest) => (1..=scale).contains(&(rest - 1)) && fraction() == rest - 1,
            None => false,
        }
}

#[inline(always)]
fn is_boolean(value: &[u8]) -> bool {
    matches!(value, b"0" | b"1") || value.eq_ignore_ascii_case(b"true") || value.eq_ignore_ascii_case(b"false")
}

/// The two digits from byte `at` of a word whose digits have been turned into numbers.
#[inline(always)]
fn pair(numbers: u64, at: u32) -> u8 {
    (numbers >> (8 * at)).wrapping_mul(10 << 8 | 1).to_le_bytes()[1]
}

/// XOR with the lowest text of a shape leaves each digit's value, and 0 for each mark that is right:
///
/// ```text
/// bytes     2 4 - 0 2 - 1 7
/// lowest    0 0 - 0 0 - 0 0
/// numbers   2 4 0 0 2 0 1 7
/// highest   9 9 0 1 9 0 3 9
/// ```
#[inline(always)]
fn starts_with_date(onwards: &[u8]) -> bool {
    let (Some(first), Some(last)) = (try_word_at(onwards, 0), try_word_at(onwards, 2)) else { return false };
    let numbers = last ^ u64::from_le_bytes(*b"00-00-00");
    let misfits = (non_digits(first) & 0x8080) | exceeding(numbers, [9, 9, 0, 1, 9, 0, 3, 9]);
    let (month, day) = (pair(numbers, 3), pair(numbers, 6));
    // Whole centuries are left to the slow path.
    let is_leap_day = || (month, day) == (2, 29) && pair(numbers, 0) > 0 && pair(numbers, 0).is_multiple_of(4);
    (misfits == 0) & (day.wrapping_sub(1) < MONTH_DAYS[usize::from(month) % 32] || is_leap_day())
}

#[inline(always)]
fn is_date_time(onwards: &[u8], length: usize, scale: usize) -> bool {
    let has_time = || {
        let Some(numbers) = try_word_at(onwards, 11).map(|word| word ^ u64::from_le_bytes(*b"00:00:00")) else {
            return false;
        };
        matches!(onwards[10], b' ' | b'T')
            & (exceeding(numbers, [2, 9, 0, 5, 9, 0, 5, 9]) == 0)
            & (pair(numbers, 0) < 24)
    };
    starts_with_date(onwards)
        && match length {
            10 => true,
            19 => has_time(),
            21.. => {
                length - 20 <= scale
                    && has_time()
                    && onwards[19] == b'.'
                    && bits::count_digits(&onwards[20..]) >= length - 20
            }
            _ => false,
        }
}
