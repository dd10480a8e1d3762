//! Why a Parquet file cannot be read.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::{fmt, io};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParquetError {
    pub kind: ParquetErrorKind,
    pub column: Option<String>,
    /// Counted from 0. No row before it was affected.
    pub row: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParquetErrorKind {
    NotParquet,
    /// It begins like Parquet, and lacks the footer that a writer adds last.
    CutOff,
    Encrypted,
    Damaged(String),
    Codec(&'static str),
    /// Something that the format allows and we do not read.
    Unsupported(String),
    Unreadable(String),
}

pub type Result<T> = std::result::Result<T, ParquetError>;

pub fn damaged(what: impl Into<String>) -> ParquetError {
    ParquetErrorKind::Damaged(what.into()).into()
}

pub fn unsupported(what: impl Into<String>) -> ParquetError {
    ParquetErrorKind::Unsupported(what.into()).into()
}

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// The decoder panics on some damaged input. Whatever `decode` was changing must not be used after an error.
pub fn catching_panics<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    // Only the process's hook can keep such a panic from being printed. Every other goes on to the hook that was there.
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                earlier(panic);
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let decoded = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    decoded.unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(damaged(message.unwrap_or("the decoder gave up")))
    })
}

impl ParquetError {
    pub fn in_column(self, name: &str) -> ParquetError {
        ParquetError { column: Some(name.to_owned()), ..self }
    }

    /// Whether the fault lies with the disk rather than with the data.
    pub fn is_unreadable(&self) -> bool {
        matches!(self.kind, ParquetErrorKind::Unreadable(_))
    }

    pub fn remedy(&self) -> &'static str {
        use ParquetErrorKind::*;
        match self.kind {
            NotParquet => "check -H format:",
            CutOff => "wait until it is written, or copy it again",
            Encrypted => "export it again without encryption",
            Damaged(_) => "copy or export it again",
            Codec(_) => "export it again with Snappy, zstd, gzip or LZ4",
            Unsupported(_) => "export it again without that",
            Unreadable(_) => "check that it is still there, and unchanged",
        }
    }
}

impl From<ParquetErrorKind> for ParquetError {
    fn from(kind: ParquetErrorKind) -> ParquetError {
        ParquetError { kind, column: None, row: None }
    }
}

impl From<parquet::errors::ParquetError> for ParquetError {
    fn from(error: parquet::errors::ParquetError) -> ParquetError {
        use parquet::errors::ParquetError::*;
        match error {
            NYI(what) => unsupported(what),
            General(what) | EOF(what) => damaged(what),
            External(cause) => damaged(cause.to_string()),
            other => damaged(other.to_string()),
        }
    }
}

impl From<io::Error> for ParquetError {
    fn from(error: io::Error) -> ParquetError {
        ParquetErrorKind::Unreadable(error.to_string()).into()
    }
}

impl fmt::Display for ParquetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ParquetErrorKind::*;
        let subject = self.column.as_ref().map_or("the Parquet file".to_owned(), |name| format!("column {name}"));
        match &self.kind {
            NotParquet => f.write_str("it is no Parquet file"),
            CutOff => write!(f, "{subject} is cut off: it has no footer"),
            Encrypted => write!(f, "{subject} is encrypted"),
            Damaged(what) => write!(f, "{subject} is damaged ({what})"),
            Codec(name) => write!(f, "{subject} is compressed with {name}, which cannot be read"),
            Unsupported(what) => write!(f, "{subject} holds what cannot be read: {what}"),
            Unreadable(cause) => write!(f, "the Parquet file cannot be read: {cause}"),
        }
    }
}
