//! Every flag, once. Parsing, the help, the manual page and the completions all come from here.

use std::time::Duration;

use streamloader::{EmptyRows, GroupCommit, InDoubt, Order, Server, Shard};

use super::arguments::Arguments;
use super::values::{Value, split_urls};
use super::{completions, help, manual};

type Apply = fn(&mut Arguments, Value) -> Result<(), String>;

pub struct Flag {
    /// `_` and `-` are interchangeable when typed.
    pub name: &'static str,
    pub short: Option<char>,
    /// What stands for its value: `FILE`, `DIR`, choices such as `a|b`, or nothing for a switch.
    pub value: &'static str,
    pub help: &'static str,
    pub apply: Apply,
}

impl Flag {
    pub fn is_switch(&self) -> bool {
        self.value.is_empty()
    }

    pub fn choices(&self) -> Option<Vec<&'static str>> {
        self.value.contains('|').then(|| self.value.split('|').collect())
    }
}

const fn flag(name: &'static str, value: &'static str, help: &'static str, apply: Apply) -> Flag {
    Flag { name, short: None, value, help, apply }
}

const fn short(letter: char, flag: Flag) -> Flag {
    Flag { short: Some(letter), ..flag }
}

fn set<T>(place: &mut T, value: T) -> Result<(), String> {
    *place = value;
    Ok(())
}

/// The Go tool warns of a number below 1, and keeps its default.
fn set_positive(
    arguments: &mut Arguments,
    name: &str,
    number: i64,
    set: fn(&mut Arguments, u64),
) -> Result<(), String> {
    match number {
        1.. => set(arguments, number as u64),
        _ => arguments.warnings.push(format!("--{name} {number} is not above 0, so the default stays")),
    }
    Ok(())
}

/// For hints and completions; any other header can be given too.
#[rustfmt::skip]
pub const COMMON_HEADERS: [&str; 15] = [
    "column_separator", "columns", "compress_type", "enclose", "escape", "format", "json_root", "jsonpaths",
    "line_delimiter", "max_filter_ratio", "partitions", "skip_lines", "strict_mode", "timezone", "where",
];

pub fn all() -> impl Iterator<Item = &'static Flag> + Clone {
    GROUPS.iter().flat_map(|(_, flags)| *flags)
}

