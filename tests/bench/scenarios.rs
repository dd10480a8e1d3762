//! What is measured: each scenario's input, receiver, clients and targets.

use std::io;
use std::time::Duration;

use tempfile::TempDir;

use crate::client::Tool::{Cat, Curl, DuckDb, Go, Loader};
use crate::client::{Body, Client, Earlier};
use crate::data::{Data, Input, MB};
use crate::duckdb;
use crate::receiver::Mode;
use crate::records::Layout;
use crate::schema;
use crate::table::Target::{Memory, MemoryMib, Speed, Time};

type Build = fn(&Data) -> io::Result<Scenario>;

pub const ALL: &[(&str, Build)] = &[
    ("checks", checks),
    ("text-checked", text_checked),
    ("text-unchecked", text_unchecked),
    ("dry-run-small", |data| dry_run(&data.lineitem_head(SMALL_ROWS)?, None)),
    ("dry-run-large", |data| dry_run(&data.lineitem()?, Some(4.0))),
    ("rewrite-nulls", |data| rewritten(data, Layout::Nulls, &["--null=NA"], Layout::Plain)),
    ("rewrite-escapes", |data| rewritten(data, Layout::Escapes, &["--dialect=postgres"], Layout::Plain)),
    ("rewrite-keys", |data| rewritten(data, Layout::RespelledJson, &[], Layout::JsonLines)),
    ("quoted-csv", quoted_csv),
    ("json-lines", json_lines),
    ("json-array", json_array),
    ("parquet-whole", parquet),
    ("parquet-memory", parquet_memory),
    ("parquet-one-group", parquet_in_one_group),
    ("compress", compress),
    ("slow-link", slow_link),
    ("ordered", ordered),
    ("gzip-one", gzip),
    ("gzip-many", many_gzips),
    ("pipe", pipe),
    ("many-files", many_files),
    ("ten-rows", ten_rows),
    ("bad-rows-ratio", |data| bad_rows(data, false)),
    ("bad-rows-rejects", |data| bad_rows(data, true)),
    ("shape-hits", |data| beside_others(data, Layout::Hits)),
    ("shape-chinese", |data| beside_others(data, Layout::Utf8)),
    ("shape-nested", |data| beside_others(data, Layout::NestedJson)),
    ("shape-wide", |data| beside_others(data, Layout::Wide)),
    ("gbk", |data| encoded(data, Layout::Gbk, "gbk")),
    ("utf16", |data| encoded(data, Layout::Utf16, "utf-16le")),
    ("resume-finished", |data| resume(&data.lineitem()?, Earlier::Finished)),
    ("resume-failed", |data| resume(&data.lineitem()?, Earlier::FailedNearEnd)),
    ("ledger", ledger),
    ("cold", cold),
    ("tenfold", tenfold),
];

/// Scenarios that run only when named in full, since they take minutes or much disk.
pub const OPT_IN: &[&str] = &["tenfold", "follow-flushes"];

/// The size of most generated inputs.
const LARGE: u64 = 300 * MB;
/// About 5 MB of `lineitem`.
const SMALL_ROWS: u64 = 40_000;
/// What DuckDB writes by default.
const ROWS_PER_GROUP: u64 = 122_880;

const SLOW_COMMITS: Mode =
    Mode { stream_bytes_per_second: None, total_bytes_per_second: None, commit_delay: Duration::from_millis(50) };

/// Roughly what a real backend takes from one stream.
const CLUSTER: Mode = Mode { stream_bytes_per_second: Some(100 * MB), ..SLOW_COMMITS };

pub struct Scenario {
    /// The first is the subject, which the others' targets are about.
    pub clients: Vec<Client>,
    pub mode: Mode,
    /// Multiplies `RUNS`, for work too short to time in a few.
    pub runs_factor: usize,
    /// Whether the input is dropped from the page cache before each run.
    pub cold: bool,
    /// Holds an input that is too large to keep.
    _scratch: Option<TempDir>,
}

impl Scenario {
    fn of(clients: impl Into<Vec<Client>>) -> Scenario {
        Scenario { clients: clients.into(), mode: Mode::default(), runs_factor: 1, cold: false, _scratch: None }
    }

    fn against(self, mode: Mode) -> Scenario {
        Scenario { mode, ..self }
    }
}

/// Shows that the other scenarios time a loader that knows its table in full.
fn checks(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem_with_bad_value()?;
    Ok(Scenario::of([Client::new(Loader, &input).refusing().named("streamloader, refusing a long text")]))
}

fn text_checked(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    Ok(Scenario::of([
        Client::new(Loader, &input).target(MemoryMib(64.0)),
        Client::new(Go, &input).target(Speed(2.5)),
        Client::new(Curl, &input),
    ]))
}

