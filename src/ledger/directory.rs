//! The state directory: finding a load's ledger among the others, listing and pruning them.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use twox_hash::XxHash3_64;

use super::entry::LedgerHeader;
use super::history::History;
use super::lines::parse;
use super::store::{Store, sync_parent};
use crate::problem::{Cause, Problem};
use crate::random::random;
use crate::sort::sort_by_key;
use crate::warnings::warn;

const EXTENSION: &str = "ledger";
/// One load can have a ledger for each of this many clusters.
const CLUSTERS_MAX: usize = 64;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// A larger directory is looked through only now and then.
const PRUNED_EACH_RUN: u64 = 256;

/// What tells one load from another.
pub struct Identity<'a> {
    pub database: &'a str,
    pub table: &'a str,
    pub label: Option<&'a str>,
    /// As `I/N`, or empty.
    pub shard: String,
    /// Absolute and sorted. They do not count if there is a label.
    pub arguments: Vec<PathBuf>,
    pub endpoints: Vec<String>,
}

impl Identity<'_> {
    fn hash(&self, arguments: &[PathBuf]) -> u64 {
        let names = [self.database, self.table, self.label.unwrap_or_default(), &self.shard].map(str::as_bytes);
        let parts = names.into_iter().chain(arguments.iter().map(|path| path.as_os_str().as_encoded_bytes()));
        XxHash3_64::oneshot(&parts.collect::<Vec<_>>().join(&0))
    }

    fn paths(&self, directory: &Path) -> Vec<PathBuf> {
        let hash = self.hash(if self.label.is_some() { &[] } else { &self.arguments });
        (1..=CLUSTERS_MAX).map(|place| directory.join(format!("{hash:016x}-{place}.{EXTENSION}"))).collect()
    }

    /// A ledger keeps the name that version 1 gave it, which always depends on the arguments.
    fn old_path(&self, directory: &Path) -> PathBuf {
        directory.join(format!("{:016x}.{EXTENSION}", self.hash(&self.arguments)))
    }

    /// Those of this label under other arguments. They do not say which shard they belong to.
    fn other_old_paths(&self, directory: &Path) -> Vec<PathBuf> {
        let Some(label) = self.label.filter(|_| self.shard.is_empty()) else { return Vec::new() };
        let is_ours = |path: &PathBuf| {
            let header = header_of(path)?;
            Some(header["id"] == label && header["database"] == self.database && header["table"] == self.table)
        };
        let own = self.old_path(directory);
        let old = ledgers_in(directory).filter(|path| path.file_stem().is_some_and(|stem| stem.len() == 16));
        old.filter(|path| *path != own && is_ours(path) == Some(true)).collect()
    }

    /// One endpoint in common is enough, so that a dead frontend can be dropped or another added.
    fn is_cluster_of(&self, history: &History) -> bool {
        self.endpoints.iter().any(|url| history.terms.endpoints.contains(url))
    }
}

/// What the state directory holds for a load.
#[derive(Default)]
pub struct Located {
    /// Locked. `None` if no ledger can be kept.
    pub store: Option<Store>,
    /// What it says.
    pub earlier: Option<(LedgerHeader, History)>,
    /// Why a ledger that may be this load's cannot be read.
    pub damage: Option<String>,
    /// The endpoints of an unfinished or labelled ledger for what looks like another cluster.
    pub elsewhere: Option<Vec<String>>,
}

pub fn locate(directory: &Path, identity: &Identity<'_>) -> Result<Located, Problem> {
    let paths = identity.paths(directory);
    let mut search = Search::default();
    // Where the directory itself is out of reach, no run of this user can have left a ledger.
    if directory.is_dir() {
        prune(directory);
        for path in paths.iter().chain([&identity.old_path(directory)]) {
            search.look_at(path, identity)?;
        }
        if search.own.is_none() {
            identity.other_old_paths(directory).iter().try_for_each(|path| search.look_at(path, identity))?;
        }
    }
    if let Some((store, contents)) = search.own {
        return Ok(Located { store: Some(store), earlier: Some(contents), ..Located::default() });
    }
    let store = match (search.usable, paths.iter().find(|path| !path.exists())) {
        (Some(store), _) => Some(store),
        (None, Some(path)) => create(directory, path)?,
        (None, None) => search.spent.or_else(|| keep_in_memory(directory, "this load has too many ledgers there")),
    };
    Ok(Located { store, earlier: None, damage: search.damage, elsewhere: search.elsewhere })
}

#[derive(Default)]
struct Search {
    own: Option<(Store, (LedgerHeader, History))>,
    /// A file that says nothing, or nothing that can be understood.
    usable: Option<Store>,
    /// Another cluster's, which guards nothing.
    spent: Option<Store>,
    damage: Option<String>,
    elsewhere: Option<Vec<String>>,
}

