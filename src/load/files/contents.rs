//! Reading parts of a file as the ledger counts them: decoded, if it is compressed or not UTF-8.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use crate::input::{Decoding, Head, Interrupt, Source, Stream};
use crate::problem::Problem;

const STEP_BYTES: u64 = 256 << 10;

pub struct Contents<'a> {
    /// Its first bytes.
    pub head: Vec<u8>,
    pub is_compressed: bool,
    /// Only the server can decompress it, so it is read as it lies.
    pub is_opaque: bool,
    reader: Reader,
    offset: u64,
    size: u64,
    interrupt: &'a Interrupt,
}

enum Reader {
    Plain(File),
    Decoded(Stream<'static>),
}

impl<'a> Contents<'a> {
    /// Reads no further than the size that `source` was found with. `None` if it cannot be decoded.
    pub fn open(
        source: &Source<'static>,
        decoding: Decoding,
        interrupt: &'a Interrupt,
    ) -> Result<Option<Contents<'a>>, Problem> {
        let (mut source, mut head) = (source.clone(), Vec::new());
        source.let_grow(Head::of(&[]));
        let stream = Stream::new(source.open(interrupt)?, decoding);
        let codec = stream.as_ref().ok().and_then(|stream| stream.codec);
        let stream = stream.and_then(|mut stream| stream.append_to(&mut head, Head::BYTES_MAX).map(|_| stream));
        let reader = match (stream, source.path()) {
            (Ok(stream), _) if stream.is_decoded() => Some(Reader::Decoded(stream.unread(head.clone()))),
            (Ok(_), Some(path)) => Some(Reader::Plain(File::open(path).map_err(|error| source.unreadable(&error))?)),
            _ => None,
        };
        // The name may have passed to another file since it was found.
        source.check_unchanged()?;
        let (is_compressed, is_opaque) = (codec.is_some(), codec.is_some_and(|codec| !codec.is_decoded_here()));
        let size = source.size().unwrap_or(0);
        Ok(reader.map(|reader| Contents { head, is_compressed, is_opaque, reader, offset: 0, size, interrupt }))
    }

    pub fn is_decoded(&self) -> bool {
        matches!(self.reader, Reader::Decoded(_))
    }

    /// Appends up to `amount` bytes from `from` on, and says whether that is the end. Decoded files
    /// cannot go back.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>, from: u64, amount: u64) -> io::Result<bool> {
        let reader: &mut dyn Read = match &mut self.reader {
            Reader::Plain(file) => {
                self.offset = file.seek(SeekFrom::Start(from))?;
                &mut file.take(self.size.saturating_sub(from))
            }
            Reader::Decoded(stream) => stream,
        };
        loop {
            if (self.interrupt)() || self.offset > from {
                return Err(io::Error::other("interrupted"));
            }
            match io::copy(&mut reader.take(STEP_BYTES.min(from - self.offset)), &mut io::sink())? {
                0 => break,
                passed => self.offset += passed,
            }
        }
        let read = reader.take(amount).read_to_end(buffer)? as u64;
        self.offset += read;
        Ok(read < amount)
    }

    /// Whether this offset can no longer be read.
    pub fn is_past(&self, offset: u64) -> bool {
        self.is_decoded() && self.offset > offset
    }

    /// `None` if the file does not reach that far, or cannot be read.
    pub fn crc(&mut self, mut from: u64, to: u64) -> Option<u32> {
        let (mut hasher, mut block) = (crc32fast::Hasher::new(), Vec::new());
        while from < to {
            block.clear();
            self.append_to(&mut block, from, STEP_BYTES.min(to - from)).ok().filter(|has_ended| !has_ended)?;
            hasher.update(&block);
            from += block.len() as u64;
        }
        Some(hasher.finalize())
    }

    /// What cannot be decoded counts too.
    pub fn reaches_beyond(&mut self, offset: u64) -> bool {
        !matches!(self.append_to(&mut Vec::new(), offset, 1), Ok(true))
    }
}
