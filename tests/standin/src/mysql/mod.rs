//! A frontend's MySQL port.

mod handshake;
mod packets;
mod replies;

pub use handshake::MysqlLogin;

use crate::sql::{self, Login, Outcome};
use crate::{Action, Cluster, Event, Node, Point};
use packets::Channel;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

const COM_QUIT: u8 = 1;
const COM_INIT_DB: u8 = 2;
const COM_QUERY: u8 = 3;
const COM_PING: u8 = 14;

/// Answers the commands of one connection until either side closes it.
pub(crate) fn serve(cluster: &Cluster, node: Node, socket: &TcpStream) {
    let mut connection = Connection { cluster, node, socket, channel: Channel::new(socket), flags: 0 };
    // Any error means that the connection is over, and there is nobody to tell.
    let _ = connection.log_in().and_then(|login| connection.answer_commands(login));
}

struct Connection<'a> {
    cluster: &'a Cluster,
    node: Node,
    socket: &'a TcpStream,
    channel: Channel<'a>,
    /// The capabilities that the client has claimed.
    flags: u32,
}

fn closed() -> io::Error {
    io::ErrorKind::ConnectionAborted.into()
}

impl Connection<'_> {
    fn answer_commands(&mut self, mut login: Login) -> io::Result<()> {
        loop {
            let packet = self.channel.read()?;
            let (command, text) = packet.split_first().ok_or_else(closed)?;
            let text = String::from_utf8_lossy(text);
            match *command {
                COM_QUIT => return Ok(()),
                COM_PING => self.reply(&Ok(Outcome::default()), false)?,
                COM_INIT_DB => self.query(&mut login, &format!("USE `{}`", text.replace('`', "``")))?,
                COM_QUERY => self.query(&mut login, &text)?,
                _ => self.reply(&Err("Unsupported command".to_owned()), false)?,
            }
        }
    }

    /// Runs every statement of a request up to the first error, whatever the client's flags.
    fn query(&mut self, login: &mut Login, request: &str) -> io::Result<()> {
        let (cluster, node, statements) = (self.cluster, self.node, sql::statements(request));
        // The trap: without the flag, Doris answers only the last one.
        let answers_each = !cluster.flavour.is_doris() || self.flags & handshake::MULTI_STATEMENTS != 0;
        for (at, statement) in statements.iter().enumerate() {
            cluster.state().statements.push(statement.to_string());
            let outcome =
                sql::execute(cluster, node, login, statement, &mut |point| self.failure_at(point, statement))?;
            let is_last = outcome.is_err() || at + 1 == statements.len();
            if is_last || answers_each {
                self.reply(&outcome, !is_last)?;
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// Consults the faults, and returns the message if one of them is a failure.
    fn failure_at(&mut self, point: Point, statement: &str) -> io::Result<Option<String>> {
        let Connection { cluster, node, .. } = *self;
        let pause = |limit| cluster.faults.pause(limit).then_some(None).ok_or_else(closed);
        let event = Event { point, node, path: "", label: "", operation: statement, body_bytes: 0, cluster };
        match cluster.faults.decide(&event) {
            Action::HangUp | Action::Html(_) => Err(closed()),
            Action::Reply(_, bytes) => self.channel.write_raw(bytes.as_bytes()).and(Err(closed())),
            Action::Fail(message) => Ok(Some(message)),
            Action::Overload(kind) => Ok(Some(kind.message(cluster.flavour))),
            Action::Delay(delay) => pause(delay),
            Action::Stall => pause(Duration::MAX),
            Action::ForwardLater => {
                let _ = self.socket.shutdown(Shutdown::Both);
                pause(Duration::MAX)
            }
            _ => Ok(None),
        }
    }
}
