//! How fields and keys find their columns, and what becomes of the columns that nothing feeds.

use standin::{Fault, Flavour};

use crate::kit::{KEYED, PAIRS, csv, file, keyed_scenes, pairs, scenes, stored};
use crate::support::Scene;

#[test]
fn names_match_whatever_their_case_and_inner_punctuation() {
    let table = "id INT, first_name STRING";
    csv("First Name,ID\ntea,1\n").table(table).loads_saying(&["1¦tea"], "'First Name' -> first_name");
    file("a.json", r#"{"firstName":"tea","ID":1,"_id":2}"#)
        .table(table)
        .loads_saying(&["1¦tea"], "leaving out the key '_id'");
}

#[test]
fn a_field_without_a_column_is_left_out_and_listed() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", ",id,v,note\n0,1,v1,x\n");

        let warnings = scene.load(&["a.csv"]).exits(0).result()["Warnings"].to_string();

        assert!(warnings.contains("the unnamed field, 'note'"), "{warnings}");
        assert_eq!(stored(&scene), pairs([1]));
    }
    csv("v,w\nx,y\n").table("v STRING").with(&["--header-row"]).loads(&["x"]);
    csv("v,w\nx,y\n").table("v STRING").stops(&["--header-row"]);
}

#[test]
fn a_field_that_may_be_a_renamed_column_stops_until_it_is_mapped() {
    csv("title,id\nv1,1\n").stops(&["--column", "--header-row"]);
    csv("title,id\nv1,1\n").with(&["--column=v=title"]).loads(&pairs([1]));
    csv("v,title,id\nx,v1,1\n").with(&["--column=v=title"]).loads(&pairs([1]));
    csv("title,id\nv1,1\n").with(&["--column=v=titel"]).stops(&["no field 'titel'"]);
    let nested = r#"{"id":1,"v":"x","user":{"tags":["v1"]}}"#;
    file("a.json", nested).with(&["--column=v=user.tags[0]"]).loads(&pairs([1]));
}

