//! Shell completions, made from the flag table.

use crate::cli::flags::command::{Command, NAMED};
use crate::cli::flags::flag::Flag;
use crate::cli::flags::table::{self, COMMON_HEADERS};

fn spellings(flag: &Flag) -> Vec<String> {
    [format!("--{}", flag.name)].into_iter().chain(flag.short.map(|letter| format!("-{letter}"))).collect()
}

/// The first clause of the help, without what shells treat specially.
fn summary(flag: &Flag) -> String {
    let sentence = flag.help.split(". ").next().unwrap_or_default().trim_end_matches('.');
    let clause =
        [", as in ", ", such as ", ";"].iter().fold(sentence, |text, mark| text.split(mark).next().unwrap_or(text));
    clause.replace(['\'', '[', ']', '\\'], "").replace(": ", " - ")
}

fn header_names() -> String {
    COMMON_HEADERS.map(|name| format!("{name}:")).join(" ")
}

fn commands() -> String {
    NAMED.iter().map(|named| named.name).collect::<Vec<_>>().join(" ")
}

/// The branches of a shell's `case` on the command's name, with a load last.
fn per_command(branch: impl Fn(Command) -> String) -> String {
    let patterns = NAMED.iter().map(|named| (named.name, named.command)).chain([("*", Command::Load)]);
    patterns.map(|(pattern, command)| format!("    {pattern}) {} ;;\n", branch(command))).collect()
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
    let cases: String = table::all().filter(|flag| !flag.is_switch()).map(case).collect();
    let names = per_command(|command| {
        format!("names='{}'", table::of(command).flat_map(spellings).collect::<Vec<_>>().join(" "))
    });
    format!(
        r#"_streamloader() {{
    local names word=${{COMP_WORDS[COMP_CWORD]}} flag=${{COMP_WORDS[COMP_CWORD-1]}}
    # Bash makes a word of the equals sign in --flag=value.
    [[ $flag == = ]] && flag=${{COMP_WORDS[COMP_CWORD-2]}}
    [[ $word == = ]] && word=
    case $flag in
{cases}    esac
    case ${{COMP_WORDS[1]}} in
{names}    esac
    if [[ $word == -* ]]; then
        COMPREPLY=($(compgen -W "$names" -- "$word"))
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
    let arguments = |command: Command| {
        format!(
            "_arguments -S \\\n{}    '1: :{{_alternative \"commands:command:({})\" \"files:file:_files\"}}' '*:file:_files'",
            table::of(command).map(entries).collect::<String>(),
            commands()
        )
    };
    format!("#compdef streamloader doris-streamloader\n\ncase $words[2] in\n{}esac\n", per_command(arguments))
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
        // A load has no name to look for, so its flags are offered unless another command rules them out.
        let is_of_load = flag.belongs_to(Command::Load);
        let differing: Vec<&str> =
            NAMED.iter().filter(|named| flag.belongs_to(named.command) != is_of_load).map(|named| named.name).collect();
        let condition = match (differing.join(" "), is_of_load) {
            (names, _) if names.is_empty() => names,
            (names, true) => format!(" -n 'not __fish_seen_subcommand_from {names}'"),
            (names, false) => format!(" -n '__fish_seen_subcommand_from {names}'"),
        };
        format!("complete -c streamloader{condition}{short} -l {}{value} -d '{}'\n", flag.name, summary(flag))
    };
    format!(
        "complete -c streamloader -n __fish_use_subcommand -a '{}'\n{}complete -c doris-streamloader -w streamloader\n",
        commands(),
        table::all().map(entry).collect::<String>()
    )
}
