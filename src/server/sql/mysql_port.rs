//! Finding the cluster's MySQL port. None is guessed at, since it could be another cluster's.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::Value;

use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::Role;
use crate::server::mysql::Connection;
use crate::server::net::CONNECT_TIMEOUT;
use crate::server::rows::Rows;
use crate::server::session::Session;
use crate::server::url::{MYSQL_PORT, Url};

const HTTP_PORT: u16 = 8030;
/// Short, since a firewall that drops the packets delays each load that would only learn its columns there.
const UNNAMED_CONNECT_TIMEOUT: Duration = Duration::from_millis(1500);
const GIVE_PORT: &str = "add the frontend's MySQL port to --url, as mysql://HOST:9030";

impl Session {
    /// Logs in at the first MySQL port that answers.
    pub(super) fn connect_to_mysql(&mut self) -> Result<Connection, ServerError> {
        let cluster = self.cluster.clone();
        let is_given = !cluster.mysql_urls.is_empty();
        let urls = if is_given { cluster.mysql_urls.clone() } else { self.find_mysql_ports()? };
        let patience = if is_given { CONNECT_TIMEOUT } else { UNNAMED_CONNECT_TIMEOUT };
        let mut failures = Vec::new();
        for url in &urls {
            match Connection::open(url, patience, &cluster, &self.watchdog) {
                Err(error) if error.kind.is_passing() => failures.push(error.message),
                opened => return opened.inspect(|_| cluster.has_reached_mysql.store(true, Relaxed)),
            }
        }
        if is_given || cluster.has_reached_mysql.load(Relaxed) {
            return Err(ServerErrorKind::Unreachable.says(failures.join("; ")));
        }
        // A port that the user did not name is more likely behind a firewall than down for a moment.
        failures.push(GIVE_PORT.to_owned());
        Err(ServerErrorKind::Refused.says(failures.join("; ")))
    }

    fn find_mysql_ports(&mut self) -> Result<Vec<Url>, ServerError> {
        let cluster = self.cluster.clone();
        if let Some(found) = cluster.found_mysql_urls.get() {
            return Ok(found.clone());
        }
        let frontends = || {
            let endpoints = cluster.endpoints.iter().filter(|endpoint| endpoint.role.get() != Some(&Role::Backend));
            endpoints.map(|endpoint| &endpoint.url)
        };
        let mut found: Vec<Url> = frontends().filter_map(assumed_beside).collect();
        if found.is_empty() {
            match self.run_over_http("", "SHOW FRONTENDS") {
                Ok(listed) => found = frontends().filter_map(|url| listed_beside(url, &listed)).collect(),
                Err(error) if error.kind == ServerErrorKind::Abandoned => return Err(error),
                Err(error) if error.kind.is_passing() => return Err(ServerErrorKind::Unreachable.says(error.message)),
                Err(error) => log::debug!("the frontend does not tell its MySQL port: {}", error.message),
            }
        }
        // A rule for the host alone is meant for HTTP.
        let for_one_port =
            |(from, _): &&(String, String)| found.iter().any(|url| from.eq_ignore_ascii_case(&url.address()));
        let rules: Vec<_> = cluster.access.host_map.iter().filter(for_one_port).cloned().collect();
        let mapped = found.iter().map(|url| url.clone().mapped(&rules)).map(|url| url.mysql_at(url.port)).collect();
        Ok(cluster.found_mysql_urls.get_or_init(|| mapped).clone())
    }
}

/// A frontend that has the default HTTP port has the default MySQL port.
fn assumed_beside(http: &Url) -> Option<Url> {
    (http.port == HTTP_PORT && http.path.is_empty()).then(|| http.mysql_at(MYSQL_PORT))
}

/// From `SHOW FRONTENDS`. If none of them listens on the port that we use, a gateway or a mapped port lies
/// between, and their own ports mean nothing here.
fn listed_beside(http: &Url, listed: &Rows) -> Option<Url> {
    let port = |row: usize, column: &str| match listed.get(row, column)? {
        Value::String(text) => text.parse::<u16>().ok(),
        number => number.as_u64()?.try_into().ok(),
    };
    let alike = (0..listed.rows.len()).filter(|&row| port(row, "HttpPort") == Some(http.port) && http.path.is_empty());
    let ports: Vec<u16> = alike.filter_map(|row| port(row, "QueryPort")).collect();
    let first = *ports.first()?;
    ports.iter().all(|port| *port == first).then(|| http.mysql_at(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        Url::endpoint(text).unwrap().0
    }

    #[test]
    fn the_default_port_is_assumed_only_beside_the_default_one() {
        assert_eq!(assumed_beside(&url("http://fe:8030")), Some(url("mysql://fe")));
        for http in ["http://fe:18030", "https://fe", "http://gateway:8030/doris"] {
            assert_eq!(assumed_beside(&url(http)), None);
        }
    }

    #[test]
    fn a_listed_port_counts_only_beside_the_http_port_that_we_use() {
        let rows = [["8130", "9130"], ["8230", "9230"], ["8230", "9330"]].map(|row| row.map(Value::from).to_vec());
        let listed = Rows { columns: vec!["HttpPort".into(), "QueryPort".into()], rows: rows.to_vec() };
        assert_eq!(listed_beside(&url("http://fe:8130"), &listed), Some(url("mysql://fe:9130")));
        assert_eq!(listed_beside(&url("http://fe:8230"), &listed), None);
        assert_eq!(listed_beside(&url("http://fe:80"), &listed), None);
    }
}
