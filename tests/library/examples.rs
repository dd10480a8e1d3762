//! The example programs and the walk in the manual do what they say.

#![allow(dead_code, reason = "each example has a `main`")]

#[path = "../examples/json_rows.rs"]
mod json_rows;
#[path = "../examples/many_threads.rs"]
mod many_threads;
#[path = "../examples/one_batch.rs"]
mod one_batch;

use std::path::Path;
use std::{env, iter};

use standin::{Flavour, StandIn};

use crate::setup::{assert_says, scene};
use crate::support::{BINARY, run, sorted};

#[test]
fn each_example_loads_its_rows() {
    type Example = fn(&str);
    let item = |id: u32| if id % 2 == 1 { "tea" } else { r"\N" };
    let cases: [(Example, Vec<String>); 3] = [
        (|url| one_batch::run(url).unwrap(), vec!["1,tea".into(), "2,rice".into()]),
        (|url| many_threads::run(url).unwrap(), (0..400).map(|id| format!("{id},tea")).collect()),
        (|url| json_rows::run(url).unwrap(), (1..=1000).map(|id| format!("{id},{}", item(id))).collect()),
    ];
    for flavour in Flavour::ALL {
        for (example, rows) in &cases {
            let server = StandIn::start(flavour);
            server.create_table("shop.orders", "id INT, item STRING");

            example(&server.url());

            assert_eq!(server.sorted_rows("shop.orders"), sorted(rows.clone()));
        }
    }
}

#[cfg(unix)]
#[test]
fn the_walk_in_the_manual_leads_from_an_empty_cluster_to_loaded_rows() {
    let page = include_str!("../../docs/sql.md");
    let walk = page.split("\n## ").find(|section| section.starts_with("From an empty cluster")).unwrap();
    let blocks =
        |language: &str| -> String { walk.split("```").filter_map(|block| block.strip_prefix(language)).collect() };
    let inherited = env::var_os("PATH").unwrap();
    let path =
        env::join_paths(iter::once(Path::new(BINARY).parent().unwrap().into()).chain(env::split_paths(&inherited)));
    let scene = scene(Flavour::Doris);
    let script = blocks("sh\n").replace("http://fe:8030", &scene.server.url());

    let finished = run(scene.command_of("sh").args(["-ec", &script]).env("PATH", path.unwrap())).exits(0);

    assert_eq!(scene.server.sorted_rows("shop.sales"), ["2026-01-05,rice,2", "2026-01-05,tea,7", "2026-02-01,tea,1"]);
    assert!(!blocks("json\n").is_empty());
    assert_says(finished.text(), &blocks("json\n"));
}
