//! What the command line says, and what the environment adds to it.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use streamloader::{Config, Rerun, without_password};

use super::command::Command;
use super::command_line::CommandLine;
use super::values::{split_sources, split_urls};
use crate::cli::error::CommandError;
use crate::cli::output::logger::Logging;

/// A text that a flag asks for, in place of running a command.
#[derive(Clone, Copy)]
pub enum Document {
    ShortHelp,
    Help,
    Version,
    Man,
    Markdown,
    Bash,
    Zsh,
    Fish,
}

pub struct Arguments {
    pub command: Command,
    /// Sources, labels or statements.
    pub operands: Vec<OsString>,
    pub config: Config,
    pub logging: Logging,
    pub document: Option<Document>,
    /// Kept until there is a log to write them to.
    pub warnings: Vec<String>,
    pub typed: CommandLine,

    pub source_file: OsString,
    pub header: Vec<(String, String)>,
    pub password_file: Option<PathBuf>,
    pub resumes: bool,
    pub restarts: bool,
    pub workers: Option<u64>,
    pub stall_timeout: Option<Duration>,
    pub disk_throughput: u64,
    pub streamload_throughput: u64,
    pub progress_every: Duration,
    pub waits: bool,
    pub only: Option<PathBuf>,
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn text_variable(name: &str) -> Result<Option<String>, CommandError> {
    variable(name)
        .map(OsString::into_string)
        .transpose()
        .map_err(|_| CommandError::usage(format!("{name} is not UTF-8")))
}

impl Arguments {
    pub fn new(program: &str) -> Arguments {
        Arguments {
            command: Command::Load,
            operands: Vec::new(),
            config: Config::new([""; 0], "", ""),
            logging: Logging::default(),
            document: None,
            warnings: Vec::new(),
            typed: CommandLine::new(program),
            source_file: OsString::new(),
            header: Vec::new(),
            password_file: None,
            resumes: false,
            restarts: false,
            workers: None,
            stall_timeout: None,
            disk_throughput: 800,
            streamload_throughput: 100,
            progress_every: Duration::from_secs(10),
            waits: false,
            only: None,
        }
    }

    /// Works out the settings that depend on several flags, or on the environment.
    pub fn complete(mut self) -> Result<Arguments, CommandError> {
        let config = &mut self.config;
        config.prefers_plain_text = self.typed.has_go_name();
        if config.endpoints.is_empty() {
            config.endpoints = split_urls(&text_variable("STREAMLOADER_URL")?.unwrap_or_default());
        }
        if config.database.is_empty()
            && let Some((database, table)) = config.table.split_once('.')
        {
            (config.database, config.table) = (database.to_owned(), table.to_owned());
        }
        if let Some(path) = &self.password_file {
            config.password = Some(read_password(path)?);
        }
        if config.user.is_none() && !config.endpoints.iter().any(|url| url.contains('@')) {
            config.user = text_variable("STREAMLOADER_USER")?;
        }
        if config.user.as_ref().is_some_and(|user| user.contains(':')) {
            return Err(CommandError::usage(
                "a user's name cannot hold a colon; give the password with -p or --password-file",
            ));
        }
        if config.password.is_none() && config.endpoints.iter().all(|url| without_password(url) == *url) {
            config.password = text_variable("STREAMLOADER_PASSWORD")?;
        }
        config.state_dir = config.state_dir.take().or_else(default_state_dir);
        // A stale variable must not stop a load over plain HTTP.
        let mut addresses = config.endpoints.iter().chain(config.host_map.iter().map(|(_, to)| to));
        if config.ca_file.is_none() && addresses.any(|address| address.to_ascii_lowercase().starts_with("https:")) {
            config.ca_file = variable("SSL_CERT_FILE").map(PathBuf::from);
        }

        config.options.splice(..0, self.header.drain(..));
        let automatic = (self.disk_throughput / self.streamload_throughput).clamp(1, config.workers as u64);
        config.workers = self.workers.unwrap_or(automatic) as usize;
        // Scripts for the Go tool rely on --timeout to end the wait for a reply.
        config.stall_timeout = self.stall_timeout.unwrap_or(config.stall_timeout.min(config.timeout));
        config.rerun = match (self.resumes, self.restarts) {
            (true, true) => return Err(CommandError::usage("--resume and --restart contradict each other; give one")),
            (true, false) => Rerun::Resume,
            (false, true) => Rerun::Restart,
            (false, false) => Rerun::Plain,
        };
        config.command = Some(self.typed.with("--resume", &self.operands));
        Ok(self)
    }

    pub fn sources(&self) -> Result<Vec<PathBuf>, CommandError> {
        let mut sources = split_sources(&self.source_file);
        sources.extend(self.operands.iter().map(PathBuf::from));
        // It is not quoted, since it may hold a password.
        if sources.iter().any(|source| source.to_string_lossy().contains("://") && !source.exists()) {
            return Err(CommandError::usage(
                "a source cannot be a URL; name the server with --url, and pipe a remote file into the source -",
            ));
        }
        match sources.is_empty() {
            true => Err(CommandError::usage(
                "nothing to load; name files, directories or patterns, or - for standard input",
            )),
            false => Ok(sources),
        }
    }

    /// The operands, of which there must be one. `what` says what they are.
    pub fn text_operands(&self, what: &str) -> Result<Vec<String>, CommandError> {
        let texts: Option<Vec<String>> =
            self.operands.iter().map(|operand| operand.to_str().map(str::to_owned)).collect();
        texts.filter(|texts| !texts.is_empty()).ok_or_else(|| CommandError::usage(format!("give {what}")))
    }
}

fn read_password(path: &Path) -> Result<String, CommandError> {
    let text = fs::read_to_string(path)
        .map_err(|error| CommandError::usage(format!("--password-file {}: {error}", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default().to_owned())
}

fn default_state_dir() -> Option<PathBuf> {
    let absolute = |name: &str| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let state_home = || {
        absolute("XDG_STATE_HOME")
            .or(absolute("LOCALAPPDATA"))
            .or(absolute("HOME").map(|home| home.join(".local/state")))
    };
    variable("STREAMLOADER_STATE_DIR").map(PathBuf::from).or_else(|| Some(state_home()?.join("streamloader")))
}
