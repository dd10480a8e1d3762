//! What went wrong, in words a user can act on.

use std::borrow::Cow;
use std::fmt;

/// The part of a load that is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The settings are invalid, whatever the server and the input.
    Settings,
    /// A source is missing, unreadable or damaged, or it changed during the load.
    Input,
    /// A file became shorter while it was being read.
    Truncated,
    /// Records are malformed, ambiguous or do not fit the table.
    Data,
    /// The server refused the request or could not be reached.
    Server,
    /// The ledger forbids this run or cannot be kept.
    Ledger,
    /// The cancellation hook asked to stop.
    Cancelled,
}

/// A cause, and a message that gives the place and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The part at fault.
    pub cause: Cause,
    /// Safe to print: it holds no password, and no control character but line breaks.
    pub message: String,
}

impl Cause {
    pub(crate) fn says(self, message: impl AsRef<str>) -> Problem {
        let lines: Vec<Cow<'_, str>> = message.as_ref().split('\n').map(printable).collect();
        Problem { cause: self, message: lines.join("\n") }
    }
}

impl Problem {
    pub(crate) fn cancelled() -> Problem {
        Cause::Cancelled.says("interrupted")
    }

    pub(crate) fn and(self, more: impl AsRef<str>) -> Problem {
        self.cause.says(format!("{}\n{}", self.message, more.as_ref()))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

/// Escapes control characters, so that text from a file or a server cannot drive a terminal.
///
/// ```
/// assert_eq!(streamloader::printable("a\x1b[2J\n"), "a\\u{1b}[2J\\n");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match character.is_control() {
            true => escaped.extend(character.escape_default()),
            false => escaped.push(character),
        }
    }
    Cow::Owned(escaped)
}

/// The start of some foreign text, short and safe enough to quote in a message.
pub(crate) fn excerpt(bytes: &[u8], chars_max: usize) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * chars_max + 4)]);
    match text.char_indices().nth(chars_max) {
        Some((cut, _)) => format!("{}...", printable(&text[..cut])),
        None => printable(&text).into_owned(),
    }
}

/// The known name that `typed` most likely misspells.
///
/// ```
/// assert_eq!(streamloader::nearest_name("tabel", ["db", "table"]), Some("table"));
/// assert_eq!(streamloader::nearest_name("colour", ["db", "table"]), None);
/// ```
pub fn nearest_name<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_ascii_lowercase().replace('-', "_");
    known
        .into_iter()
        .map(|name| (edit_distance(typed.as_bytes(), name.replace('-', "_").as_bytes()), name))
        .filter(|&(distance, name)| distance <= (name.len() / 4).min(2))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}

/// Insertions, deletions, substitutions and swaps of neighbours cost one each.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut older = vec![0; b.len() + 1];
    let mut above: Vec<usize> = (0..=b.len()).collect();
    for i in 0..a.len() {
        let mut row = vec![i + 1];
        for j in 0..b.len() {
            let swapped = i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j];
            let replace = if swapped { older[j - 1].min(above[j]) } else { above[j] };
            row.push((replace + usize::from(a[i] != b[j])).min(above[j + 1] + 1).min(row[j] + 1));
        }
        older = std::mem::replace(&mut above, row);
    }
    above[b.len()]
}
