//! The pages of one column chunk, fetched one at a time. A page that is passed over costs only its header.

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::CompressionCodec;
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::index_reader::decode_offset_index;
use parquet::file::page_index::offset_index::PageLocation;

use super::error::{Result, damaged, unsupported};
use super::file::SharedBytes;
use super::footer::chunk_bytes;
use super::large_pages::{LARGE_PAGE_BYTES, LargePages, SharedPage};
use super::page::PageHeader;
use crate::sync::Locked;

const PAGE_BYTES_MAX: u64 = 1 << 30;
const INDEX_BYTES_MAX: u64 = 64 << 20;

pub struct Pages<'a> {
    file: SharedBytes<'a>,
    unread: Range<u64>,
    expanded_bytes_max: u64,
    /// Where the chunk's offset index lies, and its entries once they are needed.
    index_place: Option<Range<u64>>,
    index: Vec<PageLocation>,
    codec: CompressionCodec,
    large_pages: LargePages,
    /// Keeps the current page for the other threads, if it is large.
    current: Option<Arc<SharedPage>>,
}

impl<'a> Pages<'a> {
    pub fn new(file: SharedBytes<'a>, chunk: &ColumnChunkMetaData, large_pages: LargePages) -> Pages<'a> {
        let is_sound = |place: &Range<u64>| place.end <= file.length() && place.end - place.start <= INDEX_BYTES_MAX;
        Pages {
            unread: chunk_bytes(chunk),
            // Not every writer's sum is exact.
            expanded_bytes_max: chunk.uncompressed_size().cast_unsigned().max(16 << 20),
            index_place: chunk.offset_index_range().filter(is_sound),
            index: Vec::new(),
            codec: chunk.compression_codec(),
            file,
            large_pages,
            current: None,
        }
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
        self.current = (header.expanded_bytes >= LARGE_PAGE_BYTES).then(|| self.large_pages.at(header.start));
        let Some(shared) = &self.current else { return self.fetch(header) };
        let page = &mut *shared.locked();
        match page {
            Some(page) => Ok(page.clone()),
            None => Ok(page.insert(self.fetch(header)?).clone()),
        }
    }

    fn fetch(&self, header: PageHeader) -> Result<Page> {
        let body = self.file.read(header.body.clone())?;
        header.into_page(body, self.codec)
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
