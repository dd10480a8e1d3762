//! Encoding the rows of a Parquet file for the wire. A value that its column's screen has passed is only copied.

use std::ops::Range;
use std::sync::Arc;

use super::cells::Screen;
use super::error::ParquetError;
use super::file::SharedBytes;
use super::footer::Footer;
use super::nested::write_scalar;
use super::rows::{RowReader, Values, Wanted};
use super::scalar::{Scalar, Style};
use super::syntax::Parquet;
use crate::bits::append;
use crate::format::block::{BLOCK_BYTES, Block, Checks, as_utf8};
use crate::format::error::{FormatError, FormatErrorKind, RECORD_BYTES_MAX};
use crate::format::writer::{RecordStart, RecordWriter, append_on_one_line, bad_value};
use crate::schema::{Column, ColumnType};
use crate::value::{BinarySource, DateReading, Input, Marks, Quick, Reading, Rule, ValueError, json};

/// Hears of each row that can be set aside, with the row as a JSON object, and returns true to go on without it.
pub type RejectRow<'a> = dyn FnMut(&FormatError, &[u8]) -> bool + 'a;

/// What a field's values need beside their rule, in the current file.
struct Field {
    /// The file's name for it.
    name: String,
    null_words: Vec<Vec<u8>>,
    must_be_utf8: bool,
    /// Its text is stored as the JSON that it spells.
    is_document: bool,
}

pub struct ParquetEncoder<'a> {
    pub writer: RecordWriter<'a>,
    syntax: &'a Parquet,
    checks: Checks<'a>,
    /// Each field's reading as the user stated it, for values that are text.
    stated_readings: Vec<Option<Reading>>,
    fields: Vec<Field>,
    reader: Option<RowReader<'a>>,
}

