//! Load headers as users give them: checked, and translated for the server at hand.

use std::collections::BTreeMap;

use ureq::http::HeaderName;

use crate::problem::{Cause, Problem, nearest_name};
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::http::{Headers, header};
use crate::server::product::Server;

/// Understood by both servers, or applied by the loader itself.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "label", "format", "compress_type", "column_separator", "line_delimiter", "enclose", "escape", "skip_lines",
    "trim_double_quotes", "trim_space", "empty_field_as_null", "columns", "where", "partitions", "temporary_partitions",
    "max_filter_ratio", "strict_mode", "timeout", "timezone", "exec_mem_limit", "jsonpaths", "json_root",
    "strip_outer_array", "read_json_by_line", "negative", "two_phase_commit", "group_commit", "enable_merge_commit",
    "merge_commit_async",
];

/// Other spellings, and the one they are kept under.
const ALIASES: &[(&str, &str)] = &[
    ("row_delimiter", "line_delimiter"),
    ("skip_header", "skip_lines"),
    ("compression", "compress_type"),
    ("content-encoding", "compress_type"),
    ("time_zone", "timezone"),
    ("partial_update", "partial_columns"),
    ("load_dop", "send_batch_parallelism"),
    ("warehouse", "compute_group"),
    ("cloud_cluster", "compute_group"),
];

/// Headers by their Doris name. The loader takes out those it applies itself; the rest pass through.
#[derive(Clone, Default)]
pub struct Options {
    values: BTreeMap<String, String>,
    /// Those that only repeat a check of ours, so that no harm comes if a gateway drops them.
    spare: Vec<String>,
}

impl Options {
    /// The last of a repeated name wins.
    pub fn parse(given: &[(String, String)]) -> Result<Options, Problem> {
        let mut options = BTreeMap::new();
        for (name, value) in given {
            let name = name.trim().to_ascii_lowercase();
            let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, kept)| (*kept).to_owned());
            check_name(&name)?;
            let is_separator = name == "column_separator" || name == "line_delimiter";
            let value = match value.trim_ascii() {
                // A separator may be all white space, perhaps after the blank that follows a colon.
                "" if is_separator => value.strip_prefix(' ').filter(|rest| !rest.is_empty()).unwrap_or(value),
                trimmed => trimmed,
            };
            if !is_separator && value.contains(|character: char| character.is_ascii_control() && character != '\t') {
                return Err(Cause::Settings.says(format!(
                    "the load header '{name}' holds a line break or control character; write it on one line"
                )));
            }
            // Both servers take an empty value as absent, but an empty `enclose` says "no quoting".
            match name == "expect" || (value.is_empty() && name != "enclose") {
                true => options.remove(&name),
                false => options.insert(name, value.to_owned()),
            };
        }
        Ok(Options { values: options, spare: Vec::new() })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name.to_owned(), value.to_owned());
    }

    /// Sets a header that the load is right without.
    pub fn set_spare(&mut self, name: &str, value: &str) {
        self.set(name, value);
        self.spare.push(name.to_owned());
    }

    pub(super) fn is_spare(&self, name: &str) -> bool {
        self.spare.iter().any(|spare| spare == name)
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.values.remove(name)
    }

    pub fn boolean(&self, name: &str) -> Result<Option<bool>, Problem> {
        self.parsed(name, "true or false", |value| value.to_ascii_lowercase().parse().ok())
    }

    pub fn take_boolean(&mut self, name: &str) -> Result<Option<bool>, Problem> {
        let value = self.boolean(name);
        self.take(name);
        value
    }

    pub fn take_parsed<T>(
        &mut self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        let value = self.parsed(name, expected, parse);
        self.take(name);
        value
    }

    fn parsed<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let parsed = parse(value);
        parsed
            .map(Some)
            .ok_or_else(|| Cause::Settings.says(format!("the load header '{name}' must be {expected}, not '{value}'")))
    }

    pub fn for_server(&self, server: Server) -> Result<Headers, ServerError> {
        let facts = &server.facts().headers;
        let is_foreign =
            |name: &str| Server::ALL.iter().any(|other| *other != server && other.facts().headers.own.contains(&name));
        let mut headers = Headers::new();
        for (name, value) in &self.values {
            if facts.implied.iter().any(|(known, implied)| known == name && value.eq_ignore_ascii_case(implied)) {
                continue;
            }
            if is_foreign(name) {
                let remedy =
                    facts.equivalents.iter().find(|(known, _)| known == name).map_or("remove it", |(_, remedy)| remedy);
                return Err(ServerErrorKind::Refused
                    .says(format!("{server} would silently ignore the load header '{name}'; {remedy}")));
            }
            headers.extend(names_on(server, name).into_iter().map(|name| header(name, value)));
        }
        Ok(headers)
    }
}

/// Each name under which this server needs a header.
pub fn names_on(server: Server, name: &str) -> Vec<&str> {
    let renamed = server.facts().headers.renamed.iter().find(|(ours, _)| *ours == name);
    renamed.map_or(vec![name], |(_, theirs)| theirs.to_vec())
}

fn known_names() -> impl Iterator<Item = &'static str> {
    let own = Server::ALL.into_iter().flat_map(|server| server.facts().headers.own);
    COMMON.iter().chain(own).copied().chain(ALIASES.iter().flat_map(|&(alias, kept)| [alias, kept]))
}

/// Whether a header's value must never be shown. Any but a load header may be a gateway's key.
pub fn is_secret_header(name: &str) -> bool {
    !known_names().chain(["expect"]).any(|known| known.eq_ignore_ascii_case(name.trim()))
}

fn check_name(name: &str) -> Result<(), Problem> {
    let refusal = match name {
        "authorization" => "cannot be set; use -u and --password-file".to_owned(),
        "content-length" | "transfer-encoding" | "connection" => "is set by the loader; remove it".to_owned(),
        _ if HeaderName::from_bytes(name.as_bytes()).is_err() => "is not a valid name; write name:value".to_owned(),
        _ if known_names().any(|known| known == name) => return Ok(()),
        _ => match nearest_name(name, known_names()) {
            Some(meant) => format!("would be silently ignored; did you mean '{meant}'?"),
            None => return Ok(()),
        },
    };
    Err(Cause::Settings.says(format!("the load header '{name}' {refusal}")))
}
