//! The steps of a replacement, at the points where a load calls for them.

use std::sync::OnceLock;

use super::checks::{copied_columns, named_partitions};
use super::record::{self, Record};
use super::staging::Staging;
use crate::ledger::{History, Ledger};
use crate::load::{Aftermath, Config, Context, Replacer, Rerun, cluster_of};
use crate::plan::Catalog;
use crate::problem::{Cause, Problem};
use crate::schema::Table;
use crate::server::Pool;
use crate::table::statements::Statements;
use crate::warnings::warn;

/// A load without `--replace` has one too, since it may take the place of a load with it.
pub struct ThroughStaging<'a> {
    context: Context<'a>,
    /// The columns to copy. Set once this run has taken up the staging table.
    columns: OnceLock<String>,
}

impl<'a> ThroughStaging<'a> {
    pub fn new(context: Context<'a>) -> ThroughStaging<'a> {
        ThroughStaging { context, columns: OnceLock::new() }
    }

    fn config(&self) -> &'a Config {
        &self.context.settings.config
    }

    fn recorded<'l>(statements: Statements<'l>, ledger: &'l Ledger) -> Result<Option<Staging<'l>>, Problem> {
        let record = Record::read(&ledger.history())?;
        Ok(record.map(|record| Staging { statements, ledger, record }))
    }
}

/// For a staging table whose load is over, however that went.
fn drop_or_warn(staging: &mut Staging<'_>) {
    if let Err(problem) = staging.drop_table() {
        warn!("the staging table may be left ({problem}); to remove it, run: {}", staging.drop_statement());
    }
}

impl Replacer for ThroughStaging<'_> {
    fn rerun(&self, earlier: Option<&History>, fits: &dyn Fn(&History) -> bool) -> Rerun {
        record::rerun(self.context.settings.rerun(), self.config().replace.is_some(), earlier, fits)
    }

    fn clear_away(&self, old: &Ledger) -> Result<(), Problem> {
        let Ok(Some(mut staging)) = Self::recorded(Statements::new(self.context), old) else { return Ok(()) };
        if staging.record.has_replaced || staging.record.is_dropped {
            drop_or_warn(&mut staging);
            return Ok(());
        }
        // An old overwrite that ended after the new load would bring the old input back.
        staging.settle_overwrites(self.config())?;
        staging.drop_table()
    }

    fn before_ranges(&self, ledger: &Ledger, catalog: &Catalog<'_>, table: &Table) -> Result<Option<Pool>, Problem> {
        let config = self.config();
        let Some(names) = &config.replace else { return Ok(None) };
        let columns = copied_columns(table, catalog, self.context.settings)?;
        let record = Record::read(&ledger.history())?.unwrap_or_else(Record::new);
        let mut staging = Staging { statements: Statements::new(self.context), ledger, record };
        staging.statements.session.check_variables_can_be_set(config.retry).map_err(|error| {
            Problem::from(error).and("--replace needs the MySQL port, to make the overwrite strict")
        })?;
        // Only a frontend's HTTP port tells whether a range is visible.
        staging.statements.label_state(&staging.record.staging_table.clone())?;
        named_partitions(names, &staging.target_partitions()?)?;
        if config.dry_run {
            return Ok(None);
        }
        let columns = self.columns.get_or_init(|| columns);
        if !staging.record.may_have_replaced() {
            staging.open(columns)?;
            log::info!("loading into the staging table {}", staging.name());
        }
        let mut staged = config.clone();
        staged.table = staging.record.staging_table;
        Ok(Some(Pool::new(cluster_of(&staged)?)))
    }

    fn after_ranges(&self, ledger: &Ledger) -> Result<(), Problem> {
        let (Some(columns), config) = (self.columns.get(), self.config()) else { return Ok(()) };
        let mut staging = Self::recorded(Statements::new(self.context), ledger)?.expect("it was opened");
        staging.settle_overwrites(config)?;
        if !staging.record.has_replaced {
            staging.await_visible(config.stall_timeout)?;
            staging.overwrite(columns, config)?;
        }
        drop_or_warn(&mut Staging { statements: Statements::for_cleaning_up(self.context), ..staging });
        Ok(())
    }

    fn after_failure(&self, ledger: &Ledger, problem: &Problem) -> Option<Aftermath> {
        let Ok(Some(mut staging)) = Self::recorded(Statements::for_cleaning_up(self.context), ledger) else {
            return None;
        };
        let may_have_replaced = staging.record.may_have_replaced();
        if self.columns.get().is_some() {
            // Mended input has to be loaded from its start in any case.
            let is_at_fault = matches!(problem.cause, Cause::Data | Cause::Input | Cause::Truncated);
            if is_at_fault || !ledger.is_on_disk() || !ledger.history().has_effect() {
                drop_or_warn(&mut staging);
            } else if staging.record.ids.is_empty() {
                // Its automatic partitions are what the next run will know it by.
                let _ = staging.recognise();
            }
        }
        let is_resumable = !staging.record.is_given_up && !staging.record.is_dropped;
        let mut note = match may_have_replaced {
            true => "the table holds all its old rows or all the new, and which is not known".to_owned(),
            false => "the table is unchanged".to_owned(),
        };
        if is_resumable {
            let name = staging.name();
            note += &format!(
                "; {name} is kept for --resume, and the same command without that flag drops it and starts again"
            );
        }
        Some(Aftermath { may_have_replaced, is_resumable, note })
    }
}
