//! The last stage of any write: the values that the server supplies, and the checks that every row
//! must pass, in strict mode or not.

use super::{Column, Row, Table};
use crate::Config;
use crate::value::{Caster, Type, decimal, json};
use std::sync::atomic::Ordering;

pub(crate) struct Sink<'a> {
    pub table: &'a Table,
    pub config: &'a Config,
    pub caster: &'a Caster,
    /// The partitions that may be written; all of them if this is empty.
    pub partitions: &'a [String],
    pub makes_partitions: bool,
    pub is_strict: bool,
}

impl Sink<'_> {
    /// The value of a column that the row leaves out.
    pub fn default(&self, column: &Column) -> Option<String> {
        if column.is_auto_increment {
            return Some(self.table.next_auto_id.fetch_add(1, Ordering::Relaxed).to_string());
        }
        column.default.as_ref()?.expression.evaluate_as(&column.kind, &|_| None, self.caster)
    }

    /// Computes the generated columns. On Doris an auto-increment column that is NULL is one too.
    pub fn generate(&self, row: &mut Row) {
        let schema = &self.table.schema;
        for (at, column) in schema.columns.iter().enumerate() {
            if let Some(formula) = &column.generated {
                let named = |name: &str| row[schema.position(name)?].clone();
                row[at] = formula.expression.evaluate_as(&column.kind, &named, self.caster);
            } else if column.is_auto_increment && row[at].is_none() && self.config.flavour.is_doris() {
                row[at] = self.default(column);
            }
        }
    }

    pub fn check_not_null(&self, column: &Column, value: &Option<String>) -> Result<(), String> {
        let name = &column.name;
        match value {
            None if !column.nullable && self.config.flavour.is_doris() => {
                Err(format!("column({name}) values is null while columns is not nullable"))
            }
            None if column.is_auto_increment => Err(format!("NULL value in auto increment column '{name}'")),
            None if !column.nullable => Err(format!("NULL value in non-nullable column '{name}'")),
            _ => Ok(()),
        }
    }

    /// Says why the row is filtered, if it is. A partial update does not write the columns in `kept`.
    pub fn admit(&self, row: &mut Row, kept: &[usize]) -> Result<(), String> {
        let written = self.table.schema.columns.iter().zip(&mut *row).enumerate().filter(|(at, _)| !kept.contains(at));
        for (_, (column, value)) in written {
            self.check_not_null(column, value)?;
            let Some(text) = value else { continue };
            // The trap: the limit counts bytes and the cut counts characters, so it may still not fit.
            if let Type::Char(length) | Type::Varchar(length) = column.kind
                && self.caster.release.doris_since(4, 0)
                && !self.is_strict
                && let Some((end, _)) = text.char_indices().nth(length)
            {
                text.truncate(end);
            }
            self.check_size(&column.name, &column.kind, text)?;
        }
        let has_place = match self.table.partition_for(&self.table.partition_key(row, self.caster)) {
            Some(partition) => self.partitions.is_empty() || self.partitions.contains(&partition.name),
            None => self.partitions.is_empty() && self.makes_partitions && self.table.makes_partitions(),
        };
        match has_place {
            true => Ok(()),
            false if self.config.flavour.is_doris() => Err("no partition for this tuple".to_owned()),
            false => Err("The row is out of partition ranges. Please add a new partition".to_owned()),
        }
    }

    fn check_size(&self, name: &str, kind: &Type, text: &str) -> Result<(), String> {
        let is_doris = self.config.flavour.is_doris();
        let (length, limit) = match *kind {
            Type::Char(limit) | Type::Varchar(limit) => (text.len(), limit),
            Type::String => (text.len(), self.config.string_bytes_max),
            Type::Binary(limit) => (text.len() / 2, limit),
            Type::Decimal { precision, scale } if !decimal::is_in_range(text, precision, scale) => {
                return Err(match is_doris {
                    true => format!("column_name[{name}], decimal value is not valid for definition, value={text}"),
                    false => format!("Decimal '{text}' is out of range. The type of '{name}' is {}", kind.name()),
                });
            }
            _ if kind.is_nested() => {
                return parts(kind, text).iter().try_for_each(|(kind, text)| self.check_size(name, kind, text));
            }
            _ => return Ok(()),
        };
        match length > limit {
            true if is_doris => Err(format!(
                "column_name[{name}], the length of input is too long than schema. schema length: {limit}; actual length: {length}"
            )),
            true if self.config.checks_string_lengths => {
                Err(format!("String '{text}' is too long. The max length of '{name}' is {limit}"))
            }
            _ => Ok(()),
        }
    }
}

/// The values directly inside a stored nested one, NULLs left out.
fn parts<'k>(kind: &'k Type, stored: &str) -> Vec<(&'k Type, String)> {
    let Some(node) = json::parse(stored) else {
        return Vec::new();
    };
    let elements = json::elements(node).into_iter().flatten().map(json::text);
    let members = json::members(node).into_iter().flatten().flat_map(|(key, value)| {
        let key = matches!(kind, Type::Map(..)).then(|| Some(key).filter(|key| key != "null"));
        key.into_iter().chain([json::text(value)])
    });
    kind.parts()
        .into_iter()
        .cycle()
        .zip(elements.chain(members))
        .filter_map(|(kind, text)| Some((kind, text?)))
        .collect()
}
