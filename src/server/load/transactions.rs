//! Committing or rolling back the transaction behind a label.

use crate::server::error::ServerError;
use crate::server::facts::StagingProtocol;
use crate::server::http::{Headers, Response, header};
use crate::server::session::Session;
use crate::server::url::encode;

impl Session {
    /// Rolls back the open or staged transaction under `label`. Having none is no failure.
    pub fn abort(&mut self, label: &str) -> Result<(), ServerError> {
        let mut answer = self.finish_transaction(label, None, false);
        if self.server()?.facts().loads.staging == StagingProtocol::TransactionCalls
            && !answer.as_ref().is_ok_and(Response::is_success)
        {
            // This call ends an ordinary load, and a transaction whose backend is gone.
            let table = Some(self.cluster.access.table.as_str()).filter(|table| !table.is_empty()).unwrap_or(label);
            let path = self.cluster.database_path(&format!("{}/_cancel?label={}", encode(table), encode(label)));
            let (_, cancelled) = self.ask_frontend("POST", &path, &Headers::new(), Some(&[]))?;
            if cancelled.is_success() || answer.as_ref().is_ok_and(|first| first.json()["Status"] == "TXN_NOT_EXISTS") {
                answer = Ok(cancelled);
            }
        }
        let response = answer?;
        let nothing_open = ["not found", "already aborted", "no transaction found", "not exist", "can not abort"];
        match response.is_success() || response.mentions(&nothing_open) {
            true => Ok(()),
            false => Err(response.failure()),
        }
    }

    /// Commits a staged load; safe to repeat. `false` means that it had been rolled back.
    pub fn commit(&mut self, label: &str, transaction: Option<u64>) -> Result<bool, ServerError> {
        let response = self.finish_transaction(label, transaction, true)?;
        if response.is_success() || response.mentions(&["already visible", "already committed", "publish timeout"]) {
            Ok(true)
        } else if response.mentions(&["already aborted"]) {
            Ok(false)
        } else {
            Err(response.failure())
        }
    }

    fn finish_transaction(
        &mut self,
        label: &str,
        transaction: Option<u64>,
        commit: bool,
    ) -> Result<Response, ServerError> {
        let answered = match self.server()?.facts().loads.staging {
            StagingProtocol::TwoPhaseHeader => {
                let subject = transaction.map_or(header("label", label), |id| header("txn_id", id));
                let headers = vec![subject, header("txn_operation", if commit { "commit" } else { "abort" })];
                let path = self.cluster.database_path("_stream_load_2pc");
                self.ask(None, "PUT", &path, &headers, Some(&[]))
            }
            StagingProtocol::TransactionCalls => {
                let path = if commit { "/api/transaction/commit" } else { "/api/transaction/rollback" };
                self.ask_frontend("POST", path, &self.transaction_headers(label), Some(&[]))
            }
        };
        Ok(answered?.1)
    }
}
