//! Where log lines go: standard error, a file, or both.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use log::{Level, LevelFilter, Log, Metadata, Record};
use streamloader::printable;

use super::log_file::LogFile;
use super::streams::{locked, print_above_bar};
use crate::cli::error::CommandError;

#[derive(Clone, Default)]
pub struct Logging {
    pub is_quiet: bool,
    pub is_debug: bool,
    pub file: Option<PathBuf>,
    pub also_to_stderr: bool,
}

struct Logger {
    stderr_level: LevelFilter,
    file: Option<Mutex<LogFile>>,
}

static LOGGER: OnceLock<Logger> = OnceLock::new();
/// For the result. Beside the library's they include those about the command line.
static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// A load that follows files may run for months.
const WARNINGS_MAX: usize = 1000;

pub fn warnings() -> Vec<String> {
    locked(&WARNINGS).clone()
}

pub fn install(logging: &Logging) -> Result<(), CommandError> {
    let open = |path: &PathBuf| {
        LogFile::open(path).map_err(|error| CommandError::usage(format!("--log-filename {}: {error}", path.display())))
    };
    let file = logging.file.as_ref().map(open).transpose()?.map(Mutex::new);
    let level = if logging.is_debug { LevelFilter::Debug } else { LevelFilter::Info };
    let stderr_level = match logging.is_quiet {
        _ if file.is_some() && !logging.also_to_stderr => LevelFilter::Off,
        true => LevelFilter::Warn,
        false => level,
    };
    log::set_logger(LOGGER.get_or_init(|| Logger { stderr_level, file })).expect("installed only here");
    log::set_max_level(level);
    Ok(())
}

/// The reason for a failure reaches standard error wherever the log goes.
pub fn report_failure(message: &str) {
    if let Some(logger) = LOGGER.get() {
        message.lines().for_each(|line| logger.write_to_file(Level::Error, line));
    }
    print_above_bar(&format!("error: {message}"));
}

impl Logger {
    fn write_to_file(&self, level: Level, message: &str) {
        if let Some(file) = &self.file {
            locked(file).write(level, message);
        }
    }
}

impl Log for Logger {
    /// Only our own lines: `ureq` logs redirects, and Doris puts the password in them.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("streamloader")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        let message = printable(&message);
        self.write_to_file(record.level(), &message);
        if record.level() <= Level::Warn && locked(&WARNINGS).len() < WARNINGS_MAX {
            locked(&WARNINGS).push(message.to_string());
        }
        if record.level() <= self.stderr_level {
            let prefix = match record.level() {
                Level::Error | Level::Warn => "warning: ",
                Level::Info => "",
                Level::Debug | Level::Trace => "debug: ",
            };
            print_above_bar(&format!("{prefix}{message}"));
        }
    }

    fn flush(&self) {}
}
