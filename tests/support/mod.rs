//! Running the real binary against a stand-in, in a scratch directory.

#![allow(dead_code, reason = "each test crate uses its own part")]

use std::ffi::OsStr;
use std::fmt;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;
use standin::{Config, StandIn};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_streamloader");
pub const TABLE: &str = "d.t";
/// Only a hang takes this long.
const RUN_TIME_MAX: Duration = Duration::from_secs(120);

/// A server with the table `d.t`, and a directory for files and ledgers.
pub struct Scene {
    pub server: StandIn,
    directory: TempDir,
}

impl Scene {
    pub fn new(server: impl Into<Config>, table_definition: &str) -> Scene {
        let server = StandIn::start(server);
        server.create_table(TABLE, table_definition);
        Scene { server, directory: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A program in the scratch directory, with ledgers under `state` and no other setting inherited.
    pub fn command_of(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.directory.path()).env_clear().env("STREAMLOADER_STATE_DIR", self.path("state"));
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The binary with only these arguments.
    pub fn bare(&self, arguments: &[&str]) -> Command {
        let mut command = self.command_of(BINARY);
        command.args(arguments);
        command
    }

    /// The binary, aimed at the table. A later `--url` overrides the frontend.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.bare(&[&["--url", &self.server.url(), "--db", "d", "--table", "t"], arguments].concat())
    }

    pub fn load(&self, arguments: &[&str]) -> Finished {
        run(&mut self.command(arguments))
    }

    pub fn load_stdin(&self, arguments: &[&str], input: impl Into<Vec<u8>>) -> Finished {
        let mut running = start(self.command(arguments).stdin(Stdio::piped()));
        let (mut stdin, input) = (running.child.stdin.take().unwrap(), input.into());
        // A load that fails need not read it all.
        thread::spawn(move || stdin.write_all(&input));
        running.wait()
    }

    pub fn rows(&self) -> Vec<String> {
        self.server.rows(TABLE)
    }

    pub fn sorted_rows(&self) -> Vec<String> {
        self.server.sorted_rows(TABLE)
    }
}

pub fn run(command: &mut Command) -> Finished {
    start(command).wait()
}

pub fn start(command: &mut Command) -> Running {
    let mut child = command.spawn().unwrap();
    let outputs = Some((drain(child.stdout.take()), drain(child.stderr.take())));
    Running { description: format!("{command:?}"), child, outputs }
}

type Drain = JoinHandle<Vec<u8>>;

fn drain(pipe: Option<impl Read + Send + 'static>) -> Drain {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        bytes
    })
}

/// Killed when dropped.
pub struct Running {
    pub child: Child,
    description: String,
    outputs: Option<(Drain, Drain)>,
}

impl Running {
    #[cfg(unix)]
    pub fn signal(&self, signal: i32) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    pub fn wait(mut self) -> Finished {
        let started = Instant::now();
        while self.child.try_wait().unwrap().is_none() && started.elapsed() < RUN_TIME_MAX {
            thread::sleep(Duration::from_millis(2));
        }
        let has_hung = self.child.try_wait().unwrap().is_none() && self.child.kill().is_ok();
        let code = self.child.wait().unwrap().code();
        let (stdout, stderr) = self.outputs.take().unwrap();
        let (stdout, stderr) = (stdout.join().unwrap(), String::from_utf8(stderr.join().unwrap()).unwrap());
        let finished = Finished { description: self.description.clone(), code, stdout, stderr };
        assert!(!has_hung, "it hung: {finished}");
        finished
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub struct Finished {
    description: String,
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Finished {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Finished {
        assert!(self.stderr.contains(words), "expected {words:?} on stderr: {self}");
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// The result object, which has to be all of standard output.
    #[track_caller]
    pub fn result(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\nexit: {:?}\nstdout: {:.2000}\nstderr: {:.8000}",
            self.description,
            self.code,
            self.text(),
            self.stderr
        )
    }
}

/// Rows `1,v1` to `count,vcount`, for a table of an integer and a string.
pub fn numbered_rows(count: usize) -> Vec<String> {
    (1..=count).map(|id| format!("{id},v{id}")).collect()
}

pub fn lines(rows: &[String]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

pub fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}
