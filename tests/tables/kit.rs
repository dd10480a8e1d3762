//! What these tests share.

use standin::{Config, Flavour, StandIn};

use crate::support::{Finished, Scene, TABLE};

pub const QUICK_RETRIES: [&str; 2] = ["--auto-retry-interval", "0"];
pub const RANGES: &str = "(id INT, v VARCHAR(20)) PARTITION BY RANGE(id) \
    (PARTITION low VALUES LESS THAN (10), PARTITION mid VALUES LESS THAN (20), PARTITION high VALUES LESS THAN (1000))";

/// A cluster with no database.
pub fn empty(config: impl Into<Config>) -> Scene {
    let scene = Scene::new(config, "id INT");
    scene.server.sql("DROP DATABASE d");
    scene
}

pub fn on_each_empty(test: impl Fn(&Scene)) {
    Flavour::ALL.into_iter().for_each(|flavour| test(&empty(flavour)));
}

/// `d.t` with these rows, written as for `INSERT`.
pub fn holding(config: impl Into<Config>, definition: &str, rows: &str) -> Scene {
    let scene = Scene::new(config, definition);
    scene.server.sql(&format!("INSERT INTO d.t {rows}"));
    scene
}

pub fn create(scene: &Scene, file: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Finished {
    scene.write(file, content);
    scene.load(&[&["--create-table", file], flags].concat())
}

pub fn tables(server: &StandIn) -> Vec<String> {
    server.try_sql("SHOW TABLES FROM d").unwrap_or_default().into_iter().filter_map(|mut row| row.remove(0)).collect()
}

pub fn column_names(scene: &Scene) -> Vec<String> {
    scene.server.sql(&format!("DESC {TABLE}")).into_iter().filter_map(|mut row| row.remove(0)).collect()
}

pub fn statements_starting(server: &StandIn, start: &str) -> Vec<String> {
    server.statements().into_iter().filter(|statement| statement.starts_with(start)).collect()
}

/// The last statement that a client sent to create a table.
pub fn created(scene: &Scene) -> String {
    statements_starting(&scene.server, "CREATE TABLE").pop().expect("no table was created")
}

#[track_caller]
pub fn assert_no_ddl(scene: &Scene) {
    assert_eq!(statements_starting(&scene.server, "CREATE"), [""; 0]);
}

/// A value as it was stored, without the zeros that its column's scale adds.
pub fn trimmed(value: &str) -> &str {
    if value.contains('.') { value.trim_end_matches('0').trim_end_matches('.') } else { value }
}
