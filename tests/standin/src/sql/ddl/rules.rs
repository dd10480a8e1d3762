//! What each product refuses in a `CREATE TABLE` that it could parse.

use super::read::{Definition, WITHOUT_KEYS};
use crate::Config;
use crate::store::{Column, KeyKind, Schema};
use crate::value::Type;

const STARROCKS_COLUMNS_MAX: usize = 10_000;

pub(in crate::sql) struct Rules<'a> {
    pub config: &'a Config,
    pub live_backends: usize,
    /// Doris's `enable_unicode_name_support`.
    pub allows_unicode: bool,
    pub allows_decimal256: bool,
}

fn demand(holds: bool, message: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message.into()) }
}

impl Rules<'_> {
    pub fn check(&self, definition: &Definition) -> Result<(), String> {
        let (release, columns) = (self.config.release(), &definition.schema.columns);
        demand(!columns.is_empty(), "A table must have at least 1 column")?;
        demand(
            columns.len() <= STARROCKS_COLUMNS_MAX || !release.starrocks_since(3, 3),
            format!("The number of columns in table must be less than or equal to {STARROCKS_COLUMNS_MAX}"),
        )?;
        columns[..definition.declared_columns].iter().try_for_each(|column| self.check_column(column))?;
        self.check_keys(definition)?;
        self.check_distribution(definition)
    }

    /// For a database or a table.
    pub fn check_name(&self, what: &str, name: &str) -> Result<(), String> {
        let is_letter = |c: char| c.is_ascii_alphabetic() || (self.allows_unicode && c.is_alphabetic());
        let is_legal = !self.config.flavour.is_doris()
            || (name.starts_with(is_letter)
                && name.chars().count() <= 64
                && name.chars().all(|c| is_letter(c) || c.is_ascii_digit() || "_-".contains(c)));
        demand(is_legal, format!("Incorrect {what} name '{name}'"))
    }

    pub fn check_replicas(&self, schema: &Schema) -> Result<(), String> {
        let (replicas, live) = (schema.replicas().unwrap_or(1), self.live_backends);
        let message = match self.config.flavour.is_doris() {
            true => format!(
                "replication num should be less than the number of available backends. replication num is {replicas}, available backend num is {live}"
            ),
            false => format!(
                "Table replication num should be less than or equal to the number of available BE nodes. Current alive backend is {live}, replication_num={replicas}"
            ),
        };
        demand(self.config.cloud || (1..=live).contains(&replicas), message)
    }

    fn check_column(&self, column: &Column) -> Result<(), String> {
        let (release, name) = (self.config.release(), &column.name);
        let is_legal = if release.is_doris() { self.is_doris_name(name) } else { self.is_starrocks_name(name) };
        demand(is_legal, format!("Incorrect column name '{name}'"))?;
        let is_unfit = |kind: &Type| match *kind {
            Type::Char(bytes) => !(1..=255).contains(&bytes),
            Type::Varchar(bytes) => !(1..=if release.is_doris() { 65_533 } else { 1 << 20 }).contains(&bytes),
            Type::Decimal { precision, scale } => {
                scale > precision || !(1..=if self.allows_decimal256 { 76 } else { 38 }).contains(&precision)
            }
            Type::Ipv4 | Type::Ipv6 | Type::Variant => release.doris_before(2, 1),
            Type::Map(..) | Type::Struct(_) | Type::Binary(_) => release.starrocks_before(3, 1),
            _ => false,
        };
        demand(!column.kind.contains(&is_unfit), format!("Unsupported type, size or precision of column '{name}'"))?;
        let has_auto_increment = release.doris_since(2, 1) || release.starrocks_since(3, 0);
        demand(
            !column.is_auto_increment || (has_auto_increment && column.kind == Type::BIGINT),
            format!("AUTO_INCREMENT is not supported for column '{name}'"),
        )?;
        demand(
            column.generated.is_none() || release.doris_since(3, 0) || release.starrocks_since(3, 1),
            "Syntax error near 'AS'",
        )
    }

    fn is_doris_name(&self, name: &str) -> bool {
        let (release, lower) = (self.config.release(), name.to_lowercase());
        let reserved: &[&str] = match release.version {
            (..=2, ..) => &["__doris_shadow_", "mv_", "mva_"],
            (3, ..) => &["__doris_shadow_"],
            _ => &["__doris_"],
        };
        let is_allowed = |(at, c): (usize, char)| match c {
            _ if self.allows_unicode && release.doris_since(4, 0) => true,
            ' ' => !(self.allows_unicode && release.doris_before(3, 0)),
            _ if c.is_ascii() => {
                c.is_ascii_alphanumeric() || if at == 0 { "_@/" } else { "_@/.+-?#$%^&*\",:" }.contains(c)
            }
            _ => self.allows_unicode && c.is_alphabetic(),
        };
        (1..=256).contains(&name.chars().count())
            && name.char_indices().all(is_allowed)
            && !reserved.iter().any(|prefix| lower.starts_with(prefix))
    }

    fn is_starrocks_name(&self, name: &str) -> bool {
        let (release, lower) = (self.config.release(), name.to_lowercase());
        let forbidden = if self.config.cloud && release.starrocks_since(3, 3) { "\0" } else { "\0=<>!*" };
        let is_reserved = matches!(lower.as_str(), "__op" | "__row")
            || (lower == "___count___" && release.starrocks_since(3, 5))
            || ["__starrocks_shadow_", Column::PARTITION_PREFIX].iter().any(|prefix| lower.starts_with(prefix));
        (1..=1024).contains(&name.chars().count()) && !name.contains(|c| forbidden.contains(c)) && !is_reserved
    }

    fn check_keys(&self, Definition { schema, declared_keys, .. }: &Definition) -> Result<(), String> {
        let is_doris = self.config.flavour.is_doris();
        if is_doris && schema.property(WITHOUT_KEYS) == Some("true") {
            return demand(
                declared_keys.is_none(),
                format!("table property '{WITHOUT_KEYS}' only can set 'true' when create olap table by default."),
            );
        }
        demand(!is_doris || schema.keys != KeyKind::Primary, "Syntax error near 'PRIMARY'")?;
        let Some(keys) = declared_keys else {
            let first = &schema.columns[0];
            return demand(
                first.kind.can_be_key(),
                format!("The first column could not be of type {}", first.kind.name()),
            );
        };
        demand(keys.iter().copied().eq(0..keys.len()), "Key columns should be a ordered prefix of the schema.")?;
        for column in &schema.columns {
            let (name, kind) = (&column.name, &column.kind);
            let is_decimal_primary = schema.keys == KeyKind::Primary && matches!(kind, Type::Decimal { .. });
            demand(
                !column.is_key || (kind.can_be_key() && !is_decimal_primary),
                format!("Type {} should not be used in key column[{name}].", kind.name()),
            )?;
            demand(
                column.is_key || column.aggregation.is_some() || schema.keys != KeyKind::Aggregate,
                format!("AGG_KEYS table should specify aggregate type for non-key column[{name}]"),
            )?;
        }
        Ok(())
    }

    fn check_distribution(&self, Definition { schema, states_distribution, .. }: &Definition) -> Result<(), String> {
        let release = self.config.release();
        let has_default = match schema.keys {
            KeyKind::Duplicate => release.doris_since(2, 1) || release.starrocks_since(3, 1),
            KeyKind::Primary => release.starrocks_since(3, 3),
            KeyKind::Unique | KeyKind::Aggregate => false,
        };
        demand(*states_distribution || has_default, "Create olap table should contain distribution desc")?;
        let allows_random = match schema.keys {
            KeyKind::Duplicate => !release.starrocks_before(3, 1),
            KeyKind::Aggregate => release.is_doris(),
            KeyKind::Unique | KeyKind::Primary => false,
        };
        demand(
            !states_distribution || !schema.hash_columns.is_empty() || allows_random,
            format!("A {} KEY table should not contain random distribution desc", schema.keys.name()),
        )?;
        schema.hash_columns.iter().map(|at| &schema.columns[*at]).try_for_each(|column| {
            let is_fit = column.is_key || (schema.keys == KeyKind::Duplicate && column.kind.can_be_key());
            demand(is_fit, format!("Column[{}] can not be a distribution column", column.name))
        })
    }
}
