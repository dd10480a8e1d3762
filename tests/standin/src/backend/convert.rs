//! From a record's fields to a table row, through each server's casts and checks.

use super::mapping::{Source, Update};
use super::options::Options;
use crate::Row;
use crate::format::Field;
use crate::store::{Column, Sink};
use crate::value::starrocks::{CsvConverter, JsonConverter};
use crate::value::{Type, json};

/// A row on its way into the table.
pub(super) struct Change {
    pub row: Row,
    pub deletes: bool,
    /// The columns that a partial update leaves as they are.
    pub kept: Vec<usize>,
}

/// Why a row is filtered.
pub(super) struct Filtered {
    pub reason: String,
    /// What the error log shows of the row. Only the readers still have its source, which `None` stands for.
    pub shown: Option<String>,
}

pub(super) struct Converter<'a> {
    pub options: &'a Options,
    pub sink: Sink<'a>,
}

impl Converter<'_> {
    fn is_doris(&self) -> bool {
        self.options.caster.release.is_doris()
    }

    /// `None` if `where` drops the row.
    pub fn convert(&self, fields: &[Field]) -> Result<Option<Change>, Filtered> {
        let Options { mapping, caster, .. } = self.options;
        let schema = &self.sink.table.schema;
        self.check_width(fields.len()).map_err(|reason| Filtered { reason, shown: None })?;
        let field = |name: &str| fields[mapping.field(name)?].text();
        let (mut row, mut kept, mut bad) = (Row::with_capacity(schema.columns.len()), Vec::new(), None);
        for (at, (column, source)) in schema.columns.iter().zip(&mapping.sources).enumerate() {
            let is_missing = matches!(source, Source::Field(position) if matches!(fields[*position], Field::Missing));
            let is_kept = match mapping.update {
                Update::WholeRows => false,
                Update::Fixed => mapping.leaves_out(at, schema),
                Update::Flexible => is_missing,
            };
            kept.extend((is_kept && !column.is_key).then_some(at));
            row.push(match source {
                // The trap: StarRocks gives a missing key NULL, not the default.
                Source::Field(_) if is_missing && self.is_doris() => self.sink.default(column),
                Source::Field(position) => self.read(&column.kind, &fields[*position]).unwrap_or_else(|| {
                    bad = bad.or(Some((column, *position)));
                    None
                }),
                Source::UncheckedField(at) => fields[*at].text().and_then(|text| caster.cast(&column.kind, &text)),
                Source::Derived(expression) => expression.evaluate_as(&column.kind, &field, caster),
                Source::Generated => None,
                Source::Default => self.sink.default(column),
            });
            if is_missing && column.is_key && mapping.update == Update::Flexible {
                let reason =
                    format!("The key columns can not be ommited in flexible partial update, missing: {}", column.name);
                return Err(Filtered { reason, shown: None });
            }
        }
        if let Some((column, position)) = bad.filter(|_| self.sink.is_strict) {
            return Err(self.bad_value(column, position, fields, &row));
        }
        self.sink.generate(&mut row);
        if self.is_doris() {
            // This comes before `where`, which therefore cannot drop such a row first.
            let mut written = schema.columns.iter().zip(&row).enumerate().filter(|(at, _)| !kept.contains(at));
            written
                .try_for_each(|(_, (column, value))| self.sink.check_not_null(column, value))
                .map_err(|reason| Filtered { reason, shown: Some(joined_by_spaces(fields)) })?;
        }
        let named = |name: &str| schema.position(name).map_or_else(|| field(name), |at| row[at].clone());
        if mapping.condition.as_ref().is_some_and(|condition| !condition.holds(&named, caster)) {
            return Ok(None);
        }
        let deletes = mapping.deletes_when.as_ref().is_some_and(|condition| condition.holds(&named, caster));
        if deletes && !self.is_doris() {
            kept.extend((0..row.len()).filter(|at| mapping.leaves_out(*at, schema)));
        }
        match self.sink.admit(&mut row, &kept) {
            Ok(()) => Ok(Some(Change { row, deletes, kept })),
            Err(reason) if self.is_doris() => Err(Filtered { reason, shown: Some(String::new()) }),
            Err(reason) => Err(Filtered { reason, shown: Some(self.rendered(&row)) }),
        }
    }

    fn check_width(&self, found: usize) -> Result<(), String> {
        let expected = self.options.mapping.fields.len();
        if expected == found {
            return Ok(());
        }
        let relation = if found < expected { "less" } else { "more" };
        Err(self.sink.config.flavour.pick(
            format!("Column count mismatch: expected {expected}, but found {found}"),
            format!("actual column number in csv file is {relation} than schema column number.actual number: {found}, schema column number: {expected}"),
            format!("Target column count: {expected} doesn't match source value column count: {found}"),
        ))
    }

    /// `None` for a bad value, and `Some(None)` for NULL.
    fn read(&self, kind: &Type, field: &Field) -> Option<Option<String>> {
        let Sink { caster, config, is_strict, .. } = self.sink;
        let (release, checks_lengths) = (caster.release, config.checks_string_lengths);
        let value = match field {
            Field::Null | Field::Missing => return Some(None),
            Field::Text(text) if self.is_doris() => caster.cast(kind, text),
            Field::Json(node) if self.is_doris() => caster.cast(kind, &json::text(node)?),
            Field::Text(text) => CsvConverter { release, checks_lengths, is_strict }.convert(kind, text),
            Field::Json(node) => JsonConverter { release, checks_lengths }.convert(kind, node),
        };
        value.map(Some)
    }

    fn bad_value(&self, column: &Column, position: usize, fields: &[Field], row: &Row) -> Filtered {
        let (name, kind, text) = (&column.name, column.kind.name(), fields[position].text().unwrap_or_default());
        match fields[position] {
            _ if self.is_doris() => Filtered {
                reason: format!("column({name}) value is incorrect while strict mode is true, src value is {text}"),
                shown: Some(joined_by_spaces(fields)),
            },
            Field::Json(_) => Filtered {
                reason: format!("Value '{text}' is out of range. The type of '{name}' is {kind}'"),
                shown: Some(self.rendered(row)),
            },
            _ => Filtered {
                reason: format!(
                    "The field (name = {name}, pos = {position}) is out of range. Type: {kind}, Value: {text}"
                ),
                shown: None,
            },
        }
    }

    /// How StarRocks shows a row that it has already read: `[1, 'a', NULL]`.
    fn rendered(&self, row: &Row) -> String {
        let values = row.iter().zip(&self.sink.table.schema.columns).map(|(value, column)| match value {
            Some(text) if column.kind.is_text() => format!("'{text}'"),
            value => value.clone().unwrap_or("NULL".to_owned()),
        });
        format!("[{}]", values.collect::<Vec<_>>().join(", "))
    }
}

/// How Doris shows a row that it has already read.
fn joined_by_spaces(fields: &[Field]) -> String {
    fields.iter().map(|field| field.text().unwrap_or("NULL".to_owned())).collect::<Vec<_>>().join(" ")
}
