//! JSON in every layout.

use crate::kit::{PAIRS, file, pairs, records, scenes, stored};

#[test]
fn every_layout_gives_the_same_rows() {
    let (one, two) = (r#"{"id":1,"v":"a\n]},\"é"}"#, r#"{"id":2,"v":null}"#);
    let pretty = |object: &str| object.replacen('{', "{\r\n  ", 1).replacen(",", ",\r\n  ", 1);
    let layouts = [
        format!("{one}\n{two}\n"),
        format!("\u{feff}{one}\r\n\r\n{two}"),
        format!("{one}{two}"),
        format!("[{one},{two}]"),
        format!(" [\n{one}\n,\n{two}\n]\n\n"),
        format!("[{one}]\n[]\n[{two}]\n"),
        format!("{}\n{}", pretty(one), pretty(two)),
        format!("[{},{}]", pretty(one), pretty(two)),
    ];
    for layout in layouts {
        file("data", &layout).loads(&["1¦a\n]},\"é", "2¦∅"]);
        file("data", &layout).with(&["--max_byte_per_task=1"]).loads(&["1¦a\n]},\"é", "2¦∅"]);
    }
}

#[test]
fn the_headers_that_curl_users_know_are_accepted() {
    let array = r#"[{"id":1,"v":"a"}]"#;
    file("a", array).with(&["--header=format:json?strip_outer_array:true"]).loads(&["1¦a"]);
    file("a", array).with(&["--header=format:json"]).loads(&["1¦a"]);
    file("a", r#"{"id":1,"v":"a"}"#).with(&["--header=format:json?read_json_by_line:true"]).loads(&["1¦a"]);
}

#[test]
fn an_array_larger_than_the_servers_take_is_cut_between_its_elements() {
    let elements = records(5000, |id| format!(r#",{{"id":{id},"v":"v{id}"}}"#));
    for scene in scenes(PAIRS) {
        scene.server.configure(|config| config.body_bytes_max = 20 << 10);
        scene.write("a.json", format!("[{}]", &elements[1..]));

        let result = scene.load(&["--max_byte_per_task=16K", "a.json"]).exits(0).result();

        assert_eq!(stored(&scene), pairs(1..=5000));
        assert_eq!([&result["TotalRows"], &result["Ranges"]], [5000, 8]);
    }
}

#[test]
fn keys_match_their_columns_in_any_letter_case() {
    let lines = "{\"ID\":1,\"V\":\"a\"}\n{\"Id\":2,\"V\":\"wrong\",\"v\":\"b\"}\n{\"id\":3,\"v\":{\"ID\":4}}\n";
    file("a.json", lines).loads(&["1¦a", "2¦b", "3¦{\"ID\":4}"]);
    file("a.json", r#"[{"userid":1}]"#).table("UserId INT").loads(&["1"]);
}

#[test]
fn keys_that_seem_meant_for_a_column_that_they_miss_are_pointed_out() {
    file("a.json", r#"{"id":1,"val":"a"}"#).loads_saying(&["1¦∅"], "no column is named 'val'");
    file("a.json", r#"{"id":1,"V":"a","v":"b"}"#).loads_saying(&["1¦b"], "almost like 'v'");
    file("a.json", r#"{"id":1,"V":"a"}"#).through_backend().loads_saying(&["1¦∅"], "letter case");
    file("a.json", r#"{"id":1,"v":"NA"}"#).with(&["--null=NA"]).loads(&["1¦NA"]);
}

#[test]
fn jsonpaths_and_json_root_pick_the_values() {
    let paths = r#"jsonpaths:["$.key","$.more.text"]"#;
    file("a", r#"[{"key":1,"more":{"text":"a"}},{"key":2}]"#).with(&["-H", paths]).loads(&["1¦a", "2¦∅"]);

    let root = &["-H", "json_root:$.data"];
    file("a", "{\"data\":{\"id\":1,\"v\":\"a\"}}\n{\"data\":{\"id\":2}}\n").with(root).loads(&["1¦a", "2¦∅"]);
    file("a", "{\n\"data\": [\n{\"id\":1,\"v\":\"a\"},\n{\"id\":2}\n]\n}\n").with(root).loads(&["1¦a", "2¦∅"]);
    file("a", r#"{"data":[{"key":1},{"key":2}]}"#)
        .with(&["-H", paths, "-H", "json_root:$.data"])
        .loads(&["1¦∅", "2¦∅"]);
    file("a", r#"{"data":[{"ID":1,"v":"a"}]}"#).with(root).loads(&["1¦a"]);
}

#[test]
fn broken_json_stops_with_its_line() {
    let cases = [
        ("{\"id\":1}\n{\"id\":2,}\n", "line 2", "invalid JSON"),
        ("{\"id\":1}\n{\"id\":NaN}\n", "line 2", "invalid JSON"),
        ("[\n{\"id\":1},\n{\"id\":2}\n", "line 3", "cut short"),
        ("[\n{\"id\":1}\n{\"id\":2}\n]", "line 3", "expected ','"),
        ("[\n{\"id\":1},\n]", "line 3", "invalid JSON"),
        ("[{\"id\":1},\n[2]]", "line 2", "not an object"),
        ("{\"rows\":[{\"id\":1}]}", "line 1", "json_root"),
    ];
    for (content, line, words) in cases {
        file("a.json", content).stops(&[&format!("a.json {line}"), words]);
    }
}

#[test]
fn text_that_starts_with_a_json_value_is_still_text() {
    file("a.txt", "{\"k\":1}\t1\n").table("v STRING, id INT").loads(&["{\"k\":1}¦1"]);
    file("a.txt", "{\"k\":1}\n").table("v STRING").stops(&["format:json", "format:csv"]);
}

#[test]
fn an_object_over_two_lines_is_not_sent_among_json_lines() {
    let lines = records(30_000, |id| format!("{{\"id\":{id},\"v\":\"a\"}}\n"));
    file("a.jsonl", lines + "{\"id\":1,\n\"v\":\"b\"}\n{\"id\":2,\"v\":\"c\"}\n").stops(&["line 30001", "cut short"]);
}
