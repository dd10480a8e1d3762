//! A load's plan, made from its headers.

use super::dialect::{doris_dialect, json_options, starrocks_dialect};
use super::encoding::Format;
use super::mapping::Mapping;
use crate::format::Dialect;
use crate::format::compression::Codec;
use crate::format::json::JsonOptions;
use crate::http::Head;
use crate::store::Table;
use crate::value::Caster;
use crate::{Config, Flavour};
use std::time::Duration;

pub(super) fn timeout(head: &Head, flavour: Flavour) -> Result<Duration, String> {
    let seconds = head.get("timeout").map_or(Some(flavour.pick(259_200, 600, 600)), |text| text.parse().ok());
    let seconds = seconds.filter(|seconds| (1..=259_200).contains(seconds));
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| flavour.error("INVALID_ARGUMENT", "Invalid timeout, it should be between 1 and 259200 seconds"))
}

/// What a partial update does with a key that is not in the table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NewKeys {
    Insert,
    Filter,
    Fail,
}

pub(super) struct Options {
    /// As it was when the load began.
    pub table: Table,
    pub format: Format,
    pub codec: Option<Codec>,
    pub is_chunked: bool,
    pub dialect: Dialect,
    pub json: JsonOptions,
    pub mapping: Mapping,
    pub caster: Caster,
    pub sequence_column: Option<usize>,
    pub new_keys: NewKeys,
    pub partitions: Vec<String>,
    pub is_strict: bool,
    pub max_filter_ratio: f64,
}

impl Options {
    pub fn plan(
        head: &Head,
        config: &Config,
        (format, codec): (Format, Option<Codec>),
        table: Table,
    ) -> Result<Options, String> {
        let (release, schema) = (config.release(), &table.schema);
        let mapping = Mapping::plan(head, release, format, schema)?;
        let sequence = match release.is_doris() {
            true => head.get("function_column.sequence_col").or(schema.property("function_column.sequence_col")),
            false => head.get("merge_condition"),
        };
        if sequence.is_none() && schema.property("function_column.sequence_type").is_some() {
            return Err("Table has sequence column, need to specify the sequence column".to_owned());
        }
        let partitions: Vec<String> =
            head.get("partitions").iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect();
        table.check_partitions(&partitions)?;
        let is_strict = head.is_true("strict_mode");
        if !is_strict && head.get("strict_mode").is_some_and(|value| !value.eq_ignore_ascii_case("false")) {
            return Err("Invalid strict mode format. Must be bool type".to_owned());
        }
        let new_keys = match head.get("partial_update_new_key_behavior") {
            _ if is_strict && release.doris_before(3, 1) => NewKeys::Filter,
            Some(word) if word.eq_ignore_ascii_case("ERROR") && release.doris_since(3, 1) => NewKeys::Fail,
            _ => NewKeys::Insert,
        };
        let stated_zone = head.get("timezone").or(head.get("time_zone").filter(|_| release.is_doris()));
        // The trap: all but the newest Doris take a fixed zone, whatever the cluster's is.
        let zone = stated_zone.unwrap_or(if release.doris_since(4, 0) { &config.time_zone } else { "Asia/Shanghai" });
        let dialect =
            if release.is_doris() { doris_dialect(head, release)? } else { starrocks_dialect(head, release)? };
        Ok(Options {
            format,
            codec,
            is_chunked: head.is_chunked(),
            json: json_options(head, release, &dialect)?,
            dialect,
            mapping,
            caster: Caster::new(config, zone)?,
            sequence_column: sequence.map(|name| schema.known(name)).transpose()?,
            new_keys,
            partitions,
            is_strict,
            max_filter_ratio: head.get("max_filter_ratio").and_then(|ratio| ratio.parse().ok()).unwrap_or(0.0),
            table,
        })
    }
}
