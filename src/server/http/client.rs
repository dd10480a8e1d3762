//! One HTTP request at a time, over kept connections.

use std::io;
use std::sync::{Arc, Once};
use std::time::Duration;

use ureq::http::{self, HeaderValue, Uri};
use ureq::tls::TlsConfig;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector};
use ureq::{Agent, Proxy, ProxyProtocol, SendBody};

use super::proxy;
use super::response::Response;
use super::transport::Sockets;
use super::upload::{Upload, UploadReader};
use crate::log_prefix::LogPrefix;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::net::{Network, Watchdog, tls};
use crate::server::secrets::Secrets;
use crate::server::url::Url;
use crate::warnings::warn;

/// Some proxies never pass `100 Continue` on. Sending without it is safe, only wasteful.
const CONTINUE_TIMEOUT: Duration = Duration::from_secs(10);
const BUFFER_BYTES_MIN: usize = 128 << 10;
const RESPONSE_BYTES_MAX: u64 = 1 << 30;
const NGINX_ADVICE: &str =
    "if good rows are refused, it may be dropping headers such as column_separator; set ignore_invalid_headers off";

pub type Headers = Vec<(String, String)>;

pub fn header(name: &str, value: impl ToString) -> (String, String) {
    (name.to_owned(), value.to_string())
}

pub fn expect_continue() -> (String, String) {
    header("expect", "100-continue")
}

