//! `streamloader schema`.

use standin::{Config, Flavour};

use crate::kit::*;
use crate::support::run;

const CONTENT: &str = "id,名称,at\n1,茶,2026-01-05 10:00:00.500000\n";

#[test]
fn it_needs_no_server_and_what_it_prints_runs() {
    on_each_empty(|scene| {
        scene.write("orders 2026.csv", CONTENT);
        let product = if scene.server.flavour().is_doris() { &[][..] } else { &["--server", "starrocks"] };
        let printed =
            run(scene.bare(&["schema", "orders 2026.csv"]).args(product)).exits(0).says("with one backend").text();
        assert!(scene.server.requests().is_empty());

        scene.server.sql("CREATE DATABASE d");
        scene.load(&["sql", &printed]).exits(0);
        scene.load(&["--table", "orders_2026", "orders 2026.csv"]).exits(0);
        assert_eq!(scene.server.rows("d.orders_2026"), ["1,茶,2026-01-05 10:00:00.500000"]);
    });
}

#[test]
fn with_a_cluster_it_prints_what_create_table_runs() {
    for flavour in Flavour::ALL {
        let scene = empty(Config { backends: 2, ..Config::new(flavour) });
        scene.write("a.csv", "v,id\nx,1\n");
        let printed = scene.load(&["schema", "--key", "id", "a.csv"]).exits(0).text();
        assert_no_ddl(&scene);
        scene.load(&["--create-table", "--key", "id", "a.csv"]).exits(0);
        assert_eq!(printed, format!("{};\n", created(&scene)));
    }
}

#[test]
fn it_reads_a_pipe_and_fails_on_what_it_cannot_read() {
    let scene = empty(Flavour::Doris);
    assert!(scene.load_stdin(&["schema", "-"], "{\"id\":1}\n").exits(0).text().contains("`id` BIGINT"));
    run(&mut scene.bare(&["schema"])).exits(2);
    assert!(run(&mut scene.bare(&["schema", "missing.csv"])).exits(1).says("missing.csv").stdout.is_empty());
}
