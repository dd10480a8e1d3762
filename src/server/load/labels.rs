//! What a label may be, and asking what has become of one.

use std::fmt;

use crate::problem::{Cause, Problem};
use crate::server::error::ServerError;
use crate::server::http::Headers;
use crate::server::product::Server;
use crate::server::session::Session;
use crate::server::url::encode;

/// The servers allow 128 bytes, and a range's number and a random id may be appended.
const LABEL_BYTES_MAX: usize = 100;

/// What a frontend knows about the newest transaction under a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelState {
    /// Never seen, or forgotten since.
    Unknown,
    /// Still receiving or writing data.
    Running,
    /// Written, and waiting to be committed or aborted.
    Precommitted,
    /// Committed, and soon visible.
    Committed,
    /// Committed and visible.
    Visible,
    /// Rolled back.
    Aborted,
}

impl LabelState {
    /// Whether its transaction has yet to commit or be rolled back.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, LabelState::Running | LabelState::Precommitted)
    }
}

impl fmt::Display for LabelState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}

/// Refuses a label that no server takes.
pub fn check_label(label: &str) -> Result<(), Problem> {
    if (1..=LABEL_BYTES_MAX).contains(&label.len())
        && Server::ALL.iter().any(|server| server.check_label(label).is_ok())
    {
        return Ok(());
    }
    Err(Cause::Settings
        .says(format!("the label '{label}' must be 1 to {LABEL_BYTES_MAX} ASCII letters, digits, '_' or '-'")))
}

impl Server {
    /// Refuses a label with a character that this server does not take.
    pub(crate) fn check_label(self, label: &str) -> Result<(), Problem> {
        let symbols = self.facts().loads.label_symbols;
        match label.chars().find(|character| !character.is_ascii_alphanumeric() && !symbols.contains(*character)) {
            Some(bad) => {
                Err(Cause::Settings.says(format!("{self} takes no '{bad}' in a label; use '_' or '-' in '{label}'")))
            }
            None => Ok(()),
        }
    }
}

impl Session {
    pub fn label_state(&mut self, label: &str) -> Result<LabelState, ServerError> {
        let path = self.cluster.database_path(&format!("get_load_state?label={}", encode(label)));
        let (_, response) = self.ask_frontend("GET", &path, &Headers::new(), None)?;
        let json = response.json();
        match json["state"].as_str().or(json["data"].as_str()).filter(|_| response.is_success()) {
            Some("UNKNOWN") => Ok(LabelState::Unknown),
            Some("PREPARE") => Ok(LabelState::Running),
            Some("PRECOMMITTED" | "PREPARED") => Ok(LabelState::Precommitted),
            Some("COMMITTED") => Ok(LabelState::Committed),
            Some("VISIBLE") => Ok(LabelState::Visible),
            Some("ABORTED") => Ok(LabelState::Aborted),
            // Doris in cloud mode never answers UNKNOWN.
            _ if response.mentions(&["] has not found"]) => Ok(LabelState::Unknown),
            _ => Err(response.failure()),
        }
    }

    /// Fails if the frontend does not take the login. The call about a label needs no privilege.
    pub(in crate::server) fn check_password(&mut self) -> Result<(), ServerError> {
        let (_, response) = self.ask_frontend("GET", "/api/none/get_load_state?label=none", &Headers::new(), None)?;
        if response.is_unauthorized() { Err(response.failure()) } else { Ok(()) }
    }
}
