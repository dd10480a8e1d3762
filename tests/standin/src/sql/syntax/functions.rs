//! Operators and functions, over values held as text.

use crate::value::time::{self, date_text, time_text};
use crate::value::{Caster, binary, compare, json, sketch};
use jiff::civil::DateTime;

pub(super) const FUNCTIONS: [&str; 25] = [
    "ABS",
    "COALESCE",
    "CONCAT",
    "CONVERT_TZ",
    "CURRENT_DATE",
    "CURRENT_TIMESTAMP",
    "DATE",
    "DATE_TRUNC",
    "FROM_BASE64",
    "FROM_UNIXTIME",
    "IF",
    "IFNULL",
    "LENGTH",
    "LOWER",
    "MONTH",
    "NOW",
    "NULLIF",
    "PARSE_JSON",
    "REPEAT",
    "REPLACE",
    "STR_TO_DATE",
    "TRIM",
    "UNHEX",
    "UPPER",
    "YEAR",
];

/// Functions whose result has no text form, and goes into its column as it is.
pub(super) const STORING_FUNCTIONS: [&str; 7] =
    ["TO_BITMAP", "BITMAP_FROM_STRING", "BITMAP_EMPTY", "HLL_HASH", "HLL_EMPTY", "TO_BINARY", "HEX_DECODE_BINARY"];

pub(super) fn is_true(value: &str) -> bool {
    value.eq_ignore_ascii_case("true") || value.trim().parse::<f64>().is_ok_and(|number| number != 0.0)
}

pub(super) fn apply(operator: &str, values: &[Option<String>], caster: &Caster) -> Option<String> {
    let truth = |holds: bool| Some(u8::from(holds).to_string());
    let value = |index: usize| values.get(index)?.as_deref();
    let order = || Some(compare(value(0)?, value(1)?));
    let moment = |index| time::parse(value(index)?);
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    let member = |text: &str| text.trim().parse::<u64>().ok().map(|number| number.to_string());
    match operator {
        "OR" if values.iter().flatten().any(|value| is_true(value)) => truth(true),
        "AND" if values.iter().flatten().any(|value| !is_true(value)) => truth(false),
        "OR" | "AND" => value(0).and(value(1)).and(truth(operator == "AND")),
        "NOT" => truth(!is_true(value(0)?)),
        "IS NULL" => truth(value(0).is_none()),
        "IS NOT NULL" => truth(value(0).is_some()),
        "IN" => {
            value(0).and_then(|sought| truth(values[1..].iter().flatten().any(|value| compare(sought, value).is_eq())))
        }
        "=" => truth(order()?.is_eq()),
        "!=" | "<>" => truth(order()?.is_ne()),
        "<" => truth(order()?.is_lt()),
        "<=" => truth(order()?.is_le()),
        ">" => truth(order()?.is_gt()),
        ">=" => truth(order()?.is_ge()),
        "LIKE" => truth(is_like(value(0)?.as_bytes(), value(1)?.as_bytes())),
        "+" | "-" | "*" | "/" | "%" => arithmetic(operator, value(0)?.trim(), value(1)?.trim()),
        "ABS" => value(0).map(|number| number.trim_start_matches('-').to_owned()),
        "IF" => value(if value(0).is_some_and(is_true) { 1 } else { 2 }).map(String::from),
        "COALESCE" | "IFNULL" => values.iter().flatten().next().cloned(),
        "NULLIF" => value(0).filter(|first| Some(*first) != value(1)).map(String::from),

        "CONCAT" => values.iter().cloned().collect(),
        "LENGTH" => Some(value(0)?.len().to_string()),
        "LOWER" => value(0).map(str::to_lowercase),
        "UPPER" => value(0).map(str::to_uppercase),
        "TRIM" => value(0).map(|text| text.trim_matches(' ').to_owned()),
        "REPEAT" => Some(value(0)?.repeat(value(1)?.parse().ok()?)),
        "REPLACE" => Some(value(0)?.replace(value(1)?, value(2)?)),
        "UNHEX" => binary::from_hex(value(0)?).map(text),
        "FROM_BASE64" => binary::from_base64(value(0)?).map(text),
        // It reads text just as the cast to a JSON column will.
        "PARSE_JSON" => value(0).map(String::from),

        "NOW" | "CURRENT_TIMESTAMP" => Some(time_text(caster.now()?, 0)),
        "CURRENT_DATE" => caster.now().map(date_text),
        "FROM_UNIXTIME" => Some(time_text(caster.local_time(value(0)?.trim().parse().ok()?)?, 0)),
        "CONVERT_TZ" => {
            Some(time_text(time::convert(moment(0)?, &time::zone(value(1)?)?, &time::zone(value(2)?)?, None)?, 0))
        }
        "STR_TO_DATE" => {
            let format = value(1)?.replace("%i", "%M").replace("%s", "%S");
            Some(time_text(DateTime::strptime(format, value(0)?).ok()?, 0))
        }
        "DATE" => moment(0).map(date_text),
        "YEAR" => Some(moment(0)?.year().to_string()),
        "MONTH" => Some(moment(0)?.month().to_string()),
        "DATE_TRUNC" if caster.release.is_doris() => truncated(moment(0)?, value(1)?),
        "DATE_TRUNC" => truncated(moment(1)?, value(0)?),

        // The trap: bad text makes an empty bitmap.
        "TO_BITMAP" | "BITMAP_EMPTY" => Some(sketch::of(value(0).and_then(member))),
        "BITMAP_FROM_STRING" => value(0)?.split_terminator(',').map(member).collect::<Option<Vec<_>>>().map(sketch::of),
        "HLL_HASH" | "HLL_EMPTY" => Some(sketch::of(value(0).map(json::quoted))),
        "TO_BINARY" | "HEX_DECODE_BINARY" => Some(binary::to_hex(&match value(1).map(str::to_lowercase).as_deref() {
            Some("utf8") => value(0)?.into(),
            Some("encode64") => binary::from_base64(value(0)?)?,
            _ => binary::from_hex(value(0)?)?,
        })),
        _ => unreachable!("the parser yields no {operator}"),
    }
}

/// Exact for integers, and through doubles otherwise.
fn arithmetic(operator: &str, a: &str, b: &str) -> Option<String> {
    let whole = a.parse::<i128>().ok().zip(b.parse::<i128>().ok()).and_then(|(a, b)| match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        _ => None,
    });
    let (a, b) = (a.parse::<f64>().ok()?, b.parse::<f64>().ok()?);
    let double = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        _ => a % b,
    };
    whole.map(|whole| whole.to_string()).or(double.is_finite().then(|| double.to_string()))
}

fn truncated(moment: DateTime, unit: &str) -> Option<String> {
    Some(match unit.to_ascii_lowercase().as_str() {
        "year" => date_text(moment.first_of_year()),
        "month" => date_text(moment.first_of_month()),
        "day" => date_text(moment),
        "hour" => time_text(moment.date().at(moment.hour(), 0, 0, 0), 0),
        _ => return None,
    })
}

fn is_like(text: &[u8], pattern: &[u8]) -> bool {
    match pattern {
        [] => text.is_empty(),
        [b'%', rest @ ..] => (0..=text.len()).any(|skipped| is_like(&text[skipped..], rest)),
        [b'\\', wanted, rest @ ..] => text.first() == Some(wanted) && is_like(&text[1..], rest),
        [wanted, rest @ ..] => {
            text.first().is_some_and(|byte| byte == wanted || *wanted == b'_') && is_like(&text[1..], rest)
        }
    }
}
