//! How each release writes a type, which depends on who asks.

use super::Type;
use crate::release::Release;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Describe,
    ShowCreate,
    /// `COLUMN_TYPE` in `information_schema.columns`.
    InformationSchema,
}

impl Type {
    /// The name without its arguments.
    pub fn name(&self) -> &'static str {
        match self {
            Type::Integer { bits: 8 } => "TINYINT",
            Type::Integer { bits: 16 } => "SMALLINT",
            Type::Integer { bits: 32 } => "INT",
            Type::Integer { bits: 64 } => "BIGINT",
            Type::Integer { .. } => "LARGEINT",
            Type::Decimal { .. } => "DECIMAL",
            Type::Float => "FLOAT",
            Type::Double => "DOUBLE",
            Type::Boolean => "BOOLEAN",
            Type::Date => "DATE",
            Type::DateTime { .. } => "DATETIME",
            Type::Char(_) => "CHAR",
            Type::Varchar(_) => "VARCHAR",
            Type::String => "STRING",
            Type::Binary(_) => "VARBINARY",
            Type::Ipv4 => "IPV4",
            Type::Ipv6 => "IPV6",
            Type::Json => "JSON",
            Type::Variant => "VARIANT",
            Type::Array(_) => "ARRAY",
            Type::Map(..) => "MAP",
            Type::Struct(_) => "STRUCT",
            Type::Bitmap => "BITMAP",
            Type::Hll => "HLL",
        }
    }

    /// The name of the storage type, which is all that `_schema` tells.
    pub fn storage_name(&self, release: Release) -> &'static str {
        match (self, release.is_doris()) {
            (Type::Decimal { precision: ..=9, .. }, true) => "DECIMAL32",
            (Type::Decimal { precision: ..=18, .. }, _) => "DECIMAL64",
            (Type::Decimal { precision: ..=38, .. }, _) => "DECIMAL128",
            (Type::Decimal { .. }, _) => "DECIMAL256",
            (Type::Date, true) => "DATEV2",
            (Type::DateTime { .. }, true) => "DATETIMEV2",
            (_, false) if self.is_nested() => "INVALID_TYPE",
            _ => self.name(),
        }
    }

    /// `DATA_TYPE` in `information_schema.columns`, which keeps to MySQL's names.
    pub fn mysql_name(&self) -> String {
        match self {
            Type::Boolean => "tinyint".to_owned(),
            Type::Integer { bits: 128 } => "bigint unsigned".to_owned(),
            Type::String => "varchar".to_owned(),
            _ => self.name().to_lowercase(),
        }
    }

    pub fn spelled(&self, release: Release, place: Place) -> String {
        let (is_doris, is_old_doris) = (release.is_doris(), release.doris_before(2, 1));
        let is_for_mysql = place == Place::InformationSchema;
        let keyword = |word: &str| match is_old_doris && place == Place::Describe {
            true => word.to_uppercase(),
            false => word.to_lowercase(),
        };
        let (name, inner) = (keyword(self.name()), |kind: &Type| kind.spelled(release, place));
        let shows_width = is_for_mysql || (place == Place::ShowCreate && (is_old_doris || !is_doris));
        match self {
            Type::Boolean if is_for_mysql => "tinyint(1)".to_owned(),
            Type::Integer { bits: 128 } if is_for_mysql => {
                if is_doris { "largeint" } else { "bigint(20) unsigned" }.into()
            }
            Type::Integer { bits } if shows_width => format!("{name}({})", (-1i128 << (bits - 1)).to_string().len()),
            Type::Decimal { precision, scale } if is_old_doris || (is_doris && is_for_mysql) => {
                format!("{}({precision}, {scale})", keyword("decimalv3"))
            }
            Type::Decimal { precision, scale } if shows_width => format!("{name}({precision}, {scale})"),
            Type::Decimal { precision, scale } => format!("{name}({precision},{scale})"),
            Type::Date if is_old_doris && !is_for_mysql => keyword("datev2"),
            Type::DateTime { scale } if is_old_doris && !is_for_mysql => format!("{}({scale})", keyword("datetimev2")),
            Type::DateTime { scale: scale @ 1.. } if is_doris => format!("{name}({scale})"),
            Type::Char(bytes) | Type::Varchar(bytes) | Type::Binary(bytes) => format!("{name}({bytes})"),
            Type::String if !is_for_mysql => keyword("text"),
            Type::Array(element) => format!("{name}<{}>", inner(element)),
            Type::Map(key, value) => format!("{name}<{},{}>", inner(key), inner(value)),
            Type::Struct(fields) => {
                let fields = fields.iter().map(|(field, kind)| match is_doris {
                    true => format!("{field}:{}", inner(kind)),
                    false => format!("`{field}` {}", inner(kind)),
                });
                format!("{name}<{}>", fields.collect::<Vec<_>>().join(if is_doris { "," } else { ", " }))
            }
            _ => name,
        }
    }
}
