//! Turning the records of a source into what goes on the wire, a block at a time, so that all the
//! work on a block happens while it is in cache.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::cast::Casts;
use super::fault::Fault;
use super::json_encode::JsonEncoder;
use super::shape::{Shape, Syntax};
use super::text_encode::TextEncoder;
use super::wire::Wire;

pub const BLOCK_BYTES: usize = 256 << 10;

/// How closely records are looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Leaves field counts to the server wherever counting would cost another pass.
    Quick,
    /// Finds every malformed record.
    Records,
}

#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub depth: Depth,
    pub utf8: bool,
    /// Also tests each value against its column.
    pub casts: Option<&'a Casts>,
}

/// A run of whole records, and how far it has been encoded.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub offset: usize,
    /// Whether the run begins, and whether it ends, where the source's records do.
    pub starts_source: bool,
    pub ends_source: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Halt {
    /// A value holds the wire's separators; the next level may do.
    Collision,
    Fault(Fault),
}

/// Hears of each record that can be set aside, and returns true to go on without it.
pub type Reject<'a> = dyn FnMut(&Fault) -> bool + 'a;

pub fn set_aside(fault: Fault, reject: &mut Reject<'_>) -> Result<(), Halt> {
    if fault.flaw.is_rejectable() && reject(&fault) { Ok(()) } else { Err(Halt::Fault(fault)) }
}

/// Several times as fast as `str::from_utf8` on text that is not ASCII.
pub fn as_utf8(bytes: &[u8]) -> Option<&str> {
    match UTF_8.decode_without_bom_handling_and_without_replacement(bytes)? {
        Cow::Borrowed(text) => Some(text),
        Cow::Owned(_) => None,
    }
}

/// One encoded block.
pub struct Block {
    pub records: u64,
    /// The source bytes go out as they are; otherwise `Encoder::output` does.
    pub verbatim: bool,
}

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
    pub fn encode(&mut self, data: &[u8], position: &mut Position, reject: &mut Reject<'_>) -> Result<Block, Halt> {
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
