//! Fetching the log in which a backend lists the rows that it refused.

use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::ErrorLogSyntax;
use crate::server::http::{Headers, Payload};
use crate::server::session::Session;

impl Session {
    /// The reasons and rows in a load's error log, as far as it can be fetched.
    pub fn error_log(&mut self, link: &str) -> Result<Vec<(String, String)>, ServerError> {
        let url = self.cluster.endpoints[0].url.follow(link).map(|url| url.mapped(&self.cluster.access.host_map));
        let url = url.ok_or_else(|| ServerErrorKind::Refused.says("its address is malformed"))?;
        // The log may be on an object store, which must not learn our password.
        let headers =
            if self.cluster.is_trusted(&url) { self.with_credentials(&Headers::new()) } else { Headers::new() };
        let response = self.http.send("GET", &url, &headers, Payload::None)?;
        if response.status != 200 {
            return Err(response.failure());
        }
        let entries = read_error_log(&String::from_utf8_lossy(&response.body), &self.server()?.facts().loads.error_log);
        Ok(entries.into_iter().map(|(reason, row)| (self.cluster.secrets.scrub(&reason), row)).collect())
    }
}

fn read_error_log(log: &str, syntax: &ErrorLogSyntax) -> Vec<(String, String)> {
    let log = format!("\n{log}");
    let entries = log.split(syntax.before_reason).filter(|entry| !entry.trim().is_empty());
    entries
        .map(|entry| {
            let (reason, row) = entry.split_once(syntax.before_row).unwrap_or((entry, ""));
            let row = row.strip_suffix('\n').unwrap_or(row);
            (reason.trim().to_owned(), row.rfind(syntax.after_row).map_or(row, |end| &row[..end]).to_owned())
        })
        .collect()
}
