//! Decompressing a page. The `parquet` crate could, but would link every codec's compressor too: half a megabyte.

use std::io::Read;

use lz4_flex::frame::FrameDecoder;
use parquet::basic::CompressionCodec;
use sirocco::Format;
use sirocco::inflate::Decoder;

/// Says whether `input` is well-formed, and fills `output` exactly.
pub fn decompress(codec: CompressionCodec, input: &[u8], output: &mut [u8]) -> bool {
    let wanted = Some(output.len());
    match codec {
        CompressionCodec::SNAPPY => snap::raw::Decoder::new().decompress(input, output).ok() == wanted,
        CompressionCodec::ZSTD => zstd::bulk::decompress_to_buffer(input, output).ok() == wanted,
        CompressionCodec::GZIP => gzip_members(input, output).is_some(),
        CompressionCodec::LZ4_RAW => lz4_block(input, output),
        // Writers have meant three things by this one.
        CompressionCodec::LZ4 => {
            hadoop_lz4(input, output).is_some() || fills(FrameDecoder::new(input), output) || lz4_block(input, output)
        }
        CompressionCodec::UNCOMPRESSED | CompressionCodec::BROTLI | CompressionCodec::LZO => false,
    }
}

/// Reading on to the end has the stream's checksum verified.
fn fills(mut stream: impl Read, output: &mut [u8]) -> bool {
    stream.read_exact(output).is_ok() && matches!(stream.read(&mut [0]), Ok(0))
}

fn gzip_members(mut input: &[u8], mut output: &mut [u8]) -> Option<()> {
    while !input.is_empty() {
        let member = Decoder::new(Format::Gzip).decompress(input, output, true).ok().filter(|member| member.done)?;
        let (read, written) = (member.consumed, member.output.len());
        (input, output) = (&input[read..], &mut output[written..]);
    }
    output.is_empty().then_some(())
}

fn lz4_block(input: &[u8], output: &mut [u8]) -> bool {
    lz4_flex::block::decompress_into(input, output).ok() == Some(output.len())
}

/// Blocks, each after its decompressed and its compressed length.
fn hadoop_lz4(mut input: &[u8], mut output: &mut [u8]) -> Option<()> {
    while !input.is_empty() {
        let mut length = || Some(u32::from_be_bytes(input.split_off(..4)?.try_into().ok()?) as usize);
        let (decompressed, compressed) = (length()?, length()?);
        lz4_block(input.split_off(..compressed)?, output.split_off_mut(..decompressed)?).then_some(())?;
    }
    output.is_empty().then_some(())
}
