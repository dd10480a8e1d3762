//! What a caller can say about a load.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::format::{DecimalMark, Dialect, EmptyRows};
pub use crate::ledger::Rerun;
use crate::server::{GroupCommit, Retry, Server, without_credentials};

/// Everything about a [`Client`](crate::Client). Start from [`Config::new`] and set what differs.
///
/// ```
/// use streamloader::{Config, Format};
///
/// let mut config = Config::new(["http://fe1:8030", "http://fe2:8030"], "shop", "orders");
/// config.format = Format::csv("|");
/// config.options.push(("max_filter_ratio".into(), "0.01".into()));
/// config.password = Some("secret".into());
/// assert!(!format!("{config:?}").contains("secret"));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// Frontends or backends, used in turn. One that fails is passed over.
    pub endpoints: Vec<String>,
    /// The database to load into, and the default one for SQL.
    pub database: String,
    /// The table to load into.
    pub table: String,
    /// If unset, the user in an endpoint's address, or else `root`.
    pub user: Option<String>,
    /// If unset, the password in an endpoint's address, or else none.
    pub password: Option<String>,
    /// Refuses the other product. It is detected if unset.
    pub server: Option<Server>,

    /// How records are written.
    pub format: Format,
    /// Stream Load headers, in either server's spelling. They override `format`.
    pub options: Vec<(String, String)>,
    /// Whether the first row names the columns. It is inferred if unset.
    pub header_row: Option<bool>,
    /// Field values that stand for NULL, beside `\N`.
    pub nulls: Vec<String>,
    /// What rows without a value are: `,,,` at the end of a file, or blank lines in one column. It stops if unset.
    pub empty_rows: Option<EmptyRows>,
    /// Who wrote the text, which says how it spells NULL and escapes. It is inferred if unset.
    pub dialect: Option<Dialect>,
    /// Takes tab-separated text as the servers would, with a warning, where it could also be read otherwise.
    pub prefers_plain_text: bool,
    /// It is inferred if unset.
    pub decimal: Option<DecimalMark>,
    /// How dates are written, in one column or else in all: a `strftime` pattern, `unix`, `unix-ms` or `excel`.
    pub date_formats: Vec<(Option<String>, String)>,
    /// The zone that times with one of their own are converted to. If unset, the `timezone` option, or else the cluster's.
    pub timezone: Option<String>,
    /// Rounds digits that a column cannot keep, and drops the time from a date, rather than stopping.
    pub round: bool,
    /// Columns, each with the header field or JSON path that feeds it.
    pub column_map: Vec<(String, String)>,
    /// A column to feed with the name of each record's source.
    pub filename_column: Option<String>,
    /// A WHATWG label such as `gbk` or `utf-16le`. UTF-8 if unset; a byte-order mark overrides it.
    pub encoding: Option<String>,
    /// Whether what is not stated about the format is inferred. On by default.
    pub infer: bool,
    /// Whether invalid UTF-8 stops the load. On by default.
    pub check_utf8: bool,
    /// Receives the records that are filtered, as JSON lines.
    pub rejects: Option<PathBuf>,
    /// Where the program logs to, so that a feed does not load it.
    pub log_file: Option<PathBuf>,
    /// Checks the input against the table, and sends nothing.
    pub dry_run: bool,
    /// Patterns of files that directories and patterns pass over.
    pub exclude: Vec<String>,

    /// Creates the table from the input if it is missing, and its database too.
    pub create_table: bool,
    /// The key of the table to be created, by which the last row wins. Without one it keeps every row.
    pub key: Vec<String>,
    /// Replaces the rows of these partitions, or with an empty list those of the whole table. Readers
    /// see all the old rows or all the new. It takes paths or bytes.
    pub replace: Option<Vec<String>>,

    /// The id of the load: its requests are labelled `<label>_<n>`, and it loads only once.
    pub label: Option<String>,
    /// Starts the random id of each load that has no label.
    pub label_prefix: Option<String>,
    /// Where loads of paths keep their ledgers. If unset they are kept in memory, and cannot be resumed.
    pub state_dir: Option<PathBuf>,
    /// What to do about the ledger of an earlier run.
    pub rerun: Rerun,
    /// Brings the table up to date with the paths: loads what this label has not loaded from them yet.
    pub feed: bool,
    /// Feeds again and again, until the cancellation hook asks to stop.
    pub follow: bool,
    /// The longest that whole records of a followed file or a pipe wait; 10 seconds by default.
    pub flush_every: Duration,
    /// A command that continues the load, for the list of unfinished loads. It must hold no secret.
    pub command: Option<String>,
    /// What a resume does with a range whose outcome the server no longer knows. It stops if unset.
    pub in_doubt: Option<InDoubt>,
    /// Whether ranges commit in the order of the input.
    pub order: Order,
    /// Stages every range, and then commits all or none.
    pub atomic: bool,
    /// Lets the server fold requests into shared transactions. A label is then dropped.
    pub group_commit: GroupCommit,
    /// Loads only a share of the ranges.
    pub shard: Option<Shard>,
    /// How passing faults are retried.
    pub retry: Retry,

    /// Uploads at once; 8 by default.
    pub workers: usize,
    /// Ranges cut ahead of the workers; 2 by default.
    pub queue_size: usize,
    /// The most input in one request; 1 GiB by default.
    pub range_bytes_max: u64,
    /// Memory for the ranges of pipes, readers and compressed files; 512 MiB by default.
    pub memory_max: u64,
    /// Sends LZ4 frames.
    pub compress: bool,
    /// Bytes a second on the wire, for all workers of a load together.
    pub rate_max: Option<u64>,
    /// The server's time limit for each request; 10 hours by default.
    pub timeout: Duration,
    /// The longest silence on a connection; 10 minutes by default.
    pub stall_timeout: Duration,

    /// A PEM file of the certificate authorities to trust instead of the built-in ones.
    pub ca_file: Option<PathBuf>,
    /// Replaces a `host` or `host:port` that a redirect names by `host`, `host:port` or an origin.
    pub host_map: Vec<(String, String)>,
    /// Lets credentials follow a redirect from HTTPS to plain HTTP.
    pub allow_http_redirect: bool,
}

