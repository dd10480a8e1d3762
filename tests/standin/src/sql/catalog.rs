//! Creating and dropping databases and tables.

use super::ddl::{Definition, Rules};
use super::{Parser, Session};
use crate::Privilege;
use crate::store::{Bounds, Partitioning, Schema, Table, TableName};
use std::sync::Arc;

impl Session<'_> {
    /// `None` for a test's own statements, which are spared these refusals.
    fn rules(&self) -> Option<Rules<'_>> {
        (!self.is_setup).then(|| Rules {
            config: &self.state.config,
            live_backends: self.cluster.backends().filter(|backend| backend.is_up()).count(),
            allows_unicode: self.is_on("enable_unicode_name_support"),
            allows_decimal256: self.is_on("enable_decimal256") || self.release().starrocks_since(4, 0),
        })
    }

    pub(super) fn create_database(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_exist, db) = (parser.eat("IF NOT EXISTS"), parser.name()?);
        parser.skip_rest()?;
        self.require(Privilege::Create, &TableName::new(&db, "*"))?;
        self.rules().map_or(Ok(()), |rules| rules.check_name("database", &db))?;
        (self.state.databases.insert(db.clone()) || may_exist)
            .then_some(())
            .ok_or(format!("Can't create database '{db}'; database exists"))
    }

    pub(super) fn drop_database(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_be_missing, db) = (parser.eat("IF EXISTS"), parser.name()?);
        parser.skip_rest()?;
        self.require(Privilege::Drop, &TableName::new(&db, "*"))?;
        self.state.tables.retain(|name, _| name.db != db);
        (self.state.databases.remove(&db) || may_be_missing)
            .then_some(())
            .ok_or(format!("Can't drop database '{db}'; database doesn't exist"))
    }

    pub(super) fn create_table(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_exist, name) = (parser.eat("IF NOT EXISTS"), self.qualified_name(parser)?);
        let scope = if self.release().is_doris() { name.clone() } else { TableName::new(&name.db, "*") };
        self.require(Privilege::Create, &scope)?;
        let (schema, partitions) = if parser.eat("LIKE") { self.copied(parser)? } else { self.declared(parser)? };
        if self.is_setup {
            self.state.databases.insert(name.db.clone());
        }
        self.check_database(&name.db)?;
        if self.state.tables.contains_key(&name) {
            return may_exist.then_some(()).ok_or(format!("Table '{}' already exists", name.table));
        }
        if let Some(rules) = self.rules() {
            rules.check_name("table", &name.table)?;
            rules.check_replicas(&schema)?;
        }
        self.state.add_table(name, schema, partitions);
        Ok(())
    }

    fn declared(&self, parser: &mut Parser) -> Result<Blueprint, String> {
        let mut definition = Definition::read(parser, &self.caster()?)?;
        self.rules().map_or(Ok(()), |rules| rules.check(&definition))?;
        if definition.schema.replicas().is_none() {
            let config = &self.state.config;
            let replicas = if self.is_setup || config.cloud { 1 } else { config.default_replicas };
            definition.schema.properties.push(("replication_num".to_owned(), replicas.to_string()));
        }
        Ok((Arc::new(definition.schema), definition.partitions))
    }

    /// The copy has the rule for automatic partitions, and none of those that it has made.
    fn copied(&self, parser: &mut Parser) -> Result<Blueprint, String> {
        let Table { schema, mut partitions, .. } = self.table(&self.qualified_name(parser)?, Privilege::Select)?;
        if self.release().is_doris() {
            parser.eat("WITH ROLLUP");
        }
        parser.end()?;
        partitions.retain(|_| matches!(schema.partitioning, Partitioning::Declared(_)));
        Ok((schema, partitions.into_iter().map(|partition| (partition.name, partition.bounds)).collect()))
    }

    pub(super) fn drop_table(&mut self, parser: &mut Parser) -> Result<(), String> {
        let (may_be_missing, name) = (parser.eat("IF EXISTS"), self.qualified_name(parser)?);
        let is_forced = parser.eat("FORCE");
        parser.end()?;
        self.require(Privilege::Drop, &name)?;
        let is_publishing = |table: &Table| table.batches.iter().any(|batch| !self.state.is_published(batch));
        if !is_forced && self.state.tables.get(&name).is_some_and(is_publishing) {
            return Err(format!(
                "There are still some transactions in the COMMITTED state waiting to be completed. The table [{}] cannot be dropped.",
                name.table
            ));
        }
        (self.state.tables.remove(&name).is_some() || may_be_missing)
            .then_some(())
            .ok_or(format!("Unknown table '{}'", name.table))
    }

    pub(super) fn truncate(&mut self, parser: &mut Parser) -> Result<(), String> {
        let name = self.qualified_name(parser)?;
        let mut table = self.table(&name, Privilege::Load)?;
        parser.end()?;
        table.batches.clear();
        table.partitions.iter_mut().for_each(|partition| partition.id = self.state.next_id());
        self.state.tables.insert(name, table);
        Ok(())
    }
}

/// A table's schema and its declared partitions.
type Blueprint = (Arc<Schema>, Vec<(String, Bounds)>);
