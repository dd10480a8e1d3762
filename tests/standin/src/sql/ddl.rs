//! `CREATE TABLE`, read and written.

use super::Parser;
use crate::store::{Aggregation, Column, KeyKind, Partition, Schema, Type};

const KEY_CLAUSES: [(&str, KeyKind); 4] = [
    ("DUPLICATE KEY", KeyKind::Duplicate),
    ("UNIQUE KEY", KeyKind::Unique),
    ("PRIMARY KEY", KeyKind::Primary),
    ("AGGREGATE KEY", KeyKind::Aggregate),
];

/// Reads all that follows the table's name.
pub(super) fn schema(parser: &mut Parser) -> Result<Schema, String> {
    let columns = parser.bracketed(column)?.into_iter().flatten().collect();
    let mut schema = Schema {
        columns,
        keys: KeyKind::Duplicate,
        partition_column: None,
        partitions: Vec::new(),
        properties: Vec::new(),
    };
    if schema.columns.iter().any(|column| column.aggregation.is_some()) {
        schema.keys = KeyKind::Aggregate;
        schema.columns.iter_mut().for_each(|column| column.is_key = column.aggregation.is_none());
    }
    while parser.end().is_err() {
        let known = |schema: &Schema, name: &str| schema.position(name).ok_or(format!("Unknown column '{name}'"));
        if let Some((_, keys)) = KEY_CLAUSES.iter().find(|(clause, _)| parser.eat(clause)) {
            schema.keys = *keys;
            for name in parser.bracketed(Parser::name)? {
                let position = known(&schema, &name)?;
                schema.columns[position].is_key = true;
            }
        } else if parser.eat("PARTITION BY RANGE") || parser.eat("PARTITION BY LIST") {
            let names = parser.bracketed(Parser::name)?;
            schema.partition_column = Some(known(&schema, names.first().map_or("", String::as_str))?);
            partitions(parser, &mut schema)?;
        } else if parser.eat("AUTO PARTITION BY") || parser.eat("PARTITION BY") {
            // Partitions that are made on demand take every row.
            let _ = parser.word();
            while parser.sees("(") {
                parser.skip("(", ")")?;
            }
        } else if parser.eat("DISTRIBUTED BY HASH") || parser.eat("ORDER BY") {
            parser.bracketed(|parser| known(&schema, &parser.name()?))?;
        } else if parser.eat("PROPERTIES") {
            schema.properties = parser
                .bracketed(|parser| Ok((parser.literal()?, parser.expect("=").and_then(|()| parser.literal())?)))?;
        } else if parser.eat("ENGINE =") {
            parser.word()?;
        } else if !(parser.eat("DISTRIBUTED BY RANDOM") || parser.eat("BUCKETS AUTO")) {
            if !(parser.eat("BUCKETS") || parser.eat("COMMENT")) {
                return parser.unexpected();
            }
            parser.literal()?;
        }
    }
    if schema.property("dynamic_partition.enable") == Some("true") {
        schema.partition_column = None;
    }
    if schema.keys == KeyKind::Primary {
        schema.columns.iter_mut().for_each(|column| column.nullable &= !column.is_key);
    }
    Ok(schema)
}

