//! Which field or expression feeds each column, and what makes a row a delete.

use super::encoding::Format;
use crate::http::Head;
use crate::release::Release;
use crate::sql::{Expression, Parser};
use crate::store::{Column, KeyKind, Schema};
use crate::value::starrocks::CsvConverter;
use std::collections::HashMap;

const DELETE_SIGN: &str = "__DORIS_DELETE_SIGN__";
const OPERATION: &str = "__op";
const NOT_WITH_FLEXIBLE: [&str; 7] =
    ["columns", "jsonpaths", "where", "merge_type", "hidden_columns", "fuzzy_parse", "function_column.sequence_col"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Update {
    WholeRows,
    /// Sets the columns that the request names.
    Fixed,
    /// Doris only: sets the columns whose keys each JSON record has.
    Flexible,
}

impl Update {
    pub fn of(head: &Head, release: Release) -> Update {
        let mode = head.get("unique_key_update_mode").filter(|_| release.doris_since(3, 1));
        match mode.map(str::to_ascii_uppercase).as_deref() {
            Some("UPDATE_FIXED_COLUMNS") => Update::Fixed,
            Some("UPDATE_FLEXIBLE_COLUMNS") => Update::Flexible,
            None if head.is_true(if release.is_doris() { "partial_columns" } else { "partial_update" }) => {
                Update::Fixed
            }
            _ => Update::WholeRows,
        }
    }

    fn check(self, head: &Head, release: Release, format: Format, schema: &Schema) -> Result<(), String> {
        let clash = NOT_WITH_FLEXIBLE.iter().find(|name| head.get(name).is_some());
        Err(match (self, clash) {
            (Update::WholeRows, _) => return Ok(()),
            _ if release.is_doris() && !schema.merges_on_write() => {
                "Only unique key merge on write support partial update".to_owned()
            }
            _ if !release.is_doris() && schema.keys != KeyKind::Primary => {
                "Only primary key table support partial update".to_owned()
            }
            (Update::Flexible, _) if format != Format::Json => {
                "flexible partial update only support json format as input file currently".to_owned()
            }
            (Update::Flexible, Some(name)) => {
                format!("Don't support flexible partial update when '{name}' is specified")
            }
            _ => return Ok(()),
        })
    }
}

/// Where a table column gets its value.
pub(super) enum Source {
    Field(usize),
    /// StarRocks reads a CSV field that an expression mentions as text, and casts it afterwards,
    /// out of the sight of strict mode.
    UncheckedField(usize),
    Derived(Expression),
    Generated,
    Default,
}

pub(super) struct Mapping {
    /// The names of a record's fields, table columns or not.
    pub fields: Vec<String>,
    positions: HashMap<String, usize>,
    derived: Vec<(String, Expression)>,
    /// One for each table column.
    pub sources: Vec<Source>,
    pub update: Update,
    pub condition: Option<Expression>,
    pub deletes_when: Option<Expression>,
}

impl Mapping {
    pub fn plan(head: &Head, release: Release, format: Format, schema: &Schema) -> Result<Mapping, String> {
        let expression = |name| head.get(name).map(|text| Parser::new(text, release)?.whole_expression()).transpose();
        let mut mapping = Mapping {
            fields: Vec::new(),
            positions: HashMap::new(),
            derived: Vec::new(),
            sources: Vec::new(),
            update: Update::of(head, release),
            condition: expression("where")?,
            deletes_when: None,
        };
        mapping.update.check(head, release, format, schema)?;
        head.get("columns").map_or(Ok(()), |header| mapping.read_columns(header, release))?;
        if mapping.fields.is_empty() && (release.is_doris() || mapping.update == Update::WholeRows) {
            mapping.add_implied_fields(head, release, schema)?;
        }
        mapping.deletes_when = match head.get("merge_type").map(str::to_ascii_uppercase).as_deref() {
            _ if !release.is_doris() => mapping.starrocks_operation(format, schema)?,
            None | Some("APPEND") => mapping.pseudo_column(DELETE_SIGN).filter(|_| schema.keys == KeyKind::Unique),
            _ if schema.keys != KeyKind::Unique => {
                return Err("load by MERGE or DELETE is only supported in unique tables.".to_owned());
            }
            Some("DELETE") => Some(Expression::text("1")),
            Some("MERGE") => Some(expression("delete")?.ok_or("Excepted DELETE ON clause when merge type is MERGE.")?),
            Some(other) => return Err(format!("Invalid merge type {other}")),
        };
        let is_known = |name: &str| schema.position(name).or(mapping.field(name)).is_some();
        let derived = mapping.derived.iter().map(|(_, expression)| expression);
        for expression in derived.chain(&mapping.condition).chain(&mapping.deletes_when) {
            expression.check_names(&is_known)?;
        }
        let mentioned = mapping.mentioned_names(schema);
        let sources = schema.columns.iter().map(|column| mapping.source(column, release, format, &mentioned));
        mapping.sources = sources.collect::<Result<_, _>>()?;
        Ok(mapping)
    }

    pub fn field(&self, name: &str) -> Option<usize> {
        self.positions.get(&name.to_lowercase()).copied()
    }

    fn expression_for(&self, name: &str) -> Option<&Expression> {
        self.derived.iter().find(|(target, _)| target.eq_ignore_ascii_case(name)).map(|(_, expression)| expression)
    }

    fn add_field(&mut self, name: String) -> Result<(), String> {
        if self.positions.insert(name.to_lowercase(), self.fields.len()).is_some() {
            return Err(format!("Duplicate column: {name}"));
        }
        self.fields.push(name);
        Ok(())
    }

    fn read_columns(&mut self, header: &str, release: Release) -> Result<(), String> {
        let mut parser = Parser::new(header, release)?;
        parser.list(|parser| {
            let mut name = parser.name()?;
            if release.doris_since(4, 0) && name.contains('.') {
                // The trap: the name keeps its backticks, and so matches no column.
                name = format!("`{name}`");
            }
            if !parser.eat("=") {
                return self.add_field(name);
            }
            self.derived.push((name, parser.expression()?));
            Ok(())
        })?;
        parser.end()
    }

    /// The fields of a request that names none.
    fn add_implied_fields(&mut self, head: &Head, release: Release, schema: &Schema) -> Result<(), String> {
        // The trap: StarRocks then ignores an auto-increment column's JSON key, and makes a new id.
        let is_expected = |column: &&Column| {
            release.is_doris()
                || release.starrocks_before(3, 1)
                || (!column.is_auto_increment && column.generated.is_none())
        };
        let hidden = match self.update {
            Update::Flexible => Some(DELETE_SIGN),
            _ => head.get("hidden_columns").filter(|_| release.is_doris()),
        };
        let names = schema.columns.iter().filter(is_expected).map(|column| column.name.as_str());
        let hidden = hidden.into_iter().flat_map(|list| list.split(',')).map(str::trim);
        names.chain(hidden).try_for_each(|name| self.add_field(name.to_owned()))
    }

    /// The value that the request gives to a column that is no part of the table.
    fn pseudo_column(&self, name: &str) -> Option<Expression> {
        self.expression_for(name).cloned().or(self.field(name).map(|_| Expression::Name(name.to_owned())))
    }

    fn starrocks_operation(&mut self, format: Format, schema: &Schema) -> Result<Option<Expression>, String> {
        if schema.keys != KeyKind::Primary {
            return Ok(None);
        }
        if format == Format::Json && self.pseudo_column(OPERATION).is_none() {
            self.add_field(OPERATION.to_owned())?;
        }
        Ok(match self.pseudo_column(OPERATION) {
            Some(Expression::Literal(Some(word))) if word.eq_ignore_ascii_case("delete") => Some(Expression::text("1")),
            Some(Expression::Literal(Some(word))) if word.eq_ignore_ascii_case("upsert") => None,
            other => other,
        })
    }

    /// The arguments of every expression that feeds a column, in lower case.
    fn mentioned_names(&self, schema: &Schema) -> Vec<String> {
        let generated = schema.columns.iter().flat_map(|column| &column.generated).map(|formula| &formula.expression);
        let expressions = self.derived.iter().map(|(_, expression)| expression).chain(generated);
        expressions.flat_map(Expression::names).map(str::to_lowercase).collect()
    }

    fn source(
        &self,
        column: &Column,
        release: Release,
        format: Format,
        mentioned: &[String],
    ) -> Result<Source, String> {
        let (name, is_partial) = (&column.name, self.update != Update::WholeRows);
        let is_starrocks_csv = !release.is_doris() && format == Format::Csv;
        let only_deletes = !release.is_doris() && matches!(self.deletes_when, Some(Expression::Literal(_)));
        match (self.expression_for(name), self.field(name)) {
            (Some(_), _) | (_, Some(_)) if column.generated.is_some() && !release.is_doris() => {
                Err(format!("generated column '{name}' can not be specified"))
            }
            _ if column.generated.is_some() => Ok(Source::Generated),
            (Some(expression), _) if !column.kind.is_sketch() || expression.yields_stored_form() => {
                Ok(Source::Derived(expression.clone()))
            }
            (Some(_), _) | (_, Some(_)) if column.kind.is_sketch() => {
                Err(format!("{} column must use a function that makes one, like {name}=f(xxx)", column.kind.name()))
            }
            (_, Some(at)) if is_starrocks_csv && mentioned.contains(&name.to_lowercase()) => {
                Ok(Source::UncheckedField(at))
            }
            (_, Some(_)) if is_starrocks_csv && !CsvConverter::can_read(release, &column.kind) => {
                Err(format!("Unsupported CSV type {}", column.kind.name()))
            }
            (_, Some(at)) => Ok(Source::Field(at)),
            _ if is_partial && column.is_key && !column.is_auto_increment => Err(match release.is_doris() {
                true => format!("Partial update should include all key columns, missing: {name}"),
                false => format!("key column {name} not in partial update columns"),
            }),
            _ if is_partial || column.is_optional() || (only_deletes && !column.is_key) => Ok(Source::Default),
            _ => Err(format!("Column has no default value. column: {name}")),
        }
    }

    /// Whether the column takes its value from the server alone.
    pub fn leaves_out(&self, at: usize, schema: &Schema) -> bool {
        let is_unfed = |name: &str| schema.position(name).is_some_and(|at| self.leaves_out(at, schema));
        match (&self.sources[at], &schema.columns[at].generated) {
            (Source::Generated, Some(formula)) => formula.expression.names().into_iter().any(is_unfed),
            (source, _) => matches!(source, Source::Default),
        }
    }
}
