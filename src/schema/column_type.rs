//! A column's type, read from any of the spellings that the servers use.

use super::sql::{TokenKind, code, unquote_name};

/// Both servers nest types far less deeply. It bounds the recursion on a garbled reply.
const DEPTH_MAX: usize = 32;

/// As much of a type as decides which values it holds. A size is `None` where the server did not tell it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Boolean,
    Integer {
        bits: u32,
    },
    Decimal {
        precision: u32,
        scale: u32,
    },
    Float,
    Double,
    Date,
    /// `scale` is the number of digits after the seconds.
    DateTime {
        scale: Option<u32>,
    },
    /// `CHAR` is padded with NUL bytes, so a value in it cannot hold one.
    Text {
        bytes_max: Option<u32>,
        is_padded: bool,
    },
    Json,
    /// Like `Json`, but text that is no JSON is stored as a string.
    Variant,
    Binary {
        bytes_max: Option<u32>,
    },
    Ipv4,
    Ipv6,
    Array(Box<ColumnType>),
    Map(Box<ColumnType>, Box<ColumnType>),
    Struct(Vec<(String, ColumnType)>),
    /// Not stored, but says whether a row deletes its key.
    DeleteMark,
    /// A type that only an expression can feed, such as `BITMAP`, or one whose details were not told.
    Unknown,
}

impl ColumnType {
    /// Reads `int(11)`, `DECIMALV3(10, 2)`, `array<struct<a:int>>` and the like. Bare `DATETIME`, `VARCHAR`
    /// and `STRING` leave their size unknown, since what they mean differs between servers.
    pub fn parse(text: &str) -> ColumnType {
        let tokens: Vec<(TokenKind, &str)> = code(text).map(|(kind, _, token)| (kind, token)).collect();
        Parser(&tokens).column_type(0).unwrap_or(ColumnType::Unknown)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, ColumnType::Text { .. })
    }

    pub fn is_number(&self) -> bool {
        matches!(self, ColumnType::Integer { .. } | ColumnType::Decimal { .. } | ColumnType::Float | ColumnType::Double)
    }

    pub fn is_date(&self) -> bool {
        matches!(self, ColumnType::Date | ColumnType::DateTime { .. })
    }

    pub fn is_json(&self) -> bool {
        matches!(self, ColumnType::Json | ColumnType::Variant)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, ColumnType::Array(_) | ColumnType::Map(..) | ColumnType::Struct(_))
    }

    /// Whether this type, or one nested in it, passes the test.
    pub fn holds(&self, test: &dyn Fn(&ColumnType) -> bool) -> bool {
        test(self)
            || match self {
                ColumnType::Array(element) => element.holds(test),
                ColumnType::Map(key, value) => key.holds(test) || value.holds(test),
                ColumnType::Struct(fields) => fields.iter().any(|(_, field)| field.holds(test)),
                _ => false,
            }
    }

    /// Calls `visit` on this type and on each that is nested in it.
    pub fn visit_mut(&mut self, visit: &mut dyn FnMut(&mut ColumnType)) {
        visit(self);
        match self {
            ColumnType::Array(element) => element.visit_mut(visit),
            ColumnType::Map(key, value) => [key, value].into_iter().for_each(|part| part.visit_mut(visit)),
            ColumnType::Struct(fields) => fields.iter_mut().for_each(|(_, field)| field.visit_mut(visit)),
            _ => {}
        }
    }
}

