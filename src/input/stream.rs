//! A source read from front to back: decompressed, and turned into UTF-8.

use std::cell::{Cell, RefCell};
use std::io::{self, Cursor, Read};
use std::rc::Rc;

use super::codec::Codec;
use super::encoding::{Encoding, Malformed, transcode};
use super::lz4::{is_skippable_frame, skip_exactly};

const MAGIC_BYTES: usize = 8;

/// What the user said about the bytes of every source.
#[derive(Clone, Copy, Debug)]
pub struct Decoding {
    pub codec: Option<Codec>,
    pub encoding: Option<Encoding>,
    pub infer: bool,
}

pub struct Stream<'a> {
    reader: Box<dyn Read + 'a>,
    pub codec: Option<Codec>,
    /// Set if the text is not UTF-8 already.
    pub encoding: Option<Encoding>,
    raw_bytes: Rc<Cell<u64>>,
    malformed: Rc<RefCell<Malformed>>,
}

impl<'a> Stream<'a> {
    pub fn new(raw: Box<dyn Read + 'a>, decoding: Decoding) -> io::Result<Stream<'a>> {
        let (raw_bytes, malformed) = (Rc::new(Cell::new(0)), Rc::default());
        let mut raw: Box<dyn Read + 'a> = Box::new(Counted(raw, raw_bytes.clone()));
        let mut head = read_head(&mut raw)?;
        // Only the frame after skippable ones tells LZ4 from zstd.
        let is_framed = decoding.codec.is_none() && decoding.infer && is_skippable_frame(&head);
        while is_framed && is_skippable_frame(&head) {
            let length = head[4..].try_into().map_err(|_| io::ErrorKind::UnexpectedEof)?;
            skip_exactly(&mut raw, u32::from_le_bytes(length).into())?;
            head = read_head(&mut raw)?;
        }
        let mut reader = prepend(head.clone(), raw);
        let codec = match decoding.codec {
            None if is_framed && head.is_empty() => {
                return Ok(Stream { reader, codec: Some(Codec::Zstd), encoding: None, raw_bytes, malformed });
            }
            None if is_framed => Codec::by_magic(&head).filter(|&codec| codec == Codec::Lz4).or(Some(Codec::Zstd)),
            _ if head.is_empty() => None,
            // Doris's `gz` also covers zlib.
            Some(Codec::Gz) if head[0] == 0x78 => Some(Codec::Deflate),
            None if decoding.infer => Codec::by_magic(&head),
            stated => stated,
        };
        if let Some(codec) = codec {
            if !codec.is_decoded_here() {
                return Ok(Stream { reader, codec: Some(codec), encoding: None, raw_bytes, malformed });
            }
            reader = codec.decode(reader)?;
            head = read_head(&mut reader)?;
            reader = prepend(head.clone(), reader);
        }
        let encoding = Encoding::by_byte_order_mark(&head).or(decoding.encoding).filter(|encoding| !encoding.is_utf8());
        if let Some(encoding) = encoding {
            reader = Box::new(transcode(reader, encoding, Rc::clone(&malformed)));
        }
        Ok(Stream { reader, codec, encoding, raw_bytes, malformed })
    }

    /// Whether the bytes read differ from those in the source.
    pub fn is_decoded(&self) -> bool {
        self.encoding.is_some() || self.codec.is_some_and(Codec::is_decoded_here)
    }

    /// How much of the source itself has been read.
    pub fn raw_bytes(&self) -> u64 {
        self.raw_bytes.get()
    }

    /// What the encoding could not decode since the last call. It may lie a little beyond what has been read.
    pub fn take_malformed(&mut self) -> Malformed {
        self.malformed.take()
    }

    /// Appends up to `amount` bytes, and says whether the stream has ended.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>, amount: usize) -> io::Result<bool> {
        Ok(self.by_ref().take(amount as u64).read_to_end(buffer)? < amount)
    }

    /// Puts bytes that were read back in front.
    pub fn unread(mut self, bytes: Vec<u8>) -> Stream<'a> {
        self.reader = prepend(bytes, self.reader);
        self
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

/// Enough to recognise a codec or a byte-order mark. A short line of text is neither, and a slow pipe may give no more
/// for a long time.
fn read_head(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let mut head = Vec::new();
    while head.len() < MAGIC_BYTES && !(head.ends_with(b"\n") && head.iter().all(is_text)) {
        if reader.by_ref().take(1).read_to_end(&mut head)? == 0 {
            break;
        }
    }
    Ok(head)
}

fn prepend<'a>(bytes: Vec<u8>, reader: Box<dyn Read + 'a>) -> Box<dyn Read + 'a> {
    Box::new(Cursor::new(bytes).chain(reader))
}

struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|amount| self.1.set(self.1.get() + *amount as u64))
    }
}
