//! Finishing a load through `_stream_load_2pc`.

use std::io;

use super::reply::Reply;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::{GroupCommit, Role};
use crate::server::http::{Headers, Payload, Response, Upload, header};
use crate::server::session::Session;
use crate::server::url::encode;

impl Session {
    /// `operation` is `commit` or `abort`.
    pub(super) fn finish_two_phase(
        &mut self,
        operation: &str,
        label: &str,
        transaction: Option<u64>,
    ) -> Result<Response, ServerError> {
        let subject = transaction.map_or(header("label", label), |id| header("txn_id", id));
        let headers = vec![subject, header("txn_operation", operation)];
        let path = self.cluster.database_path("_stream_load_2pc");
        self.on_any_endpoint(|session, endpoint, role| {
            let mut url = endpoint.join(&path);
            // On this path a backend does not decode the database's name, so it cannot get the frontend's spelling.
            if role == Role::Frontend && !session.cluster.access.database.is_ascii() {
                let response =
                    session.http.send("PUT", &url, &session.with_credentials(&headers), Payload::Bytes(&[]))?;
                let Some(backend) = session.redirect(&url, &response)? else {
                    return response.unless_unavailable().map(Some);
                };
                url = backend;
            }
            session.call("PUT", url.with_raw_letters(), &headers, Some(&[]))?.1.unless_unavailable().map(Some)
        })
    }

    /// Only an abort by id works everywhere. Doris 2.0 refuses one by label, and cloud mode reports success
    /// for it even where it does nothing.
    pub(super) fn abort_two_phase(&mut self, label: &str, transaction: Option<u64>) -> Result<Response, ServerError> {
        let response = self.finish_two_phase("abort", label, transaction)?;
        let wants_id = response.mentions(&["no transaction id selected", "convert txn_id"]);
        if transaction.is_some() || !(wants_id || response.is_success()) {
            return Ok(response);
        }
        let is_open = match self.label_state(label) {
            Ok(state) => state.is_open(),
            Err(error) if error.kind.is_passing() && self.cluster.may_have_frontend() => return Err(error),
            Err(_) => wants_id,
        };
        if !is_open {
            return Ok(Response::success());
        }
        if self.cluster.access.table.is_empty() {
            let path = self.cluster.database_path(&format!("_cancel?label={}", encode(label)));
            let (_, cancelled) = self.ask_frontend("POST", &path, &Headers::new(), Some(&[]))?;
            let needs_table = format!("this server rolls {label} back only by way of its table; add --table");
            return if cancelled.is_success() {
                Ok(cancelled)
            } else {
                Err(ServerErrorKind::Refused.says(needs_table))
            };
        }
        match self.label_holder(label)? {
            Some(id) => self.finish_two_phase("abort", label, Some(id)),
            None => Ok(Response::success()),
        }
    }

    /// Learns the id of a label's transaction from the refusal of another load under that label.
    /// `None` if the label is free.
    fn label_holder(&mut self, label: &str) -> Result<Option<u64>, ServerError> {
        let mut headers = (self.server()?.facts().headers.for_group_commit)(GroupCommit::Off);
        // If the label is free, this ends the transaction that the request begins.
        headers.extend([header("label", label), header("strict_mode", "probe")]);
        let backend = self.locate_backend(&Headers::new())?;
        let (_, response) = self.upload(backend, headers, None, &mut NeverSent)?;
        Ok(Reply::parse(&response, false)?.label_holder)
    }
}

/// A body that breaks its request off, so that the request cannot commit whatever a gateway does to it.
struct NeverSent;

impl Upload for NeverSent {
    fn length(&self) -> Option<u64> {
        None
    }

    fn before_start(&mut self) -> io::Result<()> {
        self.before_end()
    }

    fn pending(&mut self) -> io::Result<&[u8]> {
        Ok(&[])
    }

    fn consume(&mut self, _: usize) {}

    fn before_end(&mut self) -> io::Result<()> {
        Err(io::Error::other("it did not say which transaction holds the label"))
    }
}
