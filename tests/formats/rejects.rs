//! `--rejects` and `max_filter_ratio`, over the records set aside here and those the server refuses.

use std::fs;

use serde_json::json;
use standin::Fault;

use crate::kit::{PAIRS, counts, pairs, plain_csv, records, rejected_lines, rejects, scenes, stored};

const REJECTS: &str = "--rejects=rejects.jsonl";
const REQUIRED: &str = "id INT NOT NULL, v STRING";
/// Leaves it to the server to refuse a NULL.
const UNCHECKED: &str = "--header=strict_mode:false";

/// Of every ten records, one has too few fields and one has no id.
fn mixed(count: usize) -> String {
    records(count, |id| match id % 10 {
        3 => "short\n".to_owned(),
        7 => format!("\\N,v{id}\n"),
        _ => format!("{id},v{id}\n"),
    })
}

fn good_in_mixed(count: usize) -> Vec<String> {
    pairs((1..=count).filter(|id| ![3, 7].contains(&(id % 10))))
}

#[test]
fn each_bad_record_is_written_with_its_file_line_and_reason() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", b"id,v\r\n1,v1\r\n2,\"a\nb\",c\r\n3,\xff\r\n");
        scene.write("b.json", "{\"id\":2,\"v\":\"v2\"}\n{\"id\":3\n");

        let finished = scene.load(&[REJECTS, "-H", "max_filter_ratio:0.7", "a.csv", "b.json"]).exits(0);

        let encoding = "bytes that are not valid in the file's encoding (UTF-8 unless stated)";
        let syntax = "invalid JSON: the record that starts here is cut short";
        let expected = [
            json!({"range": 0, "file": "a.csv", "line": 3, "reason": "3 fields where 2 are expected", "record": "2,\"a\nb\",c"}),
            json!({"range": 0, "file": "a.csv", "line": 5, "reason": encoding, "record_base64": "Myz/"}),
            json!({"range": 1, "file": "b.json", "line": 2, "reason": syntax, "record": "{\"id\":3"}),
        ];
        assert_eq!(rejects(&scene), expected);
        assert_eq!((stored(&scene), counts(&finished)), (pairs(1..=2), [5, 2, 3, 0]));
    }
}

#[test]
fn without_a_ratio_the_load_fails_and_still_lists_every_bad_record() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", mixed(100));

        scene
            .load(&[REJECTS, "--max_byte_per_task=100", "a.csv"])
            .exits(1)
            .says("a.csv line 3")
            .says("max_filter_ratio");

        assert_eq!(rejected_lines(&scene), (3..100).step_by(10).collect::<Vec<_>>());
        assert!(stored(&scene).is_empty());
    }
}

#[test]
fn rows_that_the_server_refuses_are_added_as_the_file_spells_them() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", "1,v1\n2,\"a,\"\"b\",c\n");

        // Through a backend the columns are unknown here.
        let finished = scene
            .load(&["--url", &scene.server.backend_url(), REJECTS, "-H", "max_filter_ratio:0.5", "a.csv"])
            .exits(0);

        let [entry] = &rejects(&scene)[..] else { panic!("{finished}") };
        assert_eq!(
            [&entry["file"], &entry["line"], &entry["record"]],
            [&json!("a.csv"), &json!(null), &json!("2,\"a,\"\"b\",c")]
        );
        assert!(entry["reason"].as_str().unwrap().contains("olumn"));
        assert_eq!((stored(&scene), counts(&finished)), (pairs([1]), [2, 1, 1, 0]));
    }
}

#[test]
fn the_rows_of_a_range_that_the_server_fails_are_shown_and_kept() {
    for scene in scenes(REQUIRED) {
        scene.write("a.csv", "1,v1\n\\N,lost\n");

        scene.load(&[REJECTS, UNCHECKED, "a.csv"]).exits(1).says("the server refused '");

        assert_eq!(rejects(&scene).iter().map(|entry| &entry["file"]).collect::<Vec<_>>(), ["a.csv"]);
    }
}

#[test]
fn the_load_says_when_the_server_refused_more_rows_than_its_log_holds() {
    for scene in scenes(REQUIRED) {
        scene.write("a.csv", mixed(800));

        let finished = scene
            .load(&[REJECTS, UNCHECKED, "-H", "max_filter_ratio:0.2", "a.csv"])
            .exits(0)
            .says("records are missing");

        assert_eq!((rejected_lines(&scene).len(), rejects(&scene).len()), (80, 80 + 50));
        assert_eq!((stored(&scene), counts(&finished)), (good_in_mixed(800), [800, 640, 160, 0]));
    }
}

#[test]
fn records_filtered_here_and_by_the_server_count_against_one_ratio() {
    for mode in ["--order=any", "--atomic"] {
        for scene in scenes(REQUIRED) {
            scene.write("a.csv", mixed(100));

            scene.load(&[mode, UNCHECKED, "-H", "max_filter_ratio:0.19", "a.csv"]).exits(1).says("max_filter_ratio");
            assert!(stored(&scene).is_empty());

            let finished = scene.load(&[mode, UNCHECKED, "-H", "max_filter_ratio:0.2", "a.csv"]).exits(0);
            assert_eq!((stored(&scene), counts(&finished)), (good_in_mixed(100), [100, 80, 20, 0]));
        }
    }
}

