//! Turning files, directories and patterns into a list of sources.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::doubles::{compressed_twins, lake_table, possible_tables, twin_problem};
use super::pattern::{Wildcard, expand_braces, is_pattern};
use super::search::{Search, is_passed_over};
use super::source::{Origin, Source};
use crate::problem::{Cause, Problem, printable};
use crate::sort::sort_by_key;

/// Expands each argument in sorted order. A file that is reached twice is listed once.
pub fn find(arguments: &[PathBuf], search: &Search) -> Result<Vec<Source<'static>>, Problem> {
    let mut finder = Finder { search, sources: Vec::new(), seen: HashSet::new(), reached: 0 };
    for argument in arguments {
        let listed = finder.sources.len();
        finder.add_argument(argument)?;
        Source::sort_by_name(&mut finder.sources[listed..]);
    }
    if finder.sources.is_empty() && finder.reached > 0 && !search.is_feed {
        return Err(Cause::Input.says("--exclude leaves no file to load"));
    }
    possible_tables(&finder.sources).into_iter().try_for_each(|directory| finder.refuse_lake_table(directory))?;
    let twins = if search.allows_twins { Vec::new() } else { compressed_twins(&finder.sources) };
    match twins.first() {
        Some(&(other, compressed)) => Err(twin_problem(&finder.sources[other], &finder.sources[compressed])),
        None => Ok(finder.sources),
    }
}

fn about(path: &Path, what: impl std::fmt::Display) -> Problem {
    Cause::Input.says(format!("{}: {what}", printable(&path.to_string_lossy())))
}

struct Finder<'a> {
    search: &'a Search,
    sources: Vec<Source<'static>>,
    /// Canonical paths of the files listed and the directories walked, which also ends link loops.
    seen: HashSet<OsString>,
    /// Counts repeated and excluded files too: an argument that leads only to those is no mistake.
    reached: usize,
}

/// A name in a directory.
struct Entry {
    path: PathBuf,
    /// `path` with the directory's links resolved.
    canonical: PathBuf,
    /// Of the entry itself, even if it is a link.
    metadata: Metadata,
}

