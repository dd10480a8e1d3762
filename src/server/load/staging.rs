//! Staging a load through the calls `begin`, `load` and `prepare`.

use super::reply::{Reply, Verdict};
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::Role;
use crate::server::http::{Headers, Response, Upload, header};
use crate::server::session::Session;
use crate::server::url::Url;

impl Session {
    pub(super) fn transaction_headers(&self, label: &str) -> Headers {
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
        upload: &mut dyn Upload,
    ) -> Result<Reply, ServerError> {
        let named = self.transaction_headers(label);
        let with = |wanted: &dyn Fn(&str) -> bool| -> Headers {
            named.iter().chain(load_headers.iter().filter(|(name, _)| wanted(name))).cloned().collect()
        };
        let begin = with(&|name| matches!(name, "timeout" | "warehouse"));
        let (backend, response) = self.begin(&begin)?;
        let begun = Reply::parse(&response, true)?;
        if begun.verdict != Verdict::Staged {
            return Ok(begun);
        }
        // The label is pinned to the backend that began it.
        let Some(prefix) = backend.path.rfind("/begin").map(|end| &backend.path[..end]) else {
            return Err(
                ServerErrorKind::Refused.says(format!("{} began a transaction at an unknown path", backend.address()))
            );
        };
        let url = Url { path: format!("{prefix}/load"), ..backend.clone() };
        let (_, response) = self.upload(url, with(&|name| name != "label"), upload)?;
        let queued = Reply::parse(&response, true)?;
        if queued.verdict != Verdict::Staged {
            return Ok(queued);
        }
        let (_, response) = self.ask_frontend("POST", "/api/transaction/prepare", &named, Some(&[]))?;
        Reply::parse(&response, true)
    }
}
