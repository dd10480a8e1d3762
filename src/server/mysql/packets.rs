//! The framing of the MySQL protocol, and the fields inside a packet.
//!
//! A packet is a length of three bytes, a sequence number and the payload. A payload of `LENGTH_MAX`
//! bytes or more goes on in further packets, and ends with the first that is shorter.

use std::io::{self, BufReader, Read, Write};

const LENGTH_MAX: usize = 0xff_ffff;
/// A result is held in memory.
const REPLY_BYTES_MAX: u64 = 1 << 30;

pub fn garbled() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the reply is not in the MySQL protocol")
}

pub struct Packets<S> {
    pub stream: BufReader<S>,
    pub sequence: u8,
    reply_bytes: u64,
}

impl<S: Read + Write> Packets<S> {
    pub fn new(stream: S, sequence: u8) -> Packets<S> {
        Packets { stream: BufReader::new(stream), sequence, reply_bytes: 0 }
    }

    pub fn send(&mut self, payload: &[u8]) -> io::Result<()> {
        let closing: Option<&[u8]> = payload.len().is_multiple_of(LENGTH_MAX).then_some(&[]);
        for part in payload.chunks(LENGTH_MAX).chain(closing) {
            // In one write, since Doris looks for the header at the start of a TLS record and the payload behind it.
            let packet = [&part.len().to_le_bytes()[..3], &[self.sequence], part].concat();
            self.stream.get_mut().write_all(&packet)?;
            self.sequence = self.sequence.wrapping_add(1);
        }
        self.reply_bytes = 0;
        self.stream.get_mut().flush()
    }

    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut payload = Vec::new();
        loop {
            let mut header = [0; 4];
            self.stream.read_exact(&mut header)?;
            // The number is not checked: a server that refuses a long request midway counts otherwise.
            self.sequence = header[3].wrapping_add(1);
            let length = u64::from(u32::from_le_bytes(header)) & LENGTH_MAX as u64;
            self.reply_bytes += length + 4;
            if self.reply_bytes > REPLY_BYTES_MAX {
                return Err(io::Error::other("the result is larger than 1 GiB; select less at a time"));
            }
            if self.stream.by_ref().take(length).read_to_end(&mut payload)? < length as usize {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if length < LENGTH_MAX as u64 {
                return Ok(payload);
            }
        }
    }
}

/// What is left of a payload.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, count: usize) -> io::Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(garbled)
    }

    /// A little-endian integer of so many bytes.
    pub fn integer(&mut self, width: usize) -> io::Result<u64> {
        Ok(self.bytes(width)?.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte)))
    }

    /// An integer whose first byte is its value, or else tells its width.
    pub fn packed_integer(&mut self) -> io::Result<u64> {
        match self.integer(1)? {
            0xfc => self.integer(2),
            0xfd => self.integer(3),
            0xfe => self.integer(8),
            0xfb | 0xff => Err(garbled()),
            small => Ok(small),
        }
    }

    /// Bytes after their length.
    pub fn counted(&mut self) -> io::Result<&'a [u8]> {
        let length = self.packed_integer()?;
        self.bytes(length.try_into().map_err(|_| garbled())?)
    }

    /// Bytes before a NUL.
    pub fn terminated(&mut self) -> io::Result<&'a [u8]> {
        let length = self.0.iter().position(|byte| *byte == 0).ok_or_else(garbled)?;
        Ok(&self.bytes(length + 1)?[..length])
    }
}
