//! The `parquet` crate's column readers, handed one page at a time.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::Result as DecoderResult;
use parquet::schema::types::{ColumnDescriptor, Type};

use super::cells::Cells;
use super::error::{Result, damaged};
use super::scalar::{Scalar, Style};

struct Inbox(Receiver<Page>);

impl Iterator for Inbox {
    type Item = DecoderResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.try_recv().ok().map(Ok)
    }
}

impl PageReader for Inbox {
    fn get_next_page(&mut self) -> DecoderResult<Option<Page>> {
        self.next().transpose()
    }

    /// So the reader takes each page for the last, and stops at its end, even within a row.
    fn peek_next_page(&mut self) -> DecoderResult<Option<PageMetadata>> {
        Ok(None)
    }

    fn skip_next_page(&mut self) -> DecoderResult<()> {
        self.get_next_page().map(drop)
    }
}

/// The levels of a batch. Each is empty for a leaf that has no such level.
#[derive(Default)]
pub struct Levels {
    pub definitions: Vec<i16>,
    pub repetitions: Vec<i16>,
}

impl Levels {
    fn read<T: DataType>(&mut self, reader: &mut ColumnReaderImpl<T>, rows: usize) -> Result<Vec<T::T>> {
        self.definitions.clear();
        self.repetitions.clear();
        let mut values = Vec::new();
        reader.read_records(rows, Some(&mut self.definitions), Some(&mut self.repetitions), &mut values)?;
        Ok(values)
    }
}

struct Batch<'a> {
    rows: usize,
    levels: &'a mut Levels,
    cells: Option<&'a mut Cells>,
}

impl Batch<'_> {
    /// Gives the number of values.
    fn read<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        mut write: impl FnMut(&T::T, &mut Vec<u8>),
    ) -> Result<usize> {
        let values = self.levels.read(reader, self.rows)?;
        if let Some(cells) = self.cells {
            values.iter().for_each(|value| cells.push(|text| write(value, text)));
            cells.screen()?;
        }
        Ok(values.len())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gives {
    Values,
    Indices,
    /// 64 bits, of which the lower 32 are the value.
    WideValues,
}

pub struct Decoder {
    reader: ColumnReader,
    pages: Sender<Page>,
    gives: Gives,
}

impl Decoder {
    pub fn of_values(column: Arc<ColumnDescriptor>) -> Decoder {
        let (pages, inbox) = mpsc::channel();
        Decoder { reader: get_column_reader(column, Box::new(Inbox(inbox))), pages, gives: Gives::Values }
    }

    /// A dictionary page is like a plain data page without levels.
    pub fn of_dictionary(column: &ColumnDescriptor, page: &Page) -> Decoder {
        let decoder =
            Decoder::of_values(ColumnDescriptor::new(column.self_type_ptr(), 0, 0, column.path().clone()).into());
        decoder.feed(Page::DataPage {
            buf: page.buffer().clone(),
            num_values: page.num_values(),
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        });
        decoder
    }

    /// The readers never show a page's indices into the dictionary. With the dictionary 0, 1, 2... they are the values.
    pub fn of_indices(column: &ColumnDescriptor, num_values: u32) -> Result<Decoder> {
        let decoder = Decoder::of_integers(column, Physical::INT32, Gives::Indices)?;
        let buf = (0..num_values).flat_map(u32::to_le_bytes).collect::<Vec<u8>>().into();
        decoder.feed(Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false });
        Ok(decoder)
    }

    /// DuckDB writes deltas of 33 bits between 32-bit integers, which only the reader of 64-bit ones takes.
    pub fn of_int32_deltas(column: &ColumnDescriptor) -> Result<Decoder> {
        Decoder::of_integers(column, Physical::INT64, Gives::WideValues)
    }

    fn of_integers(column: &ColumnDescriptor, physical: Physical, gives: Gives) -> Result<Decoder> {
        let integer = Type::primitive_type_builder(column.name(), physical).build()?.into();
        let column =
            ColumnDescriptor::new(integer, column.max_def_level(), column.max_rep_level(), column.path().clone());
        Ok(Decoder { gives, ..Decoder::of_values(column.into()) })
    }

    pub fn feed(&self, page: Page) {
        self.pages.send(page).expect("the reader holds the other end");
    }

    /// Passes over up to `rows` rows of the page, and counts them.
    pub fn skip(&mut self, rows: usize) -> Result<usize> {
        use ColumnReader::*;
        Ok(match &mut self.reader {
            Int32ColumnReader(reader) => reader.skip_records(rows)?,
            Int64ColumnReader(reader) => reader.skip_records(rows)?,
            DoubleColumnReader(reader) => reader.skip_records(rows)?,
            ByteArrayColumnReader(reader) => reader.skip_records(rows)?,
            BoolColumnReader(reader) => reader.skip_records(rows)?,
            Int96ColumnReader(reader) => reader.skip_records(rows)?,
            FloatColumnReader(reader) => reader.skip_records(rows)?,
            FixedLenByteArrayColumnReader(reader) => reader.skip_records(rows)?,
        })
    }

    /// Reads up to `rows` rows of the page, and adds their values but no NULLs to `cells`, if there are any to fill.
    /// Gives the number of entries.
    pub fn read(
        &mut self,
        rows: usize,
        levels: &mut Levels,
        scalar: Scalar,
        style: &Style,
        cells: Option<&mut Cells>,
    ) -> Result<usize> {
        use ColumnReader::*;
        let mut is_sound = true;
        let mut write_bytes = |value: &[u8], text: &mut Vec<u8>| is_sound &= scalar.write_bytes(value, style, text);
        let batch = Batch { rows, levels, cells };
        let values = match &mut self.reader {
            Int32ColumnReader(reader) if self.gives == Gives::Indices => {
                let indices = batch.levels.read(reader, rows)?;
                batch.cells.into_iter().for_each(|cells| cells.push_from_dictionary(&indices));
                indices.len()
            }
            Int64ColumnReader(reader) if self.gives == Gives::WideValues => {
                batch.read(reader, |value, text| scalar.write_int32(*value as i32, style, text))?
            }
            BoolColumnReader(reader) => batch.read(reader, |value, text| style.write_boolean(*value, text))?,
            Int32ColumnReader(reader) => batch.read(reader, |value, text| scalar.write_int32(*value, style, text))?,
            Int64ColumnReader(reader) => batch.read(reader, |value, text| scalar.write_int64(*value, style, text))?,
            Int96ColumnReader(reader) => batch.read(reader, |value, text| style.write_int96(value, text))?,
            FloatColumnReader(reader) => batch.read(reader, |value, text| style.write_float(*value, text))?,
            DoubleColumnReader(reader) => batch.read(reader, |value, text| style.write_double(*value, text))?,
            ByteArrayColumnReader(reader) => batch.read(reader, |value, text| write_bytes(value.data(), text))?,
            FixedLenByteArrayColumnReader(reader) => {
                batch.read(reader, |value, text| write_bytes(value.data(), text))?
            }
        };
        if !is_sound {
            return Err(damaged("a value's length does not suit its type"));
        }
        Ok(values.max(levels.definitions.len()))
    }
}
