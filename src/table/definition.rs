//! A table that is yet to be created, and its `CREATE TABLE` on each product.

use crate::problem::{Cause, Problem, excerpt, printable};
use crate::schema::{Column, ColumnDefault, ColumnType, Table, distinct_name, legal_name, name_key, quote_name};
use crate::server::{DdlFacts, Server};
use crate::value::ValueError;

/// Before its size is chosen.
pub const TEXT: ColumnType = ColumnType::Text { bytes_max: None, is_padded: false };
/// A declared length costs nothing on either server, so text gets the most that both allow.
const VARCHAR_BYTES: u32 = 65_533;
/// Text this many times longer than any that was seen still fits.
const TEXT_ROOM: usize = 4;
/// Enough that rows spread evenly, even if some of these columns have few values.
const HASHED_COLUMNS_MAX: usize = 8;

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub kind: ColumnType,
    pub has_null: bool,
    /// Of its longest value, as text.
    pub bytes_max: usize,
    /// False if only the values that did not fit have counted for that.
    pub is_measured: bool,
}

impl Field {
    /// Makes room for a value that was refused so. False if there is no more.
    pub fn widen_for(&mut self, error: &ValueError) -> bool {
        match *error {
            ValueError::Null => !std::mem::replace(&mut self.has_null, true),
            ValueError::TooLong { bytes } if self.kind.is_text() => {
                bytes > std::mem::replace(&mut self.bytes_max, bytes)
            }
            ValueError::RepeatedKey => false,
            _ => !std::mem::replace(&mut self.kind, TEXT).is_text(),
        }
    }

