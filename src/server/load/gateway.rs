//! Noticing a gateway, and one that drops headers with `_` in their names, as nginx does by default.

use super::options::Options;
use super::reply::{Reply, Verdict};
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::http::{Headers, Payload, expect_continue, header, is_proxied};
use crate::server::session::Session;
use crate::server::url::Url;
use crate::sync::Locked;

/// Without one of these a load fails, or its reply shows the loss. Without any other, such as
/// `merge_type` or `partial_columns`, it succeeds with the wrong rows.
const MISSED_ALOUD: [&str; 9] = [
    "column_separator",
    "line_delimiter",
    "row_delimiter",
    "compress_type",
    "read_json_by_line",
    "strip_outer_array",
    "max_filter_ratio",
    "group_commit",
    "two_phase_commit",
];

/// A header that a gateway could drop without anything showing it.
pub fn header_at_risk(headers: &Headers, options: &Options) -> Option<String> {
    let is_at_risk =
        |name: &&String| name.contains('_') && !MISSED_ALOUD.contains(&name.as_str()) && !options.is_spare(name);
    headers.iter().map(|(name, _)| name).find(is_at_risk).cloned()
}

impl Session {
    fn may_be_gateway(&self, upload_url: &Url) -> bool {
        !self.cluster.access.host_map.is_empty()
            || self.cluster.endpoints.iter().any(|endpoint| endpoint.url.address() == upload_url.address())
    }

    /// Whether the last load went straight to a backend that a frontend had named.
    pub fn uploads_directly(&self) -> bool {
        self.kept_backend.as_ref().is_some_and(|(url, _)| !self.may_be_gateway(url) && !is_proxied(url))
    }

    /// Sends an empty load with an invalid `strict_mode`, which a backend refuses if it sees it.
    pub(super) fn check_gateway(&mut self, upload_url: &Url, at_risk: Option<&str>) -> Result<(), ServerError> {
        let address = upload_url.address();
        let Some(name) = at_risk.filter(|_| self.may_be_gateway(upload_url)) else { return Ok(()) };
        // Held throughout, so that the other workers wait for this answer instead of asking too.
        let cluster = self.cluster.clone();
        let mut checked = cluster.checked_gateways.locked();
        if checked.contains(&address) {
            return Ok(());
        }
        let prefix = &upload_url.path[..upload_url.path.rfind("/api/").unwrap_or(0)];
        let url = Url { path: format!("{prefix}{}", self.cluster.table_path("_stream_load")), ..upload_url.clone() };
        let canary = self.with_credentials(&vec![header("strict_mode", "probe"), expect_continue()]);
        let response = self.http.send("PUT", &url, &canary, Payload::Bytes(&[]));
        let response = response.map_err(|failure| self.note_if_unreachable(failure, &url))?;
        if response.location.is_some() {
            // The upload will be redirected too, and checked there.
            return Ok(());
        }
        match Reply::parse(&response, false)?.verdict {
            Verdict::Failed(_) if response.mentions(&["strict mode", "strict_mode"]) => {
                checked.insert(address);
                Ok(())
            }
            Verdict::Failed(failure) if failure.kind != ServerErrorKind::NothingToStore => Err(failure),
            _ => Err(ServerErrorKind::Refused.says(format!(
                "a gateway at {address} drops headers with '_' in their names, so {name} would be ignored; \
                 in nginx, set ignore_invalid_headers off"
            ))),
        }
    }
}
