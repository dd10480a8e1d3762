//! Putting our socket beneath ureq.
//!
//! ureq's own TCP layer cannot be interrupted, loses a reply that arrives during a failed write, and
//! copies a chunked body twice. Ours avoids the first two, and is lent to the upload to avoid the third.

use std::fmt;
use std::io::IoSlice;
use std::sync::{Arc, Mutex, Weak};

use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
};

use crate::server::net::{CONNECT_TIMEOUT, Socket, Watchdog};
use crate::sync::Locked;

/// Opens sockets for ureq, and remembers which of them carries the current request.
#[derive(Clone)]
pub struct Sockets {
    pub watchdog: Watchdog,
    /// Weak, because ureq closes a connection by dropping it.
    in_use: Arc<Mutex<Option<Weak<Socket>>>>,
}

impl Sockets {
    pub fn new(watchdog: Watchdog) -> Sockets {
        Sockets { watchdog, in_use: Arc::default() }
    }

    pub fn begin_request(&self) {
        *self.in_use.locked() = None;
    }

    /// Whether any byte of the current request has been written.
    pub fn has_written(&self) -> bool {
        self.in_use.locked().is_some()
    }

    pub fn in_use(&self) -> Option<Arc<Socket>> {
        self.in_use.locked().as_ref()?.upgrade()
    }
}

impl<In: Transport> Connector<In> for Sockets {
    type Out = Either<In, TcpTransport>;

    fn connect(&self, details: &ConnectionDetails<'_>, chained: Option<In>) -> Result<Option<Self::Out>, ureq::Error> {
        if let Some(proxied) = chained {
            return Ok(Some(Either::A(proxied)));
        }
        let socket = Arc::new(Socket::connect(details.addrs.iter().copied(), CONNECT_TIMEOUT, self.watchdog.clone())?);
        let buffers = LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        Ok(Some(Either::B(TcpTransport { socket, buffers, sockets: self.clone() })))
    }
}

pub struct TcpTransport {
    socket: Arc<Socket>,
    buffers: LazyBuffers,
    sockets: Sockets,
}

impl Transport for TcpTransport {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        *self.sockets.in_use.locked() = Some(Arc::downgrade(&self.socket));
        Ok(self.socket.send(&mut [IoSlice::new(&self.buffers.output()[..amount])])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        let received = self.socket.receive(self.buffers.input_append_buf(), *timeout.after)?;
        let amount = received.ok_or(ureq::Error::Timeout(timeout.reason))?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        self.socket.is_reusable()
    }
}

// ureq's traits demand these.
impl fmt::Debug for Sockets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sockets")
    }
}

impl fmt::Debug for TcpTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TcpTransport")
    }
}
