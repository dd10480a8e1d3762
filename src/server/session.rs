//! One thread's conversation with the cluster: discovery, the choice of endpoint, and redirects.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cluster::{Cluster, Endpoint};
use super::error::{ServerError, ServerErrorKind};
use super::facts::Role;
use super::http::{Headers, Http, Payload, Response, expect_continue, header};
use super::net::{Abandon, Stage, Watchdog};
use super::product::Server;
use super::url::Url;
use crate::log_prefix::LogPrefix;
use crate::problem::Problem;
use crate::warnings::warn;

pub const HOPS_MAX: usize = 5;
const DISCOVERY_SILENCE_MAX: Duration = Duration::from_secs(10);

pub struct Session {
    pub cluster: Arc<Cluster>,
    pub(super) watchdog: Watchdog,
    pub(super) http: Http,
    /// Where the last load went, and when a frontend named that backend.
    pub(super) kept_backend: Option<(Url, Instant)>,
}

impl Session {
    pub fn new(cluster: Arc<Cluster>) -> Session {
        let watchdog = Watchdog::new(cluster.network.silence_max);
        let http = Http::new(&cluster.network, cluster.secrets.clone(), watchdog.clone());
        Session { cluster, watchdog, http, kept_backend: None }
    }

    pub fn abandon_when(&mut self, abandon: Abandon) {
        self.watchdog.abandon_when(abandon);
        self.enter(Stage::Preparing);
    }

    pub fn enter(&mut self, stage: Stage) {
        self.watchdog.enter(stage);
    }

    /// Fails if the current stage is abandoned before the time is up.
    pub fn pause(&self, length: Duration) -> Result<(), Problem> {
        self.watchdog.pause(length).then_some(()).ok_or_else(Problem::cancelled)
    }

    /// The product, learned once from the first endpoint that answers.
    pub fn server(&mut self) -> Result<Server, ServerError> {
        if self.cluster.server.get().is_none() {
            self.on_any_endpoint(|_, _, _| Ok(Some(())))?;
        }
        Ok(*self.cluster.server.get().expect("set with the first role"))
    }

