//! When two names are the same but for their spelling.

/// What is left of a name without its case and inner punctuation, so that `First Name`, `firstName` and
/// `first_name` agree. Punctuation at either end counts, as one `_`: `_id` is not `id`.
pub fn name_key(name: &str) -> String {
    let name = name.trim();
    let edge = |character: Option<char>| character.filter(|character| !character.is_alphanumeric()).map(|_| '_');
    let letters = name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase);
    edge(name.chars().next()).into_iter().chain(letters).chain(edge(name.chars().last())).collect()
}
