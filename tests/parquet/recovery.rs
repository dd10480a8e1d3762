//! Each row arrives once, whatever befalls its range.

use standin::{Action, Fault, Flavour, Point};
use streamloader::{Client, Config};

use crate::kit::{PAIRS, gzip, pairs, scenes, stored};
use crate::support::{Finished, Scene, run, start};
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
fn a_resume_takes_a_copy_for_the_same_file() {
    for scene in scenes_with_file() {
        scene.server.inject(refuse(2));
        load(&scene, &["--workers=1"]).exits(3);
        std::fs::rename(scene.write("copy", content()), scene.path("a.parquet")).unwrap();

        load(&scene, &["--resume"]).exits(0);

        assert_holds_all(&scene);
    }
}

#[test]
fn the_rows_that_a_failed_load_left_can_be_written_out() {
    for scene in scenes_with_file() {
        scene.server.inject(refuse(2));
        load(&scene, &["--workers=1"]).exits(3);

        let rest = run(scene.bare(&["unloaded"]).args(scene.command(&IN_RANGES).get_args())).exits(0);
        scene.write("rest.json", rest.stdout);
        scene.load(&["rest.json"]).exits(0);

        assert_holds_all(&scene);
    }
}

#[test]
fn a_compressed_file_is_resumed_too() {
    for scene in scenes(PAIRS) {
        scene.write("a.parquet", gzip(content()));
        scene.server.inject(refuse(2));
        load(&scene, &["--workers=1"]).exits(3).says("a.parquet rows ");

        load(&scene, &["--resume"]).exits(0);

        assert_holds_all(&scene);
    }
}

#[test]
fn a_feed_loads_each_file_once_and_waits_for_a_cut_off_one() {
    for scene in scenes(PAIRS) {
        let feed = || scene.load(&["--label=lake", "--feed", "in"]);
        let [first, second, empty] = [0..900, 900..ROWS, 0..0].map(|ids| Parquet::pairs(ids).write());
        scene.write("in/a.parquet", &first);
        scene.write("in/b.parquet", &second[..1000]);
        scene.write("in/c.parquet", &empty);
        assert_eq!(feed().exits(0).says("b.parquet").result()["SentRows"], 900);

        for (name, content) in [("in/a.parquet", &first), ("in/b.parquet", &second), ("in/c.parquet", &empty)] {
            std::fs::rename(scene.write("copy", content), scene.path(name)).unwrap();
        }
        feed().exits(0);
        assert_eq!(feed().exits(0).result()["SentRows"], 0);

        assert_holds_all(&scene);
    }
}

#[test]
fn a_feed_notices_a_change_that_the_footer_does_not_show() {
    let scene = Scene::new(Flavour::StarRocks, PAIRS);
    let mut content = content();
    scene.write("in/a.parquet", &content);
    scene.load(&["--label=lake", "--feed", "in"]).exits(0);
    let value = content.windows(5).position(|window| window == b"v1500").unwrap();
    content[value + 2] = b'6';
    std::fs::rename(scene.write("copy", content), scene.path("in/a.parquet")).unwrap();

    let finished = scene.load(&["--label=lake", "--feed", "in"]).says("rewritten");

    assert_ne!(finished.code, Some(0));
    assert_holds_all(&scene);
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
