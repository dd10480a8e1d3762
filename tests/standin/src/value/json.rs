//! JSON taken apart without losing a digit or the order of keys, and put together compactly.

use super::Type;
use super::decimal::Decimal;
use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Number, Value};

const DEPTH_MAX: usize = 512;

pub(crate) fn parse(text: &str) -> Option<&RawValue> {
    serde_json::from_str(text).ok()
}

/// An object's members in order, duplicates included, with nested values kept as text.
pub(crate) fn members(node: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    struct InOrder;
    impl<'a> Visitor<'a> for InOrder {
        type Value = Vec<(String, &'a RawValue)>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    node.get().starts_with('{').then(|| Deserializer::from_str(node.get()).deserialize_map(InOrder).ok())?
}

/// The first member of this name.
pub(crate) fn member<'a>(node: &'a RawValue, key: &str) -> Option<&'a RawValue> {
    members(node)?.into_iter().find(|(name, _)| name == key).map(|(_, value)| value)
}

pub(crate) fn elements(node: &RawValue) -> Option<Vec<&RawValue>> {
    node.get().starts_with('[').then(|| serde_json::from_str(node.get()).ok())?
}

/// A string's content, `1` or `0` for a boolean, and anything else as written. `None` for `null`,
/// and for a string with half a surrogate pair.
pub(crate) fn text(node: &RawValue) -> Option<String> {
    match node.get() {
        "null" => None,
        "true" => Some("1".to_owned()),
        "false" => Some("0".to_owned()),
        text if text.starts_with('"') => serde_json::from_str(text).ok(),
        text => Some(text.to_owned()),
    }
}

pub(crate) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Drops the blanks between tokens, and changes nothing else.
pub(super) fn minified(node: &RawValue) -> String {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let is_kept = |c: &char| {
        is_in_string ^= *c == '"' && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped;
        is_in_string || !c.is_ascii_whitespace()
    };
    node.get().chars().filter(is_kept).collect()
}

/// A stored value as part of a nested one.
pub(super) fn part(kind: &Type, value: Option<String>) -> String {
    match value {
        None => "null".to_owned(),
        Some(text) if kind.is_stored_as_json() => text,
        // NaN and the infinities are no JSON numbers.
        Some(text) if kind.is_numeric() && text.ends_with(|c: char| c.is_ascii_digit()) => text,
        Some(text) => quoted(&text),
    }
}

pub(crate) fn array(parts: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", parts.into_iter().collect::<Vec<_>>().join(","))
}

pub(super) fn object(members: impl IntoIterator<Item = (String, String)>) -> String {
    let members: Vec<_> = members.into_iter().map(|(key, part)| format!("{}:{part}", quoted(&key))).collect();
    format!("{{{}}}", members.join(","))
}

/// A MAP, in which a NULL key shows as `"null"`.
pub(super) fn map(entries: Vec<(Option<String>, String)>, drops_repeats: bool) -> String {
    let is_last = |at: usize| entries[at + 1..].iter().all(|(key, _)| *key != entries[at].0);
    let kept = (0..entries.len()).filter(|at| !drops_repeats || is_last(*at)).map(|at| entries[at].clone());
    object(kept.map(|(key, part)| (key.unwrap_or("null".to_owned()), part)))
}

/// What a column of JSON documents keeps.
#[derive(Clone, Copy)]
pub(super) struct Storage {
    /// Else an integer beyond 64 bits becomes a double.
    pub has_large_integers: bool,
    /// Else every fraction becomes a double.
    pub has_decimals: bool,
    pub drops_null_members: bool,
}

impl Storage {
    pub fn store(self, node: &RawValue) -> Option<String> {
        self.store_at(node, 0)
    }

    fn store_at(self, node: &RawValue, depth: usize) -> Option<String> {
        let inner = |node| self.store_at(node, depth + 1);
        match node.get().as_bytes()[0] {
            _ if depth > DEPTH_MAX => None,
            b'[' => elements(node)?.into_iter().map(inner).collect::<Option<Vec<_>>>().map(array),
            b'{' => {
                let mut members = members(node)?;
                members.retain(|(_, value)| !self.drops_null_members || value.get() != "null");
                members
                    .into_iter()
                    .map(|(key, value)| Some((key, inner(value)?)))
                    .collect::<Option<Vec<_>>>()
                    .map(object)
            }
            b'"' => text(node).map(|text| quoted(&text)),
            b't' | b'f' | b'n' => Some(node.get().to_owned()),
            _ => self.number(node.get()),
        }
    }

    fn number(self, text: &str) -> Option<String> {
        let range = i128::from(i64::MIN)..=i128::from(u64::MAX);
        if let Some(whole) = text.parse().ok().filter(|whole| self.has_large_integers || range.contains(whole)) {
            return Some(whole.to_string());
        }
        let double = Number::from_f64(text.parse().ok()?)?.to_string();
        let is_exact = Decimal::parse(text)?.has_same_value(&Decimal::parse(&double)?);
        Some(if self.has_decimals && !is_exact { text.to_owned() } else { double })
    }
}
