//! How a file's records are written and where they go. Files of equal shape can share a request.

use std::fmt;

use super::columns::DISCARDED;
use super::json::Json;
use super::parquet::Parquet;
use super::readings::Readings;
use super::text::Text;
use super::wire::Wire;
use crate::bits;
use crate::input::Codec;
use crate::schema::{can_declare, quote_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Syntax {
    Text(Text),
    Json(Json),
    Parquet(Parquet),
    /// Sent whole and untouched, as we cannot look into it.
    Whole(Whole),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Whole {
    pub format: String,
    pub codec: Option<Codec>,
    pub separator: Vec<u8>,
    pub delimiter: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub syntax: Syntax,
    /// The column or variable that each field feeds. Empty if unknown.
    pub fields: Vec<String>,
    /// The `columns` header, unless the server has to assume the fields.
    pub columns: Option<String>,
    pub readings: Readings,
}

impl Shape {
    /// The end of the last whole record within `data[..goal]`, or of the first one if that is
    /// longer. `data` starts at a record, and `None` means that none ends in it.
    pub fn boundary(&self, data: &[u8], goal: usize, at_start: bool) -> Option<usize> {
        match &self.syntax {
            Syntax::Text(text) if text.may_have_tail => text.boundary_before_tail(data, goal),
            Syntax::Text(text) => text.boundary(data, goal),
            Syntax::Json(json) => json.boundary(data, goal, at_start),
            Syntax::Parquet(_) | Syntax::Whole(_) => None,
        }
    }

    /// Where the records end in `data`, which is the last part of a source.
    pub fn records_end(&self, data: &[u8]) -> usize {
        match &self.syntax {
            Syntax::Text(text) if text.may_have_tail => text.records_end(data),
            Syntax::Text(text) => text.without_last_line_end(data).len(),
            _ => data.len(),
        }
    }

    /// Whether a boundary can be found without reading everything before it.
    pub fn is_seekable(&self) -> bool {
        match &self.syntax {
            Syntax::Text(text) => text.is_seekable(),
            Syntax::Json(json) => json.is_seekable(),
            Syntax::Parquet(_) | Syntax::Whole(_) => true,
        }
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.syntax, Syntax::Whole(_))
    }

    /// Set if it is decoded here.
    pub fn parquet(&self) -> Option<&Parquet> {
        if let Syntax::Parquet(parquet) = &self.syntax { Some(parquet) } else { None }
    }

    /// Whether it goes whole, but says in its footer how many rows the server should find.
    pub fn is_whole_parquet(&self) -> bool {
        matches!(&self.syntax, Syntax::Whole(whole) if whole.format == "parquet" && whole.codec.is_none())
    }

    /// Whether the server, rather than the loader, applies `jsonpaths` and `json_root`.
    pub fn leaves_paths_to_server(&self) -> bool {
        matches!(self.syntax, Syntax::Whole(_) | Syntax::Json(Json { by_path: true, .. }))
    }

    /// The compression that the server has to undo.
    pub fn codec_name(&self) -> Option<&'static str> {
        match &self.syntax {
            Syntax::Whole(whole) => whole.codec.map(Codec::name),
            _ => None,
        }
    }

    pub fn delimiter(&self) -> &[u8] {
        match &self.syntax {
            Syntax::Text(text) => &text.delimiter,
            Syntax::Json(json) => &json.delimiter,
            Syntax::Parquet(_) => b"\n",
            Syntax::Whole(whole) => &whole.delimiter,
        }
    }

    /// The byte that line numbers count: LF, unless records end in something else.
    pub fn line_end(&self) -> u8 {
        match self.delimiter() {
            [only] => *only,
            _ => b'\n',
        }
    }

    pub fn count_lines(&self, data: &[u8]) -> u64 {
        bits::count_byte(data, self.line_end())
    }

    /// The wire at `level`, or the lowest above it that can carry this shape.
    pub fn wire(&self, level: u32) -> Wire {
        match &self.syntax {
            Syntax::Whole(_) => Wire::own(b"", b"\n"),
            _ if level == Wire::JSON_LEVEL || self.readings.needs_json => Wire::json(),
            Syntax::Text(text) if level == 0 && can_declare(&text.separator) && can_declare(&text.delimiter) => {
                Wire::own(&text.separator, &text.delimiter)
            }
            Syntax::Text(text) => Wire::control(
                level.max(1),
                self.fields.len() == 1 && self.readings.from_name.is_empty() && !text.trailing_separator,
            ),
            Syntax::Parquet(_) => Wire::control(level.max(1), self.fields.len() + self.readings.from_name.len() == 1),
            Syntax::Json(_) => Wire::json(),
        }
    }

    pub fn columns_header(&self, wire: &Wire) -> Option<String> {
        let padded = matches!(&self.syntax, Syntax::Text(text) if text.trailing_separator) || wire.pads;
        if !padded || wire.is_json() {
            return self.columns.clone();
        }
        let named = self
            .columns
            .clone()
            .unwrap_or_else(|| self.fields.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(","));
        Some(format!("{named},{DISCARDED}"))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.syntax {
            Syntax::Text(text) => write!(f, "{text}{}", self.readings),
            Syntax::Json(json) => write!(f, "{json}{}", self.readings),
            Syntax::Parquet(_) => write!(f, "Parquet{}", self.readings),
            Syntax::Whole(whole) => write!(f, "{}, sent whole", whole.format),
        }
    }
}
