//! Reading the reply to a statement.

use std::io::{self, Read, Write};

use serde_json::Value;

use super::packets::{Fields, Packets, garbled};
use crate::server::rows::Rows;

pub const OK: u8 = 0x00;
pub const END: u8 = 0xfe;
pub const ERROR: u8 = 0xff;
const NULL: u8 = 0xfb;
const MORE_RESULTS: u64 = 8;

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub rows: Rows,
    /// For an `INSERT`, these are the rows that were filtered out.
    pub warnings: u64,
}

/// The server's own report of a failure. The connection can still be used after it.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    pub code: u64,
    pub message: String,
}

impl Refusal {
    pub fn read(packet: &[u8]) -> io::Result<Refusal> {
        let mut fields = Fields(packet);
        let code = fields.bytes(1).and_then(|_| fields.integer(2))?;
        if fields.0.starts_with(b"#") {
            // The SQL state, which is the same for unrelated causes.
            fields.bytes(6)?;
        }
        Ok(Refusal { code, message: String::from_utf8_lossy(fields.0).into_owned() })
    }
}

/// A statement can have several results. The last one with columns is kept.
pub fn read_reply(packets: &mut Packets<impl Read + Write>) -> io::Result<Result<Answer, Refusal>> {
    let mut answer = Answer::default();
    loop {
        let first = packets.receive()?;
        let mut fields = Fields(&first);
        let status = match first.first() {
            Some(&ERROR) => return Refusal::read(&first).map(Err),
            Some(&OK) => {
                // The mark, the rows affected and the last id.
                fields.bytes(1).and_then(|_| fields.packed_integer()).and_then(|_| fields.packed_integer())?;
                let status = fields.integer(2)?;
                answer.warnings += fields.integer(2)?;
                status
            }
            // A request for a local file is no valid count, and so is never served.
            _ => match read_rows(packets, fields.packed_integer()?)? {
                Ok((rows, status)) => {
                    answer.rows = rows;
                    status
                }
                Err(refusal) => return Ok(Err(refusal)),
            },
        };
        if status & MORE_RESULTS == 0 {
            return Ok(Ok(answer));
        }
    }
}

/// The columns, an end mark, the rows, and another end mark, whose status is returned too.
fn read_rows(packets: &mut Packets<impl Read + Write>, width: u64) -> io::Result<Result<(Rows, u64), Refusal>> {
    let (mut result, mut types) = (Rows::default(), Vec::new());
    for _ in 0..width {
        let (name, kind) = read_column(&packets.receive()?)?;
        result.columns.push(name);
        types.push(kind);
    }
    status_of_end(&packets.receive()?).ok_or_else(garbled)?;
    loop {
        let packet = packets.receive()?;
        if let Some(status) = status_of_end(&packet) {
            return Ok(Ok((result, status)));
        }
        if packet.first() == Some(&ERROR) {
            return Refusal::read(&packet).map(Err);
        }
        let mut fields = Fields(&packet);
        let row = types.iter().map(|kind| read_value(&mut fields, *kind)).collect::<io::Result<_>>()?;
        if !fields.0.is_empty() {
            return Err(garbled());
        }
        result.rows.push(row);
    }
}

/// A row whose first value is over 16 MiB starts with the same byte, but is longer.
fn status_of_end(packet: &[u8]) -> Option<u64> {
    match *packet {
        [END, _, _, low, high] => Some(u16::from_le_bytes([low, high]).into()),
        _ => None,
    }
}

fn read_column(packet: &[u8]) -> io::Result<(String, u64)> {
    let mut fields = Fields(packet);
    // The catalog, the database, and the table under its alias and its own name.
    (0..4).try_for_each(|_| fields.counted().map(drop))?;
    let name = String::from_utf8_lossy(fields.counted()?).into_owned();
    // The column's own name, the length of what follows, the character set and the display width.
    fields.counted().and_then(|_| fields.bytes(1 + 2 + 4))?;
    Ok((name, fields.integer(1)?))
}

/// Typed as over HTTP: a decimal, and any number that JSON cannot hold, stays text.
fn read_value(fields: &mut Fields<'_>, kind: u64) -> io::Result<Value> {
    /// TINY, SHORT, LONG, LONGLONG and INT24.
    const INTEGERS: [u64; 5] = [1, 2, 3, 8, 9];
    const FLOATS: [u64; 2] = [4, 5];
    if fields.0.first() == Some(&NULL) {
        return fields.bytes(1).map(|_| Value::Null);
    }
    let bytes = fields.counted()?;
    let Ok(text) = str::from_utf8(bytes) else {
        return Ok(bytes.iter().fold("0x".to_owned(), |hex, byte| hex + &format!("{byte:02x}")).into());
    };
    let number = match kind {
        _ if INTEGERS.contains(&kind) => {
            text.parse::<i64>().map(Value::from).or(text.parse::<u64>().map(Value::from)).ok()
        }
        _ if FLOATS.contains(&kind) => text.parse::<f64>().ok().filter(|float| float.is_finite()).map(Value::from),
        _ => None,
    };
    Ok(number.unwrap_or_else(|| text.into()))
}
