//! What the encoders of all formats share: a block, a position in the input, and the checks to make.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::columns::Columns;
use super::error::{FormatError, FormatErrorKind};

/// A little under two of the kernel's largest packets. One byte more would make a third, and where the kernel
/// paces a connection, longer bursts each cost a timer.
pub const BLOCK_BYTES: usize = 127 << 10;

/// How closely records are looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Leaves field counts to the server where no value is read, and counting would cost another pass.
    Quick,
    /// Finds every malformed record.
    Records,
}

#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub depth: Depth,
    pub utf8: bool,
    pub columns: &'a Columns,
    /// Whether a record with a bad value can be set aside like a malformed one.
    pub sets_values_aside: bool,
}

/// A run of whole records, and how far it has been encoded.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub offset: usize,
    /// Whether the run begins, and whether it ends, where the source's records do.
    pub starts_source: bool,
    pub ends_source: bool,
}

/// Hears of each record that can be set aside, and returns true to go on without it.
pub type Reject<'a> = dyn FnMut(&FormatError) -> bool + 'a;

impl Checks<'_> {
    pub fn set_aside(&self, error: FormatError, reject: &mut Reject<'_>) -> Result<(), FormatError> {
        let is_bad_value = matches!(error.kind, FormatErrorKind::BadValue(_));
        let may_go = error.kind.is_rejectable() && (self.sets_values_aside || !is_bad_value);
        if may_go && reject(&error) { Ok(()) } else { Err(error) }
    }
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
