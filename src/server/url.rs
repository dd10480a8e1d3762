//! Server addresses. A `Url` never holds credentials, so it is always safe to print.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ureq::http::Uri;

use crate::problem::{Cause, Problem};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub const MYSQL_PORT: u16 = 9030;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Http,
    Https,
    Mysql,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    pub scheme: Scheme,
    /// An IPv6 address keeps its brackets.
    pub host: String,
    pub port: u16,
    /// Path and query, without a trailing slash.
    pub path: String,
}

impl Url {
    /// Reads an endpoint as a user gives it, and the user and password in it, if any.
    pub fn endpoint(text: &str) -> Result<(Url, Option<(String, String)>), Problem> {
        let text = text.trim();
        let bare = without_credentials(text);
        let url = Url::parse(&bare).filter(|url| !url.path.contains('?') && !url.path.contains("/api/"));
        let url = url.ok_or_else(|| {
            Cause::Settings.says(format!(
                "'{bare}' is not a server address; give scheme, host and HTTP port, as in http://fe:8030"
            ))
        })?;
        if url.scheme == Scheme::Mysql && !url.path.is_empty() {
            return Err(Cause::Settings.says(format!("'{bare}' must end after its port; give the database with --db")));
        }
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let login = split_login(text).1.map(user_and_password).map(|(user, password)| (decode(user), decode(password)));
        Ok((url, login))
    }

    /// Resolves a link from this server, dropping the credentials that Doris puts in it.
    pub fn follow(&self, link: &str) -> Option<Url> {
        if link.starts_with('/') {
            return Some(Url { path: link.to_owned(), ..self.clone() });
        }
        let (origin, path) = link.split_at(link.rfind("/api/").unwrap_or(link.len()));
        Url::parse(&(without_credentials(origin) + path)).filter(|url| url.scheme != Scheme::Mysql)
    }

    fn parse(text: &str) -> Option<Url> {
        let uri: Uri = text.parse().ok()?;
        let (scheme, default_port) = match uri.scheme_str()? {
            "http" => (Scheme::Http, 80),
            "https" => (Scheme::Https, 443),
            "mysql" => (Scheme::Mysql, MYSQL_PORT),
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty())?;
        let port = match uri.authority()?.as_str().strip_prefix(host)? {
            "" => default_port,
            _ => uri.port_u16()?,
        };
        let path = uri.path_and_query()?.as_str().trim_end_matches('/').to_owned();
        Some(Url { scheme, host: host.to_ascii_lowercase(), port, path })
    }

    pub fn is_https(&self) -> bool {
        self.scheme == Scheme::Https
    }

    /// A MySQL port of this host.
    pub fn mysql_at(&self, port: u16) -> Url {
        Url { scheme: Scheme::Mysql, host: self.host.clone(), port, path: String::new() }
    }

    pub fn join(&self, path: &str) -> Url {
        Url { path: format!("{}{path}", self.path), ..self.clone() }
    }

    /// With what is not ASCII in the path as plain UTF-8, for a server that does not decode it.
    pub fn with_raw_letters(self) -> Url {
        let mut pieces = self.path.split('%');
        let mut path = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for piece in pieces {
            match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()).filter(|byte| !byte.is_ascii()) {
                Some(byte) => path.extend([&[byte], &piece.as_bytes()[2..]].concat()),
                None => path.extend([b"%", piece.as_bytes()].concat()),
            }
        }
        Url { path: String::from_utf8(path).unwrap_or(self.path), ..self }
    }

    pub fn address(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    /// Applies the first rule whose left side is this host, with or without its port.
    pub fn mapped(mut self, rules: &[(String, String)]) -> Url {
        let names = |from: &str| from.eq_ignore_ascii_case(&self.host) || from.eq_ignore_ascii_case(&self.address());
        if let Some(target) = rules.iter().find(|(from, _)| names(from)).and_then(|(_, to)| self.moved_to(to)) {
            self = target;
        }
        self
    }

    /// `to` is `host`, `host:port` or `scheme://host[:port]`; what it leaves out stays.
    pub fn moved_to(&self, to: &str) -> Option<Url> {
        let path = self.path.clone();
        if to.contains("://") {
            return Url::parse(to).filter(|url| url.scheme != Scheme::Mysql).map(|url| Url { path, ..url });
        }
        let target = Url::parse(&format!("http://{to}"))?;
        let port = if to.eq_ignore_ascii_case(&target.host) { self.port } else { target.port };
        Some(Url { scheme: self.scheme, host: target.host, port, path })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match self.scheme {
            Scheme::Http => "http",
            Scheme::Https => "https",
            Scheme::Mysql => "mysql",
        };
        write!(f, "{scheme}://{}:{}{}", self.host, self.port, self.path)
    }
}

/// An address as its `scheme://`, the `user:password` in it if any, and the rest.
fn split_login(url: &str) -> (&str, Option<&str>, &str) {
    let Some((front, rest)) = url.rsplit_once('@') else { return ("", None, url) };
    // An address may lack its scheme, and a password may hold anything, even `://`.
    let scheme_end = front.find("://").filter(|&at| !front[..at].contains(':')).map_or(0, |at| at + 3);
    (&front[..scheme_end], Some(&front[scheme_end..]), rest)
}

fn user_and_password(login: &str) -> (&str, &str) {
    login.split_once(':').unwrap_or((login, ""))
}

/// Removes `user:password@` from an address.
///
/// ```
/// assert_eq!(streamloader::without_credentials("http://me:p@ss@fe:8030"), "http://fe:8030");
/// ```
pub fn without_credentials(url: &str) -> String {
    let (scheme, _, rest) = split_login(url);
    format!("{scheme}{rest}")
}

/// Removes the password from an address, and keeps the user.
pub fn without_password(url: &str) -> String {
    match split_login(url) {
        (scheme, Some(login), rest) => format!("{scheme}{}@{rest}", user_and_password(login).0),
        _ => url.to_owned(),
    }
}

/// A name as one path segment or query value.
pub fn encode(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        Url::endpoint(text).unwrap().0
    }

    #[test]
    fn a_redirect_loses_its_credentials_and_keeps_its_query() {
        let link = "http://root%40c:p%40ss%2Fw:%25@[::1]:8040/api/d/t/_stream_load_forward?forward_to=h:1";
        assert_eq!(
            url("http://fe:8030/").follow(link).unwrap().to_string(),
            "http://[::1]:8040/api/d/t/_stream_load_forward?forward_to=h:1"
        );
    }

    #[test]
    fn a_bad_address_is_quoted_without_its_password() {
        for text in ["me:secret@fe:8030", "http://me:secret@fe:99999", "ftp://me:secret@fe"] {
            let message = Url::endpoint(text).unwrap_err().message;
            assert!(message.contains("fe") && !message.contains("secret"), "{message}");
        }
    }

    #[test]
    fn only_the_user_is_kept_whatever_the_password_holds() {
        assert_eq!(without_password("http://me:p@s:s@fe:8030"), "http://me@fe:8030");
        assert_eq!(without_password("me:a://b@fe"), "me@fe");
        assert_eq!(without_password("http://fe"), "http://fe");
    }

    #[test]
    fn mapping_changes_only_what_the_rule_names() {
        let map = |from: &str, to: &str| url("http://be:8040").mapped(&[(from.into(), to.into())]).to_string();
        assert_eq!(map("be", "lb"), "http://lb:8040");
        assert_eq!(map("BE:8040", "lb:80"), "http://lb:80");
        assert_eq!(map("be", "https://[::1]"), "https://[::1]:443");
        assert_eq!(map("be:1", "lb"), "http://be:8040");
    }
}
