//! A column's type, as it is written.

use super::Parser;
use crate::value::Type;

const STARROCKS_BYTES_MAX: u32 = 1 << 20;

impl Parser {
    pub fn column_type(&mut self) -> Result<Type, String> {
        let name = self.word()?.to_ascii_uppercase();
        if self.eat("<") {
            let kind = self.nested_type(&name)?;
            return self.expect(">").map(|()| kind);
        }
        let arguments: Vec<u32> = if self.sees("(") { self.bracketed(Parser::number)? } else { Vec::new() };
        let is_doris = self.is_doris;
        let argument = |at: usize, default: u32| arguments.get(at).copied().unwrap_or(default);
        Ok(match name.as_str() {
            "TINYINT" => Type::Integer { bits: 8 },
            "SMALLINT" => Type::Integer { bits: 16 },
            "INT" | "INTEGER" => Type::Integer { bits: 32 },
            "BIGINT" => Type::BIGINT,
            "LARGEINT" => Type::Integer { bits: 128 },
            "DECIMAL" | "DECIMALV3" if arguments.is_empty() && is_doris => Type::Decimal { precision: 38, scale: 9 },
            "DECIMAL" | "DECIMALV3" => Type::Decimal { precision: argument(0, 10), scale: argument(1, 0) },
            "FLOAT" => Type::Float,
            "DOUBLE" => Type::Double,
            "BOOLEAN" => Type::Boolean,
            "DATE" | "DATEV2" => Type::Date,
            "DATETIME" if !is_doris && !arguments.is_empty() && !self.is_lenient => {
                return Err("Getting syntax error. Detail message: Unexpected input '('.".to_owned());
            }
            "DATETIME" | "DATETIMEV2" if argument(0, 0) <= 6 => {
                Type::DateTime { scale: if is_doris { argument(0, 0) } else { 6 } }
            }
            "CHAR" => Type::Char(argument(0, 1) as usize),
            // The trap: without a length, StarRocks's holds one byte.
            "VARCHAR" => Type::Varchar(argument(0, if is_doris { 65_533 } else { 1 }) as usize),
            "STRING" | "TEXT" => {
                if is_doris {
                    Type::String
                } else {
                    Type::VARCHAR
                }
            }
            "VARBINARY" | "BINARY" if !is_doris => Type::Binary(argument(0, STARROCKS_BYTES_MAX) as usize),
            "IPV4" if is_doris => Type::Ipv4,
            "IPV6" if is_doris => Type::Ipv6,
            "VARIANT" if is_doris => Type::Variant,
            "JSON" | "JSONB" => Type::Json,
            "BITMAP" => Type::Bitmap,
            "HLL" => Type::Hll,
            _ => return Err(format!("Syntax error: unsupported type {name}")),
        })
    }

    fn nested_type(&mut self, name: &str) -> Result<Type, String> {
        Ok(match name {
            "ARRAY" => Type::Array(self.column_type()?.into()),
            "MAP" => Type::Map(self.column_type()?.into(), self.expect(",").and_then(|()| self.column_type())?.into()),
            "STRUCT" => Type::Struct(self.list(|parser| {
                let field = parser.name()?;
                // Doris wants a colon here, and StarRocks none.
                if parser.eat(":") != parser.is_doris && !parser.is_lenient {
                    return parser.unexpected();
                }
                Ok((field, parser.column_type()?))
            })?),
            _ => return self.unexpected(),
        })
    }
}
