//! Turning the records of a source into what goes on the wire, a block at a time, so that all the
//! work on a block happens while it is in cache.

use super::block::{BLOCK_BYTES, Block, Checks, Position, Reject};
use super::error::FormatError;
use super::json::JsonEncoder;
use super::parquet::ParquetEncoder;
use super::shape::{Shape, Syntax};
use super::text::TextEncoder;
use super::wire::Wire;
use super::writer::RecordWriter;

pub enum Encoder<'a> {
    Text(Box<TextEncoder<'a>>),
    Json(Box<JsonEncoder<'a>>),
    /// It fetches its own bytes, so it is driven by its own methods rather than by `encode`.
    Parquet(Box<ParquetEncoder<'a>>),
    Whole,
}

impl<'a> Encoder<'a> {
    pub fn new(shape: &'a Shape, wire: &'a Wire, checks: Checks<'a>) -> Encoder<'a> {
        let Shape { syntax, fields, readings, .. } = shape;
        let writer = |has_spare_field| RecordWriter::new(fields, readings, checks.columns, wire, has_spare_field);
        match syntax {
            Syntax::Text(text) => {
                Encoder::Text(Box::new(TextEncoder::new(text, fields.len(), writer(text.trailing_separator), checks)))
            }
            Syntax::Json(json) => {
                Encoder::Json(Box::new(JsonEncoder::new(json, fields, readings, writer(false), checks)))
            }
            Syntax::Parquet(parquet) => Encoder::Parquet(Box::new(ParquetEncoder::new(parquet, writer(false), checks))),
            Syntax::Whole(_) => Encoder::Whole,
        }
    }

    /// The blocks that follow come from the source of this name.
    pub fn begin_source(&mut self, name: &str) {
        match self {
            Encoder::Text(encoder) => encoder.begin_source(name),
            Encoder::Json(encoder) => encoder.records.writer.begin_source(name),
            Encoder::Parquet(encoder) => encoder.writer.begin_source(name),
            Encoder::Whole => {}
        }
    }

    /// Encodes the next block of `data` and moves `position` past it. Errors hold offsets in `data`.
    pub fn encode(
        &mut self,
        data: &[u8],
        position: &mut Position,
        reject: &mut Reject<'_>,
    ) -> Result<Block, FormatError> {
        match self {
            Encoder::Text(encoder) => encoder.encode(data, position, reject),
            Encoder::Json(encoder) => encoder.encode(data, position, reject),
            Encoder::Parquet(_) => unreachable!("a Parquet file is no run of records"),
            Encoder::Whole => {
                position.offset = data.len().min(position.offset + BLOCK_BYTES);
                Ok(Block { records: 0, verbatim: true })
            }
        }
    }

    /// The shape must be one of Parquet.
    pub fn parquet(&mut self) -> &mut ParquetEncoder<'a> {
        let Encoder::Parquet(encoder) = self else { unreachable!("only Parquet has rows to open") };
        encoder
    }

    fn writer(&self) -> Option<&RecordWriter<'a>> {
        match self {
            Encoder::Text(encoder) => Some(&encoder.writer),
            Encoder::Json(encoder) => Some(&encoder.records.writer),
            Encoder::Parquet(encoder) => Some(&encoder.writer),
            Encoder::Whole => None,
        }
    }

    pub fn output(&self) -> &[u8] {
        self.writer().map_or(&[], |writer| &writer.output)
    }

    /// How many values have been rounded so far.
    pub fn rounded(&self) -> u64 {
        self.writer().map_or(0, |writer| writer.rounded)
    }
}
