//! Finding files, and reading them where they lie.

use std::fs::{self, File};
use std::path::Path;

use tempfile::{TempDir, tempdir};

use crate::input::{Search, Source, View, find};
use crate::problem::Cause;

fn tree() -> TempDir {
    let root = tempdir().unwrap();
    for name in ["b.csv", "a.csv", "[a].csv", ".hidden.csv", "_SUCCESS", "x/c.csv", "x/y/d.json", "_temporary/e.csv"] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, "1\n")).unwrap();
    }
    root
}

fn found(root: &Path, arguments: &[&str]) -> Option<Vec<String>> {
    let sources =
        find(&arguments.iter().map(|argument| root.join(argument)).collect::<Vec<_>>(), &Search::default()).ok()?;
    let relative = |source: &Source<'_>| source.name[root.as_os_str().len() + 1..].replace('\\', "/");
    Some(sources.iter().map(relative).collect())
}

#[test]
fn arguments_expand_in_order_to_each_file_once() {
    let root = tree();
    let cases: [(&[&str], &[&str]); 6] = [
        (&[""], &["[a].csv", "a.csv", "b.csv", "x/c.csv", "x/y/d.json"]),
        (&["b.csv", "?.csv", "x/../b.csv"], &["b.csv", "a.csv"]),
        (&["**/*.csv"], &["[a].csv", "a.csv", "b.csv", "x/c.csv"]),
        (&["*/*/*.{csv,json}"], &["x/y/d.json"]),
        (&["[a].csv"], &["[a].csv"]),
        (&["_SUCCESS", ".*.csv"], &["_SUCCESS", ".hidden.csv"]),
    ];
    for (arguments, expected) in cases {
        assert_eq!(found(root.path(), arguments).unwrap(), expected, "{arguments:?}");
    }
}

#[test]
fn an_argument_that_names_nothing_is_an_error() {
    let root = tree();
    fs::create_dir(root.path().join("empty")).unwrap();
    for argument in ["missing.csv", "*.tsv", "empty", "[.csv"] {
        assert_eq!(found(root.path(), &["a.csv", argument]), None, "{argument}");
    }
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_is_walked_once() {
    let root = tree();
    std::os::unix::fs::symlink("..", root.path().join("x/y/up")).unwrap();
    assert_eq!(found(root.path(), &["x"]).unwrap(), ["x/c.csv", "x/y/d.json"]);
}

#[test]
fn a_feed_may_find_nothing_and_may_judge_compressed_twins_itself() {
    let root = tree();
    fs::create_dir(root.path().join("empty")).unwrap();
    fs::write(root.path().join("x/c.csv.gz"), "").unwrap();
    let mut search = Search::default();
    search.is_feed = true;
    let count =
        |search: &Search, argument: &str| find(&[root.path().join(argument)], search).ok().map(|found| found.len());

    assert_eq!(
        ["missing.csv", "*.tsv", "empty", "x"].map(|argument| count(&search, argument)),
        [Some(0), Some(0), Some(0), None]
    );

    search.allows_twins = true;
    assert_eq!(count(&search, "x"), Some(3));
}

fn large_file(root: &TempDir) -> (File, Vec<u8>, Source<'static>) {
    let (path, data) = (root.path().join("large"), b"0123456789\n".repeat(300_000));
    fs::write(&path, &data).unwrap();
    (File::options().write(true).open(&path).unwrap(), data, find(&[path], &Search::default()).unwrap().remove(0))
}

#[test]
fn a_view_holds_its_range_whichever_pages_were_released() {
    let root = tempdir().unwrap();
    let (_, data, source) = large_file(&root);
    for (range, is_mapped) in [(7..7, false), (5..1000, false), (4099..data.len(), true)] {
        let mut view = source.view(range.start as u64..range.end as u64).unwrap();
        assert_eq!(matches!(view, View::Mapped { .. }), is_mapped);
        (0..range.len()).step_by(300_001).for_each(|at| view.focus(at..at + 300_001).unwrap());
        view.release_all();
        assert!(*view == data[range]);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_changes_is_noticed() {
    let root = tempdir().unwrap();
    let (file, data, source) = large_file(&root);
    assert_eq!(source.check_unchanged(), Ok(()));
    for (length, cause) in [(data.len() + 1, Cause::Input), (10, Cause::Truncated)] {
        file.set_len(length as u64).unwrap();
        assert_eq!(source.view(0..1).err().map(|problem| problem.cause), Some(cause));
    }
}
