//! Which partition takes a row.

use super::{Row, Table};
use crate::sql::Expression;
use crate::value::Caster;

#[derive(Clone, Debug, Default)]
pub(crate) enum Partitioning {
    /// One partition, named after the table.
    #[default]
    Single,
    /// Ranges or lists of this column, as declared.
    Declared(usize),
    /// A partition for each value of these expressions, made when a row needs it.
    Automatic(Vec<Expression>),
}

/// The values of the first partition column that a partition takes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bounds {
    All,
    Range {
        from: Option<String>,
        below: Option<String>,
    },
    List(Vec<String>),
    /// The values of all the expressions of [`Partitioning::Automatic`].
    Exactly(Row),
}

#[derive(Clone, Debug)]
pub(crate) struct Partition {
    pub id: u64,
    pub name: String,
    pub bounds: Bounds,
}

impl Table {
    /// The values by which a row is placed.
    pub fn partition_key(&self, row: &Row, caster: &Caster) -> Row {
        match &self.schema.partitioning {
            Partitioning::Single => Row::new(),
            Partitioning::Declared(column) => vec![row[*column].clone()],
            Partitioning::Automatic(expressions) => {
                let named = |name: &str| row[self.schema.position(name)?].clone();
                expressions.iter().map(|expression| expression.evaluate(&named, caster)).collect()
            }
        }
    }

    pub fn partition_for(&self, key: &Row) -> Option<&Partition> {
        self.partitions.iter().find(|partition| match (&partition.bounds, &self.schema.partitioning) {
            (Bounds::All, _) => true,
            (Bounds::Range { from, below }, Partitioning::Declared(column)) => {
                let kind = &self.schema.columns[*column].kind;
                kind.order(&key[0], from).is_ge() && (below.is_none() || kind.order(&key[0], below).is_lt())
            }
            (Bounds::Range { .. }, _) => false,
            (Bounds::List(values), _) => key[0].as_ref().is_some_and(|value| values.contains(value)),
            (Bounds::Exactly(values), _) => values == key,
        })
    }

    pub fn makes_partitions(&self) -> bool {
        matches!(self.schema.partitioning, Partitioning::Automatic(_))
    }

    pub fn check_partitions(&self, names: &[String]) -> Result<(), String> {
        let unknown = names.iter().find(|name| self.partitions.iter().all(|known| known.name != **name));
        unknown.map_or(Ok(()), |name| Err(format!("Unknown partition '{name}' in table")))
    }

    /// Makes the automatic partition for `key`, named after its letters and digits.
    pub(super) fn add_partition(&mut self, id: u64, key: Row) {
        let characters = key.iter().flat_map(|value| value.as_deref().unwrap_or("NULL").chars());
        let name = format!("p{}", characters.filter(|c| c.is_alphanumeric()).collect::<String>());
        let is_taken = self.partitions.iter().any(|other| other.name == name);
        let name = if is_taken { format!("{name}_{id}") } else { name };
        self.partitions.push(Partition { id, name, bounds: Bounds::Exactly(key) });
    }
}
