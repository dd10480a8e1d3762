//! Doris's casts. CSV and JSON share them, since both readers make every field a string first.

mod nested;
mod time;

use super::decimal::Decimal;
use super::json::{self, Storage};
use super::{Caster, Type, float, integer, trim_blanks, truth};
use std::net::{Ipv4Addr, Ipv6Addr};

pub(super) fn cast(kind: &Type, text: &str, caster: &Caster) -> Option<String> {
    let (trimmed, is_old) = (trim_blanks(text), caster.release.doris_before(4, 0));
    let storage = Storage { has_large_integers: true, has_decimals: !is_old, drops_null_members: false };
    match *kind {
        Type::Integer { bits } => {
            let drops_fractions = caster.release.doris_since(3, 0);
            let (whole, fraction) = trimmed.split_once('.').filter(|_| drops_fractions).unwrap_or((trimmed, ""));
            integer(whole.parse().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))?, bits)
        }
        Type::Decimal { precision, scale } if is_old => old_decimal(trimmed, precision, scale),
        Type::Decimal { precision, scale } => {
            let number = Decimal::parse(trimmed).filter(|_| trimmed.contains(|c: char| c.is_ascii_digit()))?;
            number.rounded(scale).filter(|text| super::decimal::is_in_range(text, precision, scale))
        }
        Type::Float | Type::Double => {
            float(kind, trimmed).filter(|(_, is_finite)| *is_finite || !is_old).map(|(text, _)| text)
        }
        Type::Boolean => match trimmed.to_ascii_lowercase().as_str() {
            word @ ("1" | "true" | "0" | "false") => Some(truth(matches!(word, "1" | "true"))),
            "t" | "yes" | "on" if !is_old => Some(truth(true)),
            "f" | "no" | "off" if !is_old => Some(truth(false)),
            _ => None,
        },
        Type::Date => time::date(trimmed, caster),
        Type::DateTime { scale } => time::date_and_time(trimmed, scale, caster),
        Type::Char(_) => text.split('\0').next().map(String::from),
        Type::Varchar(_) | Type::String => Some(text.to_owned()),
        Type::Ipv4 => trimmed.parse::<Ipv4Addr>().ok().map(|address| address.to_string()),
        Type::Ipv6 => trimmed.parse::<Ipv6Addr>().ok().map(|address| address.to_string()),
        Type::Json => storage.store(json::parse(text)?),
        Type::Variant => {
            let storage = Storage { has_decimals: false, drops_null_members: true, ..storage };
            json::parse(text).and_then(|node| storage.store(node)).or_else(|| Some(json::quoted(text)))
        }
        Type::Array(_) | Type::Map(..) | Type::Struct(_) => nested::cast(kind, text, caster),
        Type::Binary(_) | Type::Bitmap | Type::Hll => None,
    }
}

/// Takes the leading number, and clamps one that is too large. One that becomes too large only by
/// rounding is left for the sink to filter.
fn old_decimal(text: &str, precision: u32, scale: u32) -> Option<String> {
    let (mut number, rest) = Decimal::parse_prefix(text)?;
    if !rest.is_empty() {
        if number.is_zero() {
            return None;
        }
        // The parser returns before it has dropped the surplus fraction digits, so they shift the point.
        number.exponent = number.exponent.max(-i64::from(scale));
    }
    if number.fits(precision, scale) { number } else { number.clamped(precision, scale) }.rounded(scale)
}
