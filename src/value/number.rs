//! Numbers: reading them exactly, with any marks, and writing them plainly.

use super::error::ValueError;
use crate::bits::append;

/// No column holds more digits, and it keeps `1e999999999` from being written out.
const DIGITS_MAX: i64 = 80;
/// Marks that only ever group thousands: spaces of three widths, and the Swiss apostrophes.
const GROUP_MARKS: [&str; 5] = [" ", "\u{a0}", "\u{202f}", "'", "\u{2019}"];

/// What a point and a comma mean in a file's numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Marks {
    /// `1234.5`. A comma has no meaning yet.
    #[default]
    Plain,
    /// Like `Plain`, in a file whose semicolons suggest that `12.000` may be twelve thousand.
    Doubtful,
    /// `1,234.5`.
    Point,
    /// `1234,5`. Nothing has shown that a point groups thousands, so `1.250` may be meant as written.
    BareComma,
    /// `1.234,5`.
    Comma,
    /// The file shows nothing, but another of the load has decimal commas. So each number has to show its own marks.
    Unsettled,
}

impl Marks {
    /// Or may have.
    pub fn has_decimal_comma(self) -> bool {
        matches!(self, Marks::BareComma | Marks::Comma | Marks::Unsettled)
    }
}

/// A decimal number, with its digits as they are written.
#[derive(Clone, Copy)]
pub struct Number<'a> {
    is_negative: bool,
    /// It may hold thousands marks.
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: Option<i64>,
    is_grouped: bool,
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// What follows the groups after `first`, as in `1,234,567` and India's `12,34,567`.
fn skip_groups<'a>(first: &[u8], mut rest: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    let mut last = 0;
    while let Some((group, after)) = rest.strip_prefix(mark).map(split_digits) {
        (rest, last) = (after, Some(group.len()).filter(|length| matches!(length, 2 | 3))?);
    }
    (last == 3 && matches!(first, [b'1'..=b'9', ..]) && first.len() <= 3).then_some(rest)
}

