//! Paths into JSON, as `jsonpaths`, `json_root` and `--column` write them.

use std::fmt;

use crate::value::json::{self, after, before, skip_blanks, skip_string, skip_value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JsonPath(pub Vec<Step>);

impl JsonPath {
    /// Reads `$.user.tags[0]`, `$."a.b"` or `$['a']`; the `$.` is optional. `None` for more than one value, as in `$.a[*]`.
    pub fn parse(text: &str) -> Option<JsonPath> {
        let text = text.trim();
        let dotted = text.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        let dotted = dotted.map_or_else(|| format!(".{text}"), str::to_owned);
        let (mut rest, mut steps) = (dotted.as_str(), Vec::new());
        while !matches!(rest, "" | ".") {
            let quoted = [(".\"", "\""), ("['", "']"), ("[\"", "\"]")];
            let quoted = quoted.iter().find_map(|(opening, closing)| rest.strip_prefix(opening)?.split_once(closing));
            let (step, after_step) = match (quoted, rest.strip_prefix(".").unwrap_or(rest)) {
                (Some((key, after_key)), _) => (Step::Key(key.to_owned()), after_key),
                (None, bracketed) if bracketed.starts_with('[') => {
                    let (index, after_index) = bracketed[1..].split_once(']')?;
                    (Step::Index(index.parse().ok()?), after_index)
                }
                (None, bare) => {
                    let (key, after_key) = bare.split_at(bare.find(['.', '[']).unwrap_or(bare.len()));
                    (
                        Step::Key(Some(key).filter(|key| !matches!(*key, "" | "*") && !key.contains('\\'))?.to_owned()),
                        after_key,
                    )
                }
            };
            steps.push(step);
            rest = after_step;
        }
        Some(JsonPath(steps))
    }

    /// The paths of a `jsonpaths` header, if all of them can be followed here.
    pub fn parse_list(header: &str) -> Option<Vec<JsonPath>> {
        serde_json::from_str::<Vec<String>>(header).ok()?.iter().map(|path| JsonPath::parse(path)).collect()
    }

    /// The text from the value at this path onwards. The value need not be whole.
    pub fn enter<'d>(&self, document: &'d [u8]) -> Option<&'d [u8]> {
        self.0.iter().try_fold(document, |text, step| match step {
            Step::Index(index) => (0..*index).try_fold(after(b'[', text)?, |rest, _| after(b',', skip_value(rest)?)),
            Step::Key(wanted) => {
                let mut member = after(b'{', text)?;
                loop {
                    let after_key = skip_string(member)?;
                    let value = after(b':', after_key)?;
                    if is_key(before(member, after_key), wanted) {
                        return Some(value);
                    }
                    member = after(b',', skip_value(value)?)?;
                }
            }
        })
    }

    /// What follows the document, given what follows the value at this path. `None` if it is broken, or has
    /// a key of the path again.
    pub fn leave<'d>(&self, after_value: &'d [u8]) -> Option<&'d [u8]> {
        self.0.iter().rev().try_fold(after_value, |mut rest, step| {
            let is_object = matches!(step, Step::Key(_));
            while let Some(item) = after(b',', rest) {
                rest = skip_value(match step {
                    Step::Key(own) => after(b':', skip_string(item).filter(|rest| !is_key(before(item, rest), own))?)?,
                    Step::Index(_) => item,
                })?;
            }
            skip_blanks(rest).strip_prefix(if is_object { b"}" } else { b"]" })
        })
    }

    /// The value at this path in a well-formed document.
    pub fn select<'d>(&self, document: &'d [u8]) -> Option<&'d [u8]> {
        if self.0.is_empty() {
            return Some(document);
        }
        let onwards = self.enter(document)?;
        Some(before(onwards, skip_value(onwards)?))
    }

    /// Whether a key of the path occurs again in `document`, after the value that was `selected` from it.
    pub fn is_repeated_after(&self, selected: &[u8], document: &[u8]) -> bool {
        self.leave(&document[selected.as_ptr().addr() - document.as_ptr().addr() + selected.len()..]).is_none()
    }

    /// The texts that stand before and after a value to put it at this path.
    pub fn frame(&self) -> (String, String) {
        let opening = |step: &Step| match step {
            Step::Key(key) => format!("{{{}:", serde_json::Value::from(key.as_str())),
            Step::Index(index) => format!("[{}", "null,".repeat(*index)),
        };
        let closing = |step: &Step| if matches!(step, Step::Key(_)) { '}' } else { ']' };
        (self.0.iter().map(opening).collect(), self.0.iter().rev().map(closing).collect())
    }
}

fn is_key(written: &[u8], wanted: &str) -> bool {
    json::unescape(written).is_some_and(|key| *key == *wanted.as_bytes())
}

/// As `parse` reads it back.
impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("$")?;
        self.0.iter().try_for_each(|step| match step {
            Step::Key(key) if key.contains('"') => write!(f, "['{key}']"),
            Step::Key(key) if key.contains(['.', '[', '\\', '*']) || key.is_empty() => write!(f, ".\"{key}\""),
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
