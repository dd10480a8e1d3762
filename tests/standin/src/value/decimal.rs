//! Decimal numbers of any width, as strings of digits.

/// More whole digits than any column holds. It keeps `1e999999999` from being written out.
const WHOLE_DIGITS_MAX: i64 = 100;

/// The number `digits` times ten to the `exponent`.
#[derive(Clone, Debug)]
pub(super) struct Decimal {
    pub is_negative: bool,
    /// Without leading zeros, and so empty for zero.
    digits: String,
    pub exponent: i64,
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl Decimal {
    /// Reads the number that starts `text`, and returns the rest. A lone `.` is zero.
    pub fn parse_prefix(text: &str) -> Option<(Decimal, &str)> {
        let (whole, rest) = split_digits(text.strip_prefix(['-', '+']).unwrap_or(text));
        let (fraction, mut rest) = match rest.strip_prefix('.') {
            Some(rest) => split_digits(rest),
            None if whole.is_empty() => return None,
            None => ("", rest),
        };
        let mut exponent = -(fraction.len() as i64);
        if let Some(power) = rest.strip_prefix(['e', 'E']) {
            exponent += i64::from(power.parse::<i32>().ok()?);
            rest = "";
        }
        let digits = format!("{whole}{fraction}").trim_start_matches('0').to_owned();
        Some((Decimal { is_negative: text.starts_with('-'), digits, exponent }, rest))
    }

    pub fn parse(text: &str) -> Option<Decimal> {
        Decimal::parse_prefix(text).filter(|(_, rest)| rest.is_empty()).map(|(number, _)| number)
    }

    /// The end of a column's range on this number's side of zero.
    pub fn clamped(&self, precision: u32, scale: u32) -> Decimal {
        Decimal { digits: "9".repeat(precision as usize), exponent: -i64::from(scale), ..*self }
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    fn whole_digits(&self) -> i64 {
        if self.is_zero() { 0 } else { self.digits.len() as i64 + self.exponent }
    }

    /// Whether the whole part fits a column.
    pub fn fits(&self, precision: u32, scale: u32) -> bool {
        self.whole_digits() <= i64::from(precision) - i64::from(scale)
    }

    pub fn has_same_value(&self, other: &Decimal) -> bool {
        self.digits.trim_end_matches('0') == other.digits.trim_end_matches('0')
            && self.whole_digits() == other.whole_digits()
    }

    /// Drops all but this many significant digits, without rounding.
    pub fn cut_to(mut self, digits: u32) -> Decimal {
        self.exponent += self.digits.len().saturating_sub(digits as usize) as i64;
        self.digits.truncate(digits as usize);
        self
    }

    /// The text with exactly `scale` fraction digits, rounded half away from zero.
    pub fn rounded(&self, scale: u32) -> Option<String> {
        if self.whole_digits() > WHOLE_DIGITS_MAX {
            return None;
        }
        let (digits, scale) = (self.digits.as_bytes(), scale as usize);
        let kept = usize::try_from(self.whole_digits() + scale as i64).ok();
        let mut units: Vec<u8> = (0..kept.unwrap_or(0)).map(|at| *digits.get(at).unwrap_or(&b'0')).collect();
        if kept.and_then(|at| digits.get(at)).is_some_and(|digit| *digit >= b'5') {
            units.insert(0, b'0');
            let last_below_nine = units.iter().rposition(|digit| *digit != b'9')?;
            units[last_below_nine] += 1;
            units[last_below_nine + 1..].fill(b'0');
        }
        let units = str::from_utf8(&units).ok()?.trim_start_matches('0');
        let sign = if self.is_negative && !units.is_empty() { "-" } else { "" };
        let padded = format!("{units:0>width$}", width = scale + 1);
        let (whole, fraction) = padded.split_at(padded.len() - scale);
        Some(if scale == 0 { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") })
    }
}

/// Whether a stored decimal lies within its column's range.
pub(crate) fn is_in_range(text: &str, precision: u32, scale: u32) -> bool {
    Decimal::parse(text).is_some_and(|number| number.fits(precision, scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_and_leaves_no_negative_zero() {
        for (text, scale, expected) in [
            ("-.125", 2, "-0.13"),
            ("99.995", 2, "100.00"),
            ("-0.004", 2, "0.00"),
            ("0.005", 2, "0.01"),
            ("5e-9", 2, "0.00"),
            ("0e99999", 1, "0.0"),
            ("1.5e3", 0, "1500"),
            ("0.5", 0, "1"),
        ] {
            assert_eq!(Decimal::parse(text).unwrap().rounded(scale).unwrap(), expected, "{text}");
        }
    }
}
