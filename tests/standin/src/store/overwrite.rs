//! The second half of `INSERT OVERWRITE`: exchanging partitions.

use super::{Batch, State, TableName};
use crate::Row;
use crate::value::Caster;
use std::sync::Arc;

/// Rows that are committed to temporary partitions, and that no reader sees yet.
pub(crate) struct Overwrite {
    pub name: TableName,
    pub table_id: u64,
    /// The partitions to replace, as they were listed while planning.
    pub partitions: Vec<String>,
    pub label: String,
    pub batch: Arc<Batch>,
}

impl State {
    /// The replaced partitions keep their names and get new ids.
    pub fn replace(&mut self, Overwrite { name, table_id, partitions, label, batch }: Overwrite) -> Result<(), String> {
        let mut table = self.table_older_than(&name, table_id + 1)?.clone();
        let caster = Caster::new(&self.config, &self.config.time_zone)?;
        let stays = |row: &Row| {
            table.partition_for(&table.partition_key(row, &caster)).is_none_or(|home| !partitions.contains(&home.name))
        };
        let rows = table.rows().into_iter().filter(stays).collect();
        table.batches = vec![Arc::new(Batch { rows, ..Batch::default() })];
        for partition in table.partitions.iter_mut().filter(|partition| partitions.contains(&partition.name)) {
            partition.id = self.next_id();
        }
        self.tables.insert(name.clone(), table);
        self.append(label, name, batch)
    }
}
