//! The points at which a load lets `--replace` act. The layer above implements them.

use super::config::Rerun;
use crate::ledger::{History, Ledger};
use crate::plan::Catalog;
use crate::problem::Problem;
use crate::schema::Table;
use crate::server::Pool;

pub trait Replacer: Sync {
    /// What to do about an earlier run. `fits` says whether the files and options are still the same.
    fn rerun(&self, earlier: Option<&History>, fits: &dyn Fn(&History) -> bool) -> Rerun;

    /// Removes what an earlier load has left on the server, before its ledger goes.
    fn clear_away(&self, old: &Ledger) -> Result<(), Problem>;

    /// Where the ranges go, unless that is the table itself.
    fn before_ranges(&self, ledger: &Ledger, catalog: &Catalog<'_>, table: &Table) -> Result<Option<Pool>, Problem>;

    /// Called once every range is in. The load is finished only if this succeeds.
    fn after_ranges(&self, ledger: &Ledger) -> Result<(), Problem>;

    /// `None` if the ledger's ranges went into the table itself.
    fn after_failure(&self, ledger: &Ledger, problem: &Problem) -> Option<Aftermath>;
}

/// What a failed replacement has left.
pub struct Aftermath {
    pub may_have_replaced: bool,
    pub is_resumable: bool,
    /// The same, for the user.
    pub note: String,
}
