//! The expressions of `columns`, `where` and `WHERE`, evaluated over text.

use super::functions::{FUNCTIONS, STORING_FUNCTIONS, apply, is_true};
use super::parser::{Parser, Token};
use crate::value::{Caster, Type};

/// Infix operators, from the loosest binding to the tightest.
const LEVELS: [&[&str]; 5] =
    [&["OR"], &["AND"], &["=", "!=", "<>", "<", "<=", ">", ">=", "LIKE"], &["+", "-"], &["*", "/", "%"]];
const COMPARISON: usize = 2;

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Literal(Option<String>),
    /// A column, a field, or a system variable with its `@@`.
    Name(String),
    Cast(Box<Expression>, Type),
    /// An operator or a function.
    Apply(&'static str, Vec<Expression>),
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Parser {
    pub fn expression(&mut self) -> Result<Expression, String> {
        self.binary(0)
    }

    pub fn whole_expression(&mut self) -> Result<Expression, String> {
        let expression = self.expression()?;
        self.end().map(|()| expression)
    }

    fn binary(&mut self, level: usize) -> Result<Expression, String> {
        let Some(operators) = LEVELS.get(level) else {
            return self.operand();
        };
        if level == COMPARISON && self.eat("NOT") {
            return Ok(Expression::Apply("NOT", vec![self.binary(level)?]));
        }
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = Expression::Apply(operator, vec![left, self.binary(level + 1)?]);
        }
        if level == COMPARISON {
            if let Some(test) = ["IS NULL", "IS NOT NULL"].into_iter().find(|test| self.eat(test)) {
                left = Expression::Apply(test, vec![left]);
            } else if self.eat("IN") {
                left = Expression::Apply("IN", [vec![left], self.bracketed(Parser::expression)?].concat());
            }
        }
        Ok(left)
    }

    pub fn operand(&mut self) -> Result<Expression, String> {
        if let Some((_, value)) =
            [("NULL", None), ("TRUE", Some("1")), ("FALSE", Some("0"))].iter().find(|(word, _)| self.eat(word))
        {
            return Ok(Expression::Literal(value.map(String::from)));
        }
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.sees("-") || matches!(self.peek(), Some(Token::Text(_) | Token::Number(_))) {
            return Ok(Expression::Literal(Some(self.literal()?)));
        }
        if self.eat("@ @") {
            let scope = ["global", "session"].into_iter().find(|scope| self.eat(&format!("{scope} .")));
            return Ok(Expression::Name(format!("@@{}.{}", scope.unwrap_or("session"), self.word()?.to_lowercase())));
        }
        if self.eat("CAST (") {
            let (inner, kind) = (self.expression()?, self.expect("AS").and_then(|()| self.column_type())?);
            return self.expect(")").map(|()| Expression::Cast(inner.into(), kind));
        }
        if let Some(clock) = ["CURRENT_TIMESTAMP", "CURRENT_DATE"].into_iter().find(|clock| self.eat(clock)) {
            let precision = if self.sees("(") { self.bracketed(Parser::expression)? } else { Vec::new() };
            return Ok(Expression::Apply(clock, precision));
        }
        let name = self.name()?;
        if !self.sees("(") {
            return Ok(Expression::Name(name));
        }
        let function = FUNCTIONS.iter().chain(&STORING_FUNCTIONS).find(|function| function.eq_ignore_ascii_case(&name));
        Ok(Expression::Apply(
            function.ok_or(format!("The stand-in lacks the function {name}"))?,
            self.bracketed(Parser::expression)?,
        ))
    }
}

impl Expression {
    pub fn text(value: &str) -> Expression {
        Expression::Literal(Some(value.to_owned()))
    }

    pub fn names(&self) -> Vec<&str> {
        match self {
            Expression::Literal(_) => Vec::new(),
            Expression::Name(name) => vec![name],
            Expression::Cast(inner, _) => inner.names(),
            Expression::Apply(_, operands) => operands.iter().flat_map(Expression::names).collect(),
        }
    }

    pub fn check_names(&self, is_known: &dyn Fn(&str) -> bool) -> Result<(), String> {
        self.names()
            .into_iter()
            .find(|name| !is_known(name))
            .map_or(Ok(()), |name| Err(format!("Unknown column '{name}'")))
    }

    pub fn yields_stored_form(&self) -> bool {
        matches!(self, Expression::Apply(function, _) if STORING_FUNCTIONS.contains(function))
    }

    pub fn holds(&self, lookup: Lookup, caster: &Caster) -> bool {
        self.evaluate(lookup, caster).is_some_and(|value| is_true(&value))
    }

    pub fn evaluate(&self, lookup: Lookup, caster: &Caster) -> Option<String> {
        match self {
            Expression::Literal(value) => value.clone(),
            Expression::Name(name) => lookup(name),
            Expression::Cast(inner, kind) => inner.evaluate_as(kind, lookup, caster),
            Expression::Apply(operator, operands) => {
                let values: Vec<_> = operands.iter().map(|operand| operand.evaluate(lookup, caster)).collect();
                apply(operator, &values, caster)
            }
        }
    }

    /// The result as a column of this type stores it. One that cannot be cast is NULL.
    pub fn evaluate_as(&self, kind: &Type, lookup: Lookup, caster: &Caster) -> Option<String> {
        let value = self.evaluate(lookup, caster)?;
        match (self, kind) {
            (Expression::Cast(_, cast_to), _) if cast_to == kind => Some(value),
            _ if self.yields_stored_form() => Some(value),
            // A computed number loses its fraction, where the same text might be refused.
            (Expression::Apply("+" | "-" | "*" | "/" | "%", _), Type::Integer { .. }) => {
                caster.cast(kind, value.split('.').next()?)
            }
            _ => caster.cast(kind, &value),
        }
    }
}
