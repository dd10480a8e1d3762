//! One thread's conversation with the cluster: discovery, redirects and loads.

mod error_log;
mod gateway;

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cluster::{Cluster, Endpoint, Role, Server, recognise};
use super::http::{Body, Headers, Http, Response, Upload};
use super::reply::{Reply, ServerError, ServerErrorKind, Verdict};
use super::request::LoadRequest;
use super::socket::{Abandon, Stage};
use super::url::Url;
use crate::log_prefix::LogPrefix;
use crate::problem::Problem;

const HOPS_MAX: usize = 5;
const DISCOVERY_SILENCE_MAX: Duration = Duration::from_secs(10);
/// Small loads stay with a backend for a while, as asking for one would double their cost.
const BACKEND_KEPT_FOR: Duration = Duration::from_secs(30);
const SMALL_LOAD_BYTES: u64 = 1 << 20;

/// These have no bearing on the choice of backend, and can exceed a frontend's header limit.
const NOT_FOR_PROBES: [&str; 5] = ["label", "columns", "jsonpaths", "where", "two_phase_commit"];

pub struct Session {
    pub cluster: Arc<Cluster>,
    pub(super) http: Http,
    kept_backend: Option<(Url, Instant)>,
    checked_gateways: Vec<String>,
}

impl Session {
    pub fn new(cluster: Arc<Cluster>) -> Session {
        Session { http: Http::new(cluster.network.clone()), cluster, kept_backend: None, checked_gateways: Vec::new() }
    }

    pub fn abandon_when(&mut self, abandon: Abandon) {
        self.http.line.exchange().abandon = abandon;
        self.enter(Stage::Preparing);
    }

    pub fn enter(&mut self, stage: Stage) {
        self.http.line.exchange().stage = stage;
    }

