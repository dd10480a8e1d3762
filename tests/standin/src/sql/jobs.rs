//! Broker Load and Routine Load. The jobs go through their states and load nothing.

use super::result::texts;
use super::{Parser, ResultSet, Session};
use crate::store::TableName;
use crate::{Cluster, Privilege};

#[derive(Default)]
pub(crate) struct Jobs {
    broker: Vec<Job>,
    routine: Vec<Job>,
    next_broker_failure: Option<String>,
}

struct Job {
    id: u64,
    /// The database, and the job's label or name.
    name: TableName,
    table: String,
    kind: &'static str,
    state: &'static str,
    failure: Option<String>,
}

impl Job {
    fn is_loading(&self) -> bool {
        matches!(self.state, "PENDING" | "LOADING")
    }
}

/// Server-side loads.
impl Cluster {
    /// Makes the next Broker Load end `CANCELLED` with this message. A job moves one step with
    /// each `SHOW LOAD`: `PENDING`, `LOADING`, then its end.
    pub fn fail_next_broker_load(&self, message: &str) {
        self.state().jobs.next_broker_failure = Some(message.to_owned());
    }
}

impl Session<'_> {
    fn new_job(&mut self, name: TableName, table: String, state: &'static str) -> Result<Job, String> {
        let target = TableName::new(&name.db, &table);
        self.table(&target, Privilege::Load)?;
        Ok(Job { id: self.state.next_id(), name, table, kind: "BROKER", state, failure: None })
    }

    /// Uses up the label of an `INSERT`, which `SHOW LOAD` then lists. Returns the transaction's id.
    pub(super) fn record_insert(&mut self, table: &TableName, label: &str) -> Result<u64, String> {
        let id = self.state.use_up_label(table, label)?;
        let job = self.new_job(TableName::new(&table.db, label), table.table.clone(), "FINISHED")?;
        self.state.jobs.broker.push(Job { kind: "INSERT", ..job });
        Ok(id)
    }

    pub(super) fn start_broker_load(&mut self, parser: &mut Parser) -> Result<(), String> {
        let name = self.qualified_name(parser)?;
        parser.expect("(")?;
        while !parser.eat("INTO TABLE") {
            parser.skip("(", ")")?;
        }
        let table = parser.name()?;
        parser.skip_rest()?;
        let job = self.new_job(name, table, "PENDING")?;
        let jobs = &mut self.state.jobs;
        if jobs.broker.iter().any(|other| other.name == job.name && other.state != "CANCELLED") {
            return Err(format!("Label [{}] has already been used.", job.name.table));
        }
        jobs.broker.push(Job {
            failure: jobs.next_broker_failure.take().map(|why| format!("type:LOAD_RUN_FAIL; msg:{why}")),
            ..job
        });
        Ok(())
    }

    pub(super) fn show_load(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let db = self.named_or_current_db(parser)?;
        let mut rows = Vec::new();
        for job in self.state.jobs.broker.iter_mut().filter(|job| job.name.db == db) {
            let progress = if job.state == "FINISHED" { "ETL:100%; LOAD:100%" } else { "ETL:100%; LOAD:0%" };
            let created = format!("2026-01-01 00:{:02}:{:02}", rows.len() / 60, rows.len() % 60);
            let mut row = texts([&job.id.to_string(), &job.name.table, job.state, progress, job.kind, &created]);
            let counts =
                (job.state == "FINISHED").then(|| "unselected.rows=0; dpp.abnorm.ALL=0; dpp.norm.ALL=0".to_owned());
            row.extend([counts, job.failure.clone().filter(|_| job.state == "CANCELLED"), None]);
            rows.push(row);
            job.state = match job.state {
                "PENDING" => "LOADING",
                "LOADING" if job.failure.is_some() => "CANCELLED",
                "LOADING" => "FINISHED",
                ended => ended,
            };
        }
        ResultSet::of_text("JobId Label State Progress Type CreateTime EtlInfo ErrorMsg URL", rows)
            .filter_and_sort(parser, &self.caster()?)?
            .limit(parser)
    }

    pub(super) fn cancel_broker_load(&mut self, parser: &mut Parser) -> Result<(), String> {
        let db = self.named_or_current_db(parser)?;
        parser.expect("WHERE LABEL =")?;
        let name = TableName::new(&db, &parser.literal()?);
        parser.end()?;
        let job = self.state.jobs.broker.iter_mut().rfind(|job| job.name == name).ok_or("Load job does not exist")?;
        if !job.is_loading() {
            return Err("There is no uncompleted job".to_owned());
        }
        (job.state, job.failure) = ("CANCELLED", Some("type:USER_CANCEL; msg:user cancel".to_owned()));
        Ok(())
    }

    pub(super) fn create_routine_load(&mut self, parser: &mut Parser) -> Result<(), String> {
        let name = self.qualified_name(parser)?;
        parser.expect("ON")?;
        let table = parser.name()?;
        parser.skip_rest()?;
        if self.state.jobs.routine.iter().any(|job| job.name == name && job.state != "STOPPED") {
            return Err(format!("Name {} already used in db {}", name.table, name.db));
        }
        let job = self.new_job(name, table, "RUNNING")?;
        self.state.jobs.routine.push(job);
        Ok(())
    }

    pub(super) fn move_routine_load(&mut self, parser: &mut Parser, state: &'static str) -> Result<(), String> {
        let name = self.qualified_name(parser)?;
        parser.end()?;
        let job = self.state.jobs.routine.iter_mut().find(|job| job.name == name && job.state != "STOPPED");
        let job = job.ok_or(format!("There is not operable routine load job with name {}", name.table))?;
        if job.state == state {
            return Err(format!("Could not transform {state} to {state}"));
        }
        job.state = state;
        Ok(())
    }

    pub(super) fn show_routine_load(&mut self, parser: &mut Parser, shows_stopped: bool) -> Result<ResultSet, String> {
        let wanted = parser.eat("FOR").then(|| self.qualified_name(parser)).transpose()?;
        let db = wanted.as_ref().map_or_else(|| self.named_or_current_db(parser), |name| Ok(name.db.clone()))?;
        let jobs = self
            .state
            .jobs
            .routine
            .iter()
            .filter(|job| job.name.db == db && wanted.as_ref().is_none_or(|name| *name == job.name));
        let rows = jobs
            .filter(|job| shows_stopped || job.state != "STOPPED")
            .map(|job| texts([&job.id.to_string(), &job.name.table, &db, &job.table, job.state, "KAFKA"]));
        Ok(ResultSet::of_text("Id Name DbName TableName State DataSourceType", rows))
    }
}
