//! Scenarios that call the library.
//!
//! Each run is a fresh copy of this program, told by a variable which calls to make, so that its
//! CPU time and memory leave out the receiver's.

use std::error::Error;
use std::ffi::OsString;
use std::fs::{self, File};
use std::{env, io, thread};

use memmap2::Mmap;
use serde::Serialize;
use streamloader::{Client, Config, Format};

use crate::data::Data;
use crate::receiver::{Counts, Mode, Receiver};
use crate::table::{Row, Sample};
use crate::{process, schema};

type Run = fn(&Data, usize) -> io::Result<Vec<Row>>;
type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// Each scenario's name, and the function that runs it a given number of times.
pub const ALL: &[(&str, Run)] =
    &[("library-small", small), ("library-threads", threads), ("library-large", large), ("library-rows", rows)];

const CASE_VARIABLE: &str = "BENCH_LIBRARY_CASE";
const URL_VARIABLE: &str = "BENCH_LIBRARY_URL";

/// A thousand, so that the seconds in the table are also the milliseconds of one load.
const SMALL_LOADS: u64 = 1000;
const THREADS: u64 = 8;
const ROWS: u64 = 3_000_000;

/// A row's name, and the calls that it times.
type Case<'a> = (&'static str, &'a dyn Fn(&str) -> Outcome);

fn client(url: &str, table: &str) -> Outcome<Client> {
    let mut config = Config::new([url], schema::DATABASE, table);
    config.format = Format::csv("|");
    Ok(Client::new(config)?)
}

fn load_again_and_again(client: &Client, batch: &[u8]) -> Outcome {
    Ok((0..SMALL_LOADS).try_for_each(|_| client.load_bytes(batch).map(drop))?)
}

fn small(data: &Data, runs: usize) -> io::Result<Vec<Row>> {
    let input = data.lineitem_head(10)?;
    let batch = fs::read(&input.path)?;
    let kept = |url: &str| load_again_and_again(&client(url, input.table)?, &batch);
    let fresh =
        |url: &str| (0..SMALL_LOADS).try_for_each(|_| Ok(client(url, input.table)?.load_bytes(&batch).map(drop)?));
    let cases: [Case<'_>; 2] = [("1,000 loads of 10 rows, one client", &kept), ("a new client for each", &fresh)];
    compare("library-small", &cases, SMALL_LOADS * input.text_bytes, runs)
}

fn threads(data: &Data, runs: usize) -> io::Result<Vec<Row>> {
    let input = data.lineitem_head(10)?;
    let batch = fs::read(&input.path)?;
    let shared = |url: &str| {
        let client = client(url, input.table)?;
        thread::scope(|scope| {
            let threads: Vec<_> = (0..THREADS).map(|_| scope.spawn(|| load_again_and_again(&client, &batch))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("a load panicked"))
        })
    };
    let bytes = THREADS * SMALL_LOADS * input.text_bytes;
    compare("library-threads", &[("8 threads of 1,000 loads, one client", &shared)], bytes, runs)
}

fn large(data: &Data, runs: usize) -> io::Result<Vec<Row>> {
    let input = data.lineitem()?;
    if env::var_os(CASE_VARIABLE).is_none() {
        input.cache()?;
    }
    let paths = |url: &str| Ok(client(url, input.table)?.load_paths([&input.path]).map(drop)?);
    let reader = |url: &str| Ok(client(url, input.table)?.load_reader(File::open(&input.path)?).map(drop)?);
    let bytes = |url: &str| {
        // SAFETY: nothing writes to an input once it has been generated.
        let map = unsafe { Mmap::map(&File::open(&input.path)?)? };
        Ok(client(url, input.table)?.load_bytes(&map).map(drop)?)
    };
    let cases: [Case<'_>; 3] =
        [("load_paths", &paths), ("load_bytes (RSS counts the caller's bytes)", &bytes), ("load_reader", &reader)];
    compare("library-large", &cases, input.text_bytes, runs)
}

#[derive(Serialize)]
struct Order {
    id: u64,
    customer: &'static str,
    address: &'static str,
    amount: f64,
    placed: &'static str,
    note: Option<&'static str>,
}

fn order(id: u64) -> Order {
    let (amount, note) = ((id % 100_000) as f64 / 100.0, id.is_multiple_of(3).then_some("ring \"twice\""));
    Order { id, customer: "North Tea Traders", address: "12 Harbour Road, Unit 7", amount, placed: "2026-03-14", note }
}

fn rows(data: &Data, runs: usize) -> io::Result<Vec<Row>> {
    let count = data.scaled(ROWS);
    let rows = |url: &str| Ok(client(url, schema::ORDERS)?.load_rows((0..count).map(order)).map(drop)?);
    let shortest_row = serde_json::to_vec(&order(1))?.len() as u64;
    compare("library-rows", &[("load_rows, 3 million structs", &rows)], count * shortest_row, runs)
}

/// Runs the cases in turn, each of which has to commit about `bytes` or more.
fn compare(scenario: &str, cases: &[Case<'_>], bytes: u64, runs: usize) -> io::Result<Vec<Row>> {
    if let (Ok(wanted), Ok(url)) = (env::var(CASE_VARIABLE), env::var(URL_VARIABLE)) {
        let (_, calls) = cases.iter().find(|(name, _)| *name == wanted).expect("named by this program");
        return calls(&url).map(|()| Vec::new()).map_err(io::Error::other);
    }
    let row = |&(client, _): &Case<'_>| Row { is_subject: client == cases[0].0, ..Row::of(client, Vec::new()) };
    let mut rows: Vec<Row> = cases.iter().map(row).collect();
    for _ in 0..runs {
        for row in &mut rows {
            let Ok(samples) = &mut row.outcome else { continue };
            match run_once(scenario, row.client, bytes) {
                Ok(sample) => samples.push(sample),
                Err(error) => row.outcome = Err(error.to_string()),
            }
        }
    }
    Ok(rows)
}

fn run_once(scenario: &str, case: &str, bytes: u64) -> io::Result<Sample> {
    let receiver = Receiver::start(Mode::default())?;
    let (case, url) = (format!("{CASE_VARIABLE}={case}"), format!("{URL_VARIABLE}={}", receiver.frontend_url()));
    let command: [OsString; 5] = ["env".into(), case.into(), url.into(), env::current_exe()?.into(), scenario.into()];
    let finished = process::measure(&command)?;
    let counts = receiver.counts();
    // A separator that ends each row may be left out.
    if !finished.status.success() || counts.committed_bytes < bytes / 100 * 98 {
        let (status, committed, said) = (finished.status, counts.committed_bytes, finished.stderr);
        return Err(io::Error::other(format!("{status}, with {committed} of {bytes} bytes committed: {said}")));
    }
    Ok(Sample::between(finished.usage, Counts::default(), counts))
}
