//! Rows that do not fit the table: errors, `--rejects`, `--dry-run` and `unloaded`.

use serde_json::{Value, json};

use crate::kit::{counts, gzip, pairs, rejects, scenes, stored};
use crate::support::run;
use crate::write::{PAIR_FIELDS, Parquet, bytes};

const NARROW: &str = "id INT, v VARCHAR(5)";

/// The ids 1 to 3000 in three row groups, with a value that is too long in each of `bad`.
fn with_bad_rows(bad: &[usize]) -> Vec<u8> {
    let value = |id| bytes(if bad.contains(&id) { "too long".to_owned() } else { format!("v{id}") });
    Parquet::new(PAIR_FIELDS).ids(1..=3000).column((1..=3000).map(value)).in_groups_of(1000).write()
}

#[test]
fn an_error_names_the_file_the_row_and_the_column() {
    for scene in scenes(NARROW) {
        scene.write("a.parquet", Parquet::pairs(1..10).write());
        scene.write("b.parquet", with_bad_rows(&[2500]));

        let finished = scene.load(&["-H", "max_filter_ratio:0.1", "a.parquet", "b.parquet"]).exits(1);

        finished.says("b.parquet row 2500").says("column v").says("'too long'");
        assert_eq!(stored(&scene), [""; 0]);
    }
}

#[test]
fn rejects_hold_each_bad_row_as_json() {
    for scene in scenes(NARROW) {
        scene.write("a.parquet", with_bad_rows(&[1, 1001, 3000]));
        let flags = ["--rejects=rejects.jsonl", "-H", "max_filter_ratio:0.1", "--max_byte_per_task=8K", "a.parquet"];

        assert_eq!(counts(&scene.load(&flags).exits(0)), [3000, 2997, 3, 0]);

        assert!(stored(&scene) == pairs((2..3000).filter(|&id| id != 1001)));
        let shown = |entry: &Value| {
            let record: Value = serde_json::from_str(entry["record"].as_str().unwrap()).unwrap();
            json!([entry["file"], entry["line"], record])
        };
        let expected = [1, 1001, 3000].map(|id| json!(["a.parquet", id, {"id": id, "v": "too long"}]));
        assert_eq!(rejects(&scene).iter().map(shown).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_dry_run_reads_every_row_and_sends_nothing() {
    for scene in scenes(NARROW) {
        scene.write("good.parquet", with_bad_rows(&[]));
        scene.write("bad.parquet", with_bad_rows(&[7, 2999]));

        let result = scene.load(&["--dry-run", "good.parquet"]).exits(0).result();
        scene.load(&["--dry-run", "bad.parquet"]).exits(1).says("bad.parquet row 7").says("2 of 3000");

        assert_eq!(
            [&result["TotalRows"], &result["Plan"][0]["Place"]],
            [&json!(3000), &json!("good.parquet rows 1-3000")]
        );
        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn the_unloaded_rows_are_json_lines_that_load_once_mended() {
    for scene in scenes("id INT, v VARCHAR(5), dt DATE") {
        // A compressed file is not checked ahead, so the ranges before the bad row commit.
        scene.write("dt=2026-01-01/a.parquet.gz", gzip(with_bad_rows(&[2500])));
        let mut load = scene.command(&["--max_byte_per_task=20K", "--workers=1", "dt=2026-01-01"]);
        run(&mut load).exits(3);

        let rest = run(scene.bare(&["unloaded"]).args(load.get_args())).exits(0).text();
        scene.write("rest.json", rest.replace("too long", "v2500"));
        scene.load(&["rest.json"]).exits(0);

        let expected: Vec<String> = pairs(1..=3000).iter().map(|pair| format!("{pair}¦2026-01-01")).collect();
        assert!(stored(&scene) == expected, "{rest:.200}");
    }
}
