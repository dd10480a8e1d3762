//! Column types, and what each server makes of a value. Values are kept as the text that a query shows.

pub(crate) mod binary;
pub(crate) mod decimal;
mod doris;
pub(crate) mod json;
pub(crate) mod sketch;
mod spelling;
pub(crate) mod starrocks;
pub(crate) mod time;
mod types;

pub(crate) use spelling::Place;
pub(crate) use types::{Type, compare};

use crate::Config;
use crate::release::Release;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// All that a conversion depends on, besides the value.
#[derive(Clone)]
pub(crate) struct Caster {
    pub release: Release,
    pub zone: TimeZone,
    clock_seconds: i64,
}

impl Caster {
    pub fn new(config: &Config, zone_name: &str) -> Result<Caster, String> {
        let zone = time::zone(zone_name).ok_or(format!("Unknown or incorrect time zone: '{zone_name}'"))?;
        Ok(Caster { release: config.release(), zone, clock_seconds: config.clock_seconds })
    }

    /// SQL's lenient cast from text, which gives NULL on failure. Lengths are left to the sink.
    pub fn cast(&self, kind: &Type, text: &str) -> Option<String> {
        if self.release.is_doris() { doris::cast(kind, text, self) } else { starrocks::cast(kind, text, self.release) }
    }

    pub fn local_time(&self, unix_seconds: i64) -> Option<DateTime> {
        Some(self.zone.to_datetime(Timestamp::from_second(unix_seconds).ok()?))
    }

    pub fn now(&self) -> Option<DateTime> {
        self.local_time(self.clock_seconds)
    }
}

/// The servers skip a vertical tab too, which `trim_ascii` does not.
fn trim_blanks(text: &str) -> &str {
    text.trim_matches([' ', '\t', '\r', '\n', '\x0b', '\x0c'])
}

fn truth(holds: bool) -> String {
    u8::from(holds).to_string()
}

/// The value as text, if a signed integer of this width holds it.
fn integer(value: i128, bits: u32) -> Option<String> {
    matches!(value >> (bits - 1), 0 | -1).then(|| value.to_string())
}

/// The nearest FLOAT or DOUBLE, and whether it is finite. Takes the words for infinity and NaN.
fn float(kind: &Type, text: &str) -> Option<(String, bool)> {
    match kind {
        Type::Float => text.parse::<f32>().ok().map(|value| (value.to_string(), value.is_finite())),
        _ => text.parse::<f64>().ok().map(|value| (value.to_string(), value.is_finite())),
    }
}

/// Cuts `text` at each `separator` that lies outside `quotes` and outside `brackets`, which lists
/// pairs. A backslash protects nothing.
fn split_outside<'a>(text: &'a str, separator: char, quotes: &str, brackets: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth, mut open_quote) = (Vec::new(), 0, 0, None);
    for (at, c) in text.char_indices() {
        if open_quote.is_some() {
            open_quote = open_quote.filter(|quote| *quote != c);
        } else if quotes.contains(c) {
            open_quote = Some(c);
        } else if let Some(position) = brackets.find(c) {
            depth += if position % 2 == 0 { 1 } else { -1 };
        } else if c == separator && depth == 0 {
            parts.push(&text[start..at]);
            start = at + 1;
        }
    }
    parts.push(&text[start..]);
    parts
}
