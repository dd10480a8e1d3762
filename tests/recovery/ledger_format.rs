//! Ledgers that this release did not write: the examples of each version, and absurd ones.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use standin::Flavour;
use twox_hash::XxHash3_64;

use crate::kit::*;
use crate::ledger_file::LedgerFile;
use crate::support::{Finished, Scene, run};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
/// The rows that the ledger of version 1 records as loaded.
const IN_FIXTURE: usize = 53;
const NUMBERS: &[u64] = &[0, 1, 2, 3, 10, 34, 44, 200, 1 << 32, 1 << 59, u64::MAX];
const COMMANDS: &[&[&str]] =
    &[&["--resume", "--in-doubt=resend"], &["unloaded", "--in-doubt=skip", "--only=input/c.json"], &["--feed"], &[]];

/// The fixture's files with their recorded times, and its ledger pointed at them and at the server.
fn scene_of_fixture(version: u64) -> Scene {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let input = scene.path("").canonicalize().unwrap().join("input");
    let hash = |identity: &str| XxHash3_64::oneshot(identity.as_bytes());
    let (name, endpoints, files) = match version {
        1 => (format!("{:016x}", hash(&format!("d\0t\0fixture\0\0{}", input.display()))), "/0/endpoints", "/0/files"),
        _ => (format!("{:016x}-1", hash("d\0t\0fixture\0")), "/1/terms/endpoints", "/5/batch/files"),
    };
    let text = fs::read(format!("{FIXTURES}/ledger-v{version}/unfinished.ledger")).unwrap();
    LedgerFile(scene.write(format!("state/{name}.ledger"), text)).rewrite(|entries| {
        let mut all = json!(entries);
        *all.pointer_mut(endpoints).unwrap() = json!([scene.server.url()]);
        for file in all.pointer_mut(files).unwrap().as_array_mut().unwrap() {
            let name = file["name"].as_str().unwrap();
            let path = scene.write(name, fs::read(format!("{FIXTURES}/ledger-v1/{name}")).unwrap());
            // Version 2 knows its files by their bytes.
            if let Some(modified) = file["stamp"]["modified_ns"].as_u64() {
                File::open(&path).unwrap().set_modified(UNIX_EPOCH + Duration::from_nanos(modified)).unwrap();
            }
            file["path"] = json!(path.canonicalize().unwrap());
        }
        *entries = serde_json::from_value(all).unwrap();
    });
    scene
}

fn on_fixture(scene: &Scene, first: &[&str]) -> Finished {
    let url = scene.server.url();
    let flags = ["--url", &url, "--db=d", "--table=t", "--label=fixture", "--max_byte_per_task=120", "input"];
    run(&mut scene.bare(&[first, &flags, &["--auto_retry_times=1"]].concat()))
}

#[test]
fn a_version_1_ledger_is_still_found_read_and_resumed() {
    let scene = scene_of_fixture(1);
    on_fixture(&scene, &[]).exits(3).says("unfinished");
    on_fixture(&scene, &["--resume"]).exits(3).says("in doubt");
    assert_eq!(on_fixture(&scene, &["--resume", "--in-doubt=resend"]).exits(0).result()["LoadedRows"], 100);
    assert_eq!(scene.sorted_rows(), rows()[IN_FIXTURE..]);
}

#[test]
fn a_version_1_ledger_is_found_under_other_arguments_and_keeps_its_options() {
    let scene = scene_of_fixture(1);
    let url = scene.server.url();
    let load = |flags: &[&str]| {
        let same = ["--url", &url, "--db=d", "--table=t", "--label=fixture", "--max_byte_per_task=120", "--resume"];
        run(scene.bare(&same).args(["--in-doubt=resend", "input/c.json", "input/b.tsv.gz", "input/a.csv"]).args(flags))
    };
    load(&["--null=x"]).exits(3).says("null has changed");
    // It recorded no `where`, so the first resume's is taken for the load's.
    scene.server.inject(refuse(9));
    load(&["-H", "where:id > 0", "--workers=1"]).exits(3);
    assert_eq!(scene.ledger().entries()[0]["version"], 2);
    load(&[]).exits(3).says("where has changed");
    load(&["-H", "where:id > 0"]).exits(0);
    assert_eq!(scene.sorted_rows(), rows()[IN_FIXTURE..]);
}

#[test]
fn a_finished_version_1_ledger_still_guards_its_label_and_can_be_fed() {
    let scene = scene_of_fixture(1);
    scene.ledger().rewrite(|entries| {
        let staged = |entry: &Value| {
            let mut entry = entry.clone();
            let tally = entry.pointer("/range/standing/staged/tally")?.clone();
            entry["range"]["standing"] = json!({"committed": tally});
            Some(entry)
        };
        let committed: Vec<Value> = entries.iter().filter_map(staged).collect();
        entries.extend(committed.into_iter().chain([json!("finished")]));
    });
    File::open(scene.ledger().0).unwrap().set_modified(UNIX_EPOCH).unwrap();
    on_fixture(&scene, &[]).exits(1).says("already been loaded");
    assert_eq!(on_fixture(&scene, &["--resume"]).exits(0).result()["LoadedRows"], 100);
    scene.write("input/d.csv", "1,new\n");
    on_fixture(&scene, &["--feed"]).exits(0);
    on_fixture(&scene, &["--feed"]).exits(0);
    assert_eq!(scene.rows(), ["1,new"]);
}

