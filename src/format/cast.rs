//! Values that no version of either server can cast. In doubt, a value passes.

use super::error::FormatErrorKind;
use crate::problem::excerpt;
use crate::schema::{Column, ColumnType};

/// The column that each field is cast to, where it is stored as it comes.
pub struct Casts {
    pub columns: Vec<Option<Column>>,
    /// Whether the server filters such a row, rather than storing NULL.
    pub strict: bool,
}

impl Casts {
    #[inline]
    pub fn check(&self, field: usize, value: &[u8]) -> Option<FormatErrorKind> {
        let column = self.columns.get(field)?.as_ref()?;
        if is_ordinary(&column.kind, value) { None } else { self.check_closely(column, value) }
    }

    #[inline(never)]
    fn check_closely(&self, column: &Column, value: &[u8]) -> Option<FormatErrorKind> {
        certainly_fails(column, value).then(|| FormatErrorKind::Uncastable {
            column: column.name.clone(),
            type_name: column.type_name.clone(),
            value: excerpt(value, 40),
            strict: self.strict,
        })
    }

    pub fn check_json(&self, field: usize, written: &str) -> Option<FormatErrorKind> {
        match written.as_bytes() {
            [b'"', text @ .., b'"'] if !text.contains(&b'\\') => self.check(field, text),
            [b'-' | b'0'..=b'9' | b'{' | b'[', ..] => self.check(field, written.as_bytes()),
            _ => None,
        }
    }
}

/// Passes the spellings that nearly all values have, at a fraction of the cost of `certainly_fails`.
#[inline(always)]
fn is_ordinary(kind: &ColumnType, value: &[u8]) -> bool {
    let others = || value.iter().filter(|byte| !byte.is_ascii_digit()).count();
    match (kind, value) {
        (ColumnType::Integer { bits }, _) => is_short_for(value, *bits) && others() == 0,
        (ColumnType::Float | ColumnType::Double, [.., b'0'..=b'9']) => {
            value
                .iter()
                .map(|&byte| if byte == b'.' { 1 } else { 2 * usize::from(!byte.is_ascii_digit()) })
                .sum::<usize>()
                < 2
        }
        (
            ColumnType::Date | ColumnType::DateTime { .. },
            [_, _, _, _, b'-', m1, m2, b'-', d1, d2] | [_, _, _, _, b'-', m1, m2, b'-', d1, d2, b' ' | b'T', ..],
        ) => {
            value[..4].iter().all(u8::is_ascii_digit)
                && matches!((m1, m2), (b'0', b'1'..=b'9') | (b'1', b'0'..=b'2'))
                && matches!((d1, d2), (b'0', b'1'..=b'9') | (b'1', b'0'..=b'9') | (b'2', b'0'..=b'8'))
        }
        _ => false,
    }
}

pub fn certainly_fails(column: &Column, value: &[u8]) -> bool {
    if column.kind.is_text() {
        return false;
    }
    let value = value.trim_ascii();
    // These become NULL, which is what they mean.
    if value.is_empty() || value.eq_ignore_ascii_case(b"null") {
        return false;
    }
    let is_one_of = |words: &[&str]| words.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()));
    match column.kind {
        ColumnType::Integer { bits } => !is_number(value) || overflows(value, bits),
        ColumnType::Decimal { .. } | ColumnType::Unknown if column.type_name.starts_with("DECIMAL") => {
            !is_number(value)
        }
        ColumnType::Float | ColumnType::Double => {
            !is_number(value) && !is_one_of(&["nan", "inf", "-inf", "+inf", "infinity", "-infinity"])
        }
        ColumnType::Boolean => !is_number(value) && !is_one_of(&["true", "false", "t", "f", "yes", "no", "on", "off"]),
        ColumnType::Date | ColumnType::DateTime { .. } => is_impossible_date(value),
        _ => false,
    }
}

fn is_number(value: &[u8]) -> bool {
    let is_plain = value.iter().all(u8::is_ascii_digit);
    let ends_in_digits = value.last().is_some_and(|last| last.is_ascii_digit() || *last == b'.');
    ends_in_digits && (is_plain || str::from_utf8(value).is_ok_and(|text| text.parse::<f64>().is_ok()))
}

/// A digit takes three bits and a third, so most values are too short to need parsing.
fn is_short_for(value: &[u8], bits: u32) -> bool {
    value.len() * 10 < (bits as usize - 1) * 3
}

fn overflows(value: &[u8], bits: u32) -> bool {
    if is_short_for(value, bits) || value.iter().any(|byte| b".eE".contains(byte)) {
        return false;
    }
    let parsed = str::from_utf8(value).ok().and_then(|text| text.parse::<i128>().ok());
    parsed.is_none_or(|number| !matches!(number >> (bits - 1), 0 | -1))
}

