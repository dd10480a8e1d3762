//! DuckDB, through its Python package.

use crate::schema::LINEITEM_COLUMNS;

/// Runs the statement in its first argument, with `$path` standing for the second.
pub const SCRIPT: &str = "import duckdb, sys; \
    duckdb.execute(\"SET enable_progress_bar = false\"); \
    duckdb.execute(sys.argv[1].replace(\"$path\", sys.argv[2].replace(chr(39), 2 * chr(39)))).fetchall()";

pub const PARQUET_TO_TEXT: &str = "COPY (FROM '$path') TO '/dev/stdout' (FORMAT csv, DELIMITER '|', HEADER false)";

/// `lineitem` as text, read into typed columns.
pub fn read_lineitem() -> String {
    let columns = LINEITEM_COLUMNS.map(|(name, kind)| format!("{name}: '{kind}'")).join(", ");
    format!("read_csv('$path', delim = '|', header = false, auto_detect = false, columns = {{{columns}}})")
}
