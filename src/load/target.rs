//! The table that a load goes to, with the user's settings applied to it: how values are read, and
//! what each request says.

use std::sync::Arc;

use super::settings::{Commit, Settings};
use crate::format::{Columns, Inspector, Shape, Syntax, Update, Whole, Wire};
use crate::input::Source;
use crate::problem::{Cause, Problem, printable};
use crate::schema::{ColumnType, Table};
use crate::server::{BodyFormat, LoadRequest, Options, Server};
use crate::value::load_zone;

pub struct Target {
    pub inspector: Inspector,
    /// The headers that pass through, for a shape whose JSON paths are followed here, and for any other.
    options: Options,
    options_with_paths: Options,
}

/// Whether the cluster's zone can matter to a load that states none.
pub fn needs_zone(settings: &Settings, table: &Table) -> bool {
    let has_times = table.columns.iter().any(|column| column.kind.holds(&ColumnType::is_date));
    has_times && settings.options.get("timezone").is_none() && !settings.stated.trusts_server_casts
}

/// For a shape that an earlier run recorded. A server takes the name of a column that it lacks for a variable,
/// and drops the values without a word.
pub fn check_columns(columns: &Columns, shape: &Shape, source: &Source<'_>, remedy: &str) -> Result<(), Problem> {
    let is_gone = |name: &&String| !columns.table.columns.is_empty() && !name.starts_with("__") && !columns.knows(name);
    shape.fields.iter().chain(&shape.readings.from_name).find(is_gone).map_or(Ok(()), |name| {
        let name = printable(name);
        let what = format!("it has fed the column '{name}', which the table no longer has; put that back, or {remedy}");
        Err(source.problem(Cause::Data, what))
    })
}

impl Target {
    pub fn new(
        settings: &Settings,
        server: Server,
        table: Table,
        cluster_zone: Option<String>,
    ) -> Result<Target, Problem> {
        let mut options_with_paths = settings.options.clone();
        let zone_name = settings.options.get("timezone").map(str::to_owned).or(cluster_zone);
        let zone = zone_name.as_deref().and_then(load_zone);
        if let Some(name) = zone_name.filter(|_| zone.is_some()) {
            options_with_paths.set("timezone", &name);
        }
        let columns = Columns::new(table, settings.stated.clone(), zone)?;
        let is_partial = matches!(settings.stated.update, Update::Partial | Update::Flexible);
        if settings.options.get("strict_mode").is_none() && !(is_partial && server.strict_mode_filters_new_keys()) {
            options_with_paths.set_spare("strict_mode", "true");
        }
        let mut options = options_with_paths.clone();
        options.take("jsonpaths");
        options.take("json_root");
        let inspector = Inspector {
            columns: Arc::new(columns),
            checks_utf8: settings.config.check_utf8,
            // A dry run lists every bad record, so the survey must not stop at the first.
            tolerates_bad_records: settings.sets_aside() || settings.config.dry_run,
            sets_values_aside: settings.sets_values_aside() || settings.config.dry_run,
            server_reads_parquet: server.reads_format("parquet"),
            held_bytes_max: settings.config.memory_max,
        };
        Ok(Target { inspector, options, options_with_paths })
    }

    pub fn table(&self) -> &Table {
        &self.inspector.columns.table
    }

    /// A request for this shape, before anything particular to a range is filled in.
    pub fn request<'a>(&'a self, settings: &Settings, shape: &'a Shape, wire: &'a Wire) -> LoadRequest<'a> {
        LoadRequest {
            label: None,
            format: body_format(shape, wire),
            compression: shape.codec_name(),
            columns: shape.columns_header(wire),
            max_filter_ratio: settings.max_filter_ratio,
            timeout: settings.config.timeout,
            staged: settings.commit == Commit::Staged,
            group_commit: settings.config.group_commit,
            options: if shape.leaves_paths_to_server() { &self.options_with_paths } else { &self.options },
            input_bytes: 0,
        }
    }
}

fn body_format<'a>(shape: &'a Shape, wire: &'a Wire) -> BodyFormat<'a> {
    match &shape.syntax {
        Syntax::Text(_) | Syntax::Parquet(_) if wire.is_json() => BodyFormat::Json { array_at_root: false },
        Syntax::Text(_) | Syntax::Parquet(_) => {
            BodyFormat::Text { separator: &wire.separator, delimiter: &wire.delimiter }
        }
        Syntax::Json(json) => BodyFormat::Json { array_at_root: json.array_at_root },
        Syntax::Whole(Whole { format, separator, delimiter, .. }) => match format.as_str() {
            "csv" => BodyFormat::Text { separator, delimiter },
            "hive_text" => BodyFormat::HiveText { separator, delimiter },
            "json" => BodyFormat::Json { array_at_root: false },
            binary => BodyFormat::Binary(binary),
        },
    }
}
