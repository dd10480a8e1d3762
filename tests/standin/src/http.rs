//! HTTP/1.1 request heads and responses.

use base64::Engine;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::io::{self, BufRead, Read, Write};

#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    pub method: String,
    /// The path and query as sent.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub bytes: usize,
}

pub(crate) enum HeadError {
    Closed,
    Malformed,
}

impl Head {
    pub fn read(reader: &mut impl BufRead) -> Result<Head, HeadError> {
        let line = read_line(reader).ok_or(HeadError::Closed)?;
        let [method, target, version] = line.split(' ').collect::<Vec<_>>()[..] else {
            return Err(HeadError::Malformed);
        };
        if !matches!(method, "GET" | "HEAD" | "POST" | "PUT" | "DELETE") || !version.starts_with("HTTP/1.") {
            return Err(HeadError::Malformed);
        }
        let mut head = Head { method: method.into(), target: target.into(), headers: Vec::new(), bytes: line.len() };
        loop {
            let line = read_line(reader).ok_or(HeadError::Closed)?;
            if line.is_empty() {
                return Ok(head);
            }
            head.bytes += line.len() + 2;
            let (name, value) = line.split_once(':').ok_or(HeadError::Malformed)?;
            let value = value.trim_start_matches(' ').trim_end_matches([' ', '\t']);
            head.headers.push((name.to_ascii_lowercase(), value.to_owned()));
        }
    }

    /// The first of a repeated header wins, and an empty value counts as absent.
    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(key, _)| key == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn is_chunked(&self) -> bool {
        self.get("transfer-encoding") == Some("chunked")
    }

    pub fn content_length(&self) -> Option<u64> {
        self.get("content-length")?.parse().ok()
    }

    pub fn has_body(&self) -> bool {
        self.is_chunked() || self.content_length().is_some_and(|length| length > 0)
    }

    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    pub fn raw_segments(&self) -> Vec<&str> {
        self.path().split('/').skip(1).collect()
    }

    pub fn segments(&self) -> Vec<String> {
        self.raw_segments().into_iter().map(decode).collect()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let mut pairs = self.target.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, value)| *key == name && !value.is_empty()).map(|(_, value)| decode(&value.replace('+', " ")))
    }

    /// The user and password of Basic authentication.
    pub fn credentials(&self) -> Option<(String, String)> {
        let encoded = self.get("authorization")?.strip_prefix("Basic ")?;
        let decoded = base64::engine::general_purpose::STANDARD.decode(encoded).ok()?;
        let (user, password) = str::from_utf8(&decoded).ok()?.split_once(':')?;
        Some((user.split('@').next()?.to_owned(), password.to_owned()))
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Reads a whole line without its ending; `None` if the peer goes first.
pub(crate) fn read_line(reader: &mut impl BufRead) -> Option<String> {
    const LINE_BYTES_MAX: u64 = 16 << 20;
    let mut line = Vec::new();
    reader.take(LINE_BYTES_MAX).read_until(b'\n', &mut line).ok()?;
    let line = line.strip_suffix(b"\n")?;
    Some(String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line)).into_owned())
}

/// A handler's answer. Either side is sent; `Err` lets `?` cut the handler short.
pub(crate) type Answer = Result<Response, Response>;

pub(crate) struct Response {
    /// `None` closes the socket without a word.
    pub status: Option<u16>,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub closes: bool,
    pub chunked: bool,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Response {
        Response {
            status: Some(status),
            headers: vec![("Content-Type", content_type.to_owned())],
            body: body.into(),
            closes: false,
            chunked: false,
        }
    }

    pub fn hang_up() -> Response {
        Response { status: None, ..Response::text(0, "") }
    }

    pub fn text(status: u16, body: &str) -> Response {
        Response::new(status, "text/plain", body)
    }

    pub fn json(status: u16, body: &Value) -> Response {
        Response::new(status, "application/json", body.to_string())
    }

    pub fn html(status: u16) -> Response {
        let reason = reason(status);
        let page = format!(
            "<HTML><HEAD>\n<TITLE>{status} {reason}</TITLE>\n</HEAD><BODY>\n<H1>{reason}</H1>\n</BODY></HTML>\n"
        );
        Response::new(status, "text/html", page).closing()
    }

    pub fn redirect(location: String) -> Response {
        Response::text(307, "").with_header("Location", location)
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Response {
        self.headers.push((name, value.into()));
        self
    }

    pub fn closing(mut self) -> Response {
        self.closes = true;
        self
    }

    pub fn gzipped(mut self) -> Response {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        self.body = encoder.write_all(&self.body).and_then(|()| encoder.finish()).expect("writing to memory");
        self.with_header("Content-Encoding", "gzip")
    }

    pub fn write(mut self, mut socket: impl Write, lower_case_names: bool) -> io::Result<()> {
        let Some(status) = self.status else {
            return Ok(());
        };
        self.headers.push(match self.chunked {
            true => ("Transfer-Encoding", "chunked".into()),
            false => ("Content-Length", self.body.len().to_string()),
        });
        if self.closes {
            self.headers.push(("Connection", "close".into()));
        }
        let mut wire = format!("HTTP/1.1 {status} {}\r\n", reason(status)).into_bytes();
        for (name, value) in &self.headers {
            let name = if lower_case_names { name.to_ascii_lowercase() } else { name.to_string() };
            write!(wire, "{name}: {value}\r\n")?;
        }
        wire.extend(b"\r\n");
        if self.chunked {
            for line in self.body.split_inclusive(|&byte| byte == b'\n').chain([&b""[..]]) {
                write!(wire, "{:x}\r\n", line.len())?;
                wire.extend(line);
                wire.extend(b"\r\n");
            }
        } else {
            wire.extend(&self.body);
        }
        socket.write_all(&wire)
    }
}

fn reason(status: u16) -> &'static str {
    match status {
        200 => "OK",
        307 => "Temporary Redirect",
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        413 => "Request Entity Too Large",
        431 => "Request Header Fields Too Large",
        500 => "Internal Server Error",
        502 => "Bad Gateway",
        503 => "Service Unavailable",
        504 => "Gateway Time-out",
        _ => "Error",
    }
}
