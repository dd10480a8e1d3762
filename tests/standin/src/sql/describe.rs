//! What a server tells of its databases, tables and columns.

use super::result::{ResultColumn, texts};
use super::{Parser, ResultSet, Session, ddl};
use crate::release::Release;
use crate::store::{Bounds, Column, KeyKind, Schema, TableName};
use crate::value::{Place, Type};
use crate::{Privilege, Row};
use std::sync::Arc;

const INFORMATION_TEXTS: &str = "TABLE_SCHEMA TABLE_NAME COLUMN_NAME IS_NULLABLE DATA_TYPE COLUMN_TYPE COLUMN_KEY EXTRA COLUMN_COMMENT COLUMN_DEFAULT GENERATION_EXPRESSION";
const INFORMATION_NUMBERS: [&str; 6] = [
    "ORDINAL_POSITION",
    "CHARACTER_MAXIMUM_LENGTH",
    "CHARACTER_OCTET_LENGTH",
    "NUMERIC_PRECISION",
    "NUMERIC_SCALE",
    "DATETIME_PRECISION",
];

impl Session<'_> {
    fn may_see(&self, name: &TableName) -> Result<(), String> {
        let others = [Privilege::Load, Privilege::Create, Privilege::Drop, Privilege::Alter];
        others
            .into_iter()
            .fold(self.require(Privilege::Select, name), |allowed, other| self.require(other, name).or(allowed))
    }

    /// Any privilege on a table is enough to have it described.
    fn described(&self, parser: &mut Parser) -> Result<(TableName, Arc<Schema>), String> {
        let name = self.qualified_name(parser)?;
        self.may_see(&name)?;
        let schema = self.existing(&name)?.schema.clone();
        Ok((name, schema))
    }

    pub(super) fn describe(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let ((_, schema), release) = (self.described(parser)?, self.release());
        let rows = schema.shown_columns(release).map(|column| {
            let nullable = if column.nullable { "Yes" } else { "No" };
            let mut row = texts([
                &column.name,
                &column.kind.spelled(release, Place::Describe),
                &if release.is_doris() { nullable.to_owned() } else { nullable.to_uppercase() },
                &column.is_key.to_string(),
            ]);
            row.extend([column.default.clone().map(|default| default.text), Some(extra(column, &schema, release))]);
            row
        });
        Ok(ResultSet::of_text("Field Type Null Key Default Extra", rows))
    }

    pub(super) fn show_create_table(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let (name, schema) = self.described(parser)?;
        let statement = ddl::create_statement(&name.table, &schema, self.release());
        let columns = ["Table", "Create Table"].map(ResultColumn::text).into();
        Ok(ResultSet { columns, rows: vec![texts([&name.table, &statement])] })
    }

    pub(super) fn show_partitions(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let (name, _) = self.described(parser)?;
        let rows = self.existing(&name)?.partitions.iter().map(|partition| {
            let values = match &partition.bounds {
                Bounds::All => Vec::new(),
                Bounds::Range { from, below } => vec![from.clone(), below.clone()],
                Bounds::List(values) => values.iter().cloned().map(Some).collect(),
                Bounds::Exactly(values) => values.clone(),
            };
            let keys: Vec<_> = values.into_iter().map(|key| format!("keys: [{}]; ", key.unwrap_or_default())).collect();
            texts([&partition.id.to_string(), &partition.name, "NORMAL", &keys.join("..")])
        });
        let result = ResultSet::of_text("PartitionId PartitionName State Range", rows);
        result.filter_and_sort(parser, &self.caster()?)?.limit(parser)
    }

    pub(super) fn show_databases(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let names = self.state.databases.iter().map(String::as_str).chain(["information_schema"]);
        ResultSet::of_text("Database", names.map(|name| texts([name]))).like(parser, &self.caster()?)
    }

    pub(super) fn show_tables(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let db = self.named_or_current_db(parser)?;
        self.check_database(&db)?;
        let visible = self.state.tables.keys().filter(|name| name.db == db && self.may_see(name).is_ok());
        let rows = visible.map(|name| texts([&name.table])).collect();
        ResultSet { columns: vec![ResultColumn::text(&format!("Tables_in_{db}"))], rows }.like(parser, &self.caster()?)
    }

    pub(super) fn information_tables(&self) -> ResultSet {
        let visible = self.state.tables.iter().filter(|(name, _)| self.may_see(name).is_ok());
        let rows = visible.map(|(name, table)| texts([&name.db, &name.table, "BASE TABLE", &table.schema.comment]));
        ResultSet::of_text("TABLE_SCHEMA TABLE_NAME TABLE_TYPE TABLE_COMMENT", rows)
    }

    pub(super) fn information_columns(&self) -> ResultSet {
        let release = self.release();
        let visible = self.state.tables.iter().filter(|(name, _)| self.may_see(name).is_ok());
        let rows = visible.flat_map(|(name, table)| {
            let columns = table.schema.shown_columns(release).enumerate();
            columns.map(move |(at, column)| information_row(name, table.schema.keys, at, column, release))
        });
        let mut result = ResultSet::of_text(INFORMATION_TEXTS, rows);
        result.columns.extend(INFORMATION_NUMBERS.map(|name| ResultColumn { name: name.into(), kind: Type::BIGINT }));
        result
    }
}

/// Only Doris tells here of auto-increment and generated columns.
fn extra(column: &Column, schema: &Schema, release: Release) -> String {
    let implied = match schema.keys {
        _ if column.is_key || !release.is_doris() => None,
        KeyKind::Unique if !schema.merges_on_write() => Some("REPLACE"),
        _ => Some("NONE"),
    };
    let notes = [
        column.aggregation.map(|aggregation| aggregation.name()).or(implied),
        (release.is_doris() && column.is_auto_increment).then_some("AUTO_INCREMENT"),
        (release.is_doris() && column.generated.is_some()).then_some("STORED GENERATED"),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(",")
}

fn information_row(name: &TableName, keys: KeyKind, at: usize, column: &Column, release: Release) -> Row {
    let mut row = texts([
        &name.db,
        &name.table,
        &column.name,
        if column.nullable { "YES" } else { "NO" },
        &column.kind.mysql_name(),
        &column.kind.spelled(release, Place::InformationSchema),
        &keys.name()[..if column.is_key { 3 } else { 0 }],
        "",
        &column.comment,
    ]);
    let default = column.default.clone().filter(|_| !release.doris_before(3, 0));
    let generated = column.generated.clone().filter(|_| !release.is_doris());
    row.extend([default, generated].map(|formula| formula.map(|formula| formula.text)));
    let length = match column.kind {
        Type::Char(bytes) | Type::Varchar(bytes) => Some(bytes as u64),
        Type::String => Some(2_147_483_643),
        _ => None,
    };
    // The trap: lengths count bytes already, yet they are multiplied by the width of a character.
    let octets = length.map(|bytes| bytes * if release.is_doris() { 4 } else { 3 });
    let [precision, scale, time_scale] = match column.kind {
        Type::Decimal { precision, scale } => [Some(precision), Some(scale), None],
        Type::Integer { bits } => [Some((1u128 << (bits - 1)).ilog10() + 1), Some(0), None],
        Type::DateTime { scale } if release.is_doris() => [None, None, Some(scale)],
        _ => [None; 3],
    }
    .map(|number| number.map(u64::from));
    row.extend(
        [Some(at as u64 + 1), length, octets, precision, scale, time_scale].map(|number| Some(number?.to_string())),
    );
    row
}