#[test]
fn a_range_with_no_good_record_is_complete_if_the_ratio_allows() {
    for scene in scenes(REQUIRED) {
        scene.write("a.csv", "1,v1\n2,v2\nshort one\n\\N,no id.\n3,v3\n");

        let finished = scene.load(&[UNCHECKED, "-H", "max_filter_ratio:1", "--max_byte_per_task=10", "a.csv"]).exits(0);

        assert_eq!((stored(&scene), counts(&finished)), (pairs(1..=3), [5, 3, 2, 0]));
    }
}

#[test]
fn rejects_are_listed_once_and_in_order_across_workers_retries_and_a_resume() {
    let flags = [REJECTS, "-H", "max_filter_ratio:0.5", "--max_byte_per_task=500", "--auto_retry_interval=0", "a.csv"];
    for scene in scenes(REQUIRED) {
        scene.write("a.csv", mixed(1000));
        scene.server.inject(Fault::cut_body_at(9).for_label("_0"));
        scene.server.inject(Fault::cut_body_at(9).for_label("_5").always());
        scene.load(&[&flags[..], &["--workers=2", "--auto_retry_times=2"]].concat()).exits(3);
        scene.server.clear_faults();

        let finished = scene.load(&[&flags[..], &["--resume"]].concat()).exits(0);

        assert_eq!(rejected_lines(&scene), (1..1000).filter(|line| [3, 7].contains(&(line % 10))).collect::<Vec<_>>());
        assert!(rejects(&scene).is_sorted_by_key(|entry| entry["range"].as_u64()));
        assert_eq!((stored(&scene), counts(&finished)), (good_in_mixed(1000), [1000, 800, 200, 0]));
    }
}

/// Of a pipe, so that it is not read ahead, and large enough to be checked only while it is sent.
fn long_records(is_bad: impl Fn(usize) -> bool) -> String {
    records(12_000, |id| if is_bad(id) { format!("x,{id:0200}\n") } else { format!("{id},{id:0200}\n") })
}

#[test]
fn a_large_range_is_sent_once_and_its_rejects_are_listed_once_after_a_retry() {
    for scene in scenes(PAIRS) {
        let flags = [REJECTS, "-H", "max_filter_ratio:0.01", "--auto_retry_interval=0", "-"];
        let bad: Vec<u64> = (1000..=12_000).step_by(1000).collect();

        let finished = scene.load_stdin(&flags, long_records(|id| id % 1000 == 0)).exits(0);
        assert_eq!((rejected_lines(&scene), counts(&finished)), (bad.clone(), [12_000, 11_988, 12, 0]));
        assert_eq!(scene.server.uploads().len(), 1);

        scene.server.inject(Fault::cut_body_at(600_000));
        scene.load_stdin(&flags, long_records(|id| id % 1000 == 0)).exits(0);
        assert_eq!((rejected_lines(&scene), scene.rows().len()), (bad, 2 * 11_988));
    }
}

#[test]
fn a_large_range_with_too_many_bad_records_commits_nothing_and_lists_them_all() {
    for scene in scenes(PAIRS) {
        for (every, count) in [(50, 240), (1, 11_000)] {
            let content = long_records(|id| id % every == 0 && (every > 1 || id > 1000));

            scene
                .load_stdin(&[REJECTS, "-H", "max_filter_ratio:0.01", "-"], content)
                .exits(1)
                .says(&format!("{count} of 12000"));

            assert_eq!((rejected_lines(&scene).len(), scene.rows().len()), (count, 0));
        }
    }
}

#[test]
fn a_large_range_in_which_the_server_filters_more_is_sent_again_with_what_is_left_of_the_ratio() {
    // A computed column is checked by the server alone.
    let flags = [REJECTS, "-H", "columns:raw,v,id=raw", "-"];
    for scene in scenes(REQUIRED) {
        let content = long_records(|id| id == 7000) + "short\n";

        scene.load_stdin(&[&["-H", "max_filter_ratio:0.0001"], &flags[..]].concat(), content.clone()).exits(1);
        assert!(scene.rows().is_empty());

        let finished = scene.load_stdin(&[&["-H", "max_filter_ratio:0.0002"], &flags[..]].concat(), content).exits(0);
        assert_eq!((rejected_lines(&scene), counts(&finished)), (vec![12_001], [12_001, 11_999, 2, 0]));
    }
}

#[test]
fn the_rejects_file_may_be_neither_an_input_nor_unwritable() {
    for scene in scenes(PAIRS) {
        let path = scene.write("a.csv", plain_csv(3));

        assert_ne!(scene.load(&["--rejects=./a.csv", "a.csv"]).says("--rejects").code, Some(0));
        scene.load(&["--rejects=missing/rejects.jsonl", "a.csv"]).exits(1).says("cannot write the rejects");

        assert_eq!(fs::read_to_string(path).unwrap(), plain_csv(3));
        assert!(stored(&scene).is_empty());
    }
}
