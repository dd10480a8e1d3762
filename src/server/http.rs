//! One HTTP request at a time, over kept connections.

mod proxy;
mod tls;

use std::io::{self, BufRead, IoSlice, Read};
use std::path::Path;
use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use ureq::http::{self, HeaderValue, Uri};
use ureq::tls::TlsConfig;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector};
use ureq::{Agent, Proxy, ProxyProtocol, SendBody};

use super::reply::{ServerError, ServerErrorKind};
use super::socket::{Line, Socket, Stage};
use super::url::Url;
use crate::log_prefix::LogPrefix;
use crate::problem::Problem;

/// Some proxies never pass `100 Continue` on. Sending without it is safe, only wasteful.
const CONTINUE_TIMEOUT: Duration = Duration::from_secs(10);
const RESPONSE_BYTES_MAX: u64 = 1 << 30;
const NGINX_ADVICE: &str =
    "if good rows are refused, it may be dropping headers such as column_separator; set ignore_invalid_headers off";

pub type Headers = Vec<(String, String)>;

/// A request body whose last bytes commit it.
pub trait Upload: BufRead {
    /// `None` sends it in chunks.
    fn length(&self) -> Option<u64>;

    /// Runs just before the bytes that complete the request. An error drops the socket instead.
    fn before_end(&mut self) -> io::Result<()>;
}

pub enum Body<'a> {
    None,
    Bytes(&'a [u8]),
    Upload(&'a mut dyn Upload),
}

pub struct Response {
    pub status: u16,
    /// Holds the password: never print it.
    pub location: Option<String>,
    pub body: Vec<u8>,
    /// Whether any of an upload was read, after which it cannot be sent elsewhere.
    pub upload_began: bool,
}

/// How servers are reached and trusted.
pub struct Network {
    tls: TlsConfig,
    silence_max: Duration,
    nginx_warning: Once,
}

impl Network {
    pub fn new(ca_file: Option<&Path>, silence_max: Duration) -> Result<Network, Problem> {
        Ok(Network { tls: tls::config(ca_file)?, silence_max, nginx_warning: Once::new() })
    }
}

pub fn is_proxied(url: &Url) -> bool {
    !matches!(proxy::choose(url), Ok(None))
}

pub struct Http {
    pub line: Line,
    network: Arc<Network>,
    agents: Vec<(Option<Proxy>, Agent)>,
}

impl Http {
    pub fn new(network: Arc<Network>) -> Http {
        Http { line: Line::new(network.silence_max), network, agents: Vec::new() }
    }

    pub fn send(
        &mut self,
        method: &str,
        url: &Url,
        headers: &Headers,
        body: Body<'_>,
    ) -> Result<Response, ServerError> {
        let invalid = |error: http::Error| ServerErrorKind::Refused.says(format!("cannot make a request: {error}"));
        let uri: Uri = url.to_string().parse().map_err(http::Error::from).map_err(invalid)?;
        let proxy = proxy::choose(url)?;
        let encrypted = url.https || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        let route = proxy.as_ref().map(|proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port()));
        let peer = url.address() + route.as_deref().unwrap_or_default();
        let is_upload = matches!(body, Body::Upload(_));
        let agent = self.agent(proxy);

        let mut request = http::Request::builder().method(method).uri(uri);
        if method == "PUT" && url.host.starts_with('[') && !url.https {
            // Doris refuses a load whose Host is an IPv6 address. Over TLS it has to match the certificate.
            request = request.header("host", format!("ipv6.invalid:{}", url.port));
        }
        for (name, value) in headers {
            // As bytes, since column names need not be ASCII.
            let value = HeaderValue::from_bytes(value.as_bytes()).map_err(http::Error::from).map_err(invalid)?;
            request = request.header(name, value);
        }
        self.line.exchange().socket = None;
        let mut upload_began = false;
        let sent = match body {
            Body::None => agent.run(request.body(()).map_err(invalid)?),
            Body::Bytes(bytes) => agent.run(request.body(bytes).map_err(invalid)?),
            Body::Upload(upload) => {
                let left = upload.length();
                if let Some(length) = left {
                    request = request.header("content-length", length);
                }
                let mut reader = UploadReader { upload, line: &self.line, encrypted, left, began: &mut upload_began };
                agent.run(request.body(SendBody::from_reader(&mut reader)).map_err(invalid)?)
            }
        };
        let received = sent.and_then(|mut response| {
            let location = response.headers().get("location");
            let location = location.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
            let is_nginx = response.headers().get("server").is_some_and(|name| name.as_bytes().starts_with(b"nginx"));
            let body = response.body_mut().with_config().limit(RESPONSE_BYTES_MAX).read_to_vec()?;
            let response = Response { status: response.status().as_u16(), location, body, upload_began };
            if is_nginx && is_upload && response.failure().kind == ServerErrorKind::BadData {
                self.network.nginx_warning.call_once(|| log::warn!("{LogPrefix}{peer} is nginx; {NGINX_ADVICE}"));
            }
            Ok(response)
        });
        let response = received.map_err(|error| self.explain(error, &peer, route.is_some()))?;
        let is_forwarded = route.is_some() && !url.https;
        is_forwarded.then(|| proxy::error_page(&response, method, is_upload, &peer)).flatten().map_or(Ok(response), Err)
    }

    fn agent(&mut self, proxy: Option<Proxy>) -> Agent {
        if let Some((_, agent)) = self.agents.iter().find(|(known, _)| *known == proxy) {
            return agent.clone();
        }
        let config = Agent::config_builder()
            .proxy(proxy.clone())
            .tls_config(self.network.tls.clone())
            .http_status_as_error(false)
            // ureq cannot resend a body after a redirect.
            .max_redirects(0)
            .timeout_await_100(Some(CONTINUE_TIMEOUT))
            .user_agent(concat!("streamloader/", env!("CARGO_PKG_VERSION")))
            .build();
        let connector =
            ().chain(ConnectProxyConnector::default()).chain(self.line.clone()).chain(RustlsConnector::default());
        let agent = Agent::with_parts(config, connector, DefaultResolver::default());
        self.agents.push((proxy, agent.clone()));
        agent
    }

    fn explain(&self, error: ureq::Error, peer: &str, is_proxied: bool) -> ServerError {
        if let Some(refusal) = tls::refusal(&error, peer) {
            return ServerErrorKind::Refused.says(refusal);
        }
        let reason = match error {
            ureq::Error::ConnectProxyFailed(reason) => return proxy::tunnel_failure(&reason, peer),
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                "closed without a reply".to_owned()
            }
            ureq::Error::Io(error) => error.to_string(),
            ureq::Error::Protocol(_) => "the reply is not HTTP (is this the MySQL port?)".to_owned(),
            other => other.to_string(),
        };
        if self.line.is_abandoned() {
            ServerErrorKind::Abandoned.says(format!("stopped waiting for {peer}"))
        } else if self.line.exchange().socket.is_none() {
            let remedy = if is_proxied { format!("; {}", proxy::BYPASS) } else { String::new() };
            ServerErrorKind::Unreachable.says(format!("cannot reach {peer}: {reason}{remedy}"))
        } else {
            ServerErrorKind::Transient.says(format!("connection to {peer}: {reason}"))
        }
    }
}

