//! Compression formats: recognising them, and undoing those we can.

use std::io::{self, BufReader, Read};

use serde::{Deserialize, Serialize};
use sirocco::Format;

use super::gzip::Members;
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
            Codec::Gz => Box::new(Members::new(Format::Gzip, buffered(compressed))?),
            Codec::Deflate => Box::new(Members::new(Format::Zlib, buffered(compressed))?),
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
