//! What a load tells its caller.

use std::fmt;
use std::time::Duration;

use crate::problem::{Cause, Problem};
use crate::server::{Server, Timings};

/// The totals of a load. After a resume they cover all its runs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Records, not lines or headers. After a failure, only those that were read.
    pub total_rows: u64,
    /// Stored in the table.
    pub loaded_rows: u64,
    /// Bad, and left out as `max_filter_ratio` allows.
    pub filtered_rows: u64,
    /// Left out by `where`.
    pub unselected_rows: u64,
    /// Not known to be any of these.
    pub failed_rows: u64,
    /// The part of `loaded_rows` that this run stored.
    pub sent_rows: u64,
    /// Values that this run rounded, as [`round`](crate::Config::round) allows.
    pub rounded_values: u64,
    /// What this run warned of, up to a thousand lines.
    pub warnings: Vec<String>,
    /// What the completed ranges took on the wire.
    pub bytes: u64,
    /// How long this run took.
    pub elapsed: Duration,
    /// The sources, in the order of loading.
    pub files: Vec<String>,
    /// The id of the load. Its requests are labelled `<id>_<n>`.
    pub label: Option<String>,
    /// The product that was found.
    pub server: Option<Server>,
    /// The number of completed ranges.
    pub ranges: u64,
    /// Whether some range has no counts from the server, and all its records count as loaded.
    pub estimated: bool,
    /// The last request for each range that this run sent, in order.
    pub requests: Vec<Request>,
    /// The ranges that a dry run would send.
    pub plan: Vec<PlannedRange>,
}

/// One Stream Load request.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The number of its range.
    pub range: u64,
    /// Under group commit, the server's own.
    pub label: String,
    /// The server's transaction, if a reply named it.
    pub transaction: Option<u64>,
    /// How often the range was tried.
    pub attempts: u32,
    /// The server's own timings.
    pub timings: Timings,
    /// Where the server lists the rows that it refused.
    pub error_url: Option<String>,
}

/// A range as a dry run found it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedRange {
    /// Its number.
    pub range: u64,
    /// Its files and lines.
    pub place: String,
    /// Its records, good and bad.
    pub records: u64,
    /// Its size, decoded.
    pub bytes: u64,
}

/// Why a call fell short, and how far it came.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shortfall {
    /// What went wrong.
    pub problem: Problem,
    /// What was loaded all the same.
    pub report: Report,
    /// Whether the same load with [`Rerun::Resume`](crate::Rerun::Resume) can go on from here.
    pub resumable: bool,
}

/// A failure, by what it left in the table.
#[derive(Clone, Debug)]
pub enum Error {
    /// The settings are invalid, and nothing was tried.
    Config(Problem),
    /// Nothing was stored, so it is safe to try again.
    NothingLoaded(Box<Shortfall>),
    /// Some records are in the table. Loading the same input again would double them.
    PartlyLoaded(Box<Shortfall>),
    /// Some records may or may not be in the table, or a statement may or may not have run.
    Unknown(Box<Shortfall>),
}

impl Error {
    /// What went wrong.
    pub fn problem(&self) -> &Problem {
        match self {
            Error::Config(problem) => problem,
            Error::NothingLoaded(shortfall) | Error::PartlyLoaded(shortfall) | Error::Unknown(shortfall) => {
                &shortfall.problem
            }
        }
    }

    pub(crate) fn not_done(problem: Problem) -> Error {
        Error::NothingLoaded(Shortfall::of(problem))
    }

    pub(crate) fn before_loading(problem: Problem) -> Error {
        if problem.cause == Cause::Settings { Error::Config(problem) } else { Error::not_done(problem) }
    }

    /// How far the call came; `None` if nothing was tried.
    pub fn shortfall(&self) -> Option<&Shortfall> {
        match self {
            Error::Config(_) => None,
            Error::NothingLoaded(shortfall) | Error::PartlyLoaded(shortfall) | Error::Unknown(shortfall) => {
                Some(shortfall)
            }
        }
    }
}

impl Shortfall {
    pub(crate) fn of(problem: Problem) -> Box<Shortfall> {
        Box::new(Shortfall { problem, report: Report::default(), resumable: false })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problem().fmt(f)
    }
}

impl std::error::Error for Error {}
