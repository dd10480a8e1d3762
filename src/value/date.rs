//! Dates and times in the spellings that have one meaning, and writing them as every server reads them.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::error::ValueError;

const NO_DATE: ValueError = ValueError::Malformed("date");
const NO_TIME: ValueError = ValueError::Malformed("date with a time that can be read");
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// How `01/02/2024` is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

impl DayOrder {
    pub fn opposite(self) -> DayOrder {
        if self == DayOrder::DayFirst { DayOrder::MonthFirst } else { DayOrder::DayFirst }
    }
}

/// A date and time as it is written.
#[derive(Clone, Debug)]
pub struct Written {
    pub clock: DateTime,
    /// The byte between date and time; `None` for a date alone.
    pub joint: Option<u8>,
    /// Digits after the seconds, zeros included.
    pub places: u32,
    /// Whether a digit beyond the nanoseconds is not zero.
    pub is_finer: bool,
    pub zone: Option<TimeZone>,
}

/// The text that is still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn run(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (run, rest) = self.0.split_at(self.0.iter().take_while(|byte| test(byte)).count());
        self.0 = rest;
        run
    }

    fn digits(&mut self) -> &'a [u8] {
        self.run(u8::is_ascii_digit)
    }

    fn take(&mut self, any_of: &[&str]) -> bool {
        let starts =
            |word: &&&str| self.0.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word.as_bytes()));
        any_of.iter().find(starts).map(|word| self.0 = &self.0[word.len()..]).is_some()
    }

    fn take_byte(&mut self, test: impl Fn(u8) -> bool) -> Option<u8> {
        self.0.first().filter(|&&byte| test(byte))?;
        self.0.split_off_first().copied()
    }

    /// Newer locale data puts a narrow space before AM and PM.
    fn skip_spaces(&mut self) {
        while self.take_byte(|byte| byte == b' ').is_some() || self.take(&["\u{202f}", "\u{a0}"]) {}
    }

    /// One of `names`, whole or cut to three letters or more, and its place among them.
    fn name(&mut self, names: &[&str]) -> Option<usize> {
        let word = Reader(self.0).run(u8::is_ascii_alphabetic);
        let is_meant =
            |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word));
        let found = names.iter().position(is_meant).filter(|_| word.len() >= 3)?;
        self.0 = &self.0[word.len()..];
        Some(found)
    }

    fn skip_date_marks(&mut self) -> bool {
        !self.run(|byte| matches!(byte, b'-' | b'/' | b'.' | b' ' | b',')).is_empty() || self.take(&["年", "月"])
    }

    /// A number of the date, or the month that a name stands for.
    fn part(&mut self) -> Option<Part> {
        match self.digits() {
            [] => self.name(&MONTHS).map(|index| Part::Month(index as i32 + 1)),
            digits @ [_, _, _, _] => Some(Part::Year(number(digits))),
            digits @ ([_] | [_, _]) => Some(Part::Short(number(digits))),
            _ => None,
        }
    }

    fn parts(&mut self) -> Option<[Part; 3]> {
        if self.name(&WEEKDAYS).is_some() {
            self.skip_date_marks();
        }
        let mut parts = [Part::Short(0); 3];
        for (index, part) in parts.iter_mut().enumerate() {
            (index == 0 || self.skip_date_marks() || self.0.first()?.is_ascii_alphanumeric()).then_some(())?;
            *part = self.part()?;
        }
        Some(parts)
    }

    fn date(&mut self, order: Option<DayOrder>) -> Result<Date, ValueError> {
        use Part::*;
        let is_dotted = is_dotted(self.0);
        let mut after_digits = Reader(self.0);
        let digits = after_digits.digits();
        let is_bare =
            || after_digits.0.iter().skip(usize::from(after_digits.0.starts_with(b"."))).all(u8::is_ascii_digit);
        let (year, month, day) = match digits.len() {
            8 | 14 => {
                self.0 = &self.0[8..];
                (number(&digits[..4]), number(&digits[4..6]), number(&digits[6..8]))
            }
            1.. if is_bare() => return Err(ValueError::NumberForDate),
            _ => match (self.parts().ok_or(NO_DATE)?, order) {
                ([Year(year), Short(month) | Month(month), Short(day)], _)
                | ([Short(day), Month(month), Year(year)] | [Month(month), Short(day), Year(year)], _) => {
                    (year, month, day)
                }
                ([Short(day), Short(month), Year(year)], Some(DayOrder::DayFirst))
                | ([Short(month), Short(day), Year(year)], Some(DayOrder::MonthFirst)) => {
                    return civil_date(year, month, day).map_err(|_| ValueError::NotInDateFormat);
                }
                // Wherever dates are written with points, the day comes first.
                ([Short(day), Short(month), Year(year)], None) if day == month || (is_dotted && month <= 12) => {
                    (year, month, day)
                }
                ([Short(_), Short(_), Year(_)], None) => return Err(ValueError::UnclearDayOrder),
                ([Short(_) | Month(_), Short(_) | Month(_), Short(_)], _) => return Err(ValueError::TwoDigitYear),
                _ => return Err(NO_DATE),
            },
        };
        self.take(&["日"]);
        civil_date(year, month, day)
    }

    /// The hour, minute and second, as `3:04`, `03:04:05` or `030405`.
    fn clock(&mut self) -> Option<[i32; 3]> {
        let first = self.digits();
        let mut next = || self.take_byte(|byte| byte == b':').map(|_| self.digits());
        let two_digits = |digits: &[u8]| matches!(digits.len(), 1 | 2).then(|| number(digits));
        match first.len() {
            6 => Some([0, 2, 4].map(|at| number(&first[at..at + 2]))),
            _ => Some([two_digits(first)?, two_digits(next()?)?, next().map_or(Some(0), two_digits)?]),
        }
    }

    /// What follows the date, up to the end of the text.
    fn time(&mut self, date: Date) -> Option<Written> {
        let mut written = Written::at(date.to_datetime(Time::midnight()));
        if self.0.is_empty() {
            return Some(Written { joint: None, ..written });
        }
        written.joint = self.take_byte(|byte| byte == b'T').or(written.joint);
        self.take_byte(|byte| byte == b',' || byte == b't');
        self.skip_spaces();
        let before = self.0.len();
        let [mut hour, minute, second] = self.clock()?;
        let has_seconds = before - self.0.len() > 5;
        let mark = self.take_byte(|byte| has_seconds && (byte == b'.' || byte == b','));
        let fraction = if mark.is_some() { self.digits() } else { &[] };
        let (nanos, beyond) = fraction.split_at(fraction.len().min(9));
        (written.places, written.is_finer) = (fraction.len() as u32, beyond.iter().any(|&digit| digit != b'0'));
        if !self.0.is_empty() {
            self.skip_spaces();
            let is_afternoon = self.take(&["pm", "p.m."]);
            // A zone such as America/Lima starts like AM.
            if is_afternoon || (!self.0.contains(&b'/') && self.take(&["am", "a.m."])) {
                hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + 12 * i32::from(is_afternoon);
            }
            self.skip_spaces();
        }
        if !self.0.is_empty() {
            written.zone = Some(zone_named(str::from_utf8(self.0).ok()?)?);
        }
        let nanos = number(nanos) * 10_i32.pow(9 - nanos.len() as u32);
        written.clock = date.to_datetime(Time::new(hour as i8, minute as i8, second as i8, nanos).ok()?);
        Some(written)
    }
}

