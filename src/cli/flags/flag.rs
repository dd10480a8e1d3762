//! One row of the flag table.

use super::arguments::Arguments;
use super::command::Command;
use super::values::Value;

/// Stores a flag's value, or says what the value should have been.
type Apply = fn(&mut Arguments, Value) -> Result<(), String>;

pub struct Flag {
    /// The commands that take it. The others refuse it.
    pub commands: &'static [Command],
    /// Spelled with `-`. Users may type `_` instead.
    pub name: &'static str,
    pub short: Option<char>,
    /// What stands for its value: `FILE`, `DIR`, choices such as `a|b`, or nothing for a switch.
    pub value: &'static str,
    pub help: &'static str,
    pub apply: Apply,
}

pub const fn flag(
    commands: &'static [Command],
    name: &'static str,
    value: &'static str,
    help: &'static str,
    apply: Apply,
) -> Flag {
    Flag { commands, name, short: None, value, help, apply }
}

pub const fn short(letter: char, flag: Flag) -> Flag {
    Flag { short: Some(letter), ..flag }
}

impl Flag {
    pub fn is_switch(&self) -> bool {
        self.value.is_empty()
    }

    pub fn belongs_to(&self, command: Command) -> bool {
        self.commands.contains(&command)
    }

    pub fn choices(&self) -> Option<Vec<&'static str>> {
        self.value.contains('|').then(|| self.value.split('|').collect())
    }
}
