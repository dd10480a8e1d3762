//! As much SQL as it takes to set up a table, look into it and follow server-side loads.

mod ddl;
mod describe;
mod jobs;
mod query;
mod result;
mod syntax;
mod variables;

pub(crate) use jobs::Jobs;
pub(crate) use result::ResultSet;
pub(crate) use syntax::{Expression, Parser, first_word};

use crate::release::Release;
use crate::store::{Batch, Sink, State, Table, TableName};
use crate::{Privilege, Row};
use std::collections::BTreeMap;
use std::sync::Arc;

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
    pub state: &'a mut State,
    pub login: &'a mut Login,
    /// Whether the statement is a test's own, which may cut corners that a client may not.
    pub is_setup: bool,
}

type Command<'a> = fn(&mut Session<'a>, &mut Parser) -> Result<(), String>;
type Query<'a> = fn(&mut Session<'a>, &mut Parser) -> Result<ResultSet, String>;

impl<'a> Session<'a> {
    /// Runs one statement, and returns its rows if it is of a kind that has any.
    pub fn run(&mut self, statement: &str) -> Result<Option<ResultSet>, String> {
        let queries: [(&str, Query<'a>); 15] = [
            ("SHOW PARTITIONS FROM", Session::show_partitions),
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
            ("SHOW LOAD", Session::show_load),
            ("SHOW ROUTINE LOAD", |session, parser| session.show_routine_load(parser, false)),
            ("SHOW ALL ROUTINE LOAD", |session, parser| session.show_routine_load(parser, true)),
        ];
        let commands: [(&str, Command<'a>); 16] = [
            ("KILL", |_, parser| parser.skip_rest()),
            ("CREATE DATABASE", Session::create_database),
            ("DROP DATABASE", Session::drop_database),
            ("CREATE TABLE", Session::create_table),
            ("DROP TABLE", Session::drop_table),
            ("TRUNCATE TABLE", Session::truncate),
            ("CREATE USER", Session::create_user),
            ("GRANT", Session::grant),
            ("INSERT INTO", Session::insert),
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
            return query(self, parser).and_then(|result| parser.end().map(|()| Some(result)));
        }
        match commands.iter().find(|(words, _)| parser.eat(words)) {
            Some((_, command)) => command(self, parser).map(|()| None),
            None => parser.unexpected(),
        }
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
        self.state.users.check(&self.login.user, privilege, on)
    }

    fn table(&self, name: &TableName, privilege: Privilege) -> Result<Table, String> {
        self.require(privilege, name)?;
        self.state.table(name).cloned()
    }

    fn create_database(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_exist, db) = (parser.eat("IF NOT EXISTS"), parser.name()?);
        parser.skip_rest()?;
        self.require(Privilege::Admin, &TableName::new(&db, "*"))?;
        (self.state.databases.insert(db.clone()) || may_exist)
            .then_some(())
            .ok_or(format!("Can't create database '{db}'; database exists"))
    }

    fn drop_database(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_be_missing, db) = (parser.eat("IF EXISTS"), parser.name()?);
        parser.skip_rest()?;
        self.require(Privilege::Admin, &TableName::new(&db, "*"))?;
        self.state.tables.retain(|name, _| name.db != db);
        (self.state.databases.remove(&db) || may_be_missing)
            .then_some(())
            .ok_or(format!("Can't drop database '{db}'; database doesn't exist"))
    }

