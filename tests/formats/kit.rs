//! What the format tests share: cases that load or stop, and ways to write files.

use std::fs;
use std::io::Write;

use serde_json::Value;
use standin::Flavour;

use crate::support::{Finished, Scene, TABLE, sorted};

pub const PAIRS: &str = "id INT, v STRING";
pub const WORDS: &str = "a STRING, b STRING";

pub fn scenes(table: &str) -> impl Iterator<Item = Scene> {
    Flavour::ALL.into_iter().map(move |flavour| Scene::new(flavour, table))
}

pub const KEYED: &str = "(id INT NOT NULL, a STRING, b STRING) PRIMARY KEY(id) DISTRIBUTED BY HASH(id)";

/// Tables in which the last row wins, holding the ids 1 and 2.
pub fn keyed_scenes() -> impl Iterator<Item = Scene> {
    scenes(KEYED).inspect(|scene| {
        drop(scene.server.sql(&format!("INSERT INTO {TABLE} VALUES (1, 'a1', 'b1'), (2, 'a2', 'b2')")))
    })
}

/// The table's rows, sorted, with `¦` between values and `∅` for NULL, so that no value can pass for two.
pub fn stored(scene: &Scene) -> Vec<String> {
    let show = |row: &Vec<Option<String>>| {
        row.iter().map(|value| value.as_deref().unwrap_or("∅")).collect::<Vec<_>>().join("¦")
    };
    sorted(scene.server.values(TABLE).iter().map(show).collect())
}

/// Files, and the flags to load them with.
pub struct Case<'a> {
    table: &'a str,
    files: Vec<(&'a str, Vec<u8>)>,
    flags: &'a [&'a str],
    uses_backend: bool,
}

pub fn file<'a>(name: &'a str, content: impl AsRef<[u8]>) -> Case<'a> {
    Case { table: PAIRS, files: Vec::new(), flags: &[], uses_backend: false }.and(name, content)
}

pub fn csv<'a>(content: impl AsRef<[u8]>) -> Case<'a> {
    file("a.csv", content)
}

impl<'a> Case<'a> {
    pub fn and(mut self, name: &'a str, content: impl AsRef<[u8]>) -> Case<'a> {
        self.files.push((name, content.as_ref().to_vec()));
        self
    }

    pub fn table(self, table: &'a str) -> Case<'a> {
        Case { table, ..self }
    }

    pub fn with(self, flags: &'a [&'a str]) -> Case<'a> {
        Case { flags, ..self }
    }

    /// A backend cannot be asked for the table's columns.
    pub fn through_backend(self) -> Case<'a> {
        Case { uses_backend: true, ..self }
    }

    fn runs(&self) -> impl Iterator<Item = (Scene, Finished)> {
        scenes(self.table).map(|scene| {
            let url = if self.uses_backend { scene.server.backend_url() } else { scene.server.url() };
            let mut arguments = [&["--url", &url], self.flags].concat();
            for (name, content) in &self.files {
                scene.write(name, content);
                arguments.push(name);
            }
            let finished = scene.load(&arguments);
            (scene, finished)
        })
    }

    fn label(&self, scene: &Scene) -> String {
        format!("{:?}, {:.300}", scene.server.flavour(), self.files[0].1.escape_ascii().to_string())
    }

    /// On every flavour, the load succeeds with exactly these rows.
    #[track_caller]
    pub fn loads(self, rows: &[impl AsRef<str>]) {
        self.loads_saying(rows, "");
    }

    #[track_caller]
    pub fn loads_saying(self, rows: &[impl AsRef<str>], words: &str) {
        let rows = sorted(rows.iter().map(|row| row.as_ref().to_owned()).collect());
        for (scene, finished) in self.runs() {
            assert_eq!(finished.code, Some(0), "{}: {finished}", self.label(&scene));
            assert_same(&stored(&scene), &rows, &self.label(&scene));
            assert_eq!(finished.says(words).result()["LoadedRows"], rows.len());
        }
    }

    /// On every flavour, the load fails with all these words and leaves the table empty.
    #[track_caller]
    pub fn stops(self, words: &[&str]) {
        for (scene, finished) in self.runs() {
            let error = finished.result()["Error"].as_str().unwrap_or_default().to_owned();
            let is_explained = words.iter().all(|word| error.contains(word));
            assert!(finished.code == Some(1) && is_explained, "{}, {words:?}: {finished}", self.label(&scene));
            assert_eq!(stored(&scene), [""; 0], "{}", self.label(&scene));
        }
    }
}

/// Shows the first difference rather than thousands of rows.
#[track_caller]
pub fn assert_same(found: &[String], expected: &[String], context: &str) {
    let difference = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at));
    if let Some(at) = difference {
        let (counts, rows) = ((found.len(), expected.len()), (found.get(at), expected.get(at)));
        panic!("{context}: found and expected {counts:?} rows, which differ at {at}: {:.600}", format!("{rows:?}"));
    }
}

/// The records `1` to `count`, each as `record` spells it.
pub fn records(count: usize, record: impl Fn(usize) -> String) -> String {
    (1..=count).map(record).collect()
}

/// What `stored` shows after the ids were loaded with the values `v1`, `v2` and so on.
pub fn pairs(ids: impl IntoIterator<Item = usize>) -> Vec<String> {
    sorted(ids.into_iter().map(|id| format!("{id}¦v{id}")).collect())
}

pub fn plain_csv(count: usize) -> String {
    records(count, |id| format!("{id},v{id}\n"))
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn lz4(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(content: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(content.as_ref(), 1).unwrap()
}

pub fn utf16le(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The entries of `rejects.jsonl`.
pub fn rejects(scene: &Scene) -> Vec<Value> {
    let text = fs::read_to_string(scene.path("rejects.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn rejected_lines(scene: &Scene) -> Vec<u64> {
    rejects(scene).iter().filter_map(|entry| entry["line"].as_u64()).collect()
}

/// The result's total, loaded, filtered and unselected rows.
#[track_caller]
pub fn counts(finished: &Finished) -> [u64; 4] {
    let result = finished.result();
    ["TotalRows", "LoadedRows", "FilteredRows", "UnselectedRows"].map(|key| result[key].as_u64().unwrap())
}