#[rustfmt::skip]
pub const GROUPS: &[(&str, &[Flag])] = &[
    ("Where to", &[
        flag("url", "URLS", "Frontends or backends, separated by commas, as in http://fe:8030. Default: $STREAMLOADER_URL.",
            |a, v| set(&mut a.config.endpoints, split_urls(&v.text()?))),
        flag("db", "NAME", "The database.", |a, v| set(&mut a.config.database, v.text()?)),
        flag("table", "NAME", "The table.", |a, v| set(&mut a.config.table, v.text()?)),
        short('u', flag("user", "NAME", "The user. Default: $STREAMLOADER_USER, or root.",
            |a, v| set(&mut a.config.user, Some(v.text()?)))),
        short('p', flag("password", "TEXT", "The password. Other users can see it in the process list. Default: $STREAMLOADER_PASSWORD.",
            |a, v| set(&mut a.config.password, Some(v.text()?)))),
        flag("password-file", "FILE", "Take the password from the first line of a file.",
            |a, v| set(&mut a.password_file, v.path())),
        flag("server", "auto|doris|starrocks", "The product to expect; the other is refused. Default: auto.",
            |a, v| set(&mut a.config.server,
                v.choice(&[("auto", None), ("doris", Some(Server::Doris)), ("starrocks", Some(Server::StarRocks))])?)),
    ]),
    ("Reading", &[
        flag("source_file", "FILE", "Files, directories or patterns, separated by commas. They can also follow the flags.",
            |a, v| set(&mut a.source_file, v.0)),
        short('H', flag("set-header", "NAME:VALUE", "A Stream Load header, such as column_separator, columns or max_filter_ratio. Repeatable.",
            |a, v| v.pair(':', "NAME:VALUE").map(|header| a.config.options.push(header)))),
        flag("header", "LIST", "Several headers, as name:value?name:value. A second --header replaces the first.", |a, v| {
            if !std::mem::replace(&mut a.header, v.headers()?).is_empty() {
                a.warnings.push("only the last --header counts; -H can be repeated".to_owned());
            }
            Ok(())
        }),
        flag("header-row", "", "The first row names the columns; =false loads it as a record. Default: inferred.",
            |a, v| set(&mut a.config.header_row, Some(v.boolean()?))),
        flag("null", "TEXT", "Load fields that equal this as NULL. Repeatable.",
            |a, v| v.text().map(|null| a.config.nulls.push(null))),
        flag("empty-rows", "load|skip", "What to do with rows of bare separators that end a file with a header row. Default: stop.",
            |a, v| set(&mut a.config.empty_rows, Some(v.choice(&[("load", EmptyRows::Load), ("skip", EmptyRows::Skip)])?))),
        flag("encoding", "NAME", "The text encoding, such as gbk, windows-1252 or utf-16le. Default: UTF-8.",
            |a, v| set(&mut a.config.encoding, Some(v.text()?))),
        flag("no-infer", "", "Infer nothing: what is not stated is tab-separated, unquoted and has no header row.",
            |a, v| set(&mut a.config.infer, !v.boolean()?)),
        flag("check_utf8", "", "Stop at invalid UTF-8; =false passes it on. Default: true.",
            |a, v| set(&mut a.config.check_utf8, v.boolean()?)),
        flag("dry-run", "", "Check the whole input against the table and print the plan. Send nothing.",
            |a, v| set(&mut a.config.dry_run, v.boolean()?)),
        flag("rejects", "FILE", "Write bad records to a file, as JSON lines. They count against max_filter_ratio.",
            |a, v| set(&mut a.config.rejects, v.path())),
    ]),
    ("Exactly once", &[
        flag("label", "LABEL", "Name the load, so that it loads only once. Default: a random id.",
            |a, v| set(&mut a.config.label, Some(v.text()?))),
        flag("resume", "", "Send only what an earlier run left. With --label, start or continue.",
            |a, v| set(&mut a.resumes, v.boolean()?)),
        flag("restart", "", "Load everything, whatever an earlier run loaded.", |a, v| set(&mut a.restarts, v.boolean()?)),
        flag("state-dir", "DIR", "Where to keep the ledgers that --resume reads. Default: $STREAMLOADER_STATE_DIR, or ~/.local/state/streamloader.",
            |a, v| set(&mut a.config.state_dir, v.path())),
        flag("in-doubt", "resend|skip", "What a resume does with a range that the server can no longer account for. Default: stop.",
            |a, v| set(&mut a.config.in_doubt, Some(v.choice(&[("resend", InDoubt::Resend), ("skip", InDoubt::Skip)])?))),
        flag("order", "auto|file|any", "Commit in the order of the input. Default: auto, which does so where the last row wins.",
            |a, v| set(&mut a.config.order, v.choice(&[("auto", Order::Auto), ("file", Order::File), ("any", Order::Any)])?)),
        flag("atomic", "", "Stage every range, judge max_filter_ratio over the whole input, then commit all or none.",
            |a, v| set(&mut a.config.atomic, v.boolean()?)),
        flag("group-commit", "off|sync|async", "Share transactions with other loads. A lost reply then cannot be settled. Default: off.",
            |a, v| set(&mut a.config.group_commit,
                v.choice(&[("off", GroupCommit::Off), ("sync", GroupCommit::Sync), ("async", GroupCommit::Async)])?)),
        flag("shard", "I/N", "Load the ranges whose number is I modulo N. I counts from 0.", |a, v| {
            let (index, count) = v.pair('/', "I/N, as in 0/4")?;
            let (index, count) = index.parse().ok().zip(count.parse().ok()).ok_or("I/N, as in 0/4")?;
            set(&mut a.config.shard, Some(Shard { index, count }))
        }),
    ]),
    ("Speed and memory", &[
        flag("workers", "N", "Uploads at once. Default: 8.",
            |a, v| set(&mut a.workers, u64::try_from(v.integer()?).ok().filter(|&workers| workers > 0))),
        flag("compress", "", "Compress uploads with LZ4. Worth it only where the network is the limit.",
            |a, v| set(&mut a.config.compress, v.boolean()?)),
        flag("max_byte_per_task", "SIZE", "The largest range, which is the input of one request. Default: 1G.",
            |a, v| set_positive(a, "max_byte_per_task", v.size()?, |a, size| a.config.range_bytes_max = size)),
        flag("max-memory", "SIZE", "Memory for the ranges of pipes and compressed files. Default: 512M.",
            |a, v| set(&mut a.config.memory_max, v.positive_size()?)),
        flag("limit-rate", "SIZE", "The most bytes a second, for all workers together.",
            |a, v| set(&mut a.config.rate_max, Some(v.positive_size()?))),
        flag("queue_size", "N", "Ranges cut ahead of the workers. Default: 2.",
            |a, v| set_positive(a, "queue_size", v.integer()?, |a, size| a.config.queue_size = size as usize)),
        flag("disk_throughput", "MB/S", "Divided by --streamload_throughput, caps the default workers. Default: 800.",
            |a, v| set_positive(a, "disk_throughput", v.integer()?, |a, rate| a.disk_throughput = rate)),
        flag("streamload_throughput", "MB/S", "What one upload is expected to carry. Default: 100.",
            |a, v| set_positive(a, "streamload_throughput", v.integer()?, |a, rate| a.streamload_throughput = rate)),
    ]),
    ("Network and retries", &[
        flag("timeout", "SECONDS", "The server's time limit for each request. Default: 36000.",
            |a, v| set_positive(a, "timeout", v.integer()?, |a, seconds| a.config.timeout = Duration::from_secs(seconds))),
        flag("stall-timeout", "SECONDS", "The longest silence on a connection, the wait for a reply included. Default: 600, or --timeout if less.",
            |a, v| set(&mut a.stall_timeout, Some(v.seconds()?))),
        flag("auto_retry_times", "N", "Attempts in all for each range. Default: until nothing has committed for 5 minutes.", |a, v| {
            // As in the Go tool, 0 still makes one attempt.
            let attempts = v.integer().map(|attempts| if attempts == 0 { 1 } else { attempts })?;
            set_positive(a, "auto_retry_times", attempts, |a, attempts| {
                a.config.retry.give_up_after = Duration::MAX;
                a.config.retry.attempts = Some(attempts.try_into().unwrap_or(u32::MAX));
            })
        }),
        flag("auto_retry_interval", "SECONDS", "The pause between attempts. Default: from 1, doubling to 60.", |a, v| {
            let pause = match v.integer() {
                Ok(seconds @ ..0) => return set_positive(a, "auto_retry_interval", seconds, |_, _| {}),
                Ok(seconds) => Duration::from_secs(seconds as u64),
                Err(_) => v.seconds()?,
            };
            a.config.retry.interval = pause.max(Duration::from_millis(10));
            set(&mut a.config.retry.interval_max, pause)
        }),
        flag("map-host", "FROM=TO", "Reach the backend that a frontend names as FROM at TO. Each is HOST or HOST:PORT. Repeatable.",
            |a, v| v.pair('=', "FROM=TO").map(|rule| a.config.host_map.push(rule))),
        flag("cacert", "FILE", "Trust these authorities (PEM) instead of the built-in ones. Default: $SSL_CERT_FILE.",
            |a, v| set(&mut a.config.ca_file, v.path())),
        flag("allow-http-redirect", "", "Let the password and the data follow a redirect from HTTPS to plain HTTP.",
            |a, v| set(&mut a.config.allow_http_redirect, v.boolean()?)),
    ]),
    ("Output", &[
        short('q', flag("quiet", "", "Print only warnings, errors and the result.", |a, v| set(&mut a.logging.is_quiet, v.boolean()?))),
        flag("debug", "", "Log the settings and every request, never the password.", |a, v| set(&mut a.logging.is_debug, v.boolean()?)),
        flag("log_filename", "FILE", "Log to a file instead of standard error. It is rotated at 100 MB; 30 old files are kept for 7 days.",
            |a, v| set(&mut a.logging.file, v.path())),
        flag("log_also_to_stderr", "", "Log to standard error as well as to --log_filename.",
            |a, v| set(&mut a.logging.also_to_stderr, v.boolean()?)),
        flag("report_duration", "SECONDS", "Time between progress lines when there is no terminal. Default: 10.",
            |a, v| set_positive(a, "report_duration", v.integer()?, |a, seconds| a.progress_every = Duration::from_secs(seconds))),
    ]),
    ("Other commands", &[
        flag("wait", "", "sql: follow a Broker Load to its end, and exit by its outcome.", |a, v| set(&mut a.waits, v.boolean()?)),
        flag("only", "FILE", "unloaded: write the records of this one file.", |a, v| set(&mut a.only, v.path())),
        short('h', flag("help", "", "Print this help; -h prints only its first screen.", |a, _| set(&mut a.text_to_print, Some(help::long())))),
        short('V', flag("version", "", "Print the version and the commit.",
            |a, v| set(&mut a.text_to_print, v.boolean()?.then(help::version)))),
        flag("generate", "man|markdown|bash|zsh|fish", "Print the manual page, the flag reference or a shell's completions.", |a, v| {
            let makers = [
                ("man", manual::roff as fn() -> String), ("markdown", manual::markdown),
                ("bash", completions::bash), ("zsh", completions::zsh), ("fish", completions::fish),
            ];
            set(&mut a.text_to_print, Some(v.choice(&makers)?()))
        }),
    ]),
    ("Kept for scripts written for the Go tool", &[
        flag("auto_retry", "PAIRS", "Any value means --resume.", |a, v| {
            a.resumes |= !v.0.is_empty();
            Ok(())
        }),
        flag("batch", "N", "Has no effect.", |_, v| v.integer().map(drop)),
        flag("batch_byte", "SIZE", "Has no effect.", |_, v| v.size().map(drop)),
    ]),
];
