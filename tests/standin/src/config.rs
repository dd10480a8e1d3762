//! What kind of cluster to imitate, and its settings.

use std::time::Duration;

const MIB: u64 = 1024 * 1024;

/// The product and era that the stand-in imitates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    /// Doris as of 2026.
    Doris,
    /// Doris of the 2.0 era: the old quote rules, no group commit, no compressed JSON.
    Doris2023,
    StarRocks,
}

impl Flavour {
    pub const ALL: [Flavour; 3] = [Flavour::Doris, Flavour::Doris2023, Flavour::StarRocks];

    pub fn is_doris(self) -> bool {
        self != Flavour::StarRocks
    }

    /// Chooses what this flavour says: current Doris, 2023 Doris, StarRocks.
    pub(crate) fn pick<T>(self, doris: T, doris_2023: T, starrocks: T) -> T {
        match self {
            Flavour::Doris => doris,
            Flavour::Doris2023 => doris_2023,
            Flavour::StarRocks => starrocks,
        }
    }

    /// Words an error raised by a backend. Only Doris puts a code in front.
    pub(crate) fn error(self, code: &str, text: &str) -> String {
        if self.is_doris() { format!("[{code}]{text}") } else { text.to_owned() }
    }

    /// Words an error that a backend relays from the frontend.
    pub(crate) fn frontend_error(self, code: &str, text: &str) -> String {
        if self.is_doris() { format!("[{code}]TStatus: errCode = 2, detailMessage = {text}") } else { text.to_owned() }
    }
}

/// The shape of the cluster and its settings.
///
/// [`Cluster::configure`](crate::Cluster::configure) changes the settings of a running cluster.
/// The first five fields are read only at the start.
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
    /// Doris's `enable_all_http_auth`.
    pub all_http_auth: bool,
    /// StarRocks's `empty_load_as_error`.
    pub empty_load_as_error: bool,
    /// Whether [`Request::body`](crate::Request::body) is filled.
    pub keep_bodies: bool,
    /// The row count reported for a Parquet, ORC or other body that is not decoded.
    pub rows_per_opaque_body: u64,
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
            advertised_host: None,
            advertised_port: None,
            body_bytes_max: flavour.pick(102_400, 10_240, 102_400) * MIB,
            json_bytes_max: 100 * MIB,
            frontend_header_bytes_max: flavour.pick(1_048_576, 10_240, 32_768),
            running_transactions_max: flavour.pick(10_000, 100, 1000),
            labels_kept_max: usize::MAX,
            rollback_delay: Duration::ZERO,
            all_http_auth: false,
            empty_load_as_error: true,
            keep_bodies: true,
            rows_per_opaque_body: 3,
        }
    }
}

impl From<Flavour> for Config {
    fn from(flavour: Flavour) -> Config {
        Config::new(flavour)
    }
}
