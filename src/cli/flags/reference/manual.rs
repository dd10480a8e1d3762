//! The manual page and `docs/flags.md`: the flag table, and what else a reference needs.

use super::help::{FIRST_SCREEN, SPELLING, VERSION, each_group, synopsis};
use crate::cli::flags::command::NAMED;

struct Section {
    title: &'static str,
    opening: &'static str,
    /// What the entries are, to head a table.
    noun: &'static str,
    entries: &'static [(&'static str, &'static str)],
}

#[rustfmt::skip]
const SECTIONS: [Section; 3] = [
    Section {
        title: "Environment",
        opening: "A flag wins over a login in --url, and that wins over a variable. An empty variable counts as unset.",
        noun: "Variable",
        entries: &[
            ("STREAMLOADER_URL", "Stands in for --url."),
            ("STREAMLOADER_USER", "Stands in for --user."),
            ("STREAMLOADER_PASSWORD", "Stands in for --password."),
            ("STREAMLOADER_STATE_DIR", "Stands in for --state-dir."),
            ("XDG_STATE_HOME, LOCALAPPDATA, HOME",
                "Otherwise ledgers go to streamloader under the first of these that is set (under HOME, in .local/state)."),
            ("SSL_CERT_FILE", "Stands in for --cacert."),
            ("http_proxy, https_proxy, all_proxy", "An HTTP proxy for that scheme, or for both. The names work in capitals too."),
            ("NO_PROXY", "Hosts to reach without the proxy, separated by commas."),
            ("TERM", "The value dumb turns the progress bar into plain lines."),
        ],
    },
    Section {
        title: "Result",
        opening: "A load prints one JSON object on standard output, unless it exits 2; logs and progress go to standard \
            error. Under the name doris-streamloader the object follows \"Load Result: \". After a resume the counts \
            cover the whole load.",
        noun: "Key",
        entries: &[
            ("Status", "Success or Failed."),
            ("TotalRows", "Records, not lines or headers. After a failure, those that were read."),
            ("FailLoadRows", "Records that are not known to be loaded, filtered or unselected."),
            ("LoadedRows", "Rows that the server stored."),
            ("FilteredRows", "Bad records, left out as max_filter_ratio allows."),
            ("UnselectedRows", "Records that the where header left out."),
            ("LoadBytes", "What the completed ranges took on the wire."),
            ("LoadTimeMs", "How long this run took."),
            ("LoadFiles", "The sources, in the order of loading."),
            ("Label", "The id of the load; range N has the label ID_N. Null if there is none."),
            ("Server", "Doris or StarRocks. Null if the load did not begin."),
            ("Ranges", "The number of completed ranges."),
            ("Estimated", "True if a reply was lost, so that all the records of its range count as loaded."),
            ("SentRows", "The part of LoadedRows that this run stored."),
            ("RoundedValues", "Values that this run rounded, as --round allows."),
            ("Warnings", "Every warning of this run, up to a thousand."),
            ("Plan", "Only with --dry-run: the Range, Place, Records and Bytes of each request."),
            ("Outcome", "Only on failure: NothingLoaded, PartlyLoaded or Unknown."),
            ("Error", "Only on failure: the message."),
            ("ResumeCommand", "Only if a resume can finish the load: that command, quoted for a shell, without the password. \
                The value of a header that is no load header, such as x-api-key, comes from a variable: $HEADER_X_API_KEY."),
        ],
    },
    Section {
        title: "Exit status",
        opening: "The status of a load speaks of the table, even if the result cannot be written. That holds \
            after SIGINT, SIGTERM or SIGHUP too, so a shell sees an ordinary exit and goes on with its loop after \
            Ctrl-C; write || break after the command.",
        noun: "Status",
        entries: &[
            ("0", "Every record is accounted for: loaded, or filtered or unselected as you allowed."),
            ("1", "The load failed, and has put nothing in the table."),
            ("2", "The command line is bad, and nothing was sent."),
            ("3", "The input is partly loaded, or an outcome is unknown. The message says how to go on."),
        ],
    },
];

const COMMANDS_OPENING: &str = "Each command lists its flags under --help, and refuses others with exit status 2. All take the \
    flags that name the server, the table and the login.";

pub fn roff() -> String {
    let escape = |text: &str| text.replace('\\', r"\e").replace('-', r"\-").replace('~', r"\(ti");
    let entry = |term: &str, meaning: &str| format!(".TP\n\\fB{}\\fR\n{}\n", escape(term), escape(meaning));
    let flags = each_group(|_| true, |title| format!(".SS {title}\n"), |flag| entry(&synopsis(flag), flag.help));
    let section = |section: Section| {
        let entries: String = section.entries.iter().map(|(term, meaning)| entry(term, meaning)).collect();
        format!(".SH {}\n{}\n{entries}", section.title.to_uppercase(), escape(section.opening))
    };
    let commands: String = NAMED.iter().map(|named| entry(named.name, named.about)).collect();
    // The first paragraph is the page's name, and the last has a section of its own.
    let paragraphs: Vec<&str> = FIRST_SCREEN.split("\n\n").collect();
    format!(
        ".TH STREAMLOADER 1 \"\" \"streamloader {VERSION}\"\n.nh\n.ad l\n\
         .SH NAME\nstreamloader \\- load files into Apache Doris or StarRocks exactly once\n\
         .SH SYNOPSIS\n.nf\n.in 2n\n{}\n.in\n.fi\n.SH OPTIONS\n{}\n{flags}.SH COMMANDS\n{}\n{commands}{}",
        escape(&paragraphs[1..paragraphs.len() - 1].join("\n\n")),
        escape(SPELLING),
        escape(COMMANDS_OPENING),
        SECTIONS.map(section).concat()
    )
}

pub fn markdown() -> String {
    let table_head = |noun: &str| format!("| {noun} | Meaning |\n|---|---|\n");
    let entry =
        |term: &str, meaning: &str| format!("| `{}` | {} |\n", term.replace('|', r"\|"), with_code_marked(meaning));
    let flags = each_group(
        |_| true,
        |title| format!("\n## {title}\n\n{}", table_head("Flag")),
        |flag| entry(&synopsis(flag), flag.help),
    );
    let section = |section: Section| {
        let entries: String = section.entries.iter().map(|(term, meaning)| entry(term, meaning)).collect();
        format!(
            "\n## {}\n\n{}\n\n{}{entries}",
            section.title,
            with_code_marked(section.opening),
            table_head(section.noun)
        )
    };
    let commands: String = NAMED.iter().map(|named| entry(named.name, named.about)).collect();
    let commands =
        format!("\n## Commands\n\n{}\n\n{}{commands}", with_code_marked(COMMANDS_OPENING), table_head("Command"));
    format!(
        "# Flags\n\n<!-- Made by `streamloader --generate markdown`. -->\n\n```text\n{FIRST_SCREEN}```\n\n{SPELLING}\n{flags}{commands}{}",
        SECTIONS.map(section).concat()
    )
}

/// Puts backticks round flags, variables, paths and the like.
fn with_code_marked(text: &str) -> String {
    let mark = |word: &str| {
        let bare = word.trim_end_matches(['.', ',', ';', ':', ')']);
        match bare.starts_with(['-', '$', '=']) || bare.contains(['_', '/', '?', '*', '\\']) {
            true => format!("`{bare}`{}", &word[bare.len()..]),
            false => word.to_owned(),
        }
    };
    text.split(' ').map(mark).collect::<Vec<_>>().join(" ").replace("|| break", "`|| break`")
}