fn text_unchecked(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    Ok(Scenario::of([
        Client::new(Loader, &input).flag("-Hstrict_mode:false").target(MemoryMib(64.0)),
        Client::new(Go, &input).target(Speed(5.0)),
        Client::new(Curl, &input).target(Speed(1.4)),
    ]))
}

/// Every record needs a change, beside a file of the same format in which none does.
fn rewritten(data: &Data, layout: Layout, flags: &[&str], clean: Layout) -> io::Result<Scenario> {
    let subject = Client::new(Loader, &data.records(layout, LARGE)?).sending(Body::Reencoded);
    Ok(Scenario::of([
        flags.iter().fold(subject, |client, flag| client.flag(flag)),
        Client::new(Loader, &data.records(clean, LARGE)?).named("streamloader, clean file").target(Time(2.0)),
    ]))
}

fn parquet(data: &Data) -> io::Result<Scenario> {
    let input = data.parquet(data.lineitem()?, ROWS_PER_GROUP)?;
    let by_duckdb = Client::new(Curl, &input).fed_by(&["python3", "-c", duckdb::SCRIPT, duckdb::PARQUET_TO_TEXT]);
    Ok(Scenario::of([
        Client::new(Loader, &input).sending(Body::Reencoded).target(MemoryMib(256.0)),
        by_duckdb.sending(Body::Reencoded).named("DuckDB into curl").target(Speed(2.0)),
    ]))
}

fn parquet_memory(data: &Data) -> io::Result<Scenario> {
    // Small groups, so that even the tenth has one for every worker.
    let [whole, tenth] =
        [data.lineitem()?, data.lineitem_head(data.scaled(600_000))?].map(|text| data.parquet(text, 30_720));
    Ok(Scenario::of([
        Client::new(Loader, &whole?).sending(Body::Reencoded),
        Client::new(Loader, &tenth?).sending(Body::Reencoded).named("streamloader, a tenth").target(Memory(1.25)),
    ]))
}

/// One upload at a time would take 7.6 s at this pace.
fn parquet_in_one_group(data: &Data) -> io::Result<Scenario> {
    let (one, many) = (data.parquet(data.lineitem()?, 10_000_000)?, data.parquet(data.lineitem()?, ROWS_PER_GROUP)?);
    let clients = [
        Client::new(Loader, &one).sending(Body::Reencoded),
        Client::new(Loader, &many).sending(Body::Reencoded).named("streamloader, 49 row groups").target(Time(1.5)),
    ];
    Ok(Scenario::of(clients).against(CLUSTER))
}

fn compress(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    Ok(Scenario::of([
        Client::new(Loader, &input).compressing(),
        Client::new(Go, &input).compressing().target(Speed(2.0)),
    ]))
}

fn quoted_csv(data: &Data) -> io::Result<Scenario> {
    let input = data.records(Layout::QuotedCsv, LARGE)?;
    Ok(Scenario::of([
        Client::new(Loader, &input).sending(Body::Reencoded),
        Client::new(Go, &input).target(Speed(1.5)),
        Client::new(Curl, &input),
    ]))
}

fn json_lines(data: &Data) -> io::Result<Scenario> {
    let input = data.records(Layout::JsonLines, LARGE)?;
    let clients = [Client::new(Loader, &input), Client::new(Go, &input).target(Speed(5.0))];
    Ok(Scenario::of(clients).against(CLUSTER))
}

fn json_array(data: &Data) -> io::Result<Scenario> {
    let array = data.records(Layout::JsonArray, LARGE)?;
    let lines = data.records(Layout::JsonLines, LARGE)?;
    let clients = [
        Client::new(Loader, &array).sending(Body::Reencoded),
        Client::new(Loader, &lines).named("streamloader, JSON lines").target(Time(1.3)),
    ];
    Ok(Scenario::of(clients).against(CLUSTER))
}

fn ordered(data: &Data) -> io::Result<Scenario> {
    let mut input = data.lineitem()?;
    input.table = schema::LINEITEM_UNIQUE;
    let clients = [
        Client::new(Loader, &input),
        Client::new(Loader, &input).flag("--order=any").named("streamloader `--order any`").target(Time(1.3)),
    ];
    Ok(Scenario::of(clients).against(CLUSTER))
}

fn slow_link(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    let clients = [Client::new(Loader, &input).compressing(), Client::new(Go, &input).compressing().target(Speed(1.0))];
    Ok(Scenario::of(clients).against(Mode { total_bytes_per_second: Some(125 * MB), ..Mode::default() }))
}

fn gzip(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem_gzip()?;
    Ok(Scenario::of([
        Client::new(Loader, &input),
        Client::new(Curl, &input).fed_by(&["gzip", "-dc"]).named("gzip into curl").target(Speed(1.5)),
    ]))
}

