//! The JSON readers of both servers.

use super::{BYTE_ORDER_MARK, Field, Record, take_until};
use crate::value::json::{elements, member, members};
use serde_json::Deserializer;
use serde_json::value::RawValue;
use std::collections::HashMap;

/// The JSON headers of a load, decoded.
#[derive(Clone, Debug, Default)]
pub(crate) struct JsonOptions {
    /// Doris only: the delimiter, if the body is read line by line.
    pub line_delimiter: Option<Vec<u8>>,
    pub strip_outer_array: bool,
    pub root: Option<Path>,
    pub paths: Option<Vec<Path>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Path(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Index(usize),
}

impl Path {
    pub fn parse(text: &str) -> Option<Path> {
        let mut rest = text.strip_prefix('$')?;
        let mut steps = Vec::new();
        while !matches!(rest, "" | ".") {
            let (step, after) = if let Some(quoted) = rest.strip_prefix(".\"") {
                quoted.split_once('"').map(|(key, after)| (Step::Key(key.into()), after))?
            } else if let Some(index) = rest.strip_prefix('[').or(rest.strip_prefix(".[")) {
                let (index, after) = index.split_once(']')?;
                (Step::Index(index.parse().ok()?), after)
            } else {
                let bare = rest.strip_prefix('.')?;
                let (key, after) = bare.split_at(bare.find(['.', '[']).unwrap_or(bare.len()));
                (Step::Key(key.into()), after)
            };
            steps.push(step);
            rest = after;
        }
        Some(Path(steps))
    }

    fn follow<'a>(&self, node: &'a RawValue) -> Option<&'a RawValue> {
        self.0.iter().try_fold(node, |node, step| match step {
            Step::Key(key) => member(node, key),
            Step::Index(index) => elements(node)?.get(*index).copied(),
        })
    }
}

pub(crate) struct JsonReader<'a> {
    options: &'a JsonOptions,
    /// Each field's position, by its name in exact case.
    positions: HashMap<&'a str, usize>,
}

impl<'a> JsonReader<'a> {
    pub fn new(options: &'a JsonOptions, fields: &'a [String]) -> Self {
        JsonReader { options, positions: fields.iter().map(String::as_str).zip(0..).collect() }
    }

    /// The fields in an object, and whether any key or path matched.
    fn row<'b>(&self, node: &'b RawValue) -> Option<(Vec<Field<'b>>, bool)> {
        let (members, mut found) = (members(node)?, vec![None; self.positions.len()]);
        if let Some(paths) = &self.options.paths {
            found.iter_mut().zip(paths).for_each(|(value, path)| *value = path.follow(node));
        } else {
            for (key, value) in members {
                if let Some(position) = self.positions.get(key.as_str()) {
                    found[*position].get_or_insert(value);
                }
            }
        }
        let fields = found.iter().map(|value| match value {
            None => Field::Missing,
            Some(node) if node.get() == "null" => Field::Null,
            Some(node) => Field::Json(node),
        });
        Some((fields.collect(), found.iter().any(Option::is_some)))
    }

    pub fn read_as_doris<'b>(&self, mut body: &'b [u8], emit: &mut dyn FnMut(Record<'b>)) {
        while !body.is_empty() {
            let source = match &self.options.line_delimiter {
                Some(delimiter) => take_until(&mut body, delimiter).0,
                None => std::mem::take(&mut body),
            };
            if matches!(source, b"" | b"\r") {
                continue;
            }
            match self.doris_nodes(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source)) {
                Err(reason) => emit(Record { source, fields: Err(reason) }),
                Ok(nodes) => nodes.into_iter().for_each(|node| {
                    let fields = match self.row(node) {
                        Some((row, true)) => Ok(row),
                        Some(_) => Err("All fields is null, this is a invalid row".to_owned()),
                        None => Err("Expect json-object value".to_owned()),
                    };
                    emit(Record { source: node.get().as_bytes(), fields });
                }),
            }
        }
    }

    /// The rows of the first document in `source`. Whatever follows it is lost without a word.
    fn doris_nodes<'b>(&self, source: &'b [u8]) -> Result<Vec<&'b RawValue>, String> {
        let unparsable = |why: &dyn std::fmt::Display| format!("Parse json data for JsonDoc failed. error info: {why}");
        let source = str::from_utf8(source).map_err(|_| unparsable(&"The input is not valid UTF-8"))?;
        let first = Deserializer::from_str(source).into_iter::<&RawValue>().next();
        let mut node = first.ok_or_else(|| unparsable(&"Empty: no JSON found"))?.map_err(|error| unparsable(&error))?;
        if let Some(root) = &self.options.root {
            node = root.follow(node).ok_or("JSON Root not found.")?;
        }
        match (elements(node), self.options.strip_outer_array) {
            (Some(nodes), true) if nodes.is_empty() && self.options.paths.is_none() => {
                Err("Empty json line".to_owned())
            }
            (Some(nodes), true) => Ok(nodes),
            (None, false) => Ok(vec![node]),
            (Some(_), false) => Err("JSON data is array-object, `strip_outer_array` must be TRUE.".to_owned()),
            (None, true) => Err("JSON data is not an array-object, `strip_outer_array` must be FALSE.".to_owned()),
        }
    }

    /// An error fails the whole request, whatever `max_filter_ratio` is.
    pub fn read_as_starrocks<'b>(&self, body: &'b [u8], emit: &mut dyn FnMut(Record<'b>)) -> Result<(), String> {
        let unparsable = |why: &dyn std::fmt::Display| format!("parse error. {why}");
        let is_array = match body.trim_ascii_start().first() {
            None => return Ok(()),
            Some(byte @ (b'{' | b'[')) => *byte == b'[',
            Some(byte) => return Err(unparsable(&format!("illegal json started with [{byte}]"))),
        };
        let JsonOptions { strip_outer_array, root, .. } = self.options;
        let body = str::from_utf8(body).map_err(|_| unparsable(&"The input is not valid UTF-8"))?;
        let is_unrolled = if root.is_some() { is_array } else { *strip_outer_array };
        let not_array = || unparsable(&"The value should be array type with strip_outer_array=true");
        for document in
            Deserializer::from_str(body).into_iter::<&RawValue>().take(if is_unrolled { 1 } else { usize::MAX })
        {
            let document = match document {
                // An unfinished last object is dropped without a word.
                Err(error) if error.is_eof() && !is_unrolled => break,
                document => document.map_err(|error| unparsable(&error))?,
            };
            for node in if is_unrolled { elements(document).ok_or_else(not_array)? } else { vec![document] } {
                let nodes = match root
                    .as_ref()
                    .map(|root| root.follow(node).ok_or_else(|| unparsable(&"illegal json root")))
                    .transpose()?
                {
                    Some(node) if *strip_outer_array => elements(node).ok_or_else(not_array)?,
                    rooted => vec![rooted.unwrap_or(node)],
                };
                for node in nodes {
                    let (row, _) = self.row(node).ok_or_else(|| match elements(node) {
                        Some(_) => unparsable(
                            &"The value is array type in json document stream, you can set strip_outer_array=true",
                        ),
                        None => unparsable(&"The value should be object type in json document stream"),
                    })?;
                    emit(Record { source: node.get().as_bytes(), fields: Ok(row) });
                }
            }
        }
        Ok(())
    }
}
