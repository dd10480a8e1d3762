//! What the user said about the format. The loader applies these headers itself.

use serde::{Deserialize, Serialize};

use crate::input::Codec;
use crate::problem::{Cause, Problem};

/// `None` is left to inference. A resume is refused if any of this has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stated {
    pub format: Option<String>,
    pub compress_type: Option<Codec>,
    pub column_separator: Option<Vec<u8>>,
    pub line_delimiter: Option<Vec<u8>>,
    /// One byte, or none to say that quotes are data.
    pub enclose: Option<Vec<u8>>,
    pub escape: Option<u8>,
    pub skip_lines: Option<usize>,
    pub trim_double_quotes: bool,
    pub trim_space: bool,
    pub columns: Option<String>,
    pub strip_outer_array: Option<bool>,
    pub jsonpaths: Option<String>,
    pub json_root: Option<String>,
    /// Fields beyond the table's columns are expected, so their number is unknown.
    pub hidden_columns: bool,
    pub header_row: Option<bool>,
    pub null: Vec<String>,
    pub encoding: Option<String>,
    pub infer: bool,
}

impl Stated {
    pub fn check_marks_differ(&self) -> Result<(), Problem> {
        let separator = self.column_separator.as_deref().unwrap_or(b"\t");
        let delimiter = self.line_delimiter.as_deref().unwrap_or(b"\n");
        if self.column_separator.is_some() && crate::bits::find(separator, delimiter).is_some() {
            return Err(
                Cause::Settings.says("column_separator holds the line delimiter, so no record could have two fields")
            );
        }
        let mut special = self.enclose.iter().flatten().copied().chain(self.escape);
        if special.any(|byte| byte == b'\r' || separator.contains(&byte) || delimiter.contains(&byte)) {
            return Err(
                Cause::Settings.says("enclose and escape must differ from the separator and the line delimiter")
            );
        }
        Ok(())
    }

    /// The first setting that differs, by the name that users know.
    pub fn first_difference(&self, other: &Stated) -> Option<String> {
        let (ours, theirs) = (serde_json::to_value(self).ok()?, serde_json::to_value(other).ok()?);
        ours.as_object()?.iter().find(|(name, value)| theirs[name] != **value).map(|(name, _)| name.clone())
    }
}
