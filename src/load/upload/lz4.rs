//! Writing an LZ4 frame. `--compress` is for slow links, where the size is what counts, and the compressors at
//! hand remember only 4,096 places. This one remembers 65,536, which saves a tenth on rows of text.

use crate::bits::{self, word_at};

const BLOCK_BYTES: usize = 256 << 10;
/// The magic number, "independent blocks without checksums", "of up to 256 KiB", and the hash of those two.
const HEADER: [u8; 7] = [0x04, 0x22, 0x4d, 0x18, 0x60, 0x50, 0xfb];
const END_MARK: [u8; 4] = [0; 4];
/// Added to the length of a block that is not compressed.
const STORED: u32 = 1 << 31;

const MATCH_BYTES_MIN: usize = 4;
/// The format wants a block to end in 12 bytes without a new match, and we compare 8 at a time.
const TAIL_BYTES: usize = 20;
/// A length of this much or more goes on in further bytes.
const NIBBLE_MAX: usize = 15;

/// With slack, so that whole words can be read anywhere in it.
type Block = [u8; BLOCK_BYTES + 16];
/// By the hash of six bytes, the low bits of the place where they were last seen. It may be stale, so each is checked.
type Places = [u16; 1 << 16];

pub struct Frame {
    /// What is ready to be sent.
    pub output: Vec<u8>,
    /// Empty once it has been written.
    header: &'static [u8],
    block: Box<Block>,
    filled: usize,
    places: Box<Places>,
}

impl Frame {
    pub fn new() -> Frame {
        Frame { output: Vec::new(), header: &HEADER, block: zeroed(), filled: 0, places: zeroed() }
    }

    pub fn write(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let taken = bytes.split_off(..bytes.len().min(BLOCK_BYTES - self.filled)).expect("it is that long");
            self.block[self.filled..][..taken.len()].copy_from_slice(taken);
            self.filled += taken.len();
            if self.filled == BLOCK_BYTES {
                self.end_block();
            }
        }
    }

    pub fn finish(&mut self) {
        self.end_block();
        self.output.extend_from_slice(&END_MARK);
    }

    fn end_block(&mut self) {
        self.output.extend_from_slice(std::mem::take(&mut self.header));
        if self.filled == 0 {
            return;
        }
        let (length, start) = (std::mem::take(&mut self.filled), self.output.len() + size_of::<u32>());
        // Bytes without any match grow by one in 255.
        self.output.resize(start + length + length / 128 + 64, 0);
        let written = compress(&self.block, length, &mut self.places, &mut self.output[start..]);
        self.output.truncate(start + written.min(length));
        if written >= length {
            self.output[start..].copy_from_slice(&self.block[..length]);
        }
        let size = if written >= length { length as u32 | STORED } else { written as u32 };
        self.output[start - size_of::<u32>()..start].copy_from_slice(&size.to_le_bytes());
    }
}

/// Without passing through the stack.
fn zeroed<T: Copy + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].into_boxed_slice().try_into().ok().expect("it has that size")
}

/// Writes `block[..length]` as sequences: some bytes as they are, and then a match with earlier ones.
fn compress(block: &Block, length: usize, places: &mut Places, output: &mut [u8]) -> usize {
    bits::widened(
        #[inline(always)]
        move || {
            // The remainder changes no place that counts, and spares a check of bounds.
            let word = |at: usize| word_at(block, at % BLOCK_BYTES);
            let slot = |at: usize| ((word(at) << 16).wrapping_mul(0xcf1b_bcdc_b7a5_6463) >> 48) as usize;
            let (mut at, mut copied, limit) = (1, 0, length.saturating_sub(TAIL_BYTES));
            let mut sink = Sink { output, written: 0 };
            while at < limit {
                let last_seen = std::mem::replace(&mut places[slot(at)], at as u16);
                let distance = usize::from((at as u16).wrapping_sub(last_seen));
                let mut difference = word(at) ^ word(at.wrapping_sub(distance));
                if difference as u32 != 0 || !(1..=at).contains(&distance) {
                    // Steps grow in data that does not repeat.
                    at += 1 + (at - copied) / 64;
                    continue;
                }
                let (mut start, mut end) = (at, at);
                while difference == 0 && end + 8 < limit {
                    end += 8;
                    difference = word(end) ^ word(end - distance);
                }
                end += difference.trailing_zeros() as usize / 8;
                while start > copied.max(distance) && word(start - 1) as u8 == word(start - 1 - distance) as u8 {
                    start -= 1;
                }
                sink.push_literals(&block[copied..], start - copied, end - start - MATCH_BYTES_MIN);
                sink.push_match(distance as u16, end - start - MATCH_BYTES_MIN);
                for inside in [at + 1, at + 2, end - 3, end - 2, end - 1] {
                    places[slot(inside)] = inside as u16;
                }
                (at, copied) = (end, end);
            }
            sink.push_literals(&block[copied..], length - copied, 0);
            sink.written
        },
    )
}

