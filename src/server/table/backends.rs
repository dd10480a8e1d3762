//! Counting the backends, which bounds a new table's replicas.

use crate::server::error::ServerError;
use crate::server::http::Headers;
use crate::server::session::Session;

impl Session {
    /// Those that are up, and all of them. `None` if the frontend does not tell.
    pub fn backend_counts(&mut self) -> Result<Option<(u32, u32)>, ServerError> {
        let json = self.ask_frontend("GET", "/api/health", &Headers::new(), None)?.1.json();
        let count = |key: &str| json[key].as_u64().or(json["data"][key].as_u64())?.try_into().ok();
        Ok(count("online_backend_num").zip(count("total_backend_num")))
    }
}
