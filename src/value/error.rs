//! Why a value cannot be stored as it is.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueError {
    Null,
    /// It is not spelled like a value of the type, which this names.
    Malformed(&'static str),
    /// A word such as `NA`, which may mean NULL.
    Placeholder(&'static str),
    OutOfRange,
    /// It has more digits after the point than the column keeps.
    TooFine,
    /// A number within JSON has more digits than a 64-bit float gives back.
    LongNumber,
    UnknownScale,
    TimeOfDay,
    TooLong {
        bytes: usize,
    },
    /// A mark in a number may be a decimal mark or a thousands mark.
    UnclearMark,
    /// Its marks are not those that the file's other numbers have.
    OtherMarks,
    UnclearDayOrder,
    TwoDigitYear,
    NumberForDate,
    /// It is `YYYYMMDD`, where a format that was stated for all columns makes it a count.
    DateOrCount,
    NotInDateFormat,
    NoZone,
    /// In the load's zone it falls in an hour that occurs twice, so two keys could become one.
    RepeatedHour,
    UnclearBinary,
    /// There is no spelling of it that this server stores exactly.
    Unsendable(&'static str),
    RepeatedKey,
    UnknownMember(String),
    /// A JSON record lacks a key, and only the server could work out the default.
    MissingKey,
    /// A JSON record has a key that the first ones lack, so the request does not name its column.
    LateKey,
    /// A JSON record lacks a key, in a table where it replaces a stored row.
    WouldWipe,
    /// The records of a partial update all set the same columns.
    OtherKeys,
}

impl ValueError {
    /// The one likeliest way out.
    pub fn remedy(&self) -> String {
        use ValueError::*;
        match self {
            Placeholder(word) => return format!("if it means NULL, pass --null {word}"),
            Null => "give it a value",
            Malformed(_) => "mend it, or convert it with -H columns:",
            RepeatedKey | UnknownMember(_) => "mend the record",
            OutOfRange | TooLong { .. } => "widen the column, or mend the value",
            TooFine | TimeOfDay => "pass --round to accept the loss, or widen the column",
            LongNumber => "pass --round to accept the loss, or load it into a column of text",
            UnknownScale => "pass --round to accept that, or use a login that can run SHOW CREATE TABLE",
            UnclearMark => "state the decimal mark with --decimal , or --decimal .",
            OtherMarks => "mend it, or state the decimal mark with --decimal , or --decimal .",
            UnclearDayOrder => "pass --date-format %d/%m/%Y or --date-format %m/%d/%Y, with the file's own marks",
            TwoDigitYear => "state the order with --date-format, such as %d.%m.%y or %m/%d/%y",
            NumberForDate => "pass --date-format unix, unix-ms or excel",
            DateOrCount => "name the columns that hold counts, as in --date-format COLUMN=unix",
            RepeatedHour => "pass --timezone UTC, or another zone whose clocks are never put back",
            NotInDateFormat => "mend it, or give this column its own --date-format COLUMN=FORMAT",
            NoZone => "name the zone to convert it to with --timezone",
            UnclearBinary => r"write it as lower-case hex after \x, or pass --dialect plain for the server's own form",
            MissingKey => "give every record this key, or none",
            LateKey => "give the first record this key too, or name it in -H columns:",
            WouldWipe => "pass -H partial_columns:false to replace whole rows, or give the key a value",
            OtherKeys => "load records with different keys apart",
            Unsendable(_) => "load it into a column of text",
        }
        .to_owned()
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ValueError::*;
        match self {
            Null => f.write_str("the column is NOT NULL"),
            Malformed(what) => write!(f, "it is no {what}"),
            Placeholder(_) => f.write_str("it is a word"),
            OutOfRange => f.write_str("it is out of range"),
            TooFine => f.write_str("it has more digits after the point than the column keeps"),
            UnknownScale => f.write_str("the server does not tell how many digits of a second it keeps, and may round"),
            LongNumber => f.write_str("a number in it has more digits than the server may keep"),
            DateOrCount => f.write_str("it may be a date as written, or a count since 1970"),
            RepeatedHour => f.write_str("that hour occurs twice in the load's zone, so two keys could become one"),
            TimeOfDay => f.write_str("its time of day would be lost"),
            TooLong { bytes } => write!(f, "it takes {bytes} bytes"),
            UnclearMark => f.write_str("its mark may be a decimal mark or a thousands mark"),
            OtherMarks => f.write_str("its marks are not those that the file's first records have"),
            UnclearDayOrder => f.write_str("the first records do not show whether the day or the month comes first"),
            TwoDigitYear => f.write_str("without a four-digit year, its order and century are unclear"),
            NumberForDate => f.write_str("a bare number may count seconds or days"),
            NotInDateFormat => f.write_str("it is no date in the format that the column is read with"),
            NoZone => f.write_str("it has a zone, and the cluster's own is not known"),
            UnclearBinary => f.write_str("it may be hex, base64 or the bytes themselves"),
            Unsendable(what) => write!(f, "this server cannot be sent {what} exactly"),
            RepeatedKey => f.write_str("a key is repeated"),
            MissingKey => f.write_str("the key is missing, and this server would store NULL instead of the default"),
            LateKey => f.write_str("the first records lack this key, so the column was left to the server"),
            WouldWipe => f.write_str("the key is missing, so a stored value would be wiped"),
            OtherKeys => f.write_str("a partial update needs the same keys in every record"),
            UnknownMember(name) => write!(f, "the column has no member '{name}'"),
        }
    }
}
