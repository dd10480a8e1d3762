//! The endpoints, and what has been learned about them.

mod mask;

use std::collections::HashSet;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use self::mask::mask;
use super::http::{Network, Response};
use super::url::{Url, encode};
use crate::sync::Locked;

/// An endpoint that has failed is tried last for this long, since each try may cost a timeout.
const AVOIDED_FOR: Duration = Duration::from_secs(60);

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
    /// Doris passes the rows of a larger group commit on as they arrive, so a cut cannot take them back.
    pub(crate) fn group_rows_held_max(self) -> u64 {
        if self == Server::Doris { 10_000 } else { u64::MAX }
    }

    /// StarRocks holds a JSON body whole in memory.
    pub(crate) fn json_bytes_max(self) -> u64 {
        if self == Server::StarRocks { 90 << 20 } else { u64::MAX }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Server::Doris => "Doris",
            Server::StarRocks => "StarRocks",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Frontend,
    Backend,
}

pub struct Endpoint {
    pub url: Url,
    /// Must be known before an empty request is sent, which a backend would take for a load.
    pub role: OnceLock<Role>,
    failed_at: Mutex<Option<Instant>>,
}

impl Endpoint {
    fn is_avoided(&self) -> bool {
        self.failed_at.locked().is_some_and(|at| at.elapsed() < AVOIDED_FOR)
    }

    /// Returns whether this is the first time.
    pub(super) fn note_failure(&self) -> bool {
        self.failed_at.locked().replace(Instant::now()).is_none()
    }
}

/// Who we are, what we load into, and where credentials may go.
pub struct Access {
    pub user: String,
    pub password: String,
    pub database: String,
    pub table: String,
    pub host_map: Vec<(String, String)>,
    pub allow_http_redirect: bool,
}

pub struct Cluster {
    pub access: Access,
    pub(super) endpoints: Vec<Endpoint>,
    pub(super) network: Arc<Network>,
    pub(super) stated_server: Option<Server>,
    pub(super) server: OnceLock<Server>,
    turn: AtomicUsize,
    backends_reached: Mutex<HashSet<String>>,
}

impl Cluster {
    pub fn new(urls: Vec<Url>, access: Access, network: Network, stated_server: Option<Server>) -> Cluster {
        Cluster {
            access,
            endpoints: urls
                .into_iter()
                .map(|url| Endpoint { url, role: OnceLock::new(), failed_at: Mutex::default() })
                .collect(),
            network: Arc::new(network),
            stated_server,
            server: OnceLock::new(),
            turn: AtomicUsize::new(0),
            backends_reached: Mutex::default(),
        }
    }

    pub fn urls(&self) -> Vec<String> {
        self.endpoints.iter().map(|endpoint| endpoint.url.to_string()).collect()
    }

    /// Every endpoint once, starting one further each time, and those that failed lately last.
    pub(super) fn in_turn(&self) -> impl Iterator<Item = &Endpoint> {
        let first = self.turn.fetch_add(1, Relaxed) % self.endpoints.len();
        let rotated = self.endpoints[first..].iter().chain(&self.endpoints[..first]);
        let (avoided, sound): (Vec<_>, Vec<_>) = rotated.partition(|endpoint| endpoint.is_avoided());
        sound.into_iter().chain(avoided)
    }

    /// Labels and tables can be asked about only if this holds. A dead address beside live backends
    /// is not waited for on the chance that it is a frontend.
    pub fn may_have_frontend(&self) -> bool {
        self.endpoints.iter().any(|endpoint| match endpoint.role.get() {
            Some(role) => *role == Role::Frontend,
            None => !self.has_answered() || !endpoint.is_avoided(),
        })
    }

    pub fn has_answered(&self) -> bool {
        self.server.get().is_some()
    }

    pub fn has_reached_a_backend(&self) -> bool {
        !self.backends_reached.locked().is_empty()
    }

    pub(super) fn note_backend(&self, url: &Url) {
        self.backends_reached.locked().insert(url.address());
    }

    /// Whether this address has been given our credentials already.
    pub(super) fn is_trusted(&self, url: &Url) -> bool {
        self.backends_reached.locked().contains(&url.address())
    }

    pub(super) fn authorization(&self) -> (String, String) {
        ("authorization".to_owned(), format!("Basic {}", self.encoded_login()))
    }

    fn encoded_login(&self) -> String {
        BASE64_STANDARD.encode(format!("{}:{}", self.access.user, self.access.password))
    }

    /// Takes the password out of text in which a server or proxy echoed our request.
    pub(super) fn scrub(&self, text: &str) -> String {
        let mut scrubbed = String::new();
        for (index, piece) in text.split("://").enumerate() {
            let authority = piece.split(['/', ' ']).next().unwrap_or(piece);
            let login_end = authority.rfind('@').filter(|_| index > 0).map_or(0, |at| at + 1);
            scrubbed += if index > 0 { "://" } else { "" };
            scrubbed += &piece[login_end..];
        }
        // A shorter password turns up by chance, and masking it there would give it away.
        if self.access.password.len() < 6 {
            return scrubbed.replace(&format!("Basic {}", self.encoded_login()), "***");
        }
        mask(&scrubbed.replace(&self.encoded_login(), "***"), &self.access.password)
    }

    pub(super) fn table_path(&self, action: &str) -> String {
        format!("/api/{}/{}/{action}", encode(&self.access.database), encode(&self.access.table))
    }

    pub(super) fn database_path(&self, action: &str) -> String {
        format!("/api/{}/{action}", encode(&self.access.database))
    }
}

/// Tells a node by its reply to a health call or to a load without credentials.
pub fn recognise(response: &Response) -> Option<(Server, Role)> {
    let json = response.json();
    let has = |key: &str| json.get(key).is_some();
    if has("StreamLoadPlanTimeMs") {
        Some((Server::StarRocks, Role::Backend))
    } else if has("StreamLoadPutTimeMs") || has("TwoPhaseCommit") {
        Some((Server::Doris, Role::Backend))
    } else if json["code"].is_number() && has("msg") && has("count") {
        Some((Server::Doris, Role::Frontend))
    } else if has("total_backend_num") || (response.status == 401 && json["status"] == "FAILED") {
        Some((Server::StarRocks, Role::Frontend))
    } else {
        None
    }
}
