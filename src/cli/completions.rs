//! Shell completions, made from the flag table.

use super::arguments::COMMANDS;
use super::flags::{self, COMMON_HEADERS, Flag};

fn spellings(flag: &Flag) -> Vec<String> {
    [format!("--{}", flag.name)].into_iter().chain(flag.short.map(|letter| format!("-{letter}"))).collect()
}

/// The first clause of the help, without what shells treat specially.
fn summary(flag: &Flag) -> String {
    let sentence = flag.help.split(". ").next().unwrap_or_default().trim_end_matches('.');
    let clause = sentence.split(", as in ").next().unwrap_or_default().split(';').next().unwrap_or_default();
    clause.replace(['\'', '[', ']'], "").replace(": ", " - ")
}

fn header_names() -> String {
    COMMON_HEADERS.map(|name| format!("{name}:")).join(" ")
}

fn commands() -> String {
    COMMANDS.map(|(name, _)| name).join(" ")
}

pub fn bash() -> String {
    let case = |flag: &Flag| {
        let reply = match (flag.choices(), flag.value) {
            (Some(choices), _) => format!("COMPREPLY=($(compgen -W '{}' -- \"$word\"))", choices.join(" ")),
            (None, "NAME:VALUE") => {
                format!(
                    "compopt -o nospace +o default 2>/dev/null; COMPREPLY=($(compgen -W '{}' -- \"$word\"))",
                    header_names()
                )
            }
            (None, "FILE" | "DIR") => "COMPREPLY=()".to_owned(),
            (None, _) => "compopt +o default 2>/dev/null".to_owned(),
        };
        format!("        {}) {reply}; return ;;\n", spellings(flag).join("|"))
    };
    let cases: String = flags::all().filter(|flag| !flag.is_switch()).map(case).collect();
    let names = flags::all().flat_map(spellings).collect::<Vec<_>>().join(" ");
    format!(
        r#"_streamloader() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} flag=${{COMP_WORDS[COMP_CWORD-1]}}
    # Bash makes a word of the equals sign in --flag=value.
    [[ $flag == = ]] && flag=${{COMP_WORDS[COMP_CWORD-2]}}
    [[ $word == = ]] && word=
    case $flag in
{cases}    esac
    if [[ $word == -* ]]; then
        COMPREPLY=($(compgen -W '{names}' -- "$word"))
    elif ((COMP_CWORD == 1)); then
        COMPREPLY=($(compgen -W '{}' -- "$word"))
    fi
}}
complete -o default -F _streamloader streamloader doris-streamloader
"#,
        commands()
    )
}

pub fn zsh() -> String {
    let entries = |flag: &Flag| -> String {
        let action = match (flag.choices(), flag.value) {
            (_, "") => String::new(),
            (Some(choices), _) => format!(":value:({})", choices.join(" ")),
            (None, "NAME:VALUE") => format!(":header:{{compadd -S\\: {}}}", COMMON_HEADERS.join(" ")),
            (None, "FILE") => ":file:_files".to_owned(),
            (None, "DIR") => ":directory:_files -/".to_owned(),
            (None, value) => format!(":{}: ", value.replace(':', r"\:")),
        };
        let equals = if flag.is_switch() { "" } else { "=" };
        spellings(flag).iter().map(|name| format!("    '*{name}{equals}[{}]{action}' \\\n", summary(flag))).collect()
    };
    format!(
        "#compdef streamloader doris-streamloader\n\n_arguments -S \\\n{}    \
         '1: :{{_alternative \"commands:command:({})\" \"files:file:_files\"}}' \\\n    '*:file:_files'\n",
        flags::all().map(entries).collect::<String>(),
        commands()
    )
}

pub fn fish() -> String {
    let entry = |flag: &Flag| {
        let short = flag.short.map(|letter| format!(" -s {letter}")).unwrap_or_default();
        let value = match (flag.choices(), flag.value) {
            (_, "") => String::new(),
            (Some(choices), _) => format!(" -x -a '{}'", choices.join(" ")),
            (None, "NAME:VALUE") => format!(" -x -a '{}'", header_names()),
            (None, "FILE") => " -r -F".to_owned(),
            (None, "DIR") => " -x -a '(__fish_complete_directories)'".to_owned(),
            (None, _) => " -x".to_owned(),
        };
        format!("complete -c streamloader{short} -l {}{value} -d '{}'\n", flag.name, summary(flag))
    };
    format!(
        "complete -c streamloader -n __fish_use_subcommand -a '{}'\n{}complete -c doris-streamloader -w streamloader\n",
        commands(),
        flags::all().map(entry).collect::<String>()
    )
}
