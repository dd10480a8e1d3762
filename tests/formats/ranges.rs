//! Cutting and packing: exact counts, few requests, and none that is empty.

use standin::{Config, Flavour};

use crate::kit::{PAIRS, counts, csv, gzip, pairs, plain_csv, records, scenes, stored};
use crate::support::Scene;

#[test]
fn a_file_one_record_smaller_or_larger_than_a_range_is_counted_exactly() {
    for (count, requests) in [(9, 1), (10, 1), (11, 2), (20, 2), (21, 3)] {
        let content = records(count, |id| format!("{},v{}\n", id + 100, id + 100));
        for (name, content) in [("a.csv", content.clone().into_bytes()), ("a.gz", gzip(&content))] {
            for scene in scenes(PAIRS) {
                scene.write(name, &content);

                let finished = scene.load(&["--max_byte_per_task=90", name]).exits(0);

                assert_eq!(stored(&scene), pairs(101..=100 + count));
                assert_eq!(counts(&finished), [count as u64, count as u64, 0, 0]);
                assert_eq!(scene.server.uploads().len(), requests, "{count} records in {name}");
            }
        }
    }
}

#[test]
fn a_file_without_records_makes_no_request() {
    let empty = ["", "\u{feff}", "\n\r\n\n", "id,v", "id,v\r\n\r\n", "Title\n\nid;v\n", "[]", " [\n]\n"];
    for scene in scenes(PAIRS) {
        for content in empty {
            scene.write("a", content);

            assert_eq!(counts(&scene.load(&["a"]).exits(0)), [0; 4], "{content:?}");
        }
        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn a_range_of_blank_lines_makes_no_request() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", format!("1,v1\n{}2,v2\n", "\n".repeat(100)));

        scene.load(&["--max_byte_per_task=10", "a.csv"]).exits(0);

        assert_eq!((stored(&scene), scene.server.uploads().len()), (pairs(1..=2), 2));
    }
}

#[test]
fn small_files_of_every_format_share_a_request() {
    let formats: [fn(usize) -> Vec<u8>; 5] = [
        |id| format!("{id}\tv{id}").into(),
        |id| format!("\u{feff}v,id\r\n\"v{id}\",{id}").into(),
        |id| format!(r#"{{"id":{id},"v":"v{id}"}}"#).into(),
        |id| format!(r#"[{{"id":{id},"v":"v{id}"}}]"#).into(),
        |id| gzip(format!("id,v\n{id},v{id}")),
    ];
    for format in formats {
        for scene in scenes(PAIRS) {
            for id in 1..=30 {
                scene.write(format!("parts/{id}"), format(id));
            }

            scene.load(&["parts"]).exits(0);

            assert_eq!((stored(&scene), scene.server.uploads().len()), (pairs(1..=30), 1));
        }
    }
}

#[test]
fn text_that_needs_no_change_is_sent_as_it_lies() {
    let content = plain_csv(50_000);
    for scene in scenes(PAIRS) {
        scene.write("a.csv", format!("id,v\n{content}"));

        scene.load(&["a.csv"]).exits(0);

        assert!(*scene.server.uploads()[0].body == content.as_bytes());
    }
}

#[test]
fn marks_of_several_bytes_are_cut_as_the_servers_read_them() {
    let flags = ["-H", "column_separator:@@", "-H", "line_delimiter:||", "--max_byte_per_task=7"];
    csv("a@@@b|||c@@d||e@@\n").table("p STRING, q STRING").with(&flags).loads(&["a¦@b", "|c¦d", "e¦"]);
    csv("1\x01a\x02\n2\x01b\x02\n")
        .with(&["--header", r"column_separator:\x01?line_delimiter:\x020a"])
        .loads(&["1¦a", "2¦b"]);
}

#[test]
fn ranges_that_where_leaves_empty_are_complete() {
    let lenient = Config { empty_load_as_error: false, ..Config::new(Flavour::StarRocks) };
    for config in Flavour::ALL.map(Config::new).into_iter().chain([lenient]) {
        for mode in ["--order=any", "--order=file", "--atomic"] {
            let scene = Scene::new(config.clone(), PAIRS);
            scene.write("a.csv", plain_csv(100));

            let finished = scene.load(&["-H", "where:id > 90", "--max_byte_per_task=100", mode, "a.csv"]).exits(0);

            assert_eq!(stored(&scene), pairs(91..=100), "{finished}");
            assert_eq!(counts(&finished), [100, 10, 0, 90], "{finished}");
        }
    }
}
