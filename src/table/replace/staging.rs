//! The staging table: making it, knowing it again, and dropping it.

use std::time::{Duration, Instant};

use super::record::Record;
use crate::ledger::{Ledger, RangeState};
use crate::load::range_label;
use crate::problem::{Cause, Problem};
use crate::server::LabelState;
use crate::table::statements::{Partitions, Statements, ids_of};

pub const POLL: Duration = Duration::from_millis(200);
/// A follower may take this long to hear of what the leader has done.
pub const LAG_MAX: Duration = Duration::from_secs(5);

pub struct Staging<'a> {
    pub statements: Statements<'a>,
    pub ledger: &'a Ledger,
    pub record: Record,
}

impl Staging<'_> {
    pub fn name(&self) -> String {
        self.statements.name(&self.record.staging_table)
    }

    pub fn target(&self) -> String {
        self.statements.name(&self.ledger.header.table)
    }

    pub fn drop_statement(&self) -> String {
        // Without FORCE it would stay in the recycle bin, and an unpublished load would keep it.
        format!("DROP TABLE IF EXISTS {} FORCE", self.name())
    }

    pub fn save(&self) -> Result<(), Problem> {
        self.record.write(self.ledger)
    }

    /// Creates it unless an earlier run has, and tries the privileges that the later steps need.
    pub fn open(&mut self, columns: &str) -> Result<(), Problem> {
        if self.record.first_ids.is_some() {
            return self.recognise().map(drop);
        }
        let (name, target) = (self.name(), self.target());
        let needs = |problem: Problem| match problem.message.to_lowercase().contains("denied") {
            true => problem.and("--replace needs to create, load, select from and drop tables in the database"),
            false => problem,
        };
        if Record::read(&self.ledger.history())?.is_none() {
            // Nothing has that name yet, so this only shows whether the user may drop it.
            self.statements.ensure(&[], &self.drop_statement()).map_err(needs)?;
            self.save()?;
        }
        self.statements.ensure_table(&format!("CREATE TABLE IF NOT EXISTS {name} LIKE {target}")).map_err(needs)?;
        let table = self.record.staging_table.clone();
        let made = self.poll(LAG_MAX, |staging| staging.statements.partitions(&table))?;
        self.record.ids =
            ids_of(&made.ok_or_else(|| Cause::Server.says(format!("{name} is missing just after its creation")))?);
        self.record.first_ids = Some(self.record.ids.clone());
        let shown = self.statements.query(&format!("SHOW CREATE TABLE {name}"))?;
        let definition = shown.rows.first().and_then(|row| row.get(1)?.as_str()).unwrap_or_default();
        self.record.keeps_duplicates =
            !["UNIQUE KEY", "PRIMARY KEY", "AGGREGATE KEY"].iter().any(|keys| definition.contains(keys));
        self.save()?;

        // Not every version can explain an insert, so only a missing privilege counts.
        let explain = format!("EXPLAIN INSERT INTO {target} ({columns}) SELECT {columns} FROM {name}");
        match self.statements.session.execute_with(&[], &explain, Duration::ZERO, self.statements.retry) {
            Err(error) if error.message.to_lowercase().contains("denied") => Err(needs(error.into())),
            _ => Ok(()),
        }
    }

    /// Asks until there is an answer, or `patience` is used up.
    pub fn poll<T>(
        &mut self,
        patience: Duration,
        mut ask: impl FnMut(&mut Self) -> Result<Option<T>, Problem>,
    ) -> Result<Option<T>, Problem> {
        let began = Instant::now();
        loop {
            match ask(self)? {
                None if began.elapsed() < patience => self.statements.session.pause(POLL)?,
                answer => return Ok(answer),
            }
        }
    }

    /// Its partitions, unless it has gone or another table has its name. Rules add and drop
    /// partitions, so one id in common is enough.
    fn find(&mut self) -> Result<Option<Partitions>, Problem> {
        let (found, ids) = (self.statements.partitions(&self.record.staging_table)?, &self.record.ids);
        Ok(found.filter(|found| ids.is_empty() || found.values().any(|id| ids.contains(id))))
    }

    /// Gives its partitions, and records those that it has gained.
    pub fn recognise(&mut self) -> Result<Partitions, Problem> {
        let Some(partitions) = self.find()? else {
            return Err(self.spoiled("has been dropped, emptied or replaced by another table"));
        };
        if ids_of(&partitions) != self.record.ids {
            self.record.ids = ids_of(&partitions);
            self.save()?;
        }
        Ok(partitions)
    }

    fn spoiled(&self, how: &str) -> Problem {
        Cause::Data.says(format!("the staging table {} {how}; run the load again", self.name()))
    }

    /// A statement reads only what is published, and a range may be committed long before that.
    pub fn await_visible(&mut self, patience: Duration) -> Result<(), Problem> {
        let history = self.ledger.history();
        let listed = history.ranges.iter().filter(|(_, known)| matches!(known.standing, RangeState::Committed(_)));
        let numbers: Vec<u64> = (0..history.earlier.next_range).chain(listed.map(|(number, _)| *number)).collect();
        drop(history);
        for label in numbers.into_iter().map(|number| range_label(&self.ledger.header.id, number)) {
            // Servers forget only the labels that have ended.
            let has_ended = |state: LabelState| (state != LabelState::Committed && !state.is_open()).then_some(());
            if self.poll(patience, |staging| staging.statements.label_state(&label).map(has_ended))?.is_none() {
                return Err(
                    Cause::Server.says(format!("{label} is committed, but the server has not published it yet"))
                );
            }
        }
        Ok(())
    }

    pub fn check_rows(&mut self) -> Result<(), Problem> {
        let totals = self.ledger.history().totals();
        let (held, loaded) = (self.statements.count_rows(&self.record.staging_table)?, totals.tally.counts.loaded);
        match held {
            0 if loaded == 0 => {
                Err(Cause::Data.says("the input has no row to store; to empty a table, use TRUNCATE TABLE"))
            }
            _ if held == 0 || (held != loaded && self.record.keeps_duplicates && totals.estimated_ranges == 0) => {
                Err(self.spoiled(&format!("holds {held} rows, but {loaded} were loaded into it")))
            }
            _ => Ok(()),
        }
    }

    /// Leaves alone a table that merely has its name.
    pub fn drop_table(&mut self) -> Result<(), Problem> {
        if self.record.is_dropped {
            return Ok(());
        }
        // A ledger that cannot be written is no reason to keep the table.
        self.record.is_given_up = !self.record.has_replaced;
        let _ = self.save();
        if self.find()?.is_some() {
            self.statements.ensure(&[], &self.drop_statement())?;
        }
        self.record.is_dropped = true;
        let _ = self.save();
        Ok(())
    }
}
