//! Times the loader beside `curl` and the Go `doris-streamloader`, and prints a Markdown table.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `LOADER` | The binary under test. Without it, only the other clients run. |
//! | `PEER` | The Go tool's binary, if it is to be compared. |
//! | `BENCH_DATA` | Where inputs are generated and kept; `target/bench-data` by default. |
//! | `RUNS` | Runs of each client; 5 by default. |
//! | `SHRINK` | Divides the sizes of the inputs, to see quickly that every scenario runs. |
//!
//! An argument selects the scenario of that name, or a family: `json` is `json-lines` and
//! `json-array`. `--list` prints the names. A failed run makes the exit code 1; a missed target
//! does not, since timings depend on the machine.

mod client;
mod data;
mod duckdb;
#[cfg(target_os = "linux")]
mod feeds;
mod library;
mod process;
mod receiver;
mod records;
mod runner;
mod scenarios;
mod schema;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use client::Programs;
use data::Data;
use table::Row;

#[cfg(not(target_os = "linux"))]
mod feeds {
    pub const ALL: &[(&str, fn(&crate::Data, &std::path::Path, usize) -> std::io::Result<Vec<crate::Row>>)] = &[];
}

fn main() -> ExitCode {
    let result = match process::serve_as_launcher() {
        Some(result) => result.map(|()| ExitCode::SUCCESS),
        None => run(),
    };
    result.unwrap_or_else(|error| {
        eprintln!("bench: {error}");
        ExitCode::FAILURE
    })
}

fn run() -> io::Result<ExitCode> {
    let mut wanted: Vec<String> = env::args().skip(1).collect();
    // `cargo bench` always passes this.
    wanted.retain(|argument| argument != "--bench");

    let command_names = scenarios::ALL.iter().map(|(name, _)| *name);
    let library_names = library::ALL.iter().map(|(name, _)| *name);
    let names: Vec<&str> = command_names.chain(feeds::ALL.iter().map(|(name, _)| *name)).chain(library_names).collect();
    if wanted.iter().any(|argument| argument == "--list") {
        println!("{}", names.join("\n"));
        return Ok(ExitCode::SUCCESS);
    }
    for argument in &wanted {
        if !names.iter().any(|name| selects(argument, name)) {
            let message = format!("no scenario is called {argument}; --list prints the names");
            return Err(io::Error::other(message));
        }
    }
    let is_wanted = |name: &str| match scenarios::OPT_IN.contains(&name) {
        true => wanted.iter().any(|argument| argument == name),
        false => wanted.is_empty() || wanted.iter().any(|argument| selects(argument, name)),
    };

    let runs = number_from("RUNS", 5)?;
    let programs = Programs { loader: path_from("LOADER"), peer: path_from("PEER") };
    let data =
        Data::open(path_from("BENCH_DATA").unwrap_or("target/bench-data".into()), number_from("SHRINK", 1)? as u64)?;

    let mut failed = false;
    let mut report = |name: &str, rows: io::Result<Vec<Row>>| {
        let rows =
            rows.unwrap_or_else(|error| vec![Row { outcome: Err(error.to_string()), ..Row::of("", Vec::new()) }]);
        failed |= rows.iter().any(|row| row.outcome.is_err());
        table::print_rows(name, &rows);
    };
    table::print_heading(runs);
    for (name, build) in scenarios::ALL.iter().filter(|(name, _)| is_wanted(name)) {
        report(name, build(&data).and_then(|scenario| runner::run(&scenario, &programs, &data, runs)));
    }
    for (name, run) in feeds::ALL.iter().filter(|(name, _)| is_wanted(name)) {
        report(name, programs.loader.as_ref().map_or(Ok(Vec::new()), |loader| run(&data, loader, runs)));
    }
    for (name, run) in library::ALL.iter().filter(|(name, _)| is_wanted(name)) {
        report(name, run(&data, runs));
    }
    Ok(ExitCode::from(u8::from(failed)))
}

fn selects(argument: &str, name: &str) -> bool {
    name.strip_prefix(argument).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// An empty variable counts as unset, since that is how `make` passes one on.
fn path_from(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn number_from(variable: &str, default: usize) -> io::Result<usize> {
    match env::var(variable).unwrap_or_default().as_str() {
        "" => Ok(default),
        text => match text.parse() {
            Ok(number @ 1..) => Ok(number),
            _ => Err(io::Error::other(format!("{variable} must be a whole number above 0"))),
        },
    }
}
