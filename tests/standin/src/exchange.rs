//! One request on one connection: its body, its record, and the faults that befall it.

use crate::http::{Head, HeadError, Response, read_line};
use crate::release::Release;
use crate::{Action, Cluster, Config, Event, Flavour, Node, Point, Request, backend, frontend};
use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Duration;

/// Answers the requests of one connection until either side closes it.
pub(crate) fn serve(cluster: &Cluster, node: Node, stream: &TcpStream) {
    let connection = cluster.state().next_id();
    let mut reader = BufReader::with_capacity(64 * 1024, stream);
    let lower_case_names = cluster.flavour == Flavour::StarRocks && matches!(node, Node::Frontend(_));
    loop {
        let head = match Head::read(&mut reader) {
            Ok(head) => head,
            Err(HeadError::Closed) => return,
            // This is also the fate of a body sent after a backend's early reply.
            Err(HeadError::Malformed) => {
                return drop(Response::html(400).write(stream, lower_case_names));
            }
        };
        let response = Exchange::open(cluster, node, connection, &head, &mut reader).answer();
        let is_last = response.closes || response.status.is_none();
        if response.write(stream, lower_case_names).is_err() || is_last {
            return;
        }
    }
}

pub(crate) struct Exchange<'a, 's> {
    pub cluster: &'a Cluster,
    pub flavour: Flavour,
    pub release: Release,
    pub config: Config,
    pub node: Node,
    pub head: &'a Head,
    /// What [`Event::label`] and [`Event::operation`] report.
    pub label: String,
    pub operation: String,
    pub body: Vec<u8>,
    reader: &'a mut BufReader<&'s TcpStream>,
    record: usize,
    body_is_complete: bool,
    /// The action of an [`Action::AfterBytes`], until its byte comes.
    armed: Option<(u64, Action)>,
    /// A failure that struck mid-body, which the servers report only at the end.
    late_failure: Option<String>,
}

impl<'a, 's> Exchange<'a, 's> {
    fn open(
        cluster: &'a Cluster,
        node: Node,
        connection: u64,
        head: &'a Head,
        reader: &'a mut BufReader<&'s TcpStream>,
    ) -> Self {
        let mut state = cluster.state();
        state.requests.push(Request {
            node,
            connection,
            method: head.method.clone(),
            path: head.target.clone(),
            headers: head.headers.clone(),
            body_bytes: 0,
            body: Arc::default(),
            completed: !head.has_body(),
            status: None,
        });
        Exchange {
            cluster,
            flavour: cluster.flavour,
            release: state.config.release(),
            config: state.config.clone(),
            node,
            head,
            label: head.query("label").or(head.get("label").map(String::from)).unwrap_or_default(),
            operation: String::new(),
            body: Vec::new(),
            reader,
            record: state.requests.len() - 1,
            body_is_complete: !head.has_body(),
            armed: None,
            late_failure: None,
        }
    }

    fn answer(mut self) -> Response {
        let (Ok(mut response) | Err(mut response)) = match self.node {
            Node::Frontend(_) => frontend::answer(&mut self),
            Node::Backend(_) => backend::answer(&mut self),
        };
        response.closes |= self.head.get("connection").is_some_and(|value| value.eq_ignore_ascii_case("close"));
        match self.node {
            Node::Frontend(_) => response.closes |= !self.body_is_complete,
            Node::Backend(_) => {
                if self.flavour.is_doris()
                    && self.head.get("accept-encoding").is_some_and(|value| value.contains("gzip"))
                {
                    response = response.gzipped();
                }
            }
        }
        let record = &mut self.cluster.state().requests[self.record];
        record.status = record.status.or(response.status);
        if self.config.keep_bodies {
            record.body = Arc::new(self.body);
        }
        response
    }

    /// Consults the faults. Actions that mean the same everywhere are carried out here, and the
    /// others are returned for the endpoint to interpret.
    pub fn reach(&mut self, point: Point) -> Result<Action, Response> {
        let action = self.cluster.faults.decide(&Event {
            point,
            node: self.node,
            path: self.head.path(),
            label: &self.label,
            operation: &self.operation,
            body_bytes: self.body.len() as u64,
            cluster: self.cluster,
        });
        self.carry_out(action)
    }