impl Finder<'_> {
    fn add_argument(&mut self, argument: &Path) -> Result<(), Problem> {
        let reached = self.reached;
        let exists = argument.symlink_metadata().is_ok();
        if argument.as_os_str() == "-" {
            self.list(argument.into(), Source { name: "-".to_owned(), origin: Origin::Stdin });
        } else if !exists && is_pattern(&argument.to_string_lossy()) {
            self.add_pattern(argument)?;
        } else {
            self.add_path(argument, true)?;
        }
        if self.reached > reached || self.search.is_feed {
            return Ok(());
        }
        let what = if exists { "the directory holds no file to load" } else { "no file matches the pattern" };
        Err(about(argument, format!("{what} (names such as .a, _a, a.tmp and a.sql are passed over)")))
    }

    fn list(&mut self, identity: OsString, source: Source<'static>) {
        self.reached += 1;
        if self.seen.insert(identity) {
            self.sources.push(source);
        }
    }

    fn pass_over(&self, path: &Path, why: &str) {
        if !self.search.is_repeat {
            log::info!("passing over {}{why}", printable(&path.to_string_lossy()));
        }
    }

    fn is_excluded(&mut self, path: &Path) -> bool {
        let is_excluded = self.search.excludes(path);
        if is_excluded {
            self.reached += 1;
            self.pass_over(path, ", as --exclude says");
        }
        is_excluded
    }

    /// `None` if the file is gone and that is no fault.
    fn unless_gone<T>(&self, path: &Path, doing: &str, result: io::Result<T>) -> Result<Option<T>, Problem> {
        match result {
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.search.is_feed => Ok(None),
            other => other.map(Some).map_err(|error| about(path, format!("cannot {doing} it: {error}"))),
        }
    }

    /// A pipe is read only if it was asked for, since one that merely lies in a directory may never end.
    fn add_path(&mut self, path: &Path, is_asked_for: bool) -> Result<(), Problem> {
        if self.is_excluded(path) {
            return Ok(());
        }
        let Some(metadata) = self.unless_gone(path, "open", fs::metadata(path))? else { return Ok(()) };
        match path.canonicalize() {
            Ok(canonical) if metadata.is_file() || metadata.is_dir() => {
                return self.add_entry(Entry { path: path.to_owned(), canonical, metadata }, is_asked_for);
            }
            _ if is_asked_for => {
                let name = path.to_string_lossy().into_owned();
                self.list(path.into(), Source { name, origin: Origin::Pipe(path.to_owned()) });
            }
            _ => self.pass_over(path, ", which is not a regular file"),
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: Entry, is_asked_for: bool) -> Result<(), Problem> {
        let Entry { path, canonical, metadata } = entry;
        if metadata.is_dir() {
            return self.walk(&path, canonical);
        }
        if !metadata.is_file() {
            return self.add_path(&path, is_asked_for);
        }
        let name = path.into_os_string().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
        self.list(canonical.clone().into(), Source::file(name, canonical, &metadata));
        Ok(())
    }

    /// The entries that `is_match` takes and that are not passed over, by name. `pattern` is the text behind `is_match`.
    fn entries(
        &mut self,
        directory: &Path,
        pattern: &str,
        is_match: impl Fn(&OsStr) -> bool,
    ) -> Result<Vec<Entry>, Problem> {
        const LISTINGS_MAX: usize = 3;
        let opened = if directory.as_os_str().is_empty() { Path::new(".") } else { directory };
        let changed_at = || opened.metadata().and_then(|about| about.modified()).ok();
        // A file that is renamed meanwhile can be missed under both names, and a feed would load later ones before it.
        for _ in 1..if self.search.is_feed { LISTINGS_MAX } else { 1 } {
            let (before, entries) = (changed_at(), self.list_once(directory, opened, pattern, &is_match)?);
            if changed_at() == before {
                return Ok(entries);
            }
        }
        self.list_once(directory, opened, pattern, &is_match)
    }

    /// Each entry costs one `stat`, relative to the open directory.
    fn list_once(
        &mut self,
        directory: &Path,
        opened: &Path,
        pattern: &str,
        is_match: &dyn Fn(&OsStr) -> bool,
    ) -> Result<Vec<Entry>, Problem> {
        let listing = opened.canonicalize().and_then(|canonical| Ok((canonical, fs::read_dir(opened)?)));
        let Some((canonical, listing)) = self.unless_gone(opened, "list", listing)? else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        for entry in listing {
            let Some(entry) = self.unless_gone(opened, "list", entry)? else { break };
            let name = entry.file_name();
            if !is_match(&name) {
                continue;
            }
            let path = joined(directory, &name);
            if is_passed_over(&name, pattern) {
                self.pass_over(&path, "");
            } else if !self.is_excluded(&path)
                && let Some(metadata) = self.unless_gone(&path, "open", entry.metadata())?
            {
                entries.push(Entry { path, canonical: joined(&canonical, &name), metadata });
            }
        }
        sort_by_key(&mut entries, |entry| order_of_name(entry.path.file_name().unwrap_or_default()));
        Ok(entries)
    }

    fn walk(&mut self, directory: &Path, canonical: PathBuf) -> Result<(), Problem> {
        if !self.seen.insert(canonical.into()) {
            self.reached += 1;
            return Ok(());
        }
        self.refuse_lake_table(directory)?;
        let entries = self.entries(directory, "", |_| true)?;
        self.seen.reserve(entries.len());
        entries.into_iter().try_for_each(|entry| self.add_entry(entry, false))
    }

    fn add_pattern(&mut self, pattern: &Path) -> Result<(), Problem> {
        // Braces in the name of a directory that exists are no list.
        let base = pattern.ancestors().find(|base| base.symlink_metadata().is_ok()).unwrap_or(Path::new(""));
        let rest = pattern.strip_prefix(base).unwrap_or(pattern);
        let choices = match rest.to_str() {
            Some(rest) => expand_braces(rest).map_err(|why| about(pattern, why))?.iter().map(PathBuf::from).collect(),
            None => vec![rest.to_owned()],
        };
        for choice in choices {
            // Where `base` is not empty, a choice that starts with a separator must not replace it.
            let is_kept = |component: &Component<'_>| *component != Component::RootDir || base.as_os_str().is_empty();
            self.expand(base, &choice.components().filter(is_kept).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Matches one component at a time, so that only the directories a pattern names are listed.
    fn expand(&mut self, base: &Path, components: &[Component<'_>]) -> Result<(), Problem> {
        let Some((component, rest)) = components.split_first() else {
            return if base.as_os_str().is_empty() { Ok(()) } else { self.add_path(base, true) };
        };
        let pattern = component.as_os_str().to_string_lossy();
        let literal = base.join(component);
        if literal.symlink_metadata().is_ok() {
            return self.expand(&literal, rest);
        }
        if !pattern.contains(['*', '?', '[', '\\']) || !(base.as_os_str().is_empty() || base.is_dir()) {
            return Ok(());
        }
        let is_any_depth = pattern == "**" && !rest.is_empty();
        if is_any_depth {
            self.expand(base, rest)?;
        }
        let wildcard = Wildcard::new(&pattern)
            .map_err(|why| about(&literal, format!("no such file, and no valid pattern: {why}")))?;
        for entry in self.entries(base, &pattern, |name| wildcard.matches(name))? {
            match is_any_depth {
                true if entry.metadata.is_dir() => self.expand(&entry.path, components)?,
                true => {}
                false if rest.is_empty() => self.add_entry(entry, true)?,
                false => self.expand(&entry.path, rest)?,
            }
        }
        Ok(())
    }

    fn refuse_lake_table(&self, directory: &Path) -> Result<(), Problem> {
        match lake_table(directory).filter(|(_, log)| !self.search.excludes(&directory.join(log))) {
            Some((format, log)) => Err(about(
                directory,
                format!(
                    "this {format} table's files may hold deleted and replaced rows; export its current rows and \
                     load those. If every file is current, add --exclude {log}"
                ),
            )),
            None => Ok(()),
        }
    }
}

/// Orders like the name's bytes. Most names fit the words, which compare several times as fast.
fn order_of_name(name: &OsStr) -> ([u64; 4], Vec<u8>) {
    let (name, mut front) = (name.as_encoded_bytes(), [0; 32]);
    let (start, rest) = name.split_at(name.len().min(front.len()));
    front[..start.len()].copy_from_slice(start);
    (std::array::from_fn(|nth| u64::from_be_bytes(front.as_chunks().0[nth])), rest.to_vec())
}

/// `Path::join`, with one allocation instead of two.
fn joined(directory: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(directory.as_os_str().len() + 1 + name.len());
    path.extend([directory.as_os_str(), name]);
    path
}
