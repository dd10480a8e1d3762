//! What the values of a column without parts mean, and their text.

use std::io::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::data_type::Int96;
use parquet::schema::types::ColumnDescriptor;

use super::digits::{self, write_padded};
use crate::bits::append;
use crate::schema::ColumnType;

/// Far more than any writer has. Writing out a number takes time by the square of its width.
const DECIMAL_DIGITS_MAX: u32 = 1000;
const DECIMAL_BYTES_MAX: usize = 512;
const SECOND_NANOS: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Boolean,
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Decimal {
        precision: u32,
        scale: u32,
    },
    Float16,
    Float,
    Double,
    Date,
    /// It counts the last of `scale` digits after the seconds.
    Time {
        scale: u32,
    },
    Timestamp {
        scale: u32,
        is_utc: bool,
    },
    Interval,
    Uuid,
    Text,
    Json,
    Binary,
}

/// The choices of spelling that depend on where a value goes. The default suits text and JSON.
#[derive(Clone, Debug, Default)]
pub struct Style {
    /// `1` and `0`, which a column of numbers takes too.
    pub has_numeric_booleans: bool,
    /// The shortest digits of a 32-bit float are another number when they are read as 64 bits.
    pub widens_floats: bool,
    /// Beyond 2^53, the shortest digits of a float are not those of the whole number that it is.
    pub has_exact_whole_floats: bool,
    /// Instants are written as the clocks there show them, rather than in UTC with a `Z`.
    pub zone: Option<TimeZone>,
    /// Except in an hour that occurs twice there, which is left for the column's rule to judge.
    pub avoids_repeated_hours: bool,
}

