//! Compression formats: recognising them, and undoing those we can.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::{GzDecoder, ZlibDecoder};
use serde::{Deserialize, Serialize};

use super::lz4::{self, Lz4Frames, is_skippable_frame};

const READ_BYTES: usize = 128 << 10;
/// The most that `zstd --long` can ask for. A file takes only the memory that its own window needs.
const ZSTD_WINDOW_LOG_MAX: u32 = if usize::BITS == 64 { 31 } else { 30 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Codec {
    Gz,
    Deflate,
    Lz4,
    Zstd,
    Bz2,
    Lzo,
    Lzop,
    Lz4Block,
    SnappyBlock,
}

/// The first name of each codec is Doris's.
const NAMES: &[(&str, Codec)] = &[
    ("gz", Codec::Gz),
    ("gzip", Codec::Gz),
    ("deflate", Codec::Deflate),
    ("zlib", Codec::Deflate),
    ("lz4", Codec::Lz4),
    ("lz4_frame", Codec::Lz4),
    ("lz4frame", Codec::Lz4),
    ("zstd", Codec::Zstd),
    ("bz2", Codec::Bz2),
    ("bzip2", Codec::Bz2),
    ("lzo", Codec::Lzo),
    ("lzop", Codec::Lzop),
    ("lz4_block", Codec::Lz4Block),
    ("snappy_block", Codec::SnappyBlock),
];

impl Codec {
    pub fn named(name: &str) -> Option<Codec> {
        NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, codec)| *codec)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, codec)| *codec == self).expect("every codec has a name").0
    }

    pub fn by_magic(head: &[u8]) -> Option<Codec> {
        match head {
            [0x1f, 0x8b, ..] => Some(Codec::Gz),
            _ if head.starts_with(&lz4::FRAME_MAGIC) || head.starts_with(&lz4::LEGACY_MAGIC) => Some(Codec::Lz4),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Codec::Zstd),
            _ if is_skippable_frame(head) => Some(Codec::Zstd),
            [b'B', b'Z', b'h', _, 0x31, 0x41, 0x59, 0x26, ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, 0x45, 0x38, ..] => {
                Some(Codec::Bz2)
            }
            [0x89, b'L', b'Z', b'O', ..] => Some(Codec::Lzop),
            _ => None,
        }
    }

    /// Files in the other codecs go to the server whole.
    pub fn is_decoded_here(self) -> bool {
        matches!(self, Codec::Gz | Codec::Deflate | Codec::Lz4 | Codec::Zstd)
    }

    /// Reads all members and frames, and fails on a stream that is cut short.
    pub fn decode<'a>(self, compressed: Box<dyn Read + 'a>) -> io::Result<Box<dyn Read + 'a>> {
        let buffered = |reader| BufReader::with_capacity(READ_BYTES, reader);
        let decoder: Box<dyn Read + 'a> = match self {
            Codec::Gz => Box::new(Members::of(GzDecoder::new(buffered(compressed)))),
            Codec::Deflate => Box::new(Members::of(ZlibDecoder::new(buffered(compressed)))),
            Codec::Lz4 => Box::new(Lz4Frames::new(buffered(compressed))),
            Codec::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(buffered(compressed))?;
                decoder.window_log_max(ZSTD_WINDOW_LOG_MAX)?;
                Box::new(decoder)
            }
            _ => return Ok(compressed),
        };
        Ok(Box::new(Explained(self, decoder)))
    }
}

/// Says what a decoder's terse errors mean.
struct Explained<R>(Codec, R);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.raw_os_error() {
            None if error.kind() != io::ErrorKind::Interrupted => io::Error::new(error.kind(), explain(self.0, &error)),
            _ => error,
        })
    }
}

fn explain(codec: Codec, error: &io::Error) -> String {
    // The zstd crate gives its errors only as text.
    let said = error.to_string();
    if lz4::needs_dictionary(error) || said.contains("Dictionary mismatch") {
        format!("it was compressed with a dictionary; pipe it in from {} -dc -D DICTIONARY", codec.name())
    } else if said.contains("memory") {
        format!("its {} window needs more memory than there is; compress it without --long", codec.name())
    } else {
        format!("its {} data is damaged or cut short ({said}); get a whole copy", codec.name())
    }
}

/// A decoder that stops at the end of one member, whatever follows it.
trait Member: Read {
    type Source: BufRead;
    fn open(source: Self::Source) -> Self;
    fn close(self) -> Self::Source;

    /// Whether it is part of a file that must end with an empty member.
    fn needs_end_marker(&self) -> bool {
        false
    }
}

impl<R: BufRead> Member for GzDecoder<R> {
    type Source = R;

    fn open(source: R) -> Self {
        GzDecoder::new(source)
    }

    /// `bgzip` writes a member for each 64 KiB, wherever that falls in a record, and marks each with the field `BC`.
    fn needs_end_marker(&self) -> bool {
        self.header().and_then(|header| header.extra()).is_some_and(|extra| extra.starts_with(b"BC\x02\0"))
    }

    fn close(self) -> R {
        self.into_inner()
    }
}

impl<R: BufRead> Member for ZlibDecoder<R> {
    type Source = R;

    fn open(source: R) -> Self {
        ZlibDecoder::new(source)
    }

    fn close(self) -> R {
        self.into_inner()
    }
}

struct Members<M> {
    /// `None` after the last.
    current: Option<M>,
    current_has_data: bool,
    awaits_end_marker: bool,
}

impl<M> Members<M> {
    fn of(first: M) -> Members<M> {
        Members { current: Some(first), current_has_data: false, awaits_end_marker: false }
    }
}

impl<M: Member> Read for Members<M> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.current {
            let amount = member.read(buffer)?;
            // Another file follows one that was cut.
            if self.awaits_end_marker && !member.needs_end_marker() {
                break;
            }
            if amount > 0 || buffer.is_empty() {
                self.current_has_data |= amount > 0;
                return Ok(amount);
            }
            self.awaits_end_marker = std::mem::take(&mut self.current_has_data) && member.needs_end_marker();
            self.current = self.current.take().map_or(Ok(None), next_member)?;
        }
        match self.awaits_end_marker {
            true => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the end marker of bgzip is missing")),
            false => Ok(0),
        }
    }
}

/// Tapes and block devices pad the last member with zeros, which gzip itself accepts.
fn next_member<M: Member>(ended: M) -> io::Result<Option<M>> {
    let mut source = ended.close();
    if first_byte(&mut source)?.is_some_and(|byte| byte != 0) {
        return Ok(Some(M::open(source)));
    }
    match source.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()? {
        Some(_) => Err(io::Error::new(io::ErrorKind::InvalidData, "data follows the zeros after a compressed member")),
        None => Ok(None),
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
