//! No rejected record is lost to another run.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::kit::*;
use crate::support::{Scene, lines, start};

const FLAGS: [&str; 2] = ["--rejects=bad.jsonl", "-Hmax_filter_ratio:0.5"];

/// The fifth row of each ten gets a third field.
fn write_spoilt(scene: &Scene) -> Vec<String> {
    let spoil = |row: String| if row.ends_with('4') { row.replace(",v", ",,") } else { row };
    let all: Vec<String> = rows().into_iter().map(spoil).collect();
    scene.write("data.csv", lines(&all));
    all.into_iter().filter(|row| row.contains(",,")).collect()
}

fn rejects(scene: &Scene) -> Vec<Value> {
    fs::read_to_string(scene.path("bad.jsonl"))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn records(scene: &Scene) -> Vec<String> {
    rejects(scene).iter().map(|reject| reject["record"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn shards_share_one_file_side_by_side_and_across_resumes() {
    on_both_servers(|scene| {
        let bad = write_spoilt(scene);
        scene.server.inject(refuse(5));
        let running = ["--shard=0/3", "--shard=1/3", "--shard=2/3"].map(|shard| start(scene.data(&FLAGS).arg(shard)));
        assert_eq!(running.map(|shard| shard.wait().code), [Some(0), Some(0), Some(3)]);
        scene.run(&[&FLAGS[..], &["--shard=2/3", "--resume"]].concat()).exits(0);
        assert_eq!((records(scene), scene.rows().len()), (bad, 90));
    });
}

#[test]
fn a_dry_run_leaves_the_rejects_of_an_unfinished_load_alone() {
    on_both_servers(|scene| {
        let bad = write_spoilt(scene);
        scene.stop_at(5, &FLAGS);
        let before = records(scene);
        for flags in [&["--dry-run", "--resume"][..], &["--dry-run", "--max_byte_per_task=900"]] {
            scene.run(&[&FLAGS, flags].concat()).exits(0).says("does not write to it");
            assert_eq!(records(scene), before);
        }
        scene.run(&[&FLAGS[..], &["--resume"]].concat()).exits(0);
        assert_eq!(records(scene), bad);
    });
}

#[test]
fn a_record_in_another_encoding_keeps_its_original_bytes() {
    let utf16 = |units: &[u16]| units.iter().flat_map(|unit| unit.to_le_bytes()).collect::<Vec<u8>>();
    let text = |text: &str| utf16(&text.encode_utf16().collect::<Vec<_>>());
    type Bytes = Vec<u8>;
    let cases: [(&str, Bytes, [Bytes; 2], Bytes); 2] = [
        ("gbk", b"1,\xb2\xe8\n".into(), [b"2,\xb2\xe8\x81 \xff".into(), b"3,\xb2\xe8,x".into()], b"\n".into()),
        (
            "utf-16le",
            text("1,茶\n"),
            [[text("2,茶"), utf16(&[0xd800]), text("x")].concat(), text("3,茶,x")],
            text("\n"),
        ),
    ];
    for (encoding, good, bad, line_end) in cases {
        for source in ["data.csv", "-"] {
            let scene = scene_of(standin::Flavour::Doris, DUPLICATE);
            let content = [&good.repeat(4)[..], &bad[0], &line_end, &good, &bad[1], &line_end].concat();
            scene.write("data.csv", &content);
            let flags = ["--encoding", encoding, "-H", "column_separator:,", source];
            scene.load_stdin(&[&FLAGS[..], &flags].concat(), content).exits(0);
            let original = |reject: &Value| BASE64_STANDARD.decode(reject["record_base64"].as_str().unwrap()).unwrap();
            assert_eq!(rejects(&scene).iter().map(original).collect::<Vec<_>>(), bad);
            assert_eq!((&rejects(&scene)[1]["record"], scene.rows().len()), (&"3,茶,x".into(), 5));
        }
    }
}