impl Scalar {
    /// `None` for a decimal of absurd size.
    pub fn of(column: &ColumnDescriptor) -> Option<Scalar> {
        use ConvertedType as Old;
        let scale_of = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 3,
            TimeUnit::MICROS => 6,
            TimeUnit::NANOS => 9,
        };
        let integer = |bits, is_signed| Scalar::Integer { bits, is_signed };
        // The decoder fills in the older annotation wherever one says the same as the newer.
        Some(match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Time(time)), ..) => Scalar::Time { scale: scale_of(&time.unit) },
            (Some(LogicalType::Timestamp(time)), ..) => {
                Scalar::Timestamp { scale: scale_of(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Uuid), ..) => Scalar::Uuid,
            (Some(LogicalType::Float16), ..) => Scalar::Float16,
            (_, Old::UTF8 | Old::ENUM, _) => Scalar::Text,
            (_, Old::JSON, _) => Scalar::Json,
            (_, Old::DECIMAL, _) => {
                let size = |size: i32| u32::try_from(size).ok().filter(|&size| size <= DECIMAL_DIGITS_MAX);
                Scalar::Decimal { precision: size(column.type_precision())?, scale: size(column.type_scale())? }
            }
            (_, Old::DATE, _) => Scalar::Date,
            (_, Old::TIME_MILLIS, _) => Scalar::Time { scale: 3 },
            (_, Old::TIME_MICROS, _) => Scalar::Time { scale: 6 },
            (_, Old::TIMESTAMP_MILLIS, _) => Scalar::Timestamp { scale: 3, is_utc: true },
            (_, Old::TIMESTAMP_MICROS, _) => Scalar::Timestamp { scale: 6, is_utc: true },
            (_, Old::INTERVAL, _) => Scalar::Interval,
            (_, Old::INT_8, _) => integer(8, true),
            (_, Old::INT_16, _) => integer(16, true),
            (_, Old::UINT_8, _) => integer(8, false),
            (_, Old::UINT_16, _) => integer(16, false),
            (_, Old::UINT_32, _) => integer(32, false),
            (_, Old::UINT_64, _) => integer(64, false),
            (.., Physical::BOOLEAN) => Scalar::Boolean,
            (.., Physical::INT32) => integer(32, true),
            (.., Physical::INT64) => integer(64, true),
            (.., Physical::INT96) => Scalar::Timestamp { scale: 9, is_utc: true },
            (.., Physical::FLOAT) => Scalar::Float,
            (.., Physical::DOUBLE) => Scalar::Double,
            (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Scalar::Binary,
        })
    }

    /// No server keeps nanoseconds, and few files that could hold them do. A value that does is refused when it is met.
    pub fn column_type(self) -> ColumnType {
        let text = |bytes_max| ColumnType::Text { bytes_max, is_padded: false };
        match self {
            Scalar::Boolean => ColumnType::Boolean,
            Scalar::Integer { bits, is_signed } => {
                ColumnType::Integer { bits: if is_signed { bits } else { 2 * bits } }
            }
            Scalar::Decimal { precision: precision @ ..=38, scale } => ColumnType::Decimal { precision, scale },
            Scalar::Decimal { precision, .. } => text(Some(precision + "-0.".len() as u32)),
            Scalar::Float16 | Scalar::Float => ColumnType::Float,
            Scalar::Double => ColumnType::Double,
            Scalar::Date => ColumnType::Date,
            Scalar::Timestamp { scale, .. } => ColumnType::DateTime { scale: Some(scale.min(6)) },
            Scalar::Time { .. } | Scalar::Interval | Scalar::Uuid => text(Some(36)),
            Scalar::Text => text(None),
            Scalar::Json => ColumnType::Json,
            Scalar::Binary => ColumnType::Binary { bytes_max: None },
        }
    }

    pub fn is_number(self) -> bool {
        use Scalar::*;
        matches!(self, Integer { .. } | Decimal { .. } | Float16 | Float | Double)
    }

    /// The usual length of its text. `None` if the bytes in the file are the text.
    pub fn text_bytes(self) -> Option<u64> {
        Some(match self {
            Scalar::Boolean => 5,
            Scalar::Integer { bits, .. } => u64::from(bits / 8 + 3),
            Scalar::Decimal { precision, scale } => u64::from(precision.min(scale + 6) + 1),
            Scalar::Float16 | Scalar::Float | Scalar::Date => 10,
            Scalar::Double | Scalar::Time { .. } | Scalar::Interval => 18,
            Scalar::Timestamp { .. } => 26,
            Scalar::Uuid => 36,
            Scalar::Text | Scalar::Json | Scalar::Binary => return None,
        })
    }

    #[inline(always)]
    pub fn write_int32(self, value: i32, style: &Style, output: &mut Vec<u8>) {
        match self {
            Scalar::Integer { is_signed: false, .. } => write_padded(u64::from(value.cast_unsigned()), 1, output),
            _ => self.write_int64(i64::from(value), style, output),
        }
    }

    #[inline(always)]
    pub fn write_int64(self, value: i64, style: &Style, output: &mut Vec<u8>) {
        match self {
            Scalar::Integer { is_signed: false, .. } => write_padded(value.cast_unsigned(), 1, output),
            Scalar::Decimal { scale, .. } => digits::write_decimal(value, scale as usize, output),
            Scalar::Date => digits::write_date(value, output),
            Scalar::Time { scale } => {
                output.extend((value < 0).then_some(b'-'));
                let (seconds, nanos) = split_seconds(value.saturating_abs(), scale);
                digits::write_time(seconds.cast_unsigned(), nanos, output);
            }
            Scalar::Timestamp { scale, is_utc } => match (split_seconds(value, scale), is_utc) {
                ((seconds, nanos), true) => style.write_instant(seconds, nanos, output),
                ((seconds, nanos), false) => digits::write_timestamp(seconds, nanos, output),
            },
            _ => digits::write_integer(value, output),
        }
    }

    /// Says whether the value's length suits the type.
    #[inline(always)]
    pub fn write_bytes(self, value: &[u8], style: &Style, output: &mut Vec<u8>) -> bool {
        match (self, value.len()) {
            (Scalar::Text | Scalar::Json | Scalar::Binary, _) => append(output, value),
            (Scalar::Decimal { scale, .. }, 1..=DECIMAL_BYTES_MAX) => {
                digits::write_wide_decimal(value, scale as usize, output);
            }
            (Scalar::Float16, 2) => style.write_float(from_float16(u16::from_le_bytes([value[0], value[1]])), output),
            (Scalar::Uuid, 16) => write_uuid(value, output),
            (Scalar::Interval, 12) => write_interval(value, output),
            _ => return false,
        }
        true
    }
}

