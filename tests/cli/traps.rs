//! Requests that Doris answers with `Success` although rows are lost or doubled.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use standin::{Action, Fault, Flavour, Point};

use crate::setting::*;
use crate::support::{TABLE, lines, numbered_rows, sorted};

#[test]
fn group_commit_is_turned_off_so_that_a_chunked_load_keeps_its_label() {
    let scene = stocked(Flavour::Doris);
    scene.server.inject(Fault::lose_reply_after_commit());

    assert_loaded_once(&scene, scene.load(&["--label=l", NO_PAUSE, "a.csv"]));

    assert_eq!(scene.server.committed_labels(), ["l_0"]);
    assert_eq!(sent_header(&scene, "group_commit").unwrap(), "off_mode");
    assert_eq!(sent_header(&scene, "transfer-encoding").unwrap(), "chunked");
}

#[test]
fn under_group_commit_a_lost_reply_is_reported_and_never_resent() {
    for mode in ["group_commit:sync_mode", "group_commit:async_mode"] {
        let scene = stocked(Flavour::Doris);
        scene.server.inject(Fault::lose_reply_after_commit());

        let result = scene.load(&["-H", mode, NO_PAUSE, "a.csv"]).exits(3).says("in doubt").result();

        assert_eq!(result["Outcome"], "Unknown");
        assert_eq!(scene.sorted_rows(), sorted(numbered_rows(ROWS)));
    }
}

#[test]
fn orc_goes_whole_with_its_length_even_under_compress() {
    let (scene, file) = (scene(Flavour::Doris), b"ORC\xff\n\0ORC\x03");
    scene.write("a", file);

    scene.load(&["-H", "format:orc", "--compress", "--max_byte_per_task=4", "a"]).exits(0);

    assert_eq!(scene.server.files(TABLE), [file]);
    assert_eq!(sent_header(&scene, "content-length").unwrap(), file.len().to_string());
}

#[test]
fn json_is_sent_by_line_whatever_its_layout_and_headers() {
    let (one, two) = (r#"{"id":1,"v":"a"}"#, r#"{"id":2,"v":"b"}"#);
    for (headers, text) in [
        ("format:json", format!("{one}\n{two}\n")),
        ("format:json?read_json_by_line:false", format!("{one}\n{two}")),
        ("format:json?strip_outer_array:true", format!("[\n{one},\n{two}\n]")),
    ] {
        for scene in scenes() {
            scene.write("a", &text);

            scene.load(&["--header", headers, "a"]).exits(0);

            assert_eq!(scene.rows(), ["1,a", "2,b"], "{headers}");
        }
    }
}

#[test]
fn a_body_is_never_completed_after_the_input_has_failed() {
    let text = lines(&numbered_rows(100_000));
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    let packed = encoder.finish().unwrap();
    for content in [packed[..packed.len() / 2].to_vec(), [text.as_bytes(), b"1,\xff\n"].concat()] {
        for scene in scenes() {
            scene.write("damaged", &content);

            scene.load(&["damaged"]).exits(1).says("damaged");

            assert_no_rows(&scene);
            assert!(scene.server.uploads().iter().all(|upload| !upload.completed));
        }
    }
}

#[test]
fn a_resume_does_not_rely_on_the_server_remembering_labels() {
    for scene in stocked_scenes() {
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail(FINAL_FAILURE.to_owned())).for_label("_3"));
        scene.load(&["--workers=1", SMALL_RANGES, "a.csv"]).exits(3);
        scene.server.evict_all_labels();

        assert_loaded_once(&scene, scene.load(&["--resume", SMALL_RANGES, "a.csv"]));
    }
}

#[test]
fn the_server_is_never_told_to_skip_lines() {
    for header in ["skip_lines:1", "format:csv_with_names"] {
        for scene in scenes() {
            scene.write("a.csv", format!("id,v\n{}", lines(&numbered_rows(ROWS))));

            assert_loaded_once(&scene, scene.load(&["-H", header, SMALL_RANGES, "a.csv"]));

            let sent = ["skip_lines", "skip_header", "format"].map(|name| sent_header(&scene, name));
            assert_eq!(sent, [None, None, Some("csv".to_owned())]);
        }
    }
}

