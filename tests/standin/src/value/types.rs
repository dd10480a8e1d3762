//! Column types, and the order and sums of their stored values.

use super::decimal::Decimal;
use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Integer {
        bits: u32,
    },
    Decimal {
        precision: u32,
        scale: u32,
    },
    Float,
    Double,
    Boolean,
    Date,
    /// StarRocks has no `scale`: it keeps microseconds, and shows them unless they are zero.
    DateTime {
        scale: u32,
    },
    Char(usize),
    Varchar(usize),
    /// Doris only. In StarRocks the word means `VARCHAR(65533)`.
    String,
    Binary(usize),
    Ipv4,
    Ipv6,
    Json,
    Variant,
    Array(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Struct(Vec<(String, Type)>),
    Bitmap,
    Hll,
}

impl Type {
    pub const BIGINT: Type = Type::Integer { bits: 64 };
    pub const VARCHAR: Type = Type::Varchar(65_533);

    pub fn is_numeric(&self) -> bool {
        matches!(self, Type::Integer { .. } | Type::Decimal { .. } | Type::Float | Type::Double | Type::Boolean)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Type::Char(_) | Type::Varchar(_) | Type::String)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Map(..) | Type::Struct(_))
    }

    /// Whether the type has no text form, and can be fed only through a function.
    pub fn is_sketch(&self) -> bool {
        matches!(self, Type::Bitmap | Type::Hll)
    }

    pub fn is_stored_as_json(&self) -> bool {
        self.is_nested() || self.is_sketch() || matches!(self, Type::Json | Type::Variant)
    }

    pub fn can_be_key(&self) -> bool {
        !self.is_stored_as_json() && !matches!(self, Type::Float | Type::Double | Type::String)
    }

    /// The types directly inside a nested one.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Type::Array(element) => vec![element],
            Type::Map(key, value) => vec![key, value],
            Type::Struct(fields) => fields.iter().map(|(_, kind)| kind).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether this type, or one at any depth inside it, passes the test.
    pub fn contains(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.contains(test))
    }

    pub fn sum(&self, a: &str, b: &str) -> Option<String> {
        let scale = match self {
            Type::Float | Type::Double => return Some((a.parse::<f64>().ok()? + b.parse::<f64>().ok()?).to_string()),
            Type::Decimal { scale, .. } => *scale,
            _ => 0,
        };
        let units = |text: &str| text.replace('.', "").parse::<i128>().ok();
        Decimal::parse(&format!("{}e-{scale}", units(a)?.checked_add(units(b)?)?))?.rounded(scale)
    }

    /// Orders stored values, NULL first.
    pub fn order(&self, a: &Option<String>, b: &Option<String>) -> Ordering {
        match (a, b) {
            (Some(a), Some(b)) if self.is_numeric() => compare(a, b),
            _ => a.cmp(b),
        }
    }
}

/// Compares as numbers where both sides are numbers, else as text.
pub(crate) fn compare(a: &str, b: &str) -> Ordering {
    if let (Ok(a), Ok(b)) = (a.parse::<i128>(), b.parse::<i128>()) {
        return a.cmp(&b);
    }
    match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => a.total_cmp(&b),
        _ => a.cmp(b),
    }
}
