//! The contenders in a scenario, and the command line of each.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use crate::data::Input;
use crate::duckdb;
use crate::receiver::Receiver;
use crate::schema::DATABASE;
use crate::table::Target;

pub struct Programs {
    pub loader: Option<PathBuf>,
    pub peer: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Loader,
    Go,
    Curl,
    Cat,
    /// Reads `lineitem` into typed columns.
    DuckDb,
}

/// What must reach the receiver for a run to count.
#[derive(Clone, Copy)]
pub enum Body {
    Verbatim,
    Reencoded,
    Compressed,
    Nothing,
}

impl Body {
    /// Fails unless the size is plausible for the input's text.
    pub fn check(self, committed_bytes: u64, input: &Input) -> io::Result<()> {
        let fractions = match self {
            Body::Verbatim => 0.99..=1.01,
            Body::Reencoded => 0.9..=1.25,
            Body::Compressed => 0.35..=0.65,
            Body::Nothing => 0.0..=0.0,
        };
        match fractions.contains(&(committed_bytes as f64 / input.text_bytes as f64)) {
            true => Ok(()),
            false => Err(io::Error::other(format!(
                "{committed_bytes} bytes were committed for an input of {}",
                input.text_bytes
            ))),
        }
    }
}

/// The untimed load that a run with `--resume` continues.
#[derive(Clone, Copy)]
pub enum Earlier {
    Finished,
    FailedNearEnd,
}

pub struct Client {
    pub name: &'static str,
    pub tool: Tool,
    pub input: Input,
    pub body: Body,
    pub earlier: Option<Earlier>,
    pub target: Option<Target>,
    pub exit_code: i32,
    flags: Vec<String>,
    /// A command whose output is piped to the tool. The input's files are its last arguments.
    feeder: &'static [&'static str],
    ledger_on_disk: bool,
    writes_rejects: bool,
}

impl Client {
    pub fn new(tool: Tool, input: &Input) -> Client {
        let (name, body) = match tool {
            Tool::Loader => ("streamloader", Body::Verbatim),
            Tool::Go => ("Go tool", Body::Verbatim),
            Tool::Curl => ("curl", Body::Verbatim),
            Tool::Cat => ("cat", Body::Nothing),
            Tool::DuckDb => ("DuckDB", Body::Nothing),
        };
        Client {
            name,
            tool,
            input: input.clone(),
            body,
            earlier: None,
            target: None,
            exit_code: 0,
            flags: Vec::new(),
            feeder: &[],
            ledger_on_disk: true,
            writes_rejects: false,
        }
    }

    pub fn named(self, name: &'static str) -> Client {
        Client { name, ..self }
    }

    pub fn flag(mut self, flag: &str) -> Client {
        self.flags.push(flag.to_owned());
        self
    }

    pub fn sending(self, body: Body) -> Client {
        Client { body, ..self }
    }

    pub fn compressing(self) -> Client {
        self.flag("--compress").sending(Body::Compressed)
    }

    pub fn refusing(self) -> Client {
        Client { exit_code: 1, body: Body::Nothing, ..self }
    }

    pub fn fed_by(mut self, feeder: &'static [&'static str]) -> Client {
        self.feeder = feeder;
        self
    }

    pub fn resuming(mut self, earlier: Earlier) -> Client {
        self.earlier = Some(earlier);
        self
    }

    pub fn with_ledger_in_memory(mut self) -> Client {
        self.ledger_on_disk = false;
        self
    }

    pub fn with_rejects_file(mut self) -> Client {
        self.writes_rejects = true;
        self
    }

    pub fn target(mut self, target: Target) -> Client {
        self.target = Some(target);
        self
    }

    /// The tool's binary, or `None` if it is not part of this run.
    pub fn program<'a>(&self, programs: &'a Programs) -> Option<&'a Path> {
        match self.tool {
            Tool::Loader => programs.loader.as_deref(),
            Tool::Go => programs.peer.as_deref(),
            Tool::Curl => Some(Path::new("curl")),
            Tool::Cat => Some(Path::new("cat")),
            Tool::DuckDb => Some(Path::new("python3")),
        }
    }

    /// `rerun` is the flag that tells the loader what to do about its ledger.
    pub fn command(&self, program: &Path, receiver: &Receiver, scratch: &Path, rerun: &str) -> Vec<OsString> {
        let Input { table, headers, .. } = self.input;
        let header_flags = headers.iter().flat_map(|header| ["-H", header]);
        let frontend = receiver.frontend_url();
        let destination = ["--url", &frontend, "--db", DATABASE, "--table", table];

        let mut line = Line::default();
        let mut source = self.input.path.as_path();
        if !self.feeder.is_empty() {
            let words: Vec<String> =
                self.feeder.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
            let script = format!(r#"{} "$0"{} | "$@""#, words.join(" "), if source.is_dir() { "/*" } else { "" });
            line.add(["bash", "-o", "pipefail", "-c", &script]).add([source]);
            source = Path::new("-");
        }
        line.add([program]);
        match self.tool {
            Tool::Loader => {
                let state = match self.ledger_on_disk {
                    true => scratch.join("state"),
                    false => PathBuf::from("/dev/null/none"),
                };
                line.add(destination).add(["--quiet", "--state-dir"]).add([state]);
                line.add([rerun]);
                if self.writes_rejects {
                    line.add(["--rejects"]).add([scratch.join("rejects")]);
                }
                line.add(header_flags).add(&self.flags)
            }
            // A retry would wait for a minute, and then be reported as a time.
            Tool::Go => line
                .add(destination)
                .add(["--auto_retry_times=1", "--header", &headers.join("?")])
                .add(&self.flags)
                .add(["--source_file"]),
            // Straight to the backend, which spares curl the redirect.
            Tool::Curl => line
                .add(["--disable", "--silent", "--show-error", "--fail", "--user", "root:"])
                .add(header_flags)
                .add([format!("{}/api/{DATABASE}/{table}/_stream_load", receiver.backend_url())])
                .add(["--upload-file"]),
            Tool::Cat => &mut line,
            Tool::DuckDb => {
                line.add(["-c", duckdb::SCRIPT, &format!("SELECT count(COLUMNS(*)) FROM {}", duckdb::read_lineitem())])
            }
        }
        .add([source]);
        line.0
    }
}

#[derive(Default)]
struct Line(Vec<OsString>);

impl Line {
    fn add(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Line {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }
}
