//! A TCP connection whose every wait a watchdog can end.

use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use socket2::{SockRef, TcpKeepalive};

use super::watchdog::{WAIT_STEP, Watchdog};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// A commit can be silent for minutes, after which a NAT or firewall would have forgotten the connection.
const KEEPALIVE: Duration = Duration::from_secs(30);
/// Left alone, the kernel queues megabytes for each socket, which have left the cache by the time they are sent.
/// This does not limit the bytes in flight. It only saves time, so a kernel that refuses it is no fault.
#[cfg(target_os = "linux")]
const UNSENT_BYTES_MAX: u32 = 64 << 10;

pub struct Socket {
    stream: TcpStream,
    watchdog: Watchdog,
    broken: AtomicBool,
}

impl Socket {
    /// Connects to the first of the addresses that answers.
    pub fn connect(
        addresses: impl IntoIterator<Item = SocketAddr>,
        patience: Duration,
        watchdog: Watchdog,
    ) -> io::Result<Socket> {
        let mut connected = Err(io::Error::from(ErrorKind::AddrNotAvailable));
        for address in addresses {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, patience));
        }
        let stream = connected?;
        stream.set_nodelay(true)?;
        SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE))?;
        #[cfg(target_os = "linux")]
        let _ = SockRef::from(&stream).set_tcp_notsent_lowat(UNSENT_BYTES_MAX);
        stream.set_read_timeout(Some(WAIT_STEP))?;
        stream.set_write_timeout(Some(WAIT_STEP))?;
        Ok(Socket { stream, watchdog, broken: AtomicBool::new(false) })
    }

    /// Whether the peer has stopped listening. Later writes are dropped, so that the caller goes on to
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
                self.watchdog.keep_waiting(silent_since)?;
            }
        }
        Ok(())
    }

    /// Reads what has arrived, or gives `None` if nothing has within `patience`.
    pub fn receive(&self, buffer: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        let silent_since = Instant::now();
        loop {
            match (&self.stream).read(buffer) {
                Err(error) if is_wait(&error) => self.watchdog.keep_waiting(silent_since)?,
                read => return read.map(Some),
            }
            if silent_since.elapsed() >= patience {
                return Ok(None);
            }
        }
    }

    /// Whether the peer has neither closed the connection nor sent anything unasked.
    pub fn is_reusable(&self) -> bool {
        !self.is_broken()
            && self.stream.set_nonblocking(true).is_ok()
            && self.stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && self.stream.set_nonblocking(false).is_ok()
    }
}

fn is_wait(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted)
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_silent_connection_is_kept_alive() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = Socket::connect(listener.local_addr(), CONNECT_TIMEOUT, Watchdog::new(Duration::MAX)).unwrap();
        assert!(SockRef::from(&socket.stream).keepalive().unwrap());
    }
}
