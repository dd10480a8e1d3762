//! How many digits a column's numbers need, under each meaning of their points and commas.

use crate::bits;
use crate::value::json::{DOUBLE_DIGITS, prints_as};
use crate::value::{Quick, Shown, marks_shown_by};

/// Every integer of this many digits fits 64 bits, and some with one more do.
const BIGINT_DIGITS: usize = 18;

#[derive(Clone, Copy, Debug, Default)]
pub struct Digits {
    /// The most before the point and after it, with exponents written out.
    pub whole: usize,
    pub scale: usize,
    pub exceeds_bigint: bool,
    pub has_exponent: bool,
    /// The same two counts for the numbers without an exponent.
    fixed: (usize, usize),
    /// The most digits that stand before an exponent.
    mantissa: usize,
    /// Only a close look finds this.
    pub changes_as_double: bool,
}

impl Digits {
    /// `text` is a well-formed number whose decimal mark is `mark`.
    fn of(text: &[u8], mark: u8, looks_closely: bool) -> Option<Digits> {
        let (mantissa, exponent) = match text.iter().position(|byte| byte | 0x20 == b'e') {
            Some(at) => (&text[..at], Some(str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?)),
            None => (text, None),
        };
        let count = |part: &[u8]| part.iter().filter(|byte| byte.is_ascii_digit()).count();
        let (whole, fraction) =
            mantissa.split_at(mantissa.iter().position(|&byte| byte == mark).unwrap_or(mantissa.len()));
        let (whole, scale, shift) = (count(whole), count(fraction), isize::from(exponent.unwrap_or(0)));
        let fits_bigint = || str::from_utf8(text).is_ok_and(|text| text.parse::<i64>().is_ok());
        Some(Digits {
            whole: whole.saturating_add_signed(shift),
            scale: scale.saturating_add_signed(-shift),
            exceeds_bigint: whole.saturating_add_signed(shift) > BIGINT_DIGITS && !fits_bigint(),
            has_exponent: exponent.is_some(),
            fixed: if exponent.is_none() { (whole, scale) } else { (0, 0) },
            mantissa: if exponent.is_some() { whole + scale } else { 0 },
            changes_as_double: looks_closely && !survives_double(mantissa, shift - scale as isize),
        })
    }

    pub fn merge(&mut self, other: &Digits) {
        (self.whole, self.scale) = (self.whole.max(other.whole), self.scale.max(other.scale));
        self.fixed = (self.fixed.0.max(other.fixed.0), self.fixed.1.max(other.fixed.1));
        self.mantissa = self.mantissa.max(other.mantissa);
        self.exceeds_bigint |= other.exceeds_bigint;
        self.has_exponent |= other.has_exponent;
        self.changes_as_double |= other.changes_as_double;
    }

    /// Whether the counts alone show that a `DOUBLE` changes none of them.
    pub fn surely_fit_double(&self) -> bool {
        self.mantissa.max(self.fixed.0 + self.fixed.1) <= DOUBLE_DIGITS
            && self.whole.max(self.scale) < f64::MAX_10_EXP as usize
    }
}

/// Whether the nearest double prints as the digits of `mantissa`, times ten to the power of `exponent`.
fn survives_double(mantissa: &[u8], exponent: isize) -> bool {
    let digits: String = mantissa.iter().filter(|byte| byte.is_ascii_digit()).map(|&byte| char::from(byte)).collect();
    format!("{digits}e{exponent}").parse().is_ok_and(|double| prints_as(double, mantissa))
}

#[derive(Clone, Debug, Default)]
pub struct Numbers {
    /// Of those that mean the same under any marks.
    unmarked: Digits,
    /// Of the others, if a point is the decimal mark, and if a comma is.
    by_point: Digits,
    by_comma: Digits,
    pub rules_out_point: bool,
    pub rules_out_comma: bool,
    pub has_point: bool,
    pub has_comma: bool,
    /// Spaces or apostrophes group some thousands.
    pub has_other_marks: bool,
}

impl Numbers {
    /// False for text that is no number, or that is more than one: `007`, `+49`, `12E3`.
    pub fn add_text(&mut self, text: &[u8], looks_closely: bool) -> bool {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let starts_well = matches!(unsigned, [b'1'..=b'9' | b'.', ..] | [b'0'] | [b'0', b'.' | b',', ..]);
        if !starts_well || !unsigned.last().is_some_and(u8::is_ascii_digit) {
            return false;
        }
        let shown = marks_shown_by(text);
        if shown == Shown::Nothing {
            let is_whole = match &unsigned[bits::count_digits(unsigned)..] {
                [b'e' | b'E', b'+' | b'-', exponent @ ..] => exponent.iter().all(u8::is_ascii_digit),
                rest => rest.is_empty(),
            };
            return is_whole && self.add_unmarked(text, looks_closely);
        }
        let add = |digits: &mut Digits, mark: u8| {
            Digits::of(text, mark, looks_closely).map(|own| digits.merge(&own)).is_some()
        };
        self.rules_out_point |= matches!(shown, Shown::Comma { .. }) || !add(&mut self.by_point, b'.');
        self.rules_out_comma |= matches!(shown, Shown::Point { .. }) || !add(&mut self.by_comma, b',');
        for &byte in text {
            self.has_point |= byte == b'.';
            self.has_comma |= byte == b',';
            self.has_other_marks |= matches!(byte, b' ' | b'\'' | 0x80..);
        }
        !(self.rules_out_point && self.rules_out_comma)
    }

    /// For a whole number, or any of JSON's.
    pub fn add_unmarked(&mut self, text: &[u8], looks_closely: bool) -> bool {
        Digits::of(text, b'.', looks_closely).map(|own| self.unmarked.merge(&own)).is_some()
    }

    pub fn merge(&mut self, other: &Numbers) {
        self.unmarked.merge(&other.unmarked);
        self.by_point.merge(&other.by_point);
        self.by_comma.merge(&other.by_comma);
        self.rules_out_point |= other.rules_out_point;
        self.rules_out_comma |= other.rules_out_comma;
        self.has_point |= other.has_point;
        self.has_comma |= other.has_comma;
        self.has_other_marks |= other.has_other_marks;
    }

    pub fn digits(&self, has_decimal_comma: bool) -> Digits {
        let mut digits = self.unmarked;
        digits.merge(if has_decimal_comma { &self.by_comma } else { &self.by_point });
        digits
    }

    /// Whether this is a number such as `2,50` that would add nothing. `quick` knows only points.
    pub fn is_usual_with_comma(&self, text: &[u8]) -> bool {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let (whole, rest) = unsigned.split_at(bits::count_digits(unsigned));
        let ((whole_max, scale), [b',', fraction @ ..]) = (self.by_comma.fixed, rest) else { return false };
        self.rules_out_point
            && self.has_comma
            && matches!(whole, [b'0'] | [b'1'..=b'9', ..])
            && whole.len() <= whole_max.min(BIGINT_DIGITS)
            && (1..=scale).contains(&fraction.len())
            && fraction.iter().all(u8::is_ascii_digit)
    }

    /// Passes only numbers without a sign that would add nothing, leading zeros apart.
    pub fn quick(&self) -> Quick {
        let (whole, scale) = if self.rules_out_comma { self.digits(false).fixed } else { self.unmarked.fixed };
        match whole > BIGINT_DIGITS && scale == 0 {
            true => Quick::Integer { digits_max: BIGINT_DIGITS, bits: 64 },
            false => Quick::Number { whole_max: whole.min(BIGINT_DIGITS), scale },
        }
    }
}
