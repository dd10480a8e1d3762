//! The start of a source, from which its format is inferred.

use crate::input::Codec;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The start of a source, decoded.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// Whether this is all of it.
    pub is_complete: bool,
    /// Set if the bytes are still compressed.
    pub codec: Option<Codec>,
    /// Whether they were UTF-16, which the servers cannot read and Excel writes with tabs and quotes.
    pub was_utf16: bool,
    /// How many records are worth a close look; fewer when there are thousands of files.
    pub rows_max: usize,
}

impl Sample<'_> {
    /// Any of them counts, as in `a.csv.gz`.
    pub fn has_extension(&self, wanted: &[&str]) -> bool {
        self.name.to_ascii_lowercase().split('.').skip(1).any(|part| wanted.contains(&part))
    }
}
