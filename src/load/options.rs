//! The options that change what a record means or does. A load is continued only under the same ones.

use std::collections::BTreeMap;

use super::settings::Settings;
use crate::format::{DecimalMark, Dialect, EmptyRows, Stated};
use crate::ledger::{Terms, spell_bytes, spell_list};

/// Headers that the server applies. Others, which may be secret, are never recorded.
#[rustfmt::skip]
const HEADERS: &[&str] = &[
    "where", "partitions", "temporary_partitions", "timezone", "negative", "merge_type", "delete", "partial_columns",
    "function_column.sequence_col", "unique_key_update_mode", "partial_update_new_key_behavior", "num_as_string",
    "merge_condition", "partial_update_mode", "envelope",
];

/// These only settle what has stopped the load so far, so adding one changes no committed value.
const MAY_BE_ADDED: &[(&str, &str)] =
    &[("--empty-rows", "load"), ("--empty-rows", "skip"), ("--round", "true"), ("--dialect", "plain")];

/// A feed meets new data for as long as it runs, so it may add what its errors ask for. These apply to the
/// records that are not loaded yet, and move no offset in the ledger.
#[rustfmt::skip]
const FEED_MAY_ADD: &[&str] = &[
    "--null", "--dialect", "--header-row", "--date-format", "--decimal", "--column", "columns", "format",
    "column_separator", "enclose", "escape", "trim_space", "skip_lines", "partial_columns",
];

/// Those that say how a file is read, as one text.
pub fn reading_options(settings: &Settings) -> String {
    let options = options_of(settings).into_iter().filter(|(name, _)| name != "max_byte_per_task");
    options.flat_map(|(name, value)| [name, "\0".to_owned(), value]).collect()
}

/// By the names that users know. One that has its default is left out.
pub fn options_of(settings: &Settings) -> BTreeMap<String, String> {
    let Settings { config, options, stated, .. } = settings;
    let empty_rows = config.empty_rows.map(|rows| if rows == EmptyRows::Load { "load" } else { "skip" }.to_owned());
    let pair = |(column, rest): (&str, &String)| format!("{column}={rest}");
    let date_formats =
        config.date_formats.iter().map(|(column, format)| pair((column.as_deref().unwrap_or_default(), format)));
    let column_map = config.column_map.iter().map(|(column, field)| pair((column, field)));
    let replace = config.replace.as_ref().map(|names| spell_list(names).unwrap_or("true".to_owned()));
    let own = [
        ("--replace", replace),
        ("--empty-rows", empty_rows),
        ("--date-format", spell_list(&date_formats.collect::<Vec<_>>())),
        ("--column", spell_list(&column_map.collect::<Vec<_>>())),
        ("max_byte_per_task", Some(config.range_bytes_max.to_string())),
    ];
    let headers = HEADERS.iter().map(|&name| (name, options.get(name).map(str::to_owned)));
    let all = own.into_iter().chain(headers).chain(readings(stated));
    all.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn readings(stated: &Stated) -> Vec<(&'static str, Option<String>)> {
    let switch = |is_on: bool| is_on.then(|| "true".to_owned());
    vec![
        ("format", stated.format.clone()),
        ("compress_type", stated.compress_type.map(|codec| codec.name().to_owned())),
        ("column_separator", stated.column_separator.as_deref().map(spell_bytes)),
        ("line_delimiter", stated.line_delimiter.as_deref().map(spell_bytes)),
        ("enclose", stated.enclose.as_deref().map(spell_bytes)),
        ("escape", stated.escape.map(|byte| spell_bytes(&[byte]))),
        ("skip_lines", stated.skip_lines.map(|count| count.to_string())),
        ("trim_double_quotes", switch(stated.trim_double_quotes == Some(true))),
        ("trim_space", switch(stated.trim_space == Some(true))),
        ("columns", stated.columns.clone()),
        ("strip_outer_array", stated.strip_outer_array.map(|strips| strips.to_string())),
        ("jsonpaths", stated.jsonpaths.clone()),
        ("json_root", stated.json_root.clone()),
        ("hidden_columns", switch(stated.hidden_columns)),
        ("--header-row", stated.header_row.map(|has_one| has_one.to_string())),
        ("--null", spell_list(&stated.null)),
        ("--encoding", stated.encoding.clone()),
        ("--no-infer", switch(!stated.infer)),
        ("--dialect", stated.dialect.map(Dialect::name).map(str::to_owned)),
        ("--decimal", stated.decimal.map(|mark| if mark == DecimalMark::Comma { "," } else { "." }.to_owned())),
        ("--round", switch(stated.round)),
        ("--filename-column", stated.filename_column.clone()),
        ("strict_mode", stated.trusts_server_casts.then(|| "false".to_owned())),
    ]
}

/// The first option that a run under `now` may not continue the load with, and what it was.
pub fn first_change(terms: &Terms, now: &BTreeMap<String, String>, is_feed: bool) -> Option<String> {
    let recorded = &terms.options;
    let is_known = |name: &String| terms.known_options.as_ref().is_none_or(|known| known.contains(name));
    let is_added = |name: &str| match (recorded.get(name), now.get(name)) {
        (None, _) => FEED_MAY_ADD.contains(&name),
        (Some(was), Some(list)) => {
            let is_list = matches!(name, "--null" | "--date-format" | "--column");
            is_list && list.starts_with(was.trim_end_matches(']'))
        }
        // It may have been needed for one file only, and without it a doubtful first row stops the feed.
        (Some(_), None) => name == "--header-row",
    };
    let differs = |name: &&String| match recorded.get(*name) {
        _ if is_feed && is_added(name) => false,
        None => is_known(name) && !MAY_BE_ADDED.contains(&(name.as_str(), now[*name].as_str())),
        was => was != now.get(*name),
    };
    let name = recorded.keys().chain(now.keys()).find(differs)?;
    let was = recorded.get(name).map_or("not given".to_owned(), |value| format!("'{value}'"));
    Some(format!("the option {name} has changed (it was {was})"))
}
