//! The TCP layer beneath ureq.
//!
//! ureq's own layer cannot be interrupted, loses a reply that arrives during a failed write, and
//! copies a chunked body twice. This one waits in short steps, keeps such a reply readable, and
//! lends its socket to the upload.

use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
};

use crate::sync::Locked;

const WAIT_STEP: Duration = Duration::from_millis(50);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// What giving up on a request would leave behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Nothing: the request cannot commit yet.
    Preparing,
    /// A load whose outcome has to be asked for.
    AwaitingReply,
    /// An outcome that stays unknown.
    Settling,
}

/// Asked whenever a socket has been waiting for a moment.
pub type Abandon = Arc<dyn Fn(Stage) -> bool + Send + Sync>;

/// The request in flight, shared between a session and its sockets.
pub struct Exchange {
    pub abandon: Abandon,
    pub stage: Stage,
    pub silence_max: Duration,
    /// Set once a byte has been written. Weak, because dropping the connection must close it.
    pub socket: Option<Weak<Socket>>,
}

#[derive(Clone)]
pub struct Line(Arc<Mutex<Exchange>>);

impl Line {
    pub fn new(silence_max: Duration) -> Line {
        let abandon: Abandon = Arc::new(|_| false);
        Line(Arc::new(Mutex::new(Exchange { abandon, stage: Stage::Preparing, silence_max, socket: None })))
    }

    pub fn exchange(&self) -> MutexGuard<'_, Exchange> {
        self.0.locked()
    }

    /// Sleeps, unless the work at hand is abandoned first.
    pub fn pause(&self, length: Duration) -> bool {
        let start = Instant::now();
        while !self.is_abandoned() {
            match length.checked_sub(start.elapsed()) {
                Some(left) => thread::sleep(left.min(WAIT_STEP)),
                None => return true,
            }
        }
        false
    }

    pub fn is_abandoned(&self) -> bool {
        let exchange = self.exchange();
        (exchange.abandon)(exchange.stage)
    }

    fn keep_waiting(&self, silent_since: Instant) -> io::Result<()> {
        if self.is_abandoned() {
            return Err(io::Error::other("abandoned"));
        }
        let silence_max = self.exchange().silence_max;
        if silent_since.elapsed() >= silence_max {
            return Err(io::Error::new(ErrorKind::TimedOut, format!("stalled: silent for {silence_max:?}")));
        }
        Ok(())
    }
}

impl fmt::Debug for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Line")
    }
}

impl<In: Transport> Connector<In> for Line {
    type Out = Either<In, TcpTransport>;

    fn connect(&self, details: &ConnectionDetails<'_>, chained: Option<In>) -> Result<Option<Self::Out>, ureq::Error> {
        if let Some(proxied) = chained {
            return Ok(Some(Either::A(proxied)));
        }
        let mut connected = Err(io::Error::from(ErrorKind::AddrNotAvailable));
        for address in details.addrs.iter() {
            connected = connected.or_else(|_| TcpStream::connect_timeout(address, CONNECT_TIMEOUT));
        }
        let stream = connected?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(WAIT_STEP))?;
        stream.set_write_timeout(Some(WAIT_STEP))?;
        let socket = Arc::new(Socket { stream, line: self.clone(), broken: AtomicBool::new(false) });
        let buffers = LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        Ok(Some(Either::B(TcpTransport { socket, buffers })))
    }
}

#[derive(Debug)]
pub struct Socket {
    stream: TcpStream,
    line: Line,
    broken: AtomicBool,
}

impl Socket {
    /// Whether the peer has stopped listening. Later writes are dropped, so that ureq goes on to
    /// read the reply that says why.
    pub fn is_broken(&self) -> bool {
        self.broken.load(Relaxed)
    }

    pub fn send(&self, mut parts: &mut [IoSlice<'_>]) -> io::Result<()> {
        let mut silent_since = Instant::now();
        IoSlice::advance_slices(&mut parts, 0);
        while !parts.is_empty() && !self.is_broken() {
            match (&self.stream).write_vectored(parts) {
                Ok(written) => {
                    IoSlice::advance_slices(&mut parts, written);
                    silent_since = Instant::now();
                }
                Err(error) if is_wait(&error) => {}
                Err(error) if is_hang_up(&error) => self.broken.store(true, Relaxed),
                Err(error) => return Err(error),
            }
            if !parts.is_empty() {
                self.line.keep_waiting(silent_since)?;
            }
        }
        Ok(())
    }
}

fn is_wait(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted)
}

#[derive(Debug)]
pub struct TcpTransport {
    socket: Arc<Socket>,
    buffers: LazyBuffers,
}

impl Transport for TcpTransport {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        self.socket.line.exchange().socket = Some(Arc::downgrade(&self.socket));
        Ok(self.socket.send(&mut [IoSlice::new(&self.buffers.output()[..amount])])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        let silent_since = Instant::now();
        loop {
            match (&self.socket.stream).read(self.buffers.input_append_buf()) {
                Ok(amount) => {
                    self.buffers.input_appended(amount);
                    return Ok(amount > 0);
                }
                Err(error) if is_wait(&error) => self.socket.line.keep_waiting(silent_since)?,
                Err(error) => return Err(error.into()),
            }
            if silent_since.elapsed() >= *timeout.after {
                return Err(ureq::Error::Timeout(timeout.reason));
            }
        }
    }

    fn is_open(&mut self) -> bool {
        let stream = &self.socket.stream;
        !self.socket.is_broken()
            && stream.set_nonblocking(true).is_ok()
            && stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && stream.set_nonblocking(false).is_ok()
    }
}
