//! Writing Parquet files for tests, sound and otherwise.

use std::sync::Arc;

use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::file::metadata::{
    ColumnChunkMetaDataBuilder, ParquetMetaData, ParquetMetaDataReader, ParquetMetaDataWriter, RowGroupMetaDataBuilder,
};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

pub const PAIR_FIELDS: &str = "optional int32 id; optional binary v (STRING);";

/// A value of whichever physical type its column has.
#[derive(Clone)]
pub enum Cell {
    Null,
    Int(i64),
    Float(f64),
    Bytes(Vec<u8>),
    /// The Julian day, and the nanoseconds within it.
    Int96(u32, u64),
}

pub fn bytes(value: impl AsRef<[u8]>) -> Cell {
    Cell::Bytes(value.as_ref().to_vec())
}

/// A repetition level, a definition level and a value.
pub type Entry = (i16, i16, Cell);

pub struct Parquet {
    fields: String,
    /// A definition level of -1 stands for the leaf's highest.
    leaves: Vec<Vec<Entry>>,
    group_rows: usize,
    properties: WriterPropertiesBuilder,
}

impl Parquet {
    pub fn new(fields: &str) -> Parquet {
        let properties = WriterProperties::builder();
        Parquet { fields: fields.to_owned(), leaves: Vec::new(), group_rows: usize::MAX, properties }
    }

    /// The ids with the values `v1`, `v2` and so on.
    pub fn pairs(ids: impl IntoIterator<Item = usize> + Clone) -> Parquet {
        Parquet::new(PAIR_FIELDS).ids(ids.clone()).column(ids.into_iter().map(|id| bytes(format!("v{id}"))))
    }

    pub fn ids(self, ids: impl IntoIterator<Item = usize>) -> Parquet {
        self.column(ids.into_iter().map(|id| Cell::Int(id as i64)))
    }

    /// The next leaf, if it is a column without parts.
    pub fn column(self, cells: impl IntoIterator<Item = Cell>) -> Parquet {
        self.leaf(cells.into_iter().map(|cell| (0, if matches!(cell, Cell::Null) { 0 } else { -1 }, cell)))
    }

    pub fn leaf(mut self, entries: impl IntoIterator<Item = Entry>) -> Parquet {
        self.leaves.push(entries.into_iter().collect());
        self
    }

    pub fn in_groups_of(self, group_rows: usize) -> Parquet {
        Parquet { group_rows, ..self }
    }

    pub fn in_pages_of(self, rows: usize) -> Parquet {
        self.with(|properties| properties.set_data_page_row_count_limit(rows).set_write_batch_size(rows))
    }

    pub fn with(self, change: impl FnOnce(WriterPropertiesBuilder) -> WriterPropertiesBuilder) -> Parquet {
        Parquet { properties: change(self.properties), ..self }
    }

    pub fn write(self) -> Vec<u8> {
        let schema = Arc::new(parse_message_type(&format!("message m {{ {} }}", self.fields)).unwrap());
        let mut writer = SerializedFileWriter::new(Vec::new(), schema, self.properties.build().into()).unwrap();
        let rows: Vec<Vec<&[Entry]>> =
            self.leaves.iter().map(|entries| entries.chunk_by(|_, next| next.0 > 0).collect()).collect();
        for first in (0..rows[0].len()).step_by(self.group_rows) {
            let mut group = writer.next_row_group().unwrap();
            for leaf in &rows {
                let entries: Vec<&Entry> = leaf[first..].iter().take(self.group_rows).copied().flatten().collect();
                let mut column = group.next_column().unwrap().unwrap();
                write_chunk(column.untyped(), &entries);
                column.close().unwrap();
            }
            group.close().unwrap();
        }
        writer.into_inner().unwrap()
    }
}

fn write_chunk(writer: &mut ColumnWriter<'_>, entries: &[&Entry]) {
    use ColumnWriter::*;
    let int = |cell: &Cell| if let Cell::Int(value) = cell { Some(*value) } else { None };
    let float = |cell: &Cell| if let Cell::Float(value) = cell { Some(*value) } else { None };
    let array = |cell: &Cell| if let Cell::Bytes(value) = cell { Some(ByteArray::from(value.clone())) } else { None };
    match writer {
        BoolColumnWriter(writer) => write_typed(writer, entries, |cell| Some(int(cell)? != 0)),
        Int32ColumnWriter(writer) => write_typed(writer, entries, |cell| Some(int(cell)? as i32)),
        Int64ColumnWriter(writer) => write_typed(writer, entries, int),
        Int96ColumnWriter(writer) => write_typed(writer, entries, |cell| match *cell {
            Cell::Int96(day, nanos) => Some(Int96::from(vec![nanos as u32, (nanos >> 32) as u32, day])),
            _ => None,
        }),
        FloatColumnWriter(writer) => write_typed(writer, entries, |cell| Some(float(cell)? as f32)),
        DoubleColumnWriter(writer) => write_typed(writer, entries, float),
        ByteArrayColumnWriter(writer) => write_typed(writer, entries, array),
        FixedLenByteArrayColumnWriter(writer) => write_typed(writer, entries, |cell| Some(array(cell)?.into())),
    }
}

fn write_typed<T: DataType>(
    writer: &mut ColumnWriterImpl<'_, T>,
    entries: &[&Entry],
    value: impl Fn(&Cell) -> Option<T::T>,
) {
    let highest = writer.get_descriptor().max_def_level();
    let values: Vec<T::T> = entries.iter().filter_map(|entry| value(&entry.2)).collect();
    let (repetitions, definitions): (Vec<i16>, Vec<i16>) =
        entries.iter().map(|entry| (entry.0, if entry.1 < 0 { highest } else { entry.1 })).unzip();
    writer.write_batch(&values, Some(&definitions), Some(&repetitions)).unwrap();
}

/// The pages, and the footer without the eight bytes that follow it.
pub fn split(file: &[u8]) -> (&[u8], &[u8]) {
    let (rest, tail) = file.split_at(file.len() - 8);
    rest.split_at(rest.len() - u32::from_le_bytes(*tail.first_chunk().unwrap()) as usize)
}

pub fn joined(pages: &[u8], footer: &[u8]) -> Vec<u8> {
    [pages, footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}

pub fn metadata(file: &[u8]) -> ParquetMetaData {
    ParquetMetaDataReader::decode_metadata(split(file).1).unwrap()
}

/// Changes what the footer says of each row group, and of each chunk, given the place of its leaf.
pub fn with_claims(
    file: &[u8],
    of_group: impl Fn(RowGroupMetaDataBuilder) -> RowGroupMetaDataBuilder,
    of_chunk: impl Fn(usize, ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder,
) -> Vec<u8> {
    let mut claims = metadata(file).into_builder();
    for group in claims.take_row_groups() {
        let chunks = group.columns().iter().cloned().enumerate();
        let chunks = chunks.map(|(leaf, chunk)| of_chunk(leaf, chunk.into_builder()).build().unwrap()).collect();
        claims = claims.add_row_group(of_group(group.into_builder().set_column_metadata(chunks)).build().unwrap());
    }
    let mut changed = split(file).0.to_vec();
    ParquetMetaDataWriter::new(&mut changed, &claims.build()).finish().unwrap();
    changed
}

/// Overwrites every page of a leaf.
pub fn with_ruined_leaf(file: &[u8], leaf: usize) -> Vec<u8> {
    let mut ruined = file.to_vec();
    for (start, length) in metadata(file).row_groups().iter().map(|group| group.column(leaf).byte_range()) {
        ruined[start as usize..][..length as usize].fill(0xff);
    }
    ruined
}
