//! The help, the manual page and the flag reference, all made from the flag table.

use super::flags::{Flag, GROUPS};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COLUMNS: usize = 79;
const HELP_INDENT: usize = 30;

pub const FIRST_SCREEN: &str = "\
Load files into Apache Doris or StarRocks, in parallel and exactly once.

  streamloader --url URL --db DB --table TABLE [flags] FILE|DIR|GLOB|- ...
  streamloader unloaded <the same>     write out what a load has not stored
  streamloader status|cancel LABEL     look up or roll back a load
  streamloader sql [--wait] SQL|-      run statements through the frontend

Format, separator, quoting, header row and compression are inferred.

  -u NAME, --password-file FILE   log in (default: root, no password)
  -H NAME:VALUE                   a Stream Load header, as in -H columns:a,b
  --dry-run                       check the input against the table
  --rejects FILE                  keep the records that are filtered
  --resume, --restart             finish a load that stopped, or start over
  --atomic                        commit everything or nothing
  --help                          all flags

Exit 0: every record is accounted for    2: bad command line
     1: failed, nothing was loaded       3: partly loaded, or unknown
";

pub fn version() -> String {
    format!("streamloader version {VERSION}, git commit {}\n", env!("STREAMLOADER_COMMIT"))
}

fn synopsis(flag: &Flag) -> String {
    let short = flag.short.map(|letter| format!("-{letter}, ")).unwrap_or_default();
    format!("{short}--{} {}", flag.name, flag.value).trim_end().to_owned()
}

fn each_group(heading: impl Fn(&str) -> String, entry: impl Fn(&Flag) -> String) -> String {
    GROUPS.iter().map(|(title, flags)| heading(title) + &flags.iter().map(&entry).collect::<String>()).collect()
}

const SPELLING: &str = "A flag takes one dash or two, and _ or - in its name. Sizes take K, M and G.";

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

pub fn manual_page() -> String {
    let roff = |text: &str| text.replace('\\', r"\e").replace('-', r"\-");
    let flags = each_group(
        |title| format!(".SS {title}\n"),
        |flag| format!(".TP\n\\fB{}\\fR\n{}\n", roff(&synopsis(flag)), roff(flag.help)),
    );
    format!(
        ".TH STREAMLOADER 1 \"\" \"streamloader {VERSION}\"\n.SH NAME\nstreamloader \\- load files into Apache Doris and StarRocks\n\
         .SH SYNOPSIS\n.nf\n.in 0\n{}.in\n.fi\n.SH OPTIONS\n{}\n{flags}",
        roff(FIRST_SCREEN),
        roff(SPELLING)
    )
}

pub fn markdown() -> String {
    let heading = |title: &str| format!("\n## {title}\n\n| Flag | Meaning |\n|---|---|\n");
    let flags = each_group(heading, |flag| format!("| `{}` | {} |\n", synopsis(flag).replace('|', r"\|"), flag.help));
    format!(
        "# Flags\n\n<!-- Made by `streamloader --generate markdown`. -->\n\n```text\n{FIRST_SCREEN}```\n\n{SPELLING}\n{flags}"
    )
}
