//! The help, made from the flag table.

use crate::cli::flags::command::Command;
use crate::cli::flags::flag::Flag;
use crate::cli::flags::table::GROUPS;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const COLUMNS: usize = 79;
const HELP_INDENT: usize = 30;

pub const FIRST_SCREEN: &str = "\
Load files into Apache Doris or StarRocks, in parallel and exactly once.

  streamloader --url URL --table DB.TABLE [flags] FILE|DIR|GLOB|- ...
  streamloader unloaded <the same>     write out what a load has not stored
  streamloader status|cancel [LABEL]   list, look up or roll back loads
  streamloader sql [--wait] SQL|-      run statements through the frontend

Format, separator, quoting, header row and compression are inferred:

  streamloader --url http://fe:8030 --table shop.orders data/*.csv

  -u NAME, --password-file FILE   log in (default: root, no password)
  -H NAME:VALUE                   a Stream Load header, as in -H columns:a,b
  --dry-run                       check the input against the table
  --rejects FILE                  write the bad records to a file
  --resume, --restart             finish a load that stopped, or start over
  --atomic                        commit everything or nothing
  --help, COMMAND --help          all flags of a load, or of a command

Exit 0: every record is accounted for    2: bad command line
     1: failed, nothing was loaded       3: partly loaded, or unknown
";

pub fn version() -> String {
    format!("streamloader version {VERSION}, git commit {}\n", env!("STREAMLOADER_COMMIT"))
}

pub fn synopsis(flag: &Flag) -> String {
    let short = flag.short.map(|letter| format!("-{letter}, ")).unwrap_or_default();
    format!("{short}--{} {}", flag.name, flag.value).trim_end().to_owned()
}

/// The wanted flags under their headings.
pub fn each_group(
    is_wanted: impl Fn(&Flag) -> bool,
    heading: impl Fn(&str) -> String,
    entry: impl Fn(&Flag) -> String,
) -> String {
    let group = |(title, flags): &(&str, &[Flag])| {
        let entries: String = flags.iter().filter(|flag| is_wanted(flag)).map(&entry).collect();
        if entries.is_empty() { entries } else { heading(title) + &entries }
    };
    GROUPS.iter().map(group).collect()
}

pub const SPELLING: &str = "A flag takes one dash or two, and _ or - in its name. Sizes take K, M and G.";

pub fn of(command: Command) -> String {
    let opening = command.named().map_or(FIRST_SCREEN.to_owned(), |named| {
        format!("{}\n  streamloader {} {}\n", wrapped("", 0, named.about), named.name, named.usage)
    });
    let flags = each_group(
        |flag| flag.belongs_to(command),
        |title| format!("\n{title}:\n"),
        |flag| wrapped(&format!("  {} ", synopsis(flag)), HELP_INDENT, flag.help),
    );
    format!("{opening}{flags}\n{SPELLING}\n")
}

/// `text` in lines that start at `indent`, beside `label` if there is room and else below it.
fn wrapped(label: &str, indent: usize, text: &str) -> String {
    let mut lines = vec![label.to_owned()];
    for (index, word) in text.split(' ').enumerate() {
        let used = lines[lines.len() - 1].len();
        if used + word.len() > COLUMNS || (index == 0 && !label.is_empty() && used >= indent) {
            lines.push(String::new());
        }
        let line = lines.last_mut().expect("there is always one");
        *line = format!("{line:<indent$}{word} ");
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}
