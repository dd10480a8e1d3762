//! Turning files, directories and patterns into a list of sources.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Component, Path, PathBuf};

use globset::GlobBuilder;

use super::source::{Origin, Source};
use crate::problem::{Cause, Problem, printable};

/// Expands each argument in sorted order. A file that is reached twice is listed once.
pub fn find(arguments: &[PathBuf]) -> Result<Vec<Source<'static>>, Problem> {
    let mut finder = Finder::default();
    for argument in arguments {
        let (listed, reached) = (finder.sources.len(), finder.reached);
        let exists = argument.symlink_metadata().is_ok();
        if argument.as_os_str() == "-" {
            finder.list(argument.clone(), Source { name: "-".to_owned(), origin: Origin::Stdin });
        } else if !exists && is_pattern(&argument.to_string_lossy()) {
            finder.expand(Path::new(""), &argument.components().collect::<Vec<_>>())?;
        } else {
            finder.add(argument, None, true)?;
        }
        if finder.reached == reached {
            let what = if exists { "the directory holds no file to load" } else { "no file matches the pattern" };
            return Err(about(argument, format!("{what} (names that start with '.' or '_' are passed over)")));
        }
        finder.sources[listed..].sort_unstable_by(|a, b| a.name.cmp(&b.name));
    }
    Ok(finder.sources)
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

fn about(path: &Path, what: impl std::fmt::Display) -> Problem {
    Cause::Input.says(format!("{}: {what}", printable(&path.to_string_lossy())))
}

fn is_passed_over(path: &Path, name: &OsString) -> bool {
    let hidden = matches!(name.as_encoded_bytes().first(), Some(b'.' | b'_'));
    if hidden {
        log::info!("passing over {}", printable(&path.to_string_lossy()));
    }
    hidden
}

fn entries(directory: &Path) -> Result<Vec<(OsString, FileType)>, Problem> {
    let directory = if directory.as_os_str().is_empty() { Path::new(".") } else { directory };
    let describe =
        |entry: io::Result<fs::DirEntry>| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)));
    let listed: io::Result<Vec<_>> = fs::read_dir(directory).and_then(|entries| entries.map(describe).collect());
    let mut listed = listed.map_err(|error| about(directory, format!("cannot list it: {error}")))?;
    listed.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(listed)
}

#[derive(Default)]
struct Finder {
    sources: Vec<Source<'static>>,
    /// Canonical paths of the files listed and the directories walked, which also ends link loops.
    seen: HashSet<PathBuf>,
    /// Counts repeats too: an argument that only repeats others has still matched.
    reached: usize,
}

impl Finder {
    fn list(&mut self, identity: PathBuf, source: Source<'static>) {
        self.reached += 1;
        if self.seen.insert(identity) {
            self.sources.push(source);
        }
    }

    /// `canonical` spares resolving the path again. A pipe is read only if it was asked for, since
    /// one that merely lies in a directory may never end.
    fn add(&mut self, path: &Path, canonical: Option<PathBuf>, asked_for: bool) -> Result<(), Problem> {
        let metadata = fs::metadata(path).map_err(|error| about(path, format!("cannot open it: {error}")))?;
        let name = path.to_string_lossy().into_owned();
        match canonical.or_else(|| path.canonicalize().ok()) {
            Some(canonical) if metadata.is_file() => {
                self.list(canonical.clone(), Source::file(name, canonical, &metadata))
            }
            Some(canonical) if metadata.is_dir() => self.walk(path, canonical)?,
            _ if asked_for => self.list(path.to_owned(), Source { name, origin: Origin::Pipe(path.to_owned()) }),
            _ => log::info!("passing over {}, which is not a regular file", printable(&name)),
        }
        Ok(())
    }

    fn walk(&mut self, directory: &Path, canonical: PathBuf) -> Result<(), Problem> {
        if !self.seen.insert(canonical.clone()) {
            self.reached += 1;
            return Ok(());
        }
        for (name, kind) in entries(directory)? {
            let path = directory.join(&name);
            if !is_passed_over(&path, &name) {
                self.add(&path, (!kind.is_symlink()).then(|| canonical.join(&name)), false)?;
            }
        }
        Ok(())
    }

    /// Matches one component at a time, so that only the directories a pattern names are listed.
    fn expand(&mut self, base: &Path, components: &[Component<'_>]) -> Result<(), Problem> {
        let Some((component, rest)) = components.split_first() else {
            return self.add(base, None, true);
        };
        let pattern = component.as_os_str().to_string_lossy();
        let literal = base.join(component);
        if literal.symlink_metadata().is_ok() {
            return self.expand(&literal, rest);
        }
        if !is_pattern(&pattern) || !(base.as_os_str().is_empty() || base.is_dir()) {
            return Ok(());
        }
        let any_depth = pattern == "**" && !rest.is_empty();
        if any_depth {
            self.expand(base, rest)?;
        }
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        let glob =
            glob.map_err(|error| about(&literal, format!("no such file, and no valid pattern: {}", error.kind())))?;
        let matcher = glob.compile_matcher();
        for (name, kind) in entries(base)? {
            let path = base.join(&name);
            if !matcher.is_match(&name) || (!pattern.starts_with(['.', '_']) && is_passed_over(&path, &name)) {
                continue;
            }
            if !any_depth {
                self.expand(&path, rest)?;
            } else if kind.is_dir() {
                self.expand(&path, components)?;
            }
        }
        Ok(())
    }
}
