//! The load that a seed picks: its input, table, server and flags.

use std::ops::Range;
use std::time::Duration;

use serde_json::json;
use standin::{Config, Flavour, Node};

use super::dice::Dice;
use crate::kit::gzip;
use crate::support::Scene;

const KEYS: u64 = 7;
pub const WHERE: &str = "-Hwhere:serial >= 0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    QuotedCsv,
    JsonLines,
    JsonArray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Frontend,
    TwoFrontends,
    Backend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Duplicate,
    Unique,
    Replace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Commit {
    Plain,
    Atomic,
    Grouped,
}

#[derive(Debug)]
pub struct Scenario {
    pub flavour: Flavour,
    is_cloud: bool,
    pub route: Route,
    pub table: Table,
    pub commit: Commit,
    pub format: Format,
    pub is_labelled: bool,
    /// Whether its records are so long that ranges are mapped.
    is_large: bool,
}

/// A scenario, set up.
pub struct Load {
    pub scene: Scene,
    pub arguments: Vec<String>,
    /// Every record, in order, as the server prints rows. No two are equal.
    pub rows: Vec<String>,
    /// Each with its rows.
    pub files: Vec<(String, Range<usize>)>,
    pub range_bytes: u64,
}

pub struct Record {
    key: u64,
    serial: usize,
    note: String,
}

impl Record {
    /// As the server prints it.
    pub fn row(&self) -> String {
        format!("{},{},{}", self.key, self.serial, self.note)
    }
}

impl Scenario {
    pub fn pick(dice: &mut Dice) -> Scenario {
        use {Commit::*, Format::*};
        let flavour = dice.pick(&[Flavour::Doris, Flavour::Doris2023, Flavour::StarRocks, Flavour::StarRocks]);
        let route = dice.pick(&[Route::Frontend, Route::Frontend, Route::TwoFrontends, Route::Backend]);
        let commit = match dice.pick(&[Plain, Plain, Plain, Plain, Plain, Atomic, Atomic, Grouped]) {
            Atomic if flavour == Flavour::StarRocks && route == Route::Backend => Plain,
            Grouped if flavour == Flavour::Doris2023 => Plain,
            commit => commit,
        };
        let table = dice.pick(&[Table::Duplicate, Table::Duplicate, Table::Unique, Table::Replace]);
        let format = dice.pick(&[Text, QuotedCsv, JsonLines, JsonArray]);
        // In cloud mode Doris cannot stage rows for a table with unique keys.
        let is_cloud = flavour == Flavour::Doris && dice.one_in(3) && (commit, table) != (Atomic, Table::Unique);
        let is_labelled = commit != Grouped && dice.one_in(3);
        Scenario { flavour, is_cloud, route, table, commit, format, is_labelled, is_large: dice.one_in(16) }
    }

    pub fn pick_for_feed(dice: &mut Dice) -> Scenario {
        Scenario { commit: Commit::Plain, is_labelled: true, is_large: false, ..Scenario::pick(dice) }
    }

    pub fn start_server(&self, dice: &mut Dice) -> Scene {
        let rollback_delay = Duration::from_millis(dice.pick(&[0, 0, 0, 60]));
        let followers = usize::from(self.route == Route::TwoFrontends);
        let base = if self.is_cloud { Config::cloud_doris() } else { Config::new(self.flavour) };
        Scene::new(
            Config { followers, backends: 2, rollback_delay, keep_bodies: false, ..base },
            self.table_definition(),
        )
    }

    pub fn set_up(&self, dice: &mut Dice) -> Load {
        let scene = self.start_server(dice);
        let mut arguments = self.flags(&scene, dice);
        let (mut rows, mut files, mut bytes) = (Vec::new(), Vec::new(), 0);
        for file in 0..dice.pick(&[1, 1, 2, 4]) {
            let serials = rows.len()..rows.len() + dice.within(u64::from(file == 0)..30) as usize;
            let records: Vec<Record> = serials.clone().map(|serial| self.record(serial, dice)).collect();
            rows.extend(records.iter().map(Record::row));
            let text = self.spell(&records, dice);
            bytes += text.len() as u64;
            let (suffix, content) = if dice.one_in(4) { (".gz", gzip(text)) } else { ("", text.into_bytes()) };
            let name = format!("part-{file}{suffix}");
            scene.write(&name, content);
            files.push((name.clone(), serials));
            arguments.push(name);
        }
        let range_bytes = bytes / dice.within(1..7) + dice.within(1..20);
        arguments.push(format!("--max_byte_per_task={range_bytes}"));
        Load { scene, arguments, rows, files, range_bytes }
    }

