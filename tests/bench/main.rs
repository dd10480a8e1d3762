//! Times the loader beside `curl` and the Go `doris-streamloader`, and prints a Markdown table.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `LOADER` | The binary under test. Without it, only the other clients run. |
//! | `PEER` | The Go tool's binary, if it is to be compared. |
//! | `BENCH_DATA` | Where inputs are generated and kept; `target/bench-data` by default. |
//! | `RUNS` | Runs of each client; 5 by default. |
//!
//! An argument selects the scenario of that name, or a family: `json` is `json-lines` and
//! `json-array`. `--list` prints the names. A failed run makes the exit code 1; a missed target
//! does not, since timings depend on the machine.

mod client;
mod data;
mod library;
mod process;
mod receiver;
mod runner;
mod scenarios;
mod schema;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use client::Programs;
use data::Data;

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
    let names: Vec<&str> = command_names.chain(library_names).collect();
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
    let is_wanted = |name: &str| match wanted.as_slice() {
        [] => !scenarios::OPT_IN.contains(&name),
        arguments => arguments.iter().any(|argument| selects(argument, name)),
    };

    let runs = runs()?;
    let programs = Programs { loader: path_from("LOADER"), peer: path_from("PEER") };
    let data = Data::open(path_from("BENCH_DATA").unwrap_or("target/bench-data".into()))?;

    let mut failed = false;
    let mut report = |name: &str, rows: Vec<table::Row>| {
        failed |= rows.iter().any(|row| row.outcome.is_err());
        table::print_rows(name, &rows);
    };
    table::print_heading(runs);
    for (name, build) in scenarios::ALL.iter().filter(|(name, _)| is_wanted(name)) {
        report(name, runner::run(&build(&data)?, &programs, &data, runs)?);
    }
    for (name, run) in library::ALL.iter().filter(|(name, _)| is_wanted(name)) {
        report(name, run(&data, runs)?);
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

fn runs() -> io::Result<usize> {
    match env::var("RUNS").unwrap_or_default().as_str() {
        "" => Ok(5),
        text => match text.parse() {
            Ok(runs @ 1..) => Ok(runs),
            _ => Err(io::Error::other("RUNS must be a whole number above 0")),
        },
    }
}
