//! `--dry-run` reads everything and sends nothing.

use serde_json::json;

use crate::kit::{PAIRS, counts, gzip, plain_csv, rejected_lines, scenes};

#[test]
fn a_good_input_gets_the_plan_that_a_load_then_follows() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", "id,v\n1,\"a\nb\"\n2,c\n3,d\n");
        scene.write("b.json", "{\"id\":4}\n");

        let result = scene.load(&["--dry-run", "--max_byte_per_task=12", "a.csv", "b.json"]).exits(0).result();

        let plan = json!([
            {"Range": 0, "Place": "a.csv lines 2-4", "Records": 2, "Bytes": 12},
            {"Range": 1, "Place": "a.csv line 5", "Records": 1, "Bytes": 4},
            {"Range": 2, "Place": "b.json line 1", "Records": 1, "Bytes": 9},
        ]);
        assert_eq!([&result["Plan"], &result["TotalRows"], &result["LoadedRows"]], [&plan, &json!(4), &json!(0)]);
        assert!(scene.server.uploads().is_empty() && scene.server.labels().is_empty());
        assert!(!scene.path("state").exists());

        scene.load(&["--max_byte_per_task=12", "--workers=1", "a.csv", "b.json"]).exits(0);
        assert_eq!(scene.server.commits().iter().map(|commit| commit.rows.len()).collect::<Vec<_>>(), [2, 1, 1]);
    }
}

#[test]
fn faults_anywhere_in_the_input_are_named_by_file_and_line() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", [plain_csv(40_000).as_bytes(), b"NA,a\n1\n2,\xff\n"].concat());
        scene.write("b.json.gz", gzip("{\"id\":1}\n{\"id\":\n"));

        let finished = scene.load(&["--dry-run", "--rejects=rejects.jsonl", "a.csv", "b.json.gz"]).exits(1);

        finished
            .says("a.csv line 40001: 'NA' does not fit column id (INT")
            .says("a.csv line 40002: 1 field where 2 are expected")
            .says("a.csv line 40003: bytes that are not valid")
            .says("b.json.gz line 2: invalid JSON")
            .says("bad records: 4 of 40005");
        assert_eq!(rejected_lines(&scene), [40_001, 40_002, 40_003, 2]);
        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn faults_that_the_load_would_tolerate_are_warnings() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", plain_csv(9) + "bad\n");

        let finished = scene.load(&["--dry-run", "-H", "max_filter_ratio:0.1", "a.csv"]).exits(0);

        assert_eq!(counts(&finished.says("would be filtered: a.csv line 10")), [10, 0, 1, 0]);
        scene
            .load(&["--dry-run", "-H", "max_filter_ratio:0.1", "--max_byte_per_task=20", "a.csv"])
            .exits(1)
            .says("--atomic");
    }
}

#[test]
fn a_damaged_file_or_an_open_quote_fails_a_dry_run() {
    let content = plain_csv(40_000);
    let compressed = gzip(&content);
    for scene in scenes(PAIRS) {
        scene.write("a.gz", &compressed[..compressed.len() - 9]);

        scene.load(&["--dry-run", "a.gz"]).exits(1).says("a.gz: ");
        scene.load_stdin(&["--dry-run", "-"], content.clone() + "1,\"a\n").exits(1).says("- line 40001");

        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn values_that_would_turn_into_null_are_all_listed_even_among_the_first_records() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", "1,a\nNA,b\n3,c\nn/a,d\n");

        let finished = scene.load(&["--dry-run", "--rejects=rejects.jsonl", "a.csv"]).exits(1);

        finished.says("a.csv line 2: 'NA'").says("a.csv line 4: 'n/a'").says("bad records: 2 of 4");
        assert_eq!(rejected_lines(&scene), [2, 4]);
    }
}
