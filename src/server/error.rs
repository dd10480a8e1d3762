//! Why a call to a server failed, and what that means for another try.

use crate::problem::{Cause, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerErrorKind {
    /// No connection was made, so nothing was sent.
    Unreachable,
    /// Worth another try. A complete body may have committed all the same.
    Transient,
    /// The server rolled the load back for want of capacity.
    Overloaded,
    /// The server rolled the load back because of its rows.
    BadData,
    /// StarRocks rolled the load back because no row was left to store.
    NothingToStore,
    /// The server rolled the load back because it cannot decompress this body.
    CompressionUnsupported,
    /// The login is wrong or lacks a privilege.
    Denied,
    /// Another try would end the same way. A complete body may have committed all the same.
    Refused,
    /// The server failed in words that we do not know, so it gets a few more tries. A complete body may
    /// have committed all the same.
    Unexplained,
    /// We stopped waiting.
    Abandoned,
}

impl ServerErrorKind {
    pub fn says(self, message: impl Into<String>) -> ServerError {
        ServerError {
            kind: self,
            message: message.into(),
            is_from_gateway: false,
            is_stall: false,
            may_have_run: false,
            is_table_missing: false,
        }
    }

    /// Whether waiting is known to help.
    pub fn is_passing(self) -> bool {
        matches!(self, ServerErrorKind::Unreachable | ServerErrorKind::Transient | ServerErrorKind::Overloaded)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerError {
    pub kind: ServerErrorKind,
    pub message: String,
    /// Whether a gateway reported it, with a status that a backend never gives.
    pub is_from_gateway: bool,
    /// Whether we gave up on a silent connection, behind which the request may still be waiting.
    pub is_stall: bool,
    /// For a statement: whether it may have taken effect all the same.
    pub may_have_run: bool,
    pub is_table_missing: bool,
}

impl ServerError {
    /// For a failure before the statement was sent: if it may pass, sending can be tried again.
    pub(super) fn unsent(self) -> ServerError {
        let kind = if self.kind.is_passing() { ServerErrorKind::Unreachable } else { self.kind };
        kind.says(self.message)
    }
}

impl From<ServerError> for Problem {
    fn from(failure: ServerError) -> Problem {
        match failure.kind {
            ServerErrorKind::Abandoned => Problem::cancelled(),
            ServerErrorKind::BadData | ServerErrorKind::NothingToStore => Cause::Data.says(failure.message),
            _ => Cause::Server.says(failure.message),
        }
    }
}
