//! Each value is stored as the input says, or the load stops at its record.

use serde_json::json;
use standin::{Flavour, Privilege};

use crate::kit::{counts, csv, file, gzip, plain_csv, records, rejected_lines, scenes, stored};
use crate::support::{Scene, TABLE};

const SALES: &str = "id INT, price DOUBLE, day DATE";

fn one(kind: &str) -> String {
    format!("id INT, v {kind}")
}

/// As text and as JSON strings, on every flavour.
#[track_caller]
fn assert_stored(kind: &str, flags: &[&str], cases: &[(&str, &str)]) {
    let rows: Vec<String> = cases.iter().enumerate().map(|(id, (_, stored))| format!("{id}¦{stored}")).collect();
    let written = |record: fn(usize, &str) -> String| {
        cases.iter().enumerate().map(|(id, (value, _))| record(id, value)).collect::<String>()
    };
    csv(written(|id, value| format!("{id},\"{}\"\n", value.replace('"', "\"\""))))
        .table(&one(kind))
        .with(flags)
        .loads(&rows);
    file("a.json", written(|id, value| format!("{}\n", json!({"id": id, "v": value}))))
        .table(&one(kind))
        .with(flags)
        .loads(&rows);
}

#[track_caller]
fn assert_stops(kind: &str, cases: &[(&str, &str)]) {
    for (value, words) in cases {
        let content = format!("1,\n2,\"{}\"\n", value.replace('"', "\"\""));
        csv(content).table(&one(kind)).stops(&["a.csv line 2", "column v", words]);
        file("a.json", format!("{{\"id\":1}}\n{}", json!({"id": 2, "v": value}))).table(&one(kind)).stops(&[
            "a.json line 2",
            "column v",
            words,
        ]);
    }
}

