//! One port of a node, with a thread for each connection.

use crate::{Cluster, Node, exchange, mysql};
use socket2::{Domain, SockRef, Socket, Type};
use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Protocol {
    Http,
    Mysql,
}

pub(crate) struct Listener {
    pub node: Node,
    pub protocol: Protocol,
    pub address: SocketAddr,
    /// Bound but not listening, so that a node that is down refuses connections and yet no
    /// other test is given its port.
    _reservation: Socket,
    up: AtomicBool,
    acceptor: Mutex<Option<JoinHandle<()>>>,
    connections: Mutex<Vec<(Weak<TcpStream>, JoinHandle<()>)>>,
}

impl Listener {
    pub fn reserve(node: Node, protocol: Protocol, address: SocketAddr) -> io::Result<Listener> {
        let reservation = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        reservation.set_reuse_address(true)?;
        reservation.bind(&address.into())?;
        let address = reservation.local_addr()?.as_socket().expect("an IP socket");
        Ok(Listener {
            node,
            protocol,
            address,
            _reservation: reservation,
            up: AtomicBool::new(false),
            acceptor: Mutex::default(),
            connections: Mutex::default(),
        })
    }

    pub fn is_up(&self) -> bool {
        self.up.load(Ordering::SeqCst)
    }

    pub fn start(&self, cluster: Arc<Cluster>) -> io::Result<()> {
        let mut acceptor = self.acceptor.lock().unwrap();
        if acceptor.is_none() {
            let socket = TcpListener::bind(self.address)?;
            self.up.store(true, Ordering::SeqCst);
            let (node, protocol) = (self.node, self.protocol);
            *acceptor = Some(thread::spawn(move || cluster.port(node, protocol).accept(&socket, &cluster)));
        }
        Ok(())
    }

    fn accept(&self, socket: &TcpListener, cluster: &Arc<Cluster>) {
        for stream in socket.incoming() {
            if !self.is_up() {
                return;
            }
            let Ok(stream) = stream else { continue };
            let _ = stream.set_nodelay(true);
            let stream = Arc::new(stream);
            let (watch, cluster, node) = (Arc::downgrade(&stream), cluster.clone(), self.node);
            let serve = if self.protocol == Protocol::Http { exchange::serve } else { mysql::serve };
            let thread = thread::spawn(move || {
                if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| serve(&cluster, node, &stream))) {
                    cluster.first_panic.lock().unwrap().get_or_insert(panic);
                }
            });
            let mut connections = self.connections.lock().unwrap();
            connections.retain(|(_, thread)| !thread.is_finished());
            connections.push((watch, thread));
        }
    }

    /// Refuses new connections and cuts the open ones. Their threads are left to
    /// [`Listener::join`], since a hook may be calling from one of them.
    pub fn stop(&self) {
        let mut acceptor = self.acceptor.lock().unwrap();
        let Some(thread) = acceptor.take() else {
            return;
        };
        self.up.store(false, Ordering::SeqCst);
        // Only a connection wakes a thread that is blocked in `accept`.
        if let Ok(waker) = TcpStream::connect(self.address) {
            reset_on_close(&waker);
        }
        let _ = thread.join();
        for stream in self.connections.lock().unwrap().iter().filter_map(|(stream, _)| stream.upgrade()) {
            reset_on_close(&stream);
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    pub fn join(&self) {
        let connections = std::mem::take(&mut *self.connections.lock().unwrap());
        for (_, thread) in connections {
            let _ = thread.join();
        }
    }
}

/// Avoids TIME_WAIT, in which a long soak would run out of ports.
fn reset_on_close(stream: &TcpStream) {
    let _ = SockRef::from(stream).set_linger(Some(Duration::ZERO));
}
