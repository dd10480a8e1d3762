//! The stand-in as a program, for demonstrations and manual tests.

use crate::{Config, Flavour, StandIn};
use std::convert::Infallible;

const USAGE: &str = "usage: standin [--flavour doris|doris-2023|doris-cloud|starrocks] [--port N] [--sql STATEMENT]...";

/// Starts a cluster as `arguments` (without the program's name) describe, prints `frontend=URL`
/// and `backend=URL`, and serves until the process is killed.
pub fn run_standalone(arguments: impl IntoIterator<Item = String>) -> Result<Infallible, String> {
    let (mut config, mut port, mut statements) = (Config::new(Flavour::Doris), 0, Vec::new());
    let mut arguments = arguments.into_iter();
    while let Some(flag) = arguments.next() {
        let value = arguments.next().ok_or(USAGE)?;
        match (flag.as_str(), value.as_str()) {
            ("--flavour", "doris") => config = Flavour::Doris.into(),
            ("--flavour", "doris-cloud") => config = Config::cloud_doris(),
            ("--flavour", "doris-2023") => config = Flavour::Doris2023.into(),
            ("--flavour", "starrocks") => config = Flavour::StarRocks.into(),
            ("--port", _) => port = value.parse().map_err(|_| USAGE)?,
            ("--sql", _) => statements.push(value),
            _ => return Err(USAGE.to_owned()),
        }
    }
    let config = Config { port, keep_bodies: false, ..config };
    let server = StandIn::try_start(config).map_err(|error| format!("cannot listen: {error}"))?;
    for statement in statements {
        server.try_sql(&statement).map_err(|error| format!("{error}, in: {statement}"))?;
    }
    println!("frontend={}\nbackend={}", server.url(), server.backend_url());
    loop {
        std::thread::park();
    }
}
