//! Ledgers that this release did not write: one of version 1, and absurd ones.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use standin::Flavour;
use twox_hash::XxHash3_64;

use crate::kit::*;
use crate::ledger_file::LedgerFile;
use crate::support::{Finished, Scene, run};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/ledger-v1");
/// The rows that its ledger records as loaded.
const IN_FIXTURE: usize = 53;
const NUMBERS: &[u64] = &[0, 1, 2, 3, 10, 34, 44, 200, 1 << 32, 1 << 59, u64::MAX];
const COMMANDS: &[&[&str]] =
    &[&["--resume", "--in-doubt=resend"], &["unloaded", "--in-doubt=skip", "--only=input/c.json"], &[]];

/// The fixture's files with their recorded times, and its ledger pointed at them and at the server.
fn scene_of_fixture() -> Scene {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let input = scene.path("").canonicalize().unwrap().join("input");
    let identity = format!("d\0t\0fixture\0\0{}", input.display());
    let name = format!("state/{:016x}.ledger", XxHash3_64::oneshot(identity.as_bytes()));
    LedgerFile(scene.write(name, fs::read(Path::new(FIXTURE).join("unfinished.ledger")).unwrap())).rewrite(|entries| {
        entries[0]["endpoints"] = json!([scene.server.url()]);
        for file in entries[0]["files"].as_array_mut().unwrap() {
            let name = file["name"].as_str().unwrap();
            let path = scene.write(name, fs::read(Path::new(FIXTURE).join(name)).unwrap());
            let modified = UNIX_EPOCH + Duration::from_nanos(file["stamp"]["modified_ns"].as_u64().unwrap());
            File::open(&path).unwrap().set_modified(modified).unwrap();
            file["path"] = json!(path.canonicalize().unwrap());
        }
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
    let scene = scene_of_fixture();
    on_fixture(&scene, &[]).exits(3).says("unfinished");
    on_fixture(&scene, &["--resume"]).exits(3).says("in doubt");
    assert_eq!(on_fixture(&scene, &["--resume", "--in-doubt=resend"]).exits(0).result()["LoadedRows"], 100);
    assert_eq!(scene.sorted_rows(), rows()[IN_FIXTURE..]);
}

#[test]
fn a_ledger_of_a_later_version_is_refused_and_kept() {
    let scene = scene_of_fixture();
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
    ProptestConfig { cases, failure_persistence: None, max_shrink_iters: 20, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn well_checksummed_nonsense_never_crashes_or_hangs_the_loader(
        changes in prop::collection::vec((any::<bool>(), any::<Index>(), any::<Index>(), select(NUMBERS)), 1..3),
        first in select(COMMANDS),
    ) {
        let scene = scene_of_fixture();
        scene.ledger().rewrite(|entries| {
            for (is_in_header, line, place, number) in &changes {
                let entry = if *is_in_header { &mut entries[0] } else { line.get_mut(entries) };
                let pointer = place.get(&pointers(entry, String::new())).clone();
                let value = entry.pointer_mut(&pointer).unwrap();
                *value = absurd(value, *number);
            }
        });
        let ledger = scene.ledger().text();
        let finished = on_fixture(&scene, first);
        prop_assert!(matches!(finished.code, Some(0 | 1 | 3)), "{finished}\n{ledger}");
    }
}