#[test]
fn any_spelling_of_a_value_is_stored_as_that_value() {
    assert_stored("BOOLEAN", &[], &[("t", "1"), ("No", "0"), ("1.0", "1"), ("FALSE", "0"), ("", "∅"), ("null", "∅")]);
    assert_stored(
        "INT",
        &[],
        &[("1e+05", "100000"), ("1.0", "1"), (" +7 ", "7"), ("-2147483648", "-2147483648"), ("NULL", "∅")],
    );
    assert_stored("LARGEINT", &[], &[("1e30", "1000000000000000000000000000000")]);
    assert_stored("DECIMAL(5,2)", &[], &[("1.500", "1.50"), ("1.25e2", "125.00"), (".5", "0.50")]);
    assert_stored("DOUBLE", &[], &[("1e3", "1000"), ("-.5", "-0.5")]);
    assert_stored(
        "DATE",
        &[],
        &[
            ("2024/1/2", "2024-01-02"),
            ("20240103", "2024-01-03"),
            ("2024-01-04 00:00:00", "2024-01-04"),
            ("5 Jan 2024", "2024-01-05"),
        ],
    );
    let times = [("2024-01-02 10:00:00 PM", "2024-01-02 22:00:00"), ("2024-01-02 02:30:00+02", "2024-01-02 00:30:00")];
    assert_stored("DATETIME", &[], &times);
    assert_stored("DATETIME", &["--timezone=America/New_York"], &[("2024-07-02T02:30:00Z", "2024-07-01 22:30:00")]);
    assert_stored("DATETIME", &["-H", "timezone:+08:00"], &[("2024-07-02T02:30:00Z", "2024-07-02 10:30:00")]);
    assert_stored("ARRAY<INT>", &[], &[("[1, null]", "[1,null]"), ("{1,2.0}", "[1,2]"), ("", "∅")]);
    assert_stored(
        "ARRAY<STRING>",
        &[],
        &[(r#"{a,"b, c",NULL}"#, r#"["a","b, c",null]"#), (r#"["a\nb", "\""]"#, r#"["a\nb","\""]"#)],
    );
    assert_stored("MAP<STRING,INT>", &[], &[(r#"{"a": 1}"#, r#"{"a":1}"#)]);
    assert_stored(
        "STRUCT<x:INT,y:STRING>",
        &[],
        &[(r#"{"y":"b","x":1}"#, r#"{"x":1,"y":"b"}"#), ("{}", r#"{"x":null,"y":null}"#)],
    );
}

#[test]
fn a_value_that_the_server_would_change_stops_the_load_with_its_place_and_remedy() {
    assert_stops("DECIMAL(5,2)", &[("1234.5", "out of range"), ("1.005", "--round"), ("12%", "no number")]);
    assert_stops(
        "INT",
        &[("2.75", "--round"), ("1,200", "--decimal"), ("3000000000", "out of range"), ("NA", "--null NA")],
    );
    assert_stops("FLOAT", &[("1e39", "out of range"), ("nancy", "no number")]);
    assert_stops("BOOLEAN", &[("2", "'2'")]);
    assert_stops("VARCHAR(4)", &[("abcdefgh", "8 bytes"), ("ééé", "6 bytes")]);
    let dates = ["02.11.22", "1/5/26", "01/02/2024", "45657"].map(|date| (date, "--date-format"));
    assert_stops(
        "DATE",
        &[&dates[..], &[("2023-02-29", "no date"), ("0000-00-00", "no date"), ("2024-01-02 03:04", "--round")]]
            .concat(),
    );
    assert_stops("DATETIME", &[("2024-01-02 03:04:05.1234567", "--round"), ("2024-01-02 03:04:05 CST", "time")]);
    assert_stops("ARRAY<INT>", &[("[1,x]", "no number"), ("1,2", "no array")]);
    assert_stops("STRUCT<x:INT>", &[(r#"{"z":1}"#, "no member 'z'")]);
    csv("1,{bad\n").table(&one("JSON")).stops(&["line 1", "no JSON"]);
    csv("1,\\N\n").table(&one("STRING NOT NULL")).stops(&["line 1", "NOT NULL"]);
    csv("1,\n").table(&one("INT NOT NULL DEFAULT \"5\"")).stops(&["line 1", "NOT NULL"]);
    file("a.json", r#"{"id":1}"#).table(&one("INT NOT NULL")).stops(&["line 1", "NOT NULL"]);
    file("a.json", r#"{"id":1,"v":"\ud800"}"#).stops(&["line 1", "Unicode"]);
    file("a.json", r#"{"id":1,"id":2}"#).stops(&["line 1", "repeated"]);
    file("a.json", r#"{"id":{"0":1,"1":2}}"#).table(SALES).stops(&["a.json line 1", "column id"]);
    csv("day,id\n2024-01-02,1\n2,2024-01-02\n").table(SALES).stops(&["a.csv line 3", "column day"]);
}

#[test]
fn json_values_keep_their_kind() {
    let lines = |values: &[&str]| {
        values.iter().enumerate().map(|(id, value)| format!("{{\"id\":{id},\"v\":{value} }}\n")).collect::<String>()
    };
    let rows =
        |values: &[&str]| values.iter().enumerate().map(|(id, value)| format!("{id}¦{value}")).collect::<Vec<_>>();
    file("a.json", lines(&["true", "1.50", r#""\\N""#, "[1, 2]"])).loads(&rows(&["true", "1.50", r"\N", "[1, 2]"]));
    let documents = ["true", "12", r#""123""#, r#"{"a":[1.5,null]}"#];
    file("a.json", lines(&documents)).table(&one("JSON")).loads(&rows(&documents));
    csv("0,true\n1,12\n2,\"\"\"123\"\"\"\n3,\"{\"\"a\"\":[1.5,null]}\"\n").table(&one("JSON")).loads(&rows(&documents));
    let long = "12345678901234567890123456789012345678";
    file("a.json", lines(&[long, "1e2"])).table(&one("LARGEINT")).loads(&rows(&[long, "100"]));
}

#[test]
fn types_of_one_server_are_exact_there_or_refused() {
    let load = |flavour, kind: &str, values: &str| {
        let scene = Scene::new(flavour, &one(kind));
        scene.write("a.csv", values);
        (scene.load(&["a.csv"]).code, stored(&scene).join(" "))
    };
    assert_eq!(load(Flavour::StarRocks, "VARBINARY", "1,\\x4142ff\n2,0x4142\n"), (Some(0), "1¦4142ff 2¦4142".into()));
    assert_eq!(load(Flavour::Doris, "IPV4", "1, 10.0.0.1\n2,\n"), (Some(0), "1¦10.0.0.1 2¦∅".into()));
    assert_eq!(load(Flavour::Doris, "IPV4", "1,10.0.0.256\n"), (Some(1), "".into()));
    for (flavour, stores) in [(Flavour::Doris, true), (Flavour::Doris2023, false), (Flavour::StarRocks, true)] {
        let expected = if stores { (Some(0), "1¦NaN 2¦-inf".into()) } else { (Some(1), "".into()) };
        assert_eq!(load(flavour, "DOUBLE", "1,NaN\n2,-Infinity\n"), expected);
        let expected = if flavour.is_doris() { (Some(1), "".into()) } else { (Some(0), r#"1¦["a\\b"]"#.into()) };
        assert_eq!(load(flavour, "ARRAY<STRING>", r#"1,"[""a\\b""]""#), expected);
    }
}

#[test]
fn a_bad_value_anywhere_in_a_small_input_leaves_the_table_untouched() {
    for scene in scenes("id INT, v STRING") {
        scene.write("a.csv", plain_csv(50_000) + "\"1,200\",late\n");
        scene.write("b.json", "{\"id\":1}\n");

        let finished = scene.load(&["--max_byte_per_task=64K", "a.csv", "b.json"]).exits(1);

        assert!(!finished.says("a.csv line 50001: '1,200'").stderr.contains("strict_mode"));
        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn a_bad_value_late_in_a_stream_stops_the_load_and_a_resume_can_round_it() {
    for scene in scenes("id INT, v STRING") {
        scene.write("a.csv.gz", gzip(plain_csv(40_000) + "40000.5,late\n"));
        let flags = ["--max_byte_per_task=64K", "--workers=1", "a.csv.gz"];

        scene.load(&flags).exits(3).says("line 40001").says("--round");
        let loaded = scene.rows().len();
        let result = scene.load(&[&["--resume", "--round"], &flags[..]].concat()).exits(0).result();

        assert_eq!(
            [&result["LoadedRows"], &result["SentRows"], &result["RoundedValues"]],
            [40_001, 40_001 - loaded, 1]
        );
        assert!(scene.rows().contains(&"40001,late".to_owned()));
    }
}

#[test]
fn rounding_is_counted() {
    for scene in scenes("n INT, d DECIMAL(5,2), day DATE") {
        scene.write("a.csv", "2.5,-1.005,2024-01-02 23:59\n3,1.5,2024-01-03\n");

        assert_eq!(scene.load(&["--round", "a.csv"]).exits(0).result()["RoundedValues"], 3);
        assert_eq!(stored(&scene), ["3¦-1.01¦2024-01-02", "3¦1.50¦2024-01-03"]);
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
    case().with(&["-H", "max_filter_ratio:0.5"]).stops(&["a.csv line 2", "'NA'"]);
    case().with(&["-H", "columns:id,note,day,price=7"]).loads(&["1¦7¦2024-01-02", "2¦7¦2024-01-03"]);
    file("a.json", r#"{"id":1,"price":"NA"}"#).table(SALES).with(&["--null=NA"]).loads(&["1¦∅¦∅"]);
}

#[test]
fn rejects_take_bad_values_within_the_ratio() {
    for scene in scenes("id INT, v VARCHAR(5)") {
        scene.write(
            "a.csv",
            records(1000, |id| if id % 400 == 0 { format!("{id},too long\n") } else { format!("{id},v{id}\n") }),
        );

        let finished = scene.load(&["--rejects=rejects.jsonl", "-H", "max_filter_ratio:0.01", "a.csv"]).exits(0);

        assert_eq!((counts(&finished), rejected_lines(&scene)), ([1000, 998, 2, 0], vec![400, 800]));
    }
}

#[test]
fn without_the_columns_the_server_is_strict_and_the_result_says_so() {
    for scene in scenes("id INT, v INT") {
        scene.write("bad.tsv", "1\tx\n");
        scene.write("empty.tsv", "1\t\n");
        let load = |arguments: &[&str]| scene.load(&[&["--url", &scene.server.backend_url()], arguments].concat());

        load(&["bad.tsv"]).exits(1);
        load(&["empty.tsv"]).exits(1).says("--null ''").says("frontend");
        let warnings = load(&["--null=", "empty.tsv"]).exits(0).result()["Warnings"].to_string();

        assert!(warnings.contains("only the server checks"), "{warnings}");
        assert_eq!(stored(&scene), ["1¦∅"]);
    }
}

#[test]
fn a_login_that_may_only_load_still_has_its_values_checked() {
    for scene in scenes("id INT, v VARCHAR(2)") {
        scene.server.set_user("loader", "");
        scene.server.grant("loader", Privilege::Load, TABLE);
        scene.write("a.csv", "1,abc\n");

        scene.load(&["-u", "loader", "a.csv"]).exits(1).says("a.csv line 1: 'abc'");
    }
}

#[test]
fn a_dry_run_ends_with_a_line_for_each_column_at_fault() {
    for scene in scenes(SALES) {
        scene.write("a.csv", "1,NA,2024-01-02\n2,NA,2024-01-02\n3,4,2024-13-01\n3,4,2024-02-30\n4.5,1,2024-01-02\n");

        let finished = scene.load(&["--dry-run", "a.csv"]).exits(1);

        finished
            .says("column price: 2 bad values, such as 'NA'")
            .says("--null NA")
            .says("column day: 2 bad values")
            .says("column id: 1 bad value, such as '4.5'");
    }
}

#[test]
fn binary_text_that_may_be_the_bytes_themselves_stops() {
    let scene = Scene::new(Flavour::StarRocks, &one("VARBINARY"));
    for value in [r"\xAABB", r"\x00\x01", "cafe12", "test", "QUI="] {
        scene.write("a.csv", format!("1,{value}\n"));
        scene.load(&["a.csv"]).exits(1).says("--dialect plain");
        scene.load(&["--dialect=postgres-csv", "a.csv"]).exits(1).says("line 1");
    }
    scene.write("a.csv", "1,\\xAABB\n2,QUI=\n");
    scene.load(&["--dialect=plain", "a.csv"]).exits(0);
    assert_eq!(stored(&scene), ["1¦aabb", "2¦4142"]);
}

#[test]
fn a_number_within_json_has_to_come_back_from_a_float() {
    let case = |number: &str| file("a.json", format!(r#"{{"id":1,"v":[{number}]}}"#)).table("id INT, v JSON");
    for number in ["99999999999999.99", "9007199254740993.0", "-9.007199254740993e15", "0.10000000000000001"] {
        case(number).stops(&["line 1", "--round"]);
    }
    for number in ["0.30000000000000004", "99999999999999.98", "9007199254740993", "202.60415649414062"] {
        case(number).loads(&[format!("1¦[{number}]")]);
    }
}

#[test]
fn two_spellings_of_one_key_in_a_map_are_a_repeated_key() {
    for (kind, keys) in [
        ("DECIMAL(5,2)", ["1.5", "01.50"]),
        ("DECIMAL(5,2)", ["0", "-0.0"]),
        ("BOOLEAN", ["true", "1"]),
        ("DOUBLE", ["100", "1e2"]),
        ("DATETIME", ["2024-01-10", "2024-01-10T00:00:00"]),
    ] {
        let content = format!(r#"{{"id":1,"v":{{"{}":1,"{}":2}}}}"#, keys[0], keys[1]);
        file("a.json", content).table(&one(&format!("MAP<{kind},INT>"))).stops(&["a key is repeated"]);
    }
    for scene in scenes(&one("MAP<DECIMAL(5,2),INT>")) {
        scene.write("a.json", r#"{"id":1,"v":{"1":1,"10":2,"0.1":3,"-1":4}}"#);
        assert_eq!(scene.load(&["a.json"]).exits(0).result()["LoadedRows"], 1);
    }
}

#[test]
fn postgres_spells_null_in_an_array_in_any_case() {
    csv("1,\"{a,Null,\"\"Null\"\"}\"\n").table(&one("ARRAY<STRING>")).loads(&[r#"1¦["a",null,"Null"]"#]);
}

#[test]
fn times_in_a_repeated_hour_do_not_become_one_key() {
    const KEYED: &str = "(t DATETIME NOT NULL, v INT) PRIMARY KEY(t) DISTRIBUTED BY HASH(t)";
    const NEW_YORK: &[&str] = &["--timezone=America/New_York"];
    let case = || csv("2024-11-03T05:30:00Z,1\n2024-11-03T06:30:00Z,2\n");

    case().table(KEYED).with(NEW_YORK).stops(&["line 1", "--timezone UTC"]);
    case().table(KEYED).with(&["--timezone=UTC"]).loads(&["2024-11-03 05:30:00¦1", "2024-11-03 06:30:00¦2"]);
    case().table("t DATETIME, v INT").with(NEW_YORK).loads(&["2024-11-03 01:30:00¦1", "2024-11-03 01:30:00¦2"]);
    csv("2024-11-03 01:30:00,1\n").table(KEYED).with(NEW_YORK).loads(&["2024-11-03 01:30:00¦1"]);
}
