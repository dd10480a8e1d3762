//! The `PARTITION BY` clause.

use crate::sql::{Expression, Parser};
use crate::store::{Bounds, Column, Formula, Partitioning, Schema};
use crate::value::{Caster, Type};

/// Sets the schema's partitioning, and returns the partitions that are declared.
pub(super) fn read(parser: &mut Parser, schema: &mut Schema, caster: &Caster) -> Result<Vec<(String, Bounds)>, String> {
    let is_automatic = parser.eat("AUTO");
    parser.expect("PARTITION BY")?;
    let has_list = parser.eat("RANGE") || parser.eat("LIST");
    let term = |parser: &mut Parser| parser.with_text(Parser::expression);
    let terms = if parser.sees("(") { parser.bracketed(term)? } else { parser.list(term)? };
    terms.iter().try_for_each(|(expression, _)| expression.check_names(&|name| schema.position(name).is_some()))?;
    if has_list && !is_automatic {
        let Some((Expression::Name(name), _)) = terms.first() else {
            return parser.unexpected();
        };
        let column = schema.known(name)?;
        schema.partitioning = Partitioning::Declared(column);
        return declared(parser, &schema.columns[column].kind, caster);
    }
    if parser.sees("(") {
        parser.skip("(", ")")?;
    }
    if caster.release.starrocks_since(3, 4) && !matches!(terms[..], [(Expression::Apply("DATE_TRUNC", _), _)]) {
        let computed = terms.iter().filter(|(expression, _)| !matches!(expression, Expression::Name(_)));
        for (number, (expression, text)) in computed.cloned().enumerate() {
            let column = Column::new(format!("{}{number}", Column::PARTITION_PREFIX), Type::VARCHAR);
            schema.add(Column { generated: Some(Formula { expression, text }), ..column })?;
        }
    }
    schema.partitioning = Partitioning::Automatic(terms.into_iter().map(|(expression, _)| expression).collect());
    Ok(Vec::new())
}

fn declared(parser: &mut Parser, kind: &Type, caster: &Caster) -> Result<Vec<(String, Bounds)>, String> {
    let value = |parser: &mut Parser| {
        if parser.eat("MAXVALUE") { Ok(None) } else { Ok(caster.cast(kind, &parser.literal()?)) }
    };
    let bound = |parser: &mut Parser| {
        if parser.sees("(") { Ok(parser.bracketed(value)?.into_iter().next().flatten()) } else { value(parser) }
    };
    let mut previous_end = None;
    parser.bracketed(|parser| {
        let is_series = parser.eat("FROM") || parser.eat("START");
        let name =
            if is_series { "series".to_owned() } else { parser.expect("PARTITION").and_then(|()| parser.name())? };
        let (from, below) = if is_series {
            let from = bound(parser)?;
            parser.word()?;
            let below = bound(parser)?;
            parser.skip_item()?;
            (from, below)
        } else if parser.eat("VALUES IN") {
            return Ok((name, Bounds::List(parser.bracketed(bound)?.into_iter().flatten().collect())));
        } else if parser.eat("VALUES LESS THAN") {
            (previous_end.take(), bound(parser)?)
        } else {
            parser.expect("VALUES [")?;
            let from = bound(parser)?;
            parser.expect(",")?;
            let below = bound(parser)?;
            parser.expect(")")?;
            (from, below)
        };
        previous_end.clone_from(&below);
        Ok((name, Bounds::Range { from, below }))
    })
}
