//! Each row arrives once, whatever befalls its range.

use standin::{Action, Fault, Flavour, Point};
use streamloader::{Client, Config};

use crate::kit::{PAIRS, pairs, scenes, stored};
use crate::support::{Finished, Scene, start};
use crate::write::{PAIR_FIELDS, Parquet, bytes};

const ROWS: usize = 2000;
/// Cuts each of the two row groups into several ranges.
const IN_RANGES: [&str; 3] = ["--max_byte_per_task=4K", "--auto_retry_interval=0", "a.parquet"];

fn content() -> Vec<u8> {
    Parquet::pairs(0..ROWS).in_groups_of(ROWS / 2).in_pages_of(100).write()
}

fn scenes_with_file() -> impl Iterator<Item = Scene> {
    scenes(PAIRS).inspect(|scene| drop(scene.write("a.parquet", content())))
}

fn load(scene: &Scene, flags: &[&str]) -> Finished {
    scene.load(&[flags, &IN_RANGES].concat())
}

fn refuse(range: u64) -> Fault {
    Fault::new(Point::LoadHeaders, Action::Fail("data size exceeds quota".into())).for_label(&format!("_{range}"))
}

#[track_caller]
fn assert_holds_all(scene: &Scene) {
    crate::kit::assert_same(&stored(scene), &pairs(0..ROWS), &format!("{:?}", scene.server.flavour()));
}

#[test]
fn retries_neither_lose_nor_double_a_row() {
    for scene in scenes_with_file() {
        scene.server.inject(Fault::cut_body_at(100).for_label("_0"));
        scene.server.inject(Fault::lose_reply_after_commit().for_label("_1"));
        scene.server.inject(Fault::hang_up_before_commit().for_label("_5"));

        assert_eq!(load(&scene, &[]).exits(0).result()["LoadedRows"], ROWS);

        assert_holds_all(&scene);
    }
}

#[test]
fn a_resume_goes_on_within_a_row_group() {
    for scene in scenes_with_file() {
        scene.server.inject(refuse(2));
        load(&scene, &["--workers=1"]).exits(3).says("a.parquet rows ");
        assert!((1..ROWS / 2).contains(&scene.rows().len()));

        load(&scene, &["--resume"]).exits(0);
        load(&scene, &["--resume"]).exits(0);

        assert_holds_all(&scene);
    }
}

#[test]
fn a_resume_refuses_a_file_that_was_written_again() {
    for scene in scenes_with_file() {
        scene.server.inject(refuse(2));
        load(&scene, &["--workers=1"]).exits(3);
        let loaded = stored(&scene);
        scene.write("a.parquet", Parquet::pairs((0..ROWS).rev()).in_groups_of(ROWS / 2).in_pages_of(100).write());

        load(&scene, &["--resume"]).exits(3).says("a.parquet");

        assert_eq!(stored(&scene), loaded);
    }
}

#[test]
fn a_server_that_counts_other_rows_fails_the_load() {
    for scene in scenes_with_file() {
        scene.server.inject(Fault::miscount_rows(-1));
        scene.load(&["a.parquet"]).exits(3).says("1999");
    }
}

#[test]
fn the_last_row_of_a_key_wins() {
    for flavour in Flavour::ALL {
        let key = if flavour.is_doris() { "UNIQUE" } else { "PRIMARY" };
        let scene = Scene::new(flavour, &format!("(id INT, v STRING) {key} KEY(id)"));
        let values = (0..ROWS).map(|row| bytes(format!("v{row}")));
        scene.write("a.parquet", Parquet::new(PAIR_FIELDS).ids(vec![1; ROWS]).column(values).write());
        scene.server.inject(Fault::hang_up_before_commit().for_label("_0"));

        load(&scene, &["--workers=8"]).exits(0);

        assert_eq!(stored(&scene), ["1¦v1999"]);
        assert!(scene.server.commits().len() > 1);
    }
}

#[test]
fn an_atomic_load_leaves_all_or_nothing() {
    for scene in scenes_with_file() {
        scene.server.inject(refuse(3));
        load(&scene, &["--atomic"]).exits(1);
        assert_eq!(stored(&scene), [""; 0]);

        load(&scene, &["--atomic"]).exits(0);

        assert_holds_all(&scene);
    }
}

#[test]
fn shards_share_out_the_rows() {
    for scene in scenes_with_file() {
        let shard = |shard| start(scene.command(&IN_RANGES).args(["--label=day1", shard]));
        for running in ["--shard=0/3", "--shard=1/3", "--shard=2/3"].map(shard) {
            assert_ne!(running.wait().exits(0).result()["LoadedRows"], 0);
        }
        assert_holds_all(&scene);
    }
}

#[test]
fn the_library_loads_paths_bytes_and_readers() {
    for flavour in Flavour::ALL {
        for kind in ["paths", "bytes", "reader"] {
            let scene = Scene::new(flavour, PAIRS);
            scene.server.inject(Fault::lose_reply_after_commit());
            let mut config = Config::new([scene.server.url()], "d", "t");
            (config.range_bytes_max, config.retry.interval) = (4096, std::time::Duration::ZERO);
            let client = Client::new(config).unwrap();

            let report = match kind {
                "paths" => client.load_paths([scene.write("a.parquet", content())]),
                "bytes" => client.load_bytes(&content()),
                _ => client.load_reader(&content()[..]),
            };

            assert_eq!(report.unwrap().loaded_rows, ROWS as u64, "{kind}");
            assert_holds_all(&scene);
        }
    }
}
