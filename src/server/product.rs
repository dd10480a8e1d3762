//! Which of the two products a server is.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::facts::{DdlFacts, Facts, Role};
use super::http::Response;
use super::{doris, starrocks};
use crate::schema::ValueFacts;

/// The product at the other end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Server {
    /// Apache Doris.
    Doris,
    /// StarRocks.
    StarRocks,
}

impl Server {
    pub(super) const ALL: [Server; 2] = [Server::Doris, Server::StarRocks];

    pub(super) fn facts(self) -> &'static Facts {
        match self {
            Server::Doris => &doris::FACTS,
            Server::StarRocks => &starrocks::FACTS,
        }
    }

    /// Tells a node by its reply to a health call, or to a load without credentials.
    pub(super) fn recognise(response: &Response) -> Option<(Server, Role)> {
        Server::ALL.into_iter().find_map(|server| Some((server, (server.facts().role_of)(response)?)))
    }

    pub(crate) fn ddl(self) -> &'static DdlFacts {
        &self.facts().ddl
    }

    /// For a table that does not exist yet, and so cannot show the release.
    pub(crate) fn assumed_value_facts(self) -> ValueFacts {
        (self.facts().tables.values)(Some(self.ddl().assumes_recent_release))
    }

    pub(crate) fn group_rows_held_max(self) -> u64 {
        self.facts().loads.group_rows_held_max
    }

    pub(crate) fn reads_format(self, format: &str) -> bool {
        (self.facts().headers.for_format)(format, None).is_ok()
    }

    pub(crate) fn json_bytes_max(self) -> u64 {
        self.facts().loads.json_bytes_max
    }

    /// The largest request that may join a group commit.
    pub(crate) fn grouped_bytes_max(self) -> u64 {
        self.facts().loads.grouped_bytes_max
    }

    pub(crate) fn strict_mode_filters_new_keys(self) -> bool {
        self.facts().loads.strict_mode_filters_new_keys
    }

    pub(crate) fn staging_time_max(self) -> Duration {
        self.facts().loads.staging_time_max
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.facts().name)
    }
}
