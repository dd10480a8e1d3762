//! The connection over which a table is made, looked at and dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;

use crate::load::{Context, Stop};
use crate::problem::{Cause, Problem};
use crate::schema::quote_name;
use crate::server::{LabelState, Lent, Retry, Rows, Server, ServerError, Session, Stage, connect, says_missing};

/// After a failure the cluster may be down, and the user is waiting to hear of it.
const CLEANING_ATTEMPTS: u32 = 3;

/// A table's partitions: the id of each, by its name. An id is never given out again.
pub type Partitions = BTreeMap<String, String>;

pub fn ids_of(partitions: &Partitions) -> BTreeSet<String> {
    partitions.values().cloned().collect()
}

pub struct Statements<'a> {
    pub session: Lent<'a>,
    pub retry: Retry,
    database: &'a str,
}

impl<'a> Statements<'a> {
    pub fn new(context: Context<'a>) -> Statements<'a> {
        let config = &context.settings.config;
        let session = context.pool.lend(Stop::new(context.cancel_when.cloned()).abandon());
        Statements { session, retry: config.retry, database: &config.database }
    }

    /// These go on for a few seconds after a cancellation, and do not wait long for a cluster that is down.
    pub fn for_cleaning_up(context: Context<'a>) -> Statements<'a> {
        let mut statements = Statements::new(context);
        statements.session.enter(Stage::Settling);
        statements.retry.attempts = Some(CLEANING_ATTEMPTS);
        statements
    }

    pub fn server(&mut self) -> Result<Server, Problem> {
        connect(&mut self.session, self.retry, |session| session.server())
    }

    /// A table of the load's database, as SQL names it.
    pub fn name(&self, table: &str) -> String {
        format!("{}.{}", quote_name(self.database), quote_name(table))
    }

    pub fn query(&mut self, statement: &str) -> Result<Rows, Problem> {
        connect(&mut self.session, self.retry, |session| session.query(statement))
    }

    /// Runs a statement that is harmless to repeat, again if its outcome is unknown.
    pub fn ensure(&mut self, variables: &[(&str, &str)], statement: &str) -> Result<(), Problem> {
        let retry = self.retry;
        let attempt = |session: &mut Session| {
            let ran = match variables {
                [] => session.execute(statement, retry),
                _ => session.execute_with(variables, statement, Duration::ZERO, retry),
            };
            match ran {
                Err(error) if error.may_have_run => Err(error),
                answered => Ok(answered),
            }
        };
        Ok(connect(&mut self.session, retry, attempt)?.map(drop)?)
    }

    /// Like `ensure`, for a table whose columns may have names that are not ASCII. Only some versions
    /// need to be told so, which takes the MySQL port, and they then refuse other names.
    pub fn ensure_table(&mut self, statement: &str) -> Result<(), Problem> {
        match (self.ensure(&[], statement), self.server()?.ddl().unicode_names_variable) {
            (Err(problem), Some(variable)) if problem.message.to_lowercase().contains("incorrect") => {
                self.ensure(&[(variable, "true")], statement)
            }
            (ran, _) => ran,
        }
    }

    /// `None` if there is no such table.
    pub fn partitions(&mut self, table: &str) -> Result<Option<Partitions>, Problem> {
        let statement = format!("SHOW PARTITIONS FROM {}", self.name(table));
        let is_missing = |error: &ServerError| !error.kind.is_passing() && says_missing(&error.message);
        let shown = connect(&mut self.session, self.retry, |session| match session.query(&statement) {
            Err(error) if is_missing(&error) => Ok(None),
            shown => shown.map(Some),
        })?;
        let Some(shown) = shown else { return Ok(None) };
        let partition = |row| Some((text(shown.get(row, "PartitionName")?), text(shown.get(row, "PartitionId")?)));
        let partitions: Option<Partitions> = (0..shown.rows.len()).map(partition).collect();
        partitions.map(Some).ok_or_else(|| Cause::Server.says("SHOW PARTITIONS gives no PartitionId or PartitionName"))
    }

    pub fn count_rows(&mut self, table: &str) -> Result<u64, Problem> {
        let counted = self.query(&format!("SELECT COUNT(*) FROM {}", self.name(table)))?;
        let count = counted.rows.first().and_then(|row| text(row.first()?).parse().ok());
        count.ok_or_else(|| Cause::Server.says(format!("the server gives no count of the rows in {table}")))
    }

    pub fn label_state(&mut self, label: &str) -> Result<LabelState, Problem> {
        connect(&mut self.session, self.retry, |session| session.label_state(label))
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
