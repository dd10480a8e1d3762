//! A Doris frontend and backend on loopback that read each load and drop it.
//!
//! It shares the machine with the client being timed, so it never looks inside a body, and its
//! replies carry no row counts. It describes its tables in full, so the loader checks every value.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::schema;

const READ_BYTES: usize = 256 << 10;

/// How far a limited link may catch up after a pause. It absorbs oversleeping, but does not let
/// an idle stream save up its allowance.
const BURST: Duration = Duration::from_millis(10);

/// How slow the backend pretends to be. The default is as fast as it can go.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub stream_bytes_per_second: Option<u64>,
    pub total_bytes_per_second: Option<u64>,
    pub commit_delay: Duration,
}

/// What the frontend and the backend have seen between them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub connections: u64,
    pub requests: u64,
    /// Loads answered with `Success`.
    pub commits: u64,
    /// The bodies of those loads, as sent but without chunk framing.
    pub committed_bytes: u64,
}

pub struct Receiver(Arc<Cluster>);

impl Receiver {
    pub fn start(mode: Mode) -> io::Result<Receiver> {
        let frontend = TcpListener::bind("127.0.0.1:0")?;
        let backend = TcpListener::bind("127.0.0.1:0")?;
        let cluster = Arc::new(Cluster {
            mode,
            frontend: frontend.local_addr()?,
            backend: backend.local_addr()?,
            link: mode.total_bytes_per_second.map(Pace::new),
            state: Mutex::default(),
            stopping: AtomicBool::new(false),
        });
        for (listener, role) in [(frontend, Role::Frontend), (backend, Role::Backend)] {
            let cluster = Arc::clone(&cluster);
            thread::spawn(move || accept(&listener, role, &cluster));
        }
        Ok(Receiver(cluster))
    }

    pub fn frontend_url(&self) -> String {
        format!("http://{}", self.0.frontend)
    }

    pub fn backend_url(&self) -> String {
        format!("http://{}", self.0.backend)
    }

    pub fn counts(&self) -> Counts {
        self.0.state().counts
    }

    /// Fails, with a permanent error, any load that would take the committed bytes past `limit`.
    pub fn refuse_beyond(&self, limit: Option<u64>) {
        self.0.state().committed_bytes_max = limit;
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.0.stopping.store(true, Ordering::SeqCst);
        for address in [self.0.frontend, self.0.backend] {
            // Wakes the thread that is blocked in `accept`.
            let _ = TcpStream::connect(address);
        }
    }
}

#[derive(Clone, Copy)]
enum Role {
    Frontend,
    Backend,
}

struct Cluster {
    mode: Mode,
    frontend: SocketAddr,
    backend: SocketAddr,
    link: Option<Pace>,
    state: Mutex<State>,
    stopping: AtomicBool,
}

#[derive(Default)]
struct State {
    counts: Counts,
    committed_labels: HashSet<String>,
    committed_bytes_max: Option<u64>,
}

fn accept(listener: &TcpListener, role: Role, cluster: &Arc<Cluster>) {
    for socket in listener.incoming().flatten() {
        if cluster.stopping.load(Ordering::SeqCst) {
            return;
        }
        cluster.state().counts.connections += 1;
        let cluster = Arc::clone(cluster);
        // A broken connection commits nothing, which shows in the counts.
        thread::spawn(move || cluster.serve(&socket, role));
    }
}

