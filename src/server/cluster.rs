//! The endpoints, and what has been learned about them.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::facts::Role;
use super::net::Network;
use super::product::Server;
use super::secrets::Secrets;
use super::url::{Scheme, Url, encode};
use crate::sync::Locked;

/// An endpoint that has failed is tried last for this long, since each try may cost a timeout.
const AVOIDED_FOR: Duration = Duration::from_secs(60);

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
    /// Those that speak HTTP.
    pub(super) endpoints: Vec<Endpoint>,
    /// The MySQL ports that the user named, and else those that were found beside the endpoints.
    pub(super) mysql_urls: Vec<Url>,
    pub(super) found_mysql_urls: OnceLock<Vec<Url>>,
    pub(super) has_reached_mysql: AtomicBool,
    pub(super) network: Network,
    pub(super) secrets: Arc<Secrets>,
    pub(super) stated_server: Option<Server>,
    pub(super) server: OnceLock<Server>,
    turn: AtomicUsize,
    backends_reached: Mutex<HashSet<String>>,
    /// The addresses that have been shown to pass every header on.
    pub(super) checked_gateways: Mutex<HashSet<String>>,
}

impl Cluster {
    pub fn new(urls: Vec<Url>, access: Access, network: Network, stated_server: Option<Server>) -> Cluster {
        let (mysql_urls, urls): (Vec<Url>, Vec<Url>) = urls.into_iter().partition(|url| url.scheme == Scheme::Mysql);
        Cluster {
            secrets: Arc::new(Secrets::new(&access.user, &access.password)),
            access,
            endpoints: urls
                .into_iter()
                .map(|url| Endpoint { url, role: OnceLock::new(), failed_at: Mutex::default() })
                .collect(),
            mysql_urls,
            found_mysql_urls: OnceLock::new(),
            has_reached_mysql: AtomicBool::new(false),
            network,
            stated_server,
            server: OnceLock::new(),
            turn: AtomicUsize::new(0),
            backends_reached: Mutex::default(),
            checked_gateways: Mutex::default(),
        }
    }

    pub fn urls(&self) -> Vec<String> {
        self.endpoints.iter().map(|endpoint| endpoint.url.to_string()).collect()
    }

    /// Every endpoint once, starting one further each time, and those that failed lately last.
    pub(super) fn in_turn(&self) -> impl Iterator<Item = &Endpoint> {
        let first = self.turn.fetch_add(1, Relaxed) % self.endpoints.len().max(1);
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

    pub(super) fn may_run_sql(&self) -> bool {
        self.may_have_frontend() || !self.mysql_urls.is_empty()
    }

    pub fn has_answered(&self) -> bool {
        self.server.get().is_some() || self.has_reached_mysql.load(Relaxed)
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

    pub(super) fn table_path(&self, action: &str) -> String {
        format!("/api/{}/{}/{action}", encode(&self.access.database), encode(&self.access.table))
    }

    pub(super) fn database_path(&self, action: &str) -> String {
        format!("/api/{}/{action}", encode(&self.access.database))
    }
}
