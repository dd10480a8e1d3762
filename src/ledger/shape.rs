//! A file's way of reading, as the ledger holds it. This is the one place where the parsers' types
//! meet the ledger's: a field that is added here needs `#[serde(default)]`, for older ledgers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::format::{Dialect, Doubts, Json, JsonPath, Layout, Parquet, Readings, Shape, Syntax, Text, Whole};
use crate::input::Codec;
use crate::value::{DayOrder, Marks};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordedShape {
    syntax: RecordedSyntax,
    fields: Vec<String>,
    columns: Option<String>,
    #[serde(default)]
    readings: RecordedReadings,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RecordedReadings {
    marks: RecordedMarks,
    /// By field: whether the day comes before the month.
    day_first: BTreeMap<String, bool>,
    from_name: Vec<String>,
    withheld: Vec<String>,
    needs_json: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ungrouped: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    day_marks: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    blank: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecordedMarks {
    #[default]
    Plain,
    Doubtful,
    Point,
    BareComma,
    Comma,
    Unsettled,
}

const MARKS: [(RecordedMarks, Marks); 6] = [
    (RecordedMarks::Plain, Marks::Plain),
    (RecordedMarks::Doubtful, Marks::Doubtful),
    (RecordedMarks::Point, Marks::Point),
    (RecordedMarks::BareComma, Marks::BareComma),
    (RecordedMarks::Comma, Marks::Comma),
    (RecordedMarks::Unsettled, Marks::Unsettled),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecordedDoubt {
    Escapes,
    Quotes,
    Nulls,
    HeaderRepeats,
}

impl RecordedReadings {
    fn of(readings: Readings) -> RecordedReadings {
        let Readings { marks, ungrouped, day_orders, day_marks, blank, from_name, withheld, needs_json, is_draft: _ } =
            readings;
        let marks = MARKS.iter().find(|(_, known)| *known == marks).expect("all are listed").0;
        let day_first = day_orders.into_iter().map(|(field, order)| (field, order == DayOrder::DayFirst)).collect();
        RecordedReadings { marks, day_first, from_name, withheld, needs_json, ungrouped, day_marks, blank }
    }

    fn into_readings(self) -> Readings {
        let RecordedReadings { marks, day_first, from_name, withheld, needs_json, ungrouped, day_marks, blank } = self;
        let marks = MARKS.iter().find(|(known, _)| *known == marks).expect("all are listed").1;
        let order =
            |(field, is_day_first)| (field, if is_day_first { DayOrder::DayFirst } else { DayOrder::MonthFirst });
        let day_orders = day_first.into_iter().map(order).collect();
        Readings { marks, ungrouped, day_orders, day_marks, blank, from_name, withheld, needs_json, is_draft: false }
    }
}

fn recorded_doubts(Doubts { escapes, quotes, nulls, header_repeats }: Doubts) -> Vec<RecordedDoubt> {
    use RecordedDoubt::*;
    let all = [(escapes, Escapes), (quotes, Quotes), (nulls, Nulls), (header_repeats, HeaderRepeats)];
    all.into_iter().filter_map(|(is_open, doubt)| is_open.then_some(doubt)).collect()
}

fn doubts_of(recorded: &[RecordedDoubt]) -> Doubts {
    use RecordedDoubt::*;
    let [escapes, quotes, nulls, header_repeats] =
        [Escapes, Quotes, Nulls, HeaderRepeats].map(|doubt| recorded.contains(&doubt));
    Doubts { escapes, quotes, nulls, header_repeats }
}

fn dialect_named(name: &str) -> Option<Dialect> {
    Dialect::NAMES.iter().find(|(known, _)| *known == name).map(|(_, dialect)| *dialect)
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
        #[serde(default)]
        dialect: Option<String>,
        #[serde(default)]
        quotes_all: bool,
        #[serde(default)]
        doubts: Vec<RecordedDoubt>,
    },
    Json {
        layout: RecordedLayout,
        delimiter: Vec<u8>,
        by_path: bool,
        array_at_root: bool,
        #[serde(default)]
        enclosed_at: Option<String>,
    },
    Parquet {
        names: Vec<String>,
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
        let Shape { syntax, fields, columns, readings } = shape.clone();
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
                dialect,
                quotes_all,
                doubts,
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
                dialect: dialect.map(|dialect| dialect.name().to_owned()),
                quotes_all,
                doubts: recorded_doubts(doubts),
            },
            Syntax::Json(Json { layout, delimiter, by_path, array_at_root, enclosed_at }) => {
                let layout = match layout {
                    Layout::Lines => RecordedLayout::Lines,
                    Layout::Documents => RecordedLayout::Documents,
                    Layout::Array => RecordedLayout::Array,
                };
                let enclosed_at = enclosed_at.map(|path| path.to_string());
                RecordedSyntax::Json { layout, delimiter, by_path, array_at_root, enclosed_at }
            }
            Syntax::Parquet(Parquet { names }) => RecordedSyntax::Parquet { names },
            Syntax::Whole(Whole { format, codec, separator, delimiter }) => RecordedSyntax::Whole {
                format,
                codec: codec.map(|codec| codec.name().to_owned()),
                separator,
                delimiter,
            },
        };
        RecordedShape { syntax, fields, columns, readings: RecordedReadings::of(readings) }
    }

    pub fn to_shape(&self) -> Shape {
        let RecordedShape { syntax, fields, columns, readings } = self.clone();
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
                dialect,
                quotes_all,
                doubts,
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
                dialect: dialect.as_deref().and_then(dialect_named),
                quotes_all,
                doubts: doubts_of(&doubts),
            }),
            RecordedSyntax::Json { layout, delimiter, by_path, array_at_root, enclosed_at } => {
                let layout = match layout {
                    RecordedLayout::Lines => Layout::Lines,
                    RecordedLayout::Documents => Layout::Documents,
                    RecordedLayout::Array => Layout::Array,
                };
                let enclosed_at = enclosed_at.as_deref().and_then(JsonPath::parse);
                Syntax::Json(Json { layout, delimiter, by_path, array_at_root, enclosed_at })
            }
            RecordedSyntax::Parquet { names } => Syntax::Parquet(Parquet { names }),
            RecordedSyntax::Whole { format, codec, separator, delimiter } => {
                Syntax::Whole(Whole { format, codec: codec.as_deref().and_then(Codec::named), separator, delimiter })
            }
        };
        Shape { syntax, fields, columns, readings: readings.into_readings() }
    }

    /// How many columns the file's name and folders feed.
    pub fn columns_from_name(&self) -> usize {
        self.readings.from_name.len()
    }

    /// Whether a scanner could work with it.
    pub(super) fn is_possible(&self) -> bool {
        match &self.syntax {
            RecordedSyntax::Text { separator, delimiter, dialect, .. } => {
                !separator.is_empty()
                    && !delimiter.is_empty()
                    && dialect.as_deref().is_none_or(|name| dialect_named(name).is_some())
            }
            RecordedSyntax::Json { delimiter, .. } => !delimiter.is_empty(),
            RecordedSyntax::Parquet { names } => names.len() == self.fields.len(),
            RecordedSyntax::Whole { codec, .. } => codec.as_deref().is_none_or(|name| Codec::named(name).is_some()),
        }
    }
}
