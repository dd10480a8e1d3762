//! A file's schema as lists, maps, structs and scalars, whichever of the format's spellings it uses for them.
//!
//! Only the scalars, called leaves, are stored. Each entry of a leaf has a definition level, which counts the
//! optional and repeated fields above it that are present, and a repetition level, which says in which of the
//! lists above it the entry begins a new item. At 0 it begins a row.

use std::ops::Range;

use parquet::basic::{ConvertedType, LogicalType, Repetition};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::scalar::Scalar;
use crate::schema::ColumnType;

#[derive(Debug)]
pub struct Node {
    /// At a lower definition level it is NULL. A list or map is empty at just this level.
    pub definition: i16,
    /// Its leaves, among all of the file's.
    pub leaves: Range<usize>,
    pub kind: NodeKind,
}

#[derive(Debug)]
pub enum NodeKind {
    Scalar(Scalar),
    List {
        repetition: i16,
        item: Box<Node>,
    },
    Map {
        repetition: i16,
        key: Box<Node>,
        value: Box<Node>,
    },
    Struct(Vec<(String, Node)>),
    /// Names what it is.
    Unsupported(&'static str),
}

impl Node {
    /// The top-level columns.
    pub fn columns_of(schema: &SchemaDescriptor) -> Vec<(String, Node)> {
        Builder { schema, next_leaf: 0 }.members(schema.root_schema(), Levels { definition: 0, repetition: 0 })
    }

    pub fn column_type(&self) -> ColumnType {
        match &self.kind {
            NodeKind::Scalar(scalar) => scalar.column_type(),
            NodeKind::List { item, .. } => ColumnType::Array(item.column_type().into()),
            NodeKind::Map { key, value, .. } => ColumnType::Map(key.column_type().into(), value.column_type().into()),
            NodeKind::Struct(members) => {
                ColumnType::Struct(members.iter().map(|(name, member)| (name.clone(), member.column_type())).collect())
            }
            NodeKind::Unsupported(_) => ColumnType::Unknown,
        }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let NodeKind::Scalar(scalar) = self.kind { Some(scalar) } else { None }
    }

    /// The scalar of each leaf, or the first thing in it that cannot be read.
    pub fn scalars(&self) -> Result<Vec<Scalar>, &'static str> {
        match &self.kind {
            NodeKind::Scalar(scalar) => Ok(vec![*scalar]),
            NodeKind::List { item, .. } => item.scalars(),
            NodeKind::Map { key, value, .. } => Ok([key.scalars()?, value.scalars()?].concat()),
            NodeKind::Struct(members) => {
                Ok(members.iter().map(|(_, member)| member.scalars()).collect::<Result<Vec<_>, _>>()?.concat())
            }
            NodeKind::Unsupported(what) => Err(what),
        }
    }
}

#[derive(Clone, Copy)]
struct Levels {
    definition: i16,
    repetition: i16,
}

impl Levels {
    fn inside_list(self) -> Levels {
        Levels { definition: self.definition + 1, repetition: self.repetition + 1 }
    }
}

struct Builder<'a> {
    schema: &'a SchemaDescriptor,
    next_leaf: usize,
}

fn is_repeated(field: &Type) -> bool {
    field.get_basic_info().repetition() == Repetition::REPEATED
}

impl Builder<'_> {
    fn members(&mut self, group: &Type, levels: Levels) -> Vec<(String, Node)> {
        group.get_fields().iter().map(|field| (field.name().to_owned(), self.field(field, levels))).collect()
    }

    /// `levels` are those of its parent.
    fn field(&mut self, field: &Type, levels: Levels) -> Node {
        match field.get_basic_info().repetition() {
            Repetition::REQUIRED => self.value(field, levels),
            Repetition::OPTIONAL => self.value(field, Levels { definition: levels.definition + 1, ..levels }),
            Repetition::REPEATED => {
                let inner = levels.inside_list();
                let item = self.value(field, inner);
                let leaves = item.leaves.clone();
                let kind = NodeKind::List { repetition: inner.repetition, item: item.into() };
                Node { definition: levels.definition, leaves, kind }
            }
        }
    }

    /// One value of a field, at the levels where it is present.
    fn value(&mut self, field: &Type, levels: Levels) -> Node {
        let first_leaf = self.next_leaf;
        let kind = if field.is_group() {
            self.group(field, levels)
        } else {
            self.next_leaf += 1;
            Scalar::of(&self.schema.column(first_leaf))
                .map_or(NodeKind::Unsupported("a decimal of over 1000 digits"), NodeKind::Scalar)
        };
        Node { definition: levels.definition, leaves: first_leaf..self.next_leaf, kind }
    }

    fn group(&mut self, group: &Type, levels: Levels) -> NodeKind {
        let (info, inner) = (group.get_basic_info(), levels.inside_list());
        let list = |item: Node| NodeKind::List { repetition: inner.repetition, item: item.into() };
        let (entry, parts) = match group.get_fields() {
            [] => return NodeKind::Unsupported("a struct without members"),
            [entry] if is_repeated(entry) => (Some(entry), if entry.is_group() { entry.get_fields() } else { &[] }),
            _ => (None, &[][..]),
        };
        match (info.converted_type(), entry, parts) {
            // Older writers repeat the item itself, with no group around it. A struct of one member is told by its name.
            (ConvertedType::LIST, Some(entry), [item])
                if is_repeated(item) && entry.get_basic_info().converted_type() == ConvertedType::LIST
                    || entry.name() == "array"
                    || entry.name().strip_suffix("_tuple") == Some(group.name()) =>
            {
                list(self.value(entry, inner))
            }
            (ConvertedType::LIST | ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, Some(_), [item]) => {
                list(self.field(item, inner))
            }
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, Some(_), [key, value])
                if key.is_primitive() && !is_repeated(key) =>
            {
                let (key, value) = (self.field(key, inner).into(), self.field(value, inner).into());
                NodeKind::Map { repetition: inner.repetition, key, value }
            }
            // That includes a map whose keys have parts, which no JSON object could hold.
            (ConvertedType::LIST | ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, Some(entry), _) => {
                list(self.value(entry, inner))
            }
            _ => match (self.members(group, levels), info.logical_type_ref()) {
                (_, Some(LogicalType::Variant(_))) => NodeKind::Unsupported("a VARIANT"),
                (members, _) => NodeKind::Struct(members),
            },
        }
    }
}
