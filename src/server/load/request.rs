//! Describing one load in each server's own headers.

use std::time::Duration;

use super::options::{Options, names_on};
use crate::schema::declare;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::{GroupCommit, StagingProtocol};
use crate::server::http::Headers;
use crate::server::product::Server;

const TIMEOUT_SECONDS_MAX: u64 = 259_200;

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
            names_on(server, "line_delimiter").into_iter().for_each(|name| set(name, &declare(delimiter)));
        }
        if let BodyFormat::Json { array_at_root } = self.format {
            set("strip_outer_array", &array_at_root.to_string());
        }
        let facts = server.facts();
        if self.staged && facts.loads.staging == StagingProtocol::TwoPhaseHeader {
            set("two_phase_commit", "true");
        }
        let format = (facts.headers.for_format)(self.format_name(), self.compression)
            .map_err(|why| ServerErrorKind::Refused.says(why))?;
        for (name, value) in format.into_iter().chain((facts.headers.for_group_commit)(self.group_commit)) {
            set(&name, &value);
        }
        Ok(headers)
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