impl<'a> ParquetEncoder<'a> {
    pub fn new(syntax: &'a Parquet, writer: RecordWriter<'a>, checks: Checks<'a>) -> ParquetEncoder<'a> {
        let rules = writer.destinations.iter().map(|destination| destination.rule.as_ref());
        let stated_readings = rules.map(|rule| rule.map(|rule| rule.reading.clone())).collect();
        ParquetEncoder { writer, syntax, checks, stated_readings, fields: Vec::new(), reader: None }
    }

    /// The blocks that follow hold these rows.
    pub fn open(&mut self, footer: Arc<Footer>, file: SharedBytes<'a>, rows: Range<u64>) -> Result<(), ParquetError> {
        let columns = self.syntax.columns_in(&footer)?;
        let (fields, wanted) =
            columns.iter().enumerate().map(|(field, &column)| self.prepare(field, &footer, column)).unzip();
        self.fields = fields;
        self.reader = Some(RowReader::new(footer, file, wanted, rows));
        Ok(())
    }

    fn prepare(&mut self, field: usize, footer: &Footer, column: usize) -> (Field, Wanted) {
        let (node, wire, columns) = (footer.node(column), self.writer.wire, self.checks.columns);
        let destination = &mut self.writer.destinations[field];
        if let (Some(rule), Some(stated)) = (&mut destination.rule, &self.stated_readings[field]) {
            let reading = reading_for(&node.scalars().unwrap_or_default(), stated);
            *rule = Rule::new(rule.column.clone(), rule.refuses_null, reading);
        }
        let (scalar, kind) = (node.scalar(), destination.rule.as_ref().map(|rule| &rule.column.kind));
        let holds = |test: fn(&ColumnType) -> bool| kind.is_some_and(|kind| kind.holds(&test));
        let style = Style {
            has_numeric_booleans: scalar.is_some() && !holds(|kind| kind.is_text() || kind.is_json()),
            widens_floats: holds(|kind| matches!(kind, ColumnType::Double | ColumnType::Integer { .. })),
            has_exact_whole_floats: scalar.is_some() && holds(|kind| matches!(kind, ColumnType::Integer { .. })),
            zone: columns.zone.clone().filter(|_| matches!(kind, None | Some(ColumnType::DateTime { .. }))),
            avoids_repeated_hours: destination.rule.as_ref().is_some_and(|rule| rule.reading.is_unique_key)
                && columns.zone.as_ref().is_some_and(|zone| zone.to_fixed_offset().is_err()),
        };
        let null_words: Vec<Vec<u8>> = match scalar {
            None | Some(Scalar::Boolean) => Vec::new(),
            Some(_) => columns.stated.null.iter().map(|word| word.clone().into_bytes()).collect(),
        };
        let screen = match (&wire.separator[..], &wire.delimiter[..]) {
            (&[separator, ..], &[delimiter, ..]) => Screen {
                quick: if scalar.is_some() { destination.quick() } else { Quick::Never },
                takes_null: !destination.refuses_null(),
                separators: [separator, delimiter],
                null_words: null_words.clone(),
            },
            _ => Screen::default(),
        };
        let field = Field {
            name: footer.name(column).to_owned(),
            null_words,
            must_be_utf8: self.checks.utf8 && !matches!(kind, Some(ColumnType::Binary { .. })),
            is_document: kind.map_or(scalar == Some(Scalar::Json), ColumnType::is_json),
        };
        (field, Wanted { column, style, screen })
    }

    /// The first row that no block has covered.
    pub fn row(&self) -> u64 {
        self.reader.as_ref().map_or(0, RowReader::row)
    }

    pub fn is_done(&self) -> bool {
        self.reader.as_ref().is_none_or(RowReader::is_done)
    }

    /// Encodes the next block into the writer's output. Errors hold rows, counted from 0 in the file.
    pub fn encode(&mut self, reject: &mut RejectRow<'_>) -> Result<Block, FormatError> {
        let (checks, mut records) = (self.checks, 0);
        self.fill_block(|writer, fields, values, index, row| {
            let start = writer.begin();
            let Err(kind) = write_record(writer, fields, values, index, start) else {
                records += 1;
                return Ok(());
            };
            writer.undo(start);
            checks.set_aside(kind.of(row..row + 1), &mut |error| {
                let mut record = Vec::new();
                write_object(fields, values, index, [], &mut record);
                reject(error, &record)
            })
        })?;
        Ok(Block { records, verbatim: false })
    }

    /// Like `encode`, but no value is checked, and the block is JSON lines that load from anywhere: they have the
    /// file's own names, and the values that its path gives.
    pub fn encode_as_json_lines(&mut self) -> Result<(), FormatError> {
        self.fill_block(|writer, fields, values, index, _| {
            let mut output = std::mem::take(&mut writer.output);
            write_object(fields, values, index, writer.values_from_name(), &mut output);
            output.push(b'\n');
            writer.output = output;
            Ok(())
        })
    }

    /// `write_row` is given the row's place in the values, and in the file.
    #[inline(always)]
    fn fill_block(
        &mut self,
        mut write_row: impl FnMut(&mut RecordWriter<'a>, &[Field], &[Values<'_>], usize, usize) -> Result<(), FormatError>,
    ) -> Result<(), FormatError> {
        self.writer.output.clear();
        let Some(reader) = &mut self.reader else { return Ok(()) };
        // Rows that are all set aside must not keep the caller waiting.
        let row_limit = reader.row() + BLOCK_BYTES as u64;
        while self.writer.output.len() < BLOCK_BYTES && reader.row() < row_limit && !reader.is_done() {
            let (ready, first) = (reader.fill()?, reader.row() as usize);
            let (values, mut used) = (reader.values(), 0);
            while used < ready && self.writer.output.len() < BLOCK_BYTES {
                write_row(&mut self.writer, &self.fields, &values, used, first + used)?;
                used += 1;
            }
            reader.advance(used)?;
        }
        Ok(())
    }
}

impl From<ParquetError> for FormatError {
    fn from(error: ParquetError) -> FormatError {
        FormatErrorKind::Undecodable { cause: error.to_string(), remedy: error.remedy() }
            .at(error.row.unwrap_or(0) as usize)
    }
}