/// Feeds an upload to ureq, which writes the request's head and its final chunk.
struct UploadReader<'a> {
    upload: &'a mut dyn Upload,
    line: &'a Line,
    encrypted: bool,
    /// What is still owed of a declared length.
    left: Option<u64>,
    began: &'a mut bool,
}

impl UploadReader<'_> {
    /// Writes whole blocks as chunks, from where they lie.
    fn send_chunks(&mut self, socket: &Socket) -> io::Result<()> {
        while !socket.is_broken() {
            let block = self.upload.fill_buf()?;
            let length = block.len();
            if length == 0 {
                break;
            }
            let size = format!("{length:x}\r\n");
            socket.send(&mut [IoSlice::new(size.as_bytes()), IoSlice::new(block), IoSlice::new(b"\r\n")])?;
            self.upload.consume(length);
        }
        Ok(())
    }

    fn allow_end(&mut self) -> io::Result<()> {
        self.upload.before_end()?;
        self.line.exchange().stage = Stage::AwaitingReply;
        Ok(())
    }
}

impl Read for UploadReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        *self.began = true;
        let socket = self.line.exchange().socket.as_ref().and_then(Weak::upgrade);
        let socket = socket.ok_or(io::ErrorKind::NotConnected)?;
        if self.left.is_none() && !self.encrypted {
            self.send_chunks(&socket)?;
        }
        // Once it is broken nothing is written, so the body is ended unread and ureq goes on to the reply.
        let is_broken = socket.is_broken();
        let amount = match is_broken {
            true => self.left.unwrap_or(0).min(buffer.len() as u64) as usize,
            false => self.upload.read(buffer)?,
        };
        self.left = self.left.map(|left| left.saturating_sub(amount as u64));
        if !is_broken && self.left.map_or(amount == 0, |left| left == 0) {
            self.allow_end()?;
        }
        Ok(amount)
    }
}
