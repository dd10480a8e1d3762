//! The help, the completions and the pages that quote the program.

use std::fs;
use std::path::Path;

use standin::{Action, Fault, Flavour, Point};

use crate::reporting::keys;
use crate::setting::*;
use crate::support::run;

fn printed(arguments: &[&str]) -> String {
    run(&mut scene(Flavour::Doris).bare(arguments)).exits(0).text()
}

fn generated(kind: &str) -> String {
    printed(&["--generate", kind])
}

/// The product's source, with continued string literals joined.
fn source_under(directory: &Path) -> String {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| -> String {
        let text = fs::read_to_string(path).unwrap();
        text.split("\n#[cfg(test)]\nmod tests {").next().unwrap().split("\\\n").map(str::trim_start).collect()
    };
    paths
        .filter(|path| !path.ends_with("tests"))
        .map(|path| if path.is_dir() { source_under(&path) } else { read(&path) })
        .collect()
}

#[test]
fn the_flag_reference_is_current() {
    let is_current = generated("markdown") == include_str!("../../docs/flags.md");

    assert!(is_current, "run: cargo run -- --generate markdown > docs/flags.md");
}

#[test]
fn the_reference_explains_every_key_of_the_result() {
    let (scene, reference) = (stocked(Flavour::Doris), generated("markdown"));
    scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail(FINAL_FAILURE.to_owned())).for_label("_3"));
    let partial = scene.load(&["--workers=1", SMALL_RANGES, "a.csv"]).exits(3);
    let dry_run = scene.load(&["--dry-run", "a.csv"]).exits(0);

    for key in [keys(&partial), keys(&dry_run)].concat() {
        assert!(reference.contains(&format!("| `{key}` |")), "{key}");
    }
}

#[test]
fn every_message_in_the_troubleshooting_page_is_in_the_source() {
    let source = source_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let rows = include_str!("../../docs/troubleshooting.md").lines().filter(|line| line.starts_with("| `"));
    let quotes = rows.flat_map(|row| row.split(" | ").next().unwrap().split('`').skip(1).step_by(2));
    let fragments: Vec<&str> = quotes.flat_map(|quote| quote.split('…')).map(str::trim).collect();

    assert!(fragments.len() > 50);
    assert_eq!(fragments.into_iter().filter(|fragment| !source.contains(fragment)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let has_heading = |page: &Path, anchor: &str| {
        let spelled = |title: &str| {
            title
                .to_lowercase()
                .replace(' ', "-")
                .replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
        };
        let text = fs::read_to_string(page).unwrap();
        text.lines()
            .filter_map(|line| line.trim_start_matches('#').strip_prefix(' '))
            .any(|title| spelled(title) == anchor)
    };
    let mut broken = Vec::new();
    for page in docs.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))) {
        let text = fs::read_to_string(&page).unwrap();
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                broken.push(format!("{}: {link}", page.file_name().unwrap().display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_short_help_fits_one_screen_and_opens_the_long_help() {
    let (short, long) = (printed(&["-h"]), printed(&["--help"]));

    assert!(short.lines().count() < 24 && long.starts_with(&short));
    assert_eq!(long.lines().find(|line| line.chars().count() >= 80), None);
    assert_eq!(printed(&["help"]), long);
    assert_eq!(long.split_whitespace().find(|word| word.starts_with("--") && word.contains('_')), None);
}

#[test]
fn the_manual_and_the_completions_name_every_flag() {
    let help = printed(&["--help"]);
    let flags: Vec<&str> =
        help.lines().filter_map(|line| line.strip_prefix("  --")?.split([' ', ',']).next()).collect();
    assert!(flags.len() > 40);
    for kind in ["man", "bash", "zsh", "fish"] {
        let text = generated(kind).replace(r"\-", "-");

        assert_eq!(flags.iter().find(|flag| !text.contains(**flag)), None, "{kind}");
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_flags_choices_and_headers() {
    let scene = scene(Flavour::Doris);
    scene.write("completion", generated("bash"));
    for (words, expected) in [
        ("st", "status"),
        ("a.csv --res", "--resume --restart"),
        ("sql --w", "--wait"),
        ("--w", "--workers"),
        ("--order f", "file"),
        ("--in-doubt =", "resend skip"),
        ("--order = an", "any"),
        ("-H max", "max_filter_ratio:"),
    ] {
        let script = format!(
            ". ./completion; COMP_WORDS=(streamloader {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _streamloader; echo ${{COMPREPLY[@]}}"
        );

        assert_eq!(run(scene.command_of("bash").args(["-c", &script])).exits(0).text().trim(), expected);
    }
}
