//! Asking for a table's definition in each way that the login and the version may allow.
//!
//! A passing fault must not change how the input is read. So a lesser way is taken only after the better
//! one was refused, and the load goes on without columns only if every way was.

use super::ddl::read_create_table;
use super::describe::read_description;
use super::schema_call::read_schema;
use crate::problem::excerpt;
use crate::schema::{ColumnDefault, ColumnType, Table, quote_name};
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::facts::TableFacts;
use crate::server::http::Headers;
use crate::server::phrases::says_missing;
use crate::server::session::Session;

impl Session {
    /// It has no columns if only backends are known, or the user may load the table but not look at it.
    pub(in crate::server) fn table(&mut self) -> Result<Table, ServerError> {
        let facts = &self.server()?.facts().tables;
        let mut table = self.definition(facts)?;
        for column in &mut table.columns {
            (facts.complete_column)(column);
            let is_clock = |value: &str| column.kind.is_date() && value.to_ascii_uppercase().starts_with("CURRENT_");
            if matches!(&column.default, ColumnDefault::Value(value) if is_clock(value)) {
                column.default = ColumnDefault::Computed;
            }
        }
        let depends_on_release = table.columns.iter().any(|column| column.kind.holds(&facts.release.matters_to));
        table.facts = (facts.values)(if depends_on_release && self.cluster.may_have_frontend() {
            self.is_recent_release(facts)?
        } else {
            None
        });
        Ok(table)
    }

    fn definition(&mut self, facts: &TableFacts) -> Result<Table, ServerError> {
        let sql_error = match self.definition_by_sql(facts) {
            Ok(table) => return Ok(table),
            Err(_) if !self.cluster.may_run_sql() => return Ok(Table::default()),
            Err(error) if matches!(error.kind, ServerErrorKind::Refused | ServerErrorKind::Unexplained) => error,
            Err(error) => return Err(error),
        };
        log::debug!("SQL does not tell the table's definition: {}", sql_error.message);
        if self.cluster.may_have_frontend()
            && let Some(table) = self.definition_by_schema_call()?
        {
            return Ok(table);
        }
        match sql_error.kind {
            ServerErrorKind::Unexplained if says_missing(&sql_error.message) => Err(self.no_table(&sql_error.message)),
            ServerErrorKind::Unexplained => Err(sql_error.kind.says(format!(
                "cannot learn the table's columns: {}; grant the user SELECT on it, or name backends in --url",
                sql_error.message
            ))),
            _ => Ok(Table::default()),
        }
    }

    fn definition_by_sql(&mut self, facts: &TableFacts) -> Result<Table, ServerError> {
        let access = &self.cluster.access;
        let name = format!("{}.{}", quote_name(&access.database), quote_name(&access.table));
        let shown = self.query(&format!("SHOW CREATE TABLE {name}"))?;
        let ddl = shown.rows.first().and_then(|row| row.get(1)?.as_str());
        let mut table = match ddl.and_then(|ddl| read_create_table(ddl, facts.deleting_keys)) {
            Some(table) => table,
            None => read_description(&self.query(&format!("DESC {name}"))?, facts.desc_shows_origins)
                .ok_or_else(|| ServerErrorKind::Unexplained.says("DESC lists none"))?,
        };
        for column in &mut table.columns {
            column.kind.visit_mut(&mut |kind| match kind {
                ColumnType::DateTime { scale: scale @ None } => *scale = Some(facts.plain_datetime_scale),
                ColumnType::Text { bytes_max: bytes_max @ None, .. } => *bytes_max = Some(facts.string_bytes_max),
                _ => {}
            });
        }
        Ok(table)
    }

    /// `None` if the frontend, or a gateway before it, does not let this user ask.
    fn definition_by_schema_call(&mut self) -> Result<Option<Table>, ServerError> {
        let (_, response) = self.ask_frontend("GET", &self.cluster.table_path("_schema"), &Headers::new(), None)?;
        if let Some(table) = read_schema(&response.json()) {
            return Ok(Some(table));
        }
        let error = response.failure();
        match response.message() {
            _ if error.kind == ServerErrorKind::Denied => Ok(None),
            Some(message) if says_missing(&message) && !message.eq_ignore_ascii_case("not found") => {
                Err(self.no_table(&error.message))
            }
            _ if response.is_turned_away() => Ok(None),
            _ => Err(error.kind.says(format!("cannot learn the table's columns: {}", error.message))),
        }
    }

    fn no_table(&self, said: &str) -> ServerError {
        const REMEDY: &str = "; check --db and --table";
        let access = &self.cluster.access;
        let name = excerpt(format!("{}.{}", access.database, access.table).as_bytes(), 200);
        let message = format!("no table {name} ({}){REMEDY}, or pass --create-table", said.trim_end_matches(REMEDY));
        ServerError { is_table_missing: true, ..ServerErrorKind::Refused.says(message) }
    }

    /// No call tells an ordinary user the version, but the shape of some replies has changed over time.
    fn is_recent_release(&mut self, facts: &TableFacts) -> Result<Option<bool>, ServerError> {
        let path = (facts.release.path)(&self.cluster.database_path(""), &self.cluster.table_path(""));
        let (_, response) = self.ask_frontend("GET", &path, &Headers::new(), None)?;
        match (facts.release.is_recent)(&response.json()) {
            None if response.failure().kind.is_passing() => Err(response.failure()),
            is_recent => Ok(is_recent),
        }
    }
}
