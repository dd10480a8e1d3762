//! Describing one load in each server's own headers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cluster::Server;
use super::http::Headers;
use super::options::Options;
use super::reply::{ServerError, ServerErrorKind};
use crate::schema::declare;

const TIMEOUT_SECONDS_MAX: u64 = 259_200;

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

#[derive(Clone, Debug)]
pub enum BodyFormat<'a> {
    Text {
        separator: &'a [u8],
        delimiter: &'a [u8],
    },
    /// One document a line. `array_at_root` is for a `json_root` that selects an array of rows.
    Json {
        array_at_root: bool,
    },
    HiveText {
        separator: &'a [u8],
        delimiter: &'a [u8],
    },
    Binary(&'a str),
}

pub struct LoadRequest<'a> {
    pub label: Option<&'a str>,
    pub format: BodyFormat<'a>,
    /// By its Doris name.
    pub compression: Option<&'a str>,
    pub columns: Option<String>,
    pub max_filter_ratio: f64,
    pub timeout: Duration,
    pub staged: bool,
    pub group_commit: GroupCommit,
    pub options: &'a Options,
    pub input_bytes: u64,
}

impl LoadRequest<'_> {
    pub fn headers(&self, server: Server) -> Result<Headers, ServerError> {
        let mut headers = self.options.for_server(server)?;
        let mut set = |name: &str, value: &str| {
            if !headers.iter().any(|(stated, _)| stated == name) {
                headers.push((name.to_owned(), value.to_owned()));
            }
        };
        set("timeout", &self.timeout.as_secs().clamp(1, TIMEOUT_SECONDS_MAX).to_string());
        if let Some(label) = self.label {
            set("label", label);
        }
        if let Some(columns) = &self.columns {
            set("columns", columns);
        }
        if self.max_filter_ratio > 0.0 {
            set("max_filter_ratio", &self.max_filter_ratio.to_string());
        }
        if let BodyFormat::Text { separator, delimiter } | BodyFormat::HiveText { separator, delimiter } = self.format {
            set("column_separator", &declare(separator));
            set(if server == Server::Doris { "line_delimiter" } else { "row_delimiter" }, &declare(delimiter));
        }
        if let BodyFormat::Json { array_at_root } = self.format {
            set("strip_outer_array", &array_at_root.to_string());
        }
        match server {
            Server::Doris => self.describe_to_doris(&mut set),
            Server::StarRocks => self.describe_to_starrocks(&mut set)?,
        }
        Ok(headers)
    }

    fn describe_to_doris(&self, set: &mut dyn FnMut(&str, &str)) {
        set("format", self.format_name());
        if self.format_name() == "json" {
            // Without it some versions load only the first object, and report success.
            set("read_json_by_line", "true");
        }
        if let Some(compression) = self.compression {
            set("compress_type", compression);
        }
        if self.staged {
            set("two_phase_commit", "true");
        }
        // Without `off_mode`, recent backends replace the label of a chunked load with a random one.
        let mode = match self.group_commit {
            GroupCommit::Off => "off_mode",
            GroupCommit::Sync => "sync_mode",
            GroupCommit::Async => "async_mode",
        };
        set("group_commit", mode);
    }

    fn describe_to_starrocks(&self, set: &mut dyn FnMut(&str, &str)) -> Result<(), ServerError> {
        let (format, compression) = match (self.format_name(), self.compression) {
            (format @ ("csv" | "json"), None) => (format, None),
            ("csv", Some("lz4")) => ("lz4", None),
            ("csv", Some("bz2")) => ("bzip2", None),
            ("json", Some("lz4")) => ("json", Some("lz4_frame")),
            ("json", Some("bz2")) => ("json", Some("bzip2")),
            (_, Some(codec)) => {
                return Err(
                    ServerErrorKind::Refused.says(format!("StarRocks cannot read {codec}; decompress the file first"))
                );
            }
            (format, None) => {
                return Err(ServerErrorKind::Refused.says(format!(
                    "StarRocks does not take {format} over Stream Load; convert it to CSV or JSON, or use Broker Load"
                )));
            }
        };
        set("format", format);
        if let Some(compression) = compression {
            set("compression", compression);
        }
        if self.group_commit != GroupCommit::Off {
            set("enable_merge_commit", "true");
            set("merge_commit_async", &(self.group_commit == GroupCommit::Async).to_string());
            set("merge_commit_interval_ms", "1000");
            set("merge_commit_parallel", "4");
        }
        Ok(())
    }

    fn format_name(&self) -> &str {
        match self.format {
            BodyFormat::Text { .. } => "csv",
            BodyFormat::Json { .. } => "json",
            BodyFormat::HiveText { .. } => "hive_text",
            BodyFormat::Binary(name) => name,
        }
    }
}
