//! A small forward proxy. Every host is loopback to it, so it knows names that no resolver does.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};

#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// Without this it refuses CONNECT, as Squid does by default for every port but 443.
    pub tunnels: bool,
    /// `user:password`.
    pub login: Option<&'static str>,
}

type Requests = Arc<Mutex<BTreeSet<String>>>;

pub struct ForwardProxy {
    pub url: String,
    requests: Requests,
}

impl ForwardProxy {
    pub fn start(rules: Rules) -> ForwardProxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy =
            ForwardProxy { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = proxy.requests.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let requests = requests.clone();
                thread::spawn(move || serve(&client, rules, &requests));
            }
        });
        proxy
    }

    /// Each `METHOD host:port` that it has been asked for.
    pub fn requests(&self) -> BTreeSet<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// Passes on one request, or one tunnel.
fn serve(mut client: &TcpStream, rules: Rules, requests: &Requests) -> io::Result<()> {
    let mut from_client = BufReader::new(client);
    let head: Vec<String> =
        (&mut from_client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some((request_line, headers)) = head.split_first() else { return Ok(()) };
    let [method, target, version] = request_line.split(' ').collect::<Vec<_>>()[..] else { panic!("{request_line}") };
    let target = target.strip_prefix("http://").unwrap_or(target);
    let (address, path) = target.split_at(target.find('/').unwrap_or(target.len()));
    requests.lock().unwrap().insert(format!("{method} {address}"));

    let (logins, headers): (Vec<&String>, Vec<&String>) =
        headers.iter().partition(|line| line.to_ascii_lowercase().starts_with("proxy-authorization:"));
    if rules.login.is_some_and(|login| !logins.iter().any(|line| line.ends_with(&BASE64_STANDARD.encode(login)))) {
        return refuse(client, "407 Proxy Authentication Required");
    }
    if method == "CONNECT" && !rules.tunnels {
        return refuse(client, "403 Forbidden");
    }
    let port: u16 = address.rsplit(':').next().unwrap().parse().unwrap();
    let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { return refuse(client, "503 Service Unavailable") };
    if method == "CONNECT" {
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
    } else {
        let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
        (&server).write_all(format!("{method} {path} {version}\r\nConnection: close\r\n{headers}\r\n").as_bytes())?;
    }
    thread::scope(|scope| {
        scope.spawn(|| relay(&mut from_client, &server));
        relay(&mut &server, client)
    })
}

fn relay(from: &mut impl io::Read, mut to: &TcpStream) -> io::Result<()> {
    let copied = io::copy(from, &mut to);
    to.shutdown(Shutdown::Write).and(copied).map(drop)
}

fn refuse(mut client: &TcpStream, status: &str) -> io::Result<()> {
    let page = "<html>The requested URL could not be retrieved</html>";
    let reply = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{page}", page.len());
    client.write_all(reply.as_bytes())
}
