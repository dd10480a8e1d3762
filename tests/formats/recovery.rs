//! Every format is retried and resumed like plain text.

use standin::{Fault, Flavour};

use crate::kit::{PAIRS, assert_same, counts, gzip, lz4, pairs, plain_csv, records, scenes, stored, utf16le, zstd};
use crate::support::Scene;

const COUNT: usize = 600;
const FLAGS: [&str; 3] = ["--max_byte_per_task=1K", "--auto_retry_interval=0", "--empty-rows=skip"];

fn formats() -> Vec<(&'static str, Vec<u8>)> {
    let quoted = format!("Title\r\nv;id\r\n{};\r\n", records(COUNT, |id| format!("\"v{id}\";\"{id}\"\r\n")));
    let objects = |gap: &str| records(COUNT, |id| format!("{{{gap}\"ID\":{id},{gap}\"v\":\"v{id}\"{gap}}}\n"));
    let array = format!("[{}]", objects("").trim_end().replace('\n', ","));
    vec![
        ("a.tbl", records(COUNT, |id| format!("{id}|v{id}|\n")).into()),
        ("quoted.csv", quoted.clone().into()),
        ("utf16.txt", utf16le(&format!("\u{feff}{quoted}"))),
        ("lines.json", objects("").into()),
        ("pretty.json", objects("\n").into()),
        ("array.json", array.clone().into()),
        ("quoted.gz", gzip(&quoted)),
        ("plain.lz4", lz4(plain_csv(COUNT))),
        ("array.zst", zstd(&array)),
    ]
}

#[test]
fn a_cut_upload_and_a_lost_reply_neither_lose_nor_double_a_row() {
    for (name, content) in formats() {
        for (flavour, source) in Flavour::ALL.into_iter().flat_map(|flavour| [(flavour, name), (flavour, "-")]) {
            let scene = Scene::new(flavour, PAIRS);
            scene.write(name, &content);
            scene.server.inject(Fault::cut_body_at(300).for_label("_1"));
            scene.server.inject(Fault::lose_reply_after_commit().for_label("_2"));

            let finished = scene.load_stdin(&[&FLAGS[..], &[source]].concat(), content.clone()).exits(0);

            assert_eq!(scene.server.faults_pending(), 0);
            assert_same(&stored(&scene), &pairs(1..=COUNT), name);
            assert_eq!(counts(&finished), [600, 600, 0, 0], "{name}");
        }
    }
}

#[test]
fn a_resume_sends_only_the_ranges_that_are_missing() {
    for (name, content) in formats() {
        for scene in scenes(PAIRS) {
            scene.write(name, &content);
            scene.server.inject(Fault::cut_body_at(300).for_label("_2").always());
            scene.load(&[&FLAGS[..], &["--workers=1", "--auto_retry_times=1", name]].concat()).exits(3);
            scene.server.clear_faults();
            let sent_before = scene.server.uploads().len();

            let finished = scene.load(&[&FLAGS[..], &["--resume", name]].concat()).exits(0);

            assert_same(&stored(&scene), &pairs(1..=COUNT), name);
            assert_eq!(counts(&finished), [600, 600, 0, 0], "{name}");
            assert_eq!(scene.server.uploads().len() - sent_before, scene.server.commits().len() - 2, "{name}");
        }
    }
}
