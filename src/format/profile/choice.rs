//! From a field's profile to a type that loses nothing, and leaves room for the next file.

use super::column::{Kind, Profile};
use super::number::{Digits, Numbers};
use crate::format::stated::DecimalMark;
use crate::schema::ColumnType;

const DIGITS_MAX: usize = 38;
/// A decimal of up to this many digits is stored in 64 bits.
const SHORT_DIGITS_MAX: usize = 18;
const SPARE_WHOLE_DIGITS: usize = 4;
const SPARE_SCALE: usize = 2;
const SCALE_MIN: usize = 4;

const TEXT: ColumnType = ColumnType::Text { bytes_max: None, is_padded: false };

/// What the input as a whole says about `1.234` and `1,234`.
#[derive(Clone, Copy, Debug)]
pub struct FileMarks {
    stated: Option<DecimalMark>,
    /// Such files often write twelve thousand as `12.000`.
    has_semicolons: bool,
    /// In such files `"1,2"` is as likely a list.
    has_commas: bool,
    shows_point: bool,
    shows_comma: bool,
}

impl FileMarks {
    /// `separators` are those of one byte between the input's fields.
    pub fn new<'a>(
        profiles: impl Iterator<Item = &'a Profile> + Clone,
        stated: Option<DecimalMark>,
        separators: &[u8],
    ) -> FileMarks {
        let numbers = profiles.filter(|profile| profile.kind == Kind::Number).map(|profile| &profile.numbers);
        FileMarks {
            stated,
            has_semicolons: separators.contains(&b';'),
            has_commas: separators.contains(&b','),
            shows_point: numbers.clone().any(|own| own.rules_out_comma && !own.rules_out_point && own.has_point),
            shows_comma: numbers.clone().any(|own| own.rules_out_point && !own.rules_out_comma && own.has_comma),
        }
    }

    /// `None` if the numbers have two readings, or none. A mark groups thousands only in a column that also has
    /// the other, since `192.168.100.200` and `101,102` need not be numbers at all.
    fn has_decimal_comma(self, numbers: &Numbers) -> Option<bool> {
        let only_comma_is_shown = self.shows_comma && !self.shows_point;
        let has_comma = match (self.stated, numbers.has_point, numbers.has_comma) {
            (Some(stated), ..) => stated == DecimalMark::Comma,
            (None, false, false) => false,
            (None, true, true) if numbers.rules_out_point || numbers.rules_out_comma => numbers.rules_out_point,
            (None, true, false) if numbers.rules_out_comma || self.shows_point => false,
            (None, true, false) if !self.shows_comma && !self.has_semicolons => false,
            (None, false, true) if !self.has_commas && (numbers.rules_out_point || only_comma_is_shown) => true,
            (None, ..) => return None,
        };
        Some(has_comma).filter(|&has| !if has { numbers.rules_out_comma } else { numbers.rules_out_point })
    }
}

#[derive(Clone, Debug)]
pub struct Choice {
    /// Text has no size yet.
    pub kind: ColumnType,
    /// It holds only if a load infers the marks or the order of days that were assumed here.
    pub depends_on_reading: bool,
    /// It holds only if a close look finds no number that a `DOUBLE` would change.
    pub needs_close_look: bool,
    /// What would give a better type than text.
    pub advice: Option<String>,
}

impl Choice {
    pub fn of(kind: ColumnType) -> Choice {
        Choice { kind, depends_on_reading: false, needs_close_look: false, advice: None }
    }
}

pub fn choose(profile: &Profile, marks: FileMarks) -> Choice {
    let text_until = |advice: String| Choice { advice: Some(advice), ..Choice::of(TEXT) };
    let numbers = &profile.numbers;
    match (profile.kind, profile.placeholder) {
        (Kind::Unseen | Kind::Text, _) => Choice::of(TEXT),
        (_, Some(word)) => text_until(format!("it holds '{word}'; if that means NULL, pass --null {word}")),
        (Kind::Boolean, _) => Choice::of(ColumnType::Boolean),
        (Kind::Document, _) => Choice::of(ColumnType::Json),
        (Kind::Date, _) => Choice {
            depends_on_reading: profile.has_local_date,
            ..Choice::of(if profile.has_time { ColumnType::DateTime { scale: Some(6) } } else { ColumnType::Date })
        },
        (Kind::Number, _) => match marks.has_decimal_comma(numbers) {
            Some(has_comma) => Choice {
                depends_on_reading: numbers.has_comma || numbers.has_other_marks || (has_comma && numbers.has_point),
                ..for_digits(numbers.digits(has_comma))
            },
            None => {
                text_until("if it holds numbers, state their decimal mark with --decimal , or --decimal .".to_owned())
            }
        },
    }
}

fn for_digits(digits: Digits) -> Choice {
    let Digits { whole, scale, .. } = digits;
    Choice::of(match whole + scale <= DIGITS_MAX {
        true if scale == 0 => ColumnType::Integer { bits: if digits.exceeds_bigint { 128 } else { 64 } },
        _ if digits.has_exponent && digits.surely_fit_double() => ColumnType::Double,
        true => {
            let roomy = (scale + SPARE_SCALE).max(SCALE_MIN);
            let scale = roomy.min(DIGITS_MAX.saturating_sub(whole + SPARE_WHOLE_DIGITS)).max(scale);
            let precision =
                if whole + SPARE_WHOLE_DIGITS + scale <= SHORT_DIGITS_MAX { SHORT_DIGITS_MAX } else { DIGITS_MAX };
            ColumnType::Decimal { precision: precision as u32, scale: scale as u32 }
        }
        // A long run of digits is an id, not a measure.
        false if digits.changes_as_double || (scale == 0 && !digits.has_exponent) => TEXT,
        false => return Choice { needs_close_look: true, ..Choice::of(ColumnType::Double) },
    })
}
