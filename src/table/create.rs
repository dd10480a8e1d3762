//! Creating the table that some sources need, or only saying how.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::definition::{Definition, find_named};
use super::infer::{for_decoded, infer, read_ahead};
use super::statements::Statements;
use crate::input::{self, Interrupt, Origin, Source};
use crate::load::{Context, Input, Rerun, Settings, cluster_of, may_be_continued};
use crate::problem::{Cause, Problem};
use crate::schema::{Table, legal_name, quote_name};
use crate::server::{Pool, Server, connect, says_missing};
use crate::warnings::warn;

/// The servers' own default.
const REPLICAS_MAX: u32 = 3;

/// Gives the input back, to be read from its start. A dry run creates nothing, and gets a pool that
/// imagines the table.
pub fn if_missing<'a>(context: Context<'_>, input: Input<'a>) -> Result<(Input<'a>, Option<Pool>), Problem> {
    let (settings, config) = (context.settings, &context.settings.config);
    // The load says what is wrong with these.
    if config.database.is_empty() || config.table.is_empty() || (config.feed && config.label.is_none()) {
        return Ok((input, None));
    }
    let mut statements = Statements::new(context);
    let existing = connect(&mut statements.session, config.retry, |session| match context.pool.table(session) {
        Err(error) if error.is_table_missing => Ok(None),
        known => known.map(Some),
    })?;
    if let Some(known) = existing {
        return check_key(&known.table, &config.key).map(|()| (input, None));
    }
    check_nothing_is_continued(context, &input)?;
    let server = statements.server()?;
    settings.options.for_server(server)?;
    let interrupt = context.cancel_when.cloned().unwrap_or_else(|| Arc::new(|| false));
    let (definition, input) = define(settings, server, input, &interrupt)?;
    let (name, replicas) = (statements.name(&config.table), replicas(&mut statements)?);
    if config.dry_run {
        log::info!("there is no table {name}, so a load would first run:");
        definition.statement(&name, replicas).lines().for_each(|line| log::info!("{line}"));
        return Ok((input, Some(Pool::imagining(cluster_of(config)?, definition.table()))));
    }
    create(&mut statements, &definition, &config.database, &name, replicas)?;
    Ok((input, None))
}

/// What `if_missing` would run. Without a cluster it is for the stated product or else Doris, and one backend.
pub fn create_statement(settings: &Settings, pool: Option<&Pool>, paths: Vec<PathBuf>) -> Result<String, Problem> {
    let config = &settings.config;
    let (server, replicas) = match pool {
        Some(pool) => {
            let mut statements =
                Statements::new(Context { settings, pool, on_progress: None, cancel_when: None, replacer: None });
            (statements.server()?, replicas(&mut statements)?)
        }
        None => (config.server.unwrap_or(Server::Doris), 1),
    };
    let table = if config.table.is_empty() { table_name_for(paths.first()) } else { config.table.clone() };
    let name = [&config.database, &table].into_iter().filter(|name| !name.is_empty()).map(|name| quote_name(name));
    let (definition, _) = define(settings, server, Input::Paths(paths), &(Arc::new(|| false) as Interrupt))?;
    if pool.is_none() {
        log::info!("this is for {server} with one backend; --url fits it to a cluster, and --server to a product");
    }
    let variable = server.ddl().unicode_names_variable.filter(|_| !definition.has_only_ascii_names());
    let setting = variable.map(|variable| format!("SET {variable} = true;\n")).unwrap_or_default();
    Ok(format!("{setting}{};", definition.statement(&name.collect::<Vec<_>>().join("."), replicas)))
}

/// `orders` for `data/orders.csv.gz`. Doris wants a letter first, and at most 64 characters.
fn table_name_for(path: Option<&PathBuf>) -> String {
    let file = path.and_then(|path| Path::file_name(path)).unwrap_or_default().to_string_lossy();
    let stem = file.split('.').next().unwrap_or_default();
    let name = legal_name(stem);
    let is_fit = stem.starts_with(|first: char| first.is_ascii_alphabetic()) && name.is_ascii() && name.len() <= 64;
    if is_fit { name } else { "new_table".to_owned() }
}

/// The user counts on the last row winning, whoever made the table.
fn check_key(table: &Table, key: &[String]) -> Result<(), Problem> {
    let keys = || table.columns.iter().filter(|column| column.is_key).map(|column| &column.name);
    let is_same = keys().count() == key.len() && key.iter().all(|typed| find_named(keys(), typed).is_some());
    match table.last_row_wins {
        Some(last_row_wins) if !(key.is_empty() || (last_row_wins && is_same)) => Err(Cause::Server.says(
            "the table exists, and its last row does not win by this --key; leave that flag out, or drop the table",
        )),
        _ => Ok(()),
    }
}