impl Config {
    /// The defaults, for a table behind these endpoints.
    pub fn new(
        endpoints: impl IntoIterator<Item = impl Into<String>>,
        database: impl Into<String>,
        table: impl Into<String>,
    ) -> Config {
        Config {
            endpoints: endpoints.into_iter().map(Into::into).collect(),
            database: database.into(),
            table: table.into(),
            user: None,
            password: None,
            server: None,
            format: Format::Auto,
            options: Vec::new(),
            header_row: None,
            nulls: Vec::new(),
            empty_rows: None,
            dialect: None,
            prefers_plain_text: false,
            decimal: None,
            date_formats: Vec::new(),
            timezone: None,
            round: false,
            column_map: Vec::new(),
            filename_column: None,
            encoding: None,
            infer: true,
            check_utf8: true,
            rejects: None,
            log_file: None,
            dry_run: false,
            exclude: Vec::new(),
            create_table: false,
            key: Vec::new(),
            replace: None,
            label: None,
            label_prefix: None,
            state_dir: None,
            rerun: Rerun::Plain,
            feed: false,
            follow: false,
            flush_every: Duration::from_secs(10),
            command: None,
            in_doubt: None,
            order: Order::Auto,
            atomic: false,
            group_commit: GroupCommit::Off,
            shard: None,
            retry: Retry::default(),
            workers: 8,
            queue_size: 2,
            range_bytes_max: 1 << 30,
            memory_max: 512 << 20,
            compress: false,
            rate_max: None,
            timeout: Duration::from_secs(36_000),
            stall_timeout: Duration::from_secs(600),
            ca_file: None,
            host_map: Vec::new(),
            allow_http_redirect: false,
        }
    }
}

/// Leaves out the password, and the values of options, which may be tokens.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("endpoints", &self.endpoints.iter().map(|url| without_credentials(url)).collect::<Vec<_>>())
            .field("database", &self.database)
            .field("table", &self.table)
            .field("user", &self.user)
            .field("format", &self.format)
            .field("options", &self.options.iter().map(|(name, _)| name).collect::<Vec<_>>())
            .field("label", &self.label)
            .field("state_dir", &self.state_dir)
            .field("order", &self.order)
            .field("group_commit", &self.group_commit)
            .field("retry", &self.retry)
            .field("workers", &self.workers)
            .field("range_bytes_max", &self.range_bytes_max)
            .finish_non_exhaustive()
    }
}

/// How records are written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Inferred from each source and the table's columns.
    Auto,
    /// Delimited text. A comma or a semicolon implies RFC 4180 quoting.
    Csv {
        /// Between fields, as it stands in the data.
        separator: String,
        /// After each record, as it stands in the data.
        delimiter: String,
    },
    /// JSON objects, one after another.
    JsonLines,
    /// A JSON array of objects.
    JsonArray,
}

impl Format {
    /// Delimited text with one record a line.
    pub fn csv(separator: impl Into<String>) -> Format {
        Format::Csv { separator: separator.into(), delimiter: "\n".to_owned() }
    }
}

/// What to do with a range that may or may not have committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InDoubt {
    /// Sends it again, which may double its rows.
    Resend,
    /// Counts it as loaded, which may lose its rows.
    Skip,
}

/// Whether ranges commit in the order of the input. They upload side by side either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Only if the last row wins in this table, or its kind cannot be learned.
    Auto,
    /// Always.
    File,
    /// Never.
    Any,
}

/// The ranges whose number is `index` modulo `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    pub index: u64,
    /// The number of shards.
    pub count: u64,
}
