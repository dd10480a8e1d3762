//! A server's response, and what it says when it is a refusal.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use crate::problem::excerpt;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::net::tls::NO_CLIENT_CERTIFICATE;
use crate::server::phrases::{CHECK_LOGIN, SEND_LESS, classify};
use crate::server::secrets::Secrets;

#[derive(Default)]
pub struct Response {
    pub status: u16,
    /// Holds the password: never print it.
    pub location: Option<String>,
    pub body: Vec<u8>,
    /// Whether any of an upload was read, after which it cannot be sent elsewhere.
    pub upload_began: bool,
    pub secrets: Arc<Secrets>,
}

impl Response {
    /// Stands for the reply to a call that turned out to be needless.
    pub fn success() -> Response {
        Response { status: 200, body: br#"{"code":0}"#.to_vec(), ..Response::default() }
    }

    /// Turns a gateway's report that the server is down into an error, so that another endpoint is tried.
    pub fn unless_unavailable(self) -> Result<Response, ServerError> {
        if self.status >= 502 { Err(self.failure()) } else { Ok(self) }
    }

    /// `Null` if the body is anything else.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or(Value::Null)
    }

    /// The server's own words, wherever its reply keeps them. They may hold a secret.
    fn raw_message(&self) -> Option<String> {
        let json = self.json();
        let text = ["Message", "data", "exception", "msg", "message"].iter().find_map(|key| json[key].as_str())?;
        // Some backends append a C++ stack.
        let text = text.split("\n\n\t0#").next().unwrap_or(text).trim();
        let first_error = json["FirstErrorMsg"].as_str().map_or(String::new(), |first| format!(" ({first})"));
        Some(opening_of(format!("{text}{first_error}").as_bytes()).into_owned())
    }

    /// The server's own words, safe to print.
    pub fn message(&self) -> Option<String> {
        Some(excerpt(self.secrets.scrub(&self.raw_message()?).as_bytes(), 600))
    }

    /// Whether the server's words hold one of these lower-case phrases.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        let message = self.raw_message().unwrap_or_default().to_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }

    /// For the calls other than a load, which spell success in four ways.
    pub fn is_success(&self) -> bool {
        let json = self.json();
        self.status == 200
            && (json["code"] == 0 || json["status"] == "OK" || json["status"] == "Success" || json["Status"] == "OK")
    }

    pub fn is_unauthorized(&self) -> bool {
        self.status == 401 || self.json()["code"] == 401
    }

    /// Whether the call as such is forbidden or unknown here, as on an old version or behind a gateway.
    pub fn is_turned_away(&self) -> bool {
        matches!(self.status, 403..=405 | 501) || self.json()["code"] == 404
    }

    /// This response as a refusal.
    pub fn failure(&self) -> ServerError {
        // Doris answers an unknown path with 200.
        let status = if self.json()["code"] == 404 { 404 } else { self.status };
        let said = match self.message() {
            Some(message) => format!("the server said: {}", without_thrift_wrapping(&message)),
            None => match without_markup(&self.secrets.scrub(&opening_of(&self.body))) {
                text if text.is_empty() => format!("unexpected reply (HTTP {status})"),
                text => format!("unexpected reply (HTTP {status}): {}", excerpt(text.as_bytes(), 160)),
            },
        };
        let own_words = self.raw_message();
        let known = own_words.as_deref().and_then(classify);
        let (kind, remedy) = match (status, known) {
            _ if self.is_unauthorized() => (ServerErrorKind::Denied, CHECK_LOGIN),
            (_, Some(known)) => known,
            (413, _) => (ServerErrorKind::Refused, SEND_LESS),
            (429 | 503, _) => (ServerErrorKind::Overloaded, ""),
            (404 | 405, _) => {
                (ServerErrorKind::Refused, "check that --url names the HTTP port of a frontend or backend")
            }
            (408 | 500.., _) => (ServerErrorKind::Transient, ""),
            (200..300, _) if own_words.is_none() => (ServerErrorKind::Transient, ""),
            (200, _) => (ServerErrorKind::Unexplained, ""),
            (400, _) if said.contains("required SSL certificate") => (ServerErrorKind::Refused, NO_CLIENT_CERTIFICATE),
            _ => (ServerErrorKind::Refused, ""),
        };
        let error = kind.says(if remedy.is_empty() { said } else { format!("{said}; {remedy}") });
        ServerError { is_from_gateway: status >= 502, ..error }
    }
}

/// Far more than is ever quoted.
fn opening_of(text: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&text[..text.len().min(8192)])
}

/// Doris puts this between the code and the text of every error that it relays from the frontend.
fn without_thrift_wrapping(message: &str) -> String {
    message.replace("TStatus: errCode = 2, detailMessage = ", " ")
}

fn without_markup(text: &str) -> String {
    let pieces = text.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
