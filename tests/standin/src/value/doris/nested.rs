//! Doris's text for ARRAY, MAP and STRUCT, which looks like JSON and is not read as JSON.

use crate::value::{Caster, Type, json, split_outside, trim_blanks};

const QUOTES: &str = "\"'";
const BRACKETS: &str = "[]{}";

pub(super) fn cast(kind: &Type, text: &str, caster: &Caster) -> Option<String> {
    let part = |kind: &Type, text: &str| json::part(kind, element(kind, text, caster));
    match kind {
        Type::Array(element) => Some(json::array(items(text, '[', ']')?.into_iter().map(|item| part(element, item)))),
        Type::Map(key_kind, value_kind) => {
            let entries = items(text, '{', '}')?
                .into_iter()
                .map(|item| pair(item).map(|(key, value)| (element(key_kind, key, caster), part(value_kind, value))));
            Some(json::map(entries.collect::<Option<_>>()?, caster.release.doris_since(4, 0)))
        }
        Type::Struct(fields) => {
            let items = items(text, '{', '}').filter(|items| items.len() == fields.len())?;
            let is_named = pair(items.first()?).is_some();
            let members = fields.iter().zip(items).map(|((name, kind), item)| {
                let value = if is_named { pair(item).filter(|(key, _)| unquoted(key) == name)?.1 } else { item };
                Some((name.clone(), part(kind, value)))
            });
            members.collect::<Option<Vec<_>>>().map(json::object)
        }
        _ => None,
    }
}

fn items(text: &str, open: char, close: char) -> Option<Vec<&str>> {
    let inner = trim_blanks(text.strip_prefix(open)?.strip_suffix(close)?);
    Some(if inner.is_empty() { Vec::new() } else { split_outside(inner, ',', QUOTES, BRACKETS) })
}

fn pair(item: &str) -> Option<(&str, &str)> {
    let key = split_outside(item, ':', QUOTES, BRACKETS)[0];
    Some((key, item.get(key.len() + 1..)?))
}

fn unquoted(text: &str) -> &str {
    let text = trim_blanks(text);
    QUOTES.chars().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// An element that cannot be cast is NULL, even in strict mode.
fn element(kind: &Type, text: &str, caster: &Caster) -> Option<String> {
    if trim_blanks(text) == "null" {
        return None;
    }
    if !kind.is_text() || caster.release.doris_before(2, 1) {
        return super::cast(kind, unquoted(text), caster);
    }
    // The trap: a backslash is dropped and the escape is not decoded, so `\n` becomes `n`.
    let mut characters = unquoted(text).chars();
    let plain: String =
        std::iter::from_fn(|| characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) }))
            .collect();
    super::cast(kind, &plain, caster)
}
