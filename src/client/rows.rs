//! Reading an iterator of rows as JSON lines.

use std::io::{self, BufRead, Cursor, Read};
use std::iter::{Enumerate, Fuse};

use serde::Serialize;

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
                let written = serde_json::to_writer(&mut *lines, &row);
                written.map_err(|error| {
                    io::Error::other(format!("row {} cannot be written as JSON: {error}", index + 1))
                })?;
                lines.push(b'\n');
            }
        }
        self.batch.read(buffer)
    }
}