    fn create_table(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_exist, name) = (parser.eat("IF NOT EXISTS"), self.qualified_name(parser)?);
        let definition = ddl::Definition::read(parser, &self.caster()?)?;
        self.require(Privilege::Admin, &name)?;
        if self.is_setup {
            self.state.databases.insert(name.db.clone());
        }
        self.state.check_database(&name.db)?;
        if self.state.tables.contains_key(&name) && !may_exist {
            return Err(format!("Table '{}' already exists", name.table));
        }
        if !self.state.tables.contains_key(&name) {
            self.state.add_table(name, Arc::new(definition.schema), definition.partitions);
        }
        Ok(())
    }

    fn drop_table(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_be_missing, name) = (parser.eat("IF EXISTS"), self.qualified_name(parser)?);
        parser.skip_rest()?;
        self.require(Privilege::Admin, &name)?;
        (self.state.tables.remove(&name).is_some() || may_be_missing)
            .then_some(())
            .ok_or(format!("Unknown table '{}'", name.table))
    }

    fn truncate(&mut self, parser: &mut Parser) -> Result<(), String> {
        let name = self.qualified_name(parser)?;
        let table = self.table(&name, Privilege::Load)?;
        parser.end()?;
        self.state.tables.insert(name, Table { batches: Vec::new(), ..table });
        Ok(())
    }

    fn create_user(&mut self, parser: &mut Parser) -> Result<(), String> {
        parser.eat("IF NOT EXISTS");
        let user = account(parser)?;
        let password = if parser.eat("IDENTIFIED BY") { parser.literal()? } else { String::new() };
        parser.end()?;
        self.require(Privilege::Admin, &TableName::new("*", "*"))?;
        self.state.users.set_password(&user, &password);
        Ok(())
    }

    fn grant(&mut self, parser: &mut Parser) -> Result<(), String> {
        let privileges = parser.list(|parser| match parser.word()?.to_ascii_uppercase().trim_end_matches("_PRIV") {
            "LOAD" | "INSERT" => Ok(Privilege::Load),
            "SELECT" => Ok(Privilege::Select),
            "ALL" | "ADMIN" | "ALTER" | "CREATE" | "DROP" => Ok(Privilege::Admin),
            other => Err(format!("Unknown privilege type {other}")),
        })?;
        parser.expect("ON")?;
        let mut parts = Vec::new();
        while parts.is_empty() || parser.eat(".") {
            parts.push(if parser.eat("*") { "*".to_owned() } else { parser.name()? });
        }
        let on = match &parts[..] {
            [.., db, table] => TableName::new(db, table),
            _ => TableName::new(&parts[0], "*"),
        };
        parser.expect("TO")?;
        let user = account(parser)?;
        parser.end()?;
        self.require(Privilege::Admin, &on)?;
        privileges.into_iter().try_for_each(|privilege| self.state.users.grant(&user, privilege, on.clone()))
    }

    fn insert(&mut self, parser: &mut Parser) -> Result<(), String> {
        let name = self.qualified_name(parser)?;
        let (table, caster) = (self.table(&name, Privilege::Load)?, self.caster()?);
        let (schema, config) = (&table.schema, &self.state.config);
        let targets: Vec<usize> = match parser.sees("(") {
            true => parser.bracketed(|parser| schema.known(&parser.name()?))?,
            false => (0..schema.columns.len()).filter(|at| schema.columns[*at].generated.is_none()).collect(),
        };
        let sink =
            Sink { table: &table, config, caster: &caster, partitions: &[], makes_partitions: true, is_strict: true };
        parser.expect("VALUES")?;
        let rows = parser.list(|parser| {
            let values = parser.bracketed(Parser::expression)?;
            if values.len() != targets.len() {
                return Err("Column count doesn't match value count".to_owned());
            }
            let row =
                schema.columns.iter().enumerate().map(|(at, column)| match targets.iter().position(|to| *to == at) {
                    Some(index) if values[index].evaluate(&|_| None, &caster).is_none() => Some(None),
                    Some(index) => values[index].evaluate_as(&column.kind, &|_| None, &caster).map(Some),
                    None => Some(sink.default(column)),
                });
            let admitted = row.collect::<Option<Row>>().and_then(|mut row| {
                sink.generate(&mut row);
                sink.admit(&mut row, &[]).ok().map(|()| row)
            });
            admitted.ok_or("Insert has filtered data in strict mode".to_owned())
        })?;
        parser.end()?;
        let label = format!("insert_{}", self.state.next_uuid());
        self.state.append(label, name, Arc::new(Batch { rows, ..Batch::default() }))
    }
}

/// Reads `user` or `'user'@'host'`, and drops the host.
fn account(parser: &mut Parser) -> Result<String, String> {
    let user = parser.name().or_else(|_| parser.literal())?;
    if parser.eat("@") {
        parser.literal()?;
    }
    Ok(user)
}
