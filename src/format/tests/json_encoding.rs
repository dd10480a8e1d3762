//! The JSON encoder against `serde_json`.

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::drive::{send, shape, split, thorough};
use super::json_files::{COLUMNS, JsonFile, json_file, json_in};
use super::{FEW, MANY, check, damage};
use crate::format::error::FormatErrorKind;
use crate::format::json::Json;
use crate::format::{BLOCK_BYTES, Checks, Layout, Syntax};
use crate::value::json::DEPTH_MAX;

/// The value of each column, from the key spelled as it is or else from the only one in another case.
fn meant_values(record: &Value) -> Option<[Option<&Value>; 3]> {
    let object = record.as_object()?;
    let in_any_case = |name: &str| object.iter().find(|(key, _)| key.to_lowercase() == name.to_lowercase());
    let values = COLUMNS.map(|name| object.get(name).or(in_any_case(name).map(|(_, value)| value)));
    let is_repeated = |name: &str| {
        object.keys().take_while(|key| *key != name).filter(|key| key.to_lowercase() == name.to_lowercase()).count() > 1
    };
    (values.iter().any(Option::is_some) && !COLUMNS.into_iter().any(is_repeated)).then_some(values)
}

/// An object's members in order, since the servers take the first of equal keys.
struct Members(Vec<(String, Value)>);

impl<'de> serde::de::Visitor<'de> for Members {
    type Value = Members;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut object: A) -> Result<Members, A::Error> {
        while let Some(member) = object.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn assert_arrives_intact(file: JsonFile) {
    let sent = send(&file.shape(), &file.data.0, thorough());
    assert_eq!(sent.stop, None);
    let loads = |record: &&Value| if file.json.by_path { record.is_object() } else { meant_values(record).is_some() };
    let expected: Vec<_> = file.records.iter().filter(loads).collect();
    assert_eq!((sent.lines().len(), sent.rejected.len()), (expected.len(), file.records.len() - expected.len()));
    for (line, record) in sent.lines().into_iter().zip(expected) {
        if file.json.by_path {
            assert_eq!(&serde_json::from_slice::<Value>(line).unwrap(), record);
            continue;
        }
        let members = serde::Deserializer::deserialize_map(&mut Deserializer::from_slice(line), Members(Vec::new()));
        let members = members.unwrap().0;
        let stored = COLUMNS.map(|name| members.iter().find(|(key, _)| key == name).map(|(_, value)| value));
        assert_eq!(Some(stored), meant_values(record));
    }
}

#[test]
fn records_arrive_intact() {
    check(MANY, json_file(0), assert_arrives_intact);
}

#[test]
fn records_arrive_intact_across_blocks() {
    check(FEW / 2.0, json_file(BLOCK_BYTES + 5000), assert_arrives_intact);
}

/// Whether each record is a well-formed object; `None` if the records cannot be told apart.
fn parse(json: &Json, data: &str) -> Option<Vec<bool>> {
    let is_object = |text: &str| text.starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok();
    let records: Vec<&str> = match json.layout {
        Layout::Lines => split(data.as_bytes(), &json.delimiter)
            .into_iter()
            .map(|line| str::from_utf8(line).unwrap().trim_matches([' ', '\t', '\r', '\n']))
            .filter(|line| !line.is_empty())
            .collect(),
        Layout::Documents => Deserializer::from_str(data)
            .into_iter()
            .map(|value| value.ok().map(RawValue::get))
            .collect::<Option<_>>()?,
        Layout::Array => {
            let arrays: Result<Vec<Vec<&RawValue>>, _> = Deserializer::from_str(data).into_iter().collect();
            arrays.ok()?.into_iter().flatten().map(RawValue::get).collect()
        }
    };
    Some(records.into_iter().map(is_object).collect())
}

#[test]
fn damage_is_found_wherever_the_parser_finds_it() {
    check(MANY, (json_file(0), damage()), |(mut file, damage)| {
        file.json.by_path = true;
        let data = String::from_utf8_lossy(&damage.done_to(file.data.0.clone()).0).into_owned();
        let sent = send(&file.shape(), data.as_bytes(), thorough());
        let found = sent.stop.is_none().then(|| (sent.lines().len(), sent.rejected.len()));
        let count = |records: &[bool], wanted: bool| records.iter().filter(|&&is_good| is_good == wanted).count();
        let expected = parse(&file.json, &data).map(|records| (count(&records, true), count(&records, false)));
        assert_eq!(found, expected, "{data}");
    });
}

#[test]
fn lines_that_need_no_change_go_as_they_lie() {
    let shape = shape(Syntax::Json(json_in(Layout::Lines)), &COLUMNS);
    assert!(send(&shape, b"{\"id\":1}\n{\"Name\":\"a\"}\n", thorough()).is_verbatim);
}

#[test]
fn deep_nesting_is_set_aside() {
    let depth = 100 * DEPTH_MAX;
    let data = format!("[{{\"id\":{}{}}},{{\"id\":1}}]", "[".repeat(depth), "]".repeat(depth));
    let sent = send(&shape(Syntax::Json(json_in(Layout::Array)), &COLUMNS), data.as_bytes(), thorough());
    assert_eq!((&sent.rejected[0].kind, &sent.body[..]), (&FormatErrorKind::TooDeep, &b"{\"id\":1}\n"[..]));
}

#[test]
fn an_unchecked_invalid_byte_does_not_hide_keys_that_are_not_ascii() {
    let shape = shape(Syntax::Json(json_in(Layout::Lines)), &["\u{e9}"]);
    let data = b"{\"\xc3\xa9\":\"\xff\"}\n";
    assert_eq!(send(&shape, data, Checks { utf8: false, ..thorough() }).body, data);
}
