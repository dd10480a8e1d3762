//! Fetching the log in which a backend lists the rows that it refused.

use super::Session;
use crate::server::http::Body;
use crate::server::reply::{ServerError, ServerErrorKind};

impl Session {
    /// The reasons and rows in a load's error log, as far as it can be fetched.
    pub fn error_log(&mut self, link: &str) -> Result<Vec<(String, String)>, ServerError> {
        let url = self.cluster.endpoints[0].url.follow(link).map(|url| url.mapped(&self.cluster.access.host_map));
        let url = url.ok_or_else(|| ServerErrorKind::Refused.says("its address is malformed"))?;
        // The log may be on an object store, which must not learn our password.
        let credentials = self.cluster.is_trusted(&url).then(|| self.cluster.authorization());
        let response = self.http.send("GET", &url, &credentials.into_iter().collect(), Body::None)?;
        if response.status != 200 {
            return Err(self.failure(&response));
        }
        let entries = read_error_log(&String::from_utf8_lossy(&response.body));
        Ok(entries.into_iter().map(|(reason, row)| (self.cluster.scrub(&reason), row)).collect())
    }
}

fn read_error_log(log: &str) -> Vec<(String, String)> {
    let log = format!("\n{log}");
    let (opening, middle, closing) =
        if log.starts_with("\nError: ") { ("\nError: ", ". Row: ", "") } else { ("\nReason: ", ". src line [", "];") };
    let entries = log.split(opening).filter(|entry| !entry.trim().is_empty());
    entries
        .map(|entry| {
            let (reason, row) = entry.split_once(middle).unwrap_or((entry, ""));
            let row = row.strip_suffix('\n').unwrap_or(row);
            (reason.trim().to_owned(), row.rfind(closing).map_or(row, |end| &row[..end]).to_owned())
        })
        .collect()
}
