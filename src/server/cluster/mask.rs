//! Finding a secret in text that may have escaped it.

/// Replaces `secret`, whichever of its characters are escaped: no two encoders agree on that.
pub fn mask(mut text: &str, secret: &str) -> String {
    let spellings: Vec<_> = secret.chars().map(spellings_of).collect();
    let mut masked = String::new();
    while let Some(first) = text.chars().next() {
        let mut rests = vec![text];
        for choices in &spellings {
            rests =
                rests.iter().flat_map(|rest| choices.iter().filter_map(|choice| rest.strip_prefix(choice))).collect();
            rests.sort_unstable_by_key(|rest| rest.len());
            rests.dedup();
        }
        let (kept, rest) = text.split_at(first.len_utf8());
        masked += if rests.is_empty() { kept } else { "***" };
        text = rests.first().copied().unwrap_or(rest);
    }
    masked
}

/// In plain text, a URL, JSON, HTML and our own messages.
fn spellings_of(character: char) -> Vec<String> {
    let (plain, code) = (character.to_string(), u32::from(character));
    let percent: String = plain.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let named = [(' ', "+"), ('<', "&lt;"), ('>', "&gt;"), ('&', "&amp;"), ('"', "&quot;"), ('/', r"\/")];
    let escapes = [percent.to_lowercase(), percent, format!(r"\u{code:04x}"), format!("&#{code};")];
    let named = named.into_iter().filter(|(known, _)| *known == character).map(|(_, name)| name.to_owned());
    [plain, character.escape_default().to_string()].into_iter().chain(escapes).chain(named).collect()
}
