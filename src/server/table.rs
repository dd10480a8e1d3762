//! Learning a table's columns, and whether the order of loads matters to it.

use std::time::Duration;

use serde_json::Value;

use super::cluster::Server;
use super::http::{Headers, Response};
use super::reply::{Failure, FailureKind};
use super::session::Session;
use super::statement::{quote_name, words};
use crate::problem::excerpt;

const SCHEMA_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];

/// As much of a type as decides whether a text can be cast to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Integer { bits: u32 },
    Number,
    Boolean,
    Date,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub type_name: String,
    pub kind: ColumnType,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    /// `None` if the schema does not say.
    last_row_wins: Option<bool>,
}

impl Column {
    pub fn new(name: &str, type_name: &str) -> Column {
        let type_name = type_name.to_ascii_uppercase();
        let kind = match type_name.split('(').next().unwrap_or_default() {
            "TINYINT" => ColumnType::Integer { bits: 8 },
            "SMALLINT" => ColumnType::Integer { bits: 16 },
            "INT" | "INTEGER" => ColumnType::Integer { bits: 32 },
            "BIGINT" => ColumnType::Integer { bits: 64 },
            "LARGEINT" => ColumnType::Integer { bits: 128 },
            "FLOAT" | "DOUBLE" => ColumnType::Number,
            "BOOLEAN" => ColumnType::Boolean,
            family if family.starts_with("DECIMAL") => ColumnType::Number,
            family if family.starts_with("DATE") => ColumnType::Date,
            _ => ColumnType::Other,
        };
        Column { name: name.to_owned(), type_name, kind }
    }
}

impl Session {
    /// `None` if only backends are known, or the user may load the table but not read it.
    pub fn table(&mut self) -> Result<Option<Table>, Failure> {
        let response = match self.ask_for_schema() {
            Ok(response) => response,
            Err(_) if !self.cluster.may_have_frontend() => return Ok(None),
            Err(failure) => return Err(failure),
        };
        let json = response.json();
        if let Some(table) = read_schema(if json["data"].is_object() { &json["data"] } else { &json }) {
            return Ok(Some(table));
        }
        let message = response.message().unwrap_or_default();
        let missing = ["not exist", "not found", "unknown"].iter().any(|words| message.to_lowercase().contains(words));
        if response.is_unauthorized() {
            // A wrong password and a missing SELECT privilege look alike; a probe tells them apart.
            if let Err(failure) = self.locate_backend(&Headers::new())
                && failure.kind == FailureKind::Denied
            {
                return Err(failure);
            }
        } else if missing && !message.eq_ignore_ascii_case("not found") {
            let message = response.scrubbed_message(&|text| self.cluster.scrub(text)).unwrap_or_default();
            let access = &self.cluster.access;
            let name = excerpt(format!("{}.{}", access.database, access.table).as_bytes(), 200);
            return Err(FailureKind::Refused
                .says(format!("no table {name} (the server said: {message}); check --db and --table")));
        }
        Ok(None)
    }

    /// A passing fault must not change how the input is read, but a gateway may never let this call through.
    fn ask_for_schema(&mut self) -> Result<Response, Failure> {
        let path = self.cluster.table_path("_schema");
        let mut pauses = SCHEMA_PAUSES.into_iter();
        loop {
            let (_, response) = self.ask_frontend("GET", &path, &Headers::new(), None)?;
            let is_garbled = response.json().is_null() && self.failure(&response).kind.is_worth_retrying();
            if !is_garbled || pauses.next().is_none_or(|pause| self.pause(pause).is_err()) {
                return Ok(response);
            }
        }
    }

    /// Whether a later row can replace or delete an earlier one; `None` if that cannot be learned.
    pub fn last_row_wins(&mut self, table: Option<&Table>) -> Option<bool> {
        if self.server().ok()? == Server::Doris {
            return table?.last_row_wins;
        }
        let access = &self.cluster.access;
        let statement = format!("SHOW CREATE TABLE {}.{}", quote_name(&access.database), quote_name(&access.table));
        let rows = self.execute(&statement).ok()?;
        last_row_wins_in(rows.rows.first()?.get(1)?.as_str()?)
    }
}

fn read_schema(schema: &Value) -> Option<Table> {
    let properties = schema["properties"].as_array().filter(|properties| !properties.is_empty())?;
    let columns = properties.iter().map(|column| Some(Column::new(column["name"].as_str()?, column["type"].as_str()?)));
    let replaces = |column: &Value| column["aggregation_type"].as_str().is_none_or(|name| name.contains("REPLACE"));
    let last_row_wins = match schema["keysType"].as_str() {
        Some("DUP_KEYS") => Some(false),
        Some("AGG_KEYS") => Some(properties.iter().any(replaces)),
        Some(_) => Some(true),
        None => None,
    };
    Some(Table { columns: columns.collect::<Option<_>>()?, last_row_wins })
}

fn last_row_wins_in(create_table: &str) -> Option<bool> {
    let words: Vec<String> = words(create_table).map(str::to_ascii_uppercase).collect();
    match words.windows(2).find(|pair| pair[1] == "KEY")?[0].as_str() {
        "DUPLICATE" => Some(false),
        "AGGREGATE" => Some(words.iter().any(|word| word.starts_with("REPLACE"))),
        _ => Some(true),
    }
}

#[cfg(test)]
mod tests {
    use super::last_row_wins_in;

    #[test]
    fn names_and_comments_do_not_pass_for_a_key_clause() {
        let table = |rest: &str| {
            last_row_wins_in(&format!("CREATE TABLE `t` (`DUPLICATE KEY` int COMMENT \"DUPLICATE KEY\", {rest}"))
        };
        assert_eq!(table("`v` int) PRIMARY KEY(`k`)"), Some(true));
        assert_eq!(table("`v` int REPLACE_IF_NOT_NULL) AGGREGATE KEY(`k`)"), Some(true));
        assert_eq!(table("`replace` int SUM) AGGREGATE KEY(`k`)"), Some(false));
        assert_eq!(table("`v` int)"), None);
    }
}
