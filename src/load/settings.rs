//! A `Config`, checked, with the headers that the loader applies itself taken out and understood.

use std::time::Duration;

use super::config::{Config, Format, Order, Rerun};
use super::stated::{take_stated, with_config};
use crate::format::{Columns, Stated, Update};
use crate::input::{Decoding, Search, encoding_named};
use crate::problem::{Cause, Problem};
use crate::schema::{as_hex, words};
use crate::server::{Access, Cluster, GroupCommit, Network, Options, Url, check_label};
use crate::value::load_zone;
use crate::warnings::warn;

/// How the rows of a range come to be in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Commit {
    /// The end of its request commits it.
    Direct,
    /// It is staged, and committed by a call of its own once every range is.
    Staged,
    /// The server folds it into a transaction shared with other loads, which has no label.
    Grouped,
}

#[derive(Clone)]
pub struct Settings {
    /// With `label`, `timeout` and `group_commit` as the headers override them.
    pub config: Config,
    /// The headers that pass through.
    pub options: Options,
    pub stated: Stated,
    pub decoding: Decoding,
    pub search: Search,
    pub commit: Commit,
    pub max_filter_ratio: f64,
}

fn refuse<T>(message: impl AsRef<str>) -> Result<T, Problem> {
    Err(Cause::Settings.says(message))
}

impl Settings {
    pub fn new(mut config: Config) -> Result<Settings, Problem> {
        let mut options = Options::parse(&[format_headers(&config.format), config.options.clone()].concat())?;
        take_load_headers(&mut options, &mut config)?;
        let ratio = |value: &str| value.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
        let max_filter_ratio = options.take_parsed("max_filter_ratio", "a number from 0 to 1", ratio)?.unwrap_or(0.0);
        if let Some(zone) = &config.timezone {
            let unknown =
                || Cause::Settings.says(format!("--timezone {zone} is no known zone; try UTC, +08:00 or Europe/Paris"));
            load_zone(zone).ok_or_else(unknown).map(|_| options.set("timezone", zone))?;
        }
        let encoding = config.encoding.as_deref().map(encoding_named).transpose()?;
        let stated = Stated {
            encoding: encoding.map(|encoding| encoding.name().to_owned()),
            ..with_config(take_stated(&mut options)?, &config)?
        };
        let decoding = Decoding { codec: stated.compress_type, encoding, infer: config.infer };

        config.feed |= config.follow;
        check_combinations(&config)?;
        if config.replace.is_some() {
            check_replacing(&config, &stated, &options)?;
            // The overwrite makes it so.
            config.atomic = false;
        }
        let search = Search::excluding(&config.exclude)?;
        let commit = match config.group_commit {
            GroupCommit::Off if config.atomic => Commit::Staged,
            GroupCommit::Off => Commit::Direct,
            GroupCommit::Sync | GroupCommit::Async => Commit::Grouped,
        };
        let label = config.label.take();
        Settings { config, options, stated, decoding, search, commit, max_filter_ratio }.with_label(label)
    }

    pub fn with_label(mut self, label: Option<String>) -> Result<Settings, Problem> {
        label.as_deref().map_or(Ok(()), check_label)?;
        if self.commit == Commit::Grouped && label.is_some() {
            warn!("dropping the label: group commit has none, so nothing keeps this load from running twice");
        }
        self.config.label = label.filter(|_| self.commit != Commit::Grouped);
        Ok(self)
    }

    /// For rows that the library serialises itself, whatever was said about other input.
    pub fn for_json_lines(&self) -> Settings {
        let stated = Stated {
            format: Some("json".to_owned()),
            line_delimiter: None,
            strip_outer_array: None,
            encoding: None,
            null: Vec::new(),
            infer: false,
            ..self.stated.clone()
        };
        Settings { stated, decoding: Decoding { codec: None, encoding: None, infer: false }, ..self.clone() }
    }

    /// Whether a bad record is set aside and counted, rather than being the end of the load.
    pub fn sets_aside(&self) -> bool {
        self.max_filter_ratio > 0.0 || self.config.rejects.is_some()
    }

    /// A dry run checks everything, and a feed always goes on.
    pub fn rerun(&self) -> Rerun {
        match self.config.rerun {
            _ if self.config.dry_run => Rerun::Restart,
            Rerun::Plain if self.config.feed => Rerun::Resume,
            stated => stated,
        }
    }

    /// A ratio alone does not cover bad values, or a script that has one would begin to lose rows that it used to load.
    pub fn sets_values_aside(&self) -> bool {
        self.config.rejects.is_some() || (self.options.get("strict_mode").is_some() && !self.stated.trusts_server_casts)
    }

    pub fn owns_range(&self, number: u64) -> bool {
        self.config.shard.is_none_or(|shard| number % shard.count == shard.index)
    }
}