    /// [`Exchange::reach`], for a point whose only action of its own is to fail.
    pub fn failure_at(&mut self, point: Point) -> Result<Option<String>, Response> {
        Ok(match self.reach(point)? {
            Action::Fail(message) => Some(message),
            _ => None,
        })
    }

    fn carry_out(&mut self, action: Action) -> Result<Action, Response> {
        let cluster = self.cluster;
        let pause = |limit| cluster.faults.pause(limit).then_some(()).ok_or_else(Response::hang_up);
        match action {
            Action::HangUp => return Err(Response::hang_up()),
            Action::Html(status) => return Err(Response::html(status)),
            Action::Reply(status, body) => return Err(Response::text(status, &body).closing()),
            Action::Overload(kind) => return Ok(Action::Fail(kind.message(self.flavour))),
            Action::Delay(delay) => pause(delay)?,
            Action::Stall => pause(Duration::MAX)?,
            Action::ForwardLater => {
                self.answer_as_gateway()?;
                pause(Duration::MAX)?;
            }
            Action::SendContinue => self.send_continue(),
            Action::AfterBytes(bytes, action) => self.armed = Some((bytes, *action)),
            action => return Ok(action),
        }
        Ok(Action::Proceed)
    }

    fn answer_as_gateway(&mut self) -> Result<(), Response> {
        self.read_body()?;
        self.cluster.state().requests[self.record].status = Some(504);
        let socket = *self.reader.get_ref();
        let _ = Response::html(504).write(socket, false).and_then(|()| socket.shutdown(Shutdown::Both));
        Ok(())
    }

    pub fn body_is_complete(&self) -> bool {
        self.body_is_complete
    }

    fn send_continue(&mut self) {
        let _ = self.reader.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n");
    }

    /// Reads the body into [`Exchange::body`], and returns a failure injected along the way.
    pub fn read_body(&mut self) -> Result<Option<String>, Response> {
        if !self.body_is_complete {
            if self.head.get("expect").is_some() && self.reader.buffer().is_empty() {
                self.send_continue();
            }
            self.fire_armed_by(0)?;
            if self.head.is_chunked() {
                self.read_chunks()?;
            } else {
                self.read_exactly(self.head.content_length().unwrap_or(0))?;
            }
        }
        self.fire_armed_by(u64::MAX)?;
        self.body_is_complete = true;
        self.cluster.state().requests[self.record].completed = true;
        Ok(self.late_failure.take())
    }

    fn read_chunks(&mut self) -> Result<(), Response> {
        loop {
            let line = read_line(self.reader).ok_or_else(Response::hang_up)?;
            // libevent passes over empty lines here, and that is how it consumes a chunk's CRLF.
            if line.is_empty() {
                continue;
            }
            let size = u64::from_str_radix(&line, 16).map_err(|_| Response::html(413))?;
            if size.saturating_add(self.body.len() as u64) > self.config.body_bytes_max {
                return Err(Response::html(413));
            }
            if size == 0 {
                while !read_line(self.reader).ok_or_else(Response::hang_up)?.is_empty() {}
                return Ok(());
            }
            self.read_exactly(size)?;
        }
    }

    fn read_exactly(&mut self, bytes: u64) -> Result<(), Response> {
        let end = self.body.len() as u64 + bytes;
        while (self.body.len() as u64) < end {
            let stop = self.armed.as_ref().map_or(end, |(at, _)| end.min(*at));
            let available =
                self.reader.fill_buf().ok().filter(|bytes| !bytes.is_empty()).ok_or_else(Response::hang_up)?;
            let taken = stop.saturating_sub(self.body.len() as u64).min(available.len() as u64) as usize;
            self.body.extend_from_slice(&available[..taken]);
            self.reader.consume(taken);
            self.cluster.state().requests[self.record].body_bytes = self.body.len() as u64;
            if matches!(self.node, Node::Backend(_)) {
                let failure = self.failure_at(Point::Body)?;
                self.late_failure = self.late_failure.take().or(failure);
            }
            self.fire_armed_by(self.body.len() as u64)?;
        }
        Ok(())
    }

    fn fire_armed_by(&mut self, bytes: u64) -> Result<(), Response> {
        if let Some((_, action)) = self.armed.take_if(|(at, _)| *at <= bytes)
            && let Action::Fail(message) = self.carry_out(action)?
        {
            self.late_failure = Some(message);
        }
        Ok(())
    }
}
