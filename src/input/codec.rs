//! Compression formats: recognising them, and undoing those we can.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::{GzDecoder, ZlibDecoder};
use lz4_flex::frame::{self, FrameDecoder};
use serde::{Deserialize, Serialize};

const READ_BYTES: usize = 128 << 10;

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
            [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => Some(Codec::Lz4),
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
            Codec::Gz => Box::new(Members(Some(GzDecoder::new(buffered(compressed))))),
            Codec::Deflate => Box::new(Members(Some(ZlibDecoder::new(buffered(compressed))))),
            Codec::Lz4 => Box::new(Lz4Frames(FrameDecoder::new(buffered(compressed)))),
            Codec::Zstd => Box::new(zstd::Decoder::with_buffer(buffered(compressed))?),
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
            None if error.kind() != io::ErrorKind::Interrupted => {
                let what = format!("its {} data is damaged or cut short ({error}); get a whole copy", self.0.name());
                io::Error::new(error.kind(), what)
            }
            _ => error,
        })
    }
}

/// LZ4 and zstd share these frames, which hold no data: four bytes of magic, then their length.
pub fn is_skippable_frame(head: &[u8]) -> bool {
    matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

pub fn skip_exactly(reader: impl Read, length: u64) -> io::Result<()> {
    let skipped = io::copy(&mut reader.take(length), &mut io::sink())?;
    if skipped == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// A decoder that stops at the end of one member, whatever follows it.
trait Member: Read {
    type Source: BufRead;
    fn open(source: Self::Source) -> Self;
    fn close(self) -> Self::Source;
}

impl<R: BufRead> Member for GzDecoder<R> {
    type Source = R;

    fn open(source: R) -> Self {
        GzDecoder::new(source)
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

/// `None` after the last member.
struct Members<M>(Option<M>);

impl<M: Member> Read for Members<M> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let amount = member.read(buffer)?;
            if amount > 0 || buffer.is_empty() {
                return Ok(amount);
            }
            self.0 = self.0.take().map_or(Ok(None), next_member)?;
        }
        Ok(0)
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

/// The decoder reports the end of each frame as the end of the data, and a skippable frame as an error.
struct Lz4Frames<R: BufRead>(FrameDecoder<R>);

impl<R: BufRead> Read for Lz4Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Ok(0) if buffer.is_empty() => return Ok(0),
                // An empty block reads as nothing too. One more read fails if its frame is still open.
                Ok(0) if first_byte(self.0.get_mut())?.is_none() => return self.0.read(buffer),
                Ok(0) => {}
                Ok(amount) => return Ok(amount),
                Err(error) => match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                    Some(&frame::Error::SkippableFrame(length)) => skip_exactly(self.0.get_mut(), length.into())?,
                    _ => return Err(error),
                },
            }
        }
    }
}
