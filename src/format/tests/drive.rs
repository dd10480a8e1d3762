//! Runs the encoder as a load does, and reads its output as the servers do.

use std::ops::Range;

use crate::format::{Checks, Depth, Encoder, FormatError, FormatErrorKind, Position, Shape, Syntax, Wire};

pub const THOROUGH: Checks<'static> = Checks { depth: Depth::Records, utf8: true, casts: None };

pub fn shape(syntax: Syntax, fields: &[&str]) -> Shape {
    Shape { syntax, fields: fields.iter().map(|&name| name.to_owned()).collect(), columns: None }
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
    assert!(level < 5, "no wire carries the data");
    let wire = shape.wire(level);
    let mut sent = Sent { wire, body: Vec::new(), records: 0, is_verbatim: true, rejected: Vec::new(), stop: None };
    let edges = [&[0], cuts, &[data.len()]].concat();
    match edges.windows(2).try_for_each(|edge| sent.append(shape, data, edge[0]..edge[1], checks)) {
        Ok(()) => sent,
        Err(FormatError { kind: FormatErrorKind::Collision, .. }) => {
            send_pieces(shape, data, cuts, checks, sent.wire.level + 1)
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
        let data = &data[piece];
        while position.offset < data.len() {
            let start = position.offset;
            let block = encoder.encode(data, &mut position, &mut |fault| {
                self.rejected.push(fault.clone());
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