#[test]
fn a_version_2_ledger_is_resumed_and_a_key_that_it_does_not_know_is_refused() {
    let scene = scene_of_fixture(2);
    let text = scene.ledger().text();
    for pointer in
        ["/0", "/1/terms", "/2/shape/syntax/text", "/5/batch/files/0", "/6/cut/pieces/0", "/8/range/standing/committed"]
    {
        scene.ledger().rewrite(|entries| {
            let mut all = json!(entries);
            all.pointer_mut(pointer).unwrap()["novel"] = json!(1);
            *entries = serde_json::from_value(all).unwrap();
        });
        on_fixture(&scene, &["--resume"]).exits(3).says("unknown field `novel`");
        fs::write(scene.ledger().0, &text).unwrap();
    }
    assert_eq!(on_fixture(&scene, &["--resume"]).exits(0).result()["LoadedRows"], 100);
    assert_eq!(scene.sorted_rows(), rows()[85..]);
}

#[test]
fn a_feed_goes_on_from_a_ledger_that_knows_neither_waiting_files_nor_first_records() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let name = format!("state/{:016x}-1.ledger", XxHash3_64::oneshot(b"d\0t\0feed\0"));
    let root = scene.path("").canonicalize().unwrap();
    LedgerFile(scene.write(name, fs::read(format!("{FIXTURES}/ledger-v2/feed.ledger")).unwrap())).rewrite(|entries| {
        let now = json!(UNIX_EPOCH.elapsed().unwrap().as_millis() as u64);
        entries.iter_mut().filter_map(|entry| entry.pointer_mut("/file/gone_since")).for_each(|at| *at = now.clone());
        entries[1]["terms"]["endpoints"] = json!([scene.server.url()]);
        *entries = serde_json::from_str(&json!(entries).to_string().replace("/data", root.to_str().unwrap())).unwrap();
    });
    scene.write("drop/app.log.1", "3,c\n5,NA\n");
    scene.write("drop/app.log", "4,d\n6,f\n");
    let again = scene.write("drop/a.csv", "id,v\n1,a\n");
    let flags = ["--null=NA", "drop/a.csv", "drop/app.log"];
    feed(&scene, &flags).exits(0).says("may be half a copy");
    append(&again, "2,b\n");
    feed(&scene, &flags).exits(0);
    assert_eq!(scene.rows(), ["5,\\N", "6,f"]);
}

#[test]
fn a_ledger_of_a_later_version_is_refused_and_kept() {
    let scene = scene_of_fixture(1);
    scene.ledger().rewrite(|entries| entries[0]["version"] = json!(3));
    let before = scene.ledger().text();
    on_fixture(&scene, &["--resume"]).exits(3).says("format version is 3");
    assert_eq!((scene.ledger().text(), scene.rows().len()), (before, 0));
}

fn pointers(value: &Value, at: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| pointers(child, format!("{at}/{key}")));
    below.chain([at.clone()]).collect()
}

/// Of the same type where possible, so that it gets past the parser.
fn absurd(value: &Value, number: u64) -> Value {
    match value {
        Value::Bool(value) => json!(!value),
        Value::String(_) => json!(["", "\n", "array", "documents", "lines", "/"][number as usize % 6]),
        Value::Array(_) => json!([]),
        Value::Object(_) => Value::Null,
        Value::Number(_) | Value::Null => json!(number),
    }
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, max_shrink_iters: 20, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn well_checksummed_nonsense_never_crashes_or_hangs_the_loader(
        changes in prop::collection::vec((any::<bool>(), any::<Index>(), any::<Index>(), select(NUMBERS)), 1..3),
        first in select(COMMANDS),
        version in 1..=2u64,
    ) {
        let scene = scene_of_fixture(version);
        scene.ledger().rewrite(|entries| {
            for (is_among_files, line, place, number) in &changes {
                let entry = if *is_among_files { &mut entries[5 * (version as usize - 1)] } else { line.get_mut(entries) };
                let pointer = place.get(&pointers(entry, String::new())).clone();
                let value = entry.pointer_mut(&pointer).unwrap();
                *value = absurd(value, *number);
            }
        });
        let ledger = scene.ledger().text();
        let finished = on_fixture(&scene, first);
        // One change makes it the sound ledger of a feed, which `unloaded` refuses.
        let is_feed = finished.code == Some(2) && finished.stderr.contains("a feed has no rest");
        prop_assert!(is_feed || matches!(finished.code, Some(0 | 1 | 3)), "{finished}\n{ledger}");
    }
}
