//! Files with known answers that others published. They are not part of this repository.

use std::path::PathBuf;
use std::{env, fs};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::kit::{file, records};

#[derive(Deserialize)]
struct Case {
    file: String,
    headers: Map<String, Value>,
    columns: Option<Vec<String>>,
    expected_records: usize,
    expected_rows: Option<Vec<Vec<String>>>,
}

fn text_columns(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}` STRING")).collect::<Vec<_>>().join(", ")
}

fn read_with_csv_crate(builder: &csv::ReaderBuilder, content: &[u8]) -> Vec<Vec<String>> {
    builder.from_reader(content).deserialize().map(Result::unwrap).collect()
}

fn joined(rows: &[Vec<String>]) -> Vec<String> {
    rows.iter().map(|row| row.join("¦")).collect()
}

impl Case {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.as_str()
    }

    /// The column names, if the file has any, and the rows. Where upstream gives none, other parsers do.
    fn answer(&self, content: &[u8]) -> (Option<Vec<String>>, Vec<Vec<String>>) {
        if let Some(rows) = &self.expected_rows {
            return (self.columns.clone(), rows.clone());
        }
        if self.header("format") == Some("json") {
            let objects: Vec<Map<String, Value>> = serde_json::from_slice(content).unwrap();
            let names: Vec<String> = objects[0].keys().cloned().collect();
            let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
            let rows = objects.iter().map(|object| names.iter().map(|name| text(&object[name])).collect()).collect();
            return (Some(names), rows);
        }
        let lines = str::from_utf8(content).unwrap().replace(self.header("line_delimiter").unwrap_or("\n"), "\n");
        let rows =
            read_with_csv_crate(csv::ReaderBuilder::new().has_headers(false).escape(Some(b'\\')), lines.as_bytes());
        (self.header("columns").map(|names| names.split(',').map(|name| name.trim().to_owned()).collect()), rows)
    }
}

#[test]
#[ignore = "needs PUBLIC_CASES; run by make test-published"]
fn every_public_case_gives_the_published_values() {
    let folder = PathBuf::from(env::var_os("PUBLIC_CASES").expect("PUBLIC_CASES names the folder with cases.json"));
    let cases: Vec<Case> = serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let content = fs::read(folder.join(&case.file)).unwrap();
        let (names, rows) = case.answer(&content);
        assert_eq!(rows.len(), case.expected_records, "{}", case.file);
        let numbered = || records(rows[0].len(), |index| format!(",c{index} STRING"))[1..].to_owned();
        let table = names.map_or_else(numbered, |names| text_columns(&names));
        let stated: Vec<String> =
            case.headers.keys().map(|name| format!("--set-header={name}:{}", case.header(name).unwrap())).collect();
        let stated: Vec<&str> = stated.iter().map(String::as_str).collect();

        file(&case.file, &content).table(&table).with(&stated).loads(&joined(&rows));
        file(&case.file, &content)
            .table(&table)
            .with(&[&stated[..], &["--max_byte_per_task=1"]].concat())
            .loads(&joined(&rows));
        if case.columns.is_some() {
            file(&case.file, &content).table(&table).loads(&joined(&rows));
        }
    }
}

#[test]
#[ignore = "needs Debian's ieee-data; run by make test-published"]
fn the_ieee_register_gives_the_values_that_the_csv_crate_reads() {
    let path = env::var_os("OUI_CSV").unwrap_or("/usr/share/ieee-data/oui.csv".into());
    let content = fs::read(path).expect("OUI_CSV names oui.csv, which Debian's ieee-data has");
    let rows = read_with_csv_crate(csv::ReaderBuilder::new().has_headers(false), &content);
    let (table, rows) = (text_columns(&rows[0]), joined(&rows[1..]));
    assert!(rows.len() >= 32_530);

    file("oui.csv", &content).table(&table).loads(&rows);
    file("oui.csv", &content).table(&table).with(&["--max_byte_per_task=64K", "--compress"]).loads(&rows);
}