#[derive(Clone, Copy)]
enum Part {
    Year(i32),
    /// By name.
    Month(i32),
    /// One or two digits.
    Short(i32),
}

fn number(digits: &[u8]) -> i32 {
    digits.iter().fold(0, |sum, digit| 10 * sum + i32::from(digit - b'0'))
}

fn civil_date(year: i32, month: i32, day: i32) -> Result<Date, ValueError> {
    // Year 0 is a leap year to some servers only.
    Date::new(year as i16, month as i8, day as i8).ok().filter(|_| (year, month, day) != (0, 2, 29)).ok_or(NO_DATE)
}

/// `Z`, `UTC`, an offset such as `+02`, `-0530` or `GMT+08:00`, or a name such as `Europe/Paris`.
/// Short names such as `CST` mean different zones in different places, and are refused.
pub fn zone_named(name: &str) -> Option<TimeZone> {
    let mut reader = Reader(name.as_bytes());
    let is_utc = reader.take(&["Z", "UTC", "GMT"]);
    let Some(sign) = reader.take_byte(|byte| byte == b'+' || byte == b'-') else {
        return match is_utc && reader.0.is_empty() {
            true => Some(TimeZone::UTC),
            false => Some(name).filter(|name| name.contains('/')).and_then(|name| TimeZone::get(name).ok()),
        };
    };
    let mut seconds = 0;
    for unit in [3600, 60, 1] {
        let digits = Reader(&reader.0[..reader.0.len().min(2)]).digits();
        reader.0 = &reader.0[digits.len()..];
        let is_sound = digits.len() == 2 || (digits.len() == 1 && unit == 3600) || (digits.is_empty() && unit < 3600);
        seconds += unit * Some(number(digits)).filter(|&count| is_sound && count < 60)?;
        reader.take_byte(|byte| byte == b':');
    }
    // Java and JavaScript add the zone's name in brackets, which says no more than the offset.
    reader.skip_spaces();
    let is_whole = matches!(reader.0, [] | [b'[', .., b']'] | [b'(', .., b')']);
    Offset::from_seconds(if sign == b'-' { -seconds } else { seconds }).ok().filter(|_| is_whole).map(TimeZone::fixed)
}

/// The zone of a load, as users and servers name it.
pub fn load_zone(name: &str) -> Option<TimeZone> {
    // Both servers take this for China's time.
    let name = if name == "CST" { "Asia/Shanghai" } else { name };
    zone_named(name).or_else(|| TimeZone::get(name).ok())
}

