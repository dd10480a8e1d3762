//! One HTTP request at a time, over kept connections.

use std::io::{self, BufRead, IoSlice, Read};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{env, fs};

use ureq::http::{self, HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector};
use ureq::{Agent, Proxy, ProxyProtocol, SendBody};

use super::reply::{Failure, FailureKind};
use super::socket::{Line, Socket, Stage};
use super::url::Url;
use crate::problem::{Cause, Problem};

/// Some proxies never pass `100 Continue` on. Sending without it is safe, only wasteful.
const CONTINUE_TIMEOUT: Duration = Duration::from_secs(10);
const RESPONSE_BYTES_MAX: u64 = 1 << 30;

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
}

impl Network {
    pub fn new(ca_file: Option<&Path>, silence_max: Duration) -> Result<Network, Problem> {
        #[allow(deprecated, reason = "ring is small and builds for musl; it lacks only post-quantum key exchange")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = ca_file.map_or(Ok(RootCerts::WebPki), read_roots)?;
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build();
        Ok(Network { tls, silence_max })
    }
}

fn read_roots(path: &Path) -> Result<RootCerts, Problem> {
    let refuse = |why: &str| Cause::Settings.says(format!("CA file {}: {why}", path.display()));
    let pem = fs::read(path).map_err(|error| refuse(&error.to_string()))?;
    let certificates: Vec<_> = parse_pem(&pem)
        .filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        })
        .collect();
    if certificates.is_empty() {
        return Err(refuse("it holds no PEM certificate (-----BEGIN CERTIFICATE-----)"));
    }
    Ok(RootCerts::new_with_certs(&certificates))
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

    pub fn send(&mut self, method: &str, url: &Url, headers: &Headers, body: Body<'_>) -> Result<Response, Failure> {
        let invalid = |error: http::Error| FailureKind::Refused.says(format!("cannot make a request: {error}"));
        let uri: Uri = url.to_string().parse().map_err(http::Error::from).map_err(invalid)?;
        let proxy = proxy_for(&uri, url.https)?;
        let encrypted = url.https || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        let route = proxy.as_ref().map_or(String::new(), |proxy| format!(" through the proxy {}", proxy.host()));
        let agent = self.agent(proxy);

        let mut request = http::Request::builder().method(method).uri(uri);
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
            let body = response.body_mut().with_config().limit(RESPONSE_BYTES_MAX).read_to_vec()?;
            Ok(Response { status: response.status().as_u16(), location, body, upload_began })
        });
        received.map_err(|error| self.explain(error, &format!("{}{route}", url.address())))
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

    fn explain(&self, error: ureq::Error, peer: &str) -> Failure {
        let tls = match &error {
            ureq::Error::Rustls(error) => Some(error),
            ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        match tls {
            Some(rustls::Error::InvalidCertificate(why)) => {
                return FailureKind::Refused.says(format!(
                    "the certificate of {peer} is not trusted ({why}); check the host name, or name its CA with --cacert"
                ));
            }
            Some(rustls::Error::InvalidMessage(_)) => {
                return FailureKind::Refused.says(format!("{peer} does not speak HTTPS; try http://"));
            }
            _ => {}
        }
        let reason = match error {
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                "closed without a reply".to_owned()
            }
            ureq::Error::Io(error) => error.to_string(),
            ureq::Error::Protocol(_) => "the reply is not HTTP (is this the MySQL port?)".to_owned(),
            other => other.to_string(),
        };
        if self.line.is_abandoned() {
            FailureKind::Abandoned.says(format!("stopped waiting for {peer}"))
        } else if self.line.exchange().socket.is_none() {
            FailureKind::Unreachable.says(format!("cannot reach {peer}: {reason}"))
        } else {
            FailureKind::Transient.says(format!("connection to {peer}: {reason}"))
        }
    }
}

/// ureq would use `https_proxy` for plain HTTP too, so the variable is chosen here, as curl does.
fn proxy_for(uri: &Uri, https: bool) -> Result<Option<Proxy>, Failure> {
    let own = if https { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let set = |name: &'static str| Some((name, env::var(name).ok().filter(|value| !value.is_empty())?));
    let Some((name, value)) = own.into_iter().chain(["all_proxy", "ALL_PROXY"]).find_map(set) else {
        return Ok(None);
    };
    if Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(uri)) {
        return Ok(None);
    }
    match Proxy::new(&value) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => Ok(Some(proxy)),
        _ => Err(FailureKind::Refused
            .says(format!("{name} does not name an HTTP proxy; mend it, or list the cluster in NO_PROXY"))),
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
        if socket.is_broken() {
            // Nothing is written any more, so ending the body here commits nothing.
            return Ok(0);
        }
        let amount = self.upload.read(buffer)?;
        self.left = self.left.map(|left| left.saturating_sub(amount as u64));
        if self.left.map_or(amount == 0, |left| left == 0) {
            self.allow_end()?;
        }
        Ok(amount)
    }
}