    fn can_be_key(&self) -> bool {
        use ColumnType::*;
        match self.kind {
            Boolean | Integer { .. } | Decimal { .. } | Date | DateTime { .. } => true,
            Text { bytes_max, .. } => bytes_max.is_none_or(|bytes| bytes <= VARCHAR_BYTES),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Keys {
    /// Every row is kept, and there is no sort key.
    None,
    /// Every row is kept, sorted by the first column.
    Duplicate,
    /// The last row wins, for this many leading columns.
    Unique(usize),
    /// The same, and StarRocks can delete by them. They hold no NULL.
    Primary(usize),
}

pub struct Definition {
    pub server: Server,
    fields: Vec<Field>,
    keys: Keys,
}

impl Definition {
    /// Keys have to be the first columns. `is_positional` forbids moving any.
    pub fn new(
        server: Server,
        mut fields: Vec<Field>,
        key: &[String],
        is_positional: bool,
    ) -> Result<Definition, Problem> {
        let facts = server.ddl();
        fields.iter_mut().for_each(|field| size_text(field, facts));
        let keys = match key {
            [] => lead_with_sort_key(&mut fields, facts, is_positional),
            _ => lead_with_key(&mut fields, facts, key, is_positional)?,
        };
        Ok(Definition { server, fields, keys })
    }

    fn key_count(&self) -> usize {
        match self.keys {
            Keys::None => 0,
            Keys::Duplicate => 1,
            Keys::Unique(count) | Keys::Primary(count) => count,
        }
    }

    /// As a load will learn it.
    pub fn table(&self) -> Table {
        let column = |(place, field): (usize, &Field)| Column {
            kind: field.kind.clone(),
            is_nullable: Some(!matches!(self.keys, Keys::Primary(count) if place < count)),
            default: ColumnDefault::None,
            is_key: place < self.key_count(),
            ..Column::new(&field.name, &spell(&field.kind, self.server.ddl()))
        };
        let is_unique = matches!(self.keys, Keys::Unique(_));
        Table {
            columns: self.fields.iter().enumerate().map(column).collect(),
            last_row_wins: Some(is_unique || matches!(self.keys, Keys::Primary(_))),
            takes_deletes: Some(
                matches!(self.keys, Keys::Primary(_)) || (is_unique && self.server.ddl().primary_key_bytes.is_none()),
            ),
            facts: self.server.assumed_value_facts(),
        }
    }

    pub fn has_only_ascii_names(&self) -> bool {
        self.fields.iter().all(|field| field.name.is_ascii())
    }

    /// `name` is the table's, as SQL.
    pub fn statement(&self, name: &str, replicas: u32) -> String {
        let (facts, table) = (self.server.ddl(), self.table());
        let line = |column: &Column| {
            let nullable = if column.is_nullable == Some(true) { "NULL" } else { "NOT NULL" };
            format!("    {} {} {nullable}", quote_name(&column.name), spell(&column.kind, facts))
        };
        let list = |fields: &mut dyn Iterator<Item = &Field>| {
            fields.map(|field| quote_name(&field.name)).collect::<Vec<_>>().join(", ")
        };
        let keys = list(&mut self.fields[..self.key_count()].iter());
        let (kind, property) = match self.keys {
            Keys::None => ("", facts.keyless_property),
            Keys::Duplicate => ("DUPLICATE", None),
            Keys::Unique(_) => ("UNIQUE", facts.unique_property),
            Keys::Primary(_) => ("PRIMARY", None),
        };
        let distribution = match self.keys {
            Keys::Unique(_) | Keys::Primary(_) => format!("HASH({keys})"),
            _ if facts.distributes_at_random => "RANDOM".to_owned(),
            _ => {
                let others = self.fields[1..].iter().filter(|field| field.can_be_key());
                format!("HASH({})", list(&mut self.fields[..1].iter().chain(others).take(HASHED_COLUMNS_MAX)))
            }
        };
        let columns: Vec<String> = table.columns.iter().map(line).collect();
        let key_clause = if kind.is_empty() { String::new() } else { format!("{kind} KEY({keys})\n") };
        let property = property.map(|property| format!(", \"{property}\" = \"true\"")).unwrap_or_default();
        format!(
            "CREATE TABLE IF NOT EXISTS {name} (\n{}\n)\n{key_clause}DISTRIBUTED BY {distribution}{}\nPROPERTIES (\"replication_num\" = \"{replicas}\"{property})",
            columns.join(",\n"),
            facts.automatic_buckets,
        )
    }
}

fn size_text(field: &mut Field, facts: &DdlFacts) {
    let bytes =
        if field.bytes_max * TEXT_ROOM <= VARCHAR_BYTES as usize { VARCHAR_BYTES } else { facts.long_text_bytes };
    field.kind.visit_mut(&mut |kind| match kind {
        ColumnType::Binary { .. } if facts.has_binary => {
            *kind = ColumnType::Binary { bytes_max: Some(facts.long_text_bytes) }
        }
        ColumnType::Text { .. } | ColumnType::Binary { .. } => {
            *kind = ColumnType::Text { bytes_max: Some(bytes), is_padded: false }
        }
        ColumnType::DateTime { scale } => *scale = Some(6),
        _ => {}
    });
}

/// Text holds any value, and can be a key.
fn make_key(field: &mut Field, facts: &DdlFacts) {
    if !field.can_be_key() {
        let is_long = field.bytes_max > VARCHAR_BYTES as usize && facts.long_text_can_be_key;
        field.kind = ColumnType::Text {
            bytes_max: Some(if is_long { facts.long_text_bytes } else { VARCHAR_BYTES }),
            is_padded: false,
        };
    }
}

fn lead_with_sort_key(fields: &mut [Field], facts: &DdlFacts, is_positional: bool) -> Keys {
    match fields.iter().position(Field::can_be_key) {
        Some(0) => {}
        _ if facts.keyless_property.is_some() => return Keys::None,
        Some(place) if !is_positional => fields[..=place].rotate_right(1),
        _ => make_key(&mut fields[0], facts),
    }
    Keys::Duplicate
}

/// The field that the user means, by its name in the file or in the table.
pub fn find_named<'n>(mut names: impl Iterator<Item = &'n String> + Clone, typed: &str) -> Option<usize> {
    let spellings = [distinct_name(typed), typed.to_owned(), legal_name(typed)].map(|name| name.to_lowercase());
    let spelled = spellings.iter().find_map(|spelling| names.clone().position(|name| name.to_lowercase() == *spelling));
    spelled.or_else(|| names.position(|name| name_key(name) == name_key(typed)))
}

fn lead_with_key(fields: &mut [Field], facts: &DdlFacts, key: &[String], is_positional: bool) -> Result<Keys, Problem> {
    for (wanted, typed) in key.iter().enumerate() {
        let refuse = |why: String| Err(Cause::Data.says(format!("--key names '{}', {why}", printable(typed))));
        match find_named(fields.iter().map(|field| &field.name), typed) {
            None => {
                let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
                return refuse(format!("but the columns are {}", excerpt(names.join(", ").as_bytes(), 200)));
            }
            Some(place) if place < wanted => return refuse("more than once".to_owned()),
            Some(place) if place > wanted && is_positional => {
                return refuse("but a key has to come first, and fields without a header row keep their order; name them all with -H columns:".to_owned());
            }
            Some(place) => fields[wanted..=place].rotate_right(1),
        }
        make_key(&mut fields[wanted], facts);
        if fields[wanted].bytes_max > VARCHAR_BYTES as usize && !facts.long_text_can_be_key {
            return refuse(format!("but it holds values of over {VARCHAR_BYTES} bytes, which a key cannot"));
        }
    }
    let leading = &fields[..key.len()];
    let is_fit = |field: &Field| {
        (field.is_measured || !field.kind.is_text())
            && !field.has_null
            && !matches!(field.kind, ColumnType::Decimal { .. })
    };
    // A number takes up to 16 bytes, and text two more than its own.
    let bytes: usize = leading.iter().map(|field| if field.kind.is_text() { field.bytes_max + 2 } else { 16 }).sum();
    let is_primary = facts.primary_key_bytes.is_some_and(|bytes_max| bytes <= bytes_max) && leading.iter().all(is_fit);
    Ok(if is_primary { Keys::Primary(key.len()) } else { Keys::Unique(key.len()) })
}

fn spell(kind: &ColumnType, facts: &DdlFacts) -> String {
    use ColumnType::*;
    let word = match kind {
        Boolean => "BOOLEAN",
        Integer { bits: ..=32 } => "INT",
        Integer { bits: ..=64 } => "BIGINT",
        Integer { .. } => "LARGEINT",
        Decimal { precision, scale } => return format!("DECIMAL({precision}, {scale})"),
        Float => "FLOAT",
        Double => "DOUBLE",
        Date => "DATE",
        DateTime { .. } => facts.datetime,
        Text { bytes_max: Some(VARCHAR_BYTES), .. } => return format!("VARCHAR({VARCHAR_BYTES})"),
        Json | Variant => "JSON",
        Binary { .. } => return format!("VARBINARY({})", facts.long_text_bytes),
        Array(element) => return format!("ARRAY<{}>", spell(element, facts)),
        Map(key, value) => return format!("MAP<{}, {}>", spell(key, facts), spell(value, facts)),
        Struct(members) => {
            let member = |(name, kind): &(String, ColumnType)| {
                format!("{}{}{}", quote_name(name), facts.struct_member_mark, spell(kind, facts))
            };
            return format!("STRUCT<{}>", members.iter().map(member).collect::<Vec<_>>().join(", "));
        }
        Text { .. } | Ipv4 | Ipv6 | DeleteMark | Unknown => facts.long_text,
    };
    word.to_owned()
}
