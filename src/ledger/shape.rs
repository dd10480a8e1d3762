//! A file's way of reading, as the ledger holds it. This is the one place where the parsers' types
//! meet the ledger's: a field that is added here needs `#[serde(default)]`, for older ledgers.

use serde::{Deserialize, Serialize};

use crate::format::{Json, Layout, Shape, Syntax, Text, Whole};
use crate::input::Codec;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordedShape {
    syntax: RecordedSyntax,
    fields: Vec<String>,
    columns: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum RecordedSyntax {
    Text {
        separator: Vec<u8>,
        delimiter: Vec<u8>,
        quote: Option<u8>,
        escape: Option<u8>,
        nulls: Vec<String>,
        trim_space: bool,
        trim_quotes: bool,
        trailing_separator: bool,
        #[serde(default)]
        header: Vec<String>,
        #[serde(default)]
        may_have_tail: bool,
    },
    Json {
        layout: RecordedLayout,
        delimiter: Vec<u8>,
        by_path: bool,
        array_at_root: bool,
    },
    Whole {
        format: String,
        codec: Option<String>,
        separator: Vec<u8>,
        delimiter: Vec<u8>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecordedLayout {
    Lines,
    Documents,
    Array,
}

impl RecordedShape {
    pub fn of(shape: &Shape) -> RecordedShape {
        // Naming every field makes a new one a compile error here.
        let Shape { syntax, fields, columns } = shape.clone();
        let syntax = match syntax {
            Syntax::Text(Text {
                separator,
                delimiter,
                quote,
                escape,
                nulls,
                trim_space,
                trim_quotes,
                trailing_separator,
                header,
                may_have_tail,
            }) => RecordedSyntax::Text {
                separator,
                delimiter,
                quote,
                escape,
                nulls,
                trim_space,
                trim_quotes,
                trailing_separator,
                header,
                may_have_tail,
            },
            Syntax::Json(Json { layout, delimiter, by_path, array_at_root }) => {
                let layout = match layout {
                    Layout::Lines => RecordedLayout::Lines,
                    Layout::Documents => RecordedLayout::Documents,
                    Layout::Array => RecordedLayout::Array,
                };
                RecordedSyntax::Json { layout, delimiter, by_path, array_at_root }
            }
            Syntax::Whole(Whole { format, codec, separator, delimiter }) => RecordedSyntax::Whole {
                format,
                codec: codec.map(|codec| codec.name().to_owned()),
                separator,
                delimiter,
            },
        };
        RecordedShape { syntax, fields, columns }
    }

    pub fn to_shape(&self) -> Shape {
        let RecordedShape { syntax, fields, columns } = self.clone();
        let syntax = match syntax {
            RecordedSyntax::Text {
                separator,
                delimiter,
                quote,
                escape,
                nulls,
                trim_space,
                trim_quotes,
                trailing_separator,
                header,
                may_have_tail,
            } => Syntax::Text(Text {
                separator,
                delimiter,
                quote,
                escape,
                nulls,
                trim_space,
                trim_quotes,
                trailing_separator,
                header,
                may_have_tail,
            }),
            RecordedSyntax::Json { layout, delimiter, by_path, array_at_root } => {
                let layout = match layout {
                    RecordedLayout::Lines => Layout::Lines,
                    RecordedLayout::Documents => Layout::Documents,
                    RecordedLayout::Array => Layout::Array,
                };
                Syntax::Json(Json { layout, delimiter, by_path, array_at_root })
            }
            RecordedSyntax::Whole { format, codec, separator, delimiter } => {
                Syntax::Whole(Whole { format, codec: codec.as_deref().and_then(Codec::named), separator, delimiter })
            }
        };
        Shape { syntax, fields, columns }
    }

    /// Whether a scanner could work with it.
    pub(super) fn is_possible(&self) -> bool {
        match &self.syntax {
            RecordedSyntax::Text { separator, delimiter, .. } => !separator.is_empty() && !delimiter.is_empty(),
            RecordedSyntax::Json { delimiter, .. } => !delimiter.is_empty(),
            RecordedSyntax::Whole { codec, .. } => codec.as_deref().is_none_or(|name| Codec::named(name).is_some()),
        }
    }
}
