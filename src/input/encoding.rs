//! Text encodings: their names, and turning them into UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, REPLACEMENT};

use crate::problem::{Cause, Problem};

const TRANSCODE_BYTES: usize = 64 << 10;
/// Stands for malformed input. It is never valid UTF-8, so the record's own check finds it.
const MALFORMED: u8 = 0xff;

pub fn encoding_named(label: &str) -> Result<&'static Encoding, Problem> {
    match Encoding::for_label(label.as_bytes()) {
        Some(encoding) if encoding != REPLACEMENT => Ok(encoding),
        _ => Err(Cause::Settings
            .says(format!("'{label}' is no known encoding; try gbk, big5, shift_jis, windows-1252 or utf-16le"))),
    }
}

pub fn transcode(source: impl Read, encoding: &'static Encoding) -> impl Read {
    let source = BufReader::with_capacity(TRANSCODE_BYTES, source);
    Transcoder { source, decoder: Some(encoding.new_decoder()), decoded: Cursor::default() }
}

struct Transcoder<R> {
    source: R,
    /// `None` after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let mut input = self.source.fill_buf()?;
            let (length, last) = (input.len(), input.is_empty());
            let output = self.decoded.get_mut();
            // No byte grows to more than three, and the decoder may hold a few from before.
            output.resize(3 * length + 32, 0);
            let mut written = 0;
            loop {
                let (result, read, more) =
                    decoder.decode_to_utf8_without_replacement(input, &mut output[written..], last);
                (input, written) = (&input[read..], written + more);
                let DecoderResult::Malformed(..) = result else { break };
                output[written] = MALFORMED;
                written += 1;
            }
            output.truncate(written);
            let consumed = length - input.len();
            self.source.consume(consumed);
            self.decoded.set_position(0);
            if last {
                self.decoder = None;
            }
        }
        self.decoded.read(buffer)
    }
}
