//! Learning a table's columns, and whether the order of loads matters to it.

use std::time::Duration;

use serde_json::Value;

use super::error::{ServerError, ServerErrorKind};
use super::http::{Headers, Response};
use super::session::Session;
use crate::problem::excerpt;
use crate::schema::{Column, quote_name, words};

const SCHEMA_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];

#[derive(Clone, Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    /// `None` if the schema does not say.
    last_row_wins: Option<bool>,
}

impl Session {
    /// `None` if only backends are known, or the user may load the table but not read it.
    pub fn table(&mut self) -> Result<Option<Table>, ServerError> {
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
                && failure.kind == ServerErrorKind::Denied
            {
                return Err(failure);
            }
        } else if missing && !message.eq_ignore_ascii_case("not found") {
            let message = response.message().unwrap_or_default();
            let access = &self.cluster.access;
            let name = excerpt(format!("{}.{}", access.database, access.table).as_bytes(), 200);
            return Err(ServerErrorKind::Refused
                .says(format!("no table {name} (the server said: {message}); check --db and --table")));
        }
        Ok(None)
    }

    /// A passing fault must not change how the input is read, but a gateway may never let this call through.
    fn ask_for_schema(&mut self) -> Result<Response, ServerError> {
        let path = self.cluster.table_path("_schema");
        let mut pauses = SCHEMA_PAUSES.into_iter();
        loop {
            let (_, response) = self.ask_frontend("GET", &path, &Headers::new(), None)?;
            let is_garbled = response.json().is_null() && response.failure().kind.is_worth_retrying();
            if !is_garbled || pauses.next().is_none_or(|pause| self.pause(pause).is_err()) {
                return Ok(response);
            }
        }
    }

    /// Whether a later row can replace or delete an earlier one; `None` if that cannot be learned.
    pub fn last_row_wins(&mut self, table: Option<&Table>) -> Option<bool> {
        if self.server().ok()?.facts().sql.schema_shows_keys {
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