/// The tokens that are left.
struct Parser<'a>(&'a [(TokenKind, &'a str)]);

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.0.split_off_first().map(|(_, token)| *token)
    }

    fn take(&mut self, wanted: &str) -> Option<()> {
        self.0.first().filter(|(_, token)| *token == wanted)?;
        self.next().map(drop)
    }

    fn column_type(&mut self, depth: usize) -> Option<ColumnType> {
        use ColumnType::*;
        let name = self.next().filter(|_| depth < DEPTH_MAX)?.to_ascii_uppercase();
        let sizes = self.sizes();
        let size = sizes.first().copied();
        let is_unsigned = self.0.first().is_some_and(|(_, word)| word.eq_ignore_ascii_case("unsigned"));
        Some(match name.as_str() {
            "BOOLEAN" | "BOOL" => Boolean,
            // As both servers show a boolean to MySQL clients.
            "TINYINT" if size == Some(1) => Boolean,
            "TINYINT" => Integer { bits: 8 },
            "SMALLINT" => Integer { bits: 16 },
            "INT" | "INTEGER" => Integer { bits: 32 },
            "BIGINT" if !is_unsigned => Integer { bits: 64 },
            "LARGEINT" | "BIGINT" => Integer { bits: 128 },
            "FLOAT" => Float,
            "DOUBLE" => Double,
            "DATE" | "DATEV1" | "DATEV2" => Date,
            "DATETIME" | "DATETIMEV1" | "DATETIMEV2" => DateTime { scale: size },
            "CHAR" | "CHARACTER" => Text { bytes_max: size, is_padded: true },
            "VARCHAR" | "STRING" | "TEXT" => Text { bytes_max: size, is_padded: false },
            "JSON" | "JSONB" => Json,
            "VARIANT" => Variant,
            "BINARY" | "VARBINARY" => Binary { bytes_max: size },
            "IPV4" => Ipv4,
            "IPV6" => Ipv6,
            "ARRAY" | "MAP" | "STRUCT" => self.nested(&name, depth + 1)?,
            _ if name.starts_with("DECIMAL") => Decimal { precision: size?, scale: sizes.get(1).copied().unwrap_or(0) },
            _ => Unknown,
        })
    }

    /// The numbers in brackets, if any follow.
    fn sizes(&mut self) -> Vec<u32> {
        let mut sizes = Vec::new();
        if self.take("(").is_some() {
            while let Some(token) = self.next().filter(|&token| token != ")") {
                sizes.extend(token.parse::<u32>());
            }
        }
        sizes
    }

    fn nested(&mut self, family: &str, depth: usize) -> Option<ColumnType> {
        self.take("<")?;
        let mut parts = Vec::new();
        loop {
            let name = if family == "STRUCT" { unquote_name(self.next()?) } else { String::new() };
            self.take(":");
            parts.push((name, self.column_type(depth)?));
            // Words such as NOT NULL, and a comment, may follow a type.
            if std::iter::from_fn(|| self.next()).find(|token| matches!(*token, "," | ">"))? == ">" {
                break;
            }
        }
        match (family, &parts[..]) {
            ("ARRAY", [(_, element)]) => Some(ColumnType::Array(element.clone().into())),
            ("MAP", [(_, key), (_, value)]) => Some(ColumnType::Map(key.clone().into(), value.clone().into())),
            ("STRUCT", _) => Some(ColumnType::Struct(parts)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ColumnType::{self, *};

    #[test]
    fn each_servers_spelling_gives_the_same_type() {
        let int = || Integer { bits: 32 };
        let point = || Struct(vec![("x".to_owned(), int()), ("y z".to_owned(), Decimal { precision: 5, scale: 2 })]);
        for (texts, expected) in [
            (&["INT", "int(11)", "integer"][..], int()),
            (&["DECIMALV3(10, 2)", "decimal64(10,2)"], Decimal { precision: 10, scale: 2 }),
            (&["datetimev2(3)", "DATETIME(3)"], DateTime { scale: Some(3) }),
            (&["largeint(40)", "bigint(20) unsigned"], Integer { bits: 128 }),
            (&["ARRAY<INT>", "array<int(11) NOT NULL>"], Array(int().into())),
            (&["map<int,array<int>>"], Map(int().into(), Array(int().into()).into())),
            (
                &["struct<x:int,`y z`:decimal(5,2)>", "struct<`x` int(11) COMMENT 'a, b>', `y z` decimal(5, 2)>"],
                point(),
            ),
            (&["ARRAY", "DECIMAL64", "INVALID_TYPE", "bitmap", "", "map<int>"], Unknown),
        ] {
            texts.iter().for_each(|text| assert_eq!(ColumnType::parse(text), expected, "{text}"));
        }
    }
}
