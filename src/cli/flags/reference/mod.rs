//! The texts that are made from the flag table: help, the manual page, `docs/flags.md` and completions.

mod completions;
mod help;
mod manual;

pub use self::help::FIRST_SCREEN;
use super::arguments::Document;
use super::command::Command;

pub fn render(document: Document, command: Command) -> String {
    match document {
        Document::ShortHelp if command == Command::Load => FIRST_SCREEN.to_owned(),
        Document::ShortHelp | Document::Help => help::of(command),
        Document::Version => help::version(),
        Document::Man => manual::roff(),
        Document::Markdown => manual::markdown(),
        Document::Bash => completions::bash(),
        Document::Zsh => completions::zsh(),
        Document::Fish => completions::fish(),
    }
}
