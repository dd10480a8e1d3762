//! Learning the cluster's own time zone.

use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::session::Session;

impl Session {
    /// `None` if only backends are known, or this login or version runs no SQL.
    pub(in crate::server) fn zone(&mut self) -> Result<Option<String>, ServerError> {
        let shown = match self.query("SHOW VARIABLES LIKE '%time_zone'") {
            Ok(shown) => shown,
            Err(error) if matches!(error.kind, ServerErrorKind::Denied | ServerErrorKind::Refused) => return Ok(None),
            Err(_) if !self.cluster.may_run_sql() => return Ok(None),
            Err(error) => return Err(error),
        };
        let variable =
            |name: &str| shown.rows.iter().find(|row| row.first().is_some_and(|key| key == name))?.get(1)?.as_str();
        let zone = match variable("time_zone") {
            Some(zone) if zone.eq_ignore_ascii_case("system") => variable("system_time_zone"),
            zone => zone,
        };
        // Both servers take this abbreviation for China's time, not America's.
        Ok(zone.map(|zone| if zone == "CST" { "Asia/Shanghai" } else { zone }).map(str::to_owned))
    }
}
