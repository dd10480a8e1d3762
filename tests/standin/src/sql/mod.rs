//! As much SQL as it takes to create, fill, replace and describe tables, and to follow server-side loads.

mod accounts;
mod catalog;
mod ddl;
mod describe;
mod execute;
mod insert;
mod jobs;
mod nodes;
mod query;
mod result;
mod syntax;
mod variables;

pub(crate) use execute::execute;
pub(crate) use jobs::Jobs;
pub(crate) use result::{Outcome, Report, ResultColumn, ResultSet};
pub(crate) use syntax::{Expression, Parser, first_word, statements};

use crate::release::Release;
use crate::store::{Overwrite, State, Table, TableName};
use crate::{Cluster, Privilege};
use std::collections::BTreeMap;

/// What lasts from one statement of a connection to the next.
pub(crate) struct Login {
    pub user: String,
    pub db: Option<String>,
    variables: BTreeMap<String, String>,
}

impl Login {
    pub fn new(user: &str, db: Option<&str>) -> Login {
        Login { user: user.to_owned(), db: db.map(String::from), variables: BTreeMap::new() }
    }
}

/// The version that a MySQL client is told.
pub(crate) fn mysql_version(release: Release) -> &'static str {
    match release.is_doris() {
        true => "5.7.99",
        false if release.starrocks_before(3, 3) => "5.1.0",
        false => "8.0.33",
    }
}

pub(crate) struct Session<'a> {
    /// For its nodes only: `state` holds its lock.
    pub cluster: &'a Cluster,
    pub state: &'a mut State,
    pub login: &'a mut Login,
    /// Whether the statement is a test's own, which may cut corners that a client may not.
    pub is_setup: bool,
}

type Command<'a> = fn(&mut Session<'a>, &mut Parser) -> Result<(), String>;
type Query<'a> = fn(&mut Session<'a>, &mut Parser) -> Result<ResultSet, String>;

impl<'a> Session<'a> {
    /// Runs one statement, except for the last step of an overwrite, which it returns.
    pub fn run(&mut self, statement: &str) -> Result<(Outcome, Option<Overwrite>), String> {
        let queries: [(&str, Query<'a>); _] = [
            ("SHOW VARIABLES", |session, parser| session.show_variables(parser, false)),
            ("SHOW SESSION VARIABLES", |session, parser| session.show_variables(parser, false)),
            ("SHOW GLOBAL VARIABLES", |session, parser| session.show_variables(parser, true)),
            ("EXPLAIN", Session::explain),
            ("SELECT", Session::select),
            ("DESC", Session::describe),
            ("DESCRIBE", Session::describe),
            ("SHOW COLUMNS FROM", Session::describe),
            ("SHOW CREATE TABLE", Session::show_create_table),
            ("SHOW DATABASES", Session::show_databases),
            ("SHOW TABLES", Session::show_tables),
            ("SHOW PARTITIONS FROM", Session::show_partitions),
            ("SHOW FRONTENDS", Session::show_frontends),
            ("SHOW BACKENDS", Session::show_backends),
            ("SHOW LOAD", Session::show_load),
            ("SHOW ROUTINE LOAD", |session, parser| session.show_routine_load(parser, false)),
            ("SHOW ALL ROUTINE LOAD", |session, parser| session.show_routine_load(parser, true)),
        ];
        let commands: [(&str, Command<'a>); _] = [
            ("KILL", |_, parser| parser.skip_rest()),
            ("CREATE DATABASE", Session::create_database),
            ("DROP DATABASE", Session::drop_database),
            ("CREATE TABLE", Session::create_table),
            ("DROP TABLE", Session::drop_table),
            ("TRUNCATE TABLE", Session::truncate),
            ("CREATE USER", Session::create_user),
            ("GRANT", Session::grant),
            ("SYNC", |_, parser| parser.end()),
            ("USE", Session::use_database),
            ("SET", Session::set),
            ("LOAD LABEL", Session::start_broker_load),
            ("CANCEL LOAD", Session::cancel_broker_load),
            ("CREATE ROUTINE LOAD", Session::create_routine_load),
            ("PAUSE ROUTINE LOAD FOR", |session, parser| session.move_routine_load(parser, "PAUSED")),
            ("RESUME ROUTINE LOAD FOR", |session, parser| session.move_routine_load(parser, "RUNNING")),
            ("STOP ROUTINE LOAD FOR", |session, parser| session.move_routine_load(parser, "STOPPED")),
        ];
        let parser = &mut Parser::new(statement, self.release())?;
        parser.is_lenient = self.is_setup;
        if let Some((_, query)) = queries.iter().find(|(words, _)| parser.eat(words)) {
            return query(self, parser).and_then(|result| parser.end().map(|()| (Outcome::Rows(result), None)));
        }
        if parser.eat("INSERT") {
            return self.insert(parser).map(|(report, overwrite)| (Outcome::Done(report), overwrite));
        }
        match commands.iter().find(|(words, _)| parser.eat(words)) {
            Some((_, command)) => command(self, parser).map(|()| (Outcome::default(), None)),
            None => parser.unexpected(),
        }
    }

    fn use_database(&mut self, parser: &mut Parser) -> Result<(), String> {
        let mut db = parser.name()?;
        if parser.eat(".") {
            db = parser.name()?;
        }
        parser.end().and_then(|()| self.enter(&db))
    }

    /// Makes this the current database.
    pub fn enter(&mut self, db: &str) -> Result<(), String> {
        if !matches!(db, "information_schema" | "mysql") {
            self.check_database(db)?;
        }
        self.login.db = Some(db.to_owned());
        Ok(())
    }

    fn current_db(&self) -> Result<String, String> {
        self.login.db.clone().ok_or("No database selected".to_owned())
    }

    fn named_or_current_db(&self, parser: &mut Parser) -> Result<String, String> {
        if parser.eat("FROM") { parser.name() } else { self.current_db() }
    }

    fn check_database(&self, db: &str) -> Result<(), String> {
        self.state.check_database(db).map_err(|_| format!("Unknown database '{db}'"))
    }

    fn release(&self) -> Release {
        self.state.config.release()
    }

    /// Reads `name`, `db.name` or `catalog.db.name`.
    fn qualified_name(&self, parser: &mut Parser) -> Result<TableName, String> {
        let (mut db, mut table) = (None, parser.name()?);
        while parser.eat(".") {
            db = Some(std::mem::replace(&mut table, parser.name()?));
        }
        Ok(TableName { db: db.map_or_else(|| self.current_db(), Ok)?, table })
    }

    fn require(&self, privilege: Privilege, on: &TableName) -> Result<(), String> {
        let allowed = self.state.users.check(&self.login.user, privilege, on);
        allowed.map_err(|why| if self.release().is_doris() { why } else { why.replace("(LOAD)", "(INSERT)") })
    }

    fn table(&self, name: &TableName, privilege: Privilege) -> Result<Table, String> {
        self.require(privilege, name)?;
        self.existing(name).cloned()
    }

    /// SQL words a missing table otherwise than a load does.
    fn existing(&self, name: &TableName) -> Result<&Table, String> {
        self.check_database(&name.db)?;
        self.state.tables.get(name).ok_or_else(|| {
            self.release().flavour.pick(
                format!("Table [{}] does not exist in database [{}].", name.table, name.db),
                format!("Unknown table '{}'", name.table),
                format!("Unknown table '{name}'"),
            )
        })
    }
}
