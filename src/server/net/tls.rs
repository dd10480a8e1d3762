//! Whom to trust over TLS, and what to say when that fails.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use rustls::AlertDescription::{CertificateRequired, HandshakeFailure, InsufficientSecurity, ProtocolVersion};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::ServerName;
use rustls::{CertificateError, ClientConfig, ClientConnection, RootCertStore};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::problem::{Cause, Problem};

pub const NO_CLIENT_CERTIFICATE: &str =
    "it demands a client certificate, which the loader cannot present; use another port, or a local TLS tunnel";

/// The certificate authorities that are trusted.
pub struct Trust(RootCerts);

impl Trust {
    pub fn new(ca_file: Option<&Path>) -> Result<Trust, Problem> {
        ca_file.map_or(Ok(RootCerts::WebPki), read_roots).map(Trust)
    }

    /// Whether the user named the authorities.
    pub fn is_named(&self) -> bool {
        matches!(self.0, RootCerts::Specific(_))
    }

    /// A TLS session for a protocol other than HTTP. An IPv6 `host` has its brackets.
    pub fn session_with(&self, host: &str) -> Result<ClientConnection, String> {
        let mut roots = RootCertStore::empty();
        match &self.0 {
            RootCerts::Specific(named) => {
                roots.add_parsable_certificates(named.iter().map(|certificate| certificate.der().into()));
            }
            _ => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
        }
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
        let name = name.map_err(|_| format!("no certificate can name the host {host}"))?;
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let config = builder.map(|builder| builder.with_root_certificates(roots).with_no_client_auth());
        config.and_then(|config| ClientConnection::new(Arc::new(config), name)).map_err(|error| error.to_string())
    }

    pub fn for_http(&self) -> TlsConfig {
        TlsConfig::builder().unversioned_rustls_crypto_provider(provider()).root_certs(self.0.clone()).build()
    }
}

#[allow(deprecated, reason = "ring is small and builds for musl; it lacks only post-quantum key exchange")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn read_roots(path: &Path) -> Result<RootCerts, Problem> {
    let refuse = |why: &str| Cause::Settings.says(format!("CA file {}: {why}", path.display()));
    let pem = fs::read(path).map_err(|error| refuse(&error.to_string()))?;
    let certificates: Vec<_> = parse_pem(&pem)
        .filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        })
        .collect();
    if certificates.is_empty() {
        return Err(refuse("it holds no PEM certificate (-----BEGIN CERTIFICATE-----)"));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}

/// Explains a TLS error that another try would only repeat.
pub fn refusal(error: &ureq::Error, peer: &str) -> Option<String> {
    match error {
        ureq::Error::Rustls(error) => explain(error, peer),
        ureq::Error::Io(error) => refusal_in(error, peer),
        _ => None,
    }
}

/// The same, for an error from a stream.
pub fn refusal_in(error: &io::Error, peer: &str) -> Option<String> {
    explain(error.get_ref()?.downcast_ref()?, peer)
}

fn explain(error: &rustls::Error, peer: &str) -> Option<String> {
    Some(match error {
        rustls::Error::InvalidCertificate(why) => {
            format!("the certificate of {peer} is not trusted: {}", distrust(why))
        }
        rustls::Error::AlertReceived(CertificateRequired) => format!("{peer}: {NO_CLIENT_CERTIFICATE}"),
        rustls::Error::InvalidMessage(_) => format!("{peer} does not speak HTTPS; try http:// in --url or --map-host"),
        rustls::Error::PeerIncompatible(_)
        | rustls::Error::AlertReceived(HandshakeFailure | InsufficientSecurity | ProtocolVersion) => {
            format!(
                "{peer} has to offer TLS 1.2 or 1.3 with AES-GCM or ChaCha20, and want no client certificate ({error})"
            )
        }
        _ => return None,
    })
}

fn distrust(why: &CertificateError) -> String {
    match why {
        CertificateError::UnknownIssuer => "its issuer is unknown; name its CA with --cacert".to_owned(),
        // What `openssl req -x509` makes by default. rustls has no variant for it.
        CertificateError::Other(other) if format!("{other:?}").contains("CaUsedAsEndEntity") => {
            "it is marked as a CA; issue it again with basicConstraints=CA:FALSE, and name it with --cacert".to_owned()
        }
        // What `openssl x509 -req` makes when it is given no extensions.
        CertificateError::Other(other) if format!("{other:?}").contains("UnsupportedCertVersion") => {
            "it is an X.509 v1 certificate; issue it again as v3, with the host's name in subjectAltName".to_owned()
        }
        _ => format!("{why}; check the host name, the clock and --cacert"),
    }
}