/// The whole seconds, and the nanoseconds after them.
#[inline(always)]
fn split_seconds(count: i64, scale: u32) -> (i64, u32) {
    let split = |per_second: i64| {
        (count.div_euclid(per_second), (count.rem_euclid(per_second) * (SECOND_NANOS / per_second)) as u32)
    };
    match scale {
        3 => split(1000),
        6 => split(1_000_000),
        _ => split(SECOND_NANOS),
    }
}

fn from_float16(bits: u16) -> f32 {
    let fraction = f32::from(bits & 0x3ff);
    let power_of_two = |exponent: u16| (1_u32 << exponent) as f32;
    let magnitude = match bits >> 10 & 0x1f {
        0 => fraction / power_of_two(24),
        0x1f if fraction == 0.0 => f32::INFINITY,
        0x1f => f32::NAN,
        exponent => (1024.0 + fraction) * power_of_two(exponent) / power_of_two(25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

fn write_uuid(value: &[u8], output: &mut Vec<u8>) {
    for (index, byte) in value.iter().enumerate() {
        output.extend(matches!(index, 4 | 6 | 8 | 10).then_some(b'-'));
        output.extend([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
}

/// As ISO 8601 has it, which keeps months, days and seconds apart too: `P14M3DT0.500S`.
fn write_interval(value: &[u8], output: &mut Vec<u8>) {
    let [months, days, millis] = [0, 1, 2].map(|index| u32::from_le_bytes(value.as_chunks().0[index]));
    let _ = write!(output, "P{months}M{days}DT{}", millis / 1000);
    digits::write_fraction(millis % 1000 * 1_000_000, output);
    output.push(b'S');
}

impl Style {
    pub fn write_boolean(&self, value: bool, output: &mut Vec<u8>) {
        match self.has_numeric_booleans {
            true => output.push(b'0' + u8::from(value)),
            false => append(output, if value { b"true" } else { b"false" }),
        }
    }

    pub fn write_float(&self, value: f32, output: &mut Vec<u8>) {
        match self.widens_floats || !value.is_finite() {
            true => self.write_double(f64::from(value), output),
            false => drop(serde_json::to_writer(output, &value)),
        }
    }

    pub fn write_double(&self, value: f64, output: &mut Vec<u8>) {
        match value {
            f64::INFINITY => append(output, b"Infinity"),
            f64::NEG_INFINITY => append(output, b"-Infinity"),
            _ if value.is_nan() => append(output, b"NaN"),
            _ if self.has_exact_whole_floats && value.fract() == 0.0 && value.abs() < 1e39 => {
                match value.abs() < i64::MAX as f64 {
                    true => digits::write_integer(value as i64, output),
                    false => drop(write!(output, "{value:.0}")),
                }
            }
            _ => drop(serde_json::to_writer(output, &value)),
        }
    }

    /// Nanoseconds of the day, and then the Julian day.
    pub fn write_int96(&self, value: &Int96, output: &mut Vec<u8>) {
        const JULIAN_DAY_OF_1970: i64 = 2_440_588;
        const DAY_MICROS: i64 = 86_400_000_000;
        let &[low, high, day] = value.data() else { unreachable!("96 bits are three words") };
        let nanos = i64::from(high) << 32 | i64::from(low);
        // Spark's own sum wraps around for its last years, so only wrapping back gives what it meant.
        let micros = (i64::from(day.cast_signed()) - JULIAN_DAY_OF_1970).wrapping_mul(DAY_MICROS);
        let (seconds, fraction) = split_seconds(micros.wrapping_add(nanos.div_euclid(1000)), 6);
        self.write_instant(seconds, fraction + nanos.rem_euclid(1000) as u32, output);
    }

    fn write_instant(&self, seconds: i64, nanos: u32, output: &mut Vec<u8>) {
        let offset = self.zone.as_ref().and_then(|zone| {
            let instant = Timestamp::from_second(seconds).ok()?;
            let offset = zone.to_offset(instant);
            let is_repeated = || zone.to_ambiguous_timestamp(offset.to_datetime(instant)).is_ambiguous();
            (!self.avoids_repeated_hours || !is_repeated()).then_some(offset)
        });
        digits::write_timestamp(seconds + offset.map_or(0, |offset| i64::from(offset.seconds())), nanos, output);
        output.extend(offset.is_none().then_some(b'Z'));
    }
}
