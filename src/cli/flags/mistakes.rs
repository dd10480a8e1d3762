//! What to say about a flag that is unknown, or belongs to another command.

use streamloader::nearest_name;

use super::command::Command;
use super::flag::Flag;
use super::table::{self, COMMON_HEADERS};

/// Our flags, and what other tools call them.
const GUESSES: &[(&str, &[&str])] = &[
    ("url", &["host", "hostname", "port", "endpoint", "fe", "address"]),
    ("db", &["database", "dbname", "schema"]),
    ("table", &["t", "table-name"]),
    ("user", &["username", "login"]),
    ("source-file", &["f", "file", "files", "input", "source", "path"]),
    (
        "separator",
        &[
            "d",
            "delimiter",
            "delim",
            "sep",
            "field-delimiter",
            "field-separator",
            "fields-terminated-by",
            "column-separator",
        ],
    ),
    ("quote", &["enclose", "quotechar", "quote-char", "fields-enclosed-by", "fields-optionally-enclosed-by"]),
    ("skip-lines", &["skip", "skiprows", "skip-rows", "ignore-lines"]),
    ("header-row", &["headers", "has-header", "with-header", "with-names", "skip-header", "csv-header"]),
    ("header-row=false", &["no-header", "no-headers", "no-header-row"]),
    ("null", &["na", "na-values", "nullstr", "null-string", "null-value", "null-as"]),
    ("encoding", &["charset", "character-set"]),
    ("dry-run", &["n", "check", "validate"]),
    ("rejects", &["errors", "error-file", "reject-file", "bad-rows", "ignore-errors"]),
    ("replace", &["overwrite", "truncate"]),
    ("create-table", &["create"]),
    ("key", &["upsert", "primary-key", "unique-key"]),
    ("timezone", &["tz", "zone"]),
    ("follow", &["watch", "tail"]),
    ("resume", &["continue"]),
    ("workers", &["j", "jobs", "threads", "parallel", "concurrency"]),
    ("max-byte-per-task", &["batch-size", "chunk-size"]),
    ("auto-retry-times", &["retry", "retries", "max-retries"]),
    ("debug", &["verbose"]),
    ("log-filename", &["log", "log-file"]),
];

/// `typed` includes its dashes.
pub fn explain_unknown(typed: &str) -> String {
    // It may be a password, joined to its flag as MySQL takes it.
    if typed.starts_with("-p") {
        return "unknown flag that starts with -p; write -p PASSWORD, or see --help".to_owned();
    }
    if typed.starts_with("-u") && typed.len() > 2 {
        return "unknown flag that starts with -u; write -u NAME, or see --help".to_owned();
    }
    // It may be a script that opens with a comment, and holds credentials.
    if typed.contains([' ', '\n']) {
        return "an argument that starts with a dash is taken for a flag; put a lone -- before it".to_owned();
    }
    let name = typed.trim_start_matches('-').replace('_', "-");
    let guessed = GUESSES.iter().find(|(_, guesses)| guesses.contains(&name.as_str())).map(|(flag, _)| *flag);
    let meant = guessed.or_else(|| nearest_name(&name, table::all().map(|flag| flag.name)));
    let advice = match (meant, nearest_name(&name, COMMON_HEADERS)) {
        // A load header's own name is nearer than any flag that it resembles.
        (Some(flag), header) if guessed.is_some() || header.is_none_or(|header| header.replace('_', "-") != name) => {
            format!("did you mean --{flag}?")
        }
        (_, Some(header)) => format!("that is a load header, so write -H {header}:VALUE"),
        (_, None) => "see --help".to_owned(),
    };
    format!("unknown flag {typed}; {advice}")
}

pub fn explain_misplaced(flag: &Flag, command: Command) -> String {
    let owners: Vec<String> = flag.commands.iter().map(|owner| owner.title()).collect();
    let (name, owners) = (flag.name, owners.join(" or "));
    format!("--{name} belongs to {owners}, and {} would ignore it; remove it", command.title())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_guess_leads_to_a_flag() {
        for (meant, _) in GUESSES {
            assert!(table::find(meant.trim_end_matches("=false")).is_some(), "{meant}");
        }
    }
}