/// The order that a value such as `31/12/2024` proves.
pub fn order_shown_by(text: &[u8]) -> Option<DayOrder> {
    match Reader(text).parts()? {
        [Part::Short(13..), Part::Short(_), Part::Year(_)] => Some(DayOrder::DayFirst),
        [Part::Short(_), Part::Short(13..), Part::Year(_)] => Some(DayOrder::MonthFirst),
        _ => None,
    }
}

/// What follows the first number of a date that may start with its day or its month.
pub fn date_mark(text: &[u8]) -> Option<u8> {
    let mut reader = Reader(text);
    reader.run(|byte| !byte.is_ascii_digit());
    (reader.digits().len() <= 2).then_some(*reader.0.first()?)
}

/// Whether a date starts like `5.3.2024`.
pub fn is_dotted(text: &[u8]) -> bool {
    matches!(text, [_, b'.', ..] | [_, _, b'.', ..])
}

impl Written {
    pub fn at(clock: DateTime) -> Written {
        Written { clock, joint: Some(b' '), places: 0, is_finer: false, zone: None }
    }

    pub fn at_instant(instant: Timestamp) -> Written {
        Written { zone: Some(TimeZone::UTC), ..Written::at(TimeZone::UTC.to_datetime(instant)) }
    }

    pub fn parse(text: &[u8], order: Option<DayOrder>) -> Result<Written, ValueError> {
        let mut reader = Reader(text);
        let date = reader.date(order)?;
        Written::on(date, reader.0)
    }

    /// `time` is the text after the date, if any.
    pub fn on(date: Date, time: &[u8]) -> Result<Written, ValueError> {
        Reader(time).time(date).ok_or(NO_TIME)
    }

    /// Says whether a time of day was dropped.
    pub fn write_date(&self, may_round: bool, output: &mut Vec<u8>) -> Result<bool, ValueError> {
        let has_time = self.clock.time() != Time::midnight() || self.is_finer;
        if has_time && !may_round {
            return Err(ValueError::TimeOfDay);
        }
        write_date(self.clock.date(), output).map(|()| has_time)
    }

    /// Converts it to `zone` if it has one of its own, and says whether it was rounded.
    pub fn write_time(
        &self,
        scale: Option<u32>,
        zone: Option<&TimeZone>,
        is_unique_key: bool,
        may_round: bool,
        output: &mut Vec<u8>,
    ) -> Result<bool, ValueError> {
        let mut clock = self.clock;
        let has_unknown_scale = scale.is_none() && (clock.subsec_nanosecond() != 0 || self.is_finer);
        let scale = scale.unwrap_or(6).min(6);
        let unit = 10_i32.pow(9 - scale);
        let excess = clock.subsec_nanosecond() % unit;
        let is_rounded = excess != 0 || self.is_finer || has_unknown_scale;
        if is_rounded && !may_round {
            return Err(if has_unknown_scale { ValueError::UnknownScale } else { ValueError::TooFine });
        }
        let mut shift = SignedDuration::from_nanos(i64::from(if 2 * excess >= unit { unit - excess } else { -excess }));
        if let Some(own) = &self.zone {
            let own = own
                .to_ambiguous_timestamp(clock)
                .unambiguous()
                .map(|instant| own.to_offset(instant))
                .or(own.to_fixed_offset());
            let own = own.map_err(|_| ValueError::Malformed("time that occurs exactly once in its zone"))?;
            // The last day of 9999 lies beyond the instants that `jiff` has, and no offset changes on it.
            let instant = own.to_timestamp(clock).unwrap_or(Timestamp::MAX);
            shift += zone.ok_or(ValueError::NoZone)?.to_offset(instant).duration_since(own);
        }
        if !shift.is_zero() {
            clock = clock.checked_add(shift).map_err(|_| ValueError::OutOfRange)?;
        }
        if is_unique_key
            && self.zone.is_some()
            && zone.is_some_and(|zone| zone.to_ambiguous_timestamp(clock).is_ambiguous())
        {
            return Err(ValueError::RepeatedHour);
        }
        write_date(clock.date(), output)?;
        let Some(joint) = self.joint else { return Ok(is_rounded) };
        for (mark, part) in [(joint, clock.hour()), (b':', clock.minute()), (b':', clock.second())] {
            output.push(mark);
            write_digits(part as u32, 2, output);
        }
        let nanos = clock.subsec_nanosecond() as u32;
        let needed = (0..scale).find(|places| nanos.is_multiple_of(10_u32.pow(9 - places))).unwrap_or(scale);
        let places = self.places.clamp(needed, scale);
        if places > 0 {
            output.push(b'.');
            write_digits(nanos / 10_u32.pow(9 - places), places, output);
        }
        Ok(is_rounded)
    }
}

fn write_date(date: Date, output: &mut Vec<u8>) -> Result<(), ValueError> {
    write_digits(u32::try_from(date.year()).map_err(|_| ValueError::OutOfRange)?, 4, output);
    for part in [date.month(), date.day()] {
        output.push(b'-');
        write_digits(part as u32, 2, output);
    }
    Ok(())
}

#[inline(always)]
fn write_digits(number: u32, count: u32, output: &mut Vec<u8>) {
    output.extend((0..count).rev().map(|place| b'0' + (number / 10_u32.pow(place) % 10) as u8));
}
