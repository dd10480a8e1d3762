//! What can be wrong with a record.

use std::fmt;
use std::ops::Range;

use crate::value::ValueError;
use crate::value::json::DEPTH_MAX;

pub const RECORD_BYTES_MAX: usize = 256 << 20;
/// Far more than any table has. It bounds the memory that a file with the wrong delimiter takes.
pub const FIELDS_MAX: usize = 1 << 18;
/// The name of the type of `__op`, which is no column of the table.
pub const DELETE_MARK_TYPE: &str = "DELETE MARK";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadValue {
    pub column: String,
    pub type_name: String,
    /// The start of it, in quotes.
    pub value: String,
    pub error: ValueError,
}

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
    /// `json_root` selects nothing in it.
    NoRoot,
    BadValue(Box<BadValue>),
    /// The input marks a delete, but the request does not name the mark: the user's list lacks it, or the first records.
    UnsentDelete {
        is_late: bool,
    },
    UnclosedQuote,
    /// Text after a quote that opened on an earlier line: more likely, that one never closed.
    RunawayQuote,
    /// Broken syntax where only syntax tells where the next record starts.
    JsonStructure(String),
    TooLong,
    /// No fault: it is passed over, and the reader only hears of it.
    RepeatedHeader,
    /// No fault either.
    LeftOutKey(String),
    /// A record has a key spelled like this column, and another that differs only in case or punctuation.
    ShadowedKey(String),
    /// Nor this: the load is set up for the servers' own parsers.
    BackslashesAsData,
    HeaderLookalike,
    BlankLine,
    MixedEmpties,
    ReorderedHeader,
    NullLookalike,
    EmptyValueAlone,
    /// Rows of bare separators at the end: a spreadsheet's leftovers, or records of empty values.
    EmptyRows,
    /// The wire cannot carry a value. The request starts over at this level, so users never see this.
    Collision {
        level: u32,
    },
    /// A binary file is damaged, or holds what cannot be read.
    Undecodable {
        cause: String,
        remedy: &'static str,
    },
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
                | NoRoot
                | BadValue(_)
        )
    }

    /// Whether the reader only hears of it, and the record loads or is passed over.
    pub fn is_notice(&self) -> bool {
        use FormatErrorKind::*;
        matches!(self, RepeatedHeader | LeftOutKey(_) | ShadowedKey(_) | BackslashesAsData)
    }

    pub fn remedy(&self) -> String {
        use FormatErrorKind::*;
        let remedy = match self {
            FieldCount { .. } | TrailingValue { .. } => {
                "mend the record, or check --separator, --quote and -H columns:"
            }
            TooManyFields => "check --separator and -H line_delimiter:",
            Encoding => "name the file's encoding with --encoding (such as gbk, windows-1252 or utf-16le)",
            TextAfterQuote => "double the quotes inside the value; if a backslash escapes them, pass -H 'escape:\\'",
            UnclosedQuote | RunawayQuote => "close it; if quotes are plain data in this file, pass --quote ''",
            JsonSyntax(_) | JsonStructure(_) | NotAnObject | TooDeep => "mend the record",
            NoMatchingKey => "name the keys with --column COLUMN=KEY, or their parent with -H json_root:",
            BadValue(bad) if bad.type_name == DELETE_MARK_TYPE => "mend the record",
            BadValue(bad) => return bad.error.remedy(),
            UnsentDelete { is_late: true } => r#"give the first record "__op":0, or name __op in -H columns:"#,
            UnsentDelete { is_late: false } => "name __op in -H columns:, and in -H jsonpaths: if you state that",
            NoRoot => "mend the record, or check -H json_root:",
            BackslashesAsData => "if they are a database's escapes, name it with --dialect",
            BlankLine => "pass --empty-rows load if it is a record, or --empty-rows skip if it is none",
            HeaderLookalike => "pass --header-row to pass over it, or --skip-lines 1 to load it",
            MixedEmpties => {
                "pass --dialect postgres-csv if a bare one is NULL, or --dialect plain if both are empty text"
            }
            TooLong => "look for an unclosed quote there, or state the line end with -H line_delimiter:",
            ReorderedHeader => {
                "load the files that were joined here one by one, so that each is mapped by its own header row"
            }
            NullLookalike => "name the fields with -H columns:, or give a frontend in --url",
            EmptyRows => "pass --empty-rows skip if a spreadsheet left them, or --empty-rows load if they are records",
            EmptyValueAlone => "name the column with -H columns:",
            Undecodable { remedy, .. } => remedy,
            RepeatedHeader | LeftOutKey(_) | ShadowedKey(_) | Collision { .. } | Unclear(_) => "",
        };
        remedy.to_owned()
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
            TooDeep => write!(f, "JSON nested deeper than {DEPTH_MAX} levels"),
            UnsentDelete { is_late: true } => {
                f.write_str("this record marks a delete, but the first records lack that key")
            }
            UnsentDelete { is_late: false } => {
                f.write_str("the mark of a delete would be left out, and its row written")
            }
            BadValue(bad) if bad.type_name == DELETE_MARK_TYPE && bad.error != ValueError::RepeatedKey => {
                write!(f, "the mark of a delete is {}, but must be 1 (delete the row) or 0 (write it)", bad.value)
            }
            BadValue(bad) => {
                write!(f, "{} does not fit column {} ({}): {}", bad.value, bad.column, bad.type_name, bad.error)
            }
            NoRoot => f.write_str("json_root selects nothing in the record, or a key that is repeated"),
            BackslashesAsData => f.write_str("backslashes are loaded as data"),
            BlankLine => f.write_str("a blank line, in a file of one column, may be an empty value"),
            HeaderLookalike => f.write_str("this line equals the header row, and may be a repeat of it or a record"),
            MixedEmpties => f.write_str("columns of text hold both bare and quoted empty fields"),
            LeftOutKey(key) => write!(f, "leaving out the key '{key}', which the table has no column for"),
            ShadowedKey(name) => write!(f, "leaving out a key that is spelled almost like '{name}', beside that one"),
            TooLong => write!(f, "the record that starts here is longer than {} MiB", RECORD_BYTES_MAX >> 20),
            RepeatedHeader => f.write_str("the header row is repeated; it is passed over wherever it recurs"),
            ReorderedHeader => f.write_str("a second header row names the columns in another order"),
            NullLookalike => {
                f.write_str(r"the text \N can be told from NULL only by sending it under its column's name")
            }
            EmptyValueAlone => f.write_str("an empty value alone on its line, which the server would skip"),
            EmptyRows => f.write_str("the rows from here to the end hold nothing but separators"),
            Collision { .. } => f.write_str("a value holds the separators that it would be sent between"),
            Unclear(what) | Undecodable { cause: what, .. } => f.write_str(what),
        }
    }
}
