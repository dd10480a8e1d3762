//! JSON files in every layout, with the records that they hold.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::Bytes;
use super::drive::shape;
use crate::format::json::Json;
use crate::format::{Layout, Shape, Syntax};

pub const COLUMNS: [&str; 3] = ["id", "Name", "\u{e9}\"t"];
const KEYS: &[&str] = &["id", "ID", "Name", "name", "NAME", "\u{e9}\"t", "\u{c9}\"T", "other", "}", ""];
const STRING_PIECES: &[&str] =
    &["\\", "\"", "{", "}", "[", "]", ",", "|", "\n", "\0", "\u{1f600}", "moves what follows in its lane"];

#[derive(Clone, Debug)]
pub struct JsonFile {
    pub json: Json,
    pub records: Vec<Value>,
    pub data: Bytes,
}

impl JsonFile {
    pub fn shape(&self) -> Shape {
        shape(Syntax::Json(self.json.clone()), &COLUMNS)
    }
}

pub fn json_in(layout: Layout) -> Json {
    Json { layout, delimiter: b"\n".to_vec(), by_path: false, array_at_root: false, enclosed_at: None }
}

fn object(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    vec((select(KEYS), value), 0..4).prop_map(Value::from_iter)
}

fn value() -> impl Strategy<Value = Value> {
    let string = vec(select(STRING_PIECES), 0..6).prop_map(|pieces| Value::from(pieces.concat()));
    let scalar = prop_oneof![3 => string, 1 => any::<Option<i32>>().prop_map(Value::from)];
    scalar.prop_recursive(2, 6, 3, |inner| prop_oneof![vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)])
}

fn write(json: &Json, records: &[(Value, usize)], is_tidy: bool) -> Vec<u8> {
    let mut data = String::from(if json.layout == Layout::Array { "[" } else { "" });
    let delimiter = str::from_utf8(&json.delimiter).unwrap();
    for (index, (record, style)) in records.iter().enumerate() {
        let style = if is_tidy { 0 } else { *style };
        if index > 0 {
            data += &match json.layout {
                Layout::Lines => ["~", "\r~", " ~\t", "~ ~~"][style % 4].replace('~', delimiter),
                Layout::Documents if record.is_number() || record.is_null() => " ".to_owned(),
                Layout::Documents => ["\n", "", " \r\n", "\t"][style % 4].to_owned(),
                Layout::Array => [",", " ,\r\n", ",\n", "]\n[] ["][style % 4].to_owned(),
            };
        }
        let is_pretty = json.layout != Layout::Lines && style % 3 == 1;
        let written = if is_pretty { format!("{record:#}") } else { record.to_string() };
        data += &if style % 5 == 1 { written.replace('D', r"\u0044").replace('d', r"\u0064") } else { written };
    }
    data += if json.layout == Layout::Array { "\n]" } else { "" };
    data.into_bytes()
}

/// Its records are repeated until they take about `length` bytes.
pub fn json_file(length: usize) -> impl Strategy<Value = JsonFile> {
    let layout = select(&[Layout::Lines, Layout::Documents, Layout::Array][..]);
    let delimiter = select(&["\n", "\n", "\n", "\x1e", "##", "#\n"][..]);
    let records = vec((prop_oneof![8 => object(value()), 1 => value()], 0..60_usize), 0..6);
    (layout, delimiter, records, any::<[bool; 3]>()).prop_map(move |(layout, delimiter, records, choices)| {
        let [by_path, is_tidy, ends_in_line_break] = choices;
        let json = Json { delimiter: delimiter.into(), by_path, ..json_in(layout) };
        let copies = length / write(&json, &records, is_tidy).len().max(1) + 1;
        let records: Vec<_> = records.iter().cycle().take(copies * records.len()).cloned().collect();
        let mut data = write(&json, &records, is_tidy);
        data.extend(ends_in_line_break.then_some(b'\n'));
        JsonFile { json, records: records.into_iter().map(|(record, _)| record).collect(), data: Bytes(data) }
    })
}