/// What a request carries after its headers.
pub enum Payload<'a> {
    None,
    Bytes(&'a [u8]),
    Upload(&'a mut dyn Upload),
}

pub struct Http {
    sockets: Sockets,
    tls: TlsConfig,
    secrets: Arc<Secrets>,
    nginx_warning: Arc<Once>,
    continue_timeout: Duration,
    /// By proxy and size of buffer, which ureq fixes for all the connections of an agent.
    agents: Vec<((Option<Proxy>, usize), Agent)>,
}

impl Http {
    pub fn new(network: &Network, secrets: Arc<Secrets>, watchdog: Watchdog) -> Http {
        let (tls, nginx_warning) = (network.trust.for_http(), network.nginx_warning.clone());
        // It has to end before the silence counts as a stall.
        let continue_timeout = CONTINUE_TIMEOUT.min(network.silence_max / 2);
        Http { continue_timeout, sockets: Sockets::new(watchdog), tls, secrets, nginx_warning, agents: Vec::new() }
    }

    pub fn send(
        &mut self,
        method: &str,
        url: &Url,
        headers: &Headers,
        payload: Payload<'_>,
    ) -> Result<Response, ServerError> {
        let invalid = |error: http::Error| ServerErrorKind::Refused.says(format!("cannot make a request: {error}"));
        let uri: Uri = url.to_string().parse().map_err(http::Error::from).map_err(invalid)?;
        let proxy = proxy::choose(url)?;
        let encrypted = url.is_https() || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        let route = proxy.as_ref().map(|proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port()));
        let peer = url.address() + route.as_deref().unwrap_or_default();
        let is_upload = matches!(payload, Payload::Upload(_));
        // ureq needs room for the whole head of a request, and `columns` can be long.
        let head_bytes: usize = headers.iter().map(|(name, value)| name.len() + value.len() + 4).sum();
        let agent = self.agent(proxy, (2 * head_bytes).next_power_of_two().max(BUFFER_BYTES_MIN));

        let mut request = http::Request::builder().method(method).uri(uri);
        if method == "PUT" && url.host.starts_with('[') && !url.is_https() {
            // Doris refuses a load whose Host is an IPv6 address. Over TLS it has to match the certificate.
            request = request.header("host", format!("ipv6.invalid:{}", url.port));
        }
        for (name, value) in headers {
            // As bytes, since column names need not be ASCII.
            let value = HeaderValue::from_bytes(value.as_bytes()).map_err(http::Error::from).map_err(invalid)?;
            request = request.header(name, value);
        }
        self.sockets.begin_request();
        let mut upload_began = false;
        let sent = match payload {
            Payload::None => agent.run(request.body(()).map_err(invalid)?),
            Payload::Bytes(bytes) => agent.run(request.body(bytes).map_err(invalid)?),
            Payload::Upload(upload) => {
                if let Some(length) = upload.length() {
                    request = request.header("content-length", length);
                }
                let mut reader = UploadReader::new(upload, &self.sockets, encrypted);
                let sent = agent.run(request.body(SendBody::from_reader(&mut reader)).map_err(invalid)?);
                upload_began = reader.has_begun;
                sent
            }
        };
        let received = sent.and_then(|mut response| {
            let location = response.headers().get("location");
            let location = location.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
            let is_nginx = response.headers().get("server").is_some_and(|name| name.as_bytes().starts_with(b"nginx"));
            let body = response.body_mut().with_config().limit(RESPONSE_BYTES_MAX).read_to_vec()?;
            let (status, secrets) = (response.status().as_u16(), self.secrets.clone());
            let response = Response { status, location, body, upload_began, secrets };
            if is_nginx && is_upload && response.failure().kind == ServerErrorKind::BadData {
                self.nginx_warning.call_once(|| warn!("{LogPrefix}{peer} is nginx; {NGINX_ADVICE}"));
            }
            Ok(response)
        });
        let response = received.map_err(|error| self.explain(error, &peer, route.is_some()))?;
        let is_forwarded = route.is_some() && !url.is_https();
        is_forwarded.then(|| proxy::error_page(&response, method, is_upload, &peer)).flatten().map_or(Ok(response), Err)
    }

    fn agent(&mut self, proxy: Option<Proxy>, buffer_bytes: usize) -> Agent {
        let key = (proxy.clone(), buffer_bytes);
        if let Some((_, agent)) = self.agents.iter().find(|(known, _)| *known == key) {
            return agent.clone();
        }
        let config = Agent::config_builder()
            .proxy(proxy)
            .output_buffer_size(buffer_bytes)
            .tls_config(self.tls.clone())
            .http_status_as_error(false)
            // ureq cannot resend a body after a redirect.
            .max_redirects(0)
            .timeout_await_100(Some(self.continue_timeout))
            .user_agent(concat!("streamloader/", env!("CARGO_PKG_VERSION")))
            .build();
        let connector =
            ().chain(ConnectProxyConnector::default()).chain(self.sockets.clone()).chain(RustlsConnector::default());
        let agent = Agent::with_parts(config, connector, DefaultResolver::default());
        self.agents.push((key, agent.clone()));
        agent
    }

    fn explain(&self, error: ureq::Error, peer: &str, is_proxied: bool) -> ServerError {
        if let Some(refusal) = tls::refusal(&error, peer) {
            return ServerErrorKind::Refused.says(refusal);
        }
        let is_stall = matches!(&error, ureq::Error::Io(error) if error.kind() == io::ErrorKind::TimedOut);
        let reason = match error {
            ureq::Error::ConnectProxyFailed(reason) => return proxy::tunnel_failure(&reason, peer),
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                "closed without a reply".to_owned()
            }
            ureq::Error::Io(error) => error.to_string(),
            ureq::Error::Protocol(_) => "the reply is not HTTP (is this the MySQL port?)".to_owned(),
            other => other.to_string(),
        };
        if self.sockets.watchdog.is_abandoned() {
            ServerErrorKind::Abandoned.says(format!("stopped waiting for {peer}"))
        } else if !self.sockets.has_written() {
            let remedy = if is_proxied { format!("; {}", proxy::BYPASS) } else { String::new() };
            ServerErrorKind::Unreachable.says(format!("cannot reach {peer}: {reason}{remedy}"))
        } else {
            ServerError { is_stall, ..ServerErrorKind::Transient.says(format!("connection to {peer}: {reason}")) }
        }
    }
}
