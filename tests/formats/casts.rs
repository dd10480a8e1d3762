//! Values that the server would silently turn into NULL.

use crate::kit::{csv, file, scenes};

const SALES: &str = "id INT, price DOUBLE, day DATE";

#[test]
fn a_value_that_certainly_fails_stops_the_load_with_its_place_and_the_way_out() {
    let cases = [
        ("2;1,5;2024-12-31", "'1,5' does not fit column price"),
        ("2;NA;2024-12-31", "'NA' does not fit column price"),
        ("2;1.5;31/12/2024", "'31/12/2024' does not fit column day"),
        ("2;1.5;31 Dec 2024", "'31 Dec 2024' does not fit column day"),
        ("2;1.5;45657", "'45657' does not fit column day"),
        ("3000000000;1.5;2024-12-31", "column id"),
    ];
    for (record, words) in cases {
        let content = format!("id;price;day\n1;2.5;2024-01-02\n{record}\n");
        csv(content).table(SALES).stops(&["a.csv line 3", words, "--null", "strict_mode"]);
    }
    file("a.json", "{\"id\":1}\n{\"ID\":\"NA\"}\n").table(SALES).stops(&["a.json line 2", "column id"]);
    file("a.json", r#"{"id":{"0":1,"1":2}}"#).table(SALES).stops(&["a.json line 1", "column id"]);
    csv("day,id\n2024-01-02,1\n2,2024-01-02\n").table(SALES).stops(&["a.csv line 3", "column id"]);
}

#[test]
fn such_a_value_in_the_last_file_stops_the_load_before_the_first_is_sent() {
    for scene in scenes(SALES) {
        scene.write("a.csv", "1,2.5,2024-01-02\n");
        scene.write("b.csv", "2;NA;2024-01-02\n");

        scene.load(&["a.csv", "b.csv"]).exits(1).says("b.csv line 1");

        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn each_way_out_does_what_it_says() {
    let case = || csv("1,2.5,2024-01-02\n2,NA,2024-01-03\n").table(SALES);
    let (first, second) = ("1¦2.5¦2024-01-02", "2¦∅¦2024-01-03");
    case().with(&["--null=NA"]).loads(&[first, second]);
    case().with(&["-H", "strict_mode:false"]).loads(&[first, second]);
    case().with(&["-H", "strict_mode:true", "-H", "max_filter_ratio:0.5"]).loads(&[first]);
    case().with(&["-H", "strict_mode:true"]).stops(&["a.csv line 2", "'NA'"]);
    case().with(&["-H", "columns:id,note,day,price=7"]).loads(&["1¦7¦2024-01-02", "2¦7¦2024-01-03"]);
}

#[test]
fn values_that_a_server_may_read_are_not_flagged() {
    csv("+1, 1e3 ,2024/1/2\n2,,20240103\n3,\\N,\n").table(SALES).loads(&[
        "1¦1000¦2024-01-02",
        "2¦∅¦2024-01-03",
        "3¦∅¦∅",
    ]);
}
