//! The stand-in as a client sees it, over raw sockets.

mod columns;
mod creating;
mod describing;
mod doris_values;
mod faults;
mod loads;
mod mariadb;
mod mysql;
mod mysql_client;
mod releases;
mod replacing;
mod starrocks_values;
mod vectors;

use serde_json::{Value, json};
use standin::{Config, Flavour, Node, StandIn};
use std::io::{Read, Write};
use std::net::TcpStream;

const LOAD: &str = "PUT /api/d/t/_stream_load";
const FRONTEND: Node = Node::Frontend(0);
const BACKEND: Node = Node::Backend(0);

fn start(config: impl Into<Config>) -> StandIn {
    let server = StandIn::start(config);
    server.create_table("d.t", "(id INT NOT NULL, item VARCHAR(9)) UNIQUE KEY(id)");
    server
}

/// Sends one request as `root`, and returns all that comes back. Headers are parted by `;`.
fn send(server: &StandIn, node: Node, request: &str, headers: &str, body: &[u8]) -> String {
    let mut head = format!("{request} HTTP/1.1\r\nConnection: close\r\n");
    headers.split_terminator(';').for_each(|header| head += &format!("{header}\r\n"));
    // The first of a repeated header wins, so `headers` may name another user.
    head += "Authorization: Basic cm9vdDo=\r\n";
    if !headers.contains("chunked") {
        head += &format!("Content-Length: {}\r\n", body.len());
    }
    let mut socket = TcpStream::connect(server.address_of(node)).unwrap();
    socket.write_all(&[head.as_bytes(), b"\r\n", body].concat()).unwrap();
    let mut reply = String::new();
    let _ = socket.read_to_string(&mut reply);
    reply
}

fn call(server: &StandIn, node: Node, request: &str, headers: &str, body: impl AsRef<[u8]>) -> Value {
    let reply = send(server, node, request, headers, body.as_ref());
    serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).expect(&reply)
}

/// A call of StarRocks's transaction interface, under the label `a`.
fn transaction(server: &StandIn, node: Node, operation: &str, body: &str) -> Value {
    call(server, node, &format!("PUT /api/transaction/{operation}"), "label: a;db: d;table: t", body)
}

#[track_caller]
fn assert_holds(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{part:?} is not in {text}");
}
