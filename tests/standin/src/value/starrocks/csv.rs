//! A CSV field, as StarRocks converts it while reading.

use super::{cast, integer_through_double, is_too_long, number};
use crate::release::Release;
use crate::value::{Type, binary, decimal, json, split_outside, trim_blanks, truth};

#[derive(Clone, Copy)]
pub(crate) struct CsvConverter {
    pub release: Release,
    pub checks_lengths: bool,
    pub is_strict: bool,
}

impl CsvConverter {
    /// A column that it cannot read fails the whole request.
    pub fn can_read(release: Release, kind: &Type) -> bool {
        !kind.contains(&|kind| match kind {
            Type::Struct(_) | Type::Decimal { precision: 39.., .. } => true,
            Type::Map(..) => release.starrocks_before(3, 1),
            _ => false,
        })
    }

    /// `None` for a bad value.
    pub fn convert(self, kind: &Type, text: &str) -> Option<String> {
        let (release, trimmed) = (self.release, trim_blanks(text));
        let value = match *kind {
            Type::Integer { bits: bits @ ..64 } => {
                cast(kind, text, release).or_else(|| integer_through_double(trimmed, bits, release))
            }
            Type::Integer { .. } => cast(kind, text, release).or_else(|| self.integer_through_decimal(trimmed)),
            Type::Decimal { precision, scale } => number(trimmed, release)?
                .cut_to(precision)
                .rounded(scale)
                .filter(|text| decimal::is_in_range(text, precision, scale)),
            // It is read as a double and then narrowed, so overflow gives infinity.
            Type::Float => cast(kind, text, release)
                .or_else(|| Some(cast(&Type::Double, text, release)?.parse::<f32>().ok()?.to_string())),
            Type::Boolean => {
                cast(kind, text, release).or_else(|| number(trimmed, release).map(|number| truth(!number.is_zero())))
            }
            Type::Binary(_) if release.starrocks_before(3, 2) => Some(binary::to_hex(&binary::from_hex(trimmed)?)),
            Type::Binary(_) => Some(binary::to_hex(&binary::from_base64(text).unwrap_or(text.into()))),
            Type::Array(ref element) => self.array(element, text),
            Type::Map(ref key, ref value) => self.map(key, value, text),
            _ => cast(kind, text, release),
        };
        value.filter(|value| !self.checks_lengths || !is_too_long(kind, value))
    }

    /// Rounded to nine places, cut to a whole number, and wrapped into 64 bits.
    fn integer_through_decimal(self, text: &str) -> Option<String> {
        let number = number(text, self.release).filter(|_| text.contains(['.', 'e', 'E']))?;
        let whole: i128 = number.rounded(9).filter(|_| number.fits(38, 9))?.split('.').next()?.parse().ok()?;
        Some((whole as i64).to_string())
    }

    fn array(self, element: &Type, text: &str) -> Option<String> {
        let parts = items(text, "[]")?.into_iter().map(|item| Some(json::part(element, self.element(element, item)?)));
        parts.collect::<Option<Vec<_>>>().map(json::array)
    }

    fn map(self, key_kind: &Type, value_kind: &Type, text: &str) -> Option<String> {
        let or_null = |kind, text| self.element(kind, text).or((!self.is_strict).then_some(None));
        // Square brackets are not tracked here, so an array of two elements is cut in half.
        let entries = items(text, "{}")?.into_iter().map(|item| {
            let key = split_outside(item, ':', "\"", "{}")[0];
            let value = or_null(value_kind, item.get(key.len() + 1..)?)?;
            Some((or_null(key_kind, key)?, json::part(value_kind, value)))
        });
        Some(json::map(entries.collect::<Option<_>>()?, true))
    }

    /// `None` for a bad element and `Some(None)` for NULL. No blank may come before a quote.
    fn element(self, kind: &Type, text: &str) -> Option<Option<String>> {
        if text == "null" {
            return Some(None);
        }
        if kind.is_numeric() || kind.is_nested() {
            return self.convert(kind, text).map(Some);
        }
        let inner = text.strip_prefix('"')?.strip_suffix('"')?;
        let has_lone_quote = inner.replace("\"\"", "").contains('"');
        self.convert(kind, &inner.replace("\"\"", "\"")).filter(|_| !has_lone_quote).map(Some)
    }
}

fn items<'a>(text: &'a str, brackets: &str) -> Option<Vec<&'a str>> {
    let inner = text.strip_prefix(&brackets[..1])?.strip_suffix(&brackets[1..])?;
    Some(if inner.is_empty() { Vec::new() } else { split_outside(inner, ',', "\"", brackets) })
}
