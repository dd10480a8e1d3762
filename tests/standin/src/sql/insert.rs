//! `INSERT INTO` and `INSERT OVERWRITE`.

use super::{Expression, Parser, Report, Session};
use crate::store::{Batch, Overwrite, Schema, Sink, Table, TableName};
use crate::value::{Caster, Type};
use crate::{Privilege, Row};
use std::sync::Arc;

/// A statement that has been read and checked, and has changed nothing yet.
pub(super) struct Insert {
    name: TableName,
    table: Table,
    overwrites: bool,
    /// Empty for the whole table.
    partitions: Vec<String>,
    /// Doris's `PARTITION (*)`.
    detects_partitions: bool,
    label: Option<String>,
    targets: Vec<usize>,
    rows: Vec<Vec<Given>>,
}

/// A value for a column, or `None` if it could not be cast.
type Given = Option<Option<String>>;

impl Session<'_> {
    pub(super) fn plan_insert(&mut self, parser: &mut Parser) -> Result<Insert, String> {
        let (release, overwrites) = (self.release(), parser.eat("OVERWRITE"));
        if !overwrites {
            parser.expect("INTO")?;
        } else if release.is_doris() {
            parser.expect("TABLE")?;
        }
        let name = self.qualified_name(parser)?;
        let table = self.table(&name, Privilege::Load)?;
        let detects_partitions = overwrites && release.doris_since(2, 1) && parser.eat("PARTITION ( * )");
        let partitions = if parser.eat("PARTITION") { parser.bracketed(Parser::name)? } else { Vec::new() };
        table.check_partitions(&partitions)?;
        let label = parser.eat("WITH LABEL").then(|| parser.name()).transpose()?;
        let targets = self.targets(parser, &table.schema)?;
        let kinds: Vec<_> = targets.iter().map(|at| &table.schema.columns[*at].kind).collect();
        let rows = self.given_rows(parser, &kinds)?;
        if let Some(column) =
            targets.iter().map(|at| &table.schema.columns[*at]).find(|column| column.generated.is_some())
        {
            return Err(match release.is_doris() {
                true => format!("The value specified for generated column '{}' is not allowed.", column.name),
                false => format!("generated column '{}' can not be specified", column.name),
            });
        }
        parser.end()?;
        Ok(Insert { name, table, overwrites, partitions, detects_partitions, label, targets, rows })
    }

    fn targets(&self, parser: &mut Parser, schema: &Schema) -> Result<Vec<usize>, String> {
        let expects_generated = self.release().is_doris() && !self.is_setup;
        let targets: Vec<usize> = match parser.sees("(") {
            true => parser.bracketed(|parser| schema.known(&parser.name()?))?,
            false => (0..schema.columns.len())
                .filter(|at| expects_generated || schema.columns[*at].generated.is_none())
                .collect(),
        };
        match schema.columns.iter().enumerate().find(|(at, column)| !column.is_optional() && !targets.contains(at)) {
            Some((_, column)) => Err(format!("'{}' must be explicitly mentioned in column permutation", column.name)),
            None => Ok(targets),
        }
    }

    fn given_rows(&mut self, parser: &mut Parser, kinds: &[&Type]) -> Result<Vec<Vec<Given>>, String> {
        let caster = self.caster()?;
        let check_width = |width| (width == kinds.len()).then_some(()).ok_or("Column count doesn't match value count");
        if parser.eat("VALUES") {
            return parser.list(|parser| {
                let values = parser.bracketed(Parser::expression)?;
                check_width(values.len())?;
                Ok(values.iter().zip(kinds).map(|(value, kind)| given(value, kind, &caster)).collect())
            });
        }
        parser.expect("SELECT")?;
        let source = self.select(parser)?;
        check_width(source.columns.len())?;
        let convert = |row: Row| {
            let values = row.into_iter().zip(&source.columns).zip(kinds);
            let values = values.map(|((value, from), to)| match value {
                Some(text) if from.kind != **to => caster.cast(to, &text).map(Some),
                same => Some(same),
            });
            values.collect()
        };
        Ok(source.rows.into_iter().map(convert).collect())
    }

    /// Commits the rows. Those of an overwrite show only once the caller has replaced the partitions.
    pub(super) fn insert(&mut self, parser: &mut Parser) -> Result<(Report, Option<Overwrite>), String> {
        let (insert, caster) = (self.plan_insert(parser)?, self.caster()?);
        let Insert { name, table, overwrites, mut partitions, detects_partitions, label, targets, rows } = insert;
        let (is_strict, is_dynamic) = (self.is_on("enable_insert_strict"), self.is_on("dynamic_overwrite"));
        let makes_partitions = !overwrites || is_dynamic || self.is_on("enable_auto_create_when_overwrite");
        let config = &self.state.config;
        let sink =
            Sink { table: &table, config, caster: &caster, partitions: &partitions, makes_partitions, is_strict };
        let offered = rows.len();
        let rows: Vec<Row> = rows.into_iter().filter_map(|values| admitted(values, &targets, &sink)).collect();
        let (loaded, filtered) = (rows.len() as u64, (offered - rows.len()) as u64);
        if is_strict && filtered > 0 {
            return Err("Insert has filtered data in strict mode".to_owned());
        }
        if overwrites && partitions.is_empty() {
            // The trap: these two modes leave alone the partitions that no row goes to.
            let touched = rows.iter().filter_map(|row| table.partition_for(&table.partition_key(row, &caster)));
            partitions = match detects_partitions || (is_dynamic && table.schema.partition_clause.is_some()) {
                true => touched.map(|partition| partition.name.clone()).collect(),
                false => table.partitions.iter().map(|partition| partition.name.clone()).collect(),
            };
        }
        let id = label.as_ref().map(|label| self.record_insert(&name, label)).transpose()?;
        let (id, label) = (
            id.unwrap_or_else(|| self.state.next_id()),
            label.unwrap_or_else(|| format!("insert_{}", self.state.next_uuid())),
        );
        let message = format!("{{'label':'{label}', 'status':'VISIBLE', 'txnId':'{id}'}}");
        let (report, batch) = (Report { loaded, filtered, message }, Arc::new(Batch { rows, ..Batch::default() }));
        if overwrites {
            return Ok((report, Some(Overwrite { name, table_id: table.id, partitions, label, batch })));
        }
        self.state.append(label, name, batch).map(|()| (report, None))
    }
}

fn given(value: &Expression, kind: &Type, caster: &Caster) -> Given {
    match value.evaluate(&|_| None, caster) {
        Some(_) => value.evaluate_as(kind, &|_| None, caster).map(Some),
        None => Some(None),
    }
}

/// The whole row, unless it is filtered.
fn admitted(values: Vec<Given>, targets: &[usize], sink: &Sink) -> Option<Row> {
    let mut given = vec![None; sink.table.schema.columns.len()];
    for (at, value) in targets.iter().zip(values) {
        given[*at] = Some(value.or((!sink.is_strict).then_some(None))?);
    }
    let columns = given.into_iter().zip(&sink.table.schema.columns);
    let mut row = columns.map(|(value, column)| value.unwrap_or_else(|| sink.default(column))).collect();
    sink.generate(&mut row);
    sink.admit(&mut row, &[]).ok().map(|()| row)
}