#[test]
fn json_goes_uncompressed_to_a_starrocks_that_ignores_the_codec() {
    let scene = scene(standin::Config::starrocks((3, 1, 17)));
    scene.write("a.jsonl", "{\"id\":1,\"v\":\"tea\"}\n");

    scene.load(&["--compress", "a.jsonl"]).exits(0).says("sending uncompressed");

    assert_eq!(scene.rows(), ["1,tea"]);
}

#[test]
fn thousands_of_long_column_names_fit_in_a_request() {
    let names: Vec<String> = (0..5000).map(|n| format!("a_column_with_a_rather_long_name_number_{n}")).collect();
    let numbers: Vec<String> = (0..5000).map(|n| n.to_string()).collect();
    let scene = crate::support::Scene::new(standin::Flavour::Doris, &(names.join(" INT, ") + " INT"));
    let reversed = |fields: &[String]| fields.iter().rev().cloned().collect::<Vec<_>>().join(",");
    scene.write("wide.csv", format!("{}\n{}\n", reversed(&names), reversed(&numbers)));

    scene.load(&["--auto_retry_times=1", "wide.csv"]).exits(0);

    assert_eq!(scene.rows(), [numbers.join(",")]);
}

#[test]
fn the_value_of_a_header_that_is_no_load_header_is_masked_where_a_server_echoes_it() {
    for (value, echoed) in
        [("Zq9xW/k+y", "Zq9xW%2Fk%2By"), ("Bearer Zq9xWk", "token Zq9xWk"), ("Zq9x", "X-Api-Key: Zq9x")]
    {
        for action in [Action::Fail(format!("refused {echoed}")), Action::Reply(400, format!("<p>refused {echoed}"))] {
            let scene = stocked(standin::Flavour::Doris);
            scene.server.inject(Fault::new(Point::LoadHeaders, action).always());

            let header = format!("X-Api-Key:{value}");
            let finished = scene.load(&["-H", &header, "--debug", NO_PAUSE, "a.csv"]).exits(1).says("refused");

            assert!(!finished.stderr.contains("Zq9x") && !finished.text().contains("Zq9x"), "{finished}");
        }
    }
}

#[test]
fn the_gateway_test_runs_once_for_an_address_and_passes_only_on_its_own_refusal() {
    let scene = stocked(standin::Flavour::Doris);
    let backend = scene.server.backend_url();
    let load = || scene.load(&["--url", &backend, "-H", "merge_type:APPEND", "--workers=4", SMALL_RANGES, "a.csv"]);
    let tests =
        || scene.server.requests().iter().filter(|request| request.header("strict_mode") == Some("probe")).count();

    assert_loaded_once(&scene, load());
    assert_eq!(tests(), 1);

    // The first request without a label only asks what kind of server this is.
    scene.server.inject(Fault::fail_early(FINAL_FAILURE).after(1));
    scene.load(&["--url", &backend, "-H", "merge_type:APPEND", "a.csv"]).exits(1).says(FINAL_FAILURE);
    assert_eq!((tests(), scene.rows().len()), (2, ROWS));
}

#[test]
fn the_rejects_never_offer_the_servers_rendering_of_a_row_as_its_record() {
    for flavour in [standin::Flavour::Doris, standin::Flavour::StarRocks] {
        let scene = crate::support::Scene::new(flavour, "id INT NOT NULL, v STRING");
        scene.write("a.csv", "1,tea\n\\N,brown rice\n3,salt\n");
        // With only a backend to ask, nothing is known about the columns here.
        let flags = ["-H", "max_filter_ratio:0.5", "--rejects=bad.jsonl", "a.csv"];

        scene
            .load(&[&["--url", &scene.server.backend_url()], &flags[..]].concat())
            .exits(0)
            .says("records are missing");

        let reject: serde_json::Value =
            serde_json::from_slice(&std::fs::read(scene.path("bad.jsonl")).unwrap()).unwrap();
        assert_eq!(reject["record"].as_str().unwrap_or_default(), "", "{reject}");
        assert_eq!(scene.sorted_rows(), ["1,tea", "3,salt"]);
    }
}

#[test]
fn a_colon_in_a_label_is_refused_only_where_the_server_takes_none() {
    for scene in stocked_scenes() {
        let finished = scene.load(&["--label=day:1", "a.csv"]);
        if scene.server.flavour().is_doris() {
            assert_loaded_once(&scene, finished);
        } else {
            finished.exits(2).says("StarRocks takes no ':' in a label");
            assert_eq!(scene.server.uploads().len(), 0);
        }
    }
}
