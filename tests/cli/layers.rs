//! The source keeps to the layers of `docs/architecture.md`, and no files import one another in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A module's path from the root of the crate.
type Module = Vec<String>;

/// Each module's code, without comments and tests.
fn read_modules(folder: &Path, parent: &[String], found: &mut BTreeMap<Module, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if name == "mod" { parent.to_vec() } else { [parent, std::slice::from_ref(&name)].concat() };
        if name != "tests" && path.is_dir() {
            read_modules(&path, &module, found);
        } else if name != "tests" {
            let text = fs::read_to_string(path).unwrap();
            let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
            found.insert(
                module,
                lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"),
            );
        }
    }
}

/// The paths that start with `crate` or `super`, made absolute.
fn paths_in(module: &Module, code: &str) -> Vec<Module> {
    let words = code.split(|character: char| !character.is_alphanumeric() && !"_:".contains(character));
    let absolute = |word: &str| {
        let steps: Vec<String> = word.split("::").map(str::to_owned).collect();
        match steps.iter().take_while(|step| *step == "super").count() {
            0 => (steps[0] == "crate").then(|| steps[1..].to_vec()),
            ups => Some([&module[..module.len() - ups], &steps[ups..]].concat()),
        }
    };
    words.filter_map(absolute).collect()
}

/// Pairs of files or folders that lie side by side, of which the first uses the second.
fn uses() -> BTreeSet<(String, String)> {
    let (mut modules, mut uses) = (BTreeMap::new(), BTreeSet::new());
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut modules);
    for (module, code) in &modules {
        for path in paths_in(module, code) {
            let shared = module.iter().zip(&path).take_while(|(own, other)| own == other).count();
            if shared < module.len().min(path.len()) && modules.contains_key(&path[..=shared]) {
                uses.insert((module[..=shared].join("/"), path[..=shared].join("/")));
            }
        }
    }
    uses
}

#[test]
fn each_folder_knows_only_those_above_it() {
    let page = include_str!("../../docs/architecture.md");
    let table = page.split("## ").find(|section| section.starts_with("Layers")).unwrap();
    let layers: Vec<&str> =
        table.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once('`')?.0)).collect();
    let place = |name: &str| layers.iter().position(|layer| *layer == name);
    let mut uses = uses();
    assert!(uses.contains(&("load".into(), "format".into())) && !uses.contains(&("format".into(), "server".into())));

    uses.retain(|(user, used)| place(used).is_some() && place(user) < place(used));

    assert_eq!(uses, BTreeSet::new());
}

#[test]
fn no_files_use_one_another_in_a_circle() {
    let mut left = uses();
    // Taking away whatever uses nothing, again and again, leaves only circles and what leads into them.
    loop {
        let users: BTreeSet<String> = left.iter().map(|(user, _)| user.clone()).collect();
        if left.extract_if(.., |(_, used)| !users.contains(used)).count() == 0 {
            break;
        }
    }

    assert_eq!(left, BTreeSet::new());
}
