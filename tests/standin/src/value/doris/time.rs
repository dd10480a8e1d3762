//! Doris's dates and times, before and since 4.0.

use crate::value::Caster;
use crate::value::time::{Fields, convert, date_text, time_text, zone};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub(super) fn date(text: &str, caster: &Caster) -> Option<String> {
    let (fields, zone) = read(text, caster)?;
    // Only the old cast converts first, which can move the day.
    let zone = zone.filter(|_| caster.release.doris_before(4, 0));
    in_load_zone(fields.cut_to(0)?, zone, caster).map(date_text)
}

pub(super) fn date_and_time(text: &str, scale: u32, caster: &Caster) -> Option<String> {
    let (fields, zone) = read(text, caster)?;
    Some(time_text(in_load_zone(fields.rounded_to(scale)?, zone, caster)?, scale))
}

fn in_load_zone(time: DateTime, written_in: Option<TimeZone>, caster: &Caster) -> Option<DateTime> {
    // The old cast takes both offsets as of 1970, and so knows no daylight saving.
    let as_of = caster.release.doris_before(4, 0).then_some(Timestamp::UNIX_EPOCH);
    written_in.map_or(Some(time), |from| convert(time, &from, &caster.zone, as_of))
}

fn read<'a>(text: &'a str, caster: &Caster) -> Option<(Fields<'a>, Option<TimeZone>)> {
    if caster.release.doris_before(4, 0) {
        let fields = Fields::read(text, starts_zone)?;
        // The trap: any other text after the time is ignored, ` PM` and ` +08:00` included.
        let zone = if starts_zone(fields.rest) { Some(zone(fields.rest)?) } else { None };
        return Some((fields, zone));
    }
    let fields = Fields::read(text, |rest| starts_zone(rest.trim_start()))?;
    if !matches!((fields.year_digits, fields.packed_length), (2 | 4, None | Some(6 | 8 | 13..=15))) {
        return None;
    }
    let zone = match fields.rest.trim_start() {
        "" => None,
        offset if offset.starts_with(['+', '-']) && !offset.contains(':') => {
            let (hours, minutes) = offset.split_at_checked(3).filter(|_| offset.len() == 5).unwrap_or((offset, "00"));
            Some(zone(&format!("{hours}:{minutes}"))?)
        }
        name => Some(zone(name)?),
    };
    Some((fields, zone))
}

fn starts_zone(rest: &str) -> bool {
    match rest.as_bytes() {
        [b'+', ..] | [b'-', _, _, b':', ..] => true,
        [letter, ..] => letter.is_ascii_alphabetic() && *letter != b'T',
        [] => false,
    }
}
