//! One logged-in connection, whose failures are told as the rest of the loader tells them.

use std::io::{self, IoSlice, Read, Write};
use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::time::Duration;

use rustls::StreamOwned;

use super::login::{Greeting, abilities, log_in};
use super::packets::Packets;
use super::reply::{Answer, Refusal, read_reply};
use crate::problem::excerpt;
use crate::server::cluster::Cluster;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::net::{Socket, Watchdog, tls};
use crate::server::phrases::CHECK_LOGIN;
use crate::server::secrets::Secrets;
use crate::server::url::Url;

const QUIT: u8 = 1;
const QUERY: u8 = 3;
const ACCESS_DENIED: u64 = 1045;
/// The server speaks first, while an HTTP port would wait for us.
const GREETING_SILENCE_MAX: Duration = Duration::from_secs(10);

trait Stream: Read + Write + Send + Sync {}

impl<T: Read + Write + Send + Sync> Stream for T {}

struct PlainStream(Arc<Socket>);

impl Read for PlainStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.receive(buffer, Duration::MAX)?.ok_or(io::ErrorKind::TimedOut.into())
    }
}

impl Write for PlainStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(&mut [IoSlice::new(bytes)]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Connection {
    packets: Packets<Box<dyn Stream>>,
    socket: Arc<Socket>,
    peer: String,
    watchdog: Watchdog,
    secrets: Arc<Secrets>,
    /// Cleared while a reply is outstanding, so that it stays so if the reply breaks off.
    is_idle: bool,
}

impl Connection {
    /// A failure that may pass is `Unreachable`, since no statement has been sent.
    pub fn open(
        url: &Url,
        patience: Duration,
        cluster: &Cluster,
        watchdog: &Watchdog,
    ) -> Result<Connection, ServerError> {
        let peer = url.to_string();
        let broken = |error: io::Error| match tls::refusal_in(&error, &peer) {
            Some(refusal) => ServerErrorKind::Refused.says(refusal),
            None if watchdog.is_abandoned() => ServerErrorKind::Abandoned.says(format!("stopped waiting for {peer}")),
            None => ServerErrorKind::Unreachable.says(format!("cannot reach {peer}: {}", reason(&error))),
        };
        let refused = |refusal: Refusal| login_failure(&refusal, &cluster.secrets, &peer);

        let addresses = url.address().to_socket_addrs().map_err(broken)?;
        let socket = Arc::new(Socket::connect(addresses, patience, watchdog.clone()).map_err(broken)?);
        let mut plain = Packets::new(PlainStream(socket.clone()), 0);
        let silence_max = watchdog.silence_max().min(GREETING_SILENCE_MAX);
        let greeting = watchdog.with_silence_max(silence_max, || Greeting::read(&plain.receive()?));
        let greeting = greeting.map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut | io::ErrorKind::InvalidData => ServerErrorKind::Refused
                .says(format!("{peer} sent no greeting; is this the MySQL port (9030 by default)?")),
            _ => broken(error),
        });
        let greeting = greeting?.map_err(refused)?;

        let uses_tls = uses_tls(cluster, &greeting, &peer)?;
        let mut stream: Box<dyn Stream> = Box::new(PlainStream(socket.clone()));
        if uses_tls {
            plain.send(&abilities(true)).map_err(broken)?;
            let session =
                cluster.network.trust.session_with(&url.host).map_err(|why| ServerErrorKind::Refused.says(why))?;
            stream = Box::new(StreamOwned::new(session, stream));
        }
        let mut packets = Packets::new(stream, plain.sequence);
        let login = (cluster.access.user.as_str(), cluster.access.password.as_str());
        log_in(&mut packets, &greeting, uses_tls, login).map_err(broken)?.map_err(|refusal| {
            match refused(refusal) {
                // A server that demands TLS does not always say so.
                error if greeting.offers_tls && !uses_tls && !error.kind.is_passing() => {
                    error.kind.says(format!("{}; if it demands TLS, name its CA with --cacert", error.message))
                }
                error => error,
            }
        })?;
        log::debug!("logged in at {peer}{}", if uses_tls { " over TLS" } else { "" });
        let (watchdog, secrets) = (watchdog.clone(), cluster.secrets.clone());
        Ok(Connection { packets, socket, peer, watchdog, secrets, is_idle: true })
    }

    /// Whether a statement sent now would reach the server.
    pub fn is_usable(&self) -> bool {
        self.is_idle && self.socket.is_reusable()
    }

    /// Sends a statement once. The server's refusal of it is `Unexplained`.
    pub fn run(&mut self, statement: &str) -> Result<Answer, ServerError> {
        (self.packets.sequence, self.is_idle) = (0, false);
        let sent = self.packets.send(&[&[QUERY], statement.as_bytes()].concat());
        let reply = sent.and_then(|()| read_reply(&mut self.packets)).map_err(|error| {
            let kind =
                if self.watchdog.is_abandoned() { ServerErrorKind::Abandoned } else { ServerErrorKind::Transient };
            kind.says(format!("connection to {}: {}", self.peer, reason(&error)))
        })?;
        self.is_idle = true;
        reply.map_err(|refusal| ServerErrorKind::Unexplained.says(said(&refusal, &self.secrets)))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_usable() {
            // Only a courtesy, which keeps a warning out of the server's log.
            self.packets.sequence = 0;
            let _ = self.packets.send(&[QUIT]);
        }
    }
}

/// The password must travel as safely as over HTTP, or as `--cacert` leads the user to expect.
fn uses_tls(cluster: &Cluster, greeting: &Greeting, peer: &str) -> Result<bool, ServerError> {
    let has_authority = cluster.network.trust.is_named();
    let demand = match &cluster.endpoints[..] {
        [] if has_authority => "--cacert",
        endpoints if endpoints.iter().any(|endpoint| endpoint.url.is_https()) => "https:// in --url",
        _ => return Ok(has_authority && greeting.offers_tls),
    };
    match greeting.offers_tls {
        true => Ok(true),
        false => Err(ServerErrorKind::Refused
            .says(format!("{peer} offers no TLS, which {demand} asks for; enable it on the frontend's MySQL port"))),
    }
}

fn login_failure(refusal: &Refusal, secrets: &Secrets, peer: &str) -> ServerError {
    let said = format!("cannot log in at {peer}: {}", said(refusal, secrets));
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| refusal.message.to_lowercase().contains(phrase));
    if mentions(&["too many connections", "limit of connections", "connection limit"]) {
        ServerErrorKind::Unreachable.says(said)
    } else if refusal.code == ACCESS_DENIED {
        ServerErrorKind::Denied.says(format!("{said}; {CHECK_LOGIN}"))
    } else {
        ServerErrorKind::Refused.says(said)
    }
}

fn said(refusal: &Refusal, secrets: &Secrets) -> String {
    let message = secrets.scrub(&refusal.message[..refusal.message.floor_char_boundary(8192)]);
    let message = message.trim().trim_start_matches("errCode = 2, detailMessage = ");
    format!("the server said: {}", excerpt(message.as_bytes(), 600))
}

fn reason(error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::UnexpectedEof { "closed without a reply".to_owned() } else { error.to_string() }
}
