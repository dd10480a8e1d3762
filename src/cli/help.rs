//! The help, made from the flag table.

use super::flags::{Flag, GROUPS};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const COLUMNS: usize = 79;
const HELP_INDENT: usize = 30;

pub const FIRST_SCREEN: &str = "\
Load files into Apache Doris or StarRocks, in parallel and exactly once.

  streamloader --url URL --db DB --table TABLE [flags] FILE|DIR|GLOB|- ...
  streamloader unloaded <the same>     write out what a load has not stored
  streamloader status|cancel LABEL     look up or roll back a load
  streamloader sql [--wait] SQL|-      run statements through the frontend

Format, separator, quoting, header row and compression are inferred:

  streamloader --url http://fe:8030 --db shop --table orders data/*.csv

  -u NAME, --password-file FILE   log in (default: root, no password)
  -H NAME:VALUE                   a Stream Load header, as in -H columns:a,b
  --dry-run                       check the input against the table
  --rejects FILE                  write the bad records to a file
  --resume, --restart             finish a load that stopped, or start over
  --atomic                        commit everything or nothing
  --help                          all flags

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

pub fn each_group(heading: impl Fn(&str) -> String, entry: impl Fn(&Flag) -> String) -> String {
    GROUPS.iter().map(|(title, flags)| heading(title) + &flags.iter().map(&entry).collect::<String>()).collect()
}

pub const SPELLING: &str = "A flag takes one dash or two, and _ or - in its name. Sizes take K, M and G.";

pub fn long() -> String {
    let entry = |flag: &Flag| {
        let mut lines = vec![format!("  {}", synopsis(flag))];
        for (index, word) in flag.help.split(' ').enumerate() {
            let used = lines[lines.len() - 1].len();
            if used + 1 + word.len() > COLUMNS || (index == 0 && used + 2 > HELP_INDENT) {
                lines.push(String::new());
            }
            let line = lines.last_mut().expect("there is always one");
            *line = format!("{line:<width$} {word}", width = HELP_INDENT - 1);
        }
        lines.join("\n") + "\n"
    };
    format!("{FIRST_SCREEN}{}\n{SPELLING}\n", each_group(|title| format!("\n{title}:\n"), entry))
}
