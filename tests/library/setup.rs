//! Clients and commands aimed at a scene.

use std::time::Duration;

use serde_json::Value;
use standin::Flavour;
use streamloader::{Client, Config, Format};

use crate::support::{Finished, Scene, run};

pub const BOTH: [Flavour; 2] = [Flavour::Doris, Flavour::StarRocks];

pub fn scene(server: impl Into<standin::Config>) -> Scene {
    Scene::new(server, "id INT, v STRING")
}

/// A client of comma-separated text that retries without a pause.
pub fn client_with(scene: &Scene, change: impl FnOnce(&mut Config)) -> Client {
    let mut config = Config::new([scene.server.url()], "d", "t");
    config.format = Format::csv(",");
    config.retry.interval = Duration::ZERO;
    config.retry.give_up_after = Duration::from_secs(20);
    change(&mut config);
    Client::new(config).unwrap()
}

pub fn client(scene: &Scene) -> Client {
    client_with(scene, |_| {})
}

/// Cuts the input into ranges of about 4 kB, and sends them one by one.
pub fn in_small_steps(config: &mut Config) {
    (config.range_bytes_max, config.workers) = (4096, 1);
}

/// The binary with a database and no table.
pub fn command(scene: &Scene, arguments: &[&str]) -> Finished {
    run(&mut scene.bare(&[arguments, &["--url", &scene.server.url(), "--db", "d"]].concat()))
}

pub fn json_lines(finished: &Finished) -> Vec<Value> {
    finished.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_says(message: impl ToString, words: &str) {
    let message = message.to_string();
    assert!(message.contains(words), "expected {words:?} in: {message}");
}
