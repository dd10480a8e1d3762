//! The stand-in as a program, for demonstrations and manual tests.

use crate::{Config, Flavour, StandIn, Version};
use std::convert::Infallible;

const USAGE: &str = "usage: standin [--flavour doris|doris-2023|doris-cloud|starrocks] [--version X.Y.Z] \
    [--port N] [--mysql-port N] [--sql STATEMENT]...";

/// Starts a cluster as `arguments` (without the program's name) describe, prints `frontend=URL`,
/// `backend=URL` and `mysql=URL`, and serves until the process is killed.
pub fn run_standalone(arguments: impl IntoIterator<Item = String>) -> Result<Infallible, String> {
    let (mut config, mut port, mut mysql_port, mut statements) = (Config::new(Flavour::Doris), 0, 0, Vec::new());
    let (mut arguments, mut version) = (arguments.into_iter(), None);
    while let Some(flag) = arguments.next() {
        let value = arguments.next().ok_or(USAGE)?;
        match (flag.as_str(), value.as_str()) {
            ("--flavour", "doris") => config = Flavour::Doris.into(),
            ("--flavour", "doris-cloud") => config = Config::cloud_doris(),
            ("--flavour", "doris-2023") => config = Flavour::Doris2023.into(),
            ("--flavour", "starrocks") => config = Flavour::StarRocks.into(),
            ("--version", _) => version = Some(parse_version(&value).ok_or(USAGE)?),
            ("--port", _) => port = value.parse().map_err(|_| USAGE)?,
            ("--mysql-port", _) => mysql_port = value.parse().map_err(|_| USAGE)?,
            ("--sql", _) => statements.push(value),
            _ => return Err(USAGE.to_owned()),
        }
    }
    if let Some(version) = version {
        let release = if config.flavour.is_doris() { Config::doris(version) } else { Config::starrocks(version) };
        config = Config { cloud: config.cloud, ..release };
    }
    let config = Config { port, mysql_port, keep_bodies: false, ..config };
    let server = StandIn::try_start(config).map_err(|error| format!("cannot listen: {error}"))?;
    for statement in statements {
        server.try_sql(&statement).map_err(|error| format!("{error}, in: {statement}"))?;
    }
    println!("frontend={}\nbackend={}\nmysql={}", server.url(), server.backend_url(), server.mysql_url());
    loop {
        std::thread::park();
    }
}

fn parse_version(text: &str) -> Option<Version> {
    let [major, minor, patch] = text.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?[..] else {
        return None;
    };
    Some((major, minor, patch))
}
