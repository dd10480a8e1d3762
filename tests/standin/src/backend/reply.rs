//! The JSON that ends a Stream Load.

use super::scan::Counts;
use crate::Flavour;
use crate::exchange::Exchange;
use crate::http::Response;
use crate::store::TableName;
use serde_json::{Value, json};

#[derive(Default)]
pub(super) struct Reply {
    pub table: TableName,
    pub transaction: Option<u64>,
    pub label: String,
    pub is_two_phase: bool,
    pub status: &'static str,
    pub existing_job_status: Option<&'static str>,
    pub message: String,
    pub counts: Counts,
    pub error_url: Option<String>,
    pub first_error: Option<String>,
    /// Set under group commit and merge commit, where `label` is the server's own.
    pub request_id: Option<String>,
}

impl Reply {
    pub fn response(self, exchange: &Exchange) -> Response {
        let (flavour, head) = (exchange.flavour, exchange.head);
        let is_grouped = self.request_id.is_some();
        let mut fields =
            vec![("TxnId", self.transaction.map_or(json!(-1), |id| json!(id))), ("Label", json!(self.label))];
        if flavour.is_doris() {
            fields.push(("Comment", json!(head.get("comment").unwrap_or_default())));
        }
        if flavour.is_doris() && is_grouped {
            fields.push(("GroupCommit", json!(true)));
        } else if flavour.is_doris() || self.is_two_phase {
            fields.push(("TwoPhaseCommit", json!(self.is_two_phase.to_string())));
        } else if !is_grouped && exchange.release.starrocks_since(4, 1) {
            fields.extend([("Db", json!(self.table.db)), ("Table", json!(self.table.table))]);
        }
        fields.push(("Status", json!(self.status)));
        fields.extend(self.existing_job_status.map(|status| ("ExistingJobStatus", json!(status))));
        fields.push(("Message", json!(self.message)));
        fields.extend(self.request_id.map(|id| (flavour.pick("LoadId", "LoadId", "RequestId"), json!(id))));
        if flavour.is_doris() || !is_grouped {
            fields.extend(self.counts.fields());
        }
        fields.push(("LoadBytes", json!(exchange.body.len())));
        let plan_time = if flavour.is_doris() { "StreamLoadPutTimeMs" } else { "StreamLoadPlanTimeMs" };
        let times = [
            ("LoadTimeMs", true),
            ("BeginTxnTimeMs", !is_grouped),
            (plan_time, true),
            ("ReadDataTimeMs", true),
            ("WriteDataTimeMs", true),
            ("ReceiveDataTimeMs", flavour == Flavour::Doris),
            ("CommitAndPublishTimeMs", !is_grouped),
        ];
        fields.extend(times.iter().filter(|(_, is_present)| *is_present).map(|(name, _)| (*name, json!(1))));
        fields.extend(self.error_url.map(|url| ("ErrorURL", json!(url))));
        if flavour == Flavour::Doris && self.status == "Fail" {
            fields.extend(self.first_error.map(|error| ("FirstErrorMsg", json!(error))));
        }
        indented(flavour, &fields)
    }
}

/// Writes an object as a backend does: indented, and in the order given.
pub(super) fn indented(flavour: Flavour, fields: &[(&str, Value)]) -> Response {
    let lines: Vec<_> = fields.iter().map(|(name, value)| format!("    \"{name}\": {value}")).collect();
    let content_type = if flavour.is_doris() { "text/html; charset=ISO-8859-1" } else { "application/json" };
    Response::new(200, content_type, format!("{{\n{}\n}}\n", lines.join(",\n")))
}
