//! Decompression, with each server's way of losing data.

use std::io::{self, Read};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Codec {
    Gzip,
    Zlib,
    Bzip2,
    Lz4Frame,
    Zstd,
    /// One that the server has and the stand-in lacks.
    Unmodelled,
}

/// How much of a body of several frames is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Frames {
    /// Doris: all of them, and a cut-off stream ends like a whole one.
    AllEvenIfCutOff,
    /// StarRocks CSV: LZ4 or zstd frames in the last 63 bytes are dropped.
    AllButShortTail,
    /// StarRocks JSON: only the first LZ4 or zstd frame.
    First,
}

pub(crate) fn decompress(mut body: &[u8], codec: Codec, frames: Frames) -> Result<Vec<u8>, String> {
    if codec == Codec::Lz4Frame && (1..15).contains(&body.len()) {
        return Err("Failed to decompress: the LZ4 frame header is incomplete".to_owned());
    }
    let mut plain = Vec::new();
    while !body.is_empty() {
        match read_frame(&mut body, codec, &mut plain) {
            Ok(()) => {}
            Err(_) if frames == Frames::AllEvenIfCutOff && body.is_empty() && !plain.is_empty() => {
                break;
            }
            Err(_) if frames == Frames::AllEvenIfCutOff && body.is_empty() => {
                return Err("Compressed file has been truncated, which is not allowed".to_owned());
            }
            Err(error) => return Err(format!("Failed to decompress: {error}")),
        }
        let drops_rest = frames == Frames::First || (frames == Frames::AllButShortTail && body.len() < 64);
        if drops_rest && matches!(codec, Codec::Lz4Frame | Codec::Zstd) {
            break;
        }
    }
    Ok(plain)
}

fn read_frame(body: &mut &[u8], codec: Codec, plain: &mut Vec<u8>) -> io::Result<()> {
    match codec {
        Codec::Gzip if body.starts_with(b"\x1f\x8b") => flate2::bufread::GzDecoder::new(body).read_to_end(plain),
        Codec::Gzip | Codec::Zlib => flate2::bufread::ZlibDecoder::new(body).read_to_end(plain),
        Codec::Bzip2 => bzip2::bufread::BzDecoder::new(body).read_to_end(plain),
        Codec::Lz4Frame => lz4_flex::frame::FrameDecoder::new(NoEnd(body)).read_to_end(plain),
        Codec::Zstd => zstd::Decoder::with_buffer(body)?.single_frame().read_to_end(plain),
        Codec::Unmodelled => Err(io::Error::other("the stand-in lacks this codec")),
    }
    .map(drop)
}

/// Makes the end of input an error, since `lz4_flex` takes a missing end mark for a whole frame.
struct NoEnd<'a, 'b>(&'a mut &'b [u8]);

impl Read for NoEnd<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() && !buffer.is_empty() {
            return Err(io::Error::other("the frame is cut off"));
        }
        self.0.read(buffer)
    }
}
