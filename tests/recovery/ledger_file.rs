//! A ledger as `docs/ledger.md` describes it, read and written without the loader's code.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use twox_hash::XxHash3_64;

use crate::support::Scene;

const DAY_MS: u64 = 24 * 3600 * 1000;

fn line(entry: &Value) -> String {
    let json = entry.to_string();
    format!("{:016x} {json}\n", XxHash3_64::oneshot(json.as_bytes()))
}

/// The whole lines, and the torn one after them.
fn parse(text: &str) -> (Vec<Value>, &str) {
    let (whole, torn) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
    (whole.lines().map(|line| serde_json::from_str(&line[17..]).unwrap()).collect(), torn)
}

pub struct LedgerFile(pub PathBuf);

impl LedgerFile {
    pub fn all(scene: &Scene) -> Vec<LedgerFile> {
        let paths = fs::read_dir(scene.path("state")).into_iter().flatten().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|end| end == "ledger")).map(LedgerFile).collect()
    }

    pub fn of(scene: &Scene) -> Option<LedgerFile> {
        let mut all = LedgerFile::all(scene);
        assert!(all.len() <= 1, "one load has one ledger");
        all.pop()
    }

    pub fn text(&self) -> String {
        fs::read_to_string(&self.0).unwrap()
    }

    pub fn entries(&self) -> Vec<Value> {
        parse(&self.text()).0
    }

    pub fn rewrite(&self, change: impl FnOnce(&mut Vec<Value>)) {
        let text = self.text();
        let (mut entries, torn) = parse(&text);
        change(&mut entries);
        fs::write(&self.0, entries.iter().map(line).collect::<String>() + torn).unwrap();
    }

    /// Makes it look as if everything had happened a day earlier.
    pub fn age(&self) {
        self.rewrite(|entries| {
            for entry in entries {
                for pointer in
                    ["/range/at", "/range/standing/intended/witness/at", "/summary/witness/at", "/file/gone_since"]
                {
                    entry.pointer_mut(pointer).into_iter().for_each(|at| *at = (at.as_u64().unwrap() - DAY_MS).into());
                }
            }
        });
    }

    pub fn label_of(&self, range: u64) -> String {
        format!("{}_{range}", self.entries()[0]["id"].as_str().unwrap())
    }

    /// The intents that no outcome follows, by range.
    pub fn open_intents(&self) -> BTreeMap<u64, Value> {
        let intent =
            |entry: &Value| Some((entry["range"]["number"].as_u64()?, entry["range"]["standing"]["intended"].clone()));
        let mut latest: BTreeMap<u64, Value> = self.entries().iter().filter_map(intent).collect();
        latest.retain(|_, intent| !intent.is_null());
        latest
    }
}
