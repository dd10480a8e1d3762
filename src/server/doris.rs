//! What is particular to Apache Doris.

use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::facts::{
    DdlFacts, ErrorLogSyntax, Facts, GroupCommit, HeaderFacts, LoadFacts, ReleaseSign, Role, SqlFacts, StagingProtocol,
    TableFacts,
};
use super::http::{Headers, Response, header};
use super::rows::{Rows, column_names};
use crate::schema::{Column, ColumnType, ValueFacts};

pub static FACTS: Facts = Facts {
    name: "Doris",
    role_of,
    headers: HeaderFacts {
        own: OWN_HEADERS,
        // Older frontends know only the second name.
        renamed: &[("compute_group", &["compute_group", "cloud_cluster"])],
        implied: &[],
        equivalents: &[("merge_condition", "use 'function_column.sequence_col'")],
        for_format,
        for_group_commit,
    },
    loads: LoadFacts {
        group_rows_held_max: 10_000,
        json_bytes_max: u64::MAX,
        grouped_bytes_max: u64::MAX,
        label_symbols: "_-:",
        // Before 3.1.
        strict_mode_filters_new_keys: true,
        staging: StagingProtocol::TwoPhaseHeader,
        // A precommitted load is aborted after an hour.
        staging_time_max: Duration::from_secs(50 * 60),
        error_log: ErrorLogSyntax { before_reason: "\nReason: ", before_row: ". src line [", after_row: "];" },
    },
    sql: SqlFacts {
        verbs: None,
        request: |database, statement| (format!("/api/query/default_cluster/{database}"), json!({ "stmt": statement })),
        read_rows,
        failure_status: 200,
        needs_leader: |_| false,
    },
    ddl: DdlFacts {
        datetime: "DATETIME(6)",
        long_text: "STRING",
        long_text_bytes: STRING_BYTES_MAX,
        long_text_can_be_key: false,
        has_binary: false,
        struct_member_mark: ":",
        keyless_property: Some("enable_duplicate_without_keys_by_default"),
        unique_property: Some("enable_unique_key_merge_on_write"),
        primary_key_bytes: None,
        distributes_at_random: true,
        automatic_buckets: " BUCKETS AUTO",
        unicode_names_variable: Some("enable_unicode_name_support"),
        overwrite: "INSERT OVERWRITE TABLE",
        new_partitions_variable: "enable_auto_create_when_overwrite",
        new_partitions_keep_untouched: false,
        // An older one would store NULL for NaN.
        assumes_recent_release: false,
    },
    tables: TableFacts {
        deleting_keys: "UNIQUE",
        plain_datetime_scale: 0,
        string_bytes_max: STRING_BYTES_MAX,
        desc_shows_origins: true,
        complete_column,
        // 4.x stores NaN and the infinities, and marks the keys in its reply to `_schema`.
        release: ReleaseSign {
            matters_to: |kind| matches!(kind, ColumnType::Float | ColumnType::Double),
            path: |_, table| format!("{table}_schema"),
            is_recent: |reply| Some(reply["data"]["properties"].get(0)?.get("is_key").is_some()),
        },
        values: |is_recent| ValueFacts {
            stores_non_finite: is_recent == Some(true),
            casts_from_text: true,
            fills_missing_keys: true,
            generates_ids_for_null: true,
            loses_dotted_names: true,
            delete_mark: "__DORIS_DELETE_SIGN__",
            ..ValueFacts::default()
        },
    },
};

#[rustfmt::skip]
const OWN_HEADERS: &[&str] = &[
    "merge_type", "delete", "function_column.sequence_col", "hidden_columns", "unique_key_update_mode",
    "partial_update_new_key_behavior", "num_as_string", "fuzzy_parse", "comment", "load_to_single_tablet",
    "memtable_on_sink_node", "load_stream_per_node", "enable_profile", "skip_record_to_audit_log_table",
    "redirect-policy",
];

/// The highest default among the releases. A backend with a lower limit filters a longer value, aloud.
const STRING_BYTES_MAX: u32 = 10 << 20;

fn complete_column(column: &mut Column) {
    column.is_hidden = column.name.starts_with("__DORIS_");
    if column.type_name == "STRING" {
        column.kind = ColumnType::Text { bytes_max: Some(STRING_BYTES_MAX), is_padded: false };
    }
}

fn role_of(response: &Response) -> Option<Role> {
    let json = response.json();
    let has = |key: &str| json.get(key).is_some();
    if has("StreamLoadPutTimeMs") || has("TwoPhaseCommit") {
        return Some(Role::Backend);
    }
    (json["code"].is_number() && has("msg") && has("count")).then_some(Role::Frontend)
}

fn for_format(format: &str, codec: Option<&str>) -> Result<Headers, String> {
    let mut headers = vec![header("format", format)];
    if format == "json" {
        // Without it some versions load only the first object, and report success.
        headers.push(header("read_json_by_line", true));
    }
    headers.extend(codec.map(|codec| header("compress_type", codec)));
    Ok(headers)
}

fn for_group_commit(mode: GroupCommit) -> Headers {
    let mode = match mode {
        // Without it, recent backends replace the label of a chunked load with a random one.
        GroupCommit::Off => "off_mode",
        GroupCommit::Sync => "sync_mode",
        GroupCommit::Async => "async_mode",
    };
    vec![header("group_commit", mode)]
}

#[derive(Deserialize)]
struct SqlReply<'a> {
    code: i64,
    #[serde(borrow)]
    data: SqlResult<'a>,
}

#[derive(Deserialize)]
struct SqlResult<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    meta: Value,
    #[serde(borrow)]
    data: Option<Vec<Vec<&'a RawValue>>>,
}

fn read_rows(response: &Response) -> Option<Rows> {
    let reply: SqlReply<'_> = serde_json::from_slice(&response.body).ok()?;
    let result = (response.status == 200 && reply.code == 0).then_some(reply.data)?;
    if result.kind != "result_set" {
        return Some(Rows::default());
    }
    let is_decimal =
        |column: &Value| column["type"].as_str().is_some_and(|kind| kind.to_uppercase().contains("DECIMAL"));
    let decimals: Vec<bool> = result.meta.as_array()?.iter().map(is_decimal).collect();
    let read_row =
        |row: Vec<&RawValue>| row.into_iter().zip(&decimals).map(|(raw, &is)| exact(raw.get(), is)).collect();
    Some(Rows {
        columns: column_names(&result.meta)?,
        rows: result.data?.into_iter().map(read_row).collect::<Option<_>>()?,
    })
}

/// A `Value` would round a decimal, or an integer of over 64 bits, to the nearest float.
fn exact(json: &str, is_decimal: bool) -> Option<Value> {
    Some(match serde_json::from_str(json).ok()? {
        Value::Number(number) if is_decimal || (number.is_f64() && !json.contains(['.', 'e', 'E'])) => json.into(),
        Value::Number(number) if number.is_f64() => json.parse::<f64>().ok()?.into(),
        other => other,
    })
}