    /// Tries the endpoints in turn, passing over those that fail in a passing way or that `attempt`
    /// declines. It must be harmless to repeat.
    pub(super) fn on_any_endpoint<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Session, &Url, Role) -> Result<Option<T>, ServerError>,
    ) -> Result<T, ServerError> {
        let cluster = self.cluster.clone();
        let mut failures: Vec<ServerError> = Vec::new();
        for endpoint in cluster.in_turn() {
            match self.role(endpoint).and_then(|role| attempt(self, &endpoint.url, role)) {
                Ok(Some(found)) => return Ok(found),
                Ok(None) => {}
                Err(failure) if failure.kind.is_passing() => {
                    if endpoint.note_failure() && cluster.endpoints.len() > 1 {
                        warn!("{LogPrefix}{}; passing over {}", failure.message, endpoint.url);
                    }
                    failures.push(failure);
                }
                Err(failure) => return Err(failure),
            }
        }
        let all: Vec<&str> = failures.iter().map(|failure| failure.message.as_str()).collect();
        Err(match failures.last() {
            Some(last) => last.kind.says(all.join("; ")),
            None if cluster.endpoints.is_empty() => ServerErrorKind::Refused
                .says("the MySQL port serves only SQL; add the HTTP port to --url, as in http://fe:8030"),
            None => {
                ServerErrorKind::Refused.says("only a frontend can do this; give one in --url (port 8030 by default)")
            }
        })
    }

    fn role(&mut self, endpoint: &Endpoint) -> Result<Role, ServerError> {
        if let Some(role) = endpoint.role.get() {
            return Ok(*role);
        }
        let watchdog = self.watchdog.clone();
        let silence_max = watchdog.silence_max().min(DISCOVERY_SILENCE_MAX);
        let (server, role) = watchdog.with_silence_max(silence_max, || self.identify(&endpoint.url))?;
        let expected = self.cluster.stated_server.unwrap_or_else(|| *self.cluster.server.get_or_init(|| server));
        if server != expected {
            let url = &endpoint.url;
            return Err(
                ServerErrorKind::Refused.says(format!("{url} is {server}, not {expected}; check --url and --server"))
            );
        }
        self.cluster.server.get_or_init(|| server);
        log::debug!("{LogPrefix}{} is a {server} {role:?}", endpoint.url);
        Ok(*endpoint.role.get_or_init(|| role))
    }

    fn identify(&mut self, url: &Url) -> Result<(Server, Role), ServerError> {
        let (_, health) = self.call("GET", url.join("/api/health"), &Headers::new(), None)?;
        if let Some(found) = Server::recognise(&health) {
            return Ok(found);
        }
        // Without credentials this begins no transaction, and each kind of node refuses in its own way.
        let path = if self.cluster.access.table.is_empty() {
            "/api/none/none/_stream_load".to_owned()
        } else {
            self.cluster.table_path("_stream_load")
        };
        let refusal = self.http.send("PUT", &url.join(&path), &vec![expect_continue()], Payload::Bytes(&[]))?;
        match (Server::recognise(&refusal), self.cluster.stated_server) {
            (Some(found), _) => Ok(found),
            (None, Some(stated)) if refusal.location.is_some() => Ok((stated, Role::Frontend)),
            (None, Some(stated)) => Ok((stated, Role::Backend)),
            (None, None) => {
                let failure = refusal.failure();
                Err(failure.kind.says(format!("{url} answers like neither Doris nor StarRocks: {}", failure.message)))
            }
        }
    }

    /// Makes a request with credentials, follows its redirects, and says where it ended.
    pub(super) fn call(
        &mut self,
        method: &str,
        mut url: Url,
        headers: &Headers,
        body: Option<&[u8]>,
    ) -> Result<(Url, Response), ServerError> {
        let headers = self.with_credentials(headers);
        for hop in 0..HOPS_MAX {
            let sent = self.http.send(method, &url, &headers, body.map_or(Payload::None, Payload::Bytes));
            let response =
                sent.map_err(|failure| if hop > 0 { self.note_if_unreachable(failure, &url) } else { failure })?;
            log::debug!("{LogPrefix}{method} {url}: HTTP {}", response.status);
            match self.redirect(&url, &response)? {
                Some(next) => url = next,
                None => return Ok((url, response)),
            }
        }
        Err(too_many_redirects(&url))
    }

    pub(super) fn with_credentials(&self, headers: &Headers) -> Headers {
        headers.iter().cloned().chain([header("authorization", self.cluster.secrets.authorization())]).collect()
    }

    /// Where a response redirects to, if it does.
    pub(super) fn redirect(&self, from: &Url, response: &Response) -> Result<Option<Url>, ServerError> {
        if !matches!(response.status, 301 | 302 | 307 | 308) {
            return Ok(None);
        }
        let Some(target) = response.location.as_deref().and_then(|location| from.follow(location)) else {
            return Err(
                ServerErrorKind::Refused.says(format!("{} sent a redirect with no usable Location", from.address()))
            );
        };
        let target = target.mapped(&self.cluster.access.host_map);
        if from.is_https() && !target.is_https() && !self.cluster.access.allow_http_redirect {
            let (from, to) = (from.address(), target.address());
            return Err(ServerErrorKind::Refused.says(format!(
                "{from} redirects from HTTPS to plain HTTP at {to}, which would expose the password and the data; \
                 use --map-host {to}=https://HOST:PORT, or --allow-http-redirect on a network you trust"
            )));
        }
        Ok(Some(target))
    }

    /// Asks any frontend. The request must be harmless to repeat.
    pub(super) fn ask_frontend(
        &mut self,
        method: &str,
        path: &str,
        headers: &Headers,
        body: Option<&[u8]>,
    ) -> Result<(Url, Response), ServerError> {
        self.on_any_endpoint(|session, endpoint, role| {
            if role != Role::Frontend {
                return Ok(None);
            }
            let (url, response) = session.call(method, endpoint.join(path), headers, body)?;
            Ok(Some((url, response.unless_unavailable()?)))
        })
    }

    /// Avoids a given endpoint that is down. For an address that a frontend named, adds the likely remedy.
    pub(super) fn note_if_unreachable(&self, failure: ServerError, backend: &Url) -> ServerError {
        if failure.kind != ServerErrorKind::Unreachable {
            return failure;
        }
        if let Some(given) = self.cluster.endpoints.iter().find(|given| given.url.address() == backend.address()) {
            given.note_failure();
            return failure;
        }
        failure.kind.says(format!(
            "{}; the frontend names this backend, so if it has another address from here, pass --map-host {}=HOST:PORT",
            failure.message,
            backend.address()
        ))
    }
}

pub fn too_many_redirects(last: &Url) -> ServerError {
    ServerErrorKind::Refused.says(format!("more than {HOPS_MAX} redirects, the last to {}", last.address()))
}
