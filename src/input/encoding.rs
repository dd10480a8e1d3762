//! Text encodings: their names, and turning them into UTF-8.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

use encoding_rs::{Decoder, DecoderResult, REPLACEMENT, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::problem::{Cause, Problem};

const TRANSCODE_BYTES: usize = 64 << 10;
/// Stands for malformed input. It is never valid UTF-8, so the record's own check finds it.
const MALFORMED: u8 = 0xff;
/// A file in the wrong encoding can be malformed throughout, and must not fill the memory.
const MALFORMED_KEPT_MAX: usize = 1 << 18;
/// A malformed sequence and what the decoder read past it are never longer.
const LOOK_BACK_BYTES: usize = 8;

/// What Windows, Python and MySQL call encodings, without `-` and `_`, and the WHATWG label for each.
#[rustfmt::skip]
const OTHER_NAMES: &[(&str, &str)] = &[
    ("cp936", "gbk"), ("ms936", "gbk"), ("cp932", "shift_jis"), ("shiftjis", "shift_jis"), ("cp949", "euc-kr"),
    ("ms949", "euc-kr"), ("cp950", "big5"), ("ms950", "big5"), ("cp874", "windows-874"), ("euckr", "euc-kr"),
    ("eucjp", "euc-jp"), ("utf16", "utf-16le"), ("utf16le", "utf-16le"), ("utf16be", "utf-16be"),
    ("utf8sig", "utf-8"), ("utf8bom", "utf-8"), ("utf8mb4", "utf-8"), ("macroman", "macintosh"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    standard: &'static encoding_rs::Encoding,
    /// WHATWG reads "ascii" as windows-1252, in which every byte is valid and UTF-8 becomes `cafÃ©`.
    is_ascii: bool,
}

impl Encoding {
    fn of(standard: &'static encoding_rs::Encoding) -> Encoding {
        Encoding { standard, is_ascii: false }
    }

    pub(super) fn by_byte_order_mark(head: &[u8]) -> Option<Encoding> {
        encoding_rs::Encoding::for_bom(head).map(|(standard, _)| Encoding::of(standard))
    }

    pub fn name(self) -> &'static str {
        if self.is_ascii { "US-ASCII" } else { self.standard.name() }
    }

    pub fn is_utf8(self) -> bool {
        self.standard == UTF_8
    }

    pub fn is_utf16(self) -> bool {
        [UTF_16LE, UTF_16BE].contains(&self.standard)
    }
}

pub fn encoding_named(label: &str) -> Result<Encoding, Problem> {
    let bare = label.trim().to_ascii_lowercase().replace(['-', '_'], "");
    if ["ascii", "usascii", "ansix3.41968"].contains(&bare.as_str()) {
        return Ok(Encoding { standard: WINDOWS_1252, is_ascii: true });
    }
    let other = OTHER_NAMES.iter().find(|(name, _)| *name == bare).map_or(bare.as_str(), |(_, label)| label);
    let standard = [label, other].iter().find_map(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
    standard.filter(|standard| *standard != REPLACEMENT).map(Encoding::of).ok_or_else(|| {
        Cause::Settings
            .says(format!("'{label}' is no known encoding; try gbk, big5, shift_jis, windows-1252 or utf-16le"))
    })
}

/// Decoded text, as it stood in its file.
pub fn encode_back(text: &str, encoding: Encoding) -> Vec<u8> {
    match encoding.is_utf16() {
        true if encoding.standard == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        true => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        false => encoding.standard.encode(text).0.into_owned(),
    }
}

/// For each malformed sequence, the offset of the byte that stands for it in the decoded text, and its own bytes.
pub type Malformed = Vec<(u64, Vec<u8>)>;

pub fn transcode(source: impl Read, encoding: Encoding, malformed: Rc<RefCell<Malformed>>) -> impl Read {
    Transcoder {
        source: BufReader::with_capacity(TRANSCODE_BYTES, source),
        decoder: (!encoding.is_ascii).then(|| encoding.standard.new_decoder()),
        has_ended: false,
        input: Vec::new(),
        decoded: Cursor::default(),
        decoded_before: 0,
        malformed,
    }
}

struct Transcoder<R> {
    source: R,
    /// `None` for ASCII.
    decoder: Option<Decoder>,
    has_ended: bool,
    /// The bytes being decoded, after the last few of those before, where a malformed sequence may begin.
    input: Vec<u8>,
    decoded: Cursor<Vec<u8>>,
    decoded_before: u64,
    malformed: Rc<RefCell<Malformed>>,
}

impl<R: BufRead> Transcoder<R> {
    fn decode_more(&mut self) -> io::Result<()> {
        let fresh = self.source.fill_buf()?;
        self.input.drain(..self.input.len().saturating_sub(LOOK_BACK_BYTES));
        let (mut read, fresh_bytes) = (self.input.len(), fresh.len());
        self.input.extend_from_slice(fresh);
        self.source.consume(fresh_bytes);
        self.has_ended = fresh_bytes == 0;

        self.decoded.set_position(0);
        let output = self.decoded.get_mut();
        self.decoded_before += output.len() as u64;
        // No byte grows to more than three, and the decoder may hold a few from before.
        output.resize(3 * fresh_bytes + 32, 0);
        let (mut written, mut malformed) = (0, self.malformed.borrow_mut());
        loop {
            let (input, room) = (&self.input[read..], &mut output[written..]);
            let (result, more_read, more_written) = match &mut self.decoder {
                Some(decoder) => decoder.decode_to_utf8_without_replacement(input, room, self.has_ended),
                None => decode_ascii(input, room),
            };
            (read, written) = (read + more_read, written + more_written);
            let DecoderResult::Malformed(length, read_past) = result else { break };
            if malformed.len() < MALFORMED_KEPT_MAX {
                let end = read.saturating_sub(read_past.into());
                let bytes = self.input[end.saturating_sub(length.into())..end].to_vec();
                malformed.push((self.decoded_before + written as u64, bytes));
            }
            output[written] = MALFORMED;
            written += 1;
        }
        output.truncate(written);
        Ok(())
    }
}

/// Answers as a `Decoder` does: why it stopped, and how much it read and wrote.
fn decode_ascii(input: &[u8], output: &mut [u8]) -> (DecoderResult, usize, usize) {
    let valid = encoding_rs::Encoding::ascii_valid_up_to(input);
    output[..valid].copy_from_slice(&input[..valid]);
    match valid < input.len() {
        true => (DecoderResult::Malformed(1, 0), valid + 1, valid),
        false => (DecoderResult::InputEmpty, valid, valid),
    }
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty() && !self.has_ended {
            self.decode_more()?;
        }
        self.decoded.read(buffer)
    }
}
