//! Staging a load, and finishing it, through the calls under `/api/transaction`.

use super::labels::LabelState;
use super::reply::{Reply, Verdict};
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::Role;
use crate::server::http::{Headers, Response, Upload, header};
use crate::server::session::Session;
use crate::server::url::{Url, encode};

impl Session {
    pub(super) fn transaction_call(&mut self, operation: &str, label: &str) -> Result<Response, ServerError> {
        let (path, headers) = (format!("/api/transaction/{operation}"), self.transaction_headers(label));
        Ok(self.ask_frontend("POST", &path, &headers, Some(&[]))?.1)
    }

    pub(super) fn roll_back_transaction(&mut self, label: &str) -> Result<Response, ServerError> {
        let answer = self.transaction_call("rollback", label);
        if answer.as_ref().is_ok_and(Response::is_success) {
            return answer;
        }
        // This call ends an ordinary load, and a transaction whose backend is gone or busy.
        let table = Some(self.cluster.access.table.as_str()).filter(|table| !table.is_empty()).unwrap_or(label);
        let path = self.cluster.database_path(&format!("{}/_cancel?label={}", encode(table), encode(label)));
        let (_, cancelled) = self.ask_frontend("POST", &path, &Headers::new(), Some(&[]))?;
        let was_no_transaction = answer.as_ref().is_ok_and(|first| first.json()["Status"] == "TXN_NOT_EXISTS");
        if cancelled.is_success() || was_no_transaction { Ok(cancelled) } else { answer }
    }

    fn transaction_headers(&self, label: &str) -> Headers {
        let access = &self.cluster.access;
        vec![header("label", label), header("db", &access.database), header("table", &access.table)]
    }

    /// Goes to another frontend only if nothing was sent, since a second `begin` would clash with
    /// the first and look like another load's.
    fn begin(&mut self, headers: &Headers) -> Result<(Url, Response), ServerError> {
        self.on_any_endpoint(|session, endpoint, role| {
            let call = || session.call("POST", endpoint.join("/api/transaction/begin"), headers, Some(&[]));
            match (role == Role::Frontend).then(call) {
                Some(Err(unsent)) if unsent.kind == ServerErrorKind::Unreachable => Err(unsent),
                sent => Ok(sent),
            }
        })?
    }

    /// After any failure the caller must abort the label, since the bytes of a broken upload stay
    /// in the transaction.
    pub(super) fn load_in_transaction(
        &mut self,
        label: &str,
        load_headers: Headers,
        at_risk: Option<&str>,
        upload: &mut dyn Upload,
    ) -> Result<Reply, ServerError> {
        let named = self.transaction_headers(label);
        let with = |wanted: &dyn Fn(&str) -> bool| -> Headers {
            named.iter().chain(load_headers.iter().filter(|(name, _)| wanted(name))).cloned().collect()
        };
        let begin = with(&|name| matches!(name, "timeout" | "warehouse"));
        let (backend, response) = self.begin(&begin)?;
        let begun = Reply::parse(&response, true)?;
        // The label is pinned to the backend that began it.
        let at_backend =
            |operation: &str| match backend.path.rfind("/begin") {
                Some(end) => Ok(Url { path: format!("{}/{operation}", &backend.path[..end]), ..backend.clone() }),
                None => Err(ServerErrorKind::Refused
                    .says(format!("{} began a transaction at an unknown path", backend.address()))),
            };
        // After an abort at the frontend alone, the backend holds the label until it is told directly.
        if begun.verdict == Verdict::LabelBusy
            && matches!(self.label_state(label)?, LabelState::Aborted | LabelState::Unknown)
        {
            self.call("POST", at_backend("rollback")?, &named, Some(&[]))?;
        }
        if begun.verdict != Verdict::Staged {
            return Ok(begun);
        }
        let url = at_backend("load")?;
        let (_, response) = self.upload(url, with(&|name| name != "label"), at_risk, upload)?;
        let queued = Reply::parse(&response, true)?;
        if queued.verdict != Verdict::Staged {
            return Ok(queued);
        }
        Reply::parse(&self.transaction_call("prepare", label)?, true)
    }
}