#[test]
fn jsonpaths_and_json_root_have_their_values_checked() {
    let flags = ["-H", r#"jsonpaths:["$.k","$.o.v"]"#, "-H", "json_root:$.rows"];
    file("a.json", r#"{"rows":[{"k":1.0,"o":{"v":"v1"}},{"k":2,"o":{"v":"v2"}}],"n":2}"#)
        .with(&flags)
        .loads(&pairs(1..=2));
    file("a.json", r#"{"rows":[{"k":1.5}]}"#).with(&flags).stops(&["'1.5'", "column id"]);
    file("a.json", r#"{"rows":[{"k":1}]}"#).with(&flags).loads_saying(&["1¦∅"], "jsonpaths selects nothing for 'v'");
    let deep = format!(r#"{{"deep":{}{},"rows":[{{"ID":1,"v":"v1"}}]}}"#, "[".repeat(200), "]".repeat(200));
    file("a.json", deep).with(&flags[2..]).loads(&pairs([1]));
}

#[test]
fn the_array_under_json_root_is_cut_like_any_other() {
    let rows = |ids: std::ops::Range<usize>| {
        ids.map(|id| format!(r#"{{"id":{id},"v":"v{id}"}}"#)).collect::<Vec<_>>().join(",\n")
    };
    let document = |ids| format!(r#"{{"before":[{{"id":0}}],"a":{{"rows":[{}],"after":[{{"id":0}}]}}}}"#, rows(ids));
    for scene in scenes(PAIRS) {
        scene.write("a.json", document(1..20_000) + &document(20_000..20_010));

        let result = scene.load(&["-H", "json_root:$.a.rows", "--max_byte_per_task=64K", "a.json"]).exits(0).result();

        assert!(result["Ranges"].as_u64() > Some(5));
        assert_eq!(stored(&scene), pairs(1..20_010));
    }
}

#[test]
fn a_missing_key_gives_the_default_on_both_servers() {
    let table = "id INT, n INT DEFAULT \"5\", at DATETIME DEFAULT CURRENT_TIMESTAMP";
    file("a.json", "{\"id\":1}\n{\"id\":2,\"n\":null}\n")
        .table(table)
        .loads(&["1¦5¦2026-01-01 00:00:00", "2¦∅¦2026-01-01 00:00:00"]);
    let scene = Scene::new(Flavour::StarRocks, table);
    scene.write("late.json", "{\"id\":1}\n".repeat(40_000) + "{\"id\":2,\"at\":\"2020-01-01\"}\n");
    scene.load(&["late.json"]).exits(1).says("line 40001").says("left to the server");
}

#[test]
fn what_the_server_makes_may_be_in_the_file_or_not() {
    let table = "k INT, id BIGINT NOT NULL AUTO_INCREMENT, v STRING";
    file("a.json", r#"{"k":1,"id":7,"v":"a"}"#).table(table).loads(&["1¦7¦a"]);
    for (name, content) in [("a.json", r#"{"k":1,"v":"a"}"#), ("a.csv", "1,a\n"), ("a.csv", "v,k\na,1\n")] {
        file(name, content).table(table).loads(&["1¦1¦a"]);
    }
    csv("1,7,a\n").table(table).loads(&["1¦7¦a"]);
    for content in ["1\n", "1,9\n", "id,g\n1,9\n"] {
        csv(content).table("id INT, g INT AS (id + 1)").loads(&["1¦2"]);
    }
}

#[test]
fn names_with_a_dot_get_their_values_in_any_order() {
    let table = "id INT, `Sepal.Length` DOUBLE";
    for content in ["Sepal.Length,id\n5.1,1\n", "1,5.1\n", "1|5.1|\n", r#"{"id":1,"Sepal.Length":5.1}"#] {
        file("a.txt", content).table(table).loads(&["1¦5.1"]);
    }
}

#[test]
fn folders_and_the_files_name_feed_columns_within_one_request() {
    for scene in scenes("id INT, dt DATE, city STRING, source STRING") {
        scene.write("lake/dt=2026-01-01/city=S%C3%A3o%2C Paulo/p.csv", "1\n2\n");
        scene.write("lake/dt=__HIVE_DEFAULT_PARTITION__/city=x/p.csv", "3\n");

        scene.load(&["--filename-column=source", "lake"]).exits(0);

        let first = "2026-01-01¦São, Paulo¦lake/dt=2026-01-01/city=S%C3%A3o%2C Paulo/p.csv";
        let last = "3¦∅¦x¦lake/dt=__HIVE_DEFAULT_PARTITION__/city=x/p.csv".to_owned();
        assert_eq!(
            (stored(&scene), scene.server.commits().len()),
            (vec![format!("1¦{first}"), format!("2¦{first}"), last], 1)
        );
    }
    let table = "id INT, dt DATE";
    file("dt=2026-01-01/p.json", r#"{"id":1}"#).table(table).loads(&["1¦2026-01-01"]);
    file("dt=2026-01-01/p.csv", "id,dt\n1,2020-02-02\n").table(table).loads(&["1¦2020-02-02"]);
    file("dt=soon/p.csv", "id\n1\n").table(table).stops(&["'soon'", "column dt"]);
}

#[test]
fn no_stored_value_is_wiped_by_accident() {
    for (name, content) in
        [("a.json", "{\"id\":1,\"a\":\"new\"}\n{\"id\":3,\"a\":\"a3\"}\n"), ("a.csv", "id,a\n1,new\n3,a3\n")]
    {
        for scene in keyed_scenes() {
            scene.write(name, content);

            scene.load(&[name]).exits(1).says("partial_columns:true");
            scene.load(&["-H", "partial_columns:true", name]).exits(0);
            assert_eq!(stored(&scene), ["1¦new¦b1", "2¦a2¦b2", "3¦a3¦∅"]);

            scene.load(&["-H", "partial_columns:false", name]).exits(0);
            assert_eq!(stored(&scene)[0], "1¦new¦∅");
        }
    }
    for second in [r#"{"id":2}"#, r#"{"id":2,"a":"x","b":"y"}"#] {
        let content = format!("{{\"id\":1,\"a\":\"new\"}}\n{second}\n");
        file("a.json", content).table(KEYED).with(&["-H", "partial_columns:true"]).stops(&["line 2", "same keys"]);
    }
}

#[test]
fn a_passing_error_on_the_schema_call_does_not_change_the_reading() {
    for scene in scenes("id STRING, v STRING") {
        scene.server.inject(Fault::schema_call_fails());
        scene.write("a.tsv", "v\tid\nv1\t1\n");

        scene.load(&["a.tsv"]).exits(0);

        assert_eq!(stored(&scene), pairs([1]));
    }
}

#[test]
fn a_trailing_separator_does_not_take_the_place_of_a_folder() {
    const LAST: &str = "id INT, v STRING, dt DATE";
    let case = |content, table| file("dt=2026-01-01/a.tbl", content).table(table);

    case("1|x|\n2|y|\n", LAST).loads(&["1¦x¦2026-01-01", "2¦y¦2026-01-01"]);
    case("1|x|\n2|y|2020-02-02\n", LAST).loads(&["1¦x¦∅", "2¦y¦2020-02-02"]);
    case("1|x|\n", "id INT, dt DATE, v STRING").loads(&["1¦2026-01-01¦x"]);
    case("1|2026-01-01|\n", "id INT, dt DATE, v STRING").loads(&["1¦2026-01-01¦"]);
    case("1|x|\n", "id INT, dt STRING, v STRING").stops(&["line 1", "-H columns:"]);
    case("\\N|2026-01-01|\n", "id INT, dt DATE, v STRING").loads(&["∅¦2026-01-01¦"]);
    case("one|2026-01-01|\n", "id INT, dt DATE, v STRING").stops(&["line 1", "'one'"]);
}

#[test]
fn a_key_that_is_repeated_along_a_path_is_bad() {
    for repeated in [r#""u":{"c":"a","c":"b"}"#, r#""u":{"c":"a"},"u":{}"#, r#""u":{},"u":{"c":"a"}"#] {
        for flags in [&["--column", "v=u.c"], &["-H", r#"jsonpaths:["$.id","$.u.c"]"#]] {
            file("a.json", format!(r#"{{"id":1,{repeated}}}"#)).with(flags).stops(&["a key is repeated"]);
        }
    }
    file("a.json", r#"{"id":1,"u":{"x":1,"c":"a","x":2}}"#).with(&["--column=v=u.c"]).loads(&["1¦a"]);
    for count in [1, 2] {
        let content = "{\"data\":[{\"id\":1}],\"data\":[{\"id\":2}]}\n".repeat(count);
        file("a.json", content).with(&["-H", "json_root:$.data"]).stops(&["line 1", "repeat"]);
    }
}