fn many_gzips(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem_gzips()?;
    Ok(Scenario::of([
        // The default of `--max-memory`.
        Client::new(Loader, &input).target(MemoryMib(512.0)),
        Client::new(Curl, &input).fed_by(&["gzip", "-dc"]).named("gzip into curl").target(Speed(4.0)),
    ]))
}

fn pipe(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    Ok(Scenario::of([
        Client::new(Loader, &input).fed_by(&["cat"]).named("cat into streamloader"),
        Client::new(Curl, &input).fed_by(&["cat"]).named("cat into curl").target(Speed(1.0)),
    ]))
}

fn many_files(data: &Data) -> io::Result<Scenario> {
    // Of 4 kB each. The Go tool opens them all at once, so `ulimit -Hn` has to allow that.
    let input = data.lineitem_pieces(data.scaled(4000), 32)?;
    let clients = [Client::new(Loader, &input), Client::new(Go, &input).target(Speed(2.0))];
    Ok(Scenario::of(clients).against(SLOW_COMMITS))
}

fn ten_rows(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem_head(10)?;
    let clients = [Client::new(Loader, &input), Client::new(Go, &input), Client::new(Curl, &input).target(Speed(1.0))];
    Ok(Scenario { runs_factor: 20, ..Scenario::of(clients) })
}

fn cold(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    let clients = [Client::new(Loader, &input), Client::new(Cat, &input).target(Speed(0.9))];
    Ok(Scenario { cold: true, ..Scenario::of(clients) })
}

fn ledger(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    let clients = [
        Client::new(Loader, &input),
        Client::new(Loader, &input).with_ledger_in_memory().named("streamloader, ledger in memory").target(Time(1.05)),
    ];
    // The difference sought is about the size of the noise in five runs.
    Ok(Scenario { runs_factor: 3, ..Scenario::of(clients) })
}

/// DuckDB's start would be most of its time on a small input.
fn dry_run(input: &Input, times_duckdb: Option<f64>) -> io::Result<Scenario> {
    let other = match times_duckdb {
        Some(times) => Client::new(DuckDb, input).target(Speed(times)),
        None => Client::new(Loader, input).named("streamloader, loading"),
    };
    Ok(Scenario::of([Client::new(Loader, input).flag("--dry-run").sending(Body::Nothing), other]))
}

fn encoded(data: &Data, layout: Layout, encoding: &str) -> io::Result<Scenario> {
    let (input, utf8) = (data.records(layout, LARGE)?, data.records(Layout::Utf8, LARGE)?);
    Ok(Scenario::of([
        Client::new(Loader, &input).flag(&format!("--encoding={encoding}")).sending(Body::Reencoded),
        Client::new(Loader, &utf8).named("streamloader, UTF-8"),
    ]))
}

fn bad_rows(data: &Data, writes_rejects: bool) -> io::Result<Scenario> {
    let subject = Client::new(Loader, &data.records(Layout::BadRows, LARGE)?).flag("-Hmax_filter_ratio:0.1");
    Ok(Scenario::of([
        // A ratio alone does not let a bad value be left out.
        if writes_rejects { subject.with_rejects_file() } else { subject.flag("-Hstrict_mode:true") },
        Client::new(Loader, &data.records(Layout::Plain, LARGE)?).named("streamloader, clean file").target(Speed(0.7)),
    ]))
}

fn resume(input: &Input, earlier: Earlier) -> io::Result<Scenario> {
    // Left alone, a small input is one range, and cannot fail part of the way.
    let range_size = format!("--max-byte-per-task={}", input.text_bytes / 20);
    Ok(Scenario::of([
        Client::new(Loader, input).flag(&range_size).resuming(earlier),
        Client::new(Loader, input).flag(&range_size).named("streamloader, whole load"),
    ]))
}

fn beside_others(data: &Data, layout: Layout) -> io::Result<Scenario> {
    let input = data.records(layout, LARGE)?;
    Ok(Scenario::of([Loader, Go, Curl].map(|tool| Client::new(tool, &input).sending(Body::Reencoded))))
}

fn tenfold(data: &Data) -> io::Result<Scenario> {
    let scratch = data.scratch()?;
    let input = data.lineitem_tenfold(&scratch)?;
    let clients = [
        Client::new(Loader, &input).target(MemoryMib(64.0)),
        // Linear, give or take a tenth.
        Client::new(Loader, &data.lineitem()?).named("streamloader, a tenth").target(Time(11.0)),
        Client::new(Curl, &input),
    ];
    Ok(Scenario { _scratch: Some(scratch), ..Scenario::of(clients) })
}
