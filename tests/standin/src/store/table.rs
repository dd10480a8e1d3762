//! Tables: the committed batches, which a read merges.

use super::{Aggregation, KeyKind, Partition, Schema};
use crate::value::sketch;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;

/// The values of one row, with `None` for NULL.
pub type Row = Vec<Option<String>>;

/// What one transaction writes.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub rows: Vec<Row>,
    /// The positions in `rows`, ascending, that delete their key.
    pub deletes: Vec<usize>,
    /// By position in `rows`, the columns that a partial update leaves as they are.
    pub kept_columns: BTreeMap<usize, Vec<usize>>,
    /// A row applies only if this column is at least the stored one.
    pub sequence_column: Option<usize>,
    /// A body in a format that is not decoded.
    pub file: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct Table {
    /// From the same counter as the ids of transactions, so the two can be ordered.
    pub id: u64,
    pub schema: Arc<Schema>,
    pub partitions: Vec<Partition>,
    pub batches: Vec<Arc<Batch>>,
    /// Shared by all copies, so that a load takes its numbers without the lock. A failed one leaves a gap.
    pub next_auto_id: Arc<AtomicI64>,
}

impl Table {
    pub fn key_of(&self, row: &Row) -> Row {
        let keys = row.iter().zip(&self.schema.columns).filter(|(_, column)| column.is_key);
        keys.map(|(value, _)| value.clone()).collect()
    }

    pub fn rows(&self) -> Vec<Row> {
        if self.schema.keys == KeyKind::Duplicate {
            return self.batches.iter().flat_map(|batch| batch.rows.iter().cloned()).collect();
        }
        let mut slots: Vec<Option<Row>> = Vec::new();
        let mut slot_of_key = HashMap::new();
        for batch in &self.batches {
            for (position, row) in batch.rows.iter().enumerate() {
                let slot = *slot_of_key.entry(self.key_of(row)).or_insert_with(|| {
                    slots.push(None);
                    slots.len() - 1
                });
                let kept = batch.kept_columns.get(&position).map_or(&[][..], Vec::as_slice);
                let is_older = |stored: &Row| {
                    let sequence = batch.sequence_column.filter(|at| !kept.contains(at));
                    sequence.is_some_and(|at| self.schema.columns[at].kind.order(&row[at], &stored[at]).is_lt())
                };
                match &mut slots[slot] {
                    Some(stored) if is_older(stored) => {}
                    stored if batch.deletes.binary_search(&position).is_ok() => *stored = None,
                    Some(stored) => self.merge(stored, row, kept),
                    empty => *empty = Some(row.clone()),
                }
            }
        }
        slots.into_iter().flatten().collect()
    }

    fn merge(&self, stored: &mut Row, row: &Row, kept: &[usize]) {
        for (at, column) in self.schema.columns.iter().enumerate().filter(|(at, _)| !kept.contains(at)) {
            let order = || column.kind.order(&row[at], &stored[at]);
            stored[at] = match (column.aggregation.unwrap_or(Aggregation::Replace), &stored[at], &row[at]) {
                (Aggregation::Replace, _, new) => new.clone(),
                (_, _, None) => continue,
                (Aggregation::Sum, Some(old), Some(new)) => column.kind.sum(old, new),
                (Aggregation::BitmapUnion | Aggregation::HllUnion, Some(old), Some(new)) => sketch::union(old, new),
                (Aggregation::Min, Some(_), _) if order().is_ge() => continue,
                (Aggregation::Max, Some(_), _) if order().is_le() => continue,
                (_, _, new) => new.clone(),
            };
        }
    }
}