impl Cluster {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("a receiver thread panicked")
    }

    fn serve(&self, mut socket: &TcpStream, role: Role) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut reader = BufReader::with_capacity(READ_BYTES, socket);
        loop {
            let request = Request::read(&mut reader)?;
            self.state().counts.requests += 1;
            let is_load = request.path().ends_with("/_stream_load");
            if is_load && matches!(role, Role::Frontend) {
                // The announced body is never read, so the connection cannot be used again.
                let closing = request.chunked || request.content_length > 0;
                let connection = if closing { "close" } else { "keep-alive" };
                let redirect = format!(
                    "HTTP/1.1 307 Temporary Redirect\r\nLocation: http://root:@{}{}\r\n\
                     Connection: {connection}\r\nContent-Length: 0\r\n\r\n",
                    self.backend, request.target,
                );
                socket.write_all(redirect.as_bytes())?;
                if closing {
                    return Ok(());
                }
                continue;
            }

            if request.expects_continue && (request.chunked || request.content_length > 0) {
                socket.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
            }
            let (status, body) = match role {
                Role::Frontend => {
                    let mut body = Vec::new();
                    reader.by_ref().take(request.content_length).read_to_end(&mut body)?;
                    self.answer_as_frontend(&request, body)?
                }
                Role::Backend => match (self.drop_body(&mut reader, &request)?, request.path()) {
                    (bytes, _) if is_load => (200, self.commit(&request.label, bytes).to_string()),
                    (_, "/api/health") => (200, json!({"status": "OK", "msg": "OK"}).to_string()),
                    _ => (404, "Not Found".to_owned()),
                },
            };
            let length = body.len();
            let reply = format!("HTTP/1.1 {status} \r\nContent-Length: {length}\r\n\r\n{body}");
            socket.write_all(reply.as_bytes())?;
        }
    }

    fn drop_body(&self, reader: &mut impl BufRead, request: &Request) -> io::Result<u64> {
        let stream = self.mode.stream_bytes_per_second.map(Pace::new);
        let paces = [stream.as_ref(), self.link.as_ref()];
        if !request.chunked {
            skip(reader, request.content_length, paces)?;
            return Ok(request.content_length);
        }
        let mut line = String::new();
        let mut total = 0;
        loop {
            let size = read_line(reader, &mut line)?;
            let size = u64::from_str_radix(size, 16).map_err(io::Error::other)?;
            skip(reader, size, paces)?;
            if !read_line(reader, &mut line)?.is_empty() {
                return Err(io::Error::other("a chunk is longer than it says"));
            }
            if size == 0 {
                return Ok(total);
            }
            total += size;
        }
    }

    fn commit(&self, label: &str, bytes: u64) -> Value {
        thread::sleep(self.mode.commit_delay);
        let mut state = self.state();
        let mut reply = json!({
            "TxnId": state.counts.commits + 1, "Label": label, "TwoPhaseCommit": "false",
            "Status": "Success", "Message": "OK", "LoadBytes": bytes,
        });
        let total = state.counts.committed_bytes + bytes;
        if state.committed_bytes_max.is_some_and(|max| total > max) {
            reply["Status"] = "Fail".into();
            reply["Message"] = "data size exceeds quota".into();
        } else if !label.is_empty() && !state.committed_labels.insert(label.to_owned()) {
            reply["Status"] = "Label Already Exists".into();
            reply["ExistingJobStatus"] = "FINISHED".into();
            reply["Message"] = format!("Label [{label}] has already been used").into();
        } else {
            state.counts.commits += 1;
            state.counts.committed_bytes = total;
        }
        reply
    }

    fn answer_as_frontend(&self, request: &Request, body: Vec<u8>) -> io::Result<(u16, String)> {
        let Some((_, label)) = request.target.split_once("/get_load_state?label=") else {
            return schema::ask(&request.target, body);
        };
        let state = if self.state().committed_labels.contains(label) { "VISIBLE" } else { "UNKNOWN" };
        Ok((200, json!({"msg": "success", "code": 0, "data": state, "count": 0}).to_string()))
    }
}

#[derive(Default)]
struct Request {
    target: String,
    label: String,
    content_length: u64,
    chunked: bool,
    expects_continue: bool,
}

impl Request {
    fn read(reader: &mut impl BufRead) -> io::Result<Request> {
        let mut line = String::new();
        let target = read_line(reader, &mut line)?.split(' ').nth(1);
        let mut request =
            Request { target: target.ok_or(io::ErrorKind::InvalidData)?.to_owned(), ..Request::default() };
        while let Some((name, value)) = read_line(reader, &mut line)?.split_once(':') {
            let value = value.trim();
            match name.to_ascii_lowercase().as_str() {
                "label" => request.label = value.to_owned(),
                "content-length" => {
                    request.content_length = value.parse().map_err(io::Error::other)?;
                }
                "transfer-encoding" => request.chunked = value == "chunked",
                "expect" => request.expects_continue = true,
                _ => {}
            }
        }
        Ok(request)
    }

    fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }
}

fn read_line<'a>(reader: &mut impl BufRead, line: &'a mut String) -> io::Result<&'a str> {
    line.clear();
    reader.read_line(line)?;
    line.strip_suffix("\r\n").ok_or(io::ErrorKind::UnexpectedEof.into())
}

fn skip(reader: &mut impl BufRead, mut left: u64, paces: [Option<&Pace>; 2]) -> io::Result<()> {
    while left > 0 {
        let bytes = left.min(reader.fill_buf()?.len() as u64);
        if bytes == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        reader.consume(bytes as usize);
        left -= bytes;
        for pace in paces.iter().flatten() {
            pace.admit(bytes);
        }
    }
    Ok(())
}

/// Holds the threads that share it to a rate.
struct Pace {
    bytes_per_second: u64,
    busy_until: Mutex<Instant>,
}

impl Pace {
    fn new(bytes_per_second: u64) -> Pace {
        Pace { bytes_per_second, busy_until: Mutex::new(Instant::now()) }
    }

    fn admit(&self, bytes: u64) {
        let cost = Duration::from_secs_f64(bytes as f64 / self.bytes_per_second as f64);
        let now = Instant::now();
        let mut busy_until = self.busy_until.lock().expect("a receiver thread panicked");
        *busy_until = (*busy_until).max(now - BURST) + cost;
        let wait = busy_until.saturating_duration_since(now);
        drop(busy_until);
        // Sleeping for every small chunk would take CPU time from the client.
        if wait > Duration::from_millis(1) {
            thread::sleep(wait);
        }
    }
}
