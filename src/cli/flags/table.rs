//! Every flag, once. Parsing, the help, the manual page and the completions all come from here.

use std::time::Duration;

use streamloader::{DecimalMark, Dialect, EmptyRows, GroupCommit, InDoubt, Order, Server, Shard};

use super::arguments::{Arguments, Document};
use super::command::Command::{self, Cancel, Load, Schema, Sql, Status, Unloaded};
use super::command::{EVERY, LOADING, ONLINE, READING};
use super::flag::{Flag, flag, short};
use super::values::{Value, split_urls};

fn set<T>(place: &mut T, value: T) -> Result<(), String> {
    *place = value;
    Ok(())
}

/// An unset variable must not turn `--replace=$PARTITIONS` into the whole table.
fn names(list: &str) -> Result<Vec<String>, String> {
    let name = |name: &str| Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    list.split(',').map(name).collect::<Option<_>>().ok_or("one or more names, separated by commas".to_owned())
}

/// For a flag that stands for a load header.
fn set_header(arguments: &mut Arguments, name: &str, value: Value) -> Result<(), String> {
    arguments.config.options.push((name.to_owned(), value.text()?));
    Ok(())
}

fn set_separator(arguments: &mut Arguments, value: Value) -> Result<(), String> {
    set_header(arguments, "column_separator", value)?;
    match arguments.config.options.last() {
        Some((_, word)) if word.eq_ignore_ascii_case("tab") => {
            Err(format!(r"for a tab write --separator '\t', and for these letters -H column_separator:{word}"))
        }
        _ => Ok(()),
    }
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

pub fn of(command: Command) -> impl Iterator<Item = &'static Flag> + Clone {
    all().filter(move |flag| flag.belongs_to(command))
}

/// The flag that has this name or letter.
pub fn find(name: &str) -> Option<&'static Flag> {
    let name = name.replace('_', "-");
    all().find(|flag| flag.name == name || flag.short.is_some_and(|letter| name.chars().eq([letter])))
}

