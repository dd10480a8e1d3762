//! The settings that most stories start from.

use standin::{Config, Flavour};

use crate::support::{Finished, Scene, lines, numbered_rows, sorted};

pub const COLUMNS: &str = "id INT, v STRING";
pub const ROWS: usize = 5000;
/// Cuts `a.csv` into six ranges.
pub const SMALL_RANGES: &str = "--max_byte_per_task=9K";
pub const NO_PAUSE: &str = "--auto_retry_interval=0";
/// What a server says when trying again would not help.
pub const FINAL_FAILURE: &str = "data size exceeds quota";

pub fn scene(server: impl Into<Config>) -> Scene {
    Scene::new(server, COLUMNS)
}

pub fn scenes() -> impl Iterator<Item = Scene> {
    Flavour::ALL.into_iter().map(scene)
}

/// A scene with `ROWS` numbered rows in `a.csv`.
pub fn stocked(server: impl Into<Config>) -> Scene {
    let scene = scene(server);
    scene.write("a.csv", lines(&numbered_rows(ROWS)));
    scene
}

pub fn stocked_scenes() -> impl Iterator<Item = Scene> {
    Flavour::ALL.into_iter().map(stocked)
}

/// The run succeeded, and its result and the table agree that each numbered row is there once.
#[track_caller]
pub fn assert_loaded_once(scene: &Scene, finished: Finished) -> Finished {
    let (finished, flavour, rows) = (finished.exits(0), scene.server.flavour(), scene.sorted_rows());
    assert!(rows == sorted(numbered_rows(ROWS)), "{flavour:?} holds {} rows: {finished}", rows.len());
    let result = finished.result();
    assert_eq!([&result["TotalRows"], &result["LoadedRows"], &result["FailLoadRows"]], [ROWS, ROWS, 0], "{finished}");
    finished
}

#[track_caller]
pub fn assert_no_rows(scene: &Scene) {
    assert_eq!(scene.rows(), [""; 0], "{:?}", scene.server.flavour());
}

/// The value of a header in every upload, which must all agree.
#[track_caller]
pub fn sent_header(scene: &Scene, name: &str) -> Option<String> {
    let mut values: Vec<_> =
        scene.server.uploads().iter().map(|upload| upload.header(name).map(str::to_owned)).collect();
    values.dedup();
    assert_eq!(values.len(), 1, "{name}: {values:?}");
    values.remove(0)
}
