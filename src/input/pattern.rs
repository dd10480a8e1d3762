//! Patterns that match what a shell would.

use std::ffi::OsStr;

use globset::GlobBuilder;
use regex_automata::nfa::thompson::pikevm::PikeVM;

const ALTERNATIVES_MAX: usize = 100_000;

/// As in a shell under the C locale.
const NAMED_CLASSES: [(&str, &str); 7] = [
    ("[:digit:]", "0-9"),
    ("[:xdigit:]", "0-9A-Fa-f"),
    ("[:lower:]", "a-z"),
    ("[:upper:]", "A-Z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:space:]", " \t-\r"),
];

/// Two code points that Unicode keeps out of text. They carry literal braces past `globset`.
const OPEN_BRACE: &str = "\u{fdd0}";
const CLOSE_BRACE: &str = "\u{fdd1}";

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// A pattern of `*`, `?`, `[a-z]` and `**/`, whose braces have been expanded already.
#[derive(Clone, Debug)]
pub struct Wildcard(PikeVM);

impl Wildcard {
    /// `globset` matches bytes, so that `?` would be a third of `南`. We take the expression that it makes, and
    /// match that by character.
    pub fn new(pattern: &str) -> Result<Wildcard, String> {
        let pattern = pattern.replace('{', OPEN_BRACE).replace('}', CLOSE_BRACE);
        let pattern = NAMED_CLASSES.iter().fold(pattern, |pattern, (name, ranges)| pattern.replace(name, ranges));
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        let by_byte = glob.map_err(|error| error.kind().to_string())?.regex().replacen("(?-u)", "(?s)", 1);
        let by_character = join_escaped_bytes(&by_byte).replace(OPEN_BRACE, r"\{").replace(CLOSE_BRACE, r"\}");
        PikeVM::new(&by_character).map(Wildcard).map_err(|error| error.to_string())
    }

    pub fn matches(&self, name: &OsStr) -> bool {
        self.0.is_match(&mut self.0.create_cache(), name.to_string_lossy().as_ref())
    }
}

/// Turns `\xe5\x8d\x97` back into `南`, and leaves other escapes alone.
fn join_escaped_bytes(expression: &str) -> String {
    let (mut joined, mut rest) = (Vec::new(), expression);
    while let Some((before, escaped)) = rest.split_once('\\') {
        joined.extend(before.as_bytes());
        let digits = escaped.strip_prefix('x').and_then(|digits| digits.get(..2));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => joined.push(byte),
            None => joined.extend([b'\\', escaped.as_bytes()[0]]),
        }
        rest = &escaped[if digits.is_some() { 3 } else { 1 }..];
    }
    String::from_utf8_lossy(&joined).into_owned() + rest
}

/// `a{,_old}{1..2}` gives `a1`, `a2`, `a_old1` and `a_old2`.
pub fn expand_braces(pattern: &str) -> Result<Vec<String>, String> {
    let (mut pending, mut expanded) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = pending.pop() {
        match first_group(&pattern) {
            Some((before, choices, after)) => {
                pending.extend(choices.iter().rev().map(|choice| format!("{before}{choice}{after}")));
            }
            None => expanded.push(pattern),
        }
        if pending.len() + expanded.len() > ALTERNATIVES_MAX {
            return Err(format!("its braces stand for more than {ALTERNATIVES_MAX} names"));
        }
    }
    Ok(expanded)
}

/// The first braces that hold a list or a sequence: what precedes them, their choices, and what follows.
fn first_group(pattern: &str) -> Option<(&str, Vec<String>, &str)> {
    // Where each brace that is still open stands, and the commas directly within it.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<(&str, Vec<String>, &str)> = None;
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' if cfg!(unix) => drop(bytes.next()),
            b'{' => open.push(vec![at]),
            b',' => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            b'}' => {
                let Some(mut marks) = open.pop() else { continue };
                marks.push(at);
                let listed: Vec<String> =
                    marks.windows(2).map(|ends| pattern[ends[0] + 1..ends[1]].to_owned()).collect();
                let choices = if listed.len() > 1 { Some(listed) } else { sequence(&listed[0]) };
                if first.as_ref().is_none_or(|(before, _, _)| marks[0] < before.len()) {
                    first = choices.map(|choices| (&pattern[..marks[0]], choices, &pattern[at + 1..])).or(first);
                }
            }
            _ => {}
        }
    }
    first
}

/// `1..3`, `08..12`, `0..20..5` or `a..e`.
fn sequence(text: &str) -> Option<Vec<String>> {
    let (from, to, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [from, to] => (from, to, 1),
        [from, to, step] => (from, to, step.parse::<isize>().ok()?.unsigned_abs().max(1)),
        _ => return None,
    };
    let steps = |from: i64, to: i64| {
        let distances = (0..=from.abs_diff(to)).step_by(step).take(ALTERNATIVES_MAX + 1);
        distances.map(move |by| if from < to { from.wrapping_add_unsigned(by) } else { from.wrapping_sub_unsigned(by) })
    };
    if let ([from @ (b'a'..=b'z' | b'A'..=b'Z')], [to @ (b'a'..=b'z' | b'A'..=b'Z')]) = (from.as_bytes(), to.as_bytes())
    {
        return Some(steps((*from).into(), (*to).into()).map(|letter| char::from(letter as u8).to_string()).collect());
    }
    let is_padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { from.len().max(to.len()) } else { 0 };
    Some(steps(from.parse().ok()?, to.parse().ok()?).map(|number| format!("{number:0width$}")).collect())
}
