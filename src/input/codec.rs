//! Compression formats: recognising them, and undoing those we can.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use lz4_flex::frame::FrameDecoder;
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
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Codec::Zstd),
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
        let buffered = |reader: Box<dyn Read + 'a>| BufReader::with_capacity(READ_BYTES, reader);
        Ok(match self {
            Codec::Gz => Box::new(MultiGzDecoder::new(buffered(compressed))),
            Codec::Deflate => Box::new(ZlibDecoder::new(buffered(compressed))),
            Codec::Lz4 => Box::new(Lz4Frames(FrameDecoder::new(buffered(compressed)))),
            Codec::Zstd => Box::new(zstd::Decoder::with_buffer(buffered(compressed))?),
            _ => compressed,
        })
    }
}

/// The decoder reports the end of each frame as the end of the data.
struct Lz4Frames<R: BufRead>(FrameDecoder<R>);

impl<R: BufRead> Read for Lz4Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let amount = self.0.read(buffer)?;
            if amount > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(amount);
            }
        }
    }
}
