//! What `CREATE TABLE` says of a table.

use super::Partitioning;
use crate::release::Release;
use crate::sql::Expression;
use crate::value::Type;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum KeyKind {
    #[default]
    Duplicate,
    Unique,
    Primary,
    Aggregate,
}

impl KeyKind {
    pub const ALL: [KeyKind; 4] = [KeyKind::Duplicate, KeyKind::Unique, KeyKind::Primary, KeyKind::Aggregate];

    pub fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aggregation {
    Sum,
    Min,
    Max,
    Replace,
    ReplaceIfNotNull,
    BitmapUnion,
    HllUnion,
}

impl Aggregation {
    pub const NAMES: [(&str, Aggregation); 7] = [
        ("SUM", Aggregation::Sum),
        ("MIN", Aggregation::Min),
        ("MAX", Aggregation::Max),
        ("REPLACE", Aggregation::Replace),
        ("REPLACE_IF_NOT_NULL", Aggregation::ReplaceIfNotNull),
        ("BITMAP_UNION", Aggregation::BitmapUnion),
        ("HLL_UNION", Aggregation::HllUnion),
    ];

    pub fn name(self) -> &'static str {
        Aggregation::NAMES.iter().find(|(_, kind)| *kind == self).expect("all are named").0
    }
}

/// An expression, with the text that the server shows for it.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub expression: Expression,
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub kind: Type,
    pub nullable: bool,
    pub is_key: bool,
    pub aggregation: Option<Aggregation>,
    pub default: Option<Formula>,
    pub is_auto_increment: bool,
    pub generated: Option<Formula>,
    pub comment: String,
}

impl Column {
    /// Starts the name of a column that StarRocks adds for a partition expression.
    pub const PARTITION_PREFIX: &str = "__generated_partition_column_";

    pub fn new(name: String, kind: Type) -> Column {
        Column {
            name,
            kind,
            nullable: true,
            is_key: false,
            aggregation: None,
            default: None,
            is_auto_increment: false,
            generated: None,
            comment: String::new(),
        }
    }

    /// Whether a new row may leave the column out.
    pub fn is_optional(&self) -> bool {
        self.nullable || self.default.is_some() || self.is_auto_increment || self.generated.is_some()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    /// Grown only by [`Schema::add`].
    pub columns: Vec<Column>,
    positions: HashMap<String, usize>,
    pub keys: KeyKind,
    pub partitioning: Partitioning,
    /// The `PARTITION BY` clause as written.
    pub partition_clause: Option<String>,
    /// The columns of `DISTRIBUTED BY HASH`; empty for random buckets.
    pub hash_columns: Vec<usize>,
    pub comment: String,
    pub properties: Vec<(String, String)>,
}

impl Schema {
    pub const MERGE_ON_WRITE: &str = "enable_unique_key_merge_on_write";

    pub fn add(&mut self, column: Column) -> Result<(), String> {
        if self.positions.insert(column.name.to_lowercase(), self.columns.len()).is_some() {
            return Err(format!("Duplicate column name '{}'", column.name));
        }
        self.columns.push(column);
        Ok(())
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(&name.to_lowercase()).copied()
    }

    pub fn known(&self, name: &str) -> Result<usize, String> {
        self.position(name).ok_or_else(|| format!("Unknown column '{name}'"))
    }

    /// The columns that SQL describes. `_schema` lists them all.
    pub fn shown_columns(&self, release: Release) -> impl Iterator<Item = &Column> {
        let is_hidden = move |name: &str| release.starrocks_since(4, 1) && name.starts_with(Column::PARTITION_PREFIX);
        self.columns.iter().filter(move |column| !is_hidden(&column.name))
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The number in `replication_num`, or in Doris's `tag.location.default: N`.
    pub fn replicas(&self) -> Option<usize> {
        let stated = self.property("replication_num").or(self.property("replication_allocation"))?;
        Some(stated.rsplit(':').next()?.trim().parse().unwrap_or(0))
    }

    /// Whether this is a Doris table that replaces rows as they are written.
    pub fn merges_on_write(&self) -> bool {
        self.keys == KeyKind::Unique && self.property(Schema::MERGE_ON_WRITE) == Some("true")
    }
}
