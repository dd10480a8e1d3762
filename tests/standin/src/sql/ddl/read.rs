//! All that follows the table's name in `CREATE TABLE`.

use super::partitions;
use crate::release::Release;
use crate::sql::{Expression, Parser};
use crate::store::{Aggregation, Bounds, Column, Formula, KeyKind, Partitioning, Schema};
use crate::value::{Caster, Type};

const IMPLIED_KEYS_MAX: usize = 3;
pub(super) const WITHOUT_KEYS: &str = "enable_duplicate_without_keys_by_default";

/// A table as it was declared.
#[derive(Default)]
pub(in crate::sql) struct Definition {
    pub schema: Schema,
    pub partitions: Vec<(String, Bounds)>,
    /// Those beyond this many were added by the server.
    pub declared_columns: usize,
    /// The columns of the key clause, if there is one.
    pub declared_keys: Option<Vec<usize>>,
    pub states_distribution: bool,
}

impl Definition {
    pub fn read(parser: &mut Parser, caster: &Caster) -> Result<Definition, String> {
        let mut definition = Definition::default();
        parser.bracketed(column)?.into_iter().flatten().try_for_each(|column| definition.schema.add(column))?;
        definition.declared_columns = definition.schema.columns.len();
        for formula in definition.schema.columns.iter().flat_map(|column| &column.generated) {
            formula.expression.check_names(&|name| definition.schema.position(name).is_some())?;
        }
        while parser.end().is_err() {
            definition.read_clause(parser, caster)?;
        }
        definition.settle_keys(caster.release, parser.is_lenient);
        if definition.schema.property("dynamic_partition.enable") == Some("true") {
            // The scheduler is not imitated, so every row has a place.
            (definition.schema.partitioning, definition.partitions) = (Partitioning::Single, Vec::new());
        }
        Ok(definition)
    }

    fn read_clause(&mut self, parser: &mut Parser, caster: &Caster) -> Result<(), String> {
        let schema = &mut self.schema;
        if let Some(keys) = KeyKind::ALL.into_iter().find(|keys| parser.eat(&format!("{} KEY", keys.name()))) {
            schema.keys = keys;
            self.declared_keys = Some(parser.bracketed(|parser| schema.known(&parser.name()?))?);
        } else if parser.sees("PARTITION BY") || parser.sees("AUTO PARTITION BY") {
            let (partitions, clause) = parser.with_text(|parser| partitions::read(parser, schema, caster))?;
            (self.partitions, schema.partition_clause) = (partitions, Some(clause));
        } else if parser.eat("DISTRIBUTED BY") {
            self.states_distribution = true;
            if !parser.eat("RANDOM") {
                parser.expect("HASH")?;
                schema.hash_columns = parser.bracketed(|parser| schema.known(&parser.name()?))?;
            }
            if parser.eat("BUCKETS") && !(caster.release.is_doris() && parser.eat("AUTO")) {
                parser.number()?;
            }
        } else if parser.eat("ORDER BY") {
            parser.bracketed(|parser| schema.known(&parser.name()?))?;
        } else if parser.eat("PROPERTIES") {
            schema.properties = parser
                .bracketed(|parser| Ok((parser.literal()?, parser.expect("=").and_then(|()| parser.literal())?)))?;
        } else if parser.eat("ENGINE =") {
            parser.word()?;
        } else {
            parser.expect("COMMENT")?;
            schema.comment = parser.literal()?;
        }
        Ok(())
    }

    fn settle_keys(&mut self, release: Release, is_lenient: bool) {
        let schema = &mut self.schema;
        let keys = if let Some(keys) = &self.declared_keys {
            keys.clone()
        } else if schema.columns.iter().any(|column| column.aggregation.is_some()) {
            schema.keys = KeyKind::Aggregate;
            (0..schema.columns.len()).filter(|at| schema.columns[*at].aggregation.is_none()).collect()
        } else if release.is_doris() && schema.property(WITHOUT_KEYS) == Some("true") {
            Vec::new()
        } else {
            // The leading columns, up to and including the first VARCHAR.
            let leading = schema.columns.iter().take(IMPLIED_KEYS_MAX).take_while(|column| column.kind.can_be_key());
            let varchar = leading.clone().position(|column| matches!(column.kind, Type::Varchar(_)));
            (0..varchar.map_or(leading.count(), |at| at + 1)).collect()
        };
        for at in keys {
            schema.columns[at].is_key = true;
            schema.columns[at].nullable &= schema.keys != KeyKind::Primary;
        }
        if release.is_doris() && is_lenient && schema.keys == KeyKind::Primary {
            schema.keys = KeyKind::Unique;
        }
        if release.is_doris() && schema.keys == KeyKind::Unique && schema.property(Schema::MERGE_ON_WRITE).is_none() {
            let merges_on_write = is_lenient || release.doris_since(2, 1);
            schema.properties.push((Schema::MERGE_ON_WRITE.to_owned(), merges_on_write.to_string()));
        }
    }
}

/// `None` for an index.
fn column(parser: &mut Parser) -> Result<Option<Column>, String> {
    if parser.eat("INDEX") {
        return parser.skip_item().map(|()| None);
    }
    let mut column = Column::new(parser.name()?, parser.column_type()?);
    while !parser.sees(",") && !parser.sees(")") {
        if let Some((_, aggregation)) = Aggregation::NAMES.iter().find(|(name, _)| parser.eat(name)) {
            column.aggregation = Some(*aggregation);
        } else if parser.eat("NOT NULL") {
            column.nullable = false;
        } else if parser.eat("COMMENT") {
            column.comment = parser.literal()?;
        } else if parser.eat("AUTO_INCREMENT") {
            (column.is_auto_increment, column.nullable) = (true, false);
            if parser.sees("(") {
                parser.skip("(", ")")?;
            }
        } else if parser.eat("GENERATED ALWAYS AS") || parser.eat("AS") {
            column.generated = Some(formula(parser, Parser::expression)?);
        } else if !(parser.eat("NULL") || parser.eat("DEFAULT NULL")) {
            parser.expect("DEFAULT")?;
            column.default = Some(formula(parser, Parser::operand)?);
        }
    }
    Ok(Some(column))
}

fn formula(parser: &mut Parser, read: fn(&mut Parser) -> Result<Expression, String>) -> Result<Formula, String> {
    let (expression, written) = parser.with_text(read)?;
    let text = if let Expression::Literal(Some(value)) = &expression { value.clone() } else { written };
    Ok(Formula { expression, text })
}
