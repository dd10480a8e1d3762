//! One page: its header, and its body as the column readers take it.

use std::ops::Range;

use parquet::basic::{CompressionCodec, Encoding};
use parquet::column::page::Page;

use super::codec::decompress;
use super::error::{Result, damaged, unsupported};
use super::file::FileBytes;
use super::thrift::{self, Seen};

/// A header is short, unless it holds the page's least and greatest value and those are long.
const HEADER_BYTES: [u64; 3] = [256, 16 << 10, 16 << 20];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PageKind {
    Data,
    /// Its levels come first, and are never compressed.
    DataV2,
    Dictionary,
    #[default]
    Other,
}

#[derive(Default)]
pub struct PageHeader {
    pub kind: PageKind,
    /// NULLs and empty lists included.
    pub entries: u64,
    pub expanded_bytes: u64,
    /// In the file.
    pub start: u64,
    pub body: Range<u64>,
    checksum: Option<u32>,
    /// Of the values, the definition levels and the repetition levels.
    encodings: [i64; 3],
    nulls: u64,
    definition_bytes: u64,
    repetition_bytes: u64,
    is_uncompressed: bool,
}

impl PageHeader {
    /// Of the first page in `place`.
    pub fn read(file: &dyn FileBytes, place: Range<u64>) -> Result<PageHeader> {
        for guess in HEADER_BYTES {
            let bytes = file.read(place.start..place.end.min(place.start + guess))?;
            let mut header = PageHeader::default();
            let Some(length) = thrift::walk(&bytes, &mut |path, seen| header.note(path, seen)) else { continue };
            let (body_start, stored_bytes) = (place.start + length as u64, header.body.end);
            let counts = [header.entries, header.expanded_bytes, header.definition_bytes, header.repetition_bytes];
            if stored_bytes > place.end - body_start || counts.iter().any(|&count| count > i32::MAX as u64) {
                break;
            }
            return Ok(PageHeader { start: place.start, body: body_start..body_start + stored_bytes, ..header });
        }
        Err(damaged("a page's header is malformed"))
    }

    /// The numbers are the field ids of `PageHeader` in the format's definition.
    fn note(&mut self, path: &[i64], seen: Seen) {
        const DATA: i64 = 5;
        const DICTIONARY: i64 = 7;
        const DATA_V2: i64 = 8;
        let Seen::Integer(number) = seen else {
            self.is_uncompressed |= matches!((path, seen), ([DATA_V2, 7], Seen::Boolean(false)));
            return;
        };
        let count = number.cast_unsigned();
        match (path, number) {
            ([1], 0) => self.kind = PageKind::Data,
            ([1], 2) => self.kind = PageKind::Dictionary,
            ([1], 3) => self.kind = PageKind::DataV2,
            ([2], _) => self.expanded_bytes = count,
            ([3], _) => self.body = 0..count,
            ([4], _) => self.checksum = Some(number as u32),
            ([DATA | DICTIONARY | DATA_V2, 1], _) => self.entries = count,
            ([DATA | DICTIONARY, 2] | [DATA_V2, 4], _) => self.encodings[0] = number,
            ([DATA, 3], _) => self.encodings[1] = number,
            ([DATA, 4], _) => self.encodings[2] = number,
            ([DATA_V2, 2], _) => self.nulls = count,
            ([DATA_V2, 5], _) => self.definition_bytes = count,
            ([DATA_V2, 6], _) => self.repetition_bytes = count,
            _ => {}
        }
    }

    /// Verifies the checksum of the body, if there is one, and decompresses it.
    pub fn into_page(self, body: Vec<u8>, codec: CompressionCodec) -> Result<Page> {
        if self.checksum.is_some_and(|checksum| checksum != crc32fast::hash(&body)) {
            return Err(damaged("a page's checksum is wrong"));
        }
        let is_compressed = codec != CompressionCodec::UNCOMPRESSED && !self.is_uncompressed;
        let body = if is_compressed { self.expand(&body, codec) } else { Some(body) };
        let buf = body.ok_or_else(|| damaged("a page cannot be decompressed"))?.into();
        let [encoding, of_definitions, of_repetitions] = self.encodings.map(|number| {
            let known = Encoding::VARIANTS.iter().copied().find(|&encoding| encoding as i64 == number);
            known.ok_or_else(|| unsupported(format!("the encoding {number}")))
        });
        let (encoding, num_values) = (encoding?, self.entries as u32);
        Ok(match self.kind {
            PageKind::Data => Page::DataPage {
                buf,
                num_values,
                encoding,
                def_level_encoding: of_definitions?,
                rep_level_encoding: of_repetitions?,
                statistics: None,
            },
            PageKind::DataV2 if self.nulls <= self.entries => Page::DataPageV2 {
                buf,
                num_values,
                encoding,
                num_nulls: self.nulls as u32,
                // The readers count the rows themselves.
                num_rows: 0,
                def_levels_byte_len: self.definition_bytes as u32,
                rep_levels_byte_len: self.repetition_bytes as u32,
                is_compressed: false,
                statistics: None,
            },
            PageKind::Dictionary
                if matches!(encoding, Encoding::PLAIN | Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY) =>
            {
                Page::DictionaryPage { buf, num_values, encoding, is_sorted: false }
            }
            _ => return Err(damaged("a page's header is malformed")),
        })
    }

    fn expand(&self, body: &[u8], codec: CompressionCodec) -> Option<Vec<u8>> {
        let mut expanded = vec![0; self.expanded_bytes as usize];
        let (levels, compressed) = body.split_at_checked((self.definition_bytes + self.repetition_bytes) as usize)?;
        let (front, values) = expanded.split_at_mut_checked(levels.len())?;
        front.copy_from_slice(levels);
        // For a page of only NULLs, some writers store nothing, and others compress nothing.
        (values.is_empty() || decompress(codec, compressed, values)).then_some(expanded)
    }
}
