//! Sets of files that hold the same rows more than once.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use super::source::Source;
use crate::problem::{Cause, Problem, printable};

pub const COMPRESSED_ENDINGS: [&str; 10] =
    [".gz", ".gzip", ".bgz", ".zst", ".zstd", ".lz4", ".bz2", ".deflate", ".lzo", ".xz"];
const TABLE_FILE_ENDINGS: [&str; 3] = [".parquet", ".orc", ".avro"];

pub fn without_codec_ending(name: &str) -> &str {
    COMPRESSED_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

pub fn twin_problem(other: &Source<'_>, compressed: &Source<'_>) -> Problem {
    let twin = printable(&compressed.name);
    other.problem(
        Cause::Input,
        format!("{twin} looks like a compressed copy, so the rows would load twice; remove or --exclude one"),
    )
}

/// Pairs of places in `sources` such as those of `a.csv` and `a.csv.gz`. The second of each is compressed.
pub fn compressed_twins(sources: &[Source<'_>]) -> Vec<(usize, usize)> {
    let paths = || {
        let path = |(place, source)| Some((place, Source::path(source)?.as_os_str().as_encoded_bytes()));
        sources.iter().enumerate().filter_map(path)
    };
    let (mut by_plain_name, mut twins) = (HashMap::new(), Vec::new());
    for (place, path) in paths() {
        if let Some(plain) = COMPRESSED_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending.as_bytes())) {
            twins.extend(by_plain_name.insert(plain, place).map(|other| (other, place)));
        }
    }
    twins.extend(paths().filter_map(|(place, path)| Some((place, *by_plain_name.get(path)?))));
    twins
}

/// If `directory` is a lake table, its format and the folder that shows it. Such a table keeps the files of deleted and
/// replaced rows, and only its log says which are current.
pub fn lake_table(directory: &Path) -> Option<(&'static str, &'static str)> {
    let is_iceberg_log = |folder: &Path| {
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().as_encoded_bytes().ends_with(b".metadata.json"))
    };
    [("Delta", "_delta_log"), ("Hudi", ".hoodie"), ("Iceberg", "metadata")].into_iter().find(|(format, log)| {
        let folder = directory.join(log);
        if *format == "Iceberg" { is_iceberg_log(&folder) } else { folder.is_dir() }
    })
}

/// Each directory above a file of the kind that lake tables are made of.
pub fn possible_tables<'a>(sources: &'a [Source<'_>]) -> Vec<&'a Path> {
    let is_table_file = |path: &&Path| {
        TABLE_FILE_ENDINGS.iter().any(|ending| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
    };
    let (mut seen, mut directories) = (HashSet::new(), Vec::new());
    for path in sources.iter().filter_map(Source::path).filter(is_table_file) {
        directories.extend(path.ancestors().skip(1).take_while(|directory| seen.insert(directory.as_os_str())));
    }
    directories
}
