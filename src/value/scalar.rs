//! The definition of each type that has no parts: what text it takes, and the safe spelling of that.

use std::net::{Ipv4Addr, Ipv6Addr};

use jiff::tz::TimeZone;

use super::binary::BinarySource;
use super::date_format::DateReading;
use super::error::ValueError;
use super::number::{Marks, Number};
use crate::bits::{self, append};
use crate::schema::{ColumnType, ValueFacts};

/// They may mean NULL, but a column of text may hold them too, so the user has to say.
pub const PLACEHOLDERS: [&str; 8] = ["NA", "N/A", "n/a", "None", "#N/A", "NaN", "nan", "NaT"];

/// All that decides what a value means, beside its column's type.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub marks: Marks,
    /// Where a point is read as the decimal mark, `1,234.50` may come unannounced, since it can mean nothing else.
    pub takes_clear_groups: bool,
    pub dates: DateReading,
    pub binary: BinarySource,
    /// What a value with a zone of its own is converted to.
    pub zone: Option<TimeZone>,
    /// Rows are merged by this column, so two values must not become one.
    pub is_unique_key: bool,
    pub may_round: bool,
    pub facts: ValueFacts,
}

/// Whether this means NULL in any column but one of text.
#[inline]
pub fn is_null_word(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    text.is_empty() || text.eq_ignore_ascii_case(b"null")
}

fn is_one_of(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn check_length(bytes: usize, bytes_max: Option<u32>) -> Result<(), ValueError> {
    if bytes_max.is_some_and(|max| bytes > max as usize) { Err(ValueError::TooLong { bytes }) } else { Ok(()) }
}

/// Appends the safe spelling of `text`, and says whether that is rounded.
pub fn spell(
    kind: &ColumnType,
    text: &[u8],
    reading: &Reading,
    marks: Marks,
    output: &mut Vec<u8>,
) -> Result<bool, ValueError> {
    if let ColumnType::Text { bytes_max, is_padded } = *kind {
        check_length(text.len(), bytes_max)?;
        if is_padded && bits::find_any(text, [0]).is_some() {
            return Err(ValueError::Unsendable("a NUL byte for a CHAR"));
        }
        append(output, text);
        return Ok(false);
    }
    let text = text.trim_ascii();
    spell_trimmed(kind, text, reading, marks, output).map_err(|error| {
        PLACEHOLDERS.into_iter().find(|word| word.as_bytes() == text).map_or(error, ValueError::Placeholder)
    })
}

fn spell_trimmed(
    kind: &ColumnType,
    text: &[u8],
    reading: &Reading,
    marks: Marks,
    output: &mut Vec<u8>,
) -> Result<bool, ValueError> {
    let may_round = reading.may_round;
    let address = || str::from_utf8(text).unwrap_or_default();
    let number = |scale: u32| match Number::read(text, marks, scale) {
        Err(ValueError::OtherMarks) if reading.takes_clear_groups && !marks.has_decimal_comma() => {
            Number::read(text, Marks::Point, scale)
        }
        read => read,
    };
    let word: &[u8] = match *kind {
        ColumnType::Integer { bits } => return number(0)?.write_integer(bits, may_round, output),
        ColumnType::Decimal { precision, scale } => {
            let whole_max = precision.saturating_sub(scale);
            return number(scale)?.write_fixed(whole_max, scale, may_round, output);
        }
        ColumnType::Float | ColumnType::Double => match number(u32::MAX) {
            Ok(number) => return number.write_float(*kind == ColumnType::Float, output).map(|()| false),
            Err(error) => non_finite(text, reading).unwrap_or(Err(error))?,
        },
        ColumnType::Date => return reading.dates.read(text, marks)?.write_date(may_round, output),
        ColumnType::DateTime { scale } => {
            return reading.dates.read(text, marks)?.write_time(
                scale,
                reading.zone.as_ref(),
                reading.is_unique_key,
                may_round,
                output,
            );
        }
        ColumnType::Boolean if is_one_of(text, &["true", "false"]) => text,
        ColumnType::Boolean => truth(text).ok_or(ValueError::Malformed("truth value"))?,
        ColumnType::DeleteMark if is_one_of(text, &["delete"]) => b"1",
        ColumnType::DeleteMark if is_one_of(text, &["upsert"]) => b"0",
        ColumnType::DeleteMark => truth(text).ok_or(ValueError::Malformed("1 (delete) or 0 (keep)"))?,
        ColumnType::Ipv4 => {
            address().parse::<Ipv4Addr>().map(|_| text).or(Err(ValueError::Malformed("IPv4 address")))?
        }
        ColumnType::Ipv6 => {
            address().parse::<Ipv6Addr>().map(|_| text).or(Err(ValueError::Malformed("IPv6 address")))?
        }
        _ => return Err(ValueError::Unsendable("such a value inside another")),
    };
    append(output, word);
    Ok(false)
}

fn truth(text: &[u8]) -> Option<&'static [u8]> {
    if is_one_of(text, &["1", "t", "true", "y", "yes", "on", "1.0", "1,0"]) {
        return Some(b"1");
    }
    is_one_of(text, &["0", "f", "false", "n", "no", "off", "0.0", "0,0"]).then_some(b"0")
}

fn non_finite(text: &[u8], reading: &Reading) -> Option<Result<&'static [u8], ValueError>> {
    let word: &[u8] = match () {
        () if is_one_of(text, &["nan", "-nan"]) => b"nan",
        () if is_one_of(text, &["inf", "+inf", "infinity", "+infinity"]) => b"inf",
        () if is_one_of(text, &["-inf", "-infinity"]) => b"-inf",
        () => return None,
    };
    Some(if reading.facts.stores_non_finite { Ok(word) } else { Err(ValueError::Unsendable("NaN or an infinity")) })
}
