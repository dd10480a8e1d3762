//! The contenders in a scenario, and the command line of each.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::data::Input;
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
    /// Plausible sizes, as a fraction of the input's text.
    pub fn fraction(self) -> RangeInclusive<f64> {
        match self {
            Body::Verbatim => 0.99..=1.01,
            Body::Reencoded => 0.9..=1.25,
            Body::Compressed => 0.35..=0.65,
            Body::Nothing => 0.0..=0.0,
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
    flags: Vec<String>,
    /// A command that is given the input's path, and whose output is piped to the tool.
    feeder: Option<&'static str>,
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
        };
        Client {
            name,
            tool,
            input: input.clone(),
            body,
            earlier: None,
            target: None,
            flags: Vec::new(),
            feeder: None,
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

    pub fn fed_by(mut self, feeder: &'static str) -> Client {
        self.feeder = Some(feeder);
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
        }
    }

    pub fn command(&self, program: &Path, receiver: &Receiver, scratch: &Path, resume: bool) -> Vec<OsString> {
        let Input { table, headers, .. } = self.input;
        let header_flags = headers.iter().flat_map(|header| ["-H", header]);
        let frontend = receiver.frontend_url();
        let destination = ["--url", &frontend, "--db", DATABASE, "--table", table];

        let mut line = Line::default();
        let mut source = self.input.path.as_path();
        if let Some(feeder) = self.feeder {
            let script = format!(r#"{feeder} "$0" | "$@""#);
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
                line.add([if resume { "--resume" } else { "--restart" }]);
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