/// `None` for an index.
fn column(parser: &mut Parser) -> Result<Option<Column>, String> {
    let is_at_end = |parser: &Parser| parser.sees(",") || parser.sees(")");
    if parser.eat("INDEX") {
        while !is_at_end(parser) {
            parser.skip("(", ")")?;
        }
        return Ok(None);
    }
    let (name, type_name) = (parser.name()?, parser.word()?.to_ascii_uppercase());
    let number = |parser: &mut Parser| parser.literal()?.parse().or_else(|_| parser.unexpected());
    let type_arguments = if parser.sees("(") { parser.bracketed(number)? } else { Vec::new() };
    if parser.sees("<") {
        parser.skip("<", ">")?;
    }
    let kind = Type::named(&type_name, &type_arguments).ok_or(format!("Syntax error: unknown type {type_name}"))?;
    let mut column = Column {
        name,
        kind,
        type_name,
        type_arguments,
        nullable: true,
        is_key: false,
        aggregation: None,
        default: None,
        comment: String::new(),
    };
    while !is_at_end(parser) {
        if let Some((_, aggregation)) = Aggregation::NAMES.iter().find(|(name, _)| parser.eat(name)) {
            column.aggregation = Some(*aggregation);
        } else if parser.eat("NOT NULL") {
            column.nullable = false;
        } else if parser.eat("COMMENT") {
            column.comment = parser.literal()?;
        } else if parser.eat("DEFAULT CURRENT_TIMESTAMP") {
            column.default = Some("2026-01-01 00:00:00".to_owned());
        } else if !(parser.eat("NULL") || parser.eat("DEFAULT NULL")) {
            parser.expect("DEFAULT")?;
            column.default = Some(parser.literal()?);
        }
    }
    Ok(Some(column))
}

fn partitions(parser: &mut Parser, schema: &mut Schema) -> Result<(), String> {
    let kind = schema.columns[schema.partition_column.expect("set by the caller")].kind;
    let value = |parser: &mut Parser| {
        if parser.eat("MAXVALUE") { Ok(None) } else { Ok(kind.cast(&parser.literal()?)) }
    };
    let bound = |parser: &mut Parser| {
        if parser.sees("(") { Ok(parser.bracketed(value)?.into_iter().next().flatten()) } else { value(parser) }
    };
    let mut previous_end = None;
    schema.partitions = parser.bracketed(|parser| {
        let is_series = parser.eat("FROM") || parser.eat("START");
        let name = if is_series { String::new() } else { parser.expect("PARTITION").and_then(|()| parser.name())? };
        let (from, below) = if is_series {
            let from = bound(parser)?;
            parser.word()?;
            let below = bound(parser)?;
            while !parser.sees(",") && !parser.sees(")") {
                parser.skip("(", ")")?;
            }
            (from, below)
        } else if parser.eat("VALUES IN") {
            return Ok((name, Partition::List(parser.bracketed(bound)?.into_iter().flatten().collect())));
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
        Ok((name, Partition::Range { from, below }))
    })?;
    Ok(())
}

/// What `SHOW CREATE TABLE` prints, less the partitions.
pub(super) fn create_statement(table: &str, schema: &Schema) -> String {
    let quoted = |name: &str| format!("`{}`", name.replace('`', "``"));
    let columns = schema.columns.iter().map(|column| {
        let aggregation = column.aggregation.map(|aggregation| format!(" {}", aggregation.name())).unwrap_or_default();
        let default = column.default.as_ref().map(|default| format!(" DEFAULT {default:?}")).unwrap_or_default();
        let not = if column.nullable { "" } else { " NOT" };
        format!(
            "  {} {}{aggregation}{not} NULL{default} COMMENT {:?}",
            quoted(&column.name),
            column.full_type(),
            column.comment
        )
    });
    let mut keys: Vec<_> =
        schema.columns.iter().filter(|column| column.is_key).map(|column| quoted(&column.name)).collect();
    if keys.is_empty() {
        keys.extend(schema.columns.first().map(|column| quoted(&column.name)));
    }
    let (clause, _) = KEY_CLAUSES.iter().find(|(_, keys)| *keys == schema.keys).expect("all are named");
    let properties: Vec<_> = schema.properties.iter().map(|(key, value)| format!("{key:?} = {value:?}")).collect();
    let (columns, keys) = (columns.collect::<Vec<_>>().join(",\n"), keys.join(", "));
    let properties =
        if properties.is_empty() { r#""replication_num" = "1""#.to_owned() } else { properties.join(",\n") };
    format!(
        "CREATE TABLE {} (\n{columns}\n) ENGINE=OLAP \n{clause}({keys})\nDISTRIBUTED BY HASH({keys})\nPROPERTIES (\n{properties}\n);",
        quoted(table)
    )
}
