//! Streams give back all that was packed into them, or an error.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};

use crate::input::{Codec, Decoding, Stream, encode_back, encoding_named};

const CODECS: [Codec; 4] = [Codec::Gz, Codec::Deflate, Codec::Lz4, Codec::Zstd];
const INFERRED: Decoding = Decoding { codec: None, encoding: None, infer: true };
const SKIPPABLE_FRAME: &[u8] = b"\x53\x2a\x4d\x18\x05\0\0\0notes";

/// One member or frame, of several blocks.
fn pack(codec: Codec, data: &[u8], has_checksum: bool) -> Vec<u8> {
    fn fill<W: Write>(mut encoder: W, data: &[u8]) -> W {
        for block in data.chunks(data.len() / 3 + 1) {
            encoder.write_all(block).and_then(|()| encoder.flush()).unwrap();
        }
        encoder
    }
    match codec {
        Codec::Gz => fill(GzEncoder::new(Vec::new(), Compression::fast()), data).finish().unwrap(),
        Codec::Deflate => fill(ZlibEncoder::new(Vec::new(), Compression::fast()), data).finish().unwrap(),
        Codec::Lz4 => {
            let frame = FrameInfo::new().content_checksum(has_checksum);
            fill(FrameEncoder::with_frame_info(frame, Vec::new()), data).finish().unwrap()
        }
        _ => {
            let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
            encoder.include_checksum(has_checksum).unwrap();
            fill(encoder, data).finish().unwrap()
        }
    }
}

/// Hands over a byte at a time, as a slow pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

/// `None` for an error. How the bytes arrive must not matter.
fn unpack(raw: &[u8], decoding: Decoding) -> Option<Vec<u8>> {
    let read = |raw: Box<dyn Read + '_>| {
        let (mut stream, mut data) = (Stream::new(raw, decoding).ok()?, Vec::new());
        while !stream.append_to(&mut data, 100).ok()? {}
        Some(data)
    };
    let at_once = read(Box::new(raw));
    assert!(at_once == read(Box::new(Trickle(raw))));
    at_once
}

fn stated(codec: Codec) -> Decoding {
    Decoding { codec: Some(codec), ..INFERRED }
}

fn rows(count: usize) -> Vec<u8> {
    (0..count).flat_map(|row| format!("{row},some text\n").into_bytes()).collect()
}

#[test]
fn a_stream_cut_anywhere_but_between_frames_is_an_error() {
    for (codec, has_checksum) in CODECS.into_iter().flat_map(|codec| [(codec, false), (codec, true)]) {
        let mut frames: Vec<_> =
            [rows(20), rows(0), rows(9)].map(|data| (pack(codec, &data, has_checksum), data)).into();
        if matches!(codec, Codec::Lz4 | Codec::Zstd) {
            [3, 1, 0].into_iter().for_each(|place| frames.insert(place, (SKIPPABLE_FRAME.to_vec(), Vec::new())));
        }
        let (mut raw, mut data) = (Vec::new(), Vec::new());
        for (frame, content) in frames {
            data.extend(content);
            for (index, &byte) in frame.iter().enumerate() {
                raw.push(byte);
                let expected = (index + 1 == frame.len()).then(|| data.clone());
                assert_eq!(unpack(&raw, stated(codec)), expected, "{codec:?} cut at {}", raw.len());
                // Less than a magic number is not known to be compressed, and zlib has none.
                if raw.len() >= 4 && codec != Codec::Deflate {
                    assert_eq!(unpack(&raw, INFERRED), expected, "inferred {codec:?} cut at {}", raw.len());
                }
            }
        }
    }
}

#[test]
fn a_flipped_bit_never_changes_checksummed_data() {
    for codec in CODECS {
        let data = rows(12);
        let raw = pack(codec, &data, true);
        for bit in 0..8 * raw.len() {
            let mut damaged = raw.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(unpack(&damaged, stated(codec)).is_none_or(|read| read == data), "{codec:?}, bit {bit}");
        }
    }
}

#[test]
fn text_after_the_last_frame_is_an_error() {
    for codec in CODECS {
        assert_eq!(unpack(&[pack(codec, b"1\n", true), rows(3)].concat(), stated(codec)), None, "{codec:?}");
    }
}

