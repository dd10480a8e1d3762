//! Runs the encoder as a load does, and reads its output as the servers do.

use std::ops::Range;
use std::sync::LazyLock;

use super::plain_reader::{NULL, TEXT_LIKE_NULL};
use crate::format::{
    Checks, Columns, Depth, Encoder, FormatError, FormatErrorKind, Position, Readings, Shape, Syntax, Wire,
};

/// With no table, so that no value is read against a column.
pub fn thorough() -> Checks<'static> {
    static UNKNOWN: LazyLock<Columns> = LazyLock::new(Columns::default);
    checks_against(&UNKNOWN)
}

pub fn checks_against(columns: &Columns) -> Checks<'_> {
    Checks { depth: Depth::Records, utf8: true, columns, sets_values_aside: true }
}

pub fn shape(syntax: Syntax, fields: &[&str]) -> Shape {
    Shape {
        syntax,
        fields: fields.iter().map(|&name| name.to_owned()).collect(),
        columns: None,
        readings: Readings::default(),
    }
}

pub struct Sent {
    pub wire: Wire,
    pub body: Vec<u8>,
    pub records: u64,
    pub is_verbatim: bool,
    pub rejected: Vec<FormatError>,
    pub stop: Option<FormatError>,
}

pub fn send(shape: &Shape, data: &[u8], checks: Checks<'_>) -> Sent {
    send_pieces(shape, data, &[], checks, 0)
}

/// Encodes the pieces between `cuts` separately, on the lowest wire from `level` that carries all.
pub fn send_pieces(shape: &Shape, data: &[u8], cuts: &[usize], checks: Checks<'_>, level: u32) -> Sent {
    assert!(level < 5 || level == Wire::JSON_LEVEL, "no wire carries the data");
    let wire = shape.wire(level);
    let mut sent = Sent { wire, body: Vec::new(), records: 0, is_verbatim: true, rejected: Vec::new(), stop: None };
    let edges = [&[0], cuts, &[data.len()]].concat();
    match edges.windows(2).try_for_each(|edge| sent.append(shape, data, edge[0]..edge[1], checks)) {
        Ok(()) => sent,
        Err(FormatError { kind: FormatErrorKind::Collision { level }, .. }) => {
            send_pieces(shape, data, cuts, checks, level)
        }
        Err(fault) => Sent { stop: Some(fault), ..sent },
    }
}

impl Sent {
    fn append(
        &mut self,
        shape: &Shape,
        data: &[u8],
        piece: Range<usize>,
        checks: Checks<'_>,
    ) -> Result<(), FormatError> {
        let mut position =
            Position { offset: 0, starts_source: piece.start == 0, ends_source: piece.end == data.len() };
        let mut encoder = Encoder::new(shape, &self.wire, checks);
        encoder.begin_source("data");
        let data = &data[piece];
        while position.offset < data.len() {
            let start = position.offset;
            let block = encoder.encode(data, &mut position, &mut |fault| {
                self.rejected.extend(Some(fault.clone()).filter(|fault| !fault.kind.is_notice()));
                true
            })?;
            assert!(position.offset > start, "the encoder stands still");
            self.body.extend_from_slice(if block.verbatim { &data[start..position.offset] } else { encoder.output() });
            self.records += block.records;
            self.is_verbatim &= block.verbatim;
        }
        Ok(())
    }

    /// The records that both servers find, which must be the same and as many as were counted.
    pub fn rows(&self) -> Vec<Vec<Vec<u8>>> {
        let lines = self.lines();
        if self.wire.is_json() {
            return lines.into_iter().map(as_fields).collect();
        }
        let doris_drops_a_byte = self.wire.delimiter == b"\n" && lines.iter().any(|line| line.ends_with(b"\r"));
        assert!(!doris_drops_a_byte, "the servers differ on {}", self.body.escape_ascii());
        lines.iter().map(|line| split(line, &self.wire.separator).into_iter().map(<[u8]>::to_vec).collect()).collect()
    }

    pub fn lines(&self) -> Vec<&[u8]> {
        let mut lines = split(&self.body, &self.wire.delimiter);
        assert_eq!(lines.pop(), Some(&b""[..]), "the next file would be glued to the last record");
        lines.retain(|line| !line.is_empty());
        assert_eq!(lines.len() as u64, self.records, "records in {}", self.body.escape_ascii());
        lines
    }
}

/// The values of a JSON record, with `\N` for NULL and `TEXT_LIKE_NULL` for that text.
fn as_fields(line: &[u8]) -> Vec<Vec<u8>> {
    // As Latin-1, so that any byte passes through the parser.
    let record: serde_json::Map<String, serde_json::Value> =
        serde_json::from_str(&line.iter().map(|&byte| char::from(byte)).collect::<String>()).unwrap();
    let field = |value: &serde_json::Value| match value.as_str() {
        None => NULL.to_vec(),
        Some(r"\N") => TEXT_LIKE_NULL.to_vec(),
        Some(text) => text.chars().map(|character| character as u8).collect(),
    };
    record.values().map(field).collect()
}

/// Cuts at each leftmost mark.
pub fn split<'a>(data: &'a [u8], mark: &[u8]) -> Vec<&'a [u8]> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while at < data.len() {
        if data[at..].starts_with(mark) {
            parts.push(&data[start..at]);
            start = at + mark.len();
        }
        at = start.max(at + 1);
    }
    parts.push(&data[start..]);
    parts
}
