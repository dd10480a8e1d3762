//! What a statement returns, and the clauses that narrow its rows.

use super::{Expression, Parser};
use crate::Row;
use crate::value::{Caster, Type};
use serde_json::Value;

pub(crate) enum Outcome {
    Rows(ResultSet),
    Done(Report),
}

impl Default for Outcome {
    fn default() -> Outcome {
        Outcome::Done(Report::default())
    }
}

impl Outcome {
    pub fn rows(self) -> Option<ResultSet> {
        match self {
            Outcome::Rows(result) => Some(result),
            Outcome::Done(_) => None,
        }
    }
}

/// What an `INSERT` tells of its work. It is empty for other statements.
#[derive(Default)]
pub(crate) struct Report {
    pub loaded: u64,
    pub filtered: u64,
    pub message: String,
}

#[derive(Clone)]
pub(crate) struct ResultColumn {
    pub name: String,
    pub kind: Type,
}

impl ResultColumn {
    pub(super) fn text(name: &str) -> ResultColumn {
        ResultColumn { name: name.to_owned(), kind: Type::VARCHAR }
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
        ResultSet { columns: names.split(' ').map(ResultColumn::text).collect(), rows: rows.into_iter().collect() }
    }

    /// Integers and floats are JSON numbers. Decimals stay text, to keep their digits.
    pub fn json_rows(&self) -> impl Iterator<Item = Vec<Value>> {
        let json = |(value, column): (&Option<String>, &ResultColumn)| match (value, &column.kind) {
            (Some(text), Type::Integer { bits: ..=64 } | Type::Float | Type::Double | Type::Boolean) => {
                json_number(text)
            }
            _ => value.clone().into(),
        };
        self.rows.iter().map(move |row| row.iter().zip(&self.columns).map(json).collect())
    }

    pub(super) fn position(&self, name: &str) -> Result<usize, String> {
        let position = self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name));
        position.ok_or_else(|| format!("Unknown column '{name}'"))
    }

    pub(super) fn evaluate(&self, expression: &Expression, caster: &Caster) -> Result<Vec<Option<String>>, String> {
        expression.check_names(&|name| self.position(name).is_ok())?;
        let value = |row: &Row| expression.evaluate(&|name| row[self.position(name).ok()?].clone(), caster);
        Ok(self.rows.iter().map(value).collect())
    }

    fn keep_where(&mut self, condition: &Expression, caster: &Caster) -> Result<(), String> {
        let mut verdicts = self.evaluate(condition, caster)?.into_iter();
        self.rows.retain(|_| verdicts.next().flatten().is_some_and(|verdict| verdict != "0"));
        Ok(())
    }

    /// Applies the `LIKE` or `WHERE` of a `SHOW`. A pattern is for the first column.
    pub(super) fn like(mut self, parser: &mut Parser, caster: &Caster) -> Result<ResultSet, String> {
        if parser.eat("LIKE") {
            let operands = vec![Expression::Name(self.columns[0].name.clone()), parser.operand()?];
            self.keep_where(&Expression::Apply("LIKE", operands), caster)?;
        }
        self.filter_and_sort(parser, caster)
    }

    /// Applies the `WHERE` and `ORDER BY` that come next, if any.
    pub(super) fn filter_and_sort(mut self, parser: &mut Parser, caster: &Caster) -> Result<ResultSet, String> {
        if parser.eat("WHERE") {
            self.keep_where(&parser.expression()?, caster)?;
        }
        if parser.eat("ORDER BY") {
            let keys = parser
                .list(|parser| Ok((self.position(&parser.name()?)?, !parser.eat("ASC") && parser.eat("DESC"))))?;
            for (at, descends) in keys.into_iter().rev() {
                let kind = &self.columns[at].kind;
                self.rows
                    .sort_by(|a, b| if descends { kind.order(&b[at], &a[at]) } else { kind.order(&a[at], &b[at]) });
            }
        }
        Ok(self)
    }

    pub(super) fn limit(mut self, parser: &mut Parser) -> Result<ResultSet, String> {
        if parser.eat("LIMIT") {
            self.rows.truncate(parser.number()? as usize);
        }
        Ok(self)
    }
}

/// Parsed here, since `serde_json` may miss the last bit of a double. NaN and the infinities stay text.
fn json_number(text: &str) -> Value {
    match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(whole), _) if text != "-0" => whole.into(),
        (_, Ok(double)) if double.is_finite() => double.into(),
        _ => text.into(),
    }
}

pub(super) fn texts<const N: usize>(values: [&str; N]) -> Row {
    values.iter().map(|value| Some(value.to_string())).collect()
}
