//! Reading gzip or zlib members, one after the other.

use std::io::{self, BufRead, Chain, Cursor, Read};

use sirocco::Format;
use sirocco::inflate::Reader;

/// Enough to hold the mark of `bgzip`, and less than any whole gzip member.
const HEAD_BYTES: u64 = 16;

struct Member<R> {
    reader: Reader<Chain<Cursor<Vec<u8>>, R>>,
    /// `bgzip` writes a member for each 64 KiB, wherever that falls in a record, and an empty one at the end.
    is_of_bgzip: bool,
    has_data: bool,
}

impl<R: BufRead> Member<R> {
    fn open(format: Format, mut source: R) -> io::Result<Member<R>> {
        let mut head = Vec::new();
        source.by_ref().take(if format == Format::Gzip { HEAD_BYTES } else { 0 }).read_to_end(&mut head)?;
        // The flag for extra fields, and the first of those.
        let is_of_bgzip =
            matches!(head[..], [_, _, _, flags, _, _, _, _, _, _, _, _, b'B', b'C', 2, 0] if flags & 4 != 0);
        Ok(Member { reader: Reader::new(format, Cursor::new(head).chain(source)), is_of_bgzip, has_data: false })
    }

    /// Tapes and block devices pad the last member with zeros, which gzip itself accepts.
    fn next(self, format: Format) -> io::Result<Option<Member<R>>> {
        let (_, mut source) = self.reader.into_inner().into_inner();
        if first_byte(&mut source)?.is_some_and(|byte| byte != 0) {
            return Member::open(format, source).map(Some);
        }
        match source.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()? {
            Some(_) => {
                Err(io::Error::new(io::ErrorKind::InvalidData, "data follows the zeros after a compressed member"))
            }
            None => Ok(None),
        }
    }
}

pub struct Members<R> {
    format: Format,
    /// `None` after the last.
    current: Option<Member<R>>,
    awaits_end_marker: bool,
}

impl<R: BufRead> Members<R> {
    pub fn new(format: Format, source: R) -> io::Result<Members<R>> {
        Ok(Members { format, current: Some(Member::open(format, source)?), awaits_end_marker: false })
    }
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.current {
            let amount = member.reader.read(buffer)?;
            // Another file follows one that was cut.
            if self.awaits_end_marker && !member.is_of_bgzip {
                break;
            }
            if amount > 0 || buffer.is_empty() {
                member.has_data |= amount > 0;
                return Ok(amount);
            }
            self.awaits_end_marker = member.has_data && member.is_of_bgzip;
            self.current = self.current.take().map_or(Ok(None), |ended| ended.next(self.format))?;
        }
        match self.awaits_end_marker {
            true => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the end marker of bgzip is missing")),
            false => Ok(0),
        }
    }
}

/// Tries again after a signal, since the callers could not take up where they left off.
fn first_byte(source: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        match source.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            filled => return filled.map(|bytes| bytes.first().copied()),
        }
    }
}
