//! A JSON value, as StarRocks converts it while reading.

use super::{DOCUMENTS, cast, integer_through_double, is_too_long};
use crate::release::Release;
use crate::value::{Type, json, trim_blanks, truth};
use serde_json::value::RawValue;

#[derive(Clone, Copy)]
pub(crate) struct JsonConverter {
    pub release: Release,
    pub checks_lengths: bool,
}

impl JsonConverter {
    /// `None` for a bad value, and for `null`.
    pub fn convert(self, kind: &Type, node: &RawValue) -> Option<String> {
        let (release, first) = (self.release, node.get().as_bytes()[0]);
        let value = match (kind, first) {
            (_, b'n') => None,
            (Type::Json, _) => DOCUMENTS.store(node),
            (Type::Array(element), _) => {
                let parts = json::elements(node)?.into_iter().map(|node| self.part(element, node));
                parts.collect::<Option<Vec<_>>>().map(json::array)
            }
            (Type::Map(..) | Type::Struct(_), _) if release.version < (3, 2, 9) => None,
            (Type::Map(key_kind, value_kind), _) => {
                let entries = json::members(node)?
                    .into_iter()
                    .map(|(key, value)| Some((cast(key_kind, &key, release), self.part(value_kind, value)?)));
                Some(json::map(entries.collect::<Option<_>>()?, true))
            }
            (Type::Struct(fields), b'{') => {
                let members = fields.iter().map(|(name, kind)| {
                    let value = json::member(node, name).and_then(|value| self.convert(kind, value));
                    (name.clone(), json::part(kind, value))
                });
                Some(json::object(members))
            }
            (Type::Struct(_), _) => None,
            (Type::Integer { bits: ..128 } | Type::Float | Type::Double, b't' | b'f') => None,
            (Type::Integer { bits: bits @ ..128 }, _) => {
                let text = json::text(node)?;
                cast(kind, &text, release).or_else(|| integer_through_double(trim_blanks(&text), *bits, release))
            }
            (Type::Boolean, b'-' | b'0'..=b'9') => Some(truth(node.get().parse::<f64>().ok()? != 0.0)),
            (_, b'[' | b'{') => cast(kind, &json::minified(node), release),
            _ => cast(kind, &json::text(node)?, release),
        };
        value.filter(|value| !self.checks_lengths || !is_too_long(kind, value))
    }

    /// A bad element is NULL. Up to 3.1, one of a type that the reader parses itself spoils the whole value.
    fn part(self, kind: &Type, node: &RawValue) -> Option<String> {
        let value = self.convert(kind, node);
        let is_cast_later = matches!(
            kind,
            Type::Date | Type::DateTime { .. } | Type::Decimal { .. } | Type::Boolean | Type::Integer { bits: 128 }
        );
        let spoils = value.is_none() && node.get() != "null" && self.release.starrocks_before(3, 2) && !is_cast_later;
        (!spoils).then(|| json::part(kind, value))
    }
}
