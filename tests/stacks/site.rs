//! A table with a file to load, and a user whose password no run may let out.

use std::fs;
use std::ops::Deref;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use standin::{Config, Node, Privilege};

use crate::support::{self, Finished, Scene, lines, numbered_rows, sorted};

/// Escaping and percent-encoding leave this part of a password as it is.
pub const TELLTALE: &str = "Zq9xW";
const PASSWORD: &str = "p@ss:/Zq9xW \"ö'%41&$\\#?";
const ROWS: usize = 20_000;
pub const FILE: &str = "rows.csv";
/// Cuts the file into four.
pub const SMALL_RANGES: &str = "--max_byte_per_task=64K";

pub struct Site(Scene);

impl Deref for Site {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.0
    }
}

impl Site {
    pub fn new(server: impl Into<Config>) -> Site {
        let scene = Scene::new(server, "id INT, v STRING");
        scene.server.set_user("loader", PASSWORD);
        scene.server.grant("loader", Privilege::Load, "d.*");
        scene.server.grant("loader", Privilege::Select, "d.*");
        scene.write(FILE, lines(&numbered_rows(ROWS)));
        Site(scene)
    }

    pub fn frontend(&self) -> String {
        self.server.address_of(Node::Frontend(0)).to_string()
    }

    pub fn backend(&self) -> String {
        self.server.address_of(Node::Backend(0)).to_string()
    }

    /// The binary at its most talkative.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.0.command(&[&["-u", "loader", "-p", PASSWORD, "--debug", "--auto_retry_interval=0"], arguments].concat())
    }

    #[track_caller]
    pub fn load(&self, arguments: &[&str]) -> Finished {
        self.load_with(&[], arguments)
    }

    #[track_caller]
    pub fn load_with(&self, environment: &[(&str, &str)], arguments: &[&str]) -> Finished {
        let finished = support::run(self.command(arguments).envs(environment.iter().copied()));
        let ledgers = fs::read_dir(self.path("state")).into_iter().flatten();
        let ledgers = ledgers.map(|entry| fs::read(entry.unwrap().path()).unwrap());
        let login = BASE64_STANDARD.encode(format!("loader:{PASSWORD}"));
        for output in ledgers.chain([finished.stdout.clone(), finished.stderr.clone().into_bytes()]) {
            let output = String::from_utf8_lossy(&output);
            assert!(!output.contains(TELLTALE) && !output.contains(&login), "a password got out: {output}");
        }
        finished
    }

    #[track_caller]
    pub fn assert_loaded_once(&self) {
        let rows = self.sorted_rows();
        assert!(rows == sorted(numbered_rows(ROWS)), "the table's {} rows are not the file's {ROWS}", rows.len());
    }

    #[track_caller]
    pub fn assert_empty(&self) {
        assert_eq!(self.rows().len(), 0);
    }

    /// The arguments of a load with a row that only the server refuses.
    pub fn refused_load(&self) -> [&'static str; 4] {
        self.server.create_table("d.required", "id INT NOT NULL, v STRING");
        self.write("bad.csv", "1,a\n\\N,b\n");
        ["--table=required", "-H", "strict_mode:false", "bad.csv"]
    }

    /// A file that is sent whole, under `Content-Length`, and is larger than any socket's buffers.
    pub fn write_orc(&self) -> (&'static str, Vec<u8>) {
        let middle = (0..24_000_000u32).map(|index| (index % 251) as u8);
        let content: Vec<u8> = b"ORC".iter().copied().chain(middle).chain(*b"ORC\x03").collect();
        self.write("whole.orc", &content);
        ("whole.orc", content)
    }

    /// Runs a tool in the scratch directory. Its arguments hold no spaces.
    pub fn tool(&self, command_line: &str) {
        let words: Vec<&str> = command_line.split_whitespace().collect();
        support::run(self.command_of(words[0]).args(&words[1..])).exits(0);
    }
}
