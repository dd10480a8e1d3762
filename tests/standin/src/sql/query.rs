//! `SELECT` from one table.

use super::result::{ResultColumn, texts};
use super::{Expression, Parser, ResultSet, Session};
use crate::value::Type;
use crate::{Privilege, Row};

enum Item {
    All,
    Count,
    Database,
    Sum(String),
    Value(Expression),
}

/// An item of the select list, and the name of its column.
fn item(parser: &mut Parser) -> Result<(Item, String), String> {
    let (item, text) = parser.with_text(|parser| {
        Ok(if parser.eat("*") {
            Item::All
        } else if parser.eat("COUNT ( * )") {
            Item::Count
        } else if parser.eat("DATABASE ( )") {
            Item::Database
        } else if parser.eat("SUM (") {
            let name = parser.name()?;
            parser.expect(")").map(|()| Item::Sum(name))?
        } else {
            Item::Value(parser.expression()?)
        })
    })?;
    let name = match &item {
        _ if parser.eat("AS") => parser.name()?,
        Item::Value(Expression::Name(name)) if !name.starts_with("@@") => name.clone(),
        Item::Value(_) => text,
        _ => text.to_lowercase(),
    };
    Ok((item, name))
}

impl Session<'_> {
    pub(super) fn select(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let (items, caster) = (parser.list(item)?, self.caster()?);
        let source = if parser.eat("FROM") {
            self.source(parser)?
        } else {
            ResultSet { columns: Vec::new(), rows: vec![Row::new()] }
        };
        let source = source.filter_and_sort(parser, &caster)?;
        let values_at = |at: usize| source.rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>();
        let mut outputs = Vec::new();
        for (item, name) in items {
            let (kind, values) = match item {
                Item::All => {
                    outputs.extend(source.columns.iter().cloned().zip((0..).map(values_at)));
                    continue;
                }
                Item::Count => (Type::BIGINT, vec![Some(source.rows.len().to_string())]),
                Item::Database => (Type::VARCHAR, vec![self.login.db.clone(); source.rows.len()]),
                Item::Sum(name) => {
                    let at = source.position(&name)?;
                    let kind = source.columns[at].kind.clone();
                    let add = |sum: String, value: String| kind.sum(&sum, &value).unwrap_or_default();
                    let sum = values_at(at).into_iter().flatten().reduce(add);
                    (kind, vec![sum])
                }
                Item::Value(Expression::Name(name)) if name.starts_with("@@") => {
                    typed(vec![Some(self.variable(&name[2..])?); source.rows.len()])
                }
                Item::Value(Expression::Name(name)) => {
                    let at = source.position(&name)?;
                    (source.columns[at].kind.clone(), values_at(at))
                }
                Item::Value(expression) => typed(source.evaluate(&expression, &caster)?),
            };
            outputs.push((ResultColumn { name, kind }, values));
        }
        let height = outputs.first().map_or(0, |(_, values)| values.len());
        if outputs.iter().any(|(_, values)| values.len() != height) {
            return Err("select list expression not produced by aggregation output".to_owned());
        }
        let rows = (0..height).map(|at| outputs.iter().map(|(_, values)| values[at].clone()).collect()).collect();
        ResultSet { columns: outputs.into_iter().map(|(column, _)| column).collect(), rows }.limit(parser)
    }

    pub(super) fn explain(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        if parser.eat("INSERT") {
            self.plan_insert(parser)?;
        } else {
            parser.expect("SELECT")?;
            self.select(parser)?;
        }
        let rows = ["PLAN FRAGMENT 0", "  RESULT SINK"].map(|line| texts([line])).into();
        Ok(ResultSet { columns: vec![ResultColumn::text("Explain String")], rows })
    }

    fn source(&self, parser: &mut Parser) -> Result<ResultSet, String> {
        let name = self.qualified_name(parser)?;
        match name.to_string().to_ascii_lowercase().as_str() {
            "information_schema.columns" => return Ok(self.information_columns()),
            "information_schema.tables" => return Ok(self.information_tables()),
            _ => {}
        }
        let mut table = self.table(&name, Privilege::Select)?;
        table.batches.retain(|batch| self.state.is_published(batch));
        // Hidden columns come last.
        let width = table.schema.shown_columns(self.release()).count();
        let mut rows = table.rows();
        rows.iter_mut().for_each(|row| row.truncate(width));
        let columns = table.schema.columns[..width].iter();
        let columns = columns.map(|column| ResultColumn { name: column.name.clone(), kind: column.kind.clone() });
        Ok(ResultSet { columns: columns.collect(), rows })
    }
}

/// Expressions have no types here, so a column is BIGINT if all its values could be.
fn typed(values: Vec<Option<String>>) -> (Type, Vec<Option<String>>) {
    let is_integer = |value: &String| value.parse::<i64>().is_ok_and(|number| number.to_string() == *value);
    (if values.iter().flatten().all(is_integer) { Type::BIGINT } else { Type::VARCHAR }, values)
}
