//! Telling from a server's words what kind of failure it reports, and the remedy.

use super::error::ServerErrorKind;

pub const CHECK_LOGIN: &str = "check the user (-u), the password (--password-file) and the user's grants";
pub const SEND_LESS: &str = "lower --max_byte_per_task";

/// Neither server flags what is worth retrying. The first row with a matching phrase decides, and
/// data errors come first because they quote the user's rows.
#[rustfmt::skip]
const PHRASES: &[(ServerErrorKind, &str, &[&str])] = &[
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
    (ServerErrorKind::Denied, CHECK_LOGIN, &["access denied", "no valid basic authorization"]),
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
        "cuncurrent limit", "no space for group commit",
    ]),
    (ServerErrorKind::Transient, "", &[
        "not master", "master heartbeat", "frontend service", "fe rpc failure", "lock timeout", "delete bitmap",
        "timeout by txn manager", "[timeout]", "reached timeout", "sender is gone", "receive body don't equal",
        "cancelled: closed", "shutting down", "lost replicas", "no backend", "blocked on schema change",
        "user cancel", "transaction not found", "] not found", "already aborted", "coordinate be", "txn_not_exists",
        "txn_in_processing", "publish timeout",
    ]),
];

pub fn classify(message: &str) -> Option<(ServerErrorKind, &'static str)> {
    let message = message.to_lowercase();
    let row = PHRASES.iter().find(|(_, _, phrases)| phrases.iter().any(|phrase| message.contains(phrase)))?;
    Some((row.0, row.1))
}
