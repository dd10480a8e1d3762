//! The object that a load prints: the Go tool's nine keys in their order, then ours.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use streamloader::Report;

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct LoadResult<'a> {
    status: &'a str,
    total_rows: u64,
    fail_load_rows: u64,
    loaded_rows: u64,
    filtered_rows: u64,
    unselected_rows: u64,
    load_bytes: u64,
    load_time_ms: u128,
    load_files: &'a [String],
    label: Option<&'a str>,
    server: Option<String>,
    ranges: u64,
    estimated: bool,
    sent_rows: u64,
    rounded_values: u64,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<Vec<Planned<'a>>>,
    #[serde(flatten)]
    failed: Option<&'a Failed<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Planned<'a> {
    range: u64,
    place: &'a str,
    records: u64,
    bytes: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Failed<'a> {
    /// `NothingLoaded`, `PartlyLoaded` or `Unknown`.
    pub outcome: &'a str,
    pub error: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume_command: Option<&'a str>,
}

pub fn render(report: &Report, is_dry_run: bool, failed: Option<&Failed<'_>>) -> String {
    let plan = report.plan.iter().map(|range| Planned {
        range: range.range,
        place: &range.place,
        records: range.records,
        bytes: range.bytes,
    });
    let result = LoadResult {
        status: if failed.is_some() { "Failed" } else { "Success" },
        total_rows: report.total_rows,
        fail_load_rows: report.failed_rows,
        loaded_rows: report.loaded_rows,
        filtered_rows: report.filtered_rows,
        unselected_rows: report.unselected_rows,
        load_bytes: report.bytes,
        load_time_ms: report.elapsed.as_millis(),
        load_files: &report.files,
        label: report.label.as_deref(),
        server: report.server.map(|server| server.to_string()),
        ranges: report.ranges,
        estimated: report.estimated,
        sent_rows: report.sent_rows,
        rounded_values: report.rounded_values,
        warnings: super::logger::warnings(),
        plan: is_dry_run.then(|| plan.collect()),
        failed,
    };
    let mut json = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut json, PrettyFormatter::with_indent(b"\t"));
    result.serialize(&mut serializer).expect("a vector takes any result");
    super::rows::escape_controls(&String::from_utf8_lossy(&json)) + "\n"
}