/// Both servers read year, month and day in that order, between almost any punctuation.
fn is_impossible_date(value: &[u8]) -> bool {
    if !value[0].is_ascii_digit() {
        return true;
    }
    let number = |digits: &[u8]| digits.iter().fold(0_u32, |sum, digit| sum * 10 + u32::from(digit - b'0'));
    let mut groups = value.split(|byte| !byte.is_ascii_digit()).filter(|group| !group.is_empty());
    let (year, month, day) = match (groups.next().unwrap_or_default(), groups.next(), groups.next()) {
        (compact, _, _) if matches!(compact.len(), 8 | 14) => (&compact[..4], &compact[4..6], &compact[6..8]),
        // A spreadsheet's day number or a Unix time, which is read as a date with a two-digit year.
        (count, _, _) if count.len() == 5 || (matches!(count.len(), 10 | 13) && count[0] == b'1') => {
            (&count[..2], &count[2..4], &count[4..count.len().min(6)])
        }
        (first, _, _) if first.len() <= 4 && names_month(&value[first.len()..]) => return true,
        (year, Some(month), Some(day)) if year.len() <= 4 && month.len() <= 2 && day.len() <= 4 => (year, month, day),
        _ => return false,
    };
    if day.len() == 4 && year.len() <= 2 {
        return true;
    }
    let days = match number(month) {
        2 => 28 + u32::from(number(year) % 4 == 0),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return true,
    };
    day.len() <= 2 && !(1..=days).contains(&number(day))
}

fn names_month(after_first_number: &[u8]) -> bool {
    after_first_number
        .iter()
        .take_while(|byte| !byte.is_ascii_digit())
        .filter(|byte| byte.is_ascii_alphabetic())
        .count()
        >= 3
}

/// Whether a value reads as a number or a date rather than as a name.
pub fn is_number_or_date(value: &[u8]) -> bool {
    let value = value.trim_ascii();
    let is_date = value.len() >= 8
        && value[0].is_ascii_digit()
        && value.iter().all(|byte| byte.is_ascii_digit() || b"-/.: TZ+".contains(byte));
    is_number(value) || is_date
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_certain_failures_are_flagged() {
        let cases = [
            (
                "INT",
                &["1", " -7 ", "+3", "1.5", "1e3", "", "NULL", "2147483647", "-2147483648"][..],
                &["1,5", "NA", "2147483648", "1 000", "-"][..],
            ),
            ("TINYINT", &["127", "-128", "0000001"], &["128", "-129"]),
            ("DECIMAL64", &["1.5", ".5", "5.", "1E-3"], &["1,5", "$3", "12%", ".", "NaN", "inf"]),
            ("DOUBLE", &["NaN", "-inf"], &["NA"]),
            ("BOOLEAN", &["TRUE", "0", "yes"], &["maybe"]),
            (
                "DATE",
                &[
                    "2024-02-29",
                    "24/12/31",
                    "20241231",
                    "241231",
                    "20241231T010203",
                    "2024-1-2 3:04:05",
                    "2024.12.31T01:02:03Z",
                ],
                &[
                    "31/12/2024",
                    "12/31/2024",
                    "2023-02-29",
                    "2024-13-01",
                    "31122024",
                    "Dec 3",
                    "2 Jan 2024",
                    "02-Jan-24",
                    "45293",
                    "1735689600",
                ],
            ),
            ("VARCHAR", &["NA"], &[]),
        ];
        for (type_name, passing, failing) in cases {
            let fails = |value: &&&str| certainly_fails(&Column::new("c", type_name), value.as_bytes());
            assert_eq!(passing.iter().find(fails), None, "{type_name}");
            assert_eq!(failing.iter().find(|value| !fails(value)), None, "{type_name}");
        }
    }

    #[test]
    fn no_ordinary_value_is_one_that_fails() {
        let seeds = ["2024-02-28", "2023-12-09 10:00", "12.50", "99", "214748364"];
        for column in ["TINYINT", "INT", "DOUBLE", "DATE"].map(|name| Column::new("c", name)) {
            let mut ordinary = 0;
            for (seed, at) in seeds.iter().flat_map(|seed| (0..seed.len()).map(move |at| (seed, at))) {
                for byte in b"01239.-, x" {
                    let mut value = seed.as_bytes().to_vec();
                    value[at] = *byte;
                    ordinary += usize::from(is_ordinary(&column.kind, &value));
                    assert!(
                        !(is_ordinary(&column.kind, &value) && certainly_fails(&column, &value)),
                        "{}",
                        value.escape_ascii()
                    );
                }
            }
            assert!(ordinary > 0);
        }
    }
}
