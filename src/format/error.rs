//! What can be wrong with a record.

use std::fmt;
use std::ops::Range;

pub const RECORD_BYTES_MAX: usize = 256 << 20;
/// Far more than any table has. It bounds the memory that a file with the wrong delimiter takes.
pub const FIELDS_MAX: usize = 1 << 18;
/// Both servers' parser stops at 1024.
pub const JSON_DEPTH_MAX: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatErrorKind {
    FieldCount {
        expected: usize,
        found: usize,
    },
    TooManyFields,
    Encoding,
    TextAfterQuote,
    /// The field that a trailing separator should leave empty is not.
    TrailingValue {
        expected: usize,
    },
    JsonSyntax(String),
    NotAnObject,
    NoMatchingKey,
    TooDeep,
    /// A value that the server cannot cast. `strict` is set if it would filter the row for that.
    Uncastable {
        column: String,
        type_name: String,
        value: String,
        strict: bool,
    },
    UnclosedQuote,
    /// Text after a quote that opened on an earlier line: more likely, that one never closed.
    RunawayQuote,
    /// Broken syntax where only syntax tells where the next record starts.
    JsonStructure(String),
    TooLong,
    /// No fault: it is passed over, and the reader only hears of it.
    RepeatedHeader,
    ReorderedHeader,
    NullLookalike,
    EmptyValueAlone,
    /// Rows of bare separators at the end: a spreadsheet's leftovers, or records of empty values.
    EmptyRows,
    /// A value holds the wire's separators. The request starts over on a higher wire, so users never see this.
    Collision,
    /// Two readings are plausible, or none.
    Unclear(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError {
    pub kind: FormatErrorKind,
    /// The offset that the message's line number points to.
    pub at: usize,
    /// The record as it stands in the source, without its delimiter.
    pub record: Range<usize>,
}

/// The source as a whole has two plausible readings, or none.
pub fn unclear(what: impl Into<String>) -> FormatError {
    FormatErrorKind::Unclear(what.into()).at(0)
}

impl FormatErrorKind {
    pub fn at(self, at: usize) -> FormatError {
        FormatError { kind: self, at, record: at..at }
    }

    pub fn of(self, record: Range<usize>) -> FormatError {
        FormatError { kind: self, at: record.start, record }
    }

    /// Whether the record can be set aside as filtered, and the rest still be read right.
    pub fn is_rejectable(&self) -> bool {
        use FormatErrorKind::*;
        matches!(
            self,
            FieldCount { .. }
                | TooManyFields
                | Encoding
                | TextAfterQuote
                | TrailingValue { .. }
                | JsonSyntax(_)
                | NotAnObject
                | NoMatchingKey
                | TooDeep
                | Uncastable { strict: true, .. }
        )
    }

    pub fn remedy(&self) -> &'static str {
        use FormatErrorKind::*;
        match self {
            FieldCount { .. } | TrailingValue { .. } => {
                "mend the record, or check the headers column_separator, enclose and columns"
            }
            TooManyFields => "check the headers line_delimiter and column_separator",
            Encoding => "name the file's encoding with --encoding (such as gbk, windows-1252 or utf-16le)",
            TextAfterQuote => "double the quotes inside the value; if a backslash escapes them, pass -H 'escape:\\'",
            UnclosedQuote | RunawayQuote => "close it; if quotes are plain data in this file, pass -H enclose:",
            JsonSyntax(_) | JsonStructure(_) | NotAnObject | TooDeep => "mend the record",
            NoMatchingKey => "name the keys with the header jsonpaths, or their parent with json_root",
            Uncastable { strict: true, .. } => "mend the value, or name it with --null (in text)",
            Uncastable { .. } => {
                "mend it, convert it in the header columns, name it with --null (in text), or state -H strict_mode:false \
                 (accept NULL) or -H strict_mode:true (filter the row)"
            }
            TooLong => "look for an unclosed quote there, or state the header line_delimiter",
            ReorderedHeader => {
                "load the files that were joined here one by one, so that each is mapped by its own header"
            }
            NullLookalike => "load this data as JSON",
            EmptyRows => "pass --empty-rows skip if a spreadsheet left them, or --empty-rows load if they are records",
            EmptyValueAlone => "name the column in the header columns",
            RepeatedHeader | Collision | Unclear(_) => "",
        }
    }
}

impl fmt::Display for FormatErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use FormatErrorKind::*;
        match self {
            FieldCount { expected, found: 1 } => write!(f, "1 field where {expected} are expected"),
            FieldCount { expected: 1, found } => write!(f, "{found} fields where 1 is expected"),
            FieldCount { expected, found } => write!(f, "{found} fields where {expected} are expected"),
            TrailingValue { expected } => write!(f, "{} fields where {expected} are expected", expected + 1),
            TooManyFields => write!(f, "the record that starts here has more than {FIELDS_MAX} fields"),
            Encoding => f.write_str("bytes that are not valid in the file's encoding (UTF-8 unless stated)"),
            TextAfterQuote => f.write_str("text follows the closing quote of a field"),
            UnclosedQuote => f.write_str("the quote that opens here never closes"),
            RunawayQuote => f.write_str(
                "the quote that opens here never closes: the next quote, on a later line, has text after it",
            ),
            JsonSyntax(what) | JsonStructure(what) => write!(f, "invalid JSON: {what}"),
            NotAnObject => f.write_str("the JSON record is not an object"),
            NoMatchingKey => f.write_str("no key of the JSON object names a column"),
            TooDeep => write!(f, "JSON nested deeper than {JSON_DEPTH_MAX} levels"),
            Uncastable { column, type_name, value, strict } => {
                let result = if *strict { "filter the row" } else { "silently store NULL" };
                write!(f, "'{value}' does not fit column {column} ({type_name}), so the server would {result}")
            }
            TooLong => write!(f, "the record that starts here is longer than {} MiB", RECORD_BYTES_MAX >> 20),
            RepeatedHeader => f.write_str("the header row is repeated; it is passed over wherever it recurs"),
            ReorderedHeader => f.write_str("a second header row names the columns in another order"),
            NullLookalike => f.write_str(r"a text value unescapes to \N, which the server would store as NULL"),
            EmptyValueAlone => f.write_str("an empty value alone on its line, which the server would skip"),
            EmptyRows => f.write_str("the rows from here to the end hold nothing but separators"),
            Collision => f.write_str("a value holds the separators that it would be sent between"),
            Unclear(what) => f.write_str(what),
        }
    }
}