/// Under each heading of the help: the commands that take a flag, its name, what stands for its value, its help, and
/// how it stores the value `v` in the arguments `a`.
#[rustfmt::skip]
pub const GROUPS: &[(&str, &[Flag])] = &[
    ("Where to", &[
        flag(ONLINE, "url", "URLS", "Frontends or backends, separated by commas, as in http://fe:8030. A mysql://HOST:PORT is a frontend's MySQL port, which alone is enough for sql. Default: $STREAMLOADER_URL.",
            |a, v| set(&mut a.config.endpoints, split_urls(&v.text()?))),
        flag(EVERY, "db", "NAME", "The database.", |a, v| set(&mut a.config.database, v.text()?)),
        flag(EVERY, "table", "NAME", "The table. Without --db, write DB.TABLE.", |a, v| set(&mut a.config.table, v.text()?)),
        short('u', flag(ONLINE, "user", "NAME", "The user. Default: $STREAMLOADER_USER, or root.",
            |a, v| set(&mut a.config.user, Some(v.text()?)))),
        short('p', flag(ONLINE, "password", "TEXT", "The password. Other users can see it in the process list. Default: $STREAMLOADER_PASSWORD.",
            |a, v| set(&mut a.config.password, Some(v.text()?)))),
        flag(ONLINE, "password-file", "FILE", "Take the password from the first line of a file.",
            |a, v| set(&mut a.password_file, v.path())),
        flag(EVERY, "server", "auto|doris|starrocks", "The product to expect; the other is refused. Default: auto.",
            |a, v| set(&mut a.config.server,
                v.choice(&[("auto", None), ("doris", Some(Server::Doris)), ("starrocks", Some(Server::StarRocks))])?)),
    ]),
    ("Reading", &[
        flag(READING, "source-file", "FILE", "Files, directories or patterns, separated by commas. They can also follow the flags.",
            |a, v| set(&mut a.source_file, v.0)),
        flag(READING, "exclude", "PATTERN", "Pass over the files and directories that match, such as *.bak or old/*.csv. Repeatable.",
            |a, v| v.text().map(|pattern| a.config.exclude.push(pattern))),
        flag(READING, "separator", "TEXT", r"What stands between fields, such as a comma, \t or \x01. Default: inferred.",
            set_separator),
        flag(READING, "quote", "CHARACTER", "What fields are wrapped in; an empty value means nothing. Default: inferred.",
            |a, v| set_header(a, "enclose", v)),
        flag(READING, "skip-lines", "N", "Pass over this many lines at the start of each file.",
            |a, v| set_header(a, "skip_lines", v)),
        short('H', flag(READING, "set-header", "NAME:VALUE", "A Stream Load header, such as columns, where or max_filter_ratio. Repeatable.",
            |a, v| v.pair(':', "NAME:VALUE").map(|header| a.config.options.push(header)))),
        flag(READING, "header", "LIST", "Several Stream Load headers, as name:value?name:value. A second --header replaces the first.", |a, v| {
            if !std::mem::replace(&mut a.header, v.headers()?).is_empty() {
                a.warnings.push("only the last --header counts; -H can be repeated".to_owned());
            }
            Ok(())
        }),
        flag(READING, "header-row", "", "The first row names the columns; =false loads it as a record. Default: inferred.",
            |a, v| set(&mut a.config.header_row, Some(v.boolean()?))),
        flag(READING, "null", "TEXT", "Load fields that equal this as NULL. Repeatable.",
            |a, v| v.text().map(|null| a.config.nulls.push(null))),
        flag(READING, "dialect", "plain|postgres|postgres-csv|mysql|mysql-batch", "Who wrote the text, which says how it spells NULL and what backslashes mean. Default: inferred.",
            |a, v| set(&mut a.config.dialect, Some(v.choice(&Dialect::NAMES)?))),
        flag(READING, "decimal", "MARK", "The decimal mark, a point or a comma; the other may group thousands. Default: inferred.",
            |a, v| set(&mut a.config.decimal, Some(v.choice(&[(".", DecimalMark::Point), (",", DecimalMark::Comma)])?))),
        flag(READING, "date-format", "FORMAT", "How dates are written: a pattern such as %d/%m/%Y, or unix, unix-ms or excel. COLUMN=FORMAT is for one column. Repeatable.", |a, v| {
            let text = v.text()?;
            let (column, format) = text.split_once('=').filter(|(column, _)| !column.contains('%')).unzip();
            a.config.date_formats.push((column.map(str::to_owned), format.unwrap_or(&text).to_owned()));
            Ok(())
        }),
        flag(LOADING, "timezone", "ZONE", "Convert times that have a zone or offset to this one, such as UTC or Europe/Paris. Default: the cluster's.",
            |a, v| set(&mut a.config.timezone, Some(v.text()?))),
        flag(LOADING, "round", "", "Round digits that a column cannot keep, and drop the time from a date, instead of stopping.",
            |a, v| set(&mut a.config.round, v.boolean()?)),
        flag(READING, "column", "COLUMN=FIELD", "Feed a column from a field of another name, or from a JSON path such as user.city. Repeatable.",
            |a, v| v.pair('=', "COLUMN=FIELD").map(|pair| a.config.column_map.push(pair))),
        flag(READING, "filename-column", "COLUMN", "Feed a column with the name of each record's file.",
            |a, v| set(&mut a.config.filename_column, Some(v.text()?))),
        flag(READING, "empty-rows", "load|skip", "What rows without a value are: bare separators that end a file with a header row, or blank lines in a file of one column. Default: stop.",
            |a, v| set(&mut a.config.empty_rows, Some(v.choice(&[("load", EmptyRows::Load), ("skip", EmptyRows::Skip)])?))),
        flag(READING, "encoding", "NAME", "The text encoding, such as gbk, windows-1252 or utf-16le. Default: UTF-8.",
            |a, v| set(&mut a.config.encoding, Some(v.text()?))),
        flag(READING, "no-infer", "", "Infer nothing: what is not stated is tab-separated, unquoted and has no header row.",
            |a, v| set(&mut a.config.infer, !v.boolean()?)),
        flag(READING, "check-utf8", "", "Stop at invalid UTF-8; =false passes it on. Default: true.",
            |a, v| set(&mut a.config.check_utf8, v.boolean()?)),
        flag(&[Load], "dry-run", "", "Check the whole input against the table and print the plan. Send nothing.",
            |a, v| set(&mut a.config.dry_run, v.boolean()?)),
        flag(LOADING, "rejects", "FILE", "Write bad records to a file, as JSON lines. They count against max_filter_ratio.",
            |a, v| set(&mut a.config.rejects, v.path())),
    ]),
    ("Creating and replacing", &[
        flag(LOADING, "create-table", "", "Create the table from the input if it is missing, and its database too.",
            |a, v| set(&mut a.config.create_table, v.boolean()?)),
        flag(&[Load, Unloaded, Schema], "key", "COLUMNS", "Give the new table a key, by which the last row wins. Separated by commas.",
            |a, v| set(&mut a.config.key, names(&v.text()?)?)),
        flag(LOADING, "replace", "", "Replace the table's rows at one stroke; --replace=p1,p2 replaces only those partitions.",
            |a, v| set(&mut a.config.replace, match v.text()?.as_str() {
                "true" => Some(Vec::new()),
                "false" => None,
                partitions => Some(names(partitions)?),
            })),
    ]),
    ("Exactly once", &[
        flag(LOADING, "label", "LABEL", "Name the load, so that it loads only once. Default: a random id.",
            |a, v| set(&mut a.config.label, Some(v.text()?))),
        flag(LOADING, "resume", "", "Send only what an earlier run left. With --label, start or continue.",
            |a, v| set(&mut a.resumes, v.boolean()?)),
        flag(LOADING, "restart", "", "Load everything, whatever an earlier run loaded.", |a, v| set(&mut a.restarts, v.boolean()?)),
        flag(&[Load, Unloaded, Status], "state-dir", "DIR", "Where to keep the ledgers that --resume reads. Default: $STREAMLOADER_STATE_DIR, or ~/.local/state/streamloader.",
            |a, v| set(&mut a.config.state_dir, v.path())),
        flag(LOADING, "in-doubt", "resend|skip", "What a resume does with a range that the server can no longer account for. Default: stop.",
            |a, v| set(&mut a.config.in_doubt, Some(v.choice(&[("resend", InDoubt::Resend), ("skip", InDoubt::Skip)])?))),
        flag(LOADING, "order", "auto|file|any", "Commit in the order of the input. Default: auto, which does so where the last row wins.",
            |a, v| set(&mut a.config.order, v.choice(&[("auto", Order::Auto), ("file", Order::File), ("any", Order::Any)])?)),
        flag(LOADING, "atomic", "", "Stage every range, judge max_filter_ratio over the whole input, then commit all or none.",
            |a, v| set(&mut a.config.atomic, v.boolean()?)),
        flag(LOADING, "group-commit", "off|sync|async", "Share transactions with other loads. A lost reply then cannot be settled. Default: off.",
            |a, v| set(&mut a.config.group_commit,
                v.choice(&[("off", GroupCommit::Off), ("sync", GroupCommit::Sync), ("async", GroupCommit::Async)])?)),
        flag(&[Load, Unloaded, Status, Cancel], "shard", "I/N", "Load the ranges whose number is I modulo N. I counts from 0.", |a, v| {
            let (index, count) = v.pair('/', "I/N, as in 0/4")?;
            let (index, count) = index.parse().ok().zip(count.parse().ok()).ok_or("I/N, as in 0/4")?;
            set(&mut a.config.shard, Some(Shard { index, count }))
        }),
    ]),
    ("Keeping a table fed", &[
        flag(LOADING, "feed", "", "Load only the files and lines that are new since the last run with this --label.",
            |a, v| set(&mut a.config.feed, v.boolean()?)),
        flag(LOADING, "follow", "", "Like --feed, but keep watching until SIGINT or SIGTERM.",
            |a, v| set(&mut a.config.follow, v.boolean()?)),
        flag(LOADING, "flush-every", "SECONDS", "The longest that records from a pipe or a followed file wait. Default: 10.",
            |a, v| set(&mut a.config.flush_every, v.seconds()?)),
    ]),
    ("Speed and memory", &[
        flag(LOADING, "workers", "N", "Uploads at once. Default: 8.",
            |a, v| set(&mut a.workers, u64::try_from(v.integer()?).ok().filter(|&workers| workers > 0))),
        flag(LOADING, "compress", "", "Compress uploads with LZ4. Worth it only where the network is the limit.",
            |a, v| set(&mut a.config.compress, v.boolean()?)),
        flag(LOADING, "max-byte-per-task", "SIZE", "The largest range, which is the input of one request. Default: 1G.",
            |a, v| set_positive(a, "max-byte-per-task", v.size()?, |a, size| a.config.range_bytes_max = size)),
        flag(LOADING, "max-memory", "SIZE", "Memory for the ranges of pipes and compressed files. Default: 512M.",
            |a, v| set(&mut a.config.memory_max, v.positive_size()?)),
        flag(LOADING, "limit-rate", "SIZE", "The most bytes a second, for all workers together.",
            |a, v| set(&mut a.config.rate_max, Some(v.positive_size()?))),
        flag(LOADING, "queue-size", "N", "Ranges cut ahead of the workers. Default: 2.",
            |a, v| set_positive(a, "queue-size", v.integer()?, |a, size| a.config.queue_size = size as usize)),
        flag(LOADING, "disk-throughput", "MB/S", "Divided by --streamload-throughput, caps the default workers. Default: 800.",
            |a, v| set_positive(a, "disk-throughput", v.integer()?, |a, rate| a.disk_throughput = rate)),
        flag(LOADING, "streamload-throughput", "MB/S", "What one upload is expected to carry. Default: 100.",
            |a, v| set_positive(a, "streamload-throughput", v.integer()?, |a, rate| a.streamload_throughput = rate)),
    ]),
    ("Network and retries", &[
        flag(ONLINE, "timeout", "SECONDS", "The server's time limit for each request. Default: 36000.",
            |a, v| set_positive(a, "timeout", v.integer()?, |a, seconds| a.config.timeout = Duration::from_secs(seconds))),
        flag(ONLINE, "stall-timeout", "SECONDS", "The longest silence on a connection, the wait for a reply included. Default: 600, or --timeout if less.",
            |a, v| set(&mut a.stall_timeout, Some(v.seconds()?))),
        flag(ONLINE, "auto-retry-times", "N", "Attempts in all for each range. Default: until nothing has committed for 5 minutes.", |a, v| {
            // As in the Go tool, 0 still makes one attempt.
            let attempts = v.integer().map(|attempts| if attempts == 0 { 1 } else { attempts })?;
            set_positive(a, "auto-retry-times", attempts, |a, attempts| {
                a.config.retry.give_up_after = Duration::MAX;
                a.config.retry.attempts = Some(attempts.try_into().unwrap_or(u32::MAX));
            })
        }),
        flag(ONLINE, "auto-retry-interval", "SECONDS", "The pause between attempts. Default: from 1, doubling to 60.", |a, v| {
            let pause = match v.integer() {
                Ok(seconds @ ..0) => return set_positive(a, "auto-retry-interval", seconds, |_, _| {}),
                Ok(seconds) => Duration::from_secs(seconds as u64),
                Err(_) => v.seconds()?,
            };
            a.config.retry.interval = pause.max(Duration::from_millis(10));
            set(&mut a.config.retry.interval_max, pause)
        }),
        flag(ONLINE, "map-host", "FROM=TO", "Reach the backend that a frontend names as FROM at TO. Each is HOST or HOST:PORT. Repeatable.",
            |a, v| v.pair('=', "FROM=TO").map(|rule| a.config.host_map.push(rule))),
        flag(ONLINE, "cacert", "FILE", "Trust these authorities (PEM) instead of the built-in ones. Default: $SSL_CERT_FILE.",
            |a, v| set(&mut a.config.ca_file, v.path())),
        flag(ONLINE, "allow-http-redirect", "", "Let the password and the data follow a redirect from HTTPS to plain HTTP.",
            |a, v| set(&mut a.config.allow_http_redirect, v.boolean()?)),
    ]),
    ("Output", &[
        short('q', flag(EVERY, "quiet", "", "Print only warnings, errors and the result.", |a, v| set(&mut a.logging.is_quiet, v.boolean()?))),
        flag(EVERY, "debug", "", "Log the settings and every request, never a secret.", |a, v| set(&mut a.logging.is_debug, v.boolean()?)),
        flag(EVERY, "log-filename", "FILE", "Log to a file instead of standard error. It is rotated at 100 MB; 30 old files are kept for 7 days.",
            |a, v| set(&mut a.config.log_file, v.path()).and(set(&mut a.logging.file, v.path()))),
        flag(EVERY, "log-also-to-stderr", "", "Log to standard error as well as to --log-filename.",
            |a, v| set(&mut a.logging.also_to_stderr, v.boolean()?)),
        flag(LOADING, "report-duration", "SECONDS", "Time between progress lines when there is no terminal. Default: 10.",
            |a, v| set_positive(a, "report-duration", v.integer()?, |a, seconds| a.progress_every = Duration::from_secs(seconds))),
    ]),
    ("Only for one command", &[
        flag(&[Sql], "wait", "", "sql: follow a Broker Load to its end, and exit by its outcome.", |a, v| set(&mut a.waits, v.boolean()?)),
        flag(&[Unloaded], "only", "FILE", "unloaded: write the records of this one file.", |a, v| set(&mut a.only, v.path())),
    ]),
    ("Help", &[
        short('h', flag(EVERY, "help", "", "Print a command's help. For a load, -h prints only the first screen.",
            |a, _| set(&mut a.document, Some(Document::Help)))),
        short('V', flag(EVERY, "version", "", "Print the version and the commit.",
            |a, v| set(&mut a.document, v.boolean()?.then_some(Document::Version)))),
        flag(&[Load], "generate", "man|markdown|bash|zsh|fish", "Print the manual page, the flag reference or a shell's completions.",
            |a, v| set(&mut a.document, Some(v.choice(&[
                ("man", Document::Man), ("markdown", Document::Markdown),
                ("bash", Document::Bash), ("zsh", Document::Zsh), ("fish", Document::Fish),
            ])?))),
    ]),
    ("Kept for scripts written for the Go tool", &[
        flag(LOADING, "auto-retry", "PAIRS", "Any value means --resume.", |a, v| {
            a.resumes |= !v.0.is_empty();
            Ok(())
        }),
        flag(LOADING, "batch", "N", "Has no effect.", |_, v| v.integer().map(drop)),
        flag(LOADING, "batch-byte", "SIZE", "Has no effect.", |_, v| v.size().map(drop)),
    ]),
];