fn format_headers(format: &Format) -> Vec<(String, String)> {
    let headers = match format {
        Format::Auto => vec![],
        Format::Csv { separator, delimiter } => {
            vec![
                ("format", "csv".to_owned()),
                ("column_separator", as_hex(separator.as_bytes())),
                ("line_delimiter", as_hex(delimiter.as_bytes())),
            ]
        }
        Format::JsonLines | Format::JsonArray => vec![("format", "json".to_owned())],
    };
    headers.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn take_load_headers(options: &mut Options, config: &mut Config) -> Result<(), Problem> {
    if options.take_boolean("two_phase_commit")? == Some(true) {
        return refuse("the load header 'two_phase_commit' would leave the load uncommitted; use --atomic");
    }
    config.label = config.label.take().or(options.take("label"));
    let seconds = |value: &str| value.parse().ok().filter(|&seconds| seconds > 0).map(Duration::from_secs);
    config.timeout = options.take_parsed("timeout", "a number of seconds", seconds)?.unwrap_or(config.timeout);

    let mode = |value: &str| match value.to_ascii_lowercase().as_str() {
        "off_mode" => Some(GroupCommit::Off),
        "sync_mode" => Some(GroupCommit::Sync),
        "async_mode" => Some(GroupCommit::Async),
        _ => None,
    };
    let grouped = options.take_parsed("group_commit", "off_mode, sync_mode or async_mode", mode)?;
    let merges_async = options.take_boolean("merge_commit_async")? == Some(true);
    let merges = options.take_boolean("enable_merge_commit")? == Some(true);
    let merged = merges.then_some(if merges_async { GroupCommit::Async } else { GroupCommit::Sync });
    config.group_commit = grouped.or(merged).unwrap_or(config.group_commit);
    Ok(())
}

fn check_combinations(config: &Config) -> Result<(), Problem> {
    config.label_prefix.as_deref().map_or(Ok(()), check_label)?;
    let counts = [config.workers as u64, config.range_bytes_max, config.memory_max, config.rate_max.unwrap_or(1)];
    let is_sharded = config.shard.is_some();
    let refusals = [
        (counts.contains(&0), "the workers, the range size, the memory and the rate must be above 0"),
        (config.stall_timeout.is_zero(), "--stall-timeout must be above 0"),
        (config.flush_every.is_zero(), "--flush-every must be above 0"),
        (!config.key.is_empty() && !config.create_table, "--key is for the table that --create-table makes"),
        (config.feed && config.atomic, "--feed cannot be --atomic, since it has no end to commit at"),
        (config.feed && is_sharded, "--feed cannot be used with --shard; give each host its own files and --label"),
        (config.feed && config.group_commit != GroupCommit::Off, "--feed needs labels, and group commit has none"),
        (config.shard.is_some_and(|shard| shard.index >= shard.count), "--shard I/N counts I from 0 to N-1"),
        (is_sharded && config.atomic, "--shard cannot be --atomic, since each shard commits by itself"),
        (
            is_sharded && config.order == Order::File,
            "--shard cannot keep --order file, since shards commit side by side",
        ),
        (config.atomic && config.group_commit != GroupCommit::Off, "--atomic cannot be used with group commit"),
    ];
    refusals.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, message)| refuse(message))
}

fn check_replacing(config: &Config, stated: &Stated, options: &Options) -> Result<(), Problem> {
    let sets_mark = stated.columns.iter().flat_map(|columns| words(columns)).any(Columns::is_delete_mark);
    let has = |name: &str| options.get(name).is_some();
    let refusals = [
        (config.feed, "--feed or --follow, which add to what is there"),
        (config.shard.is_some(), "--shard, since each shard would replace the rows of the others"),
        (config.group_commit != GroupCommit::Off, "group commit, whose outcome cannot be settled"),
        (matches!(stated.update, Update::Partial | Update::Flexible), "a partial update, since no old value is kept"),
        (stated.has_delete_condition || sets_mark, "deletes, since no old row is kept"),
        (
            has("partitions") || has("temporary_partitions"),
            "-H partitions or -H temporary_partitions; write --replace=p1,p2",
        ),
    ];
    let found = refusals.into_iter().find(|(applies, _)| *applies);
    found.map_or(Ok(()), |(_, what)| refuse(format!("--replace cannot be used with {what}")))
}

pub fn cluster_of(config: &Config) -> Result<Cluster, Problem> {
    let endpoints: Vec<_> = config.endpoints.iter().map(|text| Url::endpoint(text)).collect::<Result<_, _>>()?;
    let (urls, logins): (Vec<Url>, Vec<_>) = endpoints.into_iter().unzip();
    let Some(first) = urls.first() else { return refuse("no server is named; give --url, as in http://fe:8030") };
    if let Some((from, to)) = config.host_map.iter().find(|(from, to)| from.is_empty() || first.moved_to(to).is_none())
    {
        return refuse(format!("--map-host {from}={} is not HOST[:PORT]=HOST[:PORT]", crate::without_credentials(to)));
    }
    let (user, password) = logins.into_iter().flatten().next().unwrap_or(("root".to_owned(), String::new()));
    let access = Access {
        user: config.user.clone().unwrap_or(user),
        password: config.password.clone().unwrap_or(password),
        database: config.database.clone(),
        table: config.table.clone(),
        host_map: config.host_map.clone(),
        allow_http_redirect: config.allow_http_redirect,
    };
    Ok(Cluster::new(urls, access, Network::new(config.ca_file.as_deref(), config.stall_timeout)?, config.server))
}
