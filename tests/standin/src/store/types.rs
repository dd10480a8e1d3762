//! Column types. Values are kept as the text that a query would show.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Integer { bits: u32 },
    Decimal { precision: u32, scale: u32 },
    Double,
    Boolean,
    Date,
    DateTime { scale: u32 },
    Text { bytes_max: usize },
}

impl Type {
    pub fn named(name: &str, arguments: &[u32]) -> Option<Type> {
        let argument = |index: usize, default| arguments.get(index).copied().unwrap_or(default);
        Some(match name {
            "TINYINT" => Type::Integer { bits: 8 },
            "SMALLINT" => Type::Integer { bits: 16 },
            "INT" | "INTEGER" => Type::Integer { bits: 32 },
            "BIGINT" => Type::Integer { bits: 64 },
            "LARGEINT" => Type::Integer { bits: 128 },
            "DECIMAL" | "DECIMALV3" => {
                Type::Decimal { precision: argument(0, 10).min(38), scale: argument(1, 0).min(38) }
            }
            "FLOAT" | "DOUBLE" => Type::Double,
            "BOOLEAN" => Type::Boolean,
            "DATE" | "DATEV2" => Type::Date,
            "DATETIME" | "DATETIMEV2" => Type::DateTime { scale: argument(0, 0) },
            "CHAR" => Type::Text { bytes_max: argument(0, 1) as usize },
            "VARCHAR" => Type::Text { bytes_max: argument(0, 65533) as usize },
            "STRING" | "TEXT" | "JSON" | "JSONB" | "VARIANT" | "ARRAY" | "MAP" | "STRUCT" => {
                Type::Text { bytes_max: usize::MAX }
            }
            _ => return None,
        })
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Type::Integer { .. } | Type::Decimal { .. } | Type::Double | Type::Boolean)
    }

    /// `None` if the text is no value of this type. Lengths are left to the caller.
    pub fn cast(self, text: &str) -> Option<String> {
        let trimmed = text.trim_ascii();
        match self {
            Type::Text { .. } => Some(text.to_owned()),
            Type::Integer { bits } => {
                let (whole, fraction) = trimmed.split_once('.').unwrap_or((trimmed, ""));
                let value: i128 = whole.parse().ok().filter(|_| is_digits(fraction))?;
                matches!(value >> (bits - 1), 0 | -1).then(|| value.to_string())
            }
            Type::Decimal { precision, scale } => {
                let units = decimal_units(trimmed, scale)?;
                (units.unsigned_abs() < 10u128.pow(precision)).then(|| decimal_text(units, scale))
            }
            Type::Double => trimmed.parse::<f64>().ok().map(|value| value.to_string()),
            Type::Boolean => match trimmed.to_ascii_lowercase().as_str() {
                "1" | "true" => Some("1".to_owned()),
                "0" | "false" => Some("0".to_owned()),
                _ => None,
            },
            Type::Date => date_and_time(trimmed, 0).map(|(date, _)| date),
            Type::DateTime { scale } => date_and_time(trimmed, scale).map(|(date, time)| format!("{date} {time}")),
        }
    }

    pub fn sum(self, a: &str, b: &str) -> Option<String> {
        let scale = match self {
            Type::Double => {
                return Some((a.parse::<f64>().ok()? + b.parse::<f64>().ok()?).to_string());
            }
            Type::Decimal { scale, .. } => scale,
            _ => 0,
        };
        Some(decimal_text(decimal_units(a, scale)?.checked_add(decimal_units(b, scale)?)?, scale))
    }

    /// Orders stored values, NULL first.
    pub fn order(self, a: &Option<String>, b: &Option<String>) -> Ordering {
        match (a, b) {
            (Some(a), Some(b)) if self.is_numeric() => compare(a, b),
            _ => a.cmp(b),
        }
    }
}

