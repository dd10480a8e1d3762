//! What is measured: each scenario's input, receiver, clients and targets.

use std::io;
use std::time::Duration;

use tempfile::TempDir;

use crate::client::Tool::{Cat, Curl, Go, Loader};
use crate::client::{Body, Client, Earlier};
use crate::data::{Data, Input, Layout, MB};
use crate::process;
use crate::receiver::Mode;
use crate::schema;
use crate::table::Target::{MemoryMib, Speed, Time};

type Build = fn(&Data) -> io::Result<Scenario>;

pub const ALL: &[(&str, Build)] = &[
    ("text", text),
    ("compress", compress),
    ("quoted-csv", quoted_csv),
    ("json-lines", json_lines),
    ("json-array", json_array),
    ("ordered", ordered),
    ("slow-link", slow_link),
    ("gzip", gzip),
    ("pipe", pipe),
    ("many-files", many_files),
    ("ten-rows", ten_rows),
    ("cold", cold),
    ("ledger", ledger),
    ("dry-run-small", |data| dry_run(&data.lineitem_head(SMALL_ROWS)?)),
    ("dry-run-large", |data| dry_run(&data.lineitem()?)),
    ("gbk-small", |data| encoded(data, Layout::Gbk, "gbk", SMALL)),
    ("gbk-large", |data| encoded(data, Layout::Gbk, "gbk", LARGE)),
    ("utf16-small", |data| encoded(data, Layout::Utf16, "utf-16le", SMALL)),
    ("utf16-large", |data| encoded(data, Layout::Utf16, "utf-16le", LARGE)),
    ("rejects-small", |data| rejects(data, SMALL)),
    ("rejects-large", |data| rejects(data, LARGE)),
    ("resume-finished-small", |data| resume(&data.lineitem_head(SMALL_ROWS)?, Earlier::Finished)),
    ("resume-finished-large", |data| resume(&data.lineitem()?, Earlier::Finished)),
    ("resume-failed-small", |data| resume(&data.lineitem_head(SMALL_ROWS)?, Earlier::FailedNearEnd)),
    ("resume-failed-large", |data| resume(&data.lineitem()?, Earlier::FailedNearEnd)),
    ("wide-small", |data| wide(data, SMALL)),
    ("wide-large", |data| wide(data, LARGE)),
    ("15gb", tenfold),
];

/// Scenarios that run only when named.
pub const OPT_IN: &[&str] = &["15gb"];

const SMALL: u64 = 5 * MB;
const LARGE: u64 = 300 * MB;
/// About as many rows of `lineitem` as fit in `SMALL`.
const SMALL_ROWS: usize = 40_000;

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

fn text(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    Ok(Scenario::of([
        Client::new(Loader, &input).target(MemoryMib(64.0)),
        Client::new(Go, &input).target(Speed(5.0)),
        Client::new(Curl, &input).target(Speed(1.25)),
    ]))
}

fn compress(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    Ok(Scenario::of([
        Client::new(Loader, &input).compressing(),
        Client::new(Go, &input).compressing().target(Speed(2.0)),
    ]))
}

fn quoted_csv(data: &Data) -> io::Result<Scenario> {
    let input = data.orders(Layout::QuotedCsv, 700 * MB)?;
    Ok(Scenario::of([
        Client::new(Loader, &input).sending(Body::Reencoded),
        Client::new(Go, &input).target(Speed(2.0)),
        Client::new(Curl, &input).target(Speed(0.5)),
    ]))
}

fn json_lines(data: &Data) -> io::Result<Scenario> {
    let input = data.orders(Layout::JsonLines, 450 * MB)?;
    let clients = [
        Client::new(Loader, &input),
        Client::new(Go, &input).target(Speed(6.0)),
        Client::new(Curl, &input).target(Speed(6.0)),
    ];
    Ok(Scenario::of(clients).against(CLUSTER))
}

