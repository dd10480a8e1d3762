//! As much SQL as it takes to set up a table, look into it and follow server-side loads.

mod ddl;
mod expression;
mod jobs;
mod parser;
mod query;

pub(crate) use expression::Expression;
pub(crate) use jobs::Jobs;
pub(crate) use parser::{Parser, first_word};
pub(crate) use query::ResultSet;

use crate::store::{Batch, State, Table, TableName};
use crate::{Privilege, Row};
use std::sync::Arc;

pub(crate) struct Session<'a> {
    pub state: &'a mut State,
    pub user: &'a str,
    pub db: Option<&'a str>,
    /// Whether `CREATE TABLE` makes a missing database, to spare a test the extra statement.
    pub creates_databases: bool,
}

type Command<'a> = fn(&mut Session<'a>, &mut Parser) -> Result<(), String>;
type Query<'a> = fn(&mut Session<'a>, &mut Parser) -> Result<ResultSet, String>;

impl<'a> Session<'a> {
    /// Runs one statement, and returns its rows if it is of a kind that has any.
    pub fn run(&mut self, statement: &str) -> Result<Option<ResultSet>, String> {
        let queries: [(&str, Query<'a>); 11] = [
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
            ("SET", |_, parser| parser.skip_rest()),
            ("LOAD LABEL", Session::start_broker_load),
            ("CANCEL LOAD", Session::cancel_broker_load),
            ("CREATE ROUTINE LOAD", Session::create_routine_load),
            ("PAUSE ROUTINE LOAD FOR", |session, parser| session.move_routine_load(parser, "PAUSED")),
            ("RESUME ROUTINE LOAD FOR", |session, parser| session.move_routine_load(parser, "RUNNING")),
            ("STOP ROUTINE LOAD FOR", |session, parser| session.move_routine_load(parser, "STOPPED")),
        ];
        let parser = &mut Parser::new(statement)?;
        if let Some((_, query)) = queries.iter().find(|(words, _)| parser.eat(words)) {
            return query(self, parser).and_then(|result| parser.end().map(|()| Some(result)));
        }
        match commands.iter().find(|(words, _)| parser.eat(words)) {
            Some((_, command)) => command(self, parser).map(|()| None),
            None => parser.unexpected(),
        }
    }

    fn current_db(&self) -> Result<String, String> {
        self.db.map(String::from).ok_or("No database selected".to_owned())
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
        self.state.users.check(self.user, privilege, on)
    }

    fn existing_table(&self, parser: &mut Parser, privilege: Privilege) -> Result<(TableName, Table), String> {
        let name = self.qualified_name(parser)?;
        self.require(privilege, &name)?;
        let table = self.state.table(&name)?.clone();
        Ok((name, table))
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
        let schema = Arc::new(ddl::schema(parser)?);
        self.require(Privilege::Admin, &name)?;
        if self.creates_databases {
            self.state.databases.insert(name.db.clone());
        }
        self.state.check_database(&name.db)?;
        if self.state.tables.contains_key(&name) && !may_exist {
            return Err(format!("Table '{}' already exists", name.table));
        }
        self.state.tables.entry(name).or_insert(Table { schema, batches: Vec::new() });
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
        let (name, table) = self.existing_table(parser, Privilege::Load)?;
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
        let (name, Table { schema, .. }) = self.existing_table(parser, Privilege::Load)?;
        let position = |parser: &mut Parser| {
            parser.name().and_then(|name| schema.position(&name).ok_or(format!("Unknown column '{name}'")))
        };
        let targets = if parser.sees("(") { parser.bracketed(position)? } else { (0..schema.columns.len()).collect() };
        parser.expect("VALUES")?;
        let rows = parser.list(|parser| {
            let values = parser.bracketed(Parser::expression)?;
            if values.len() != targets.len() {
                return Err("Column count doesn't match value count".to_owned());
            }
            let row = schema.columns.iter().enumerate().map(|(at, column)| {
                let given =
                    targets.iter().position(|target| *target == at).map(|index| values[index].evaluate(&|_| None));
                match given.unwrap_or(column.default.clone()) {
                    Some(text) => column.kind.cast(&text).map(Some),
                    None => column.nullable.then_some(None),
                }
            });
            row.collect::<Option<Row>>()
                .filter(|row| schema.has_partition_for(row, &[]))
                .ok_or("Insert has filtered data in strict mode".to_owned())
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