impl<'a> Number<'a> {
    fn parse(text: &'a [u8], decimal_mark: u8, group_mark: Option<&str>) -> Option<Number<'a>> {
        let (is_negative, unsigned) = split_sign(text);
        let (first, after_first) = split_digits(unsigned);
        let after_groups = match after_first.first() {
            Some(&byte) if byte != decimal_mark => {
                group_mark.iter().chain(&GROUP_MARKS).find_map(|mark| skip_groups(first, after_first, mark.as_bytes()))
            }
            _ => None,
        };
        let rest = after_groups.unwrap_or(after_first);
        let whole = &unsigned[..unsigned.len() - rest.len()];
        let (fraction, rest) = rest.strip_prefix(&[decimal_mark]).map_or((&[][..], rest), split_digits);
        let exponent = match rest {
            [] => None,
            [b'e' | b'E', exponent @ ..] => Some(i64::from(str::from_utf8(exponent).ok()?.parse::<i32>().ok()?)),
            _ => return None,
        };
        let is_grouped = after_groups.is_some();
        (whole.len() + fraction.len() > 0).then_some(Number { is_negative, whole, fraction, exponent, is_grouped })
    }

    pub fn plain(text: &'a [u8]) -> Option<Number<'a>> {
        Number::parse(text, b'.', None)
    }

    fn with_point(text: &'a [u8]) -> Option<Number<'a>> {
        Number::parse(text, b'.', Some(","))
    }

    fn with_comma(text: &'a [u8]) -> Option<Number<'a>> {
        Number::parse(text, b',', Some("."))
    }

    /// Reads `text` with a file's marks, for a column that keeps `scale` digits after the point.
    pub fn read(text: &'a [u8], marks: Marks, scale: u32) -> Result<Number<'a>, ValueError> {
        let read = match marks {
            Marks::Plain | Marks::Doubtful => Number::plain(text),
            Marks::Point => Number::with_point(text),
            Marks::BareComma | Marks::Comma => Number::with_comma(text),
            Marks::Unsettled => Number::with_comma(text).or_else(|| Number::with_point(text)),
        };
        let has_two_readings = || marks_shown_by(text) == Shown::Either;
        // Only a column of whole numbers rules out that `1.255` has a fraction.
        let may_be_as_written = || Number::plain(text).is_some_and(|plain| scale > 0 || plain.scale() <= 0);
        match (read, marks) {
            (Some(_), Marks::Doubtful) if scale < 3 && has_two_readings() => Err(ValueError::UnclearMark),
            (Some(_), Marks::BareComma) if has_two_readings() && may_be_as_written() => Err(ValueError::UnclearMark),
            (Some(_), Marks::Unsettled) if has_two_readings() => Err(ValueError::UnclearMark),
            (Some(number), _) => Ok(number),
            (None, _) => Err(match marks_shown_by(text) {
                Shown::Nothing => ValueError::Malformed("number"),
                Shown::Either => ValueError::UnclearMark,
                Shown::Point { .. } | Shown::Comma { .. } => ValueError::OtherMarks,
            }),
        }
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> + Clone {
        self.whole.iter().chain(self.fraction).copied().filter(u8::is_ascii_digit)
    }

    /// The digits from the first that is not zero to the last.
    pub fn significant_digits(&self) -> usize {
        self.digits().skip_while(|&digit| digit == b'0').count().saturating_sub(self.trailing_zeros())
    }

    fn trailing_zeros(&self) -> usize {
        self.digits().rev().take_while(|&digit| digit == b'0').count()
    }

    /// How many places after the point it takes to write it: 1 for `2.50`, and -2 for `3e2`.
    fn scale(&self) -> i64 {
        match self.significant_digits() {
            0 => 0,
            _ => self.fraction.len() as i64 - self.trailing_zeros() as i64 - self.exponent.unwrap_or(0),
        }
    }

    fn write_sign(&self, output: &mut Vec<u8>) {
        if self.is_negative {
            output.push(b'-');
        }
    }

    /// Writes the digits as they are, with a plain point and no thousands marks.
    fn write_digits(&self, output: &mut Vec<u8>) {
        self.write_sign(output);
        match self.whole {
            [] => output.push(b'0'),
            grouped if self.is_grouped => output.extend(grouped.iter().filter(|byte| byte.is_ascii_digit())),
            whole => append(output, whole),
        }
        if !self.fraction.is_empty() {
            output.push(b'.');
            append(output, self.fraction);
        }
    }

    /// Writes it with at most `whole_max` digits before the point and `scale` after it, and says whether
    /// that took rounding, which goes half away from zero.
    pub fn write_fixed(
        &self,
        whole_max: u32,
        scale: u32,
        may_round: bool,
        output: &mut Vec<u8>,
    ) -> Result<bool, ValueError> {
        let (whole_max, scale) = (whole_max as usize, scale as usize);
        let (kept, beyond) = self.fraction.split_at(self.fraction.len().min(scale));
        if self.exponent.is_none()
            && (1..=whole_max).contains(&self.whole.len())
            && beyond.iter().all(|&digit| digit == b'0')
        {
            Number { fraction: kept, ..*self }.write_digits(output);
            return Ok(false);
        }
        let (count, needed_scale) = (self.significant_digits(), self.scale());
        let is_rounded = needed_scale > scale as i64;
        if count as i64 - needed_scale > DIGITS_MAX {
            return Err(ValueError::OutOfRange);
        }
        // The number as a count of its last place: 1.5 is 150 with two places.
        let places = needed_scale.clamp(0, scale as i64);
        let length = count as i64 + places - needed_scale;
        let mut digits = self.digits().skip_while(|&digit| digit == b'0').chain(std::iter::repeat(b'0'));
        // The zeros in front take a carry, and stand before and after the point of a small number.
        let mut units = vec![b'0'; places as usize + 1];
        units.extend(digits.by_ref().take(length.max(0) as usize));
        if is_rounded && may_round && length >= 0 && digits.next() >= Some(b'5') {
            let last = units.iter().rposition(|&digit| digit != b'9').expect("it starts with a zero");
            units[last] += 1;
            units[last + 1..].fill(b'0');
        }
        let (whole, fraction) = units.split_at(units.len() - places as usize);
        let whole = &whole[whole.iter().take_while(|&&digit| digit == b'0').count()..];
        if whole.len() > whole_max {
            return Err(ValueError::OutOfRange);
        }
        if is_rounded && !may_round {
            return Err(ValueError::TooFine);
        }
        let is_negative = self.is_negative && units.iter().any(|&digit| digit != b'0');
        Number { is_negative, whole, fraction, exponent: None, is_grouped: false }.write_digits(output);
        Ok(is_rounded)
    }

    pub fn write_integer(&self, bits: u32, may_round: bool, output: &mut Vec<u8>) -> Result<bool, ValueError> {
        let start = output.len();
        let is_rounded = self.write_fixed(safe_digits(bits) + 1, 0, may_round, output)?;
        let written = &output[start..];
        let parsed = || str::from_utf8(written).ok()?.parse::<i128>().ok();
        // Within range, all the bits above the sign bit are copies of it.
        let fits = written.len() <= safe_digits(bits) as usize
            || parsed().is_some_and(|number| matches!(number >> (bits - 1), 0 | -1));
        if fits { Ok(is_rounded) } else { Err(ValueError::OutOfRange) }
    }

    /// Leaves finding the nearest value to the server, but not what lies beyond the type's range.
    pub fn write_float(&self, is_single: bool, output: &mut Vec<u8>) -> Result<(), ValueError> {
        let start = output.len();
        self.write_digits(output);
        if self.exponent.is_none() && self.whole.len().max(self.fraction.len()) <= FLOAT_DIGITS as usize {
            return Ok(());
        }
        let written = format!("{}e{}", output[start..].escape_ascii(), self.exponent.unwrap_or(0));
        let nearest = match is_single {
            true => written.parse().ok().filter(|single: &f32| single.is_finite()).map(|single| format!("{single:e}")),
            false => written.parse().ok().filter(|double: &f64| double.is_finite()).map(|double| format!("{double:e}")),
        };
        output.truncate(start);
        output.extend_from_slice(nearest.ok_or(ValueError::OutOfRange)?.as_bytes());
        Ok(())
    }
}

/// With no more digits than this on either side of the point, a number is well within a `FLOAT`'s range.
pub const FLOAT_DIGITS: u32 = 30;

/// Every number of this many digits fits an integer of `bits`, and some with one more do.
pub fn safe_digits(bits: u32) -> u32 {
    (u128::MAX >> (129 - bits)).ilog10()
}

/// What one number shows about a file's marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    /// It has neither a point nor a comma, or is no number.
    Nothing,
    /// `1,234` or `1.234`.
    Either,
    /// Only a decimal point fits: `2.50`, or with `groups`, `1,234.50` and `1,234,567`.
    Point {
        groups: bool,
    },
    Comma {
        groups: bool,
    },
}

pub fn marks_shown_by(text: &[u8]) -> Shown {
    let (has_point, has_comma) = (text.contains(&b'.'), text.contains(&b','));
    match (Number::with_point(text), Number::with_comma(text)) {
        _ if !has_point && !has_comma => Shown::Nothing,
        (Some(_), Some(_)) => Shown::Either,
        (Some(_), None) => Shown::Point { groups: has_comma },
        (None, Some(_)) => Shown::Comma { groups: has_point },
        (None, None) => Shown::Nothing,
    }
}