struct Sink<'a> {
    output: &'a mut [u8],
    written: usize,
}

impl Sink<'_> {
    /// Starts a sequence, whose first byte holds both of its lengths.
    #[inline(always)]
    fn push_literals(&mut self, onwards: &[u8], count: usize, match_length: usize) {
        self.push([(count.min(NIBBLE_MAX) << 4 | match_length.min(NIBBLE_MAX)) as u8]);
        if count < NIBBLE_MAX {
            // A fixed size is faster to copy, and what follows overwrites the excess.
            self.output[self.written..][..16].copy_from_slice(&onwards[..16]);
        } else {
            self.push_rest_of(count);
            self.output[self.written..][..count].copy_from_slice(&onwards[..count]);
        }
        self.written += count;
    }

    #[inline(always)]
    fn push_match(&mut self, distance: u16, length: usize) {
        self.push(distance.to_le_bytes());
        if length >= NIBBLE_MAX {
            self.push_rest_of(length);
        }
    }

    #[inline(always)]
    fn push_rest_of(&mut self, length: usize) {
        let rest = length - NIBBLE_MAX;
        (0..rest / 255).for_each(|_| self.push([255]));
        self.push([(rest % 255) as u8]);
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, bytes: [u8; N]) {
        self.output[self.written..][..N].copy_from_slice(&bytes);
        self.written += N;
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn frame_of(pieces: &[Vec<u8>]) -> Vec<u8> {
        let mut frame = Frame::new();
        pieces.iter().for_each(|piece| frame.write(piece));
        frame.finish();
        frame.output
    }

    fn decoded(frame: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        lz4_flex::frame::FrameDecoder::new(frame).read_to_end(&mut bytes).unwrap();
        bytes
    }

    /// Noise from an alphabet of any size, said any number of times.
    fn piece() -> impl Strategy<Value = Vec<u8>> {
        let length = prop_oneof![4 => 0..40_usize, 2 => 250..290_usize, 1 => 65_500..65_560_usize];
        (any::<u64>(), prop_oneof![1..5_u64, Just(256)], length, 1..6_usize).prop_map(
            |(mut seed, letters, length, times)| {
                let next = || {
                    seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                    ((seed >> 40) % letters) as u8
                };
                std::iter::repeat_with(next).take(length).collect::<Vec<u8>>().repeat(times)
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_come_back_from_another_decoder(pieces in vec(piece(), 1..6)) {
            prop_assert!(decoded(&frame_of(&pieces)) == pieces.concat());
        }
    }

    /// The servers' decoder insists on this, and the one above does not.
    #[test]
    fn a_block_ends_in_twelve_bytes_without_a_match() {
        for length in (30..80).chain(BLOCK_BYTES - 9..=BLOCK_BYTES) {
            let frame = frame_of(&[vec![b'x'; length]]);
            assert!(frame.strip_suffix(&END_MARK).unwrap().ends_with(&[b'x'; 12]), "{length}");
            assert!(frame.len() < length + HEADER.len() + 8 && decoded(&frame) == vec![b'x'; length], "{length}");
        }
    }
}
