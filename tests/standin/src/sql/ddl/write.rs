//! What `SHOW CREATE TABLE` prints.

use crate::release::Release;
use crate::sql::Expression;
use crate::store::{Column, KeyKind, Schema};
use crate::value::Place;

fn backticked(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn names<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    columns.map(|column| backticked(&column.name)).collect::<Vec<_>>().join(", ")
}

pub(in crate::sql) fn create_statement(table: &str, schema: &Schema, release: Release) -> String {
    let columns: Vec<_> = schema.shown_columns(release).map(|column| column_line(column, release)).collect();
    let mut clauses = vec![format!("CREATE TABLE {} (\n{}\n) ENGINE=OLAP", backticked(table), columns.join(",\n"))];
    let keys = names(schema.columns.iter().filter(|column| column.is_key));
    if !keys.is_empty() {
        clauses.push(format!("{} KEY({keys})", schema.keys.name()));
    }
    clauses.extend((!schema.comment.is_empty()).then(|| format!("COMMENT {}", quoted(&schema.comment))));
    clauses.extend(schema.partition_clause.clone());
    clauses.push(match names(schema.hash_columns.iter().map(|at| &schema.columns[*at])).as_str() {
        "" if schema.keys == KeyKind::Duplicate => "DISTRIBUTED BY RANDOM BUCKETS 10".to_owned(),
        "" => format!("DISTRIBUTED BY HASH({keys}) BUCKETS 10"),
        hashed => format!("DISTRIBUTED BY HASH({hashed}) BUCKETS 10"),
    });
    let properties: Vec<_> =
        schema.properties.iter().map(|(key, value)| format!("{} = {}", quoted(key), quoted(value))).collect();
    format!("{}\nPROPERTIES (\n{}\n);", clauses.join("\n"), properties.join(",\n"))
}

fn column_line(column: &Column, release: Release) -> String {
    let mut words = vec![backticked(&column.name), column.kind.spelled(release, Place::ShowCreate)];
    words.extend(column.aggregation.map(|aggregation| aggregation.name().to_owned()));
    let nullable = Some(if column.nullable { "NULL" } else { "NOT NULL" }.to_owned());
    let generated =
        column.generated.as_ref().map(|formula| match release.is_doris() && !formula.text.starts_with('(') {
            true => format!("AS ({})", formula.text),
            false => format!("AS {}", formula.text),
        });
    words.extend(if release.is_doris() { [generated, nullable] } else { [nullable, generated] }.into_iter().flatten());
    if column.is_auto_increment {
        words.push(if release.is_doris() { "AUTO_INCREMENT(1)" } else { "AUTO_INCREMENT" }.to_owned());
    }
    words.extend(column.default.as_ref().map(|default| match default.expression {
        Expression::Literal(_) => format!("DEFAULT {}", quoted(&default.text)),
        _ => format!("DEFAULT {}", default.text),
    }));
    if !release.is_doris() || !column.comment.is_empty() {
        words.push(format!("COMMENT {}", quoted(&column.comment)));
    }
    format!("  {}", words.join(" "))
}
