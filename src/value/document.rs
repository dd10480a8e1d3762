//! Values for JSON columns. The servers keep a document's numbers in 64 bits.

use super::error::ValueError;
use super::json::{self, DOUBLE_DIGITS};
use super::number::Number;

/// Checks that `text` is one JSON value, and says whether the server will round a number in it.
pub fn check(text: &[u8], may_round: bool) -> Result<bool, ValueError> {
    let (mut error, mut is_rounded) = (None, false);
    let rest = json::walk(text, &mut |scalar, has_escape| match scalar[0] {
        b'"' if has_escape && json::has_risky_escape(scalar) && json::unescape(scalar).is_none() => {
            error = Some(ValueError::Malformed("valid Unicode text"));
        }
        _ if json::is_odd_number(scalar) => {
            let written = str::from_utf8(scalar).unwrap_or_default();
            let count = Number::plain(scalar).map_or(0, |number| number.significant_digits());
            let double = written.parse::<f64>().unwrap_or(f64::INFINITY);
            if !double.is_finite() || (double == 0.0 && count > 0) {
                error = Some(ValueError::OutOfRange);
            }
            let is_whole = scalar.iter().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
            is_rounded |= match is_whole {
                true => {
                    written.parse::<i64>().is_err()
                        && written.parse::<u64>().is_err()
                        && format!("{double:.0}") != written
                }
                false => count > DOUBLE_DIGITS && !json::prints_as(double, scalar),
            };
        }
        _ => {}
    });
    match (rest, error) {
        (Some([]), None) if is_rounded && !may_round => Err(ValueError::LongNumber),
        (Some([]), None) => Ok(is_rounded),
        (Some([]), Some(error)) => Err(error),
        _ => Err(ValueError::Malformed("JSON")),
    }
}