/// `--decimal` and `--date-format` describe text. A number or date that the file stores as such has one meaning.
fn reading_for(scalars: &[Scalar], stated: &Reading) -> Reading {
    let has_dates = scalars.iter().any(|scalar| matches!(scalar, Scalar::Date | Scalar::Timestamp { .. }));
    Reading {
        marks: if scalars.iter().any(|scalar| scalar.is_number()) { Marks::Plain } else { stated.marks },
        dates: if has_dates { DateReading::default() } else { stated.dates.clone() },
        binary: BinarySource::Raw,
        ..stated.clone()
    }
}

#[inline(always)]
fn write_record(
    writer: &mut RecordWriter<'_>,
    fields: &[Field],
    values: &[Values<'_>],
    index: usize,
    start: RecordStart,
) -> Result<(), FormatErrorKind> {
    let separator = writer.wire.single_bytes().map(|(separator, _)| separator);
    for (field, column) in values.iter().enumerate() {
        match separator {
            Some(separator) if column.spans[index].append_if_safe(column.text, &mut writer.output) => {
                writer.output.push(separator);
            }
            _ => push_checked(writer, field, &fields[field], column.get(index))?,
        }
    }
    if writer.output.len() - start.length > RECORD_BYTES_MAX {
        return Err(FormatErrorKind::TooLong);
    }
    writer.end(start)
}

#[inline(never)]
fn push_checked(
    writer: &mut RecordWriter<'_>,
    place: usize,
    field: &Field,
    input: Input<'_>,
) -> Result<(), FormatErrorKind> {
    match input {
        Input::Text(value) | Input::Bytes(value) if field.null_words.iter().any(|word| word == value) => {
            writer.push(place, Input::Null)
        }
        Input::Text(value) | Input::Bytes(value) | Input::Json(value)
            if field.must_be_utf8 && !value.is_ascii() && as_utf8(value).is_none() =>
        {
            let column = writer.destinations[place].rule.as_ref().map(|rule| rule.column.clone());
            let column = column.unwrap_or_else(|| Column::new(&field.name, "STRING"));
            Err(bad_value(&column, input, ValueError::Malformed("UTF-8 text")))
        }
        _ => writer.push(place, input),
    }
}

/// The object loads as the row does. Bytes that are not UTF-8 stay as they are, since no escape could mean them.
fn write_object<'m>(
    fields: &[Field],
    values: &[Values<'_>],
    index: usize,
    more: impl IntoIterator<Item = (&'m str, Option<&'m [u8]>)>,
    output: &mut Vec<u8>,
) {
    let mut spelled = Vec::new();
    output.push(b'{');
    for (field, column) in fields.iter().zip(values) {
        json::write_string(field.name.as_bytes(), output);
        output.push(b':');
        spelled.clear();
        match (column.spans[index].value(column.text), column.scalar) {
            (None, _) => append(&mut spelled, b"null"),
            (Some(value), None) => append(&mut spelled, value),
            (Some(b"0"), Some(Scalar::Boolean)) => append(&mut spelled, b"false"),
            (Some(b"1"), Some(Scalar::Boolean)) => append(&mut spelled, b"true"),
            (Some(value), Some(Scalar::Text | Scalar::Json | Scalar::Binary)) => {
                write_scalar(if field.is_document { Scalar::Json } else { Scalar::Text }, value, &mut spelled);
            }
            (Some(value), Some(scalar)) => write_scalar(scalar, value, &mut spelled),
        }
        append_on_one_line(output, &spelled);
        output.push(b',');
    }
    for (name, value) in more {
        json::write_string(name.as_bytes(), output);
        output.push(b':');
        match value {
            Some(text) => json::write_string(text, output),
            None => append(output, b"null"),
        }
        output.push(b',');
    }
    output.pop_if(|last| *last == b',');
    output.push(b'}');
}
