//! StarRocks converts a value in three ways that disagree: as a CSV field, as a JSON value, and by
//! SQL's cast. This is the cast, on which the two readers fall back.

mod csv;
mod json_value;

pub(crate) use csv::CsvConverter;
pub(crate) use json_value::JsonConverter;

use super::decimal::Decimal;
use super::json::{self, Storage};
use super::time::{Fields, date_text, time_text};
use super::{Type, binary, float, integer, trim_blanks, truth};
use crate::release::Release;
use jiff::civil::DateTime;

const DOCUMENTS: Storage = Storage { has_large_integers: false, has_decimals: false, drops_null_members: false };
const DOCUMENT_BYTES_MAX: usize = 16 << 20;

pub(super) fn cast(kind: &Type, text: &str, release: Release) -> Option<String> {
    let trimmed = trim_blanks(text);
    match *kind {
        Type::Integer { .. } if matches!(trimmed, "+" | "-") && release.starrocks_before(3, 0) => Some("0".to_owned()),
        Type::Integer { bits } => integer(trimmed.parse().ok()?, bits),
        // Only the storage is checked here; the column's own precision is left to the sink.
        Type::Decimal { precision, scale } => {
            let width = [9, 18, 38].into_iter().find(|width| precision <= *width).unwrap_or(76);
            number(trimmed, release).filter(|number| number.fits(width, scale))?.rounded(scale)
        }
        Type::Float | Type::Double => {
            let (sign, unsigned) = trimmed.split_at(usize::from(trimmed.starts_with(['+', '-'])));
            match unsigned.get(..3).map(str::to_ascii_lowercase).as_deref() {
                // The trap: `information` and `nancy` are numbers too.
                Some(word @ ("inf" | "nan")) => float(kind, &format!("{sign}{word}")).map(|(text, _)| text),
                _ => float(kind, up_to_second_point(trimmed, release)).filter(|read| read.1).map(|(text, _)| text),
            }
        }
        Type::Boolean => match trimmed.to_ascii_lowercase().as_str() {
            word @ ("true" | "false") => Some(truth(word == "true")),
            digits => digits.parse::<i32>().ok().map(|value| truth(value != 0)),
        },
        Type::Date => date_and_time(trimmed, release).map(date_text),
        Type::DateTime { .. } => date_and_time(trimmed, release)
            .map(|time| time_text(time, if time.subsec_nanosecond() == 0 { 0 } else { 6 })),
        Type::Char(_) | Type::Varchar(_) | Type::String => Some(text.to_owned()),
        Type::Binary(_) => Some(binary::to_hex(text.as_bytes())),
        Type::Json if text.len() > DOCUMENT_BYTES_MAX => None,
        Type::Json if trimmed.starts_with(['{', '[', '"']) => DOCUMENTS.store(json::parse(text)?),
        // The trap: `12`, `true` and `null` become strings.
        Type::Json => Some(json::quoted(text)),
        Type::Array(_) | Type::Map(..) | Type::Struct(_) => {
            JsonConverter { release, checks_lengths: false }.convert(kind, json::parse(text)?)
        }
        Type::Ipv4 | Type::Ipv6 | Type::Variant | Type::Bitmap | Type::Hll => None,
    }
}

/// Up to 3.1, `1.2.3` is the number 1.2.
fn up_to_second_point(text: &str, release: Release) -> &str {
    text.match_indices('.').nth(1).filter(|_| release.starrocks_before(3, 2)).map_or(text, |(at, _)| &text[..at])
}

fn number(text: &str, release: Release) -> Option<Decimal> {
    Decimal::parse(up_to_second_point(text, release))
}

/// A fraction or an exponent in an integer column, which is cut toward zero.
fn integer_through_double(text: &str, bits: u32, release: Release) -> Option<String> {
    let is_plain = text.bytes().skip(1).all(|byte| byte.is_ascii_digit());
    let value = up_to_second_point(text, release).parse::<f64>().ok().filter(|value| value.is_finite() && !is_plain)?;
    integer(value as i128, bits)
}

/// The trap: whatever follows the time is dropped, a zone and ` PM` included.
fn date_and_time(text: &str, release: Release) -> Option<DateTime> {
    let mut fields = Fields::read(text, |_| false)?;
    if release.starrocks_since(4, 1) && fields.joint != "T" && !trim_blanks(fields.joint).is_empty() {
        fields.drop_time();
    }
    fields.cut_to(6)
}

/// Whether a string or binary value is longer than its column. The readers never cut one.
fn is_too_long(kind: &Type, stored: &str) -> bool {
    match *kind {
        Type::Char(bytes_max) | Type::Varchar(bytes_max) => stored.len() > bytes_max,
        Type::Binary(bytes_max) => stored.len() / 2 > bytes_max,
        _ => false,
    }
}
