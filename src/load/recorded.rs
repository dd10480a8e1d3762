//! What passes between a load and its ledger.

use std::collections::HashSet;
use std::fs;
use std::path::{self, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::options::{first_change, options_of};
use super::settings::Settings;
use crate::input::{Origin, Source, Stamp};
use crate::ledger::{LedgerHeader, Moment, RecordedFile, RecordedShape, Store};
use crate::plan::{Catalog, Dialect, Reading, Sizes};
use crate::problem::{Cause, Problem, printable};
use crate::random::random;
use crate::server::{Cluster, Server};

/// Opens the ledger that belongs to these settings and source arguments.
pub fn open_store(settings: &Settings, arguments: &[PathBuf]) -> Result<Option<Store>, Problem> {
    let config = &settings.config;
    let Some(directory) = &config.state_dir else { return Ok(None) };
    // Collecting the components drops a trailing slash.
    let absolute = |argument: &PathBuf| path::absolute(argument).unwrap_or(argument.clone()).components().collect();
    let mut arguments: Vec<PathBuf> = arguments.iter().map(absolute).collect();
    arguments.sort_unstable();
    arguments.dedup();
    let shard = config.shard.map(|shard| format!("{}/{}", shard.index, shard.count)).unwrap_or_default();
    let names =
        [&config.database, &config.table, config.label.as_ref().unwrap_or(&String::new()), &shard].map(String::clone);
    let parts =
        names.iter().map(String::as_bytes).chain(arguments.iter().map(|path| path.as_os_str().as_encoded_bytes()));
    Store::open(directory, &parts.collect::<Vec<_>>().join(&0))
}

pub fn new_header(
    settings: &Settings,
    cluster: &Cluster,
    server: Server,
    catalog: &Catalog<'_>,
    dialects: &[Arc<Dialect>],
) -> LedgerHeader {
    let config = &settings.config;
    let id = config.label.clone().unwrap_or_else(|| {
        let prefix = config.label_prefix.as_deref().unwrap_or("sl");
        format!("{prefix}_{:016x}", random() ^ Moment::of(SystemTime::now()).0)
    });
    let record = |(source, reading): (&Source<'_>, Option<&Reading>)| {
        let (Origin::File { path, stamp, .. }, Some(reading)) = (&source.origin, reading) else { return None };
        let shape = dialects.iter().position(|dialect| Arc::ptr_eq(dialect, &reading.dialect))?;
        let (name, path) = (source.name.clone(), path.as_path().into());
        Some(RecordedFile { name, path, stamp: *stamp, shape, start: reading.start, streamed: reading.streamed })
    };
    // Shards must cut alike, whatever memory their hosts have.
    let memory_max = if config.shard.is_some() { u64::MAX } else { config.memory_max };
    LedgerHeader {
        id,
        database: config.database.clone(),
        table: config.table.clone(),
        endpoints: cluster.urls(),
        server,
        options: options_of(settings),
        sizes: Sizes::new(catalog, config.range_bytes_max, server.json_bytes_max(), memory_max),
        shapes: dialects.iter().map(|dialect| RecordedShape::of(&dialect.shape)).collect(),
        files: catalog
            .sources
            .iter()
            .zip(catalog.readings.iter().map(|reading| reading.get()))
            .filter_map(record)
            .collect(),
    }
}

pub fn is_same_cluster(header: &LedgerHeader, cluster: &Cluster) -> bool {
    // One endpoint in common is enough, so that a dead frontend can be dropped or another added.
    cluster.urls().iter().any(|url| header.endpoints.contains(url))
}

/// The input as the ledger recorded it, provided that it would still be cut and sent the same way.
pub fn recorded_catalog(
    header: &LedgerHeader,
    settings: &Settings,
    cluster: &Cluster,
) -> Result<Catalog<'static>, Problem> {
    let changed = |what: String| {
        Cause::Ledger.says(format!(
            "this load cannot be continued, because {what} since it began; \
             undo that, or remove its rows from the table and pass --restart"
        ))
    };
    if !is_same_cluster(header, cluster) {
        return Err(changed(format!("--url has changed from {}", header.endpoints.join(","))));
    }
    if let Some(what) = first_change(&header.options, &options_of(settings)).filter(|_| !header.options.is_empty()) {
        return Err(changed(what));
    }
    let reopen = |file: &RecordedFile| match fs::metadata(file.path()) {
        Ok(now) if Stamp::of(&now) == file.stamp => Ok(Source::file(file.name.clone(), file.path(), &now)),
        Ok(_) => Err(changed(format!("the file {} has changed", printable(&file.name)))),
        Err(_) => Err(changed(format!("the file {} has gone", printable(&file.name)))),
    };
    let catalog = Catalog::new(header.files.iter().map(reopen).collect::<Result<_, _>>()?);
    let dialects: Vec<Arc<Dialect>> = header.shapes.iter().map(|shape| Dialect::new(shape.to_shape())).collect();
    for (file, reading) in header.files.iter().zip(&catalog.readings) {
        reading.get_or_init(|| Reading {
            dialect: dialects[file.shape].clone(),
            start: file.start,
            streamed: file.streamed,
        });
    }
    Ok(catalog)
}

pub fn name_new_matches(found: &[Source<'_>], recorded: &Catalog<'_>) {
    let known: HashSet<_> = recorded.sources.iter().map(Source::path).collect();
    for source in found.iter().filter(|source| !known.contains(&source.path())) {
        log::warn!("{} has appeared since this load began, and is not part of it", printable(&source.name));
    }
}