    /// Fails if the current stage is abandoned before the time is up.
    pub fn pause(&self, length: Duration) -> Result<(), Problem> {
        self.http.line.pause(length).then_some(()).ok_or_else(Problem::cancelled)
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
                Err(failure) if failure.kind.is_worth_retrying() => {
                    if endpoint.note_failure() && cluster.endpoints.len() > 1 {
                        log::warn!("{LogPrefix}{}; passing over {}", failure.message, endpoint.url);
                    }
                    failures.push(failure);
                }
                Err(failure) => return Err(failure),
            }
        }
        let all: Vec<&str> = failures.iter().map(|failure| failure.message.as_str()).collect();
        Err(match failures.last() {
            Some(last) => last.kind.says(all.join("; ")),
            None => {
                ServerErrorKind::Refused.says("only a frontend can do this; give one in --url (port 8030 by default)")
            }
        })
    }

    fn role(&mut self, endpoint: &Endpoint) -> Result<Role, ServerError> {
        if let Some(role) = endpoint.role.get() {
            return Ok(*role);
        }
        let usual = self.http.line.exchange().silence_max;
        self.http.line.exchange().silence_max = usual.min(DISCOVERY_SILENCE_MAX);
        let identified = self.identify(&endpoint.url);
        self.http.line.exchange().silence_max = usual;

        let (server, role) = identified?;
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
        if let Some(found) = recognise(&health) {
            return Ok(found);
        }
        // Without credentials this begins no transaction, and each kind of node refuses in its own way.
        let path = if self.cluster.access.table.is_empty() {
            "/api/none/none/_stream_load".to_owned()
        } else {
            self.cluster.table_path("_stream_load")
        };
        let refusal = self.http.send("PUT", &url.join(&path), &vec![expect_continue()], Body::Bytes(&[]))?;
        match (recognise(&refusal), self.cluster.stated_server) {
            (Some(found), _) => Ok(found),
            (None, Some(stated)) if refusal.location.is_some() => Ok((stated, Role::Frontend)),
            (None, Some(stated)) => Ok((stated, Role::Backend)),
            (None, None) => {
                let failure = self.failure(&refusal);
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
            let sent = self.http.send(method, &url, &headers, body.map_or(Body::None, Body::Bytes));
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

    fn with_credentials(&self, headers: &Headers) -> Headers {
        headers.iter().cloned().chain([self.cluster.authorization()]).collect()
    }

    fn redirect(&self, from: &Url, response: &Response) -> Result<Option<Url>, ServerError> {
        if !matches!(response.status, 301 | 302 | 307 | 308) {
            return Ok(None);
        }
        let Some(target) = response.location.as_deref().and_then(|location| from.follow(location)) else {
            return Err(
                ServerErrorKind::Refused.says(format!("{} sent a redirect with no usable Location", from.address()))
            );
        };
        let target = target.mapped(&self.cluster.access.host_map);
        if from.https && !target.https && !self.cluster.access.allow_http_redirect {
            let (from, to) = (from.address(), target.address());
            return Err(ServerErrorKind::Refused.says(format!(
                "{from} redirects from HTTPS to plain HTTP at {to}, which would expose the password and the data; \
                 use --map-host {to}=https://HOST:PORT, or --allow-http-redirect on a network you trust"
            )));
        }
        Ok(Some(target))
    }

    pub(super) fn failure(&self, response: &Response) -> ServerError {
        response.scrubbed_failure(&|text| self.cluster.scrub(text))
    }

    /// Asks a frontend for a backend with an empty request, which also tests login and privilege.
    pub(super) fn locate_backend(&mut self, load_headers: &Headers) -> Result<Url, ServerError> {
        let mut headers = self.with_credentials(load_headers);
        headers.retain(|(name, _)| !NOT_FOR_PROBES.contains(&name.as_str()));
        headers.push(expect_continue());
        let path = self.cluster.table_path("_stream_load");
        self.on_any_endpoint(|session, endpoint, role| {
            let url = endpoint.join(&path);
            if role == Role::Backend {
                return Ok(Some(url));
            }
            let response = session.http.send("PUT", &url, &headers, Body::Bytes(&[]))?;
            match session.redirect(&url, &response)? {
                Some(backend) => Ok(Some(backend)),
                // A gateway that follows redirects by itself.
                None if response.json().get("TxnId").is_some() => Ok(Some(url)),
                None => Err(session.failure(&response)),
            }
        })
    }

    /// Sends one load. Whether it may have committed is known to `upload`, not to the result.
    pub fn load(&mut self, request: &LoadRequest<'_>, upload: &mut dyn Upload) -> Result<Reply, ServerError> {
        self.enter(Stage::Preparing);
        let server = self.server()?;
        let headers = request.headers(server)?;
        if let (Server::StarRocks, true, Some(label)) = (server, request.staged, request.label) {
            return self.load_in_transaction(label, headers, upload);
        }
        let kept = self.kept_backend.take();
        let (url, since) = match kept {
            Some(kept) if request.input_bytes < SMALL_LOAD_BYTES && kept.1.elapsed() < BACKEND_KEPT_FOR => kept,
            _ => (self.locate_backend(&headers)?, Instant::now()),
        };
        let (url, response) = self.upload(url, headers, upload)?;
        let reply = self.reply(&response, false)?;
        if !matches!(reply.verdict, Verdict::Failed(_)) {
            self.kept_backend = Some((url, since));
        }
        Ok(reply)
    }

    pub(super) fn upload(
        &mut self,
        mut url: Url,
        mut headers: Headers,
        upload: &mut dyn Upload,
    ) -> Result<(Url, Response), ServerError> {
        headers.push(expect_continue());
        let headers = self.with_credentials(&headers);
        for _ in 0..HOPS_MAX {
            self.check_gateway(&url, &headers)?;
            log::debug!("{LogPrefix}PUT {url}");
            let sent = self.http.send("PUT", &url, &headers, Body::Upload(upload));
            if !sent.as_ref().is_err_and(|failure| failure.kind == ServerErrorKind::Unreachable) {
                self.cluster.note_backend(&url);
            }
            let response = sent.map_err(|failure| self.note_if_unreachable(failure, &url))?;
            match self.redirect(&url, &response)? {
                None => return Ok((url, response)),
                Some(_) if response.upload_began => {
                    return Err(
                        ServerErrorKind::Transient.says(format!("{} redirected after taking data", url.address()))
                    );
                }
                Some(next) => url = next,
            }
        }
        Err(too_many_redirects(&url))
    }

    fn note_if_unreachable(&self, failure: ServerError, backend: &Url) -> ServerError {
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

    pub(super) fn reply(&self, response: &Response, in_transaction: bool) -> Result<Reply, ServerError> {
        Reply::parse(response, in_transaction, &|text| self.cluster.scrub(text))
    }
}

fn expect_continue() -> (String, String) {
    ("expect".to_owned(), "100-continue".to_owned())
}

fn too_many_redirects(last: &Url) -> ServerError {
    ServerErrorKind::Refused.says(format!("more than {HOPS_MAX} redirects, the last to {}", last.address()))
}
