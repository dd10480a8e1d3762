//! Finding a backend, and getting a body to it.

use crate::log_prefix::LogPrefix;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::Role;
use crate::server::http::{Headers, Payload, Response, Upload, expect_continue};
use crate::server::session::{HOPS_MAX, Session, too_many_redirects};
use crate::server::url::Url;

/// These have no bearing on the choice of backend, and can exceed a frontend's header limit.
const NOT_FOR_PROBES: [&str; 5] = ["label", "columns", "jsonpaths", "where", "two_phase_commit"];

impl Session {
    /// Asks a frontend for a backend with an empty request, which also tests login and privilege.
    pub(in crate::server) fn locate_backend(&mut self, load_headers: &Headers) -> Result<Url, ServerError> {
        let mut headers = self.with_credentials(load_headers);
        headers.retain(|(name, _)| !NOT_FOR_PROBES.contains(&name.as_str()));
        headers.push(expect_continue());
        let path = self.cluster.table_path("_stream_load");
        self.on_any_endpoint(|session, endpoint, role| {
            let url = endpoint.join(&path);
            if role == Role::Backend {
                return Ok(Some(url));
            }
            let response = session.http.send("PUT", &url, &headers, Payload::Bytes(&[]))?;
            match session.redirect(&url, &response)? {
                Some(backend) => Ok(Some(backend)),
                // A gateway that follows redirects by itself.
                None if response.json().get("TxnId").is_some() => Ok(Some(url)),
                None => Err(response.failure()),
            }
        })
    }

    /// Follows redirects until a backend takes the body, and says where that was.
    pub(super) fn upload(
        &mut self,
        mut url: Url,
        mut headers: Headers,
        at_risk: Option<&str>,
        upload: &mut dyn Upload,
    ) -> Result<(Url, Response), ServerError> {
        headers.push(expect_continue());
        let headers = self.with_credentials(&headers);
        for _ in 0..HOPS_MAX {
            self.check_gateway(&url, at_risk)?;
            log::debug!("{LogPrefix}PUT {url}");
            let sent = self.http.send("PUT", &url, &headers, Payload::Upload(upload));
            if !sent.as_ref().is_err_and(|failure| failure.kind == ServerErrorKind::Unreachable) {
                self.cluster.note_backend(&url);
            }
            let response = sent.map_err(|failure| self.note_if_unreachable(failure, &url))?;
            match self.redirect(&url, &response)? {
                None => return Ok((url, response)),
                Some(_) if response.upload_began => {
                    return Err(
                        ServerErrorKind::Transient.says(format!("{} redirected after taking data", url.address()))
                    );
                }
                Some(next) => url = next,
            }
        }
        Err(too_many_redirects(&url))
    }
}
