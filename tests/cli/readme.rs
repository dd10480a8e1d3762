//! The commands in the README.

use std::path::Path;
use std::{env, iter};

use standin::Flavour;

use crate::setting::*;
use crate::support::{BINARY, run};

const README: &str = include_str!("../../README.md");

fn commands() -> impl Iterator<Item = &'static str> {
    README.split("```").filter_map(|block| block.strip_prefix("sh\n")).flat_map(str::lines)
}

#[test]
fn its_loads_run_as_written() {
    let inherited = env::var_os("PATH").unwrap();
    let path =
        env::join_paths(iter::once(Path::new(BINARY).parent().unwrap().into()).chain(env::split_paths(&inherited)));
    let script = commands().filter(|line| !line.starts_with("make ")).collect::<Vec<_>>().join("\n");
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        for statement in streamloader::split_statements(include_str!("../../fixtures/orders.sql")) {
            scene.server.sql(statement);
        }
        scene.write("fixtures/orders.csv", include_str!("../../fixtures/orders.csv"));
        let script = script.replace("http://fe:8030", &scene.server.url());

        run(scene.command_of("sh").args(["-ec", &script]).env("PATH", path.as_ref().unwrap())).exits(0);

        let rows = scene.server.rows("shop.orders");
        assert_eq!(rows.len(), 4 * 5, "four loads of five records");
        assert_eq!(rows.iter().filter(|row| row.starts_with("3,Zoë Martin,10\" pan,")).count(), 4);
    }
}

#[test]
fn its_make_targets_exist() {
    let targets: Vec<&str> = commands().filter_map(|line| line.strip_prefix("make ")?.split(' ').next()).collect();
    assert_eq!(targets, ["demo", "test", "static"]);
    for target in targets {
        assert!(include_str!("../../Makefile").contains(&format!("\n{target}:")), "{target}");
    }
}
