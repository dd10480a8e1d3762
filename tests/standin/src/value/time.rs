//! Dates, times and zones: the reading of digits that both servers took from MySQL.

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

const DAY: usize = 2;
const SECOND: usize = 5;

/// The numbers at the start of a text, taken as year, month, day, hour, minute and second.
pub(super) struct Fields<'a> {
    numbers: Vec<u32>,
    pub year_digits: usize,
    /// The length of a date that is written without punctuation.
    pub packed_length: Option<usize>,
    /// What stands between the day and the hour.
    pub joint: &'a str,
    pub fraction: &'a str,
    /// The text at which reading stopped.
    pub rest: &'a str,
}

fn take<'a>(rest: &mut &'a str, bytes_max: usize, test: fn(&u8) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.bytes().take(bytes_max).take_while(test).count());
    *rest = after;
    taken
}

impl<'a> Fields<'a> {
    /// Any punctuation parts the numbers, so an offset is read as more of the time unless
    /// `starts_zone` recognises it.
    pub fn read(mut rest: &'a str, starts_zone: fn(&str) -> bool) -> Option<Fields<'a>> {
        let mut after_run = rest;
        let run = take(&mut after_run, usize::MAX, |byte| byte.is_ascii_digit() || *byte == b'T').len();
        let is_packed =
            after_run.is_empty() || (after_run.starts_with('.') && run > 4) || (run >= 14 && starts_zone(after_run));
        let (mut numbers, mut year_digits, mut joint, mut fraction) = (Vec::new(), 0, "", "");
        while rest.starts_with(|c: char| c.is_ascii_digit()) {
            let width = match numbers.len() {
                _ if !is_packed => usize::MAX,
                0 if matches!(run, 4 | 8 | 14..) => 4,
                _ => 2,
            };
            let (field, digits) = (numbers.len(), take(&mut rest, width, u8::is_ascii_digit));
            numbers.push(digits.parse().ok()?);
            if field == 0 {
                year_digits = digits.len();
            }
            if field == SECOND {
                if !take(&mut rest, 1, |byte| *byte == b'.').is_empty() {
                    fraction = take(&mut rest, usize::MAX, u8::is_ascii_digit);
                }
                break;
            } else if field > DAY && starts_zone(rest) {
                break;
            } else if field == DAY && rest.starts_with('T') {
                joint = take(&mut rest, 1, |_| true);
            } else {
                let gap = take(&mut rest, usize::MAX, |byte| byte.is_ascii_punctuation() || byte.is_ascii_whitespace());
                if field == DAY {
                    joint = gap;
                } else if gap.contains(|c: char| c.is_ascii_whitespace()) {
                    return None;
                }
            }
        }
        let packed_length = is_packed.then_some(run);
        (numbers.len() > DAY).then_some(Fields { numbers, year_digits, packed_length, joint, fraction, rest })
    }

    pub fn drop_time(&mut self) {
        self.numbers.truncate(DAY + 1);
        self.fraction = "";
    }

    /// The time with the first `scale` digits of its fraction. `None` if there is no such time.
    pub fn cut_to(&self, scale: u32) -> Option<DateTime> {
        let number = |at: usize| i8::try_from(self.numbers.get(at).copied().unwrap_or(0)).ok();
        let year = match i16::try_from(self.numbers[0]).ok()? {
            year @ ..70 if self.year_digits == 2 => year + 2000,
            year if self.year_digits == 2 => year + 1900,
            year => year,
        };
        let nanoseconds = format!("{:0<9.*}", scale as usize, self.fraction).parse().ok()?;
        DateTime::new(year, number(1)?, number(2)?, number(3)?, number(4)?, number(5)?, nanoseconds).ok()
    }

    /// As [`Fields::cut_to`], but rounded half up, which can carry into the next day.
    pub fn rounded_to(&self, scale: u32) -> Option<DateTime> {
        let carries = self.fraction.as_bytes().get(scale as usize).is_some_and(|digit| *digit >= b'5');
        let step = SignedDuration::from_nanos(i64::from(carries) * 10i64.pow(9 - scale));
        self.cut_to(scale)?.checked_add(step).ok()
    }
}

/// A zone by its name, or an offset of the form `+08:00`.
pub(crate) fn zone(name: &str) -> Option<TimeZone> {
    let Some(unsigned) = name.strip_prefix(['+', '-']) else {
        return match name.to_ascii_uppercase().as_str() {
            "Z" => Some(TimeZone::UTC),
            "CST" => zone("Asia/Shanghai"),
            _ => TimeZone::get(name).ok(),
        };
    };
    let (hours, minutes) = unsigned.split_once(':').filter(|(_, minutes)| minutes.len() == 2)?;
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    let seconds = (i32::from(hours) * 60 + i32::from(minutes)) * if name.starts_with('-') { -60 } else { 60 };
    Offset::from_seconds(seconds).ok().filter(|_| hours <= 14 && minutes < 60).map(TimeZone::fixed)
}

/// The clock time in `to` when it is `time` in `from`. `as_of` fixes the moment whose offsets apply.
pub(crate) fn convert(time: DateTime, from: &TimeZone, to: &TimeZone, as_of: Option<Timestamp>) -> Option<DateTime> {
    let written = match (as_of, from.to_ambiguous_timestamp(time).offset()) {
        (Some(moment), _) => from.to_offset(moment),
        (_, AmbiguousOffset::Unambiguous { offset }) => offset,
        (_, AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. }) => before,
    };
    let wanted = to.to_offset(as_of.unwrap_or(written.to_timestamp(time).unwrap_or(Timestamp::MAX)));
    time.checked_add(wanted.duration_since(written)).ok().filter(|time| time.year() >= 0)
}

pub(crate) fn date_text(time: DateTime) -> String {
    time.date().to_string()
}

pub(crate) fn time_text(time: DateTime, scale: u32) -> String {
    format!("{} {:.*}", time.date(), scale as usize, time.time())
}

/// Reads back a stored date or time.
pub(crate) fn parse(text: &str) -> Option<DateTime> {
    Fields::read(text, |_| false)?.cut_to(6)
}
