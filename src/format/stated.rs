//! What the user said about how to read the input. The loader applies all of this itself.

use crate::bits;
use crate::input::Codec;
use crate::problem::{Cause, Problem};
use crate::value::DateFormat;

/// Who wrote a text file, which says how it spells NULL and what its backslashes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// `\N` is NULL, and other backslashes are data.
    Plain,
    /// PostgreSQL's `COPY` in text format.
    Postgres,
    /// `COPY ... CSV`, DuckDB, polars and pyarrow: a bare empty field is NULL, and `""` is empty text.
    PostgresCsv,
    /// MySQL's `INTO OUTFILE` and `mysqldump --tab`.
    Mysql,
    /// The output of `mysql -B`: a header row, and the word `NULL`.
    MysqlBatch,
}

impl Dialect {
    /// Each dialect under the name that `--dialect` takes.
    pub const NAMES: [(&str, Dialect); 5] = [
        ("plain", Dialect::Plain),
        ("postgres", Dialect::Postgres),
        ("postgres-csv", Dialect::PostgresCsv),
        ("mysql", Dialect::Mysql),
        ("mysql-batch", Dialect::MysqlBatch),
    ];

    pub(crate) fn name(self) -> &'static str {
        Dialect::NAMES.iter().find(|(_, dialect)| *dialect == self).expect("every dialect has a name").0
    }

    pub(crate) fn has_escapes(self) -> bool {
        matches!(self, Dialect::Postgres | Dialect::Mysql | Dialect::MysqlBatch)
    }

    pub(crate) fn is_mysql(self) -> bool {
        matches!(self, Dialect::Mysql | Dialect::MysqlBatch)
    }
}

/// What stands between a number's whole part and its fraction. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// What rows that hold no value are: `,,,` at the end of a file, or blank lines in a file of one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptyRows {
    /// Records of empty values, as databases and data frames write them.
    Load,
    /// Leftovers, as spreadsheets write them.
    Skip,
}

/// What a load does to the columns that it does not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Update {
    #[default]
    Unstated,
    /// They get their defaults, or the whole row is deleted.
    WholeRow,
    /// They keep their values.
    Partial,
    /// Each JSON record names its own columns, and the others keep their values.
    Flexible,
}

/// `None` is left to inference.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stated {
    pub format: Option<String>,
    pub compress_type: Option<Codec>,
    pub column_separator: Option<Vec<u8>>,
    pub line_delimiter: Option<Vec<u8>>,
    /// One byte, or none to say that quotes are data.
    pub enclose: Option<Vec<u8>>,
    pub escape: Option<u8>,
    pub skip_lines: Option<usize>,
    pub trim_double_quotes: Option<bool>,
    pub trim_space: Option<bool>,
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
    pub empty_rows: Option<EmptyRows>,
    pub dialect: Option<Dialect>,
    /// Where the servers' own reading of text is plausible, it is taken, as the Go tool's scripts expect.
    pub prefers_plain: bool,
    pub decimal: Option<DecimalMark>,
    /// Each for one column, or else for all.
    pub date_formats: Vec<(Option<String>, DateFormat)>,
    pub round: bool,
    /// A column, and the field or JSON path that feeds it.
    pub column_map: Vec<(String, String)>,
    pub filename_column: Option<String>,
    pub update: Update,
    /// The server picks the rows to delete by a condition of the user's.
    pub has_delete_condition: bool,
    /// `strict_mode:false`: no value is read against its column.
    pub trusts_server_casts: bool,
}

impl Stated {
    pub fn check_marks_differ(&self) -> Result<(), Problem> {
        let separator = self.column_separator.as_deref().unwrap_or(b"\t");
        let delimiter = self.line_delimiter.as_deref().unwrap_or(b"\n");
        if self.column_separator.is_some() && bits::find(separator, delimiter).is_some() {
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

    /// Whether the load was set up for the servers' own parsers, to which a backslash is data.
    pub fn expects_plain_text(&self) -> bool {
        self.prefers_plain || self.columns.is_some() || self.column_separator.is_some() || self.format.is_some()
    }
}