impl Search {
    fn look_at(&mut self, path: &Path, identity: &Identity<'_>) -> Result<(), Problem> {
        let damage = |why: String| Some(format!("the ledger {} cannot be read ({why})", path.display()));
        let store = match Store::open(path, false) {
            Ok(store) => store,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                let other = peek(path).ok().flatten().filter(|(_, history)| !identity.is_cluster_of(history));
                self.elsewhere = Some(other.ok_or_else(|| held(path))?.1.terms.endpoints);
                return Ok(());
            }
            Err(error) => {
                self.damage = self.damage.take().or(damage(error.to_string()));
                return Ok(());
            }
        };
        match store.read() {
            Ok(Some((header, history))) if identity.is_cluster_of(&history) => {
                // Endpoints of two clusters match two ledgers. The one that forbids more counts.
                if self.own.as_ref().is_none_or(|(_, (header, history))| !guards(header, history)) {
                    self.own = Some((store, (header, history)));
                }
            }
            Ok(Some((header, history))) if guards(&header, &history) => self.elsewhere = Some(history.terms.endpoints),
            Ok(Some(_)) => self.spent = Some(store),
            unusable => {
                self.damage = self.damage.take().or(unusable.err().and_then(damage));
                self.usable = self.usable.take().or(Some(store).filter(|store| store.check_writable().is_ok()));
            }
        }
        Ok(())
    }
}

/// Whether forgetting this ledger could let rows load twice.
fn guards(header: &LedgerHeader, history: &History) -> bool {
    history.has_effect() && (header.is_labelled || !(history.is_finished || history.is_handed_over))
}

fn held(path: &Path) -> Problem {
    Cause::Ledger.says(format!("another run of this load holds {}; wait for it to end", path.display()))
}

fn create(directory: &Path, path: &Path) -> Result<Option<Store>, Problem> {
    let new_directories: Vec<&Path> = directory.ancestors().take_while(|above| !above.exists()).collect();
    match fs::create_dir_all(directory).and_then(|()| Store::open(path, true)) {
        // Another run has come and gone since the search.
        Ok(_) if path.metadata().is_ok_and(|about| about.len() > 0) => Err(held(path)),
        Ok(store) => {
            new_directories.into_iter().for_each(sync_parent);
            Ok(Some(store))
        }
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(held(path)),
        Err(error) => Ok(keep_in_memory(directory, &error.to_string())),
    }
}

pub(super) fn keep_in_memory(place: &Path, why: &str) -> Option<Store> {
    let place = place.display();
    warn!("cannot write a ledger at {place} ({why}), so this load cannot be resumed; see --state-dir");
    None
}

/// Reads a ledger without taking it from the run that may hold it.
fn peek(path: &Path) -> Result<Option<(LedgerHeader, History)>, String> {
    Ok(parse(&fs::read(path).map_err(|error| error.to_string())?)?.contents)
}

/// The first line alone, in any version.
fn header_of(path: &Path) -> Option<serde_json::Value> {
    let mut line = Vec::new();
    File::open(path).and_then(|file| BufReader::new(file).read_until(b'\n', &mut line)).ok()?;
    serde_json::from_slice(line.get(17..)?).ok()
}

/// Whether some run of this load may yet be continued. Nothing is locked or written.
pub fn may_be_continued(directory: &Path, identity: &Identity<'_>) -> bool {
    let mut paths = identity.paths(directory).into_iter().chain([identity.old_path(directory)]);
    paths.any(|path| peek(&path).ok().flatten().is_some_and(|(header, history)| guards(&header, &history)))
}

pub struct Listed {
    pub path: PathBuf,
    pub is_held: bool,
    pub contents: Result<Option<(LedgerHeader, History)>, String>,
}

/// Every ledger, the oldest first.
pub fn list(directory: &Path) -> impl Iterator<Item = Listed> {
    let mut paths: Vec<PathBuf> = ledgers_in(directory).collect();
    sort_by_key(&mut paths, |path| path.metadata().and_then(|about| about.modified()).ok());
    paths.into_iter().map(|path| {
        let is_held =
            File::open(&path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)));
        Listed { is_held, contents: peek(&path), path }
    })
}

fn ledgers_in(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
}

/// Removes old ledgers that no longer guard against anything. Failing to costs only space.
fn prune(directory: &Path) {
    let is_spent = |contents: Result<Option<(LedgerHeader, History)>, String>| {
        contents
            .is_ok_and(|read| read.is_none_or(|(header, history)| !header.is_labelled && !guards(&header, &history)))
    };
    let looked_at_max = if random().is_multiple_of(PRUNED_EACH_RUN) { usize::MAX } else { PRUNED_EACH_RUN as usize };
    for path in ledgers_in(directory).take(looked_at_max) {
        let age = path.metadata().and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR)
            && header_of(&path).is_none_or(|header| header["is_labelled"] != true)
            && is_spent(peek(&path))
            && let Ok(store) = Store::open(&path, false)
            && is_spent(store.read())
        {
            let _ = fs::remove_file(&path);
        }
    }
}
