//! How a column's dates are read: by a stated format, or in the order that the file has shown.

use jiff::civil::date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::date::{DayOrder, Written, date_mark, is_dotted, zone_named};
use super::error::ValueError;
use super::number::{Marks, Number};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DateFormat {
    Strftime(String),
    UnixSeconds,
    UnixMillis,
    /// Days since the end of 1899, with the time as a fraction.
    Excel,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DateReading {
    /// The first that fits counts.
    pub formats: Vec<DateFormat>,
    /// They were stated for several columns at once, of which some may need none.
    pub are_formats_shared: bool,
    pub order: Option<DayOrder>,
    /// The marks of the dates for which `order` is proved. `None` is all.
    pub order_marks: Option<String>,
}

impl DateFormat {
    /// `None` unless it can give a whole date.
    pub fn named(name: &str) -> Option<DateFormat> {
        Some(match name {
            "unix" => DateFormat::UnixSeconds,
            "unix-ms" => DateFormat::UnixMillis,
            "excel" => DateFormat::Excel,
            pattern => {
                let sample = TimeZone::UTC.to_zoned_datetime(date(2003, 11, 25).at(0, 0, 0, 0)).ok()?;
                let text = jiff::fmt::strtime::format(pattern, &sample).ok()?;
                let format = DateFormat::Strftime(pattern.to_owned());
                format.read(text.as_bytes(), Marks::Plain).filter(|read| read.clock.date() == sample.date())?;
                format
            }
        })
    }

    /// Whether it would read `2024-01-02` as the first of February.
    fn swaps_month_and_day(&self) -> bool {
        let DateFormat::Strftime(pattern) = self else { return false };
        let place = |letter: char| pattern.find(letter).unwrap_or(usize::MAX);
        place('Y') < place('d') && place('d') < place('m')
    }

    fn read(&self, text: &[u8], marks: Marks) -> Option<Written> {
        // As a whole number of billionths.
        let count = |may_round: bool| {
            let mut plain = Vec::new();
            Number::read(text, marks, 9).ok()?.write_fixed(15, 9, may_round, &mut plain).ok()?;
            let plain = str::from_utf8(&plain).ok()?;
            let (whole, fraction) = plain.split_once('.').unwrap_or((plain, ""));
            format!("{whole}{fraction:0<9}").parse::<i128>().ok()
        };
        let instant = |nanos: i128| Timestamp::from_nanosecond(nanos).ok().map(Written::at_instant);
        match self {
            DateFormat::Strftime(pattern) => read_by_pattern(pattern, text),
            DateFormat::UnixSeconds => instant(count(false)?),
            DateFormat::UnixMillis => instant(count(false).filter(|count| count % 1000 == 0)? / 1000),
            DateFormat::Excel => {
                // A fraction of a day is never exact, and a spreadsheet shows no more than milliseconds.
                let millis = (count(true)? * 86_400_000 + NANOS_PER_SECOND / 2) / NANOS_PER_SECOND;
                let is_near_second = matches!(millis % 1000, 0..=1 | 999..);
                let millis = if is_near_second { (millis + 500) / 1000 * 1000 } else { millis };
                // Day 60 is a 29 February 1900 that never was, so earlier numbers differ between programs.
                let since =
                    SignedDuration::from_millis(i64::try_from(millis).ok().filter(|&ms| ms >= 61 * 86_400_000)?);
                date(1899, 12, 30).at(0, 0, 0, 0).checked_add(since).ok().map(Written::at)
            }
        }
    }
}

/// A time may follow a pattern that has only a date.
fn read_by_pattern(pattern: &str, text: &[u8]) -> Option<Written> {
    let (parts, length) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
    let rest = Some(&text[length..]).filter(|_| has_full_widths(pattern, &text[..length]))?;
    if let Some(instant) = parts.timestamp() {
        return rest.is_empty().then(|| Written::at_instant(instant));
    }
    // `%Y` also takes the 24 of `1/2/24`, as the year 24.
    let has_whole_year =
        |year: i16| year >= 1000 || text.windows(4).any(|four| four == format!("{year:04}").as_bytes());
    let date = parts.to_date().ok().filter(|date| has_whole_year(date.year()))?;
    // `jiff` would take second 60 for 59.
    if parts.second() == Some(59) && text.windows(3).any(|three| three == b":60") {
        return None;
    }
    if parts.hour().is_none() {
        return Written::on(date, rest).ok().filter(|_| !rest.first().is_some_and(u8::is_ascii_digit));
    }
    let zone = match (parts.offset(), parts.iana_time_zone()) {
        (Some(offset), _) => Some(TimeZone::fixed(offset)),
        (None, Some(name)) => Some(zone_named(name)?),
        (None, None) => None,
    };
    Some(Written { zone, ..Written::at(parts.to_datetime().ok()?) }).filter(|_| rest.is_empty())
}

/// `jiff` lets any number be short, and would read `10124` by `%d%m%y` as 10, 12 and 4. But only a day, month or
/// part of a time that stands by itself can do without its leading zero.
fn has_full_widths(pattern: &str, text: &[u8]) -> bool {
    // The pattern with a `#` for each digit that has to be there, and a `?` for one that may be left out.
    let (mut digits, mut rest) = (Vec::with_capacity(2 * pattern.len()), pattern.bytes());
    while let Some(byte) = rest.next() {
        let letter = (byte == b'%').then(|| rest.find(|&byte| byte.is_ascii_alphabetic() || byte == b'%')).flatten();
        digits.extend_from_slice(match letter {
            None if byte.is_ascii_digit() => b"#",
            None | Some(b'%' | b'a' | b'A' | b'b' | b'B' | b'h' | b'p' | b'P' | b'n' | b't') => b" ",
            Some(b'd' | b'e' | b'm' | b'H' | b'I' | b'k' | b'l' | b'M' | b'S' | b'U' | b'V' | b'W') => b"?#",
            Some(b'j') => b"??#",
            Some(b'y' | b'g' | b'C') => b"##",
            Some(b'Y' | b'G') => b"####",
            Some(b'u' | b'w') => b"#",
            Some(b'F') => b"#### ?# ?#",
            Some(b'D') => b"?# ?# ##",
            Some(b'T') => b"?# ?# ?#",
            Some(b'R') => b"?# ?#",
            // A fraction or a zone has any number of digits, so what follows it cannot be lined up.
            Some(_) => break,
        });
    }
    let mut found = text.split(|byte| !byte.is_ascii_digit()).filter(|run| !run.is_empty());
    digits
        .split(|&byte| byte == b' ')
        .filter(|run| !run.is_empty())
        .all(|wanted| found.next().is_some_and(|run| run.len() >= wanted.len() || matches!(wanted, b"?#" | b"??#")))
}

impl DateReading {
    /// Whether a date that starts with its year still means what it does everywhere.
    pub fn keeps_year_first(&self) -> bool {
        !self.formats.iter().any(DateFormat::swaps_month_and_day)
    }

    /// `12/31/2024` says nothing about `05.01.2026`, which another program may have written.
    fn read_in_order(&self, text: &[u8]) -> Result<Written, ValueError> {
        let written = Written::parse(text, self.order)?;
        let is_unproved = |marks: &String| date_mark(text).is_some_and(|mark| !marks.as_bytes().contains(&mark));
        let swapped = || Written::parse(text, self.order.map(DayOrder::opposite));
        match self.order_marks.as_ref().is_some_and(is_unproved)
            && swapped().is_ok_and(|other| other.clock != written.clock)
        {
            true => Err(ValueError::UnclearDayOrder),
            false => Ok(written),
        }
    }

    /// One format may be stated for a file in which other columns need none.
    pub(super) fn read(&self, text: &[u8], marks: Marks) -> Result<Written, ValueError> {
        if self.formats.is_empty() {
            return self.read_in_order(text);
        }
        let stated = self.formats.iter().find_map(|format| Some((format, format.read(text, marks)?)));
        let unstated = || Written::parse(text, None).ok().filter(|_| self.keeps_year_first() && !is_dotted(text));
        let may_be_date = || self.are_formats_shared && matches!(text.len(), 8 | 14) && unstated().is_some();
        match stated {
            Some((DateFormat::UnixSeconds | DateFormat::UnixMillis, _)) if may_be_date() => {
                Err(ValueError::DateOrCount)
            }
            Some((_, written)) => Ok(written),
            None => unstated().ok_or(ValueError::NotInDateFormat),
        }
    }
}