fn json_array(data: &Data) -> io::Result<Scenario> {
    let array = data.orders(Layout::JsonArray, 450 * MB)?;
    let lines = data.orders(Layout::JsonLines, 450 * MB)?;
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
    let clients = [
        Client::new(Loader, &input).compressing(),
        Client::new(Go, &input).compressing(),
        Client::new(Curl, &input).target(Speed(1.7)),
    ];
    Ok(Scenario::of(clients).against(Mode { total_bytes_per_second: Some(125 * MB), ..Mode::default() }))
}

fn gzip(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem_gzip()?;
    Ok(Scenario::of([
        Client::new(Loader, &input),
        Client::new(Curl, &input).fed_by("gzip -dc").named("gzip into curl").target(Speed(1.5)),
    ]))
}

fn pipe(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem()?;
    Ok(Scenario::of([
        Client::new(Loader, &input).fed_by("cat").named("cat into streamloader"),
        Client::new(Curl, &input).fed_by("cat").named("cat into curl").target(Speed(1.0)),
    ]))
}

fn many_files(data: &Data) -> io::Result<Scenario> {
    const FILES: u64 = 20_000;
    // The Go tool opens every file at once, and needs some descriptors besides.
    let files = FILES.min(process::open_files_max()?.saturating_sub(100));
    if files < FILES {
        eprintln!("many-files: {files} files, not {FILES}, to stay under `ulimit -Hn`");
    }
    let input = data.lineitem_pieces(files)?;
    let clients = [Client::new(Loader, &input), Client::new(Go, &input).target(Speed(2.0))];
    Ok(Scenario::of(clients).against(SLOW_COMMITS))
}

fn ten_rows(data: &Data) -> io::Result<Scenario> {
    let input = data.lineitem_head(10)?;
    let clients = [Client::new(Loader, &input), Client::new(Go, &input), Client::new(Curl, &input).target(Time(2.0))];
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

fn dry_run(input: &Input) -> io::Result<Scenario> {
    Ok(Scenario::of([
        Client::new(Loader, input).flag("--dry-run").sending(Body::Nothing),
        Client::new(Loader, input).named("streamloader, loading"),
    ]))
}

fn encoded(data: &Data, layout: Layout, encoding: &str, bytes: u64) -> io::Result<Scenario> {
    let input = data.orders(layout, bytes)?;
    let utf8 = data.orders(Layout::Utf8, bytes)?;
    Ok(Scenario::of([
        Client::new(Loader, &input).flag(&format!("--encoding={encoding}")).sending(Body::Reencoded),
        Client::new(Loader, &utf8).named("streamloader, UTF-8"),
    ]))
}

fn rejects(data: &Data, bytes: u64) -> io::Result<Scenario> {
    let input = data.orders(Layout::BadRows, bytes)?;
    Ok(Scenario::of([
        Client::new(Loader, &input).with_rejects_file(),
        Client::new(Loader, &input).named("streamloader, no `--rejects`"),
    ]))
}

fn resume(input: &Input, earlier: Earlier) -> io::Result<Scenario> {
    // Left alone, a small input is one range, and cannot fail part of the way.
    let range_size = format!("--max_byte_per_task={}", input.text_bytes / 20);
    Ok(Scenario::of([
        Client::new(Loader, input).flag(&range_size).resuming(earlier),
        Client::new(Loader, input).flag(&range_size).named("streamloader, whole load"),
    ]))
}

fn wide(data: &Data, bytes: u64) -> io::Result<Scenario> {
    let input = data.wide(bytes)?;
    Ok(Scenario::of([Loader, Go, Curl].map(|tool| Client::new(tool, &input))))
}

fn tenfold(data: &Data) -> io::Result<Scenario> {
    let scratch = data.scratch()?;
    let input = data.lineitem_tenfold(&scratch)?;
    let clients = [
        Client::new(Loader, &input).target(MemoryMib(64.0)),
        // Linear, give or take a tenth.
        Client::new(Loader, &data.lineitem()?).named("streamloader, 1.5 GB").target(Time(11.0)),
        Client::new(Curl, &input),
    ];
    Ok(Scenario { _scratch: Some(scratch), ..Scenario::of(clients) })
}