#[test]
fn zeros_may_pad_the_end_of_gzip() {
    let member = pack(Codec::Gz, b"1\n", true);
    for length in [1, 3, 512, 200_000] {
        let padded = [member.clone(), vec![0; length]].concat();
        assert_eq!(unpack(&padded, INFERRED), Some(b"1\n".to_vec()));
        assert_eq!(unpack(&[padded, member.clone()].concat(), INFERRED), None, "a hole is damage");
    }
}

#[test]
fn an_lz4_frame_cut_after_an_empty_block_is_an_error() {
    let mut raw = pack(Codec::Lz4, &rows(3), false);
    raw.splice(raw.len() - 4.., *b"\x01\0\0\0\0");
    assert_eq!(unpack(&raw, INFERRED), None);
}

#[test]
fn encodings_become_utf8() {
    let cases = [("gbk", "1,\u{4e2d}\u{6587}\n"), ("shift_jis", "\u{ff71}\u{8868}\n"), ("windows-1252", "\u{20ac}")];
    for (name, row) in cases {
        let encoding = encoding_named(name).unwrap();
        let text = row.repeat(70_000 / row.chars().count());
        let (raw, decoding) = (encode_back(&text, encoding), Decoding { encoding: Some(encoding), ..INFERRED });
        assert!(unpack(&raw, decoding).unwrap() == text.as_bytes());
        assert!(unpack(&pack(Codec::Gz, &raw, true), decoding).unwrap() == text.as_bytes());
    }
}

#[test]
fn a_character_cut_short_is_never_valid_utf8() {
    let raw: Vec<u8> = "\u{feff}a\u{1f600}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let read = |length: usize| String::from_utf8(unpack(&raw[..length], INFERRED).unwrap()).ok();
    let expected = [Some(""), None, Some("a"), None, None, None, Some("a\u{1f600}")];
    assert_eq!((2..=8).map(read).collect::<Vec<_>>(), expected.map(|text| text.map(str::to_owned)));
}

#[test]
fn lz4_frames_of_different_kinds_may_follow_each_other() {
    let data = rows(15_000);
    let frame = |(mode, size)| {
        let mut encoder = FrameEncoder::with_frame_info(FrameInfo::new().block_mode(mode).block_size(size), Vec::new());
        encoder.write_all(&data).unwrap();
        encoder.finish().unwrap()
    };
    let (linked, independent) = ((BlockMode::Linked, BlockSize::Max64KB), (BlockMode::Independent, BlockSize::Max1MB));
    assert!(unpack(&[linked, independent, linked].map(frame).concat(), INFERRED) == Some(data.repeat(3)));
}

#[test]
fn malformed_text_can_be_restored_to_its_own_bytes() {
    let cases: [(&str, &[u8]); 4] = [
        ("gbk", b"1,\xd6\xd0\x81 x\xff\n2,\x81\x30\x81,\xce\xc4\x81"),
        ("shift_jis", b"\x95\x5c\x81\n\xa0"),
        ("utf-16be", b"\0a\xd8\x3d\0b\xdc\0\x4e\x2d\0"),
        ("ascii", b"caf\xc3\xa9\n"),
    ];
    for (name, raw) in cases {
        let encoding = encoding_named(name).unwrap();
        for source in [Box::new(raw) as Box<dyn Read>, Box::new(Trickle(raw))] {
            let mut stream = Stream::new(source, Decoding { encoding: Some(encoding), ..INFERRED }).unwrap();
            let (mut decoded, mut restored, mut from) = (Vec::new(), Vec::new(), 0);
            stream.read_to_end(&mut decoded).unwrap();

            let good = |bytes: &[u8]| encode_back(str::from_utf8(bytes).unwrap(), encoding);
            for (at, bytes) in stream.take_malformed() {
                restored.extend([good(&decoded[from..at as usize]), bytes].concat());
                from = at as usize + 1;
            }
            assert_eq!([restored, good(&decoded[from..])].concat(), raw, "{name}");
        }
    }
}

#[test]
fn a_short_first_line_is_handed_on_without_waiting_for_more() {
    struct Silent;
    impl Read for Silent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("a pipe would block here"))
        }
    }
    let mut line = [0; 4];

    Stream::new(Box::new(b"1,a\n".chain(Silent)), INFERRED).unwrap().read_exact(&mut line).unwrap();

    assert_eq!(&line, b"1,a\n");
}
