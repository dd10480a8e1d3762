//! What writes a feed's sources: it appends to a log, rotates it, and drops files beside it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::dice::Dice;
use super::scenario::{Record, Scenario};
use crate::kit::{append, gzip};

const LOG: &str = "app.log";

pub struct Writer {
    scenario: Arc<Scenario>,
    dice: Dice,
    directory: PathBuf,
    /// Each write gets a later time than the last, and all lie within five minutes.
    clock: SystemTime,
    serial: usize,
    /// Files that are partly written, with the rest of their bytes and the rows that those complete.
    unfinished: Vec<(String, Vec<u8>, Vec<String>)>,
    /// Those that will not change again.
    closed: Vec<String>,
    /// Those that were loaded and removed, with their bytes.
    removed: Vec<(String, Vec<u8>)>,
    pub whole_rows: Vec<String>,
    /// Every row of the log, in order, whole or not.
    pub logged_rows: Vec<String>,
    pub begun_rows: Vec<String>,
    pub story: Vec<String>,
}

impl Writer {
    pub fn new(scenario: Arc<Scenario>, dice: Dice, directory: PathBuf) -> Writer {
        fs::create_dir(&directory).unwrap();
        let clock = SystemTime::now() - Duration::from_secs(1);
        let (unfinished, closed, removed, whole_rows, logged_rows, begun_rows, story) = Default::default();
        Writer {
            scenario,
            dice,
            directory,
            clock,
            serial: 0,
            unfinished,
            closed,
            removed,
            whole_rows,
            logged_rows,
            begun_rows,
            story,
        }
    }

    pub fn step(&mut self) {
        match self.dice.within(0..13) {
            0..5 => self.log(),
            5..7 => self.rotate(),
            7..9 => self.drop_file(),
            9 => self.rename_one(),
            10 => self.deliver_again(),
            _ => self.finish(|_| true),
        }
    }

    fn records(&mut self, most: u64) -> Vec<Record> {
        let serials = self.serial..self.serial + self.dice.within(1..most) as usize;
        self.serial = serials.end;
        let records: Vec<Record> = serials.map(|serial| self.scenario.record(serial, &mut self.dice)).collect();
        self.begun_rows.extend(records.iter().map(Record::row));
        records
    }

    fn write(&mut self, name: &str, bytes: &[u8]) {
        append(&self.directory.join(name), bytes);
        self.stamp(name);
        self.story.push(format!("{name} gets {:?}", String::from_utf8_lossy(bytes)));
    }

    fn stamp(&mut self, name: &str) {
        self.clock += Duration::from_millis(1);
        File::open(self.directory.join(name)).unwrap().set_modified(self.clock).unwrap();
    }

    /// May stop at any byte.
    fn begin(&mut self, name: String, bytes: Vec<u8>, records: &[Record]) {
        let length = if self.dice.one_in(2) { bytes.len() } else { self.dice.within(0..bytes.len() as u64) as usize };
        self.write(&name, &bytes[..length]);
        self.unfinished.push((name.clone(), bytes[length..].to_vec(), records.iter().map(Record::row).collect()));
        self.finish(|other| other == name && length == bytes.len());
    }

    pub fn finish(&mut self, is_due: impl Fn(&str) -> bool) {
        for (name, rest, rows) in self.unfinished.extract_if(.., |(name, ..)| is_due(name)).collect::<Vec<_>>() {
            self.write(&name, &rest);
            self.whole_rows.extend(rows);
            self.closed.extend((name != LOG).then_some(name));
        }
    }

    fn log(&mut self) {
        self.finish(|name| name == LOG);
        let is_empty = !self.directory.join(LOG).metadata().is_ok_and(|about| about.len() > 0);
        let records = self.records(6);
        let lines = records.iter().map(|record| self.scenario.spell_one(record) + "\n").collect::<String>();
        self.logged_rows.extend(records.iter().map(Record::row));
        self.begin(
            LOG.to_owned(),
            format!("{}{lines}", if is_empty { self.scenario.header() } else { "" }).into(),
            &records,
        );
    }

    fn rotate(&mut self) {
        self.finish(|name| name == LOG);
        let log = self.directory.join(LOG);
        let Some(bytes) = fs::read(&log).ok() else { return };
        self.serial += 1;
        let mut name = format!("{LOG}.{}", self.serial);
        match self.dice.within(0..3) {
            0 => fs::rename(&log, self.directory.join(&name)).unwrap(),
            1 => {
                name += ".gz";
                self.write(&name, &gzip(bytes));
                fs::remove_file(&log).unwrap();
            }
            _ => {
                self.write(&name, &bytes);
                File::create(&log).unwrap();
            }
        }
        self.story.push(format!("the log is rotated to {name}"));
        self.closed.push(name);
    }

    fn drop_file(&mut self) {
        let records = self.records(12);
        let text = self.scenario.spell(&records, &mut self.dice);
        let name = format!("{}-{}", self.dice.pick(&["a", "m", "z"]), self.serial);
        match self.dice.one_in(3) {
            true => self.begin(name + ".gz", gzip(text), &records),
            false => self.begin(name, (text.trim_end().to_owned() + "\n").into(), &records),
        }
    }

    fn deliver_again(&mut self) {
        let Some((name, bytes)) = self.removed.pop() else { return };
        let name = if self.dice.one_in(2) { name } else { format!("again-{name}") };
        self.begin(name, bytes, &[]);
    }

    pub fn is_half_written(&self) -> bool {
        !self.unfinished.is_empty()
    }

    fn rename_one(&mut self) {
        let Some(name) = self.closed.pop() else { return };
        fs::rename(self.directory.join(&name), self.directory.join(format!("old-{name}"))).unwrap();
        self.story.push(format!("{name} is renamed"));
        self.closed.insert(0, format!("old-{name}"));
    }

    /// Only once the feed has said that they are in.
    pub fn remove_closed_files(&mut self) {
        for name in self.closed.drain(..) {
            let path = self.directory.join(&name);
            self.removed.extend(fs::read(&path).ok().filter(|bytes| !bytes.is_empty()).map(|bytes| (name, bytes)));
            fs::remove_file(path).unwrap();
        }
        self.story.push("the finished files are removed".to_owned());
    }
}
