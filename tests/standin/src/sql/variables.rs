//! System variables: `SET`, `SHOW VARIABLES` and `@@name`.

use super::result::texts;
use super::{Parser, ResultSet, Session};
use crate::Privilege;
use crate::store::TableName;
use crate::value::Caster;
use std::collections::BTreeMap;

impl Session<'_> {
    /// The variables that this release has, with their values for a new connection.
    fn global_variables(&self) -> BTreeMap<String, String> {
        let (release, config) = (self.release(), &self.state.config);
        let (major, minor, patch) = release.version;
        let comment = match release.is_doris() {
            true => format!("Doris version doris-{major}.{minor}.{patch}"),
            false => format!("{major}.{minor}.{patch}"),
        };
        let defaults = [
            ("autocommit", "true", true),
            ("character_set_client", "utf8", true),
            ("character_set_connection", "utf8", true),
            ("character_set_results", "utf8", true),
            ("dynamic_overwrite", "false", release.starrocks_since(3, 4)),
            ("enable_auto_create_when_overwrite", "false", release.doris_since(3, 0)),
            ("enable_decimal256", "false", release.doris_since(2, 1)),
            ("enable_insert_strict", "true", true),
            (
                "enable_unicode_name_support",
                if release.doris_since(4, 0) { "true" } else { "false" },
                release.is_doris(),
            ),
            ("exec_mem_limit", "2147483648", true),
            ("group_commit", "off_mode", release.doris_since(2, 1)),
            ("insert_max_filter_ratio", "0", release.doris_since(2, 1) || release.starrocks_since(3, 4)),
            ("insert_timeout", "14400", !release.starrocks_before(3, 4)),
            ("max_allowed_packet", config.flavour.pick("16777216", "1048576", "33554432"), true),
            ("net_read_timeout", "60", true),
            ("net_write_timeout", "60", true),
            ("query_timeout", config.flavour.pick("900", "300", "300"), true),
            ("sql_mode", "ONLY_FULL_GROUP_BY", true),
            ("system_time_zone", &config.time_zone, true),
            ("time_zone", &config.time_zone, true),
            ("version", super::mysql_version(release), true),
            ("version_comment", &comment, true),
            ("wait_timeout", "28800", true),
        ];
        let present = defaults.into_iter().filter(|(.., is_present)| *is_present);
        present
            .map(|(name, value, _)| (name.to_owned(), value.to_owned()))
            .chain(self.state.variables.clone())
            .collect()
    }

    fn variables(&self, is_global: bool) -> BTreeMap<String, String> {
        let mut variables = self.global_variables();
        variables.extend(self.login.variables.clone().into_iter().filter(|_| !is_global));
        variables
    }

    /// The value of `name`, `session.name` or `global.name`.
    pub(super) fn variable(&self, name: &str) -> Result<String, String> {
        let (scope, name) = name.split_once('.').unwrap_or(("", name));
        self.variables(scope == "global").remove(name).ok_or_else(|| match self.release().is_doris() {
            true => format!("Unsupported system variable: {name}"),
            false => format!("Unknown system variable '{name}'"),
        })
    }

    /// False too where the release lacks the variable.
    pub(super) fn is_on(&self, name: &str) -> bool {
        self.variable(name).is_ok_and(|value| matches!(value.to_ascii_lowercase().as_str(), "true" | "on" | "1"))
    }

    pub(super) fn caster(&self) -> Result<Caster, String> {
        Caster::new(&self.state.config, &self.variable("time_zone")?)
    }

    pub(super) fn show_variables(&mut self, parser: &mut Parser, is_global: bool) -> Result<ResultSet, String> {
        let rows = self.variables(is_global).into_iter().map(|(name, value)| texts([&name, &value]));
        ResultSet::of_text("Variable_name Value", rows).like(parser, &self.caster()?)
    }

    pub(super) fn set(&mut self, parser: &mut Parser) -> Result<(), String> {
        if parser.eat("NAMES") || (parser.sees("@") && !parser.sees("@ @")) {
            return parser.skip_rest();
        }
        parser.list(|parser| self.assign(parser))?;
        parser.end()
    }

    fn assign(&mut self, parser: &mut Parser) -> Result<(), String> {
        parser.eat("@ @");
        let scope = ["GLOBAL", "SESSION"].into_iter().find(|scope| parser.eat(scope));
        parser.eat(".");
        let name = parser.name()?.to_ascii_lowercase();
        parser.expect("=")?;
        let value = parser.literal().or_else(|_| parser.word().map(|word| word.to_ascii_lowercase()))?;
        self.variable(&name).map_err(|_| format!("Unknown system variable '{name}'"))?;
        if name == "time_zone" {
            Caster::new(&self.state.config, &value)?;
        }
        if scope != Some("GLOBAL") {
            self.login.variables.insert(name, value);
            return Ok(());
        }
        self.require(Privilege::Admin, &TableName::new("*", "*"))?;
        match name.as_str() {
            "time_zone" => self.state.config.time_zone = value,
            _ => drop(self.state.variables.insert(name, value)),
        }
        Ok(())
    }
}
