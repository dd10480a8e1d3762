//! The commands, and the sets of them that share flags.

use std::ffi::OsStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Load,
    Unloaded,
    Status,
    Cancel,
    Sql,
    Schema,
}

use Command::{Cancel, Load, Schema, Sql, Status, Unloaded};

pub const EVERY: &[Command] = &[Load, Unloaded, Status, Cancel, Sql, Schema];
/// Those that talk to a server.
pub const ONLINE: &[Command] = &[Load, Unloaded, Status, Cancel, Sql, Schema];
/// Those that read sources.
pub const READING: &[Command] = &[Load, Unloaded, Schema];
/// `unloaded` finds its load by that load's flags, so it also takes those that it has no use for.
pub const LOADING: &[Command] = &[Load, Unloaded];

/// A command that is chosen by a word. A load needs none.
pub struct Named {
    pub command: Command,
    pub name: &'static str,
    /// What follows the name.
    pub usage: &'static str,
    pub about: &'static str,
}

pub const NAMED: &[Named] = &[
    Named {
        command: Schema,
        name: "schema",
        usage: "[flags] SOURCE...",
        about: "Print the CREATE TABLE that --create-table would run, to be edited. It needs no server; with \
            --url it suits that cluster.",
    },
    Named {
        command: Unloaded,
        name: "unloaded",
        usage: "[--only FILE] <the flags and sources of the load>",
        about: "Write the records that a stopped load has not stored to standard output, to be mended and loaded \
            apart. That load cannot be resumed afterwards.",
    },
    Named {
        command: Status,
        name: "status",
        usage: "[--url URL --db DB] [flags] [LABEL...]",
        about: "Print the state of each label, and of the ranges of a load that has it. Without a label, list this \
            host's unfinished loads, each with the command that finishes it.",
    },
    Named {
        command: Cancel,
        name: "cancel",
        usage: "--url URL --db DB [flags] LABEL...",
        about: "Roll back what is running or staged under each label. What has committed stays.",
    },
    Named {
        command: Sql,
        name: "sql",
        usage: "--url URL [flags] STATEMENTS|-",
        about: "Run statements in order, and stop at the first that fails. Rows are printed as a table on a \
            terminal, and as JSON lines otherwise.",
    },
];

impl Command {
    pub fn from_word(word: &OsStr) -> Option<Command> {
        NAMED.iter().find(|named| word == named.name).map(|named| named.command)
    }

    pub fn named(self) -> Option<&'static Named> {
        NAMED.iter().find(|named| named.command == self)
    }

    /// How a message refers to it.
    pub fn title(self) -> String {
        self.named().map_or("a load".to_owned(), |named| format!("`streamloader {}`", named.name))
    }
}
