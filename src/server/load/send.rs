//! Sending one load.

use std::time::{Duration, Instant};

use super::gateway::header_at_risk;
use super::options::is_secret_header;
use super::reply::{Reply, Verdict};
use super::request::LoadRequest;
use crate::server::error::ServerError;
use crate::server::facts::StagingProtocol;
use crate::server::http::Upload;
use crate::server::net::Stage;
use crate::server::session::Session;

/// Small loads stay with a backend for a while, as asking for one would double their cost.
const BACKEND_KEPT_FOR: Duration = Duration::from_secs(30);
const SMALL_LOAD_BYTES: u64 = 1 << 20;

impl Session {
    /// Sends one load. Whether it may have committed is known to `upload`, not to the result.
    pub fn load(&mut self, request: &LoadRequest<'_>, upload: &mut dyn Upload) -> Result<Reply, ServerError> {
        self.enter(Stage::Preparing);
        let server = self.server()?;
        let headers = request.headers(server)?;
        for (name, value) in headers.iter().filter(|(name, _)| is_secret_header(name)) {
            self.cluster.secrets.add_header(name, value);
        }
        let at_risk = header_at_risk(&headers, request.options);
        let uses_calls = request.staged && server.facts().loads.staging == StagingProtocol::TransactionCalls;
        if let Some(label) = request.label.filter(|_| uses_calls) {
            return self.load_in_transaction(label, headers, at_risk.as_deref(), upload);
        }
        let kept = self.kept_backend.take();
        let (url, since) = match kept {
            Some(kept) if request.input_bytes < SMALL_LOAD_BYTES && kept.1.elapsed() < BACKEND_KEPT_FOR => kept,
            _ => (self.locate_backend(&headers)?, Instant::now()),
        };
        let (url, response) = self.upload(url, headers, at_risk.as_deref(), upload)?;
        let reply = Reply::parse(&response, false)?;
        if !matches!(reply.verdict, Verdict::Failed(_)) {
            self.kept_backend = Some((url, since));
        }
        Ok(reply)
    }
}
