//! The entries of one leaf in one row group, a batch at a time.

use std::sync::Arc;

use parquet::basic::{Encoding, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescriptor;

use super::cells::{Cells, Screen};
use super::decoder::{Decoder, Levels};
use super::delta::has_sound_counts;
use super::error::{ParquetError, Result, damaged, unsupported};
use super::page::{PageHeader, PageKind};
use super::pages::Pages;
use super::scalar::{Scalar, Style};

/// The batches of all columns together should stay in cache.
pub const BATCH_ROWS: usize = 1024;
pub const BATCH_BYTES: usize = 64 << 10;
/// Something is kept for all of a page's entries at once if they belong to one row, or are delta-encoded strings.
const PAGE_ENTRIES_MAX: u64 = 1 << 27;

pub fn too_few_rows() -> ParquetError {
    damaged("it holds fewer rows than the footer says")
}

pub struct Leaf<'a> {
    /// One for each entry of the batch, NULL where it has no value.
    pub cells: Cells,
    levels: Levels,
    column: Arc<ColumnDescriptor>,
    scalar: Scalar,
    style: Style,
    pages: Pages<'a>,
    /// For the current page, unless that holds indices.
    values: Option<Decoder>,
    /// Present from the dictionary page on.
    indices: Option<Decoder>,
    entries_left_in_page: usize,
    batch_rows: usize,
}

impl<'a> Leaf<'a> {
    pub fn new(
        pages: Pages<'a>,
        chunk: &ColumnChunkMetaData,
        scalar: Scalar,
        style: Style,
        screen: Screen,
    ) -> Leaf<'a> {
        Leaf {
            cells: Cells::new(screen),
            levels: Levels::default(),
            column: chunk.column_descr_ptr(),
            scalar,
            style,
            pages,
            values: None,
            indices: None,
            entries_left_in_page: 0,
            batch_rows: 16,
        }
    }

    fn is_flat(&self) -> bool {
        self.column.max_rep_level() == 0
    }

    /// Whether an entry is left. Decodes the next batch if this one is used up.
    #[inline]
    pub fn has_entry(&mut self) -> Result<bool> {
        if self.cells.unused().is_empty() { self.next_batch() } else { Ok(true) }
    }

    /// The repetition and definition level of the next entry.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<(i16, i16)>> {
        let has_entry = self.has_entry()?;
        let level = |levels: &[i16]| levels.get(self.cells.next).copied().unwrap_or(0);
        Ok(has_entry.then(|| (level(&self.levels.repetitions), level(&self.levels.definitions))))
    }

    /// Uses up the entry that `peek` has shown.
    #[inline]
    pub fn take(&mut self) -> Option<&[u8]> {
        self.cells.next += 1;
        self.cells.spans[self.cells.next - 1].value(&self.cells.text)
    }

    /// Passes over the first rows of the chunk, by whole pages where their rows are known.
    pub fn skip(&mut self, mut rows: u64) -> Result<()> {
        if rows == 0 {
            return Ok(());
        }
        while rows > 0 {
            if self.entries_left_in_page > 0 && self.is_flat() {
                // The crate's readers skip only within a page of which they have read something.
                let unread = rows.min(self.entries_left_in_page as u64) as usize - self.read(1, false)?;
                let skipped = self.values.as_mut().or(self.indices.as_mut()).expect("a page is open").skip(unread)?;
                self.entries_left_in_page -= skipped;
                rows -= 1 + skipped as u64;
                continue;
            }
            if self.entries_left_in_page > 0 {
                let entries = self.read(rows.min(BATCH_ROWS as u64) as usize, false)?;
                let continued = self.levels.repetitions.iter().filter(|&&level| level > 0).count();
                rows -= (entries - continued) as u64;
                continue;
            }
            let header = self.next_data_page()?.ok_or_else(too_few_rows)?;
            match if self.is_flat() { Some(header.entries) } else { self.pages.indexed_rows(&header)? } {
                Some(page_rows) if page_rows <= rows => rows -= page_rows,
                _ => self.open_page(header)?,
            }
        }
        // The last of these rows may go on in the next page.
        while self.peek()?.is_some_and(|(repetition, _)| repetition > 0) {
            self.take();
        }
        Ok(())
    }

    fn next_batch(&mut self) -> Result<bool> {
        if self.entries_left_in_page == 0 {
            let Some(header) = self.next_data_page()? else { return Ok(false) };
            self.open_page(header)?;
        }
        self.cells.clear();
        let entries = self.read(self.batch_rows, true)?;
        let present = self.column.max_def_level();
        if self.levels.definitions.iter().fold(0, |highest, level| level.cast_unsigned().max(highest))
            > present.cast_unsigned()
        {
            return Err(damaged("a definition level is out of range"));
        }
        self.cells.insert_nulls(&self.levels.definitions, present);
        let fitting = self.batch_rows * BATCH_BYTES / (self.cells.batch_bytes() + entries);
        self.batch_rows = fitting.clamp(1, BATCH_ROWS.min(8 * self.batch_rows));
        Ok(true)
    }

    fn read(&mut self, rows: usize, is_wanted: bool) -> Result<usize> {
        let decoder = self.values.as_mut().or(self.indices.as_mut()).expect("a page is open");
        let cells = is_wanted.then_some(&mut self.cells);
        let entries = decoder.read(rows, &mut self.levels, self.scalar, &self.style, cells)?;
        let left = self.entries_left_in_page.checked_sub(entries).filter(|_| entries > 0);
        self.entries_left_in_page = left.ok_or_else(|| damaged("a page holds fewer values than it says"))?;
        Ok(entries)
    }

    /// The next that is not empty.
    fn next_data_page(&mut self) -> Result<Option<PageHeader>> {
        while let Some(header) = self.pages.next_header()? {
            match header.kind {
                PageKind::Data | PageKind::DataV2 if header.entries > 0 => return Ok(Some(header)),
                PageKind::Dictionary => self.read_dictionary(header)?,
                _ => {}
            }
        }
        Ok(None)
    }

    fn open_page(&mut self, header: PageHeader) -> Result<()> {
        if header.entries > PAGE_ENTRIES_MAX {
            return Err(unsupported(format!("a page of over {PAGE_ENTRIES_MAX} values")));
        }
        let page = self.pages.decode(header)?;
        if !has_sound_counts(&page, &self.column) {
            return Err(damaged("the lengths in a page are malformed"));
        }
        self.entries_left_in_page = page.num_values() as usize;
        self.values = match (page.encoding(), self.column.physical_type()) {
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, _) => None,
            (Encoding::DELTA_BINARY_PACKED, Physical::INT32) => Some(Decoder::of_int32_deltas(&self.column)?),
            _ => Some(Decoder::of_values(self.column.clone())),
        };
        self.values.as_ref().or(self.indices.as_ref()).ok_or_else(|| damaged("its dictionary is missing"))?.feed(page);
        Ok(())
    }

    fn read_dictionary(&mut self, header: PageHeader) -> Result<()> {
        let page = self.pages.decode(header)?;
        let count = page.num_values() as usize;
        // Only booleans take less than a byte, and there are two of them.
        if self.indices.is_some() || count > page.buffer().len() + 1 {
            return Err(damaged("its dictionary is malformed"));
        }
        self.cells.clear();
        let mut decoder = Decoder::of_dictionary(&self.column, &page);
        decoder.read(count, &mut Levels::default(), self.scalar, &self.style, Some(&mut self.cells))?;
        self.cells.keep_as_dictionary();
        self.indices = Some(Decoder::of_indices(&self.column, page.num_values())?);
        Ok(())
    }
}
