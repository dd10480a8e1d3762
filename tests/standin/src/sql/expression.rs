//! The expressions of `columns`, `where` and `WHERE`, evaluated over text.

use super::parser::{Parser, Token};
use crate::store::compare;

/// Infix operators, from the loosest binding to the tightest.
const LEVELS: [&[&str]; 5] =
    [&["OR"], &["AND"], &["=", "!=", "<>", "<", "<=", ">", ">=", "LIKE"], &["+", "-"], &["*", "/", "%"]];
const COMPARISON: usize = 2;
const FUNCTIONS: [&str; 7] = ["CONCAT", "COALESCE", "IFNULL", "NULLIF", "LOWER", "UPPER", "TRIM"];

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Literal(Option<String>),
    Name(String),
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

    fn operand(&mut self) -> Result<Expression, String> {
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
        let name = self.name()?;
        if !self.sees("(") {
            return Ok(Expression::Name(name));
        }
        let function = FUNCTIONS.iter().find(|function| function.eq_ignore_ascii_case(&name));
        Ok(Expression::Apply(
            function.ok_or(format!("The stand-in lacks the function {name}"))?,
            self.bracketed(Parser::expression)?,
        ))
    }
}

impl Expression {
    pub fn check_names(&self, is_known: &dyn Fn(&str) -> bool) -> Result<(), String> {
        match self {
            Expression::Name(name) if !is_known(name) => Err(format!("Unknown column '{name}'")),
            Expression::Apply(_, operands) => operands.iter().try_for_each(|operand| operand.check_names(is_known)),
            _ => Ok(()),
        }
    }

    pub fn holds(&self, lookup: Lookup) -> bool {
        self.evaluate(lookup).is_some_and(|value| is_true(&value))
    }

    pub fn evaluate(&self, lookup: Lookup) -> Option<String> {
        match self {
            Expression::Literal(value) => value.clone(),
            Expression::Name(name) => lookup(name),
            Expression::Apply(operator, operands) => {
                apply(operator, &operands.iter().map(|operand| operand.evaluate(lookup)).collect::<Vec<_>>())
            }
        }
    }
}

fn is_true(value: &str) -> bool {
    value.parse::<f64>().is_ok_and(|number| number != 0.0)
}

fn apply(operator: &str, values: &[Option<String>]) -> Option<String> {
    let truth = |holds: bool| Some(u8::from(holds).to_string());
    let value = |index: usize| values.get(index)?.as_deref();
    let order = || Some(compare(value(0)?, value(1)?));
    let number = |index| value(index)?.trim().parse::<f64>().ok();
    let finite = |number: f64| number.is_finite().then(|| number.to_string());
    match operator {
        "OR" if values.iter().flatten().any(|value| is_true(value)) => truth(true),
        "AND" if values.iter().flatten().any(|value| !is_true(value)) => truth(false),
        "OR" | "AND" => value(0).and(value(1)).and(truth(operator == "AND")),
        "NOT" => truth(!is_true(value(0)?)),
        "IS NULL" => truth(value(0).is_none()),
        "IS NOT NULL" => truth(value(0).is_some()),
        "IN" => {
            value(0).and_then(|sought| truth(values[1..].iter().flatten().any(|value| compare(sought, value).is_eq())))
        }
        "=" => truth(order()?.is_eq()),
        "!=" | "<>" => truth(order()?.is_ne()),
        "<" => truth(order()?.is_lt()),
        "<=" => truth(order()?.is_le()),
        ">" => truth(order()?.is_gt()),
        ">=" => truth(order()?.is_ge()),
        "LIKE" => truth(is_like(value(0)?.as_bytes(), value(1)?.as_bytes())),
        "+" => finite(number(0)? + number(1)?),
        "-" => finite(number(0)? - number(1)?),
        "*" => finite(number(0)? * number(1)?),
        "/" => finite(number(0)? / number(1)?),
        "%" => finite(number(0)? % number(1)?),
        "CONCAT" => values.iter().cloned().collect(),
        "COALESCE" | "IFNULL" => values.iter().flatten().next().cloned(),
        "NULLIF" => value(0).filter(|first| Some(*first) != value(1)).map(String::from),
        "LOWER" => value(0).map(str::to_lowercase),
        "UPPER" => value(0).map(str::to_uppercase),
        "TRIM" => value(0).map(|text| text.trim_matches(' ').to_owned()),
        _ => unreachable!("the parser yields no {operator}"),
    }
}

fn is_like(text: &[u8], pattern: &[u8]) -> bool {
    match pattern {
        [] => text.is_empty(),
        [b'%', rest @ ..] => (0..=text.len()).any(|skipped| is_like(&text[skipped..], rest)),
        [wanted, rest @ ..] => {
            text.first().is_some_and(|byte| byte == wanted || *wanted == b'_') && is_like(&text[1..], rest)
        }
    }
}
