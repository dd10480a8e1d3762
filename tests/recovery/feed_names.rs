//! A name alone neither brings a file into a feed nor keeps one out.

use std::fs;

use standin::Flavour;

use crate::kit::*;
use crate::support::Scene;

#[test]
fn another_log_is_not_taken_for_a_rotation() {
    for other in ["logs/access-8080.log", "logs/access.2.log", "logs/access-20270104.log"] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        make_old(&scene.write("logs/access.log", "1,mine\n"), 10);
        scene.write(other, "100,other\n");
        feeds(&scene, "logs/access.log", 1);
        for (name, row) in [("logs/access.log", "2,mine\n"), (other, "101,other\n")] {
            rename(&scene, name, &format!("{name}.1"));
            scene.write(name, row);
        }
        feeds(&scene, "logs/access.log", 1);
        assert_eq!(scene.rows(), ["1,mine", "2,mine"]);
    }
}

#[test]
fn a_file_that_grows_or_is_put_aside_brings_in_no_other() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let orders = scene.write("drop/orders.csv", "");
    make_old(&orders, 20);
    feeds(&scene, "drop/orders.csv", 0);
    scene.write("drop/orders_2026.csv", "9,other\n");
    scene.write("drop/orders_20270104.csv", "8,other\n");
    append(&orders, "1,a\n");
    make_old(&orders, 10);
    for _ in 0..2 {
        feed(&scene, &["drop/orders.csv"])
            .exits(1)
            .says("orders_20270104.csv: it may hold records that were written to");
    }
    let flags = ["--exclude=orders_2027*", "drop/orders.csv"];
    feed(&scene, &flags).exits(0);
    rename(&scene, "drop/orders.csv", "drop/orders.csv.done");
    feed(&scene, &flags).exits(0);
    assert_eq!(scene.rows(), ["1,a"]);
}

#[test]
fn the_backup_of_a_file_that_is_mended_before_it_loads_stays_out() {
    let bad = "id,v\n1,a\n2,b,extra\n";
    for (seen, ending, source) in [("", "~", "drop"), ("", ".bak", "drop/*.csv"), (bad, ".bad", "drop/*.csv")] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        scene.write("drop/z.csv", "0,z\n");
        feeds(&scene, source, 1);
        scene.write("drop/a.csv", seen);
        feed(&scene, &[source]).exits(if seen.is_empty() { 0 } else { 3 });
        scene.write("drop/a.csv", bad);
        rename(&scene, "drop/a.csv", &format!("drop/a.csv{ending}"));
        scene.write("drop/a.csv", bad.replace(",extra", ""));
        feeds(&scene, source, 2);
        assert_eq!(scene.rows(), ["0,z", "1,a", "2,b"]);
    }
}

#[test]
fn an_empty_log_that_is_filled_and_moved_to_an_odd_name_stops_the_feed() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let log = scene.write("logs/app.log", "");
    feeds(&scene, "logs/app.log", 0);
    append(&log, "1,a\n");
    rename(&scene, "logs/app.log", "logs/app.log.prev");
    append(&log, "2,b\n");
    feed(&scene, &["logs/app.log"]).exits(1).says("app.log.prev: it may hold records");
    feeds(&scene, "logs/app.log*", 2);
}

#[test]
fn a_delivery_that_is_named_after_another_loads_or_stops_the_feed() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    scene.write("drop/orders.csv", "id,v\n1,a\n");
    feeds(&scene, "drop", 1);
    scene.write("drop/orders-2.csv", "id,v\n1,a\n2,b\n");
    make_old(&scene.write("drop/orders-3.csv", "id,v\n"), SETTLED);
    assert!(!feeds(&scene, "drop", 2).stderr.contains("repeats"));

    let copy = scene.write("drop/orders-4.csv", "id,v\n1,a\n");
    feeds(&scene, "drop", 0).says("held back");
    make_old(&copy, SETTLED);
    feed(&scene, &["drop"]).exits(3).says("orders-4.csv: it repeats drop/orders.csv, and is named after it");
    fs::remove_file(copy).unwrap();
    feeds(&scene, "drop", 0).says("orders-4.csv has gone before");
}

#[test]
fn equal_files_both_load_where_their_names_feed_a_column() {
    let scene = Scene::new(Flavour::Doris, "(id INT, v STRING, file STRING) DUPLICATE KEY(id)");
    ["stock.csv", "stock-eu.csv"].iter().for_each(|name| make_old(&scene.write(name, "id,v\n1,a\n"), SETTLED));
    feed(&scene, &["--filename-column=file", "stock*"]).exits(0);
    assert_eq!(scene.sorted_rows(), ["1,a,stock-eu.csv", "1,a,stock.csv"]);
}

#[test]
fn a_longer_delivery_is_not_taken_for_a_removed_one_that_it_is_named_after() {
    for last in ["orders-3.csv", "orders-20270104.csv"] {
        let scene = Scene::new(Flavour::Doris, "(id INT, v STRING) UNIQUE KEY(id)");
        for (name, rows) in [("orders.csv", "1,open\n"), ("orders-2.csv", "1,closed\n"), (last, "1,open\n2,new\n")] {
            let path = scene.write(format!("drop/{name}"), format!("id,v\n{rows}"));
            feeds(&scene, "drop", rows.lines().count());
            fs::remove_file(path).unwrap();
        }
        assert_eq!(scene.sorted_rows(), ["1,open", "2,new"]);
    }
}

#[test]
fn a_delivery_that_is_compressed_out_of_the_sources_brings_in_no_later_one() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let loaded = scene.write("drop/orders-20270104.csv", "1,a\n");
    feeds(&scene, "drop/*.csv", 1);
    make_old(&scene.write("drop/orders-20270104.csv.gz", gzip("1,a\n")), 10);
    fs::remove_file(loaded).unwrap();
    feeds(&scene, "drop/*.csv", 0);
    scene.write("drop/orders-20270105.csv.gz", gzip("9,other\n"));
    feeds(&scene, "drop/*.csv", 0);
}