    fn table_definition(&self) -> &'static str {
        match self.table {
            Table::Duplicate => "(k INT, serial INT, note STRING) DUPLICATE KEY(k)",
            Table::Unique if self.flavour.is_doris() => "(k INT, serial INT, note STRING) UNIQUE KEY(k)",
            Table::Unique => "(k INT, serial INT, note STRING) PRIMARY KEY(k)",
            Table::Replace => "(k INT, serial INT REPLACE, note STRING REPLACE) AGGREGATE KEY(k)",
        }
    }

    pub fn flags(&self, scene: &Scene, dice: &mut Dice) -> Vec<String> {
        let server = &scene.server;
        let url = match self.route {
            Route::Frontend => server.url(),
            Route::TwoFrontends => format!("{},{}", server.url_of(Node::Frontend(1)), server.url()),
            Route::Backend => server.backend_url(),
        };
        let mut flags = vec![
            format!("--url={url}"),
            format!("--workers={}", dice.within(1..6)),
            format!("--auto_retry_times={}", dice.pick(&[1, 2, 5, 9])),
            "--auto_retry_interval=0".to_owned(),
        ];
        let headers = match self.format {
            Format::Text => "format:csv",
            Format::QuotedCsv => "format:csv_with_names?column_separator:,",
            Format::JsonLines | Format::JsonArray => "format:json",
        };
        flags.push(format!("--header={headers}"));
        // StarRocks answers an asynchronous one before anything can go wrong with it.
        let groupings = &["--group-commit=sync", "--group-commit=async"][..if self.flavour.is_doris() { 2 } else { 1 }];
        let switches = [
            ("--label=seed", self.is_labelled),
            (WHERE, dice.one_in(4) && self.commit != Commit::Grouped),
            ("--compress", dice.one_in(4)),
            ("--atomic", self.commit == Commit::Atomic),
            (dice.pick(groupings), self.commit == Commit::Grouped),
        ];
        flags.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_string()));
        flags
    }

    pub fn record(&self, serial: usize, dice: &mut Dice) -> Record {
        let notes = ["tea", "green tea", "茶", "a,b", "two\nlines", "\"hi\" there", "}],[{", "unit\x1fseparator"];
        let note = dice.pick(if self.format == Format::Text { &notes[..4] } else { &notes });
        Record {
            key: dice.within(0..KEYS),
            serial,
            note: format!("{note}{}", "x".repeat(if self.is_large { 50_000 } else { 0 })),
        }
    }

    pub fn header(&self) -> &'static str {
        if self.format == Format::QuotedCsv { "k,serial,note\n" } else { "" }
    }

    pub fn spell_one(&self, Record { key, serial, note }: &Record) -> String {
        match self.format {
            Format::Text => format!("{key}\t{serial}\t{note}"),
            Format::QuotedCsv => format!("{key},{serial},\"{}\"", note.replace('"', "\"\"")),
            Format::JsonLines | Format::JsonArray => json!({"k": key, "serial": serial, "note": note}).to_string(),
        }
    }

    pub fn spell(&self, records: &[Record], dice: &mut Dice) -> String {
        let spelled: Vec<String> = records.iter().map(|record| self.spell_one(record)).collect();
        let line_end = dice.pick(&["\n", "\n", "\r\n"]);
        let text = match self.format {
            Format::Text | Format::JsonLines => spelled.join(line_end),
            Format::QuotedCsv => format!("k,serial,note{line_end}{}", spelled.join(line_end)),
            Format::JsonArray => format!("[{}]", spelled.join(dice.pick(&[",", ",\n  "]))),
        };
        if records.is_empty() || dice.one_in(3) { text } else { text + line_end }
    }
}
