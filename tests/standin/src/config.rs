//! What kind of cluster to imitate, and its settings.

use crate::release::Release;
use crate::{Flavour, Version};
use std::net::SocketAddr;
use std::time::Duration;

const MIB: u64 = 1024 * 1024;

/// The shape of the cluster and its settings.
///
/// [`Cluster::configure`](crate::Cluster::configure) changes the settings of a running cluster.
/// The first six fields are read only at the start.
#[derive(Clone, Debug)]
pub struct Config {
    pub flavour: Flavour,
    /// Frontends besides the leader.
    pub followers: usize,
    pub backends: usize,
    /// Listen on `::1` instead of `127.0.0.1`.
    pub ipv6: bool,
    /// The leader's port; 0 picks a free one.
    pub port: u16,
    /// The leader's MySQL port; 0 picks a free one.
    pub mysql_port: u16,
    /// Makes the MySQL ports offer TLS.
    pub mysql_tls: Option<Tls>,
    /// The release to imitate, wherever its behaviour is known to differ from the flavour's own.
    pub version: Version,
    /// Doris in cloud mode, or StarRocks with shared data.
    pub cloud: bool,
    /// The host that redirects and error URLs give for every backend.
    pub advertised_host: Option<String>,
    /// The port that redirects and error URLs give for every backend.
    pub advertised_port: Option<u16>,
    /// `streaming_load_max_mb`, in bytes.
    pub body_bytes_max: u64,
    /// The limit on a JSON body sent with `Content-Length`.
    pub json_bytes_max: u64,
    pub frontend_header_bytes_max: usize,
    /// Open transactions allowed in one database.
    pub running_transactions_max: usize,
    /// Finished transactions remembered in one database; the oldest go first.
    pub labels_kept_max: usize,
    /// How long a label stays running after its sender has gone.
    pub rollback_delay: Duration,
    /// How long after a publish timeout the rows become visible. By default they never do unasked.
    pub publish_delay: Duration,
    /// The replicas of a table that a client creates without stating any.
    pub default_replicas: usize,
    /// Doris's `enable_all_http_auth`.
    pub all_http_auth: bool,
    /// StarRocks's `empty_load_as_error`.
    pub empty_load_as_error: bool,
    /// The global `time_zone`. A load without a `timezone` header uses it only from Doris 4.0,
    /// and `Asia/Shanghai` everywhere else.
    pub time_zone: String,
    /// The Unix time of `CURRENT_TIMESTAMP`. It stands still, at the start of 2026 in UTC.
    pub clock_seconds: i64,
    /// The most that a Doris `STRING` holds.
    pub string_bytes_max: usize,
    /// StarRocks's `enable_check_string_lengths`.
    pub checks_string_lengths: bool,
    /// Whether [`Request::body`](crate::Request::body) is filled.
    pub keep_bodies: bool,
    /// The row count reported for a Parquet, ORC or other body that is not decoded.
    pub rows_per_opaque_body: u64,
}

/// A server's certificate, followed by any intermediate ones, and its key.
#[derive(Clone, Debug)]
pub struct Tls {
    pub certificate_pem: String,
    pub key_pem: String,
}

impl Config {
    /// One frontend and one backend with the server's defaults, except that labels are never
    /// forgotten unasked, as the servers' cleaners would not run within a test.
    pub fn new(flavour: Flavour) -> Config {
        Config {
            flavour,
            followers: 0,
            backends: 1,
            ipv6: false,
            port: 0,
            mysql_port: 0,
            mysql_tls: None,
            version: flavour.pick((4, 1, 0), (2, 0, 7), (4, 2, 0)),
            cloud: false,
            advertised_host: None,
            advertised_port: None,
            body_bytes_max: flavour.pick(102_400, 10_240, 102_400) * MIB,
            json_bytes_max: 100 * MIB,
            frontend_header_bytes_max: flavour.pick(1_048_576, 10_240, 32_768),
            running_transactions_max: flavour.pick(10_000, 100, 1000),
            labels_kept_max: usize::MAX,
            rollback_delay: Duration::ZERO,
            publish_delay: Duration::MAX,
            default_replicas: 3,
            all_http_auth: false,
            empty_load_as_error: true,
            time_zone: "UTC".to_owned(),
            clock_seconds: 1_767_225_600,
            string_bytes_max: flavour.pick(10, 1, 1) << 20,
            checks_string_lengths: true,
            keep_bodies: true,
            rows_per_opaque_body: 3,
        }
    }

    /// Doris of this version. Its messages and limits are those of the nearer flavour.
    pub fn doris(version: Version) -> Config {
        Config { version, ..Config::new(if version.0 < 3 { Flavour::Doris2023 } else { Flavour::Doris }) }
    }

    /// Current Doris with compute and storage apart, where a separate service keeps the labels.
    pub fn cloud_doris() -> Config {
        Config { cloud: true, ..Config::new(Flavour::Doris) }
    }

    pub fn starrocks(version: Version) -> Config {
        Config { version, ..Config::new(Flavour::StarRocks) }
    }

    pub(crate) fn release(&self) -> Release {
        Release { flavour: self.flavour, version: self.version }
    }

    /// The host and port under which the cluster knows the backend at this address.
    pub(crate) fn advertised(&self, address: SocketAddr) -> (String, u16) {
        (
            self.advertised_host.clone().unwrap_or_else(|| address.ip().to_string()),
            self.advertised_port.unwrap_or(address.port()),
        )
    }

    pub(crate) fn is_cloud_doris(&self) -> bool {
        self.cloud && self.flavour.is_doris()
    }
}

impl From<Flavour> for Config {
    fn from(flavour: Flavour) -> Config {
        Config::new(flavour)
    }
}