/// Compares as numbers where both sides are numbers, else as text.
pub(crate) fn compare(a: &str, b: &str) -> Ordering {
    if let (Ok(a), Ok(b)) = (a.parse::<i128>(), b.parse::<i128>()) {
        return a.cmp(&b);
    }
    match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => a.total_cmp(&b),
        _ => a.cmp(b),
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The value in units of its last place, rounded half away from zero.
fn decimal_units(text: &str, scale: u32) -> Option<i128> {
    if text.contains(['e', 'E']) {
        return decimal_units(&text.parse::<f64>().ok()?.to_string(), scale);
    }
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if !is_digits(whole) || !is_digits(fraction) || whole.len() + fraction.len() == 0 {
        return None;
    }
    let scale = scale as usize;
    let units: i128 = format!("0{whole}{fraction:0<scale$.scale$}").parse().ok()?;
    let units = units.checked_add(fraction.as_bytes().get(scale).is_some_and(|&digit| digit >= b'5').into())?;
    Some(if text.starts_with('-') { -units } else { units })
}

fn decimal_text(units: i128, scale: u32) -> String {
    if scale == 0 {
        return units.to_string();
    }
    let (sign, one, width) = (if units < 0 { "-" } else { "" }, 10u128.pow(scale), scale as usize);
    format!("{sign}{}.{:0width$}", units.unsigned_abs() / one, units.unsigned_abs() % one)
}

/// Reads year, month and day in that order, with any punctuation or none, and an optional time.
fn date_and_time(text: &str, scale: u32) -> Option<(String, String)> {
    let text = text.strip_suffix('Z').unwrap_or(text);
    let parts: Vec<&str> = match text.len() {
        8 if is_digits(text) => vec![&text[..4], &text[4..6], &text[6..]],
        14 if is_digits(text) => vec![&text[..4], &text[4..6], &text[6..8], &text[8..10], &text[10..12], &text[12..]],
        _ => text.split(|c: char| c.is_ascii_punctuation() || c == ' ' || c == 'T').collect(),
    };
    if parts.len() < 3 || !parts.iter().all(|part| !part.is_empty() && is_digits(part)) {
        return None;
    }
    let number = |index: usize| parts.get(index).map_or(Some(0), |part| part.parse::<u32>().ok());
    let (mut year, month, day) = (number(0)?, number(1)?, number(2)?);
    if parts[0].len() == 2 {
        year += if year < 70 { 2000 } else { 1900 };
    }
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = [31, 28 + u32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (hour, minute, second) = (number(3)?, number(4)?, number(5)?);
    if year > 9999
        || day == 0
        || day > *days.get(month.checked_sub(1)? as usize)?
        || hour > 23
        || minute > 59
        || second > 59
    {
        return None;
    }
    let mut time = format!("{hour:02}:{minute:02}:{second:02}");
    if scale > 0 {
        let (fraction, scale) = (parts.get(6).filter(|_| text.contains('.')).unwrap_or(&""), scale as usize);
        time += &format!(".{fraction:0<scale$.scale$}");
    }
    Some((format!("{year:04}-{month:02}-{day:02}"), time))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn casts_give_the_stored_form_or_nothing() {
        let money = Type::Decimal { precision: 5, scale: 2 };
        for (kind, text, expected) in [
            (Type::Integer { bits: 8 }, " -128", Some("-128")),
            (Type::Integer { bits: 8 }, "128", None),
            (Type::Integer { bits: 32 }, "1,5", None),
            (Type::Integer { bits: 32 }, "", None),
            (money, "-.125", Some("-0.13")),
            (money, "7", Some("7.00")),
            (money, "1000", None),
            (Type::Double, "NA", None),
            (Type::Date, "2024/2/29", Some("2024-02-29")),
            (Type::Date, "2023-02-29", None),
            (Type::Date, "31/12/2024", None),
            (Type::DateTime { scale: 3 }, "2024-01-02T03:04:05.6", Some("2024-01-02 03:04:05.600")),
        ] {
            assert_eq!(kind.cast(text).as_deref(), expected, "{text:?} as {kind:?}");
        }
    }
}
