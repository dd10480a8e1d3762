//! The pages of one column chunk, fetched one at a time. A page that is passed over costs only its header.

use std::io::Cursor;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::index_reader::decode_offset_index;
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use super::error::{Result, damaged, unsupported};
use super::file::{FileBytes, SharedBytes};
use super::footer::chunk_bytes;
use super::thrift::{self, Seen};
use crate::sync::Locked;

/// A header is short, unless it holds the page's least and greatest value and those are long.
const HEADER_BYTES: [u64; 3] = [256, 16 << 10, 16 << 20];
const PAGE_BYTES_MAX: u64 = 1 << 30;
const INDEX_BYTES_MAX: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageKind {
    Data,
    Dictionary,
    Other,
}

pub struct PageHeader {
    pub kind: PageKind,
    /// NULLs and empty lists included.
    pub entries: u64,
    pub expanded_bytes: u64,
    /// In the file.
    start: u64,
    body: Range<u64>,
    bytes: Vec<u8>,
}

impl PageHeader {
    /// Of the first page in `place`.
    pub fn read(file: &dyn FileBytes, place: Range<u64>) -> Result<PageHeader> {
        for guess in HEADER_BYTES {
            let mut bytes = file.read(place.start..place.end.min(place.start + guess))?;
            let (mut kind, mut entries, mut expanded_bytes, mut stored_bytes) = (PageKind::Other, 0, 0, 0);
            // The numbers are the field ids of `PageHeader` in the format's definition.
            let length = thrift::walk(&bytes, &mut |path, seen| match (path, seen) {
                ([1], Seen::Integer(0 | 3)) => kind = PageKind::Data,
                ([1], Seen::Integer(2)) => kind = PageKind::Dictionary,
                ([2], Seen::Integer(size)) => expanded_bytes = size.cast_unsigned(),
                ([3], Seen::Integer(size)) => stored_bytes = size.cast_unsigned(),
                ([5 | 7 | 8, 1], Seen::Integer(count)) => entries = count.cast_unsigned(),
                _ => {}
            });
            let Some(length) = length else { continue };
            let body_start = place.start + length as u64;
            if stored_bytes > place.end - body_start || entries > i32::MAX as u64 {
                break;
            }
            bytes.truncate(length);
            let body = body_start..body_start + stored_bytes;
            return Ok(PageHeader { kind, entries, expanded_bytes, start: place.start, body, bytes });
        }
        Err(damaged("a page's header is malformed"))
    }
}

/// The header and body of one page. The decoder takes it for a file, and finds in it whatever it asks for next.
#[derive(Default)]
struct Fetched(Mutex<(Vec<u8>, Vec<u8>)>);

impl Length for Fetched {
    fn len(&self) -> u64 {
        u64::MAX
    }
}

impl ChunkReader for Fetched {
    type T = Cursor<Vec<u8>>;

    fn get_read(&self, _: u64) -> parquet::errors::Result<Self::T> {
        Ok(Cursor::new(std::mem::take(&mut self.0.locked().0)))
    }

    fn get_bytes(&self, _: u64, _: usize) -> parquet::errors::Result<Bytes> {
        Ok(std::mem::take(&mut self.0.locked().1).into())
    }
}

pub struct Pages<'a> {
    file: SharedBytes<'a>,
    unread: Range<u64>,
    expanded_bytes_max: u64,
    /// Where the chunk's offset index lies, and its entries once they are needed.
    index_place: Option<Range<u64>>,
    index: Vec<PageLocation>,
    fetched: Arc<Fetched>,
    /// It verifies the checksum, if there is one, and decompresses.
    decoder: SerializedPageReader<Fetched>,
}

impl<'a> Pages<'a> {
    pub fn new(file: SharedBytes<'a>, chunk: &ColumnChunkMetaData) -> Result<Pages<'a>> {
        let fetched = Arc::new(Fetched::default());
        let is_sound = |place: &Range<u64>| place.end <= file.length() && place.end - place.start <= INDEX_BYTES_MAX;
        Ok(Pages {
            unread: chunk_bytes(chunk),
            // Not every writer's sum is exact.
            expanded_bytes_max: chunk.uncompressed_size().cast_unsigned().max(16 << 20),
            index_place: chunk.offset_index_range().filter(is_sound),
            index: Vec::new(),
            decoder: SerializedPageReader::new(fetched.clone(), chunk, 0, None)?,
            fetched,
            file,
        })
    }

    /// Moves past the next page, which may then be decoded or forgotten.
    pub fn next_header(&mut self) -> Result<Option<PageHeader>> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let header = PageHeader::read(&*self.file, self.unread.clone())?;
        self.unread.start = header.body.end;
        Ok(Some(header))
    }

    pub fn decode(&mut self, header: PageHeader) -> Result<Page> {
        if header.expanded_bytes > self.expanded_bytes_max {
            return Err(damaged(format!("a page claims {} bytes", header.expanded_bytes)));
        }
        if header.expanded_bytes.max(header.body.end - header.body.start) > PAGE_BYTES_MAX {
            return Err(unsupported(format!("a page of over {} GiB", PAGE_BYTES_MAX >> 30)));
        }
        *self.fetched.0.locked() = (header.bytes, self.file.read(header.body)?);
        self.decoder.get_next_page()?.ok_or_else(|| damaged("a page is missing"))
    }

    /// The rows of a page, if the offset index tells. A header's own count is wrong in the files of some writers.
    pub fn indexed_rows(&mut self, header: &PageHeader) -> Result<Option<u64>> {
        if let Some(place) = self.index_place.take() {
            self.index = decode_offset_index(&self.file.read(place)?)?.page_locations().clone();
        }
        let at = self.index.binary_search_by_key(&header.start, |page| page.offset.cast_unsigned());
        Ok(match at.ok().and_then(|at| self.index.get(at..at + 2)) {
            Some([page, next]) => u64::try_from(next.first_row_index.saturating_sub(page.first_row_index)).ok(),
            _ => None,
        })
    }
}
