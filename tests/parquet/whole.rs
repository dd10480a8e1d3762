//! Under `strict_mode:false`, Doris is sent the file itself.

use standin::{Config, Flavour};

use crate::kit::{PAIRS, pairs, stored};
use crate::support::{Scene, TABLE};
use crate::write::Parquet;

const DORIS: [Flavour; 2] = [Flavour::Doris, Flavour::Doris2023];
const UNCHECKED: &str = "--set-header=strict_mode:false";

/// The stand-in does not look into the file, and reports this many rows for it.
fn counting(flavour: Flavour, rows_per_opaque_body: u64) -> Scene {
    Scene::new(Config { rows_per_opaque_body, ..flavour.into() }, PAIRS)
}

#[test]
fn each_file_with_rows_goes_untouched_with_its_headers() {
    for scene in DORIS.map(|flavour| counting(flavour, 500)) {
        let files = [0..500, 500..1000].map(|ids| Parquet::pairs(ids).write());
        scene.write("in/a.parquet", &files[0]);
        scene.write("in/b.parquet", Parquet::pairs([]).write());
        scene.write("in/c.parquet", &files[1]);

        let flags = [
            UNCHECKED,
            "-H",
            "columns:id,v",
            "-H",
            "where:id>=0",
            "--max_byte_per_task=1K",
            "--workers=1",
            "--compress",
            "in",
        ];
        assert_eq!(scene.load(&flags).exits(0).result()["LoadedRows"], 1000);

        assert!(scene.server.files(TABLE) == files);
        for upload in scene.server.uploads() {
            let headers = ["format", "columns", "where"].map(|name| upload.header(name));
            assert_eq!(headers, ["parquet", "id,v", "id>=0"].map(Some));
            assert_eq!(upload.header("content-length"), Some(&*upload.body_bytes.to_string()));
        }
    }
}

#[test]
fn the_servers_count_must_be_the_footers() {
    for (flavour, counted) in DORIS.into_iter().flat_map(|flavour| [(flavour, 0), (flavour, 499)]) {
        let scene = counting(flavour, counted);
        scene.write("a.parquet", Parquet::pairs(0..500).write());

        scene.load(&[UNCHECKED, "a.parquet"]).exits(3).says("a.parquet").says("500");
    }
}

#[test]
fn a_cut_off_file_is_not_sent() {
    let (scene, content) = (counting(Flavour::Doris, 500), Parquet::pairs(0..500).write());
    scene.write("a.parquet", &content[..content.len() / 2]);

    scene.load(&[UNCHECKED, "a.parquet"]).exits(1).says("cut off");

    assert!(scene.server.uploads().is_empty());
}

#[test]
fn starrocks_still_gets_rows() {
    let scene = Scene::new(Flavour::StarRocks, PAIRS);
    scene.write("a.parquet", Parquet::pairs(0..500).write());

    scene.load(&[UNCHECKED, "a.parquet"]).exits(0);

    assert_eq!(stored(&scene), pairs(0..500));
}
