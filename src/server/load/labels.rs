//! What a label may be, and asking what has become of one.

use std::fmt;

use crate::problem::{Cause, Problem};
use crate::server::error::ServerError;
use crate::server::http::Headers;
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

impl fmt::Display for LabelState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}

pub fn check_label(label: &str) -> Result<(), Problem> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-:".contains(&byte);
    if (1..=LABEL_BYTES_MAX).contains(&label.len()) && label.bytes().all(allowed) {
        return Ok(());
    }
    Err(Cause::Settings
        .says(format!("the label '{label}' must be 1 to {LABEL_BYTES_MAX} ASCII letters, digits, '_' or '-'")))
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
            _ => Err(response.failure()),
        }
    }
}
