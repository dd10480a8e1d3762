//! Writing numbers, dates and times without `fmt`, which would take most of a load's time.

use std::io::Write;

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");
const EIGHT_DIGITS: u64 = 100_000_000;
const DAY_SECONDS: i64 = 86_400;

/// The eight digits of a number below 10^8, one to a byte, the first in the lowest.
/// Each step divides all the parts at once, by multiplying with a reciprocal:
///
/// ```text
/// halves   1234        5678
/// pairs    12    34    56    78
/// digits   1  2  3  4  5  6  7  8
/// ```
#[inline(always)]
fn spread(number: u64) -> u64 {
    let halves = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((halves * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | ((halves - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((pairs - 10 * tens) << 8)
}

/// The last `count` of the spread digits, at least one.
#[inline(always)]
fn write_last(digits: u64, count: usize, output: &mut Vec<u8>) {
    let end = output.len() + count;
    output.extend_from_slice(&((digits | ZEROS) >> (64 - 8 * count)).to_le_bytes());
    output.truncate(end);
}

/// With zeros in front, up to `width` digits, which is at least 1.
#[inline(always)]
pub fn write_padded(number: u64, width: usize, output: &mut Vec<u8>) {
    if number >= EIGHT_DIGITS || width > 8 {
        return write_long(number, width, output);
    }
    let digits = spread(number);
    write_last(digits, width.max(8 - digits.trailing_zeros() as usize / 8), output);
}

fn write_long(number: u64, width: usize, output: &mut Vec<u8>) {
    write_padded(number / EIGHT_DIGITS, width.saturating_sub(8).max(1), output);
    write_last(spread(number % EIGHT_DIGITS), 8, output);
}

#[inline(always)]
pub fn write_integer(number: i64, output: &mut Vec<u8>) {
    if number < 0 {
        output.push(b'-');
    }
    write_padded(number.unsigned_abs(), 1, output);
}

/// `units` counts the last of `scale` places after the point.
#[inline(always)]
pub fn write_decimal(units: i64, scale: usize, output: &mut Vec<u8>) {
    if units < 0 {
        output.push(b'-');
    }
    let magnitude = units.unsigned_abs();
    if magnitude < EIGHT_DIGITS && (1..8).contains(&scale) {
        let digits = spread(magnitude);
        let whole = digits << (8 * scale);
        write_last(whole, 1.max(8 - whole.trailing_zeros() as usize / 8), output);
        output.push(b'.');
        return write_last(digits, scale, output);
    }
    write_padded(magnitude, scale + 1, output);
    insert_point(scale, output);
}

fn insert_point(scale: usize, output: &mut Vec<u8>) {
    if scale > 0 {
        output.insert(output.len() - scale, b'.');
    }
}

/// The same for units of any width, in two's complement with the highest byte first.
pub fn write_wide_decimal(units: &[u8], scale: usize, output: &mut Vec<u8>) {
    let is_negative = units.first().is_some_and(|&first| first >= 0x80);
    if units.len() <= 16 {
        let number = units.iter().fold(-i128::from(is_negative), |number, &byte| number << 8 | i128::from(byte));
        match i64::try_from(number) {
            Ok(number) => write_decimal(number, scale, output),
            Err(_) => {
                let sign = if is_negative { "-" } else { "" };
                let _ = write!(output, "{sign}{:01$}", number.unsigned_abs(), scale + 1);
                insert_point(scale, output);
            }
        }
        return;
    }
    // In base 10^8, the lowest part first. To negate is to flip every bit and add 1.
    let mut parts = vec![0];
    let mut multiply_add = |factor: u64, mut carry: u64| {
        for part in &mut parts {
            carry += *part * factor;
            (*part, carry) = (carry % EIGHT_DIGITS, carry / EIGHT_DIGITS);
        }
        parts.extend(Some(carry).filter(|&carry| carry > 0));
    };
    units.iter().for_each(|&byte| multiply_add(256, u64::from(if is_negative { !byte } else { byte })));
    if is_negative {
        multiply_add(1, 1);
        output.push(b'-');
    }
    let highest = parts.pop().unwrap_or(0);
    write_padded(highest, (scale + 1).saturating_sub(8 * parts.len()).max(1), output);
    parts.iter().rev().for_each(|&part| write_padded(part, 8, output));
    insert_point(scale, output);
}

/// `days` counts from 1970. A year outside 0 to 9999 gets a sign, so that no column of dates takes it for another.
#[inline]
pub fn write_date(days: i64, output: &mut Vec<u8>) {
    // Years begin in March here, which puts the leap day last. The calendar repeats every 400 years.
    const ERA_DAYS: i64 = 146_097;
    let since_year_0 = days + 719_468;
    let day_of_era = since_year_0.rem_euclid(ERA_DAYS) as u32;
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let since_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * since_march + 2) / 5 + 1;
    let month = if since_march < 10 { since_march + 3 } else { since_march - 9 };
    let year = 400 * since_year_0.div_euclid(ERA_DAYS) + i64::from(year_of_era) + i64::from(month <= 2);
    if !(0..=9999).contains(&year) {
        output.push(if year < 0 { b'-' } else { b'+' });
    }
    write_padded(year.unsigned_abs(), 4, output);
    let [.., m1, m2, d1, d2] = (spread(u64::from(100 * month + day)) | ZEROS).to_le_bytes();
    output.extend_from_slice(&[b'-', m1, m2, b'-', d1, d2]);
}

#[inline]
pub fn write_time(seconds: u64, nanos: u32, output: &mut Vec<u8>) {
    write_padded(seconds / 3600, 2, output);
    let [.., m1, m2, s1, s2] = (spread(seconds / 60 % 60 * 100 + seconds % 60) | ZEROS).to_le_bytes();
    output.extend_from_slice(&[b':', m1, m2, b':', s1, s2]);
    write_fraction(nanos, output);
}

/// As few of 0, 3, 6 or 9 digits as it takes.
#[inline]
pub fn write_fraction(nanos: u32, output: &mut Vec<u8>) {
    let (fraction, width) = match nanos {
        0 => return,
        _ if nanos.is_multiple_of(1_000_000) => (nanos / 1_000_000, 3),
        _ if nanos.is_multiple_of(1000) => (nanos / 1000, 6),
        _ => (nanos, 9),
    };
    output.push(b'.');
    write_padded(u64::from(fraction), width, output);
}

/// `seconds` counts from 1970.
#[inline]
pub fn write_timestamp(seconds: i64, nanos: u32, output: &mut Vec<u8>) {
    write_date(seconds.div_euclid(DAY_SECONDS), output);
    output.push(b' ');
    write_time(seconds.rem_euclid(DAY_SECONDS) as u64, nanos, output);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut output = Vec::new();
        write(&mut output);
        String::from_utf8(output).unwrap()
    }

    proptest! {
        #[test]
        fn decimals_of_each_width_are_what_fmt_gives(number in any::<i128>(), shift in 0..128_u32, scale in 0..45_usize) {
            let number = number >> shift;
            let mut expected = format!("{}{:02$}", if number < 0 { "-" } else { "" }, number.unsigned_abs(), scale + 1);
            if scale > 0 {
                expected.insert(expected.len() - scale, '.');
            }
            let widened = [[if number < 0 { 0xff } else { 0 }; 16], number.to_be_bytes()].concat();
            for units in [&widened[..], &widened[16..]] {
                prop_assert_eq!(&written(|output| write_wide_decimal(units, scale, output)), &expected);
            }
        }

        #[test]
        fn timestamps_are_what_jiff_gives(seconds in -62_167_219_200..253_402_200_000_i64) {
            let expected = jiff::Timestamp::from_second(seconds).unwrap().strftime("%Y-%m-%d %H:%M:%S").to_string();
            prop_assert_eq!(written(|output| write_timestamp(seconds, 0, output)), expected);
        }
    }

    #[test]
    fn both_halves_of_eight_digits_are_right_for_every_value() {
        for number in (0..10_000).map(|half| half * 10_001) {
            assert_eq!(written(|output| write_padded(number, 1, output)), number.to_string());
        }
    }
}
