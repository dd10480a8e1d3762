//! Turning the records of a source into what goes on the wire, a block at a time, so that all the
//! work on a block happens while it is in cache.

use super::block::{BLOCK_BYTES, Block, Checks, Position, Reject};
use super::error::FormatError;
use super::json::JsonEncoder;
use super::shape::{Shape, Syntax};
use super::text::TextEncoder;
use super::wire::Wire;

pub enum Encoder<'a> {
    Text(TextEncoder<'a>),
    Json(JsonEncoder<'a>),
    Whole,
}

impl<'a> Encoder<'a> {
    pub fn new(shape: &'a Shape, wire: &'a Wire, checks: Checks<'a>) -> Encoder<'a> {
        match &shape.syntax {
            Syntax::Text(text) => Encoder::Text(TextEncoder::new(text, shape.fields.len(), wire, checks)),
            Syntax::Json(json) => Encoder::Json(JsonEncoder::new(json, &shape.fields, checks)),
            Syntax::Whole(_) => Encoder::Whole,
        }
    }

    /// Encodes the next block of `data` and moves `position` past it. Faults hold offsets in `data`.
    pub fn encode(
        &mut self,
        data: &[u8],
        position: &mut Position,
        reject: &mut Reject<'_>,
    ) -> Result<Block, FormatError> {
        match self {
            Encoder::Text(encoder) => encoder.encode(data, &mut position.offset, reject),
            Encoder::Json(encoder) => encoder.encode(data, position, reject),
            Encoder::Whole => {
                position.offset = data.len().min(position.offset + BLOCK_BYTES);
                Ok(Block { records: 0, verbatim: true })
            }
        }
    }

    pub fn output(&self) -> &[u8] {
        match self {
            Encoder::Text(encoder) => encoder.output(),
            Encoder::Json(encoder) => encoder.output(),
            Encoder::Whole => &[],
        }
    }
}
