//! LZ4 files: any number of frames, of the current, the skippable and the legacy kind.

use std::io::{self, BufRead, Cursor, Read};

use lz4_flex::frame::{self, FrameDecoder};

pub const FRAME_MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];
/// What `lz4 -l` writes: this, then blocks that each follow their length, and no end mark.
pub const LEGACY_MAGIC: [u8; 4] = [0x02, 0x21, 0x4c, 0x18];
const LEGACY_BLOCK_BYTES: usize = 8 << 20;

/// LZ4 and zstd share these frames, which hold no data: four bytes of magic, then their length.
pub fn is_skippable_frame(head: &[u8]) -> bool {
    matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

pub fn skip_exactly(reader: impl Read, length: u64) -> io::Result<()> {
    let skipped = io::copy(&mut reader.take(length), &mut io::sink())?;
    if skipped == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

pub fn needs_dictionary(error: &io::Error) -> bool {
    matches!(frame_error(error), Some(frame::Error::DictionaryNotSupported))
}

fn frame_error(error: &io::Error) -> Option<&frame::Error> {
    error.get_ref()?.downcast_ref()
}

pub struct Lz4Frames<R: Read> {
    decoder: FrameDecoder<Peeking<R>>,
    /// Whether a legacy frame may start, or go on, at the next byte.
    is_outside_frame: bool,
    is_in_legacy_frame: bool,
    legacy_block: Cursor<Vec<u8>>,
}

impl<R: Read> Lz4Frames<R> {
    pub fn new(source: R) -> Self {
        let decoder = FrameDecoder::new(Peeking { peeked: Vec::new(), source });
        Lz4Frames { decoder, is_outside_frame: true, is_in_legacy_frame: false, legacy_block: Cursor::default() }
    }

    /// Takes in the magic or the block of a legacy frame, and says whether there was one. The decoder can read one such
    /// frame, but takes the magic of the next for the length of a block.
    fn read_legacy(&mut self) -> io::Result<bool> {
        let source = self.decoder.get_mut();
        let Ok(word) = <[u8; 4]>::try_from(source.peek()?) else { return Ok(false) };
        let is_other_frame = word == FRAME_MAGIC || is_skippable_frame(&word);
        self.is_in_legacy_frame = word == LEGACY_MAGIC || (self.is_in_legacy_frame && !is_other_frame);
        if !self.is_in_legacy_frame {
            return Ok(false);
        }
        source.peeked.clear();
        if word != LEGACY_MAGIC {
            let length = u32::from_le_bytes(word) as usize;
            if length > lz4_flex::block::get_maximum_output_size(LEGACY_BLOCK_BYTES) {
                return Err(frame::Error::BlockTooBig.into());
            }
            let mut block = vec![0; length];
            source.read_exact(&mut block)?;
            let data = lz4_flex::block::decompress(&block, LEGACY_BLOCK_BYTES);
            self.legacy_block = Cursor::new(data.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?);
        }
        Ok(true)
    }
}

impl<R: Read> Read for Lz4Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() && self.legacy_block.fill_buf()?.is_empty() {
            if self.is_outside_frame && self.read_legacy()? {
                continue;
            }
            // The decoder reports the end of each frame as the end of the data, and a skippable frame as an error.
            self.is_outside_frame = false;
            match self.decoder.read(buffer) {
                // An empty block reads as nothing too. One more read fails if its frame is still open.
                Ok(0) if self.decoder.get_mut().peek()?.is_empty() => return self.decoder.read(buffer),
                Ok(0) => {}
                Ok(amount) => return Ok(amount),
                Err(error) => match frame_error(&error) {
                    Some(&frame::Error::SkippableFrame(length)) => skip_exactly(self.decoder.get_mut(), length.into())?,
                    _ => return Err(error),
                },
            }
            self.is_outside_frame = true;
        }
        self.legacy_block.read(buffer)
    }
}

struct Peeking<R> {
    peeked: Vec<u8>,
    source: R,
}

impl<R: Read> Peeking<R> {
    /// The next four bytes, or as many as are left.
    fn peek(&mut self) -> io::Result<&[u8]> {
        self.source.by_ref().take(4 - self.peeked.len() as u64).read_to_end(&mut self.peeked)?;
        Ok(&self.peeked)
    }
}

impl<R: Read> Read for Peeking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.peeked.is_empty() {
            return self.source.read(buffer);
        }
        let amount = self.peeked.as_slice().read(buffer)?;
        self.peeked.drain(..amount);
        Ok(amount)
    }
}
