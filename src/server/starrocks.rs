//! What is particular to StarRocks.

use std::time::Duration;

use serde_json::{Value, json};

use super::facts::{
    DdlFacts, ErrorLogSyntax, Facts, GroupCommit, HeaderFacts, LoadFacts, ReleaseSign, Role, SqlFacts, StagingProtocol,
    TableFacts,
};
use super::http::{Headers, Response, header};
use super::rows::{Rows, column_names};
use crate::schema::{BinaryForm, Column, ColumnDefault, ColumnType, ValueFacts};

pub static FACTS: Facts = Facts {
    name: "StarRocks",
    role_of,
    headers: HeaderFacts {
        own: OWN_HEADERS,
        renamed: &[
            ("line_delimiter", &["row_delimiter"]),
            ("partial_columns", &["partial_update"]),
            ("send_batch_parallelism", &["load_dop"]),
            ("compute_group", &["warehouse"]),
        ],
        implied: &[("merge_type", "append")],
        equivalents: &[
            ("merge_type", "set __op in 'columns'"),
            ("delete", "set __op in 'columns'"),
            ("function_column.sequence_col", "use 'merge_condition'"),
        ],
        for_format,
        for_group_commit,
    },
    loads: LoadFacts {
        group_rows_held_max: u64::MAX,
        // A backend holds a JSON body whole in memory.
        json_bytes_max: 90 << 20,
        // So it does any body of a merge commit, which is meant for small ones.
        grouped_bytes_max: 32 << 20,
        label_symbols: "_-",
        strict_mode_filters_new_keys: false,
        staging: StagingProtocol::TransactionCalls,
        // A prepared transaction is aborted after a day.
        staging_time_max: Duration::from_secs(23 * 3600),
        error_log: ErrorLogSyntax { before_reason: "\nError: ", before_row: ". Row: ", after_row: "" },
    },
    sql: SqlFacts {
        verbs: Some(&["SELECT", "WITH", "SHOW", "EXPLAIN", "DESC", "DESCRIBE", "KILL"]),
        request: sql_request,
        read_rows,
        failure_status: 500,
        needs_leader: |response| response.status == 503 && response.mentions(&["non-master fe"]),
    },
    ddl: DdlFacts {
        datetime: "DATETIME",
        long_text: "VARCHAR(1048576)",
        long_text_bytes: 1 << 20,
        long_text_can_be_key: true,
        has_binary: true,
        struct_member_mark: " ",
        keyless_property: None,
        unique_property: None,
        primary_key_bytes: Some(128),
        // From 3.1.
        distributes_at_random: false,
        automatic_buckets: "",
        unicode_names_variable: None,
        overwrite: "INSERT OVERWRITE",
        new_partitions_variable: "dynamic_overwrite",
        new_partitions_keep_untouched: true,
        // The releases differ only in how binary values are sent.
        assumes_recent_release: true,
    },
    tables: TableFacts {
        deleting_keys: "PRIMARY",
        plain_datetime_scale: DATETIME_SCALE,
        string_bytes_max: 65_533,
        desc_shows_origins: false,
        complete_column,
        // 3.2 changed binary values from hex to base64, and added `code` to the frontend's replies.
        release: ReleaseSign {
            matters_to: |kind| matches!(kind, ColumnType::Binary { .. }),
            path: |database, _| format!("{database}get_load_state?label=none"),
            is_recent: |reply| reply.get("status").map(|_| reply.get("code").is_some()),
        },
        values: |is_recent| ValueFacts {
            stores_non_finite: true,
            binary_form: is_recent.map(|is_recent| if is_recent { BinaryForm::Base64 } else { BinaryForm::Hex }),
            delete_mark: "__op",
            ..ValueFacts::default()
        },
    },
};

#[rustfmt::skip]
const OWN_HEADERS: &[&str] = &[
    "merge_condition", "partial_update_mode", "ignore_json_size", "load_mem_limit", "log_rejected_record_num",
    "transmission_compression_type", "envelope", "merge_commit_interval_ms", "merge_commit_parallel",
];

const DATETIME_SCALE: u32 = 6;

fn complete_column(column: &mut Column) {
    if column.name.starts_with("__generated_partition_column_") {
        (column.is_hidden, column.default) = (true, ColumnDefault::Generated);
    }
    if let ColumnType::DateTime { scale } = &mut column.kind {
        *scale = Some(DATETIME_SCALE);
    }
}

fn role_of(response: &Response) -> Option<Role> {
    let json = response.json();
    if json.get("StreamLoadPlanTimeMs").is_some() {
        return Some(Role::Backend);
    }
    let is_refused_login = response.status == 401 && json["status"] == "FAILED";
    (json.get("total_backend_num").is_some() || is_refused_login).then_some(Role::Frontend)
}

/// Compressed CSV is a format of its own, while JSON has a header for its codec.
fn for_format(format: &str, codec: Option<&str>) -> Result<Headers, String> {
    Ok(match (format, codec) {
        ("csv" | "json", None) => vec![header("format", format)],
        ("csv", Some("lz4")) => vec![header("format", "lz4")],
        ("csv", Some("bz2")) => vec![header("format", "bzip2")],
        ("json", Some("lz4")) => vec![header("format", "json"), header("compression", "lz4_frame")],
        ("json", Some("bz2")) => vec![header("format", "json"), header("compression", "bzip2")],
        (_, Some(codec)) => return Err(format!("StarRocks cannot read {codec}; decompress the file first")),
        (_, None) => {
            return Err(format!(
                "StarRocks does not take {format} over Stream Load; convert it to CSV or JSON, or use Broker Load"
            ));
        }
    })
}

fn for_group_commit(mode: GroupCommit) -> Headers {
    match mode {
        GroupCommit::Off => Headers::new(),
        GroupCommit::Sync | GroupCommit::Async => vec![
            header("enable_merge_commit", true),
            header("merge_commit_async", mode == GroupCommit::Async),
            header("merge_commit_interval_ms", 1000),
            header("merge_commit_parallel", 4),
        ],
    }
}

fn sql_request(database: &str, statement: &str) -> (String, Value) {
    (format!("/api/v1/catalogs/default_catalog/databases/{database}/sql"), json!({ "query": statement }))
}

/// A query comes as one object a row and SHOW as one object in all; both end with statistics.
/// EXPLAIN gives just its text.
fn read_rows(response: &Response) -> Option<Rows> {
    let mut result = Rows::default();
    let mut complete = false;
    for part in serde_json::Deserializer::from_slice(&response.body).into_iter::<Value>() {
        let mut part = part.ok()?;
        if let Some(plan) = part["explain"].as_str() {
            let rows = plan.lines().map(|line| vec![line.into()]).collect();
            return Some(Rows { columns: vec!["Explain String".to_owned()], rows });
        }
        complete = part.get("statistics").is_some();
        let is_show = part.get("meta").is_some();
        if is_show {
            result.columns = column_names(&part["meta"])?;
        }
        match part.get_mut("data").map(Value::take) {
            Some(Value::Array(rows)) if is_show => {
                let by_column = |row: &Value| result.columns.iter().map(|name| row[name].clone()).collect();
                result.rows = rows.iter().map(by_column).collect();
            }
            Some(Value::Array(row)) => result.rows.push(row),
            _ => {}
        }
    }
    (response.status == 200 && (complete || response.body.is_empty())).then_some(result)
}
