//! Telling from a server's words what kind of failure it reports, and the remedy.

use super::error::ServerErrorKind;

pub const CHECK_LOGIN: &str = "check the user (-u), the password (--password-file) and the user's grants";
pub const SEND_LESS: &str = "lower --max-byte-per-task";

/// Neither server flags what is worth retrying. The first row with a matching phrase decides, and
/// data errors come first because they quote the user's rows.
#[rustfmt::skip]
const PHRASES: &[(ServerErrorKind, &str, &[&str])] = &[
    // How a backend that ignores the `compression` header reads the first byte of a compressed body.
    (ServerErrorKind::CompressionUnsupported, "", &["illegal json started with"]),
    (ServerErrorKind::BadData, "", &[
        "too many filtered rows", "unqualified data", "data_quality_error", "parse error", "line length exceed",
        "primary key size exceed", "failed to decompress", "decompression error", "has been truncated",
    ]),
    (ServerErrorKind::NothingToStore, "", &[
        "all partitions have no load data", "no partitions have data available", "no rows were imported",
    ]),
    (ServerErrorKind::CompressionUnsupported, "", &[
        "compress data of json format is not supported", "unsupported compression type", "unknown data format",
    ]),
    (ServerErrorKind::Denied, CHECK_LOGIN, &["access denied", "command denied", "no valid basic authorization"]),
    (ServerErrorKind::Refused, "check --db and --table", &[
        "unknown database", "unknown table", "table not found", "database not found", "database is invalid",
        "table is invalid",
    ]),
    (ServerErrorKind::Refused, "a gateway has to pass Expect on to the frontend (in nginx: proxy_set_header Expect $http_expect)", &[
        "no 100-continue header",
    ]),
    (ServerErrorKind::Refused, SEND_LESS, &[
        "too many segments", "e-238", "streaming_load_max_mb", "streaming_load_json_max_mb", "exceed max size",
        "exceed the max size", "body size",
    ]),
    (ServerErrorKind::Overloaded, "", &[
        "e-235", "=-235", "= -235", " -235", "[-235", "version count", "too many versions", "current running txns",
        "current committed txns", "mem_limit_exceeded", "mem_alloc_failed", "memory of ", "txn num per be exceeds",
        "cuncurrent limit", "no space for group commit", "too many transactions", "memory not enough",
        "memory limit exceeded", "too large compaction score", "ingestion slowdown", "exceeds compaction throughput",
    ]),
    (ServerErrorKind::Transient, "", &[
        "not master", "master heartbeat", "frontend service", "fe rpc failure", "lock timeout", "delete bitmap",
        "timeout by txn manager", "[timeout]", "reached timeout", "sender is gone", "receive body don't equal",
        "cancelled: closed", "shutting down", "lost replicas", "no backend", "blocked on schema change",
        "user cancel", "transaction not found", "] not found", "already aborted", "coordinate be", "txn_not_exists",
        "txn_in_processing", "publish timeout", "couldn't open transport", "fe address is not available",
        "catalog is not ready", "connection refused", "alive replica num", "succ replica num", "quorum:",
        "failed to open tablet writer", "no associated load channel", "transaction is in processing",
    ]),
    // Faults of the request itself. Their words are the most general, so they come last.
    (ServerErrorKind::Refused, "", &[
        "exceeds quota", "label format error", "duplicate column", "invalid_argument", "invalid ", "syntax error",
        "unknown column", "unknown partition", "unsupported", "not support", "only primary key table", "can only be",
        "should include all key", "need to specify", "can not be specified", "no default value", "must be ",
        "can't be set at the same time", "no cloud cluster", "too many aborted txn", "not in partial update columns",
    ]),
];

pub fn classify(message: &str) -> Option<(ServerErrorKind, &'static str)> {
    let message = message.to_lowercase();
    let row = PHRASES.iter().find(|(_, _, phrases)| phrases.iter().any(|phrase| message.contains(phrase)));
    row.map(|(kind, remedy, _)| (*kind, *remedy)).or(has_rpc_code(&message).then_some((ServerErrorKind::Transient, "")))
}

/// A call from one backend to another fails in the RPC library's own words, which start like `[E112]`.
fn has_rpc_code(message: &str) -> bool {
    message.split("[e").skip(1).filter_map(|rest| rest.split_once(']')).any(|(code, _)| code.parse::<u16>().is_ok())
}

/// Whether a reply about a table says that the table or its database is not there.
pub fn says_missing(message: &str) -> bool {
    ["not exist", "not found", "unknown table", "unknown database"]
        .iter()
        .any(|words| message.to_lowercase().contains(words))
}

/// Whether a frontend has lost sight of a statement, most often after passing it on to the leader.
pub fn leaves_outcome_open(message: &str) -> bool {
    #[rustfmt::skip]
    const PHRASES: &[&str] = &[
        "forward to master", "forward to leader", "leader fe failed", "rpc fail", "ttransportexception",
        "socketexception", "connection reset", "broken pipe", "read timed out", "communications link failure",
        "connection was killed", "shutdown in progress", "publish timeout",
    ];
    PHRASES.iter().any(|phrase| message.to_lowercase().contains(phrase))
}
