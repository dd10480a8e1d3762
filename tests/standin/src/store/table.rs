//! Tables: a schema, and the committed batches that a read merges.

use super::Type;
use std::collections::HashMap;
use std::sync::Arc;

/// The values of one row, with `None` for NULL.
pub type Row = Vec<Option<String>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum KeyKind {
    Duplicate,
    Unique,
    Primary,
    Aggregate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aggregation {
    Sum,
    Min,
    Max,
    Replace,
    ReplaceIfNotNull,
}

impl Aggregation {
    pub const NAMES: [(&str, Aggregation); 5] = [
        ("SUM", Aggregation::Sum),
        ("MIN", Aggregation::Min),
        ("MAX", Aggregation::Max),
        ("REPLACE", Aggregation::Replace),
        ("REPLACE_IF_NOT_NULL", Aggregation::ReplaceIfNotNull),
    ];

    pub fn name(self) -> &'static str {
        Aggregation::NAMES.iter().find(|(_, kind)| *kind == self).expect("all are named").0
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub kind: Type,
    /// The type as declared: its name in upper case, and the numbers in brackets.
    pub type_name: String,
    pub type_arguments: Vec<u32>,
    pub nullable: bool,
    pub is_key: bool,
    pub aggregation: Option<Aggregation>,
    pub default: Option<String>,
    pub comment: String,
}

impl Column {
    pub fn full_type(&self) -> String {
        let arguments: Vec<_> = self.type_arguments.iter().map(u32::to_string).collect();
        let name = self.type_name.to_lowercase();
        if arguments.is_empty() { name } else { format!("{name}({})", arguments.join(", ")) }
    }
}

/// The values of the first partition column that a partition takes.
#[derive(Clone, Debug)]
pub(crate) enum Partition {
    Range { from: Option<String>, below: Option<String> },
    List(Vec<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub columns: Vec<Column>,
    pub keys: KeyKind,
    /// `None` if every row has a place.
    pub partition_column: Option<usize>,
    pub partitions: Vec<(String, Partition)>,
    pub properties: Vec<(String, String)>,
}

impl Schema {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Whether this is a Doris table that replaces rows as they are written.
    pub fn merges_on_write(&self) -> bool {
        self.keys == KeyKind::Unique && self.property("enable_unique_key_merge_on_write") != Some("false")
    }

    /// Whether a partition takes the row: any, or one of `allowed` if that is not empty.
    pub fn has_partition_for(&self, row: &Row, allowed: &[String]) -> bool {
        let Some(column) = self.partition_column else {
            return true;
        };
        let (value, kind) = (&row[column], self.columns[column].kind);
        self.partitions.iter().filter(|(name, _)| allowed.is_empty() || allowed.contains(name)).any(|(_, partition)| {
            match partition {
                Partition::Range { from, below } => {
                    kind.order(value, from).is_ge() && (below.is_none() || kind.order(value, below).is_lt())
                }
                Partition::List(values) => value.as_ref().is_some_and(|value| values.contains(value)),
            }
        })
    }
}

/// What one transaction writes.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub rows: Vec<Row>,
    /// The positions in `rows`, ascending, that delete their key.
    pub deletes: Vec<usize>,
    /// In a partial update, the columns that it sets.
    pub updated_columns: Option<Vec<usize>>,
    /// A row applies only if this column is at least the stored one.
    pub sequence_column: Option<usize>,
    /// A body in a format that is not decoded.
    pub file: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct Table {
    pub schema: Arc<Schema>,
    pub batches: Vec<Arc<Batch>>,
}

impl Table {
    pub fn rows(&self) -> Vec<Row> {
        if self.schema.keys == KeyKind::Duplicate {
            return self.batches.iter().flat_map(|batch| batch.rows.iter().cloned()).collect();
        }
        let mut slots: Vec<Option<Row>> = Vec::new();
        let mut slot_of_key = HashMap::new();
        for batch in &self.batches {
            for (position, row) in batch.rows.iter().enumerate() {
                let key: Vec<_> = row
                    .iter()
                    .zip(&self.schema.columns)
                    .filter(|(_, column)| column.is_key)
                    .map(|(value, _)| value)
                    .collect();
                let slot = *slot_of_key.entry(key).or_insert_with(|| {
                    slots.push(None);
                    slots.len() - 1
                });
                let is_older = |stored: &Row| {
                    batch
                        .sequence_column
                        .is_some_and(|at| self.schema.columns[at].kind.order(&row[at], &stored[at]).is_lt())
                };
                match &mut slots[slot] {
                    Some(stored) if is_older(stored) => {}
                    stored if batch.deletes.binary_search(&position).is_ok() => *stored = None,
                    Some(stored) => self.merge(stored, row, batch),
                    empty => *empty = Some(row.clone()),
                }
            }
        }
        slots.into_iter().flatten().collect()
    }

    fn merge(&self, stored: &mut Row, row: &Row, batch: &Batch) {
        for (at, column) in self.schema.columns.iter().enumerate() {
            if batch.updated_columns.as_ref().is_some_and(|updated| !updated.contains(&at)) {
                continue;
            }
            let order = || column.kind.order(&row[at], &stored[at]);
            stored[at] = match (column.aggregation.unwrap_or(Aggregation::Replace), &stored[at], &row[at]) {
                (Aggregation::Replace, _, new) => new.clone(),
                (_, _, None) => continue,
                (Aggregation::Sum, Some(old), Some(new)) => column.kind.sum(old, new),
                (Aggregation::Min, Some(_), _) if order().is_ge() => continue,
                (Aggregation::Max, Some(_), _) if order().is_le() => continue,
                (_, _, new) => new.clone(),
            };
        }
    }
}
