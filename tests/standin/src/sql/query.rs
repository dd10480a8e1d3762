//! `SELECT` from one table, and the statements that describe tables.

use super::{Expression, Parser, Session, ddl};
use crate::store::{Schema, Type};
use crate::{Privilege, Row};
use serde_json::Value;

#[derive(Clone)]
pub(crate) struct ResultColumn {
    pub name: String,
    pub type_name: String,
    kind: Type,
}

impl ResultColumn {
    fn new(name: &str, type_name: &str) -> ResultColumn {
        ResultColumn {
            name: name.to_owned(),
            type_name: type_name.to_owned(),
            kind: Type::named(type_name, &[]).expect("a known type"),
        }
    }
}

#[derive(Default)]
pub(crate) struct ResultSet {
    pub columns: Vec<ResultColumn>,
    pub rows: Vec<Row>,
}

impl ResultSet {
    /// Text columns under these space-separated names.
    pub(super) fn of_text(names: &str, rows: impl IntoIterator<Item = Row>) -> ResultSet {
        ResultSet {
            columns: names.split(' ').map(|name| ResultColumn::new(name, "VARCHAR")).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// Integers and floats are JSON numbers. Decimals stay text, to keep their digits.
    pub fn json_rows(&self) -> impl Iterator<Item = Vec<Value>> {
        let json = |(value, column): (&Option<String>, &ResultColumn)| match (value, column.kind) {
            (Some(text), Type::Integer { bits: ..=64 } | Type::Double | Type::Boolean) => {
                text.parse().unwrap_or(Value::Null)
            }
            _ => value.clone().into(),
        };
        self.rows.iter().map(move |row| row.iter().zip(&self.columns).map(json).collect())
    }

    fn position(&self, name: &str) -> Result<usize, String> {
        self.columns
            .iter()
            .position(|column| column.name.eq_ignore_ascii_case(name))
            .ok_or(format!("Unknown column '{name}'"))
    }

    fn evaluate(&self, expression: &Expression) -> Result<Vec<Option<String>>, String> {
        expression.check_names(&|name| self.position(name).is_ok())?;
        Ok(self.rows.iter().map(|row| expression.evaluate(&|name| row[self.position(name).ok()?].clone())).collect())
    }

    /// Applies the `WHERE` and `ORDER BY` that come next, if any.
    pub(super) fn filter_and_sort(mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        if parser.eat("WHERE") {
            let mut verdicts = self.evaluate(&parser.expression()?)?.into_iter();
            self.rows.retain(|_| verdicts.next().flatten().is_some_and(|verdict| verdict != "0"));
        }
        if parser.eat("ORDER BY") {
            let keys = parser
                .list(|parser| Ok((self.position(&parser.name()?)?, !parser.eat("ASC") && parser.eat("DESC"))))?;
            for (at, descends) in keys.into_iter().rev() {
                let kind = self.columns[at].kind;
                self.rows.sort_by(
                    |a, b| {
                        if descends { kind.order(&b[at], &a[at]) } else { kind.order(&a[at], &b[at]) }
                    },
                );
            }
        }
        Ok(self)
    }

    pub(super) fn limit(mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        if parser.eat("LIMIT") {
            self.rows.truncate(parser.literal()?.parse().map_err(|_| "Syntax error in LIMIT")?);
        }
        Ok(self)
    }
}

pub(super) fn texts<const N: usize>(values: [&str; N]) -> Row {
    values.iter().map(|value| Some(value.to_string())).collect()
}

enum Item {
    All,
    Count,
    Sum(String),
    Value(Expression),
}

fn item(parser: &mut Parser) -> Result<(Item, Option<String>), String> {
    let item = if parser.eat("*") {
        Item::All
    } else if parser.eat("COUNT ( * )") {
        Item::Count
    } else if parser.eat("SUM (") {
        let name = parser.name()?;
        parser.expect(")").map(|()| Item::Sum(name))?
    } else {
        Item::Value(parser.expression()?)
    };
    Ok((item, parser.eat("AS").then(|| parser.name()).transpose()?))
}

impl Session<'_> {
    pub(super) fn select(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let items = parser.list(item)?;
        let source = if parser.eat("FROM") {
            self.source(parser)?
        } else {
            ResultSet { columns: Vec::new(), rows: vec![Row::new()] }
        };
        let source = source.filter_and_sort(parser)?;
        let whole_column =
            |at: usize| (source.columns[at].clone(), source.rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>());
        let mut outputs = Vec::new();
        for (item, alias) in items {
            match item {
                Item::All => outputs.extend((0..source.columns.len()).map(whole_column)),
                Item::Count => {
                    outputs.push((ResultColumn::new("count(*)", "BIGINT"), vec![Some(source.rows.len().to_string())]))
                }
                Item::Sum(name) => {
                    let (column, values) = whole_column(source.position(&name)?);
                    let sum = values
                        .into_iter()
                        .flatten()
                        .reduce(|sum, value| column.kind.sum(&sum, &value).unwrap_or_default());
                    outputs.push((ResultColumn { name: format!("sum({name})"), ..column }, vec![sum]));
                }
                Item::Value(Expression::Name(name)) => outputs.push(whole_column(source.position(&name)?)),
                Item::Value(expression) => {
                    let values = source.evaluate(&expression)?;
                    let is_integer = values
                        .iter()
                        .flatten()
                        .all(|value| value.parse::<i64>().is_ok_and(|number| number.to_string() == *value));
                    outputs.push((
                        ResultColumn::new(
                            &format!("__expr_{}", outputs.len()),
                            if is_integer { "BIGINT" } else { "VARCHAR" },
                        ),
                        values,
                    ));
                }
            }
            if let (Some(alias), Some((column, _))) = (alias, outputs.last_mut()) {
                column.name = alias;
            }
        }
        let height = outputs.first().map_or(0, |(_, values)| values.len());
        if outputs.iter().any(|(_, values)| values.len() != height) {
            return Err("select list expression not produced by aggregation output".to_owned());
        }
        let rows = (0..height).map(|at| outputs.iter().map(|(_, values)| values[at].clone()).collect()).collect();
        ResultSet { columns: outputs.into_iter().map(|(column, _)| column).collect(), rows }.limit(parser)
    }

    pub(super) fn explain(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        parser.expect("SELECT")?;
        self.select(parser)?;
        let rows = ["PLAN FRAGMENT 0", "  RESULT SINK"].map(|line| texts([line])).into();
        Ok(ResultSet { columns: vec![ResultColumn::new("Explain String", "VARCHAR")], rows })
    }

    fn source(&self, parser: &mut Parser) -> Result<ResultSet, String> {
        if parser.eat("information_schema . columns") {
            let visible = self.state.tables.iter().filter(|(name, _)| {
                [Privilege::Select, Privilege::Load].iter().any(|privilege| self.require(*privilege, name).is_ok())
            });
            let rows = visible.flat_map(|(name, table)| information_rows(&name.db, &name.table, &table.schema));
            let mut result = ResultSet::of_text(
                "TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION IS_NULLABLE DATA_TYPE COLUMN_TYPE COLUMN_KEY COLUMN_DEFAULT",
                rows,
            );
            result.columns[3] = ResultColumn::new("ORDINAL_POSITION", "BIGINT");
            return Ok(result);
        }
        let (_, table) = self.existing_table(parser, Privilege::Select)?;
        let columns = table.schema.columns.iter().map(|column| ResultColumn {
            name: column.name.clone(),
            type_name: column.type_name.clone(),
            kind: column.kind,
        });
        Ok(ResultSet { columns: columns.collect(), rows: table.rows() })
    }

    pub(super) fn describe(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let (_, table) = self.existing_table(parser, Privilege::Select)?;
        let rows = table.schema.columns.iter().map(|column| {
            let described = texts([
                &column.name,
                &column.full_type(),
                if column.nullable { "YES" } else { "NO" },
                &column.is_key.to_string(),
            ]);
            [
                described,
                vec![column.default.clone()],
                texts([column.aggregation.map_or("", |aggregation| aggregation.name())]),
            ]
            .concat()
        });
        Ok(ResultSet::of_text("Field Type Null Key Default Extra", rows))
    }

    pub(super) fn show_create_table(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let (name, table) = self.existing_table(parser, Privilege::Select)?;
        let columns = ["Table", "Create Table"].map(|name| ResultColumn::new(name, "VARCHAR")).into();
        Ok(ResultSet { columns, rows: vec![texts([&name.table, &ddl::create_statement(&name.table, &table.schema)])] })
    }

    pub(super) fn show_databases(&mut self, _: &mut Parser) -> Result<ResultSet, String> {
        let names = self.state.databases.iter().map(String::as_str).chain(["information_schema"]);
        Ok(ResultSet::of_text("Database", names.map(|name| texts([name]))))
    }

    pub(super) fn show_tables(&mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        let db = self.named_or_current_db(parser)?;
        let rows = self.state.tables.keys().filter(|name| name.db == db).map(|name| texts([&name.table])).collect();
        Ok(ResultSet { columns: vec![ResultColumn::new(&format!("Tables_in_{db}"), "VARCHAR")], rows })
    }

    pub(super) fn named_or_current_db(&self, parser: &mut Parser) -> Result<String, String> {
        if parser.eat("FROM") { parser.name() } else { self.current_db() }
    }
}

fn information_rows(db: &str, table: &str, schema: &Schema) -> Vec<Row> {
    let key = &format!("{:?}", schema.keys).to_uppercase()[..3];
    let rows = schema.columns.iter().enumerate().map(|(at, column)| {
        let (nullable, key) = (if column.nullable { "YES" } else { "NO" }, if column.is_key { key } else { "" });
        let mut row = texts([
            db,
            table,
            &column.name,
            &(at + 1).to_string(),
            nullable,
            &column.type_name.to_lowercase(),
            &column.full_type(),
            key,
        ]);
        row.push(column.default.clone());
        row
    });
    rows.collect()
}
