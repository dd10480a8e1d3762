//! The names that a created table gives to fields. They depend on the field alone, so that any later
//! load finds the same columns.

use std::collections::HashSet;

/// Doris takes 256 characters, and every name has to fit in a request's headers.
const BYTES_MAX: usize = 120;
/// One server or the other keeps these for itself.
const RESERVED_STARTS: [&str; 3] = ["__", "mv_", "mva_"];

/// Letters, digits and `_`, which both servers take: `Price ($)` becomes `Price`.
pub fn legal_name(field: &str) -> String {
    let name = spelled_legally(field);
    if name.is_empty() || name.len() > BYTES_MAX { distinct_name(field) } else { name }
}

/// For a field whose legal name another field has, as `Price (%)` beside `Price ($)`.
pub fn distinct_name(field: &str) -> String {
    let name = spelled_legally(field);
    let start = &name[..name.floor_char_boundary(BYTES_MAX - 7)];
    let start =
        if start.is_empty() || is_reserved(&format!("{start}_")) { format!("c{start}") } else { start.to_owned() };
    format!("{start}_{:06x}", crc32fast::hash(field.as_bytes()) >> 8)
}

fn spelled_legally(field: &str) -> String {
    let is_legal = |character: char| character.is_alphabetic() || character.is_ascii_digit() || character == '_';
    let words: Vec<&str> = field.split(|character| !is_legal(character)).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    if is_reserved(&name) { format!("c_{name}") } else { name }
}

fn is_reserved(name: &str) -> bool {
    RESERVED_STARTS.iter().any(|start| name.to_lowercase().starts_with(start))
}

/// A header's names, with one made up for each that is empty or repeats an earlier one.
pub fn told_apart(names: &[String]) -> Vec<String> {
    let (mut seen, mut taken) =
        (HashSet::new(), names.iter().map(|name| name.trim().to_lowercase()).collect::<HashSet<_>>());
    let own_name = |(place, name): (usize, &String)| {
        let (stem, first) = match name.trim() {
            "" => ("unnamed", place + 1),
            name if seen.insert(name.to_owned()) => return name.to_owned(),
            name => (name, 2),
        };
        (first..)
            .map(|number| format!("{stem}_{number}"))
            .find(|made| taken.insert(made.to_lowercase()))
            .expect("there is no last number")
    };
    names.iter().enumerate().map(own_name).collect()
}
