//! Proxies from the environment, chosen as curl chooses them.
//!
//! ureq's own choice would use `https_proxy` for plain HTTP too, and its `no_proxy` knows neither
//! subdomains nor address ranges, though frontends name their backends by address.

use std::env;
use std::net::IpAddr;

use ureq::{Proxy, ProxyProtocol};

use super::response::Response;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::url::Url;

pub const BYPASS: &str = "if the cluster can be reached directly, list it in NO_PROXY";
const LOGIN: &str = "give the proxy's login in its variable, as http://USER:PASSWORD@HOST:PORT";

/// The name and value of a variable, in lower case or else in upper case.
fn variable(name: &str) -> Option<(String, String)> {
    let set = |name: String| env::var(&name).ok().filter(|value| !value.is_empty()).map(|value| (name, value));
    set(name.to_owned()).or_else(|| set(name.to_ascii_uppercase()))
}

pub fn choose(url: &Url) -> Result<Option<Proxy>, ServerError> {
    let own = if url.is_https() { "https_proxy" } else { "http_proxy" };
    let Some((name, value)) = variable(own).or_else(|| variable("all_proxy")) else {
        return Ok(None);
    };
    if variable("no_proxy").is_some_and(|(_, list)| list.split([',', ' ']).any(|entry| covers(entry, url))) {
        return Ok(None);
    }
    match Proxy::new(&value) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => Ok(Some(proxy)),
        _ => Err(ServerErrorKind::Refused.says(format!("{name} does not name an HTTP proxy; {BYPASS}"))),
    }
}

pub fn is_proxied(url: &Url) -> bool {
    !matches!(choose(url), Ok(None))
}

fn covers(entry: &str, url: &Url) -> bool {
    let address = |text: &str| text.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    if entry == "*" || entry.eq_ignore_ascii_case(&url.address()) {
        return true;
    }
    if let Some(host) = address(&url.host) {
        let (network, length) = entry.split_once('/').unwrap_or((entry, "128"));
        return address(network).zip(length.parse().ok()).is_some_and(|(network, length)| is_in(host, network, length));
    }
    let domain = entry.trim_start_matches('*').trim_matches('.').to_ascii_lowercase();
    let front = url.host.trim_end_matches('.').strip_suffix(&domain);
    front.is_some_and(|front| front.is_empty() || front.ends_with('.'))
}

fn is_in(host: IpAddr, network: IpAddr, prefix_length: u32) -> bool {
    let (bits_shared, width) = match (host, network) {
        (IpAddr::V4(host), IpAddr::V4(network)) => ((host.to_bits() ^ network.to_bits()).leading_zeros(), 32),
        (IpAddr::V6(host), IpAddr::V6(network)) => ((host.to_bits() ^ network.to_bits()).leading_zeros(), 128),
        _ => return false,
    };
    bits_shared >= prefix_length.min(width)
}

/// A tunnel that was not opened carried nothing. ureq gives its status only in words.
pub fn tunnel_failure(reason: &str, peer: &str) -> ServerError {
    let (kind, remedy) = match reason.rsplit('/').next() {
        Some("407") => (ServerErrorKind::Refused, LOGIN),
        Some("403" | "405") => (ServerErrorKind::Refused, BYPASS),
        _ => (ServerErrorKind::Unreachable, BYPASS),
    };
    kind.says(format!("no tunnel to {peer}: {reason}; {remedy}"))
}

/// An error page that is likely the proxy's own. It is not quoted, since some echo the request.
pub fn error_page(response: &Response, method: &str, is_upload: bool, peer: &str) -> Option<ServerError> {
    let remedy = match response.status {
        407 => LOGIN,
        // A gateway may forbid discovery and still take loads.
        403 if method != "GET" => BYPASS,
        502..=504 => BYPASS,
        _ => return None,
    };
    let is_unsent = is_upload && !response.upload_began && response.status >= 500;
    let kind = if is_unsent { ServerErrorKind::Unreachable } else { response.failure().kind };
    let error = kind.says(format!("HTTP {} from {peer}; {remedy}", response.status));
    response.message().is_none().then_some(ServerError { is_from_gateway: response.status >= 502, ..error })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_entries_cover_domains_ranges_and_ports() {
        for (entry, host, expected) in [
            ("corp.example", "corp.example", true),
            ("CORP.example", "fe.corp.example.", true),
            (".corp.example", "corp.example", true),
            ("*.corp.example", "fe.corp.example", true),
            ("corp.example", "notcorp.example", false),
            ("", "fe.", false),
            ("fe:8030", "fe", true),
            ("fe:8040", "fe", false),
            ("10.0.0.0/8", "10.255.0.1", true),
            ("10.0.0.0/9", "10.255.0.1", false),
            ("0.0.0.0/0", "[::1]", false),
            ("10.0.0.0/x", "10.0.0.0", false),
            ("10.0.0.1", "10.0.0.1", true),
            ("0.0.1", "10.0.0.1", false),
            ("::1", "[0::1]", true),
            ("fd00::/8", "[fd12::7]", true),
        ] {
            let url = Url::endpoint(&format!("http://{host}:8030")).unwrap().0;
            assert_eq!(covers(entry, &url), expected, "{entry} for {host}");
        }
    }
}