/// A ledger would have this run skip rows that went into a table which has gone.
fn check_nothing_is_continued(context: Context<'_>, input: &Input<'_>) -> Result<(), Problem> {
    let (config, Input::Paths(arguments)) = (&context.settings.config, input) else { return Ok(()) };
    let remedy = match context.settings.rerun() {
        Rerun::Restart => return Ok(()),
        _ if config.label.is_some() && may_be_continued(context, arguments) => "choose another --label",
        Rerun::Resume if config.label.is_none() => "pass --restart instead of --resume",
        _ if may_be_continued(context, arguments) => "pass --restart",
        _ => return Ok(()),
    };
    Err(Cause::Ledger.says(format!(
        "the table is missing, so no earlier run of this load can be continued; {remedy} to load everything"
    )))
}

/// Types come from the whole of each file, and from the start of the first pipe.
fn define<'a>(
    settings: &Settings,
    server: Server,
    input: Input<'a>,
    interrupt: &Interrupt,
) -> Result<(Definition, Input<'a>), Problem> {
    let unnamed = |origin: Origin<'a>| vec![Source { name: "input".to_owned(), origin }];
    let mut search = settings.search.clone();
    (search.is_feed, search.is_repeat) = (settings.config.feed, true);
    let (mut sources, mut reader, unread): (_, Option<Box<dyn Read + 'a>>, _) = match input {
        Input::Paths(arguments) => (input::find(&arguments, &search)?, None, Some(Input::Paths(arguments))),
        Input::Bytes(bytes) => (unnamed(Origin::Memory(bytes)), None, Some(input)),
        Input::Reader(reader) => (unnamed(Origin::Reader), Some(reader), None),
        Input::Sources(sources) => (sources, None, None),
    };
    let Some(pipe) = sources.iter().position(|source| source.size().is_none()) else {
        return Ok((infer(settings, server, &sources, interrupt)?, unread.unwrap_or(Input::Sources(sources))));
    };
    let start = read_ahead(settings, &mut sources[pipe], &mut reader, interrupt)?;
    let mut readable: Vec<Source<'_>> = sources.clone();
    readable[pipe].origin = Origin::Memory(&start.bytes);
    let for_start = if start.is_decoded { for_decoded(settings) } else { settings.clone() };
    // Files that need a stated codec or encoding cannot be read along with what is decoded already.
    let is_alike = settings.decoding.codec.is_none() && settings.decoding.encoding.is_none() || !start.is_decoded;
    readable.retain(|source| matches!(source.origin, Origin::Memory(_)) || (is_alike && source.size().is_some()));
    let definition = infer(&for_start, server, &readable, interrupt)?;
    Ok((definition, reader.map_or(Input::Sources(sources), Input::Reader)))
}

fn replicas(statements: &mut Statements<'_>) -> Result<u32, Problem> {
    let counts = connect(&mut statements.session, statements.retry, |session| session.backend_counts())?;
    // If the count is not told, the server's refusals find it.
    let Some((live, all)) = counts else { return Ok(REPLICAS_MAX) };
    if live < all.min(REPLICAS_MAX) {
        warn!("only {live} of {all} backends are up, so the table gets fewer replicas than it could have");
    }
    Ok(live.clamp(1, REPLICAS_MAX))
}

fn create(
    statements: &mut Statements<'_>,
    definition: &Definition,
    database: &str,
    name: &str,
    mut replicas: u32,
) -> Result<(), Problem> {
    let mut may_lack_database = true;
    loop {
        let statement = definition.statement(name, replicas);
        match statements.ensure_table(&statement) {
            Ok(()) => {
                log::info!("created the table:");
                statement.lines().for_each(|line| log::info!("{line}"));
                return Ok(());
            }
            // Only now, since a user who may create tables need not be allowed to create databases.
            Err(problem) if says_missing(&problem.message) && std::mem::take(&mut may_lack_database) => {
                statements.ensure(&[], &format!("CREATE DATABASE IF NOT EXISTS {}", quote_name(database)))?;
                log::info!("created the database {}", quote_name(database));
            }
            // Each replica needs a host of its own, which backends may share.
            Err(problem) if replicas > 1 && problem.message.to_lowercase().contains("replication") => {
                warn!("the cluster cannot hold {replicas} replicas, so the table gets fewer");
                replicas -= 1;
            }
            Err(problem) if problem.cause == Cause::Cancelled => return Err(problem),
            Err(problem) => {
                return Err(
                    problem.and("the table was not created; `streamloader schema` prints the statement, for editing")
                );
            }
        }
    }
}
