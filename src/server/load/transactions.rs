//! Committing or rolling back the transaction behind a label.

use crate::server::error::ServerError;
use crate::server::facts::StagingProtocol;
use crate::server::session::Session;

/// How the servers say that there is nothing to roll back.
#[rustfmt::skip]
const NOTHING_OPEN: &[&str] = &[
    "not found", "no transaction found", "not exist", "has no node", "has no backend", "already aborted",
    "can not abort", "cannot abort committed", "could not abort",
];

impl Session {
    /// Rolls back the open or staged transaction under `label`. Having none is no failure.
    pub fn abort(&mut self, label: &str, transaction: Option<u64>) -> Result<(), ServerError> {
        let response = match self.server()?.facts().loads.staging {
            StagingProtocol::TwoPhaseHeader => self.abort_two_phase(label, transaction)?,
            StagingProtocol::TransactionCalls => self.roll_back_transaction(label)?,
        };
        if response.is_success() || response.mentions(NOTHING_OPEN) { Ok(()) } else { Err(response.failure()) }
    }

    /// Commits a staged load; safe to repeat. `false` means that it had been rolled back.
    pub fn commit(&mut self, label: &str, transaction: Option<u64>) -> Result<bool, ServerError> {
        let response = match self.server()?.facts().loads.staging {
            StagingProtocol::TwoPhaseHeader => self.finish_two_phase("commit", label, transaction)?,
            StagingProtocol::TransactionCalls => self.transaction_call("commit", label)?,
        };
        if response.is_success() || response.mentions(&["already visible", "already committed", "publish timeout"]) {
            Ok(true)
        } else if response.mentions(&["already aborted"]) {
            Ok(false)
        } else {
            Err(response.failure())
        }
    }
}
