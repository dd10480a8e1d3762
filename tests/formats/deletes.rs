//! A record that marks a delete deletes its row, or stops the load.

use crate::kit::{csv, file, keyed_scenes, records, stored};

const UNTOUCHED: [&str; 2] = ["1¦a1¦b1", "2¦a2¦b2"];

#[test]
fn either_mark_deletes_on_either_server() {
    let files = [
        ("a.csv", "id,a,b,__op\n1,,,1\n3,a3,b3,0\n"),
        ("a.csv", "__DORIS_DELETE_SIGN__,id,a,b\ndelete,1,,\nupsert,3,a3,b3\n"),
        ("a.json", "{\"id\":1,\"__op\":1}\n{\"id\":3,\"a\":\"a3\",\"b\":\"b3\"}\n"),
    ];
    for (name, content) in files {
        for scene in keyed_scenes() {
            scene.write(name, content);
            scene.load(&[name]).exits(0);
            assert_eq!(stored(&scene), ["2¦a2¦b2", "3¦a3¦b3"], "{content}");
        }
    }
    csv("id,v,__op\n1,a,1\n").stops(&["marks deletes"]);
}

#[test]
fn a_delete_is_not_written_as_a_row_when_the_stated_fields_lack_its_mark() {
    let (columns, paths) = ("columns:id,a,b", r#"jsonpaths:["$.id","$.a","$.b"]"#);
    let cases = [
        (r#"{"id":1,"a":"gone","__op":1}"#, columns),
        (r#"{"id":1,"a":"gone","__op":"d"}"#, columns),
        (r#"{"ID":1,"a":"gone","__DORIS_DELETE_SIGN__":"delete"}"#, columns),
        (r#"{"id":1,"a":"gone","b":"gone","__op":1}"#, paths),
        (r#"{"id":1,"a":"gone","b":[1],"__op":1}"#, r#"jsonpaths:["$.id","$.a","$.b[*]"]"#),
        ("id,a,b,__op\n1,gone,gone,1\n", "columns:id,a,b,spare"),
    ];
    for scene in keyed_scenes() {
        for (content, header) in cases {
            scene.write("a", content);
            scene.load(&["-H", header, "a"]).exits(1).says("a line 1").says("name __op in -H columns:");
            assert_eq!(stored(&scene), UNTOUCHED);
        }
        for (header, mark) in [(columns, "0"), (paths, "0"), (columns, r#""u""#), (paths, r#""c""#)] {
            scene.write("a", format!(r#"{{"id":1,"a":"new","b":"new","__op":{mark}}}"#));
            scene.load(&["-H", header, "a"]).exits(0);
            assert_eq!(stored(&scene), ["1¦new¦new", "2¦a2¦b2"]);
        }
        scene.write("a", cases[0].0);
        scene.load(&["-H", "columns:id,a,b,__op", "a"]).exits(0);
        assert_eq!(stored(&scene), ["2¦a2¦b2"]);
    }
    file("a.json", r#"{"id":1,"v":"log","__op":1}"#).with(&["-H", "columns:id,v"]).loads(&["1¦log"]);
}

#[test]
fn a_mark_that_the_first_records_lack_stops_only_if_it_deletes() {
    let first = records(10_000, |_| "{\"id\":2,\"a\":\"a2\",\"b\":\"b2\"}\n".to_owned());
    for scene in keyed_scenes() {
        scene.write("a.json", first.clone() + r#"{"id":1,"__op":1}"#);
        scene.write("b.json", first.clone() + r#"{"id":1,"a":"x","b":"y","__op":"upsert"}"#);

        scene.load(&["a.json"]).exits(1).says("line 10001").says("give the first record \"__op\":0");
        assert_eq!(stored(&scene), UNTOUCHED);
        scene.load(&["b.json"]).exits(0);
        assert_eq!(stored(&scene), ["1¦x¦y", "2¦a2¦b2"]);
    }
}

#[test]
fn json_of_nothing_but_deletes_needs_only_the_key() {
    let deletes = |count: usize| "{\"id\":1,\"__op\":1}\n".repeat(count);
    for scene in keyed_scenes() {
        scene.write("late.json", deletes(20_000) + r#"{"id":2,"__op":0}"#);
        scene.write("a.json", deletes(1));

        scene.load(&["late.json"]).exits(1).says("line 20001").says("wiped");
        scene.load(&["a.json"]).exits(0);
        assert_eq!(stored(&scene), ["2¦a2¦b2"]);
    }
}
