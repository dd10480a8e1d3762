//! The questions that `doris.rs` and `starrocks.rs` each answer about their product.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::http::{Headers, Response};
use super::rows::Rows;
use crate::schema::{Column, ColumnType, ValueFacts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Frontend,
    Backend,
}

/// Whether the server may fold a load into a transaction shared with others: group commit in
/// Doris, merge commit in StarRocks. Such loads have no label, so a lost reply cannot be settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GroupCommit {
    /// Each request is its own transaction.
    #[default]
    Off,
    /// The reply comes after the shared commit.
    Sync,
    /// The reply comes before the shared commit.
    Async,
}

pub struct Facts {
    pub name: &'static str,
    /// Tells a node of this product by its reply to a health call, or to a load without credentials.
    pub role_of: fn(&Response) -> Option<Role>,
    pub headers: HeaderFacts,
    pub loads: LoadFacts,
    pub sql: SqlFacts,
    pub tables: TableFacts,
    pub ddl: DdlFacts,
}

/// Inside the loader a load header goes by its Doris name.
pub struct HeaderFacts {
    /// Those that only this product reads.
    pub own: &'static [&'static str],
    /// Our name for a header, and each name that this product needs it under.
    pub renamed: &'static [(&'static str, &'static [&'static str])],
    /// Headers of the other product, with the value that says what this one does anyway.
    pub implied: &'static [(&'static str, &'static str)],
    /// Headers of the other product, with what to do instead on this one.
    pub equivalents: &'static [(&'static str, &'static str)],
    /// The headers for a format and a codec, or why this product cannot read them.
    pub for_format: fn(&str, Option<&str>) -> Result<Headers, String>,
    pub for_group_commit: fn(GroupCommit) -> Headers,
}

pub struct LoadFacts {
    /// The rows of a group commit that are held back until its request ends. Further ones are passed
    /// on as they arrive, so breaking the request off cannot take them back.
    pub group_rows_held_max: u64,
    pub json_bytes_max: u64,
    pub grouped_bytes_max: u64,
    /// What a label may hold besides ASCII letters and digits.
    pub label_symbols: &'static str,
    /// Whether `strict_mode` can make a partial update filter the rows whose key is new.
    pub strict_mode_filters_new_keys: bool,
    pub staging: StagingProtocol,
    /// How long staged ranges can safely wait for their commit.
    pub staging_time_max: Duration,
    pub error_log: ErrorLogSyntax,
}

/// How a load is written without being committed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StagingProtocol {
    /// An ordinary load with the header `two_phase_commit`, finished through `_stream_load_2pc`.
    TwoPhaseHeader,
    /// The calls `begin`, `load`, `prepare` and `commit` under `/api/transaction`.
    TransactionCalls,
}

/// An entry of an error log is `before_reason REASON before_row ROW after_row`.
pub struct ErrorLogSyntax {
    pub before_reason: &'static str,
    pub before_row: &'static str,
    pub after_row: &'static str,
}

/// SQL over HTTP.
pub struct SqlFacts {
    /// The first words of the statements that it runs, or `None` for any.
    pub verbs: Option<&'static [&'static str]>,
    /// The path and the body for a database, percent-encoded, and a statement.
    pub request: fn(&str, &str) -> (String, Value),
    /// `None` unless the reply is a whole result.
    pub read_rows: fn(&Response) -> Option<Rows>,
    /// The HTTP status with which the frontend itself reports a failed statement.
    pub failure_status: u16,
    /// Whether a follower has declined a statement that only the leader answers.
    pub needs_leader: fn(&Response) -> bool,
}

pub struct TableFacts {
    /// The kind of key, as `CREATE TABLE` names it, under which a row can delete.
    pub deleting_keys: &'static str,
    /// What `DATETIME` and `STRING` mean in a table's definition, where no size follows them.
    pub plain_datetime_scale: u32,
    pub string_bytes_max: u32,
    /// Whether `DESC` marks auto-increment and generated columns.
    pub desc_shows_origins: bool,
    /// Adds what holds for a column however little was told about it.
    pub complete_column: fn(&mut Column),
    pub release: ReleaseSign,
    /// For a recent release, an older one, or one of which that is not known.
    pub values: fn(Option<bool>) -> ValueFacts,
}

/// How to tell the releases that treat some type in a new way.
pub struct ReleaseSign {
    pub matters_to: fn(&ColumnType) -> bool,
    /// What to ask a frontend for, given the paths of the database and of the table.
    pub path: fn(&str, &str) -> String,
    pub is_recent: fn(&Value) -> Option<bool>,
}

/// Creating a table, and replacing its rows.
pub struct DdlFacts {
    /// The type that keeps microseconds.
    pub datetime: &'static str,
    /// The type for the longest text, and what it holds.
    pub long_text: &'static str,
    pub long_text_bytes: u32,
    pub long_text_can_be_key: bool,
    pub has_binary: bool,
    /// Between a member's name and its type.
    pub struct_member_mark: &'static str,
    /// Lets a table do without a sort key, so that any type may come first.
    pub keyless_property: Option<&'static str>,
    /// What a table with a unique key should have switched on.
    pub unique_property: Option<&'static str>,
    /// The longest key of a `PRIMARY KEY` table, if there are such.
    pub primary_key_bytes: Option<usize>,
    /// Whether every version can spread rows at random.
    pub distributes_at_random: bool,
    pub automatic_buckets: &'static str,
    /// The session variable that allows names beyond ASCII, if one is needed.
    pub unicode_names_variable: Option<&'static str>,
    pub overwrite: &'static str,
    /// The session variable that lets an overwrite make automatic partitions.
    pub new_partitions_variable: &'static str,
    /// Whether it also keeps the partitions that no row goes to.
    pub new_partitions_keep_untouched: bool,
    /// Whether values for a table that is yet to be made are judged as by a recent release.
    pub assumes_recent_release: bool,
}
