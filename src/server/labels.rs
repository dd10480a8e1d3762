//! Asking about labels, and finishing or cancelling the transactions behind them.

use std::fmt;

use super::cluster::{Role, Server};
use super::http::{Headers, Response, Upload};
use super::reply::{Reply, ServerError, ServerErrorKind, Verdict};
use super::session::Session;
use super::url::{Url, encode};
use crate::problem::{Cause, Problem};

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

fn header(name: &str, value: impl ToString) -> (String, String) {
    (name.to_owned(), value.to_string())
}

fn is_success(response: &Response) -> bool {
    let json = response.json();
    response.status == 200
        && (json["code"] == 0 || json["status"] == "OK" || json["status"] == "Success" || json["Status"] == "OK")
}

fn mentions(response: &Response, phrases: &[&str]) -> bool {
    let message = response.message().unwrap_or_default().to_lowercase();
    phrases.iter().any(|phrase| message.contains(phrase))
}

impl Session {
    pub(super) fn ask_frontend(
        &mut self,
        method: &str,
        path: &str,
        headers: &Headers,
        body: Option<&[u8]>,
    ) -> Result<(Url, Response), ServerError> {
        self.ask(Some(Role::Frontend), method, path, headers, body)
    }

    fn ask(
        &mut self,
        only: Option<Role>,
        method: &str,
        path: &str,
        headers: &Headers,
        body: Option<&[u8]>,
    ) -> Result<(Url, Response), ServerError> {
        self.on_any_endpoint(|session, endpoint, role| {
            if only.is_some_and(|only| only != role) {
                return Ok(None);
            }
            match session.call(method, endpoint.join(path), headers, body)? {
                (_, response) if response.status >= 502 => Err(session.failure(&response)),
                answered => Ok(Some(answered)),
            }
        })
    }

    pub fn label_state(&mut self, label: &str) -> Result<LabelState, ServerError> {
        let path = self.cluster.database_path(&format!("get_load_state?label={}", encode(label)));
        let (_, response) = self.ask_frontend("GET", &path, &Headers::new(), None)?;
        let json = response.json();
        match json["state"].as_str().or(json["data"].as_str()).filter(|_| is_success(&response)) {
            Some("UNKNOWN") => Ok(LabelState::Unknown),
            Some("PREPARE") => Ok(LabelState::Running),
            Some("PRECOMMITTED" | "PREPARED") => Ok(LabelState::Precommitted),
            Some("COMMITTED") => Ok(LabelState::Committed),
            Some("VISIBLE") => Ok(LabelState::Visible),
            Some("ABORTED") => Ok(LabelState::Aborted),
            _ => Err(self.failure(&response)),
        }
    }

    /// Rolls back the open or staged transaction under `label`. Having none is no failure.
    pub fn abort(&mut self, label: &str) -> Result<(), ServerError> {
        let mut answer = self.finish_transaction(label, None, false);
        if self.server()? == Server::StarRocks && !answer.as_ref().is_ok_and(is_success) {
            // This call ends an ordinary load, and a transaction whose backend is gone.
            let table = Some(self.cluster.access.table.as_str()).filter(|table| !table.is_empty()).unwrap_or(label);
            let path = self.cluster.database_path(&format!("{}/_cancel?label={}", encode(table), encode(label)));
            let (_, cancelled) = self.ask_frontend("POST", &path, &Headers::new(), Some(&[]))?;
            if is_success(&cancelled) || answer.as_ref().is_ok_and(|first| first.json()["Status"] == "TXN_NOT_EXISTS") {
                answer = Ok(cancelled);
            }
        }
        let response = answer?;
        let nothing_open = ["not found", "already aborted", "no transaction found", "not exist", "can not abort"];
        match is_success(&response) || mentions(&response, &nothing_open) {
            true => Ok(()),
            false => Err(self.failure(&response)),
        }
    }

    /// Commits a staged load; safe to repeat. `false` means that it had been rolled back.
    pub fn commit(&mut self, label: &str, transaction: Option<u64>) -> Result<bool, ServerError> {
        let response = self.finish_transaction(label, transaction, true)?;
        if is_success(&response) || mentions(&response, &["already visible", "already committed", "publish timeout"]) {
            Ok(true)
        } else if mentions(&response, &["already aborted"]) {
            Ok(false)
        } else {
            Err(self.failure(&response))
        }
    }

    fn finish_transaction(
        &mut self,
        label: &str,
        transaction: Option<u64>,
        commit: bool,
    ) -> Result<Response, ServerError> {
        let answered = match self.server()? {
            Server::Doris => {
                let subject = transaction.map_or(header("label", label), |id| header("txn_id", id));
                let headers = vec![subject, header("txn_operation", if commit { "commit" } else { "abort" })];
                let path = self.cluster.database_path("_stream_load_2pc");
                self.ask(None, "PUT", &path, &headers, Some(&[]))
            }
            Server::StarRocks => {
                let path = if commit { "/api/transaction/commit" } else { "/api/transaction/rollback" };
                self.ask_frontend("POST", path, &self.transaction_headers(label), Some(&[]))
            }
        };
        Ok(answered?.1)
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

    /// StarRocks's way to stage a load. After any failure the caller must abort the label, since
    /// the bytes of a broken upload stay in the transaction.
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
        let begun = self.reply(&response, true)?;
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
        let queued = self.reply(&response, true)?;
        if queued.verdict != Verdict::Staged {
            return Ok(queued);
        }
        let (_, response) = self.ask_frontend("POST", "/api/transaction/prepare", &named, Some(&[]))?;
        self.reply(&response, true)
    }
}
