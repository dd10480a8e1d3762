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
fn parquet_and_orc_go_whole_with_their_length_even_under_compress() {
    for (format, file) in [("format:parquet", &b"PAR1\xff\n\0PAR1"[..]), ("format:orc", b"ORC\xff\n\0ORC\x03")] {
        let scene = scene(Flavour::Doris);
        scene.write("a", file);

        scene.load(&["-H", format, "--compress", "--max_byte_per_task=4", "a"]).exits(0);

        assert_eq!(scene.server.files(TABLE), [file]);
        assert_eq!(sent_header(&scene, "content-length").unwrap(), file.len().to_string());
    }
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
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail("no".to_owned())).for_label("_3"));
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
