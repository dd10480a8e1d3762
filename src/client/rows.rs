//! Reading an iterator of rows as JSON lines.

use std::io::{self, BufRead, Cursor, Read};
use std::iter::{Enumerate, Fuse};

use serde::Serialize;

use super::finite::Finite;

const BATCH_BYTES: usize = 64 << 10;

pub struct JsonLines<I> {
    rows: Enumerate<Fuse<I>>,
    batch: Cursor<Vec<u8>>,
}

impl<I: Iterator> JsonLines<I> {
    pub fn new(rows: I) -> JsonLines<I> {
        JsonLines { rows: rows.fuse().enumerate(), batch: Cursor::default() }
    }
}

impl<I: Iterator<Item: Serialize>> Read for JsonLines<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.batch.fill_buf()?.is_empty() {
            self.batch.set_position(0);
            let lines = self.batch.get_mut();
            lines.clear();
            while lines.len() < BATCH_BYTES
                && let Some((index, row)) = self.rows.next()
            {
                write_row(lines, row).map_err(|why| io::Error::other(format!("row {}: {why}", index + 1)))?;
            }
        }
        self.batch.read(buffer)
    }
}

fn write_row(lines: &mut Vec<u8>, row: impl Serialize) -> Result<(), String> {
    let start = lines.len();
    serde_json::to_writer(&mut *lines, &Finite(row)).map_err(|error| error.to_string())?;
    if lines.get(start) != Some(&b'{') {
        return Err("it is no struct or map, so it names no columns".to_owned());
    }
    lines.push(b'\n');
    Ok(())
}
